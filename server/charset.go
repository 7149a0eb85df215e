package server

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/value"
)

// decode returns a client's statement or name as UTF-8. What is UTF-8 already keeps every byte,
// since the strings in a statement may be binary data.
func (c *conn) decode(data []byte) string {
	switch charset := c.session.ClientCharset(); charset {
	case sql.CharacterSet_utf8mb4, sql.CharacterSet_utf8mb3, sql.CharacterSet_ascii:
		return string(data)
	default:
		text, _ := value.Decode(charset, string(data))
		return text
	}
}
