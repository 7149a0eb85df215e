package txn

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/percodb/percodb/oracle"
)

// Isolation is a transaction's isolation level.
type Isolation uint8

const (
	// RepeatableRead is snapshot isolation.
	RepeatableRead Isolation = iota
	// ReadCommitted takes a snapshot for each statement.
	ReadCommitted
	// Serializable also checks, at the commit, that nothing read has changed.
	Serializable
)

// String returns the level's name in SQL.
func (i Isolation) String() string {
	return [...]string{"REPEATABLE READ", "READ COMMITTED", "SERIALIZABLE"}[i]
}

// Options configures a transaction.
type Options struct {
	Isolation  Isolation
	ReadOnly   bool
	TwoPhase   bool   // Commit in two phases even where one would do.
	Background bool   // Lose any deadlock with a transaction that is not.
	Owner      *Owner // The connection, if any.
}

// Txn is a transaction. It must end in Commit or Rollback.
type Txn struct {
	db          *DB
	opts        Options
	lockTimeout time.Duration
	finished    bool
	*state      // Nil until the transaction is first used, and after it ends.
}

// maxPooledEntries keeps the buffers of an unusually large transaction out of the pool.
const maxPooledEntries = 1024

// state is the reusable part of a transaction.
type state struct {
	registration

	snapshot oracle.Timestamp // Zero until needed.
	used     bool             // The snapshot must outlive the statement.
	pinned   bool
	reads    readSet
	open     []*Iterator
	outcomes outcomes

	statement statement
	writes    buffer
	holds     holds
	ownOwner  Owner // Stands in when Options names none.
	hooks     []func(oracle.Timestamp)
	proposal  proposal
}

func newState() any { return &state{registration: registration{shard: rand.Uint32()}} }

// Begin starts a transaction. Its snapshot is taken when it first needs one.
func (db *DB) Begin(opts Options) *Txn {
	return &Txn{db: db, opts: opts, lockTimeout: DefaultLockTimeout}
}

// Untouched reports whether, between statements, ending the transaction would change nothing.
func (t *Txn) Untouched() bool {
	return t.state == nil || t.snapshot == 0 && t.writes.seq == 0 && t.writes.entries.len == 0
}

// activate gives the transaction its state, unless it has ended.
func (t *Txn) activate() error {
	if t.state != nil {
		return nil
	}
	if t.finished {
		return ErrFinished
	}
	t.state = t.db.states.Get().(*state)
	t.db.registry.add(t)
	return nil
}

// Options returns what the transaction began with.
func (t *Txn) Options() Options { return t.opts }

// SetLockTimeout bounds each later wait for a lock. A negative timeout is no bound.
func (t *Txn) SetLockTimeout(d time.Duration) { t.lockTimeout = d }

// SetTwoPhase changes Options.TwoPhase.
func (t *Txn) SetTwoPhase(on bool) { t.opts.TwoPhase = on }

// HasWrites reports whether a commit would write anything.
func (t *Txn) HasWrites() bool { return t.state != nil && !t.writes.empty() }

// AfterCommit arranges for fn to run, with the commit timestamp, once the transaction has committed
// and released its locks. Rolling back to an earlier mark cancels it.
func (t *Txn) AfterCommit(fn func(oracle.Timestamp)) {
	if t.activate() == nil {
		t.hooks = append(t.hooks, fn)
	}
}

// Pin takes the snapshot if there is none, keeps it beyond the statement, and returns it.
// Locking a changed row can still move it forward.
func (t *Txn) Pin(ctx context.Context) (oracle.Timestamp, error) {
	ts, err := t.ensureSnapshot(ctx)
	if err == nil {
		t.used, t.pinned = true, true
	}
	return ts, err
}

// Snapshot returns the present snapshot, or zero if there is none yet. Two reads at the same
// snapshot see the same commits.
func (t *Txn) Snapshot() oracle.Timestamp {
	if t.state == nil {
		return 0
	}
	return t.snapshot
}

func (t *Txn) ensureSnapshot(ctx context.Context) (oracle.Timestamp, error) {
	if err := t.activate(); err != nil {
		return 0, err
	}
	if t.snapshot == 0 {
		// GC reads the timeline and then the registry. If it misses this claim, its horizon is
		// no later than the snapshot to come.
		t.published.Store(uint64(t.db.timeline.floor()))
		ts, err := t.db.timeline.latest(ctx)
		t.setSnapshot(ts)
		return ts, err
	}
	return t.snapshot, nil
}

func (t *Txn) setSnapshot(ts oracle.Timestamp) {
	t.snapshot = ts
	t.published.Store(uint64(ts))
}

// Rollback ends the transaction without a trace. It does nothing if the transaction has ended.
func (t *Txn) Rollback() {
	if t.HasWrites() {
		t.db.counters.rollbacks.Add(1)
	}
	t.finish()
}

func (t *Txn) finish() {
	t.finished = true
	s := t.state
	if s == nil {
		return
	}
	t.closeIterators(0)
	t.releaseLocks()
	t.discardSpill()
	t.db.registry.remove(&s.registration)
	t.state = nil

	s.snapshot, s.used, s.pinned, s.outcomes, s.hooks = 0, false, false, nil, nil
	s.statement = statement{}
	s.reads.reset()
	s.writes.reset()
	t.db.states.Put(s)
}
