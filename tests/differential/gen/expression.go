package gen

import (
	"slices"
	"strings"
)

// field is a column that an expression may read.
type field struct {
	*column
	table string
}

func (f field) node() *Node { return sql(f.table + "." + f.name) }

// scope is what an expression may use.
type scope struct {
	fields []field
	// writing rules out conversions that warn, since a strict write fails on one only if it happens to be evaluated.
	writing bool
	// target is a table that subqueries may not read.
	target *table
	// nesting is how many more levels of subquery are allowed.
	nesting int
}

func (s scope) of(kinds ...kind) []field {
	return slices.DeleteFunc(slices.Clone(s.fields), func(f field) bool { return !slices.Contains(kinds, f.kind) })
}

func (s scope) plus(fields []field) scope {
	s.fields = slices.Concat(s.fields, fields)
	return s
}

func (t *table) as(alias string) (fields []field) {
	for _, c := range t.columns {
		fields = append(fields, field{c, alias})
	}
	return fields
}

// forms are the expressions that give each kind. An operand is a letter of operandKinds in braces,
// {p} for a predicate, {c} for a small count, or {u} for a unit of time. None can overflow or divide by zero.
var forms = [...][]string{
	integer: {
		"(CAST({i} AS SIGNED) + CAST({i} AS SIGNED))", "(CAST({i} AS SIGNED) - {c})", "({i} + {c})", "({i} * {c})", "({i} % 3)", "({i} DIV 2)", "NULLIF({i}, {i})", "ABS({i})", "SIGN({n})",
		"CHAR_LENGTH({t})", "LENGTH({t})", "LOCATE('b', {t})", "STRCMP({t}, {t})", "FIND_IN_SET('b', {t})",
		"YEAR({d})", "MONTH({m})", "DAY({d})", "DAYOFWEEK({d})", "WEEK({d}, 3)", "QUARTER({d})", "HOUR({m})", "MINUTE({h})", "EXTRACT(YEAR_MONTH FROM {d})", "DAYOFYEAR({m})",
		"DATEDIFF({d}, {m})", "TIMESTAMPDIFF({u}, {m}, {m})", "CAST({n} AS SIGNED)", "({p})", "(ABS({i}) & 6)", "JSON_LENGTH({j})", "JSON_CONTAINS_PATH({j}, 'one', '$.b')",
	},
	decimal: {
		"({n} + {n})", "({n} - {c})", "({n} * {n})", "({n} * {i})", "(-{n})", "ABS({n})", "ROUND({n})", "ROUND({n}, 1)", "TRUNCATE({n}, 1)", "CEIL({n})", "FLOOR({n})",
		"ROUND({n} / NULLIF({i}, 0), 2)", "ROUND({i} / 4, 2)", "MOD({n}, 2)", "CAST({i} AS DECIMAL(24,2))", "CAST({n} AS DECIMAL(30,1))", "({i} + 0.5)",
	},
	double: {"({f} + {f})", "({f} - {i})", "({f} * 2)", "({f} / 4)", "ABS({f})", "FLOOR({f})", "POW({f}, 2)", "CAST({i} AS DOUBLE)"},
	text: {
		"CONCAT({t}, {t})", "CONCAT({t}, '-', {i})", "CONCAT_WS(',', {t}, {t}, {i})", "NULLIF({t}, {t})", "UPPER({t})", "LOWER({t})", "TRIM({t})", "RTRIM({t})", "LEFT({t}, {c})", "RIGHT({t}, {c})",
		"SUBSTRING({t}, {c}, 2)", "SUBSTRING({t}, -2)", "REPLACE({t}, 'a', 'xy')", "REVERSE({t})", "LPAD({t}, 4, '*')", "SUBSTRING_INDEX({t}, ',', 1)", "REPEAT({t}, 2)", "HEX({t})",
		"CAST({i} AS CHAR)", "CAST({d} AS CHAR)", "DATE_FORMAT({m}, '%Y-%m %H:%i')", "DAYNAME({d})", "ELT({c}, {t}, {t})", "CONCAT({e})",
	},
	date:     {"DATE({m})", "({d} + INTERVAL {c} DAY)", "DATE_SUB({d}, INTERVAL {c} MONTH)", "({d} + INTERVAL 1 YEAR)", "LAST_DAY({d})", "CAST({m} AS DATE)"},
	datetime: {"({m} + INTERVAL {c} {u})", "DATE_SUB({m}, INTERVAL {c} {u})", "CAST({d} AS DATETIME)", "({d} + INTERVAL {c} HOUR)", "CAST({m} AS DATETIME)"},
	clock:    {"TIME({m})", "SEC_TO_TIME({c} * 1000)"},
}

