package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// LiteralSuffix ends the name of the call that stands for DATE, TIME or
// TIMESTAMP before a string, as in `date literal`('2024-01-31').
const LiteralSuffix = " literal"

// ReturningFunction is JSON_VALUE with RETURNING. Its third argument is NULL,
// cast to the type.
const ReturningFunction = "json_value returning"

// compoundUnits are reserved, and vitess takes only a name for an interval's unit.
var compoundUnits = wordSet(`year_month day_hour day_minute day_second day_microsecond hour_minute hour_second
	hour_microsecond minute_second minute_microsecond second_microsecond`)

// rewriteCalls respells the functions whose arguments have a grammar of their own.
func rewriteCalls(tokens []Token, _ Mode) ([]Token, error) {
	if !slices.ContainsFunc(tokens, func(t Token) bool {
		return t.Kind == Word && t.IsAny("DATE", "TIME", "TIMESTAMP", "INTERVAL", "TRIM", "SUBSTRING", "SUBSTR", "MID", "JSON_VALUE",
			"CAST", "CONVERT", "TIMESTAMPADD", "TIMESTAMPDIFF", "WEIGHT_STRING")
	}) {
		return tokens, nil
	}
	out := make([]Token, 0, len(tokens))
	var names []int // For each open parenthesis, where in out the token before it is.
	for i := 0; i < len(tokens); i++ {
		t, at := tokens[i], -1
		if len(names) > 0 {
			at = names[len(names)-1]
		}
		switch name, next := tokenAt(out, at), tokenAt(tokens, i+1); {
		case t.Is("("):
			names = append(names, len(out)-1)
		case t.Is(")") && len(names) > 0:
			if names = names[:len(names)-1]; name.Text == Quote(ReturningFunction) {
				out = append(out, made(")")...)
			}
		case t.IsAny("DATE", "TIME", "TIMESTAMP") && (next.Kind == String || next.Kind == Param) && !tokenAt(tokens, i-1).Is("OF"):
			out = append(out, standIn(Quote(strings.ToLower(t.Text)+LiteralSuffix)+"("+next.Text+")", t, next)...)
			i++
			continue
		case compoundUnits.holds(t) && !tokenAt(tokens, i-1).IsAny("(", "."):
			t = standIn(Quote(t.Text), t)[0]
		case t.Is(",") && name.Is("INTERVAL"):
			out[at] = standIn("`interval`", name)[0]
		case t.IsAny("FROM", "FOR") && name.IsAny("SUBSTRING", "SUBSTR", "MID"):
			t = standIn(",", t)[0]
		case t.Is("FROM") && name.Is("TRIM") && tokens[i-1].IsAny("LEADING", "TRAILING", "BOTH"):
			out = append(out, made("' '")...)
		case t.Kind == Word && name.IsAny("TIMESTAMPADD", "TIMESTAMPDIFF") && tokens[i-1].Is("("):
			t = standIn(strings.TrimPrefix(strings.ToUpper(t.Text), "SQL_TSI_"), t)[0]
		case name.IsAny("CAST", "CONVERT") && tokens[i-1].IsAny("AS", ","):
			if text, n := castTarget(tokens, i); n > 0 {
				out, i = append(out, standIn(text, tokens[i:i+n]...)...), i+n-1
				continue
			}
		case t.Is("RETURNING") && name.Is("JSON_VALUE"):
			out[at] = standIn(Quote(ReturningFunction), name)[0]
			out = append(out, made(", CAST(NULL AS")...)
			continue
		case t.Is("ON") && next.IsAny("EMPTY", "ERROR") && (name.Is("JSON_VALUE") || name.Text == Quote(ReturningFunction)):
			return nil, sqlerr.Unsupported("JSON_VALUE with ON EMPTY or ON ERROR")
		case t.Is("AS") && name.Is("WEIGHT_STRING"):
			return nil, sqlerr.Unsupported("WEIGHT_STRING()")
		case name.Is("CAST") && (matches(tokens, i, "AT", "TIME", "ZONE") || matches(tokens, i, "ARRAY", ")")):
			return nil, sqlerr.Unsupported("CAST with AT TIME ZONE or ARRAY")
		}
		out = append(out, t)
	}
	return out, nil
}

// castTarget respells the n tokens of a type that vitess's CAST lacks.
func castTarget(tokens []Token, i int) (text string, n int) {
	const singleBits, doubleBits = 24, 53
	switch t := tokens[i]; {
	case t.IsAny("SIGNED", "UNSIGNED") && matches(tokens, i+1, "INT"):
		return t.Text, 2
	case t.Is("DEC"):
		return "DECIMAL", 1
	case matches(tokens, i, "FLOAT", "(") && matches(tokens, i+3, ")"):
		if bits, err := strconv.Atoi(tokens[i+2].Text); err == nil && bits <= singleBits {
			return "FLOAT", 4
		} else if err == nil && bits <= doubleBits {
			return "DOUBLE", 4
		}
	}
	return "", 0
}
