package queries

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes random tables, and queries over them whose results do not
// depend on the plan.
type generator struct {
	*rand.Rand
	aliases int
}

const generatedTables = 3

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) one(in int) bool { return g.IntN(in) == 0 }

func (g *generator) list(n int, separator string, item func() string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, separator)
}

// Columns are id, a, b and c (integers), and s (text).
const columnDefinitions = "id INT NOT NULL, a INT, b INT, c INT NOT NULL, s VARCHAR(4)"

func (g *generator) indexes() string {
	keys := g.pick(", PRIMARY KEY (id)", ", PRIMARY KEY (id)", ", PRIMARY KEY (c, id DESC)", ", UNIQUE (id)", "")
	for range 1 + g.IntN(3) {
		keys += ", " + g.pick("KEY (a)", "KEY (a, b)", "KEY (b DESC, a)", "KEY (c, a, b)", "KEY (s)", "KEY (s(1), a)", "KEY (c, s DESC)", "UNIQUE (b, id)")
	}
	return keys
}

func (g *generator) rows() string {
	id := 0
	return g.list([]int{1, 5, 12, 30, 60}[g.IntN(5)], ",", func() string {
		id++
		return fmt.Sprintf("(%d,%s,%s,%d,%s)", id, g.integer(), g.integer(), g.IntN(3), g.text())
	})
}

func (g *generator) integer() string {
	if g.one(8) {
		return "NULL"
	}
	return fmt.Sprint(g.IntN(9) - 1)
}

func (g *generator) text() string {
	return g.pick("NULL", "''", "'a'", "'ab'", "'abc'", "'b'", "'ba'", "'c'")
}

func (g *generator) column(tables []string) string {
	// The innermost table is the likeliest.
	return g.pick(tables[len(tables)-1], g.pick(tables...)) + "." + g.pick("id", "a", "a", "b", "c")
}

func (g *generator) operand(tables []string) string {
	switch g.IntN(12) {
	case 0, 1, 2:
		return g.column(tables)
	case 3:
		return g.column(tables) + " + 1"
	case 4:
		return g.pick("2.5", "'3'", "1e0", "4294967296")
	}
	return g.integer()
}

func (g *generator) comparison() string { return g.pick("=", "=", "=", "<", "<=", ">", ">=", "<>") }

func (g *generator) condition(tables []string, depth int) string {
	column, operand := func() string { return g.column(tables) }, func() string { return g.operand(tables) }
	pair := func() string { return "(" + g.integer() + "," + g.integer() + ")" }
	switch g.IntN(11 + 9*min(depth, 1)) {
	case 0:
		return column() + g.pick(" IS NULL", " IS NOT NULL", " <=> "+operand())
	case 1:
		return column() + g.pick(" ", " NOT ") + "BETWEEN " + g.integer() + " AND " + g.pick(g.integer(), column())
	case 2:
		return column() + g.pick(" ", " ", " NOT ") + "IN (" + g.list(1+g.IntN(4), ",", g.integer) + ")"
	case 3:
		return "(" + column() + "," + column() + ") " + g.pick("IN ("+g.list(3, ",", pair)+")", g.comparison()+pair())
	case 4:
		return g.pick(tables...) + ".s " + g.pick("LIKE 'a%'", "LIKE 'ab_'", g.comparison()+g.text(), "= "+g.pick(tables...)+".s")
	case 11, 12, 13:
		return g.condition(tables, depth-1) + " AND " + g.condition(tables, depth-1)
	case 14, 15:
		return g.pick("", "", "NOT ") + "(" + g.condition(tables, depth-1) + " OR " + g.condition(tables, depth-1) + ")"
	case 16, 17, 18, 19:
		return g.subquery(tables, depth-1)
	}
	return column() + " " + g.comparison() + " " + operand()
}

func (g *generator) subquery(outer []string, depth int) string {
	table, alias := g.table(nil, depth)
	visible := []string{alias}
	if g.one(2) {
		visible = append(outer[:len(outer):len(outer)], alias)
	}
	rest, own := " FROM "+table+" WHERE "+g.condition(visible, depth)+")", func() string { return g.column([]string{alias}) }
	switch g.IntN(6) {
	case 0:
		return g.pick("", "NOT ") + "EXISTS (SELECT 1" + rest
	case 1:
		return g.column(outer) + " " + g.comparison() + g.pick(" ANY", " ALL") + " (SELECT " + own() + rest
	case 2:
		return g.column(outer) + " " + g.comparison() + " (SELECT " + g.pick("MIN(", "MAX(", "COUNT(") + own() + ")" + rest
	case 3:
		return "(" + g.column(outer) + "," + g.column(outer) + g.pick(") ", ") NOT ") + "IN (SELECT " + own() + "," + own() + rest
	}
	return g.column(outer) + g.pick(" ", " ", " NOT ") + "IN (SELECT " + own() + rest
}

