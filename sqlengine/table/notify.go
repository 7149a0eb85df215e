package table

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/txn"
)

// notifier marks the rows that an editor writes. Its pool is nil if no ASYNC trigger is to know.
type notifier struct {
	pool   *observer.Pool
	source observer.SourceID
	newest observer.ID
}

// NoRow is a byte that follows the prefix in no row's key.
const NoRow = valuePart + 1

// AppendPrimaryKey appends the key, without its prefix, of a row in a table that is not keyless.
func (l *Layout) AppendPrimaryKey(dst []byte, row sql.Row) []byte {
	dst, _ = l.appendParts(dst, l.Table.Primary, row)
	return dst
}

// EachRecord visits a table's stored records, by their keys without the prefix.
func EachRecord(ctx context.Context, view txn.Reader, def *catalog.Table, visit func(key, record []byte) error) error {
	prefix := Prefix(def.Primary)
	return each(ctx, view, prefix, func(key, record []byte) error { return visit(key[len(prefix):], record) })
}

// Observers returns the source that a table is to its ASYNC triggers, and their ids in creation order.
func Observers(def *catalog.Table) (source observer.SourceID, ids []observer.ID) {
	for _, trigger := range def.Triggers {
		if trigger.Timing == catalog.Async {
			source, ids = observer.SourceID(trigger.Source), append(ids, observer.ID(trigger.ID))
		}
	}
	return source, ids
}

// Notifying makes the editor tell the table's ASYNC triggers of its writes, and returns it.
func (e *Editor) Notifying(pool *observer.Pool) *Editor {
	if source, ids := Observers(e.Table); len(ids) > 0 {
		e.notifier = notifier{pool, source, ids[len(ids)-1]}
	}
	return e
}

// notifyOverwrite marks a row that is about to be replaced or deleted.
func (e *Editor) notifyOverwrite(ctx context.Context, t *txn.Txn, key []byte) error {
	if e.notifier.pool == nil {
		return nil
	}
	if err := t.Lock(ctx, key, txn.Exclusive, txn.Block); err != nil {
		return err
	}
	old, _, err := t.View().Untracked().Get(ctx, key)
	if err != nil {
		return err
	}
	return e.notify(ctx, t, key, old)
}

// notify marks a locked row.
func (e *Editor) notify(ctx context.Context, t *txn.Txn, key, old []byte) error {
	n := &e.notifier
	if n.pool == nil {
		return nil
	}
	return n.pool.Notify(ctx, t, n.source, n.newest, key[len(e.prefix):], old)
}
