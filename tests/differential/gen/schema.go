package gen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	tableCount = 3
	// highestID bounds the id that every table has, which is unique and never NULL.
	highestID = 24
	// auditTable is written by triggers, and serialTable has the AUTO_INCREMENT column.
	auditTable  = "audit"
	serialTable = "tickets"
)

type column struct {
	name, typ  string
	kind       kind
	notNull    bool
	generated  bool
	hasDefault bool
	// bound is set if a unique or foreign key, or a generated column, involves the column.
	bound bool
	// reference is set if it holds the ids of another table.
	reference bool
}

type table struct {
	name      string
	columns   []*column
	triggered bool
}

// Generator makes one scenario: a schema, its first rows, and statements without end.
type Generator struct {
	dice
	collation string
	tables    []*table
	// names counts the names made so far.
	names, lastSerial int
}

// New returns the generator of a seed.
func New(seed uint64) *Generator {
	g := &Generator{dice: dice{rand.New(rand.NewPCG(seed, 0))}}
	g.collation = g.oneOf("utf8mb4_0900_ai_ci", "utf8mb4_0900_ai_ci", "utf8mb4_0900_ai_ci", "utf8mb4_general_ci", "utf8mb4_unicode_ci", "utf8mb4_bin", "utf8mb4_0900_as_cs")
	return g
}

func (g *Generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// Tables names every table, parents first.
func (g *Generator) Tables() (names []string) {
	for _, t := range g.tables {
		names = append(names, t.name)
	}
	return append(names, auditTable, serialTable)
}

// Settings returns the statement that sets up the session.
func (g *Generator) Settings() string {
	mode := g.oneOf("DEFAULT", "DEFAULT", "DEFAULT", "'ONLY_FULL_GROUP_BY'")
	return fmt.Sprintf("SET sql_mode = %s, time_zone = '%s', collation_connection = %s", mode, g.oneOf("+00:00", "+00:00", "+05:30", "-08:00"), g.collation)
}

// Schema returns the statements that create the tables, and those that create their triggers.
func (g *Generator) Schema() (tables, triggers []string) {
	for i := range tableCount {
		t := &table{name: fmt.Sprint("t", i)}
		tables = append(tables, g.createTable(t))
		g.tables = append(g.tables, t)
		if g.chance(30) {
			triggers = append(triggers, repeat(g.dice, 1, 3, func() string { return g.createTrigger(t) })...)
		}
	}
	return append(tables,
		"CREATE TABLE "+auditTable+" (id INT, event VARCHAR(20), detail TEXT)",
		"CREATE TABLE "+serialTable+" (id INT AUTO_INCREMENT PRIMARY KEY, code INT UNIQUE, uses INT NOT NULL DEFAULT 0)"), triggers
}

func (g *Generator) createTable(t *table) string {
	t.columns = []*column{{name: "id", typ: "INT", bound: true, notNull: true}}
	var items []string
	for _, k := range append([]kind{integer, text}, repeat(g.dice, 2, 5, g.columnKind)...) {
		c, definition := g.newColumn(k)
		t.columns, items = append(t.columns, c), append(items, definition)
	}
	if g.chance(30) {
		items = append(items, g.generatedColumn(t))
	}
	if len(g.tables) > 0 && g.chance(50) {
		c := &column{name: g.name("p"), typ: "INT", bound: true, reference: true}
		t.columns = append(t.columns, c)
		actions := []string{"CASCADE", "CASCADE", "SET NULL", "RESTRICT"}
		items = append(items, c.name+" INT", fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (id) ON DELETE %s ON UPDATE %s",
			c.name, pick(g.dice, g.tables).name, pick(g.dice, actions), pick(g.dice, actions)))
	}
	items = append(items, repeat(g.dice, 0, 4, func() string { return g.index(t) })...)
	if g.chance(25) {
		items = append(items, g.check(t))
	}
	return fmt.Sprintf("CREATE TABLE %s (%s, %s) COLLATE %s", t.name, g.identity(t), strings.Join(items, ", "), g.collation)
}

// identity defines the id: as the primary key, beside one, or in a table that has none.
func (g *Generator) identity(t *table) string {
	c := t.columns[g.between(1, 2)]
	switch {
	case g.chance(15):
		return "id INT UNIQUE"
	case c.notNull && g.chance(50):
		c.bound = true
		return fmt.Sprintf("id INT NOT NULL UNIQUE, PRIMARY KEY (%s, id)", g.indexPart(c))
	}
	return "id INT PRIMARY KEY"
}

func (g *Generator) columnKind() kind {
	if g.chance(70) {
		return pick(g.dice, []kind{integer, integer, decimal, decimal, text, text, date, datetime, double})
	}
	return kind(g.between(int(clock), int(document)))
}

func (g *Generator) newColumn(k kind) (*column, string) {
	c := &column{name: g.name("c"), kind: k, typ: pick(g.dice, columnTypes[k])}
	// A lenient write would give a date that is NOT NULL the zero date, which MySQL's plans treat differently from each other.
	c.notNull = k != date && k != datetime && k != document && g.chance(25)
	definition := c.name + " " + c.typ
	if k == text && g.chance(10) {
		definition += " COLLATE utf8mb4_bin"
	}
	if c.notNull {
		definition += " NOT NULL"
	}
	if !c.large() && g.chance(40) {
		value := g.literal(k).text
		for strings.HasPrefix(value, "-") || k == text && len(value) > 8 {
			value = g.literal(k).text
		}
		definition, c.hasDefault = definition+" DEFAULT "+value, true
	}
	return c, definition
}

