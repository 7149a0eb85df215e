package session

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/sqlengine/catalog"
)

// Observers keeps the pending work of ASYNC triggers in step with DDL. The caller holds the table's
// exclusive guard, and has refreshed its snapshot since. For a table with no such trigger, the
// methods about tables do nothing.
type Observers interface {
	// Pool is where editors leave their marks.
	Pool() *observer.Pool

	// TriggerCreated completes a trigger, which def already has.
	TriggerCreated(ctx *sql.Context, def *catalog.Table, trigger *catalog.Trigger, backfill bool) error
	// TriggerDropped is given the table without the trigger.
	TriggerDropped(ctx *sql.Context, def *catalog.Table, trigger *catalog.Trigger) error

	TableDropped(ctx *sql.Context, def *catalog.Table) error
	// Truncating tells the triggers that every row of def is deleted.
	Truncating(ctx *sql.Context, def *catalog.Table) error
	// Rewriting is called before the rows of old are copied to def.
	Rewriting(ctx *sql.Context, old, def *catalog.Table) (Rewrite, error)
}

// Rewrite carries pending changes through the copying of a table.
type Rewrite interface {
	// Copied is told of each row's two keys.
	Copied(oldKey, newKey []byte)
	// Finish is called after the last row. convert gives an earlier state of a row the new columns.
	// Those that have no old column take their values from current, the copied row, unless it is nil.
	Finish(convert func(old, current sql.Row) (sql.Row, error)) error
}
