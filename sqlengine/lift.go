package sqlengine

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// lifter turns the literals of a statement into parameters, so that statements
// that differ only in their values share plans. It leaves every literal whose
// text or value may shape the plan: in a select list (column names and types),
// in GROUP BY and ORDER BY (positions), and among most functions' arguments.
type lifter struct {
	// charset is the one that the client wrote the statement in.
	charset sql.CharacterSetID
	// text is the statement with placeholders, params their values, and tuples as in session.Session.
	text           []byte
	params, tuples []any

	source          string
	mode            syntax.Mode
	lexer           syntax.Lexer
	previous, token syntax.Token
	// copied is how much of source is accounted for in text.
	copied int
	// regions holds one for the statement and one for each open parenthesis.
	regions []region
}

// region says what may be lifted in a stretch of a statement.
type region uint8

const (
	// tables is a FROM clause or the like: nothing here, but in the clauses within its parentheses.
	tables region = iota
	lifting
	// kept lifts nothing until the next clause, and nothing within its parentheses.
	kept
	sealed
)

// maxLiftedDigits keeps a number within what a DECIMAL parameter's type holds.
const maxLiftedDigits = 30

// lift reads a statement. It reports false if the statement has placeholders of its own.
func (l *lifter) lift(source string, mode syntax.Mode) bool {
	*l = lifter{charset: l.charset, text: l.text[:0], params: l.params[:0], tuples: l.tuples[:0], regions: append(l.regions[:0], tables),
		source: source, mode: mode, lexer: syntax.NewLexer(source, mode)}
	l.advance()
	inserts := l.token.Is("INSERT") || l.token.Is("REPLACE")
	if !inserts && !l.token.IsAny("SELECT", "UPDATE", "DELETE", "WITH") {
		l.regions[0] = sealed
		if !l.token.IsAny("SET", "CALL", "DO", "(") {
			l.token.Kind = syntax.EOF
		}
	}
	for l.token.Kind != syntax.EOF && l.token.Kind != syntax.Invalid {
		current := &l.regions[len(l.regions)-1]
		switch l.token.Kind {
		case syntax.Param:
			return false
		case syntax.Word:
			if inserts && len(l.regions) == 1 && *current == tables && l.token.IsAny("VALUES", "VALUE") {
				if *current, inserts = lifting, false; l.liftTuples() {
					continue
				}
			} else if *current != sealed {
				*current = regionAfter(l.token.Text, *current)
			}
		case syntax.Symbol:
			l.nest(*current)
		case syntax.String, syntax.Integer, syntax.Decimal, syntax.Float:
			if *current == lifting && len(l.params) < syntax.MaxTokens && l.liftLiteral() {
				continue
			}
		}
		l.advance()
	}
	l.text = append(l.text, source[l.copied:]...)
	return true
}

func (l *lifter) advance() { l.previous, l.token = l.token, l.lexer.Next() }

// upper returns a short word in upper case, in buffer. Longer ones are no keyword that matters here.
func upper(buffer *[12]byte, word string) []byte {
	if len(word) > len(buffer) {
		return nil
	}
	for i := range len(word) {
		buffer[i] = word[i] &^ ('a' - 'A')
	}
	return buffer[:len(word)]
}

func regionAfter(word string, current region) region {
	var buffer [12]byte
	switch string(upper(&buffer, word)) {
	case "WHERE", "ON", "SET", "LIMIT":
		return lifting
	case "FROM", "JOIN", "INTO", "UNION", "INTERSECT", "EXCEPT":
		return tables
	case "SELECT", "GROUP", "ORDER", "HAVING", "WINDOW", "OF":
		return kept
	}
	return current
}

func (l *lifter) nest(current region) {
	switch {
	case l.token.Text == ")" && len(l.regions) > 1:
		l.regions = l.regions[:len(l.regions)-1]
	case l.token.Text != "(":
	case current == kept || current == sealed || l.previous.Kind == syntax.QuotedName:
		l.regions = append(l.regions, sealed)
	case l.previous.Kind == syntax.Word && !liftsWithin(l.previous.Text):
		l.regions = append(l.regions, sealed)
	default:
		l.regions = append(l.regions, current)
	}
}

