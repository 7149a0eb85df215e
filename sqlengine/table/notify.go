package table

import (
	"context"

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
