package gen

import (
	"fmt"
	"strings"
)

// Kind says what a statement does.
type Kind uint8

// The kinds of statement.
const (
	Query Kind = iota
	Write
	Definition
)

// Statement is what the generator makes.
type Statement struct {
	*Node
	Kind Kind
	// Once is set if the statement's answer is defined only the first time that it runs.
	Once bool
	// Succeeded, if set, must be called when the statement has changed the schema.
	Succeeded func()
}

// Rows returns the statements that first fill the tables.
func (g *Generator) Rows() (statements []Statement) {
	for _, t := range g.tables {
		for _, id := range g.Perm(highestID)[:g.between(10, 20)] {
			columns := t.where(func(c *column) bool { return !c.generated })
			values := []*Node{sql(fmt.Sprint(id + 1))}
			for _, c := range columns[1:] {
				values = append(values, g.fitting(c))
			}
			statements = append(statements, Statement{Node: sql("INSERT INTO "+t.name+" ("+names(columns)+") VALUES ({})", tuple(values...)), Kind: Write, Once: true})
		}
	}
	return statements
}

// Next returns the next few statements.
func (g *Generator) Next() []Statement {
	t := pick(g.dice, g.tables)
	switch roll := g.IntN(100); {
	case roll < 70:
		return []Statement{g.Query()}
	case roll < 71:
		return g.serial()
	}
	write := pick(g.dice, []func(*table) *Node{g.insert, g.insert, g.insert, g.insert, g.insert, g.insertSelect, g.update, g.update, g.update, g.updateJoin, g.delete})
	return []Statement{{Node: write(t), Kind: Write}}
}

func names(columns []*column) string {
	var list []string
	for _, c := range columns {
		list = append(list, c.name)
	}
	return strings.Join(list, ", ")
}

func (g *Generator) fitting(c *column) *Node {
	return parameter(func() literal {
		switch {
		case !c.notNull && g.chance(15):
			return literal{text: "NULL"}
		case c.name == "id" || c.reference:
			return number(g.between(1, highestID))
		}
		return g.literal(c.kind)
	})
}

// value is usually one that the column can hold.
func (g *Generator) value(c *column) *Node {
	switch roll := g.IntN(100); {
	case c.name == "id" || roll < 90:
		return g.fitting(c)
	case roll < 94:
		return sql(g.oneOf("NULL", "DEFAULT")).or(g.fitting(c)).with(AnyError)
	case c.kind == date || c.kind == datetime:
		return sql(pick(g.dice, misfits[c.kind])).or(g.fitting(c)).with(Undone)
	}
	return sql(pick(g.dice, misfits[c.kind])).or(g.fitting(c))
}

func (g *Generator) insertedColumns(t *table) []*column {
	return t.where(func(c *column) bool { return c == t.columns[0] || c == t.columns[2] || !c.generated && g.chance(90) })
}

// insertion completes an INSERT or a REPLACE of the given rows.
func (g *Generator) insertion(t *table, columns []*column, rows *Node) *Node {
	into := " INTO " + t.name + " (" + names(columns) + ") {}"
	switch roll := g.IntN(100); {
	case roll < 20:
		return sql("INSERT IGNORE"+into, rows)
	case roll < 40:
		if len(t.where(func(c *column) bool { return c.generated || c.large() })) > 0 {
			rows.with(AnyCount)
		}
		return sql("REPLACE"+into, rows)
	case roll < 65:
		s := scope{fields: t.as(t.name), writing: true}
		var assignments []*Node
		for _, c := range some(g.dice, t.where(assignable), 3) {
			value := sql("VALUES(" + c.name + ")")
			if g.chance(50) {
				value = g.assigned(s, c)
			}
			if !c.notNull && (c.kind == text || c.kind == binary || c.large() || c.hasDefault) {
				value = sql("{}", value).with(AnyCount)
			}
			assignments = append(assignments, sql(c.name+" = {}", value))
		}
		return sql("INSERT"+g.maybe(10, " IGNORE")+into+" ON DUPLICATE KEY UPDATE {}", rows, list(", ", assignments...))
	}
	return sql("INSERT"+into, rows)
}

func assignable(c *column) bool { return !c.generated && c.name != "id" }

func (g *Generator) insert(t *table) *Node {
	columns := g.insertedColumns(t)
	rows := repeat(g.dice, 1, pick(g.dice, []int{1, 4}), func() *Node {
		var values []*Node
		for _, c := range columns {
			values = append(values, g.value(c))
		}
		return sql("({})", tuple(values...))
	})
	return g.insertion(t, columns, sql("VALUES {}", list(", ", rows...)))
}

func (g *Generator) insertSelect(t *table) *Node {
	from, columns := g.tableSource(g.readable(scope{target: t})), g.insertedColumns(t)
	s, values := scope{fields: from.fields, writing: true}, from.ids
	for _, c := range columns[1:] {
		values = append(values, g.expression(s, c.kind, 1))
	}
	return g.insertion(t, columns, sql("SELECT {} FROM {}{} ORDER BY {} LIMIT 4", tuple(values...), from.node, g.where(s), from.ids[0])).with(AnyError)
}