// table returns a table or a derived table with the usual columns, and its alias.
func (g *generator) table(left []string, depth int) (text, alias string) {
	g.aliases++
	alias, stored := fmt.Sprint("x", g.aliases), func() string { return fmt.Sprint("t", g.IntN(generatedTables)) }
	if depth == 0 || !g.one(4) {
		return stored() + " " + alias, alias
	}
	inner, name := g.table(nil, depth-1)
	visible, lateral := []string{name}, ""
	if len(left) > 0 && g.one(3) {
		visible, lateral = append(left[:len(left):len(left)], name), "LATERAL "
	}
	query := fmt.Sprintf(g.pick(
		"SELECT * FROM %s WHERE %s",
		"SELECT id, b + 1 AS a, COALESCE(a, 0) AS b, 1 AS c, s FROM %s WHERE %s",
		"SELECT MIN(id) AS id, a, MAX(b) AS b, COUNT(*) AS c, MIN(s) AS s FROM %s WHERE %s GROUP BY a",
		"SELECT * FROM %s WHERE %s ORDER BY 2 DESC, 1, 3, 4, 5 LIMIT 4",
		"SELECT id, a, COUNT(b) OVER (PARTITION BY a ORDER BY id) AS b, c, s FROM %s WHERE %s",
		"SELECT * FROM %s WHERE %s "+g.pick("UNION", "UNION ALL", "EXCEPT", "INTERSECT")+" SELECT * FROM "+stored(),
	), inner, g.condition(visible, 0))
	return lateral + "(" + query + ") " + alias, alias
}

func (g *generator) from() (text string, tables []string) {
	text, alias := g.table(nil, 2)
	tables = []string{alias}
	for range []int{0, 0, 0, 1, 1, 2}[g.IntN(6)] {
		kind, left := g.pick(" JOIN ", " JOIN ", " LEFT JOIN ", " LEFT JOIN ", " RIGHT JOIN "), tables
		if kind == " RIGHT JOIN " {
			left = nil
		}
		right, alias := g.table(left, 1)
		on := g.column([]string{alias}) + " = " + g.column(tables)
		if tables = append(tables, alias); g.one(6) {
			nested, inner := g.table(nil, 0)
			right = "(" + right + g.pick(" JOIN ", " LEFT JOIN ") + nested + " ON " + inner + ".id = " + g.column([]string{alias}) + ")"
			tables = append(tables, inner)
		}
		text += kind + right + " ON " + g.pick(on, on, on+" AND "+g.condition(tables, 1), g.condition(tables, 1))
	}
	return text, tables
}

// query returns a query, and whether it fixes the order of its rows.
func (g *generator) query() (text string, ordered bool) {
	from, tables := g.from()
	if !g.one(5) {
		from += " WHERE " + g.condition(tables, 2)
	}
	width := 1 + g.IntN(3)
	columns := g.list(width, ", ", func() string { return g.pick(g.column(tables), g.column(tables), g.pick(tables...)+".s") })
	aggregate := func() string {
		return g.pick("MIN(", "MAX(", "MIN(", "MAX(", "SUM(", "COUNT(DISTINCT ") + g.column(tables) + ")"
	}
	switch g.IntN(7) {
	case 0:
		return "SELECT " + g.list(width, ", ", aggregate) + " FROM " + from, false
	case 1, 2:
		text = "SELECT " + columns + ", " + aggregate() + " FROM " + from + " GROUP BY " + columns
	case 3:
		text = "SELECT DISTINCT " + columns + " FROM " + from
	default:
		text = "SELECT " + columns + " FROM " + from
	}
	if g.one(2) {
		return text, false
	}
	position, direction := 0, g.pick("", " DESC")
	return text + " ORDER BY " + g.list(width, ", ", func() string {
		position++
		return fmt.Sprint(position, g.pick(direction, direction, direction, ""))
	}) + g.pick("", " LIMIT 3", " LIMIT 2, 5"), true
}
