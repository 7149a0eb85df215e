// Package kv is the contract between transactions and the store that holds their rows.
//
// A row has a key and three kinds of column:
//
//	lock    at most one: the value that a transaction in mid-commit means to write
//	write   one for each commit, by commit timestamp, with the value inline
//	stamps  the latest times at which the row was locked, or a transaction on it rolled back
//
// A store offers what Bigtable does: ordered scans, and an atomic check-and-write on one row.
// It gives the columns no meaning; package txn does. Package kvtest checks an implementation.
package kv

import (
	"context"
	"errors"
	"iter"
)

var (
	// ErrOutcomeUnknown means that a write may or may not have been applied.
	ErrOutcomeUnknown = errors.New("the outcome of a write is unknown")
	// ErrTooLarge means that a write exceeds a limit of the store, and was not applied.
	ErrTooLarge = errors.New("too large for the store")
	// ErrFull means that the store has no room. The write that filled it may have been applied.
	ErrFull = errors.New("the store is full")
	// ErrClosed is returned by a store that has been closed.
	ErrClosed = errors.New("the store is closed")
)

// Durability says when a write may return.
type Durability bool

const (
	// Synced writes are on disk when they return, with every write that returned before them.
	Synced Durability = true
	// Buffered writes may be lost in a crash, but only with every write after them.
	Buffered Durability = false
)

// Store holds rows, and beside them a few unversioned records. It is safe for concurrent use.
// It keeps no slice that it is given. In every range, lo is inclusive and hi exclusive.
type Store interface {
	// Get reads one row. A missing row is the zero Row. The value is immutable and stays valid.
	Get(ctx context.Context, key []byte, w Window) (Row, error)

	// Scan reads rows in key order. It sees every write that returned before the call, and each
	// row atomically. The range's bounds must stay unchanged until the cursor is closed.
	Scan(ctx context.Context, r Range) Cursor

	// History visits the writes in a range, without their values: rows in key order, and each
	// row's newest first. The key is valid during the visit, which returns false to stop.
	History(ctx context.Context, lo, hi []byte, visit func(key []byte, w Write) bool) error

	// Update checks and writes each of the rows, whose keys are distinct. Each row changes
	// atomically, and only after those before it. When a step fails, or the store does, a prefix of
	// the earlier rows has changed. Nobody reads a Synced update before it is on disk.
	Update(ctx context.Context, keys [][]byte, d Durability, step Step) error

	// DeleteRange removes every column of the rows in a range that nobody reads or writes any more.
	DeleteRange(ctx context.Context, lo, hi []byte) error

	// Record returns a record's value, or nil.
	Record(ctx context.Context, name string) ([]byte, error)

	// Records returns the records whose names have a prefix.
	Records(ctx context.Context, prefix string) (map[string][]byte, error)

	// UpdateRecord atomically replaces a record by change's result; nil stands for no record.
	// change may run more than once.
	UpdateRecord(ctx context.Context, name string, d Durability, change func(old []byte) ([]byte, error)) error

	// EstimateSize approximates the bytes that a range takes, old versions included.
	EstimateSize(ctx context.Context, lo, hi []byte) (uint64, error)

	Close() error
}

// Step decides the changes to the i-th row of an Update, given its lock, stamps and newest write.
// It may run more than once, may read the store, and must not write to it.
type Step func(i int, row *Row, b *Batch) error

// Atomic is a store that can also change many rows at once, unconditionally.
type Atomic interface {
	// Apply makes all of the changes or none. Readers may see them before they are on disk.
	Apply(b Batch, d Durability) error
}

// Writer takes versions and stamps. A *Batch is one.
type Writer interface {
	PutWrite(key []byte, w Write)
	PutStamp(key []byte, s Stamp, ts Timestamp)
}

// Staged is a change to more rows than a Batch should hold. It copies what it is given, which must
// come in key order, and within a row as the stamps in order and then the writes, newest first.
type Staged interface {
	Writer
	// Seal ends the change, and reports any failure so far. The store has not changed yet.
	Seal() error
	// Apply makes all of a sealed change or none, as a Synced write. It takes little time.
	Apply() error
	// Close must be called last.
	Close()
}

// Spiller is a store with room for large transactions.
type Spiller interface {
	Stage() Staged
	// Scratch makes an empty store that no crash survives, and that Close removes.
	Scratch() (Scratch, error)
}

// Scratch is a temporary store.
type Scratch interface {
	Store
	Stage() Staged
}

// Cursor is a scan in progress.
type Cursor interface {
	// Next returns the next row, or nil at the end or on an error. The row, which the caller may
	// modify, and the bytes that it points to, which it may not, are valid until the next call.
	Next() *Row
	Err() error
	// Close must be called exactly once.
	Close()
}

// Rows yields a cursor's rows, then its error if it has one, and closes it.
func Rows(c Cursor) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		defer c.Close()
		for row := c.Next(); row != nil; row = c.Next() {
			if !yield(row, nil) {
				return
			}
		}
		if err := c.Err(); err != nil {
			yield(nil, err)
		}
	}
}
