package exec

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/value"
)

// Kept holds rows that outlive their query, as a cursor's do, within the limits
// on a query's memory. It must be released.
type Kept struct {
	Rows   []sql.Row
	memory holding
}

// NewKept returns an empty list of rows.
func NewKept(s *session.Session) *Kept {
	return &Kept{memory: holding{run: &Run{Session: s}}}
}

// Row adds a copy of a row.
func (k *Kept) Row(row sql.Row) error {
	k.Rows = append(k.Rows, row.Copy())
	return k.memory.grow(value.Footprint(row))
}

// Release drops the rows.
func (k *Kept) Release() {
	k.Rows = nil
	k.memory.release()
}
