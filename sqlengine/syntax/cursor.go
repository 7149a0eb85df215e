package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// Cursor reads tokens on demand, for parsers written by hand. To look ahead,
// copy it: ahead := *c.
type Cursor struct {
	lexer      Lexer
	next, last Token
}

// NewCursor starts before the first token of text.
func NewCursor(text string, mode Mode) *Cursor {
	c := &Cursor{lexer: NewLexer(text, mode)}
	c.Next()
	return c
}

// Mode is the mode in which the text is read.
func (c *Cursor) Mode() Mode { return c.lexer.mode }

// Peek returns the next token and leaves it.
func (c *Cursor) Peek() Token { return c.next }

// Last returns the token that was taken last.
func (c *Cursor) Last() Token { return c.last }

// Next takes the next token.
func (c *Cursor) Next() Token {
	c.last, c.next = c.next, c.lexer.Next()
	return c.last
}

// At reports whether the next tokens are these keywords or symbols, in order.
func (c *Cursor) At(words ...string) bool {
	ahead := *c
	return ahead.Accept(words...)
}

// Accept takes the next tokens if they are these words, in order.
func (c *Cursor) Accept(words ...string) bool {
	if len(words) > 0 && !c.next.Is(words[0]) {
		return false
	}
	ahead := *c
	for _, word := range words {
		if !ahead.Next().Is(word) {
			return false
		}
	}
	*c = ahead
	return true
}

// Expect takes these words, in order, or fails at the first that is missing.
func (c *Cursor) Expect(words ...string) error {
	for _, word := range words {
		if !c.Accept(word) {
			return c.SyntaxError()
		}
	}
	return nil
}

// Name takes an identifier. A reserved word must be quoted to be one.
func (c *Cursor) Name() (string, error) {
	if !c.next.IsName() {
		return "", c.SyntaxError()
	}
	return c.Next().Value(c.Mode()), nil
}

// QualifiedName takes name or db.name.
func (c *Cursor) QualifiedName() (db, name string, err error) {
	if name, err = c.Name(); err != nil || !c.Accept(".") {
		return "", name, err
	}
	db = name
	name, err = c.Name()
	return db, name, err
}

// StringLiteral takes a string, with any strings that directly follow it.
func (c *Cursor) StringLiteral() (string, error) {
	if c.next.Kind != String {
		return "", c.SyntaxError()
	}
	var text strings.Builder
	for c.next.Kind == String {
		text.WriteString(c.Next().Value(c.Mode()))
	}
	return text.String(), nil
}

// NameOrString takes an identifier or one string.
func (c *Cursor) NameOrString() (string, error) {
	if c.next.Kind == String {
		return c.Next().Value(c.Mode()), nil
	}
	return c.Name()
}

// Account takes user[@host], where the host defaults to %, or CURRENT_USER[()],
// for which it returns current.
func (c *Cursor) Account() (user, host string, current bool, err error) {
	if c.Accept("CURRENT_USER") {
		c.Accept("(", ")")
		return "", "", true, nil
	}
	if user, err = c.NameOrString(); err != nil {
		return "", "", false, err
	}
	if c.next.Kind != UserVar {
		return user, "%", false, nil
	}
	return user, strings.ToLower(c.Next().Value(c.Mode())), false, nil
}

// Until takes tokens up to the first of stops that is outside parentheses and
// CASE expressions, and returns their text. It also ends at a semicolon, at an
// unmatched closing parenthesis, and at the end.
func (c *Cursor) Until(stops ...string) string {
	start := *c
	parentheses, cases := 0, 0
	for operand := false; c.next.Kind != EOF && !c.next.Is(";"); operand = endsOperand(c.Next()) {
		switch t := c.next; {
		case parentheses == 0 && cases == 0 && t.IsAny(stops...) && (operand || !t.IsName()):
			return c.Since(start)
		case t.Is("("):
			parentheses++
		case t.Is(")"):
			if parentheses--; parentheses < 0 {
				return c.Since(start)
			}
		case t.Is("CASE"):
			cases++
		case t.Is("END") && operand && cases > 0:
			cases--
		}
	}
	return c.Since(start)
}

// Since returns the text of the tokens taken since the cursor was at start. It
// keeps their spacing and comments but not the brackets of version comments, so
// it can be read again on its own.
func (c *Cursor) Since(start Cursor) string {
	if start.next.Pos >= c.next.Pos {
		return ""
	}
	source := c.lexer.text
	from, to := start.next.Pos, c.last.End()
	if !start.lexer.inVersionComment && !strings.Contains(source[from:to], "/*!") {
		return source[from:to]
	}
	var text strings.Builder
	for start.next.Pos < to {
		before := start.lexer.inVersionComment
		token := start.Next()
		text.WriteString(token.Text)
		if start.next.Pos >= to {
			break
		}
		gap := source[token.End():start.next.Pos]
		if before != start.lexer.inVersionComment || strings.Contains(gap, "/*!") {
			gap = " "
		}
		text.WriteString(gap)
	}
	return text.String()
}

// Rest returns the text from the next token on, and takes nothing. If that
// token is inside a version comment, the comment's brackets are left out.
func (c *Cursor) Rest() string {
	if !c.lexer.inVersionComment {
		return c.lexer.text[c.next.Pos:]
	}
	end := *c
	for end.next.Kind != EOF {
		end.Next()
	}
	return end.Since(*c)
}

// AtEnd reports whether only semicolons remain.
func (c *Cursor) AtEnd() bool {
	ahead := *c
	for ahead.next.Is(";") {
		ahead.Next()
	}
	return ahead.next.Kind == EOF
}

// ExpectEnd fails unless the cursor is AtEnd.
func (c *Cursor) ExpectEnd() error {
	if !c.AtEnd() {
		return c.SyntaxError()
	}
	return nil
}

// SyntaxError is error 1064 at the next token.
func (c *Cursor) SyntaxError() error { return errorAt(c.lexer.text, c.next.Pos) }

func errorAt(text string, pos int) error {
	const shown = 80
	end := min(len(text), pos+shown)
	for end > pos && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return sqlerr.Parse.New(text[pos:end], 1+strings.Count(text[:pos], "\n"))
}