// choices give any kind, which {x} stands for.
var choices = []string{
	"COALESCE({x}, {x})", "IFNULL({x}, {x})", "IF({p}, {x}, {x})", "CASE WHEN {p} THEN {x} WHEN {p} THEN {x} END",
	"CASE {i} WHEN 1 THEN {x} ELSE {x} END", "GREATEST({x}, {x})", "LEAST({x}, {x})",
}

// results are only ever returned: their digits or their collation depend on the plan once they are operands.
var results = []string{
	"{i} / NULLIF({i}, 0)", "{n} / 3", "{j}->'$.a'", "{j}->>'$.b'", "JSON_EXTRACT({j}, '$.c[1]')", "JSON_TYPE({j})", "JSON_SET({j}, '$.z', {t})",
	"JSON_OBJECT('k', {t}, 'n', {i})", "JSON_ARRAY({d}, {e})", "JSON_KEYS({j})", "UNIX_TIMESTAMP({m})", "TIMEDIFF({m}, {m})", "FORMAT({n}, 1)", "SQRT(ABS({f}))",
	"COALESCE({i}, {t})", "IF({p}, {i}, {n})", "IFNULL({d}, {m})", "COALESCE({e}, 'none')", "NULLIF({d}, {d})", "ADDTIME({h}, {h})", "TIME_TO_SEC({h})", "ASCII({t})", "FIELD({t}, 'a', 'b', 'sao')", "{t} + 1", "{d} + 0", "{e} + 0", "CONCAT({m}, '')",
}

// restatements are for the forms that MySQL 9.6 sometimes gets wrong.
var restatements = map[string]string{
	// It lets a neighbour write over the text of a constant.
	"CAST({d} AS CHAR)": "CAST(DATE({}) AS CHAR)",
	// It allows too few characters for the result in a temporary table.
	"REPLACE({t}, 'a', 'xy')": "COALESCE(REPLACE({}, 'a', 'xy'), NULLIF(SPACE(200), SPACE(200)))",
}

var operandKinds = map[byte]kind{'i': integer, 'n': decimal, 'f': double, 't': text, 'd': date, 'm': datetime, 'h': clock, 'e': enum, 'j': document}

func (g *Generator) expression(s scope, k kind, depth int) *Node {
	switch {
	case depth <= 0 || k > clock || g.chance(35):
		return g.leaf(s, k)
	case s.nesting > 0 && k != text && g.chance(10):
		return g.scalarSubquery(s, k).or(g.leaf(s, k))
	case g.chance(25):
		choice := g.fill(s, pick(g.dice, choices), k, depth-1).or(g.leaf(s, k))
		if k == decimal {
			choice.with(AnyScale)
		}
		return choice
	}
	return g.fill(s, pick(g.dice, forms[k]), k, depth-1).or(g.leaf(s, k))
}

func (g *Generator) leaf(s scope, k kind) *Node {
	if fields := s.of(k); len(fields) > 0 && g.chance(85) {
		return pick(g.dice, fields).node()
	}
	return g.constant(k)
}

// fill gives a form its operands. One that has the form's own kind may stand for the whole.
func (g *Generator) fill(s scope, form string, own kind, depth int) *Node {
	n := &Node{restated: restatements[form]}
	for {
		before, after, found := strings.Cut(form, "{")
		if n.text += before; !found {
			return n
		}
		var operand *Node
		switch k, typed := operandKinds[after[0]]; {
		case after[0] == 'x' || typed && k == own:
			operand = g.expression(s, own, depth)
			n.or(operand)
		case typed:
			operand = g.expression(s, k, depth)
		case after[0] == 'p':
			operand = g.predicate(s, depth)
		case after[0] == 'c':
			operand = sql(number(g.between(1, 4)).text)
		default:
			operand = sql(g.oneOf("MINUTE", "HOUR", "DAY", "WEEK", "MONTH"))
		}
		if strings.HasPrefix(operand.text, "-") {
			operand = sql("({})", operand)
		}
		n.text, n.children, form = n.text+"{}", append(n.children, operand), after[2:]
	}
}

// output is an item of a select list that nothing else reads.
func (g *Generator) output(s scope) *Node {
	switch {
	case g.chance(45):
		return pick(g.dice, s.fields).node()
	case g.chance(20):
		if form := pick(g.dice, results); !strings.Contains(form, "{j}-") {
			return g.fill(s, form, wide, 1).with(AnyScale)
		} else if documents := s.of(document); len(documents) > 0 {
			return sql(strings.Replace(form, "{j}", "{}", 1), pick(g.dice, documents).node())
		}
	}
	return g.expression(s, g.comparable(s).kind, 2)
}

