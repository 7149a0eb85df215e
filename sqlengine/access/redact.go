package access

import (
	"strings"

	"github.com/percodb/percodb/sqlengine/syntax"
)

const secret = "<secret>"

// Redact returns a statement as it may be logged or shown to others. All from
// the first word that introduces a password on is left out, so that neither a
// mistake in the statement nor the way it is quoted can expose one. That covers
// a password inside a string, as with PREPARE, and in a stored program's body.
func Redact(text string) string {
	if !mentionsPassword(text) {
		return text
	}
	if end := secretStart(text, 0); end >= 0 {
		return text[:end] + " " + secret
	}
	return text
}

// mentionsPassword is a quick test, for a statement may be megabytes long.
func mentionsPassword(text string) bool {
	for i := 0; i+len("password") <= len(text); i++ {
		switch rest := text[i:]; rest[0] | 0x20 {
		case 'p':
			if strings.EqualFold(rest[:len("password")], "password") {
				return true
			}
		case 'i':
			if strings.EqualFold(rest[:len("identifi")], "identifi") {
				return true
			}
		}
	}
	return false
}

// secretStart returns the offset after which text may hold a password, or -1.
func secretStart(text string, depth int) int {
	const maxQuotingDepth = 4
	lexer := syntax.NewLexer(text, syntax.Mode{})
	var before syntax.Token
	for t := lexer.Next(); t.Kind != syntax.EOF; before, t = t, lexer.Next() {
		switch {
		case t.Is("IDENTIFIED"), t.Is("PASSWORD") && before.Is("SET"):
			return t.End()
		case t.Kind != syntax.String && t.Kind != syntax.Invalid, !mentionsPassword(t.Text):
		case t.Kind == syntax.Invalid, depth == maxQuotingDepth, secretStart(t.Value(syntax.Mode{}), depth+1) >= 0:
			return before.End()
		}
	}
	return -1
}
