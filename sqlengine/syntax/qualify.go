package syntax

import (
	"slices"
	"strings"
)

// Spelled is a query as tokens in the default Mode, for editing as text. Each
// token keeps the white space before it, but no comment.
type Spelled []SpelledToken

// SpelledToken is a token and the white space before it.
type SpelledToken struct {
	Token
	Space string
}

// Spell reads text.
func Spell(text string, mode Mode) Spelled {
	var tokens Spelled
	lexer, end := NewLexer(text, mode), 0
	for t := lexer.Next(); t.Kind != EOF; t = lexer.Next() {
		space := text[end:t.Pos]
		if strings.TrimSpace(space) != "" {
			space = " "
		}
		end = t.End()
		if t.Kind == QuotedName && t.Text[0] == '"' {
			t.Text = Quote(t.Value(mode))
		} else if t.Kind == String && (mode.NoBackslashEscapes || t.Text[0] == '"') {
			t.Text = QuoteString(t.Value(mode))
		}
		tokens = append(tokens, SpelledToken{t, space})
	}
	return tokens
}

func (s Spelled) String() string {
	var text strings.Builder
	for _, t := range s {
		text.WriteString(t.Space + t.Text)
	}
	return strings.TrimSpace(text.String())
}

// At returns the token at i, or EOF if there is none.
func (s Spelled) At(i int) Token {
	if i < 0 || i >= len(s) {
		return Token{}
	}
	return s[i].Token
}

// Tables returns where the names of tables and views begin. Common table
// expressions are not among them.
func (s Spelled) Tables() []int {
	type level struct {
		selects, inFrom, inWith bool
		// common names the table expressions in scope. pending is the one being defined.
		common    []string
		pending   string
		recursive bool
	}
	var found []int
	levels := []level{{}}
	expected := false
	for i, t := range s {
		at, wasExpected := &levels[len(levels)-1], expected
		expected = false
		switch name := t.Value(Mode{}); {
		case t.Is("("):
			levels, expected = append(levels, level{inFrom: wasExpected, common: slices.Clone(at.common)}), wasExpected
		case t.Is(")") && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case t.Is("WITH") && !s.At(i+1).Is("ROLLUP"):
			at.inWith, at.inFrom, at.recursive = true, false, s.At(i+1).Is("RECURSIVE")
		case at.inWith && t.IsName() && s.At(i-1).IsAny("WITH", "RECURSIVE", ","):
			if at.pending = name; at.recursive {
				at.common = append(at.common, name)
			}
		case at.inWith && !t.Is("SELECT"):
			if t.Is(",") {
				at.common = append(at.common, at.pending)
			}
		case t.Is("SELECT"):
			at.selects, at.inFrom, at.inWith, at.common = true, false, false, append(at.common, at.pending)
		case t.Is("FROM") && at.selects, t.IsAny("JOIN", "STRAIGHT_JOIN", ",") && at.inFrom:
			at.inFrom, expected = true, !s.At(i-1).Is("FOR")
		case t.Is("TABLE"):
			expected = true
		case t.IsAny("WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "UNION", "EXCEPT", "INTERSECT", "VALUES") && !s.At(i-1).Is("FOR"):
			at.inFrom = false
		case wasExpected && t.IsName() && !s.At(i+1).Is("(") && (s.At(i+1).Is(".") || !slices.Contains(at.common, name)):
			found = append(found, i)
		}
	}
	return found
}

// Qualify gives db to each table that is named without a database, and to each
// function for which stored is true.
func (s Spelled) Qualify(db string, stored func(function string) bool) Spelled {
	s, tables := slices.Clone(s), s.Tables()
	for i, t := range s {
		isTable := slices.Contains(tables, i) && !s.At(i+1).Is(".")
		if isTable || t.IsName() && s.At(i+1).Is("(") && !s.At(i-1).Is(".") && stored(t.Value(Mode{})) {
			s[i].Text = Quote(db) + "." + t.Text
		}
	}
	return Spell(s.String(), Mode{})
}

// Unqualify takes db off the names of tables and columns, if the query names
// no other database's tables. The text can then be loaded into any database.
func (s Spelled) Unqualify(db string) Spelled {
	tables := s.Tables()
	foreign := func(i int) bool { return s.At(i+1).Is(".") && s[i].Value(Mode{}) != db }
	if slices.ContainsFunc(tables, foreign) || slices.ContainsFunc(s, func(t SpelledToken) bool { return t.Is("WITH") }) {
		return s
	}
	s = slices.Clone(s)
	for i, t := range s {
		if t.Value(Mode{}) == db && s.At(i+1).Is(".") && (slices.Contains(tables, i) || s.At(i+3).Is(".")) {
			s[i].Text, s[i+1].Text, s[i+2].Text = " ", "", Quote(s[i+2].Value(Mode{}))
			if t.Space != "" || s.At(i-1).Kind == Symbol {
				s[i].Text = ""
			}
		}
	}
	return Spell(s.String(), Mode{})
}