// liftsWithin reports whether the parenthesis after a word holds plain expressions or a query.
func liftsWithin(word string) bool {
	var buffer [12]byte
	switch string(upper(&buffer, word)) {
	case "IN", "AND", "OR", "NOT", "WHERE", "ON", "EXISTS", "FROM", "JOIN", "AS", "VALUES", "VALUE", "BETWEEN", "WHEN", "THEN", "ELSE",
		"ANY", "ALL", "UNION", "LOWER", "UPPER", "CONCAT", "COALESCE", "IFNULL", "IF", "GREATEST", "LEAST":
		return true
	}
	return false
}

// liftLiteral replaces the current token and passes it, if it is an expression by itself.
func (l *lifter) liftLiteral() bool {
	literal, before := l.token, l.previous
	if before.Kind == syntax.Word && !precedesExpression(before.Text) || before.Kind != syntax.Word && before.Kind != syntax.Symbol ||
		strings.HasPrefix(before.Text, "->") {
		return false
	}
	v, ok := literalValue(literal, l.mode, false)
	if !ok {
		return false
	}
	// Adjacent strings are one literal, and one with COLLATE is checked against its character set.
	if l.advance(); l.token.Kind != syntax.String && !l.token.Is("COLLATE") {
		l.text = append(append(l.text, l.source[l.copied:literal.Pos]...), '?')
		l.params, l.copied = append(l.params, v), literal.End()
	}
	return true
}

func precedesExpression(word string) bool {
	var buffer [12]byte
	switch string(upper(&buffer, word)) {
	case "AND", "OR", "BETWEEN", "LIKE", "WHEN", "THEN", "ELSE", "LIMIT", "OFFSET":
		return true
	}
	return false
}

// literalValue returns a token's value, if a parameter with that value means the same.
func literalValue(token syntax.Token, mode syntax.Mode, negative bool) (any, bool) {
	text := token.Text
	if negative {
		text = "-" + text
	}
	switch token.Kind {
	case syntax.String:
		s := token.Value(mode)
		return s, !negative && (text[0] == '\'' || text[0] == '"') && utf8.ValidString(s)
	case syntax.Integer:
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil
	case syntax.Decimal:
		if len(text) <= maxLiftedDigits {
			return value.ScanNumeral(text).Decimal(), true
		}
	case syntax.Float:
		f, err := strconv.ParseFloat(text, 64)
		return f, err == nil
	}
	return nil, false
}

// liftTuples lifts the whole list that follows VALUES and passes it, if it holds
// only literals. However many rows there are, the text keeps one, of NULLs.
func (l *lifter) liftTuples() bool {
	saved := *l
	l.advance()
	start, width := l.token.Pos, 0
	for l.token.Is("(") && l.liftTuple() {
		if width == 0 {
			width = len(l.tuples)
		}
		if len(l.tuples)-len(saved.tuples) != width {
			break
		}
		end := l.token.End()
		if l.advance(); !l.token.Is(",") {
			l.text = append(append(l.text, l.source[l.copied:start]...), "(NULL"...)
			for range width - 1 {
				l.text = append(l.text, ",NULL"...)
			}
			l.text, l.copied = append(l.text, ')'), end
			return !strings.Contains(l.source[start:end], "/*!") || l.abandon(saved)
		}
		saved.tuples = l.tuples
		l.advance()
	}
	return l.abandon(saved)
}

func (l *lifter) abandon(saved lifter) bool {
	*l = saved
	l.tuples = l.tuples[:0]
	return false
}

// liftTuple reads literals up to a closing parenthesis, which it leaves current.
func (l *lifter) liftTuple() bool {
	for {
		l.advance()
		negative, binary := l.token.Is("-"), l.token.Is("_binary")
		if negative || binary {
			l.advance()
		}
		var v any
		ok := l.token.Is("NULL") && !binary
		if binary && l.token.Kind == syntax.String {
			v, ok = value.Spelling(l.charset, []byte(l.token.Value(l.mode))), true
		} else if !ok && !binary {
			v, ok = literalValue(l.token, l.mode, negative)
		}
		l.tuples = append(l.tuples, v)
		if l.advance(); !ok || !l.token.Is(",") {
			return ok && l.token.Is(")")
		}
	}
}
