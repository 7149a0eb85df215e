package gen

import (
	"fmt"
	"slices"
)

// source is a FROM clause.
type source struct {
	node   *Node
	fields []field
	// ids together tell its rows apart.
	ids []*Node
}

func (g *Generator) tableSource(t *table) source {
	alias := g.name("a")
	return source{&Node{text: t.name + " " + alias, hintable: true}, t.as(alias), []*Node{sql(alias + ".id")}}
}

func (g *Generator) readable(s scope) *table {
	for {
		if t := pick(g.dice, g.tables); t != s.target {
			return t
		}
	}
}

// derived returns a query with the columns id, which is unique, and v.
func (g *Generator) derived(s scope) (*Node, []*column) {
	from := g.tableSource(g.readable(s))
	inner := scope{fields: from.fields, writing: s.writing, target: s.target}
	columns := []*column{{name: "id"}, {name: "v"}}
	if g.chance(40) {
		key := pick(g.dice, inner.of(integer)).node()
		return sql("SELECT {} AS id, COUNT(*) AS v FROM {}{} GROUP BY {}", sql("COALESCE({}, -9)", key), from.node, g.where(inner), sql("1")), columns
	}
	columns[1].kind = g.comparable(inner).kind
	limit := sql("")
	if g.chance(25) {
		limit = optional(" ORDER BY {} LIMIT 7", from.ids[0])
	}
	return sql("SELECT {} AS id, {} AS v FROM {}{}{}", from.ids[0], g.expression(inner, columns[1].kind, 1), from.node, g.where(inner), limit), columns
}

func (g *Generator) relation(s scope) source {
	if !g.chance(12) {
		return g.tableSource(g.readable(s))
	}
	query, columns := g.derived(s)
	t := &table{name: g.name("d"), columns: columns}
	if g.chance(30) {
		query = sql("WITH w AS ({}) SELECT * FROM w", query).or(query)
	}
	return source{sql("({}) "+t.name, query), t.as(t.name), []*Node{sql(t.name + ".id")}}
}

// link returns a condition that relates two sets of fields.
func (g *Generator) link(left, right []field) *Node {
	for {
		a := g.comparable(scope{fields: left})
		if matches := (scope{fields: right}).of(g.relative(a.kind)); len(matches) > 0 {
			operator := " = "
			if g.chance(12) {
				operator = g.operator(a.kind)
			}
			return sql("{}"+operator+"{}", a.node(), pick(g.dice, matches).node())
		}
	}
}

func (g *Generator) from(s scope, tables int) source {
	from := g.relation(s)
	for range tables - 1 {
		next := g.relation(s)
		both := scope{fields: slices.Concat(from.fields, next.fields), writing: s.writing}
		terms := []*Node{g.link(from.fields, next.fields)}
		if g.chance(30) {
			terms = append(terms, g.predicate(both, 1))
		}
		join := g.oneOf("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN")
		node := sql("{} "+join+" {} ON {}", from.node, next.node, list(" AND ", terms...)).or(from.node, next.node)
		from = source{node, both.fields, append(from.ids, next.ids...)}
	}
	return from
}

func (g *Generator) where(s scope) *Node {
	if g.chance(25) {
		return sql("")
	}
	return optional(" WHERE {}", g.predicate(s, g.between(0, 2)))
}

// subquery returns the FROM and WHERE clauses of one, and the scope of its own tables.
func (g *Generator) subquery(outer scope) (*Node, scope) {
	outer.nesting--
	from := g.from(outer, pick(g.dice, []int{1, 1, 1, 2}))
	own := outer
	own.fields = from.fields
	if g.chance(40) {
		return sql("FROM {}{}", from.node, g.where(own)), own
	}
	terms := append(repeat(g.dice, 0, 1, func() *Node { return g.predicate(outer.plus(from.fields), 1) }), g.link(from.fields, outer.fields))
	return sql("FROM {}{}", from.node, optional(" WHERE {}", list(" AND ", terms...))), own
}

