package txn

import (
	"errors"

	"github.com/percodb/percodb/kv"
)

// Run the statement again; Statement does.
var (
	// ErrStale means that a row changed after the snapshot, and that the statement has read too much to go on.
	ErrStale = errors.New("a row changed after the transaction's snapshot")
)

// Roll back, and run the transaction again; Update does.
var (
	// ErrConflict means that the transaction cannot be placed in the order of commits.
	ErrConflict = errors.New("the transaction conflicts with one that committed first")
	// ErrDeadlock means that waiting for a lock would never end.
	ErrDeadlock = errors.New("deadlock")
)

// The request failed, and the transaction can go on.
var (
	ErrLockTimeout = errors.New("timed out waiting for a lock")
	ErrLocked      = errors.New("the row is locked")
	ErrExists      = errors.New("the key exists")
	ErrReadOnly    = errors.New("the transaction is read-only")
	ErrTooOld      = errors.New("the time is before the oldest history kept")
	ErrFuture      = errors.New("the time is in the future")
	ErrReservedKey = errors.New(`keys from "\xff\xff" on are reserved`)
	ErrExhausted   = errors.New("the sequence has no values left")
	// ErrTooLarge means that a row or a transaction exceeds a limit of the store.
	ErrTooLarge = kv.ErrTooLarge
)

// Stop.
var (
	// ErrOutcomeUnknown means that a commit may or may not have happened. Trying again could apply it twice.
	ErrOutcomeUnknown = kv.ErrOutcomeUnknown
	// ErrFinished is returned by a transaction that has committed or rolled back.
	ErrFinished = errors.New("the transaction has ended")
)