// comparable picks a field that can be compared, sorted and grouped. Every scope has one.
// MySQL 9.6 puts each NULL of a TIME column in a group of its own.
func (g *Generator) comparable(s scope) field {
	for {
		if f := pick(g.dice, s.fields); f.kind != document && f.kind != clock {
			return f
		}
	}
}

func (g *Generator) operator(k kind) string {
	if k == enum || k == set {
		return g.oneOf(" = ", " <> ", " <=> ")
	}
	return g.oneOf(" = ", " = ", " = ", " <> ", " < ", " <= ", " > ", " >= ", " <=> ")
}

func (g *Generator) predicate(s scope, depth int) *Node {
	switch roll := g.IntN(100); {
	case depth > 0 && roll < 35:
		terms := repeat(g.dice, 2, 3, func() *Node { return g.predicate(s, depth-1) })
		return sql("({})", list(g.oneOf(" AND ", " AND ", " OR ", " OR ", " OR ", " XOR "), terms...)).or(terms...)
	case depth > 0 && roll < 42:
		term := g.predicate(s, depth-1)
		return sql(g.oneOf("(NOT ({}))", "(NOT ({}))", "({}) IS NOT TRUE", "({}) IS FALSE", "({}) IS NULL"), term).or(term)
	case s.nesting > 0 && roll < 52:
		return g.subqueryPredicate(s)
	case roll < 65:
		k := g.comparable(s).kind
		return sql("{}"+g.operator(k)+"{}", g.expression(s, k, depth), g.expression(s, g.relative(k), depth))
	}
	if times := s.of(clock); len(times) > 0 && g.chance(10) {
		return g.condition(s, pick(g.dice, times))
	}
	return g.condition(s, g.comparable(s))
}

// relative returns a kind that compares with k exactly and without a warning.
func (g *Generator) relative(k kind) kind {
	if others := map[kind][]kind{integer: {decimal, double, wide}, decimal: {integer}, wide: {integer}, date: {datetime}, datetime: {date}}[k]; others != nil && g.chance(20) {
		return pick(g.dice, others)
	}
	return k
}

// condition tests a column against constants, as an index might.
func (g *Generator) condition(s scope, f field) *Node {
	value := func() *Node {
		if f.name == "id" || f.reference {
			return g.numberParameter(0, highestID)
		}
		if f.kind == clock {
			// MySQL rounds a string to the column's precision under some plans.
			return g.constant(clock)
		}
		return g.parameter(f.kind)
	}
	not := g.maybe(20, " NOT")
	switch roll := g.IntN(100); {
	case roll < 10:
		return sql("{} IS"+g.maybe(50, " NOT")+" NULL", f.node())
	case roll < 25 && f.kind != clock:
		items := repeat(g.dice, 1, 5, value)
		if g.chance(10) {
			items = append(items, sql("NULL"))
		}
		return sql("{}"+not+" IN ({})", f.node(), list(", ", items...))
	case roll < 35 && f.kind != enum && f.kind != set:
		return sql("{}"+not+" BETWEEN {} AND {}", f.node(), value(), value())
	case roll < 55 && f.kind == text:
		return sql("{}"+not+" LIKE {}", f.node(), parameter(func() literal {
			return quoted(g.oneOf("a%", "A%", "%b", "%a%", "a_", "_", "sa%", "mc%d", "ab", "%", "a %"))
		}))
	case roll < 60 && f.kind < double:
		return sql("({}, {})"+g.operator(f.kind)+"({}, {})", f.node(), sql(f.table+".id"), value(), g.constant(integer))
	case roll < 64 && f.kind <= datetime:
		rows := sql("({}, {})"+not+" IN ({})", f.node(), g.leaf(s, integer), tuple(repeat(g.dice, 2, 3, func() *Node { return sql("({}, {})", g.constant(f.kind), g.constant(integer)) })...))
		// MySQL takes any NULL in the row to make this NULL, and so turns an outer join into an inner one.
		return rows.restatedAs("COALESCE({})")
	case roll < 70:
		return sql("{}"+g.operator(f.kind)+"{}", f.node(), g.constant(g.relative(f.kind)))
	case roll < 74 && f.kind <= double:
		return sql("{}"+g.operator(f.kind)+"'"+g.literal(integer).text+"'", f.node())
	case roll < 74 && f.kind == text && !s.writing:
		return sql("{}"+g.operator(f.kind)+"{}", f.node(), g.constant(integer))
	case roll < 80:
		return sql("{}"+g.operator(f.kind)+"{}", value(), f.node())
	}
	return sql("{}"+g.operator(f.kind)+"{}", f.node(), value())
}