func (g *Generator) scalarSubquery(s scope, k kind) *Node {
	body, own := g.subquery(s)
	fields := own.of(k)
	switch {
	case len(fields) == 0:
		return g.leaf(s, k)
	case k == integer && g.chance(50):
		return sql("(SELECT COUNT(*) {})", body)
	case k == decimal && g.chance(50):
		return sql("(SELECT SUM({}) {})", pick(g.dice, fields).node(), body)
	}
	value := pick(g.dice, fields).node()
	if g.chance(30) {
		return sql("(SELECT {} {} ORDER BY 1"+g.maybe(50, " DESC")+" LIMIT 1)", value, body)
	}
	return sql("(SELECT "+g.oneOf("MIN", "MAX")+"({}) {})", value, body)
}

func (g *Generator) subqueryPredicate(s scope) *Node {
	body, own := g.subquery(s)
	f, not := g.comparable(own), g.maybe(35, "NOT ")
	switch roll := g.IntN(100); {
	case roll < 40:
		return sql(not+"EXISTS (SELECT 1 {})", body)
	case roll < 50:
		return sql("({}, {}) "+not+"IN (SELECT {}, {} {})", g.leaf(s, f.kind), g.leaf(s, integer), f.node(), g.leaf(own, integer), body)
	case roll < 65 && f.kind <= decimal:
		return sql("{} "+g.oneOf("=", "<>", "<", ">=")+g.oneOf(" ANY", " ALL")+" (SELECT {} {})", g.leaf(s, f.kind), f.node(), body)
	}
	return sql("{} "+not+"IN (SELECT {} {})", g.leaf(s, f.kind), f.node(), body)
}

// sortKeys returns keys that end with those given, which break every tie.
func (g *Generator) sortKeys(s scope, unique []*Node) *Node {
	direction := g.maybe(40, " DESC")
	keys := repeat(g.dice, 0, 2, func() *Node {
		return optional("{}"+g.oneOf(direction, direction, "", " DESC")+", ", g.comparable(s).node())
	})
	var last []*Node
	for _, key := range unique {
		last = append(last, sql("{}"+direction, key))
	}
	return sql("{}{}", list("", keys...), tuple(last...))
}

func (g *Generator) orderBy(keys *Node) *Node {
	if g.chance(45) {
		return sql("")
	}
	limit := sql("")
	if g.chance(30) {
		limit = optional(" LIMIT {} OFFSET {}", g.numberParameter(0, 8), g.numberParameter(0, 4))
	} else if g.chance(40) {
		limit = optional(" LIMIT {}", g.numberParameter(1, 6))
	}
	return optional(" ORDER BY {}{}", keys, limit).with(Ordered)
}

func (g *Generator) positions(count int) *Node {
	var keys []*Node
	for _, i := range g.Perm(count) {
		keys = append(keys, sql(fmt.Sprint(i+1)+g.maybe(30, " DESC")))
	}
	return tuple(keys...)
}

// Query returns a SELECT.
func (g *Generator) Query() Statement {
	from := g.from(scope{}, pick(g.dice, []int{1, 1, 1, 1, 2, 2, 2, 3}))
	s := scope{fields: from.fields, nesting: g.between(0, 2)}
	shape := pick(g.dice, []func(scope, source) *Node{g.plain, g.plain, g.plain, g.plain, g.grouped, g.grouped, g.distinct, g.windowed, g.setOperation})
	return Statement{Node: shape(s, from), Kind: Query}
}

func (g *Generator) outputs(s scope) *Node {
	return list(", ", repeat(g.dice, 1, 4, func() *Node { return g.output(s) })...)
}

func (g *Generator) plain(s scope, from source) *Node {
	return sql("SELECT {} FROM {}{}{}", g.outputs(s), from.node, g.where(s), g.orderBy(g.sortKeys(s, from.ids)))
}

// Partition returns a query, and the three that give its rows for which a predicate is true, false and NULL.
func (g *Generator) Partition() (whole *Node, parts []*Node) {
	from := g.from(scope{}, g.between(1, 2))
	s := scope{fields: from.fields, nesting: 1}
	whole, predicate := sql("SELECT {} FROM {}", g.outputs(s), from.node), g.predicate(s, 2)
	for _, test := range []string{"{}", "NOT ({})", "({}) IS NULL"} {
		parts = append(parts, sql("{} WHERE "+test, whole, predicate))
	}
	return whole, parts
}

