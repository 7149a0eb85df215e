package syntax

import "strings"

// Split cuts text at the semicolon that ends its first statement. The
// semicolons inside a stored program's body do not. rest is empty if nothing
// but space and semicolons follows.
func Split(text string, mode Mode) (first, rest string) {
	if strings.IndexByte(text, ';') < 0 {
		return text, ""
	}
	c := Cursor{lexer: NewLexer(text, mode)}
	c.Next()
	if c.seekBody() {
		c.skipCompound()
	}
	for c.next.Kind != EOF && (!c.next.Is(";") || c.lexer.inVersionComment) {
		c.Next()
	}
	first, rest = text[:c.next.Pos], text[c.next.End():]
	if strings.TrimLeft(rest, "; \t\r\n") == "" {
		rest = ""
	}
	return first, rest
}

var (
	compoundStarts = wordSet("begin case if loop repeat while")
	simpleStarts   = wordSet(`
		alter call create delete do drop insert replace return select set show signal update with`)
)

// seekBody moves to the body, if the statement defines a stored program.
func (c *Cursor) seekBody() bool {
	if !c.Accept("CREATE") && !c.Accept("ALTER") {
		return false
	}
	if c.Accept("DEFINER", "=") {
		if _, _, _, err := c.Account(); err != nil {
			return false
		}
	}
	switch {
	case c.Accept("EVENT"):
		c.Until("DO")
		return c.Accept("DO")
	case c.Accept("TRIGGER"):
		c.Until("EACH")
	case c.Accept("PROCEDURE"), c.Accept("FUNCTION"):
		c.Until("(")
	default:
		return false
	}
	for c.next.Kind != EOF && !c.next.Is(";") && !compoundStarts.holds(c.next) {
		switch {
		case c.Accept("CHARACTER", "SET"), c.Accept("RETURNS", "SET"):
		case c.Accept("("):
			c.Until()
		case simpleStarts.holds(c.next):
			return false
		default:
			c.Next()
		}
	}
	return true
}

// skipCompound moves past the END of the compound statement at the cursor. It
// follows the structure alone; package program checks the grammar.
func (c *Cursor) skipCompound() {
	for depth := 0; c.next.Kind != EOF; {
		c.Label()
		switch {
		case c.Accept("BEGIN"), c.Accept("LOOP"), c.Accept("REPEAT"):
			depth++
		case c.Accept("IF"), c.Accept("CASE"), c.Accept("WHILE"):
			depth++
			c.Until("THEN", "DO")
			c.Next()
		case c.Accept("ELSEIF"), c.Accept("WHEN"):
			c.Until("THEN")
			c.Next()
		case c.Accept("ELSE"):
		case c.Accept("UNTIL"):
			c.Until("END")
		case c.Accept("DECLARE", "CONTINUE", "HANDLER", "FOR"), c.Accept("DECLARE", "EXIT", "HANDLER", "FOR"):
			for more := true; more; more = c.Accept(",") {
				_ = c.Accept("SQLSTATE", "VALUE") || c.Accept("SQLSTATE") || c.Accept("NOT")
				c.Next()
			}
		default:
			if c.Accept("END") {
				depth--
			}
			if depth <= 0 {
				return
			}
			for c.next.Kind != EOF && !c.next.Is(";") {
				c.Next()
			}
			c.Next()
		}
	}
}

// Label takes "name:" if it comes next, and returns the name.
func (c *Cursor) Label() string {
	ahead := *c
	name := ahead.Next()
	if !ahead.Accept(":") || !name.IsName() {
		return ""
	}
	*c = ahead
	return name.Value(c.Mode())
}