func (c *column) large() bool { return c.typ == "TEXT" || c.typ == "BLOB" || c.kind == document }

func (g *Generator) generatedColumn(t *table) string {
	c, from := &column{name: g.name("g"), typ: "BIGINT", generated: true}, t.columns[1]
	expression := g.oneOf("%s * 2", "%s + 1", "COALESCE(%s, 0) %% 3")
	if g.chance(50) {
		c.kind, c.typ, from, expression = text, "VARCHAR(10)", t.columns[2], g.oneOf("LEFT(%s, 2)", "LOWER(LEFT(%s, 8))", "CONCAT(LEFT(%s, 5), '-')")
	}
	from.bound, t.columns = true, append(t.columns, c)
	return fmt.Sprintf("%s %s AS (%s) %s", c.name, c.typ, fmt.Sprintf(expression, from.name), g.oneOf("STORED", "VIRTUAL"))
}

func (g *Generator) index(t *table) string {
	columns := some(g.dice, t.where(func(c *column) bool { return c.kind != document }), 3)
	unique := g.chance(15) && !slices.ContainsFunc(columns, func(c *column) bool { return c.generated })
	var parts []string
	for _, c := range columns {
		parts, c.bound = append(parts, g.indexPart(c)), c.bound || unique
	}
	definition := fmt.Sprintf("KEY %s (%s)", g.name("k"), strings.Join(parts, ", "))
	if unique {
		return "UNIQUE " + definition
	}
	return definition
}

func (g *Generator) indexPart(c *column) string {
	part := c.name
	if c.large() || (c.kind == text || c.kind == binary) && g.chance(25) {
		part += fmt.Sprintf("(%d)", g.between(1, 3))
	}
	return part + g.maybe(20, " DESC")
}

func (g *Generator) check(t *table) string {
	return fmt.Sprintf("CONSTRAINT %s CHECK (%s)", g.name("rule"), g.oneOf(t.columns[1].name+" <> 7", t.columns[1].name+" < 120", t.columns[2].name+" <> 'b'"))
}

func (g *Generator) createTrigger(t *table) string {
	t.triggered = true
	timing, event := g.oneOf("BEFORE", "AFTER"), g.oneOf("INSERT", "UPDATE", "DELETE")
	row := map[string]string{"INSERT": "NEW", "UPDATE": g.oneOf("OLD", "NEW"), "DELETE": "OLD"}[event]
	count, label := t.columns[1].name, t.columns[2].name
	body := fmt.Sprintf("INSERT INTO %s VALUES (%s.id, '%s %s', CONCAT_WS('/', %[2]s.%[5]s, %[2]s.%[6]s))", auditTable, row, timing, event, count, label)
	switch {
	case timing == "BEFORE" && event != "DELETE" && g.chance(50):
		body = g.oneOf(fmt.Sprintf("SET NEW.%s = LOWER(COALESCE(NEW.%[1]s, 'None'))", label), fmt.Sprintf("SET NEW.%s = COALESCE(NEW.%[1]s, 9)", count))
	case g.chance(20):
		body = fmt.Sprintf("IF %s.%s = 42 THEN SIGNAL SQLSTATE '45000'; END IF", row, count)
	}
	return fmt.Sprintf("CREATE TRIGGER %s %s %s ON %s FOR EACH ROW %s", g.name("trigger"), timing, event, t.name, body)
}

func (t *table) where(keep func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return !keep(c) })
}

// Alter returns a change to a table's definition.
func (g *Generator) Alter() Statement {
	t := pick(g.dice, g.tables)
	// The first three columns stay, for triggers, checks and generated columns to read.
	i := g.between(3, max(3, len(t.columns)-1))
	change, succeeded := "ADD "+g.index(t), func() {}
	switch free := i < len(t.columns) && !t.columns[i].bound && !t.columns[i].generated; {
	case free && g.chance(20):
		change, succeeded = "DROP COLUMN "+t.columns[i].name, func() { t.columns = slices.Delete(t.columns, i, i+1) }
	case free && g.chance(60):
		k := t.columns[i].kind
		if converted := map[kind][]kind{integer: {decimal, text, double}, decimal: {integer, text}, date: {datetime, text}, datetime: {date, text}, enum: {text}}[k]; converted != nil && g.chance(50) {
			k = pick(g.dice, converted)
		}
		c, definition := g.newColumn(k)
		change, succeeded = "CHANGE "+t.columns[i].name+" "+definition, func() { t.columns[i] = c }
	case g.chance(40):
		c, definition := g.newColumn(g.columnKind())
		change, succeeded = "ADD COLUMN "+definition, func() { t.columns = append(t.columns, c) }
	case g.chance(20):
		change = "ADD " + g.check(t)
	}
	return Statement{Node: sql("ALTER TABLE " + t.name + " " + change).with(AnyError | AnyCount), Kind: Definition, Succeeded: succeeded}
}