// assigned is a column's new value. Numbers are brought back into a small range, so that they do not grow without bound.
func (g *Generator) assigned(s scope, c *column) *Node {
	switch {
	case g.chance(50) || c.name == "id":
		return g.value(c)
	case c.kind <= double:
		return sql("{} % 500", g.expression(s, c.kind, 2))
	case c.kind == text:
		return sql("LEFT({}, 14)", g.expression(s, pick(g.dice, []kind{text, text, text, enum, date, integer}), 2))
	}
	return g.expression(s, c.kind, 1)
}

// selection picks a table's rows in a defined order.
func (g *Generator) selection(s scope, t *table, most int) *Node {
	if g.chance(35) {
		return sql(" WHERE id = {}", g.numberParameter(1, highestID))
	}
	limit := sql("")
	if most < highestID || g.chance(30) {
		limit = sql(" LIMIT {}", g.numberParameter(1, most))
	}
	// DELETE takes no index hint, but a condition inside a function uses no index either.
	return sql(" WHERE {} ORDER BY {}{}", g.predicate(s, 1).or(sql("TRUE")).restatedAs("COALESCE({})"), g.sortKeys(s, []*Node{sql(t.name + ".id")}), limit)
}

func (g *Generator) update(t *table) *Node {
	s := scope{fields: t.as(t.name), writing: true}
	var assignments []*Node
	for _, c := range some(g.dice, t.where(func(c *column) bool { return !c.generated }), 3) {
		assignment := sql(c.name+" = {}", g.assigned(s, c))
		if c.name == "id" || c.reference {
			// A row may break a unique key and a foreign key at once.
			assignment.with(AnyError)
		}
		assignments = append(assignments, assignment)
	}
	return sql("UPDATE"+g.maybe(15, " IGNORE")+" {} SET {}{}", &Node{text: t.name, hintable: true}, list(", ", assignments...), g.selection(g.beside(s, t), t, highestID))
}

// beside allows subqueries on the tables other than t.
func (g *Generator) beside(s scope, t *table) scope {
	if !t.isReferenced(g.tables) {
		s.target, s.nesting = t, 1
	}
	return s
}

// isReferenced reports whether a change to the table might cascade.
func (t *table) isReferenced(tables []*table) bool {
	for i := len(tables) - 1; tables[i] != t; i-- {
		if len(tables[i].where(func(c *column) bool { return c.reference })) > 0 {
			return true
		}
	}
	return false
}

// joined returns t joined to at most one row of another table.
func (g *Generator) joined(t *table) (from *Node, own, other []field) {
	left, right := g.tableSource(t), g.tableSource(g.readable(scope{target: t}))
	key := pick(g.dice, scope{fields: left.fields}.of(integer)).node()
	return sql("{} "+g.oneOf("JOIN", "LEFT JOIN")+" {} ON {} = {}", left.node, right.node, right.ids[0], key), left.fields, right.fields
}

func (g *Generator) updateJoin(t *table) *Node {
	free := t.where(func(c *column) bool { return !c.bound && !c.generated })
	if len(free) == 0 {
		return g.update(t)
	}
	from, own, other := g.joined(t)
	c, s := pick(g.dice, free), scope{fields: own, writing: true}.plus(other)
	column, value := field{c, own[0].table}.node(), g.assigned(s, c)
	if c.notNull && t.triggered {
		// Given NULL here, MySQL stores a zero, and then refuses the table's later inserts.
		value = g.fitting(c)
	}
	return sql("UPDATE {} SET {} = {}{}", from, column, value, g.where(s)).with(AnyError)
}

func (g *Generator) delete(t *table) *Node {
	if t.isReferenced(g.tables) || g.chance(70) {
		return sql("DELETE"+g.maybe(10, " IGNORE")+" FROM "+t.name+"{}", g.selection(g.beside(scope{fields: t.as(t.name), writing: true}, t), t, 3))
	}
	from, own, other := g.joined(t)
	return sql("DELETE "+own[0].table+" FROM {} WHERE {} AND {} % 4 = {}", from,
		g.predicate(scope{fields: own, writing: true}.plus(other), 1), own[0].node(), g.numberParameter(0, 3)).with(AnyError)
}

// serial has the table generate ids. An explicit id comes first, to jump over the gaps that earlier statements left.
func (g *Generator) serial() []Statement {
	g.lastSerial += 100
	rows := list(", ", repeat(g.dice, 1, 3, func() *Node { return sql("("+g.oneOf("NULL", "0", "DEFAULT")+", {})", g.numberParameter(1, 12)) })...)
	into := " INTO " + serialTable + " (id, code) VALUES {}"
	form := g.oneOf("INSERT"+into, "INSERT IGNORE"+into, "REPLACE"+into, "INSERT"+into+" ON DUPLICATE KEY UPDATE uses = "+g.oneOf("uses + 1", "uses"))
	if len(rows.children) == 1 && g.chance(50) {
		form = "INSERT" + into + " ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)" + g.maybe(50, ", uses = uses + 1")
	}
	return []Statement{
		{Node: sql(fmt.Sprintf("INSERT INTO %s (id) VALUES (LAST_INSERT_ID(%d))", serialTable, g.lastSerial)), Kind: Write, Once: true},
		{Node: sql(form, rows), Kind: Write, Once: true},
		{Node: sql("DELETE FROM " + serialTable + " WHERE code IS NULL OR code = " + number(g.between(1, 12)).text), Kind: Write, Once: true},
	}
}
