package async

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/table"
)

// TriggerCreated implements session.Observers, as do the methods below.
func (a *Triggers) TriggerCreated(ctx *sql.Context, def *catalog.Table, trigger *catalog.Trigger, backfill bool) error {
	// The first trigger lends its id to the source, which so is never one that was dropped.
	trigger.Source = trigger.ID
	if i := slices.IndexFunc(def.Triggers, func(t *catalog.Trigger) bool { return t.Timing == catalog.Async }); def.Triggers[i] != trigger {
		trigger.Source = def.Triggers[i].Source
	}
	t, source := session.Of(ctx).Txn, observer.SourceID(trigger.Source)
	if err := a.pool.Create(ctx, t, source); err != nil || !backfill {
		return err
	}
	return table.EachRecord(ctx, t.View().Untracked(), def, func(key, _ []byte) error {
		return a.pool.Backfill(ctx, t, source, observer.ID(trigger.ID), key)
	})
}

func (a *Triggers) TriggerDropped(ctx *sql.Context, def *catalog.Table, trigger *catalog.Trigger) error {
	t, source := session.Of(ctx).Txn, observer.SourceID(trigger.Source)
	if _, ids := table.Observers(def); len(ids) > 0 {
		return a.pool.Retain(ctx, t, source, ids)
	}
	return a.pool.Drop(ctx, t, source)
}

func (a *Triggers) TableDropped(ctx *sql.Context, def *catalog.Table) error {
	if source, ids := table.Observers(def); len(ids) > 0 {
		return a.pool.Drop(ctx, session.Of(ctx).Txn, source)
	}
	return nil
}

func (a *Triggers) Truncating(ctx *sql.Context, def *catalog.Table) error {
	source, ids := table.Observers(def)
	if len(ids) == 0 {
		return nil
	}
	t := session.Of(ctx).Txn
	return table.EachRecord(ctx, t.View().Untracked(), def, func(key, record []byte) error {
		return a.pool.Notify(ctx, t, source, ids[len(ids)-1], key, record)
	})
}
