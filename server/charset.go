package server

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// decodeName returns a client's text as UTF-8.
func (c *conn) decodeName(data []byte) string {
	text, _ := value.Decode(c.session.ClientCharset(), string(data))
	return text
}

// decodeStatement returns a statement as UTF-8, but for its strings that name their own character
// set, as in _binary'...'. A statement that is UTF-8 already keeps every byte, since its strings may be binary data.
func (c *conn) decodeStatement(data []byte) string {
	source, charset := string(data), c.session.ClientCharset()
	switch charset {
	case sql.CharacterSet_utf8mb4, sql.CharacterSet_utf8mb3, sql.CharacterSet_binary, sql.CharacterSet_ascii:
		return source
	}
	if value.IsASCII(source) {
		return source
	}
	var decoded strings.Builder
	done := 0
	decodeTo := func(end int) {
		text, _ := value.Decode(charset, source[done:end])
		decoded.WriteString(text)
	}
	lexer := syntax.NewLexer(source, syntax.Mode{NoBackslashEscapes: c.session.Status().NoBackslashEscapes})
	for introduced, token := false, lexer.Next(); token.Kind != syntax.EOF && token.Kind != syntax.Invalid; token = lexer.Next() {
		if introduced && token.Kind == syntax.String {
			decodeTo(token.Pos)
			decoded.WriteString(token.Text)
			done = token.End()
		}
		introduced = token.Kind == syntax.Word && isIntroducer(token.Text)
	}
	decodeTo(len(source))
	return decoded.String()
}

func isIntroducer(word string) bool {
	name, underscored := strings.CutPrefix(word, "_")
	if !underscored || name == "" {
		return false
	}
	_, err := sql.ParseCharacterSet(name)
	return err == nil
}