// representative is an expression whose equal values become one.
func (g *Generator) representative(s scope, k kind) *Node {
	s.nesting = 0
	if k == text {
		return sql("{}", g.expression(s, k, g.between(0, 1))).with(AnySpelling)
	}
	return g.expression(s, k, g.between(0, 1))
}

// distinguished is an item of DISTINCT or a set operation. MySQL's INTERSECT and EXCEPT match NULL with any value
// if only one side can be NULL, and it may tell the equal values of a CHAR column apart.
func (g *Generator) distinguished(s scope, k kind) *Node {
	if k == text {
		return g.representative(s, k).restatedAs("CONCAT(IF(TRUE, {}, NULL))")
	}
	return g.representative(s, k).restatedAs("IF(TRUE, {}, NULL)")
}

func (g *Generator) distinct(s scope, from source) *Node {
	items := repeat(g.dice, 1, 3, func() *Node {
		k := g.comparable(s).kind
		if k == text {
			return g.distinguished(s, k)
		}
		return g.representative(s, k)
	})
	return sql("SELECT DISTINCT {} FROM {}{}{}", list(", ", items...), from.node, g.where(s), g.orderBy(g.positions(len(items))))
}

func (g *Generator) aggregate(s scope, from source) *Node {
	s.nesting = 0
	f, exact := g.comparable(s), g.expression(s, pick(g.dice, []kind{integer, decimal}), 1)
	switch roll := g.IntN(100); {
	case roll < 15:
		return sql("COUNT(*)")
	case roll < 30:
		return sql("COUNT("+g.maybe(60, "DISTINCT ")+"{})", g.expression(s, f.kind, 1))
	case roll < 55:
		// MySQL may clip the average of distinct values to too few digits.
		return sql(g.oneOf("SUM", "SUM", "AVG")+"("+g.maybe(15, "DISTINCT ")+"{})", exact.restatedAs("({} + 0)"))
	case roll < 60:
		return sql(g.oneOf("SUM({})", "AVG({})"), g.leaf(s, double))
	case roll < 65:
		return sql(g.oneOf("BIT_OR", "BIT_AND", "BIT_XOR")+"({})", g.leaf(s, integer))
	case roll < 75:
		return sql("GROUP_CONCAT({} ORDER BY {}"+g.maybe(30, " SEPARATOR ';'")+")", f.node(), g.concatOrder(from))
	case f.kind == enum || f.kind == set:
		return sql("COUNT({})", f.node())
	}
	return sql(g.oneOf("MIN", "MAX")+"({})", g.representative(s, f.kind))
}

// concatOrder has no NULL among its keys, which MySQL's GROUP_CONCAT misplaces.
func (g *Generator) concatOrder(from source) *Node {
	var keys []*Node
	for _, id := range from.ids {
		keys = append(keys, sql("COALESCE({}, -99)"+g.maybe(40, " DESC"), id))
	}
	return tuple(keys...)
}

func (g *Generator) grouped(s scope, from source) *Node {
	aggregates := list(", ", repeat(g.dice, 1, 3, func() *Node { return g.aggregate(s, from) })...)
	having := sql("")
	if g.chance(30) {
		having = optional(" HAVING "+g.oneOf("COUNT({})", "SUM({})", "MAX({})")+g.operator(integer)+"{}", g.leaf(s, integer), g.constant(integer))
	}
	if g.chance(25) {
		return sql("SELECT {} FROM {}{}{}", aggregates, from.node, g.where(s), having)
	}
	var keys, items []*Node
	for _, f := range some(g.dice, s.of(integer, decimal, double, text, date, datetime, wide, enum, binary, year), 2) {
		key := f.node()
		if f.kind == text {
			key.with(AnySpelling)
		}
		keys, items = append(keys, key), append(items, optional("{}, ", key))
	}
	if g.chance(10) {
		return sql("SELECT {}{} FROM {}{} GROUP BY {} WITH ROLLUP", list("", items...), sql("COUNT(*), SUM({})", sql("1")), from.node, g.where(s), tuple(keys...))
	}
	return sql("SELECT {}{} FROM {}{} GROUP BY {}{}{}", list("", items...), aggregates, from.node, g.where(s), tuple(keys...), having, g.orderBy(tuple(keys...)))
}

