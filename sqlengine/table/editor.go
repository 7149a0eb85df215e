package table

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/txn"
)

// Duplicate is the error of a write that would repeat a unique key. The write has left nothing behind.
type Duplicate struct {
	Index *catalog.Index
	// Key is that of the existing row or entry, and is locked.
	Key []byte
}

func (d *Duplicate) Error() string { return "duplicate key in index " + d.Index.Name }

// Editor writes the rows of one table. It holds buffers, so it serves one goroutine at a time.
//
// Rows and unique entries are locked. Other entries are written blind, under their row's lock.
type Editor struct {
	*Layout
	rowIDs   *txn.Sequence
	notifier notifier

	rowKey, key, stored []byte
}

// NewEditor returns an editor for the table's rows in db.
func (l *Layout) NewEditor(db *txn.DB) *Editor {
	e := &Editor{Layout: l}
	if l.Keyless() {
		e.rowIDs = db.Sequence(l.prefix)
	}
	return e
}

// NewKey returns the key for a new row. It is valid until the editor's next write.
func (e *Editor) NewKey(ctx context.Context, row sql.Row) ([]byte, error) {
	e.rowKey, _ = e.appendParts(append(e.rowKey[:0], e.prefix...), e.Table.Primary, row)
	if e.rowIDs == nil {
		return e.rowKey, nil
	}
	id, err := e.rowIDs.Next(ctx, 1)
	e.rowKey = value.AppendKey(e.rowKey, types.Uint64, id)
	return e.rowKey, err
}

// Insert adds a row, or returns a *Duplicate. It returns the row's key, as NewKey does.
func (e *Editor) Insert(ctx context.Context, t *txn.Txn, row sql.Row) ([]byte, error) {
	key, err := e.NewKey(ctx, row)
	if err != nil {
		return nil, err
	}
	mark := t.Mark()
	return key, undoIfFailed(t, mark, e.insert(ctx, t, key, row))
}

func undoIfFailed(t *txn.Txn, mark txn.Mark, err error) error {
	if err != nil {
		if undoErr := t.RollbackTo(mark); undoErr != nil {
			return undoErr
		}
	}
	return err
}

func (e *Editor) insert(ctx context.Context, t *txn.Txn, key []byte, row sql.Row) (err error) {
	if e.stored, err = e.AppendRecord(e.stored[:0], row); err != nil {
		return err
	}
	if err := insertUnique(ctx, t, e.Table.Primary, key, e.stored); err != nil {
		return err
	}
	for i := range e.indexes {
		if err := e.putEntries(ctx, t, &e.indexes[i], key, row); err != nil {
			return err
		}
	}
	return e.notify(ctx, t, key, nil)
}

func insertUnique(ctx context.Context, t *txn.Txn, index *catalog.Index, key, stored []byte) error {
	err := t.Insert(ctx, key, stored)
	if errors.Is(err, txn.ErrExists) {
		return &Duplicate{index, bytes.Clone(key)}
	}
	return err
}

// Delete removes the row at key, whose present values are given.
func (e *Editor) Delete(ctx context.Context, t *txn.Txn, key []byte, row sql.Row) error {
	if err := e.notifyOverwrite(ctx, t, key); err != nil {
		return err
	}
	if err := t.Delete(ctx, key); err != nil {
		return err
	}
	for i := range e.indexes {
		if err := e.deleteEntries(ctx, t, &e.indexes[i], key, row); err != nil {
			return err
		}
	}
	return nil
}

// Update replaces the row at key, whose present values are old, or returns a *Duplicate.
func (e *Editor) Update(ctx context.Context, t *txn.Txn, key []byte, old, row sql.Row) error {
	mark := t.Mark()
	return undoIfFailed(t, mark, e.update(ctx, t, key, old, row))
}

func (e *Editor) update(ctx context.Context, t *txn.Txn, key []byte, old, row sql.Row) (err error) {
	if e.partsChanged(e.Table.Primary, old, row) {
		if err := e.Delete(ctx, t, key, old); err != nil {
			return err
		}
		if key, err = e.NewKey(ctx, row); err != nil {
			return err
		}
		return e.insert(ctx, t, key, row)
	}
	if e.stored, err = e.AppendRecord(e.stored[:0], row); err != nil {
		return err
	}
	if err := e.notifyOverwrite(ctx, t, key); err != nil {
		return err
	}
	if err := t.Put(ctx, key, e.stored); err != nil {
		return err
	}
	for i := range e.indexes {
		if index := &e.indexes[i]; e.partsChanged(index.Index, old, row) {
			if err := e.deleteEntries(ctx, t, index, key, old); err != nil {
				return err
			}
			if err := e.putEntries(ctx, t, index, key, row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Editor) partsChanged(index *catalog.Index, old, row sql.Row) bool {
	return slices.ContainsFunc(index.Parts, func(p catalog.Part) bool { return e.Changed(p.Column, old, row) })
}

// Changed reports whether two rows differ in a column, byte for byte.
func (l *Layout) Changed(column int, old, row sql.Row) bool {
	a, b := old[column], row[column]
	switch a.(type) {
	case nil, string, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64, types.Timespan:
		return a != b
	case time.Time:
		return b == nil || !a.(time.Time).Equal(b.(time.Time))
	}
	typ := l.Table.Columns[column].Type
	before, errBefore := appendField(nil, typ, a)
	after, errAfter := appendField(nil, typ, b)
	return errBefore != nil || errAfter != nil || !bytes.Equal(before, after)
}

// PutEntry adds a row's entries to one of the table's secondary indexes, or returns a *Duplicate.
func (e *Editor) PutEntry(ctx context.Context, t *txn.Txn, index *catalog.Index, rowKey []byte, row sql.Row) error {
	return e.putEntries(ctx, t, &e.indexes[slices.Index(e.Table.Indexes, index)], rowKey, row)
}

func (e *Editor) putEntries(ctx context.Context, t *txn.Txn, index *indexLayout, rowKey []byte, row sql.Row) (err error) {
	if e.stored, err = e.appendEntry(e.stored[:0], index, rowKey, row); err != nil {
		return err
	}
	return e.eachEntryKey(index, rowKey, row, func(key []byte, unique bool) error {
		if unique {
			return insertUnique(ctx, t, index.Index, key, e.stored)
		}
		return t.PutBlind(key, e.stored)
	})
}

func (e *Editor) deleteEntries(ctx context.Context, t *txn.Txn, index *indexLayout, rowKey []byte, row sql.Row) error {
	return e.eachEntryKey(index, rowKey, row, func(key []byte, unique bool) error {
		if unique {
			return t.Delete(ctx, key)
		}
		return t.DeleteBlind(key)
	})
}
