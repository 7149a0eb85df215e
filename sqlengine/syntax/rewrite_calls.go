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

// ReturningFunction is JSON_VALUE with clauses. Its third argument is NULL, cast to the type. Then come, for
// ON EMPTY and for ON ERROR, whether to fail and the value to give otherwise.
const ReturningFunction = "json_value returning"

// compoundUnits are reserved, and vitess takes only a name for an interval's unit.
var compoundUnits = wordSet(`year_month day_hour day_minute day_second day_microsecond hour_minute hour_second
	hour_microsecond minute_second minute_microsecond second_microsecond`)

// rewriteCalls respells the functions whose arguments have a grammar of their own.
func rewriteCalls(tokens []Token, _ Mode) ([]Token, error) {
	if !slices.ContainsFunc(tokens, func(t Token) bool {
		return t.Kind == Word && t.IsAny("DATE", "TIME", "TIMESTAMP", "INTERVAL", "TRIM", "SUBSTRING", "SUBSTR", "MID",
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
			names = names[:len(names)-1]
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

// rewriteJSONValues turns the clauses of JSON_VALUE into arguments.
func rewriteJSONValues(tokens []Token, _ Mode) ([]Token, error) {
	for i := 0; i < len(tokens); i++ {
		if tokens[i].Kind != Word || !matches(tokens, i, "JSON_VALUE", "(") {
			continue
		}
		end := partner(tokens, i+1)
		if end < 0 {
			break
		}
		rest, onError := cutResponse(tokens[:end], "ERROR")
		rest, onEmpty := cutResponse(rest, "EMPTY")
		target := made("CHAR(512)")
		// The type is short, and follows the path.
		for at := len(rest) - 1; at > i+3 && !rest[at].IsAny("JSON_VALUE", "RETURNING") && rest[at].Kind != String && rest[at].Kind != Param; at-- {
			if rest[at-1].Is("RETURNING") {
				rest, target = rest[:at-1], rest[at:]
				break
			}
		}
		if len(rest) < end {
			clauses := slices.Concat(made(", CAST(NULL AS"), target, made(")"), onEmpty, onError)
			tokens[i] = standIn(Quote(ReturningFunction), tokens[i])[0]
			tokens = slices.Replace(tokens, len(rest), end, clauses...)
		}
	}
	return tokens, nil
}

// cutResponse takes NULL, ERROR or DEFAULT literal, then ON and the event, off the end of tokens.
func cutResponse(tokens []Token, event string) (rest, arguments []Token) {
	const longestLiteral = 2
	on := len(tokens) - 2
	switch {
	case !matches(tokens, on, "ON", event):
	case matches(tokens, on-1, "ERROR"):
		return tokens[:on-1], made(", TRUE, NULL")
	default:
		for at := on - 2; at >= on-1-longestLiteral; at-- {
			if matches(tokens, at, "DEFAULT") {
				return tokens[:at], slices.Concat(made(", FALSE,"), tokens[at+1:on])
			}
		}
		if matches(tokens, on-1, "NULL") {
			tokens = tokens[:on-1]
		}
	}
	return tokens, made(", FALSE, NULL")
}
