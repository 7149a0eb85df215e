// Package observer runs code after rows change, exactly once for each net change, after
// Percolator's observers. It knows no SQL.
//
// A source is a set of rows. Whoever writes one calls Notify, which adds a mark to the same
// transaction. A mark holds the value that the write replaced, so it needs no old version of the
// row, and outlives GC and a backup. A worker takes many marked rows in one transaction, shows each
// observer the value in the row's first mark beside the value now, and deletes the marks.
//
// Rows are hashed into lanes. Each lane has an ack cell, which a batch locks before it reads the
// lane and writes when it commits.
//
// Invariants:
//  1. A row's marks sort in the order of their commits: each is keyed by its writer's snapshot, which
//     the row's lock has moved past the previous writer's commit.
//  2. For an observer, the first mark addressed to it holds the row as it last accounted for it. With
//     no such mark, it has accounted for the row as it is.
//  3. Only the holder of a lane's ack cell removes or rewrites the lane's marks and failures. So of
//     two racing batches, on any nodes, one commits.
//  4. A failure holds the earliest marks of its row, which come before any in the lane.
package observer

import (
	"context"
	"errors"
	"time"

	"github.com/percodb/percodb/txn"
)

// Defaults for Config.
const (
	DefaultMaxDepth    = 1000
	DefaultLockTimeout = 2 * time.Second
)

// ErrTooDeep is the failure of a run whose chain of causes is longer than the limit.
var ErrTooDeep = errors.New("the chain of runs is deeper than the limit, and was stopped")

// SourceID names a source. An ID that has been dropped is never used again.
type SourceID uint64

// ID names an observer. It is positive, and greater than the IDs of those added to its source before it.
type ID uint64

// Change is the net change of one row. Nil stands for no row; the values must not be modified.
type Change struct {
	// Key is without the source's prefix.
	Key      []byte
	Old, New []byte
}

// Observer is code that follows a source.
type Observer struct {
	ID ID
	// Wants, if set, chooses among the changes whose values differ.
	Wants func(Change) (bool, error)
	// Run may be called more than once for a change, and one call commits. So it must have no effect
	// outside t, and must return txn's errors with their identity intact.
	Run func(ctx context.Context, t *txn.Txn, c Change) error
}

// Binding is a source as one batch sees it.
type Binding struct {
	// Prefix and a Change's Key make the row's key in the database.
	Prefix []byte
	// Observers handle each row in this order, and succeed or fail together.
	Observers []Observer
	// Release, if set, is called when the batch has no more use for the binding.
	Release func()
}

// Config sets up a Pool.
type Config struct {
	// Bind describes a source as of t's snapshot. Workers call it concurrently.
	Bind func(ctx context.Context, t *txn.Txn, source SourceID) (Binding, error)
	// Workers bounds the batches that run at once. With none, the pool starts paused.
	Workers int
	// MaxDepth bounds a chain of runs, each caused by a write of the one before.
	MaxDepth int
	// LockTimeout is how long a run waits for a lock before it steps aside as a failure.
	LockTimeout time.Duration
	// OnError is told of errors that belong to no row. Nil sends them to log/slog.
	OnError func(error)
}
