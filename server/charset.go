package server

import "github.com/percodb/percodb/sqlengine/value"

// decode returns a client's statement or name as UTF-8.
func (c *conn) decode(data []byte) string {
	text := string(data)
	if charset := c.session.ClientCharset(); value.Recodes(charset) {
		text, _ = value.Decode(charset, text)
	}
	return text
}
