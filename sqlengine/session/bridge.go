package session

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// bridge shows a Session to go-mysql-server's functions and types. It overrides what
// they call, so the embedded session stays empty and a connection costs little memory.
type bridge struct {
	sql.BaseSession
	s *Session
}

func (b *bridge) ID() uint32                 { return b.s.Client.ID }
func (b *bridge) GetCurrentDatabase() string { return b.s.Database }

func (b *bridge) Client() sql.Client {
	return sql.Client{User: b.s.Client.User, Address: b.s.Client.Host}
}

func (b *bridge) GetCollation() sql.CollationID       { return b.s.Settings.Collation }
func (b *bridge) GetCharacterSet() sql.CharacterSetID { return b.s.Settings.Collation.CharacterSet() }

// GetCharacterSetResults is fixed: text is converted for the client only at the wire.
func (b *bridge) GetCharacterSetResults() sql.CharacterSetID { return sql.CharacterSet_utf8mb4 }

func (b *bridge) GetSessionVariable(_ *sql.Context, name string) (any, error) {
	return b.s.Variable(name, AnyScope)
}

func (b *bridge) Warn(w *sql.Warning) {
	b.s.Warn(&sqlerr.Error{Number: uint16(w.Code), State: "HY000", Message: w.Message})
}