func (g *Generator) window(s scope, from source) *Node {
	s.nesting = 0
	partition := sql("")
	if g.chance(60) {
		partition = optional("PARTITION BY {}", g.comparable(s).node())
	}
	value, amount := g.comparable(s).node(), g.leaf(s, pick(g.dice, []kind{integer, decimal}))
	summary := sql(g.oneOf("SUM", "SUM", "AVG", "COUNT", "MIN", "MAX")+"({})", amount)
	peers, total := sql("{}"+g.maybe(40, " DESC"), g.comparable(s).node()), g.sortKeys(s, from.ids)
	frame := " BETWEEN " + g.oneOf("UNBOUNDED PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW") + " AND " + g.oneOf("CURRENT ROW", "1 FOLLOWING", "UNBOUNDED FOLLOWING")
	switch roll := g.IntN(100); {
	case roll < 20:
		return sql(g.oneOf("RANK()", "DENSE_RANK()", "PERCENT_RANK()", "CUME_DIST()")+" OVER ({} ORDER BY {})", partition, peers)
	case roll < 35:
		return sql(g.oneOf("ROW_NUMBER()", "NTILE(3)")+" OVER ({} ORDER BY {})", partition, total)
	case roll < 50:
		return sql(g.oneOf("LAG({})", "LEAD({})", "LAG({}, 2)")+" OVER ({} ORDER BY {})", value, partition, total)
	case roll < 60:
		return sql(g.oneOf("FIRST_VALUE({})", "LAST_VALUE({})", "NTH_VALUE({}, 2)")+" OVER ({} ORDER BY {} ROWS"+frame+")", value, partition, total)
	case roll < 70:
		return sql("{} OVER ({})", summary, partition)
	case roll < 80:
		return sql("{} OVER ({} ORDER BY {})", summary, partition, peers)
	case roll < 90:
		return sql("{} OVER ({} ORDER BY {}"+g.maybe(40, " DESC")+" RANGE"+frame+")", summary, partition, from.ids[0])
	}
	return sql("{} OVER ({} ORDER BY {} ROWS"+frame+")", summary, partition, total)
}

func (g *Generator) windowed(s scope, from source) *Node {
	windows := list(", ", repeat(g.dice, 1, 2, func() *Node { return g.window(s, from) })...)
	return sql("SELECT {}, {} FROM {}{}{}", from.ids[0], windows, from.node, g.where(s), g.orderBy(g.sortKeys(s, from.ids)))
}

func (g *Generator) setOperation(s scope, from source) *Node {
	if g.chance(10) {
		// MySQL 9.6 counts these wrongly if only one side can be NULL.
		other := g.from(scope{}, 1)
		return sql("SELECT COALESCE({}, 0) FROM {} "+g.oneOf("INTERSECT", "EXCEPT")+" ALL SELECT COALESCE({}, 0) FROM {}",
			g.leaf(s, integer), from.node, g.leaf(scope{fields: other.fields}, integer), other.node)
	}
	kinds := repeat(g.dice, 1, 2, func() kind { return g.comparable(s).kind })
	arm := func(from source) *Node {
		s.fields = from.fields
		var items []*Node
		for _, k := range kinds {
			items = append(items, g.distinguished(s, g.relative(k)))
		}
		return sql("SELECT {} FROM {}{}", tuple(items...), from.node, g.where(s))
	}
	query := arm(from)
	for range g.between(1, 2) {
		next := arm(g.from(scope{}, 1))
		query = sql("{} "+g.oneOf("UNION", "UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT")+" {}", query, next).or(query, next)
	}
	return sql("{}{}", query, g.orderBy(g.positions(len(kinds)))).with(AnySpelling)
}
