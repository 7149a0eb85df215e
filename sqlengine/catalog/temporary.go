package catalog

import (
	"context"
	"encoding/binary"

	"github.com/percodb/percodb/txn"
)

// TemporaryKey is the key of the note that a temporary table exists. Notes are
// outside every Catalog, and are written blind: each has one writer.
func TemporaryKey(t *Table) []byte { return binary.BigEndian.AppendUint64([]byte("ct"), t.ID) }

// NoteTemporary records a temporary table, so that its rows can be found after a crash.
func (e Editor) NoteTemporary(t *Table) error {
	value, err := encode(stored{Table: t})
	if err != nil {
		return err
	}
	return e.t.PutBlind(TemporaryKey(t), value)
}

// ForgetTemporary undoes NoteTemporary.
func (e Editor) ForgetTemporary(t *Table) error { return e.t.DeleteBlind(TemporaryKey(t)) }

// Temporaries returns the temporary tables of all sessions, living or not.
func Temporaries(ctx context.Context, r txn.Reader) (tables []*Table, err error) {
	rows := r.Scan(ctx, []byte("ct"), []byte("cu"), false)
	defer rows.Close()
	for rows.Next() {
		definition, err := decode(rows.Value())
		if err != nil {
			return nil, err
		}
		tables = append(tables, definition.(*Table))
	}
	return tables, rows.Err()
}
