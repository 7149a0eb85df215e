// Package txn provides transactions over a kv.Store, after Percolator. It knows no SQL.
//
// A transaction reads a snapshot, buffers its writes, and locks the rows that it writes. If a
// row turns out to have changed since the snapshot, the snapshot moves forward, provided that
// nothing read so far has changed too. That equals a transaction that began later.
//
// Invariants:
//  1. A snapshot includes every commit acknowledged before it was taken, and none that is not on disk.
//  2. No commit is given a timestamp at or below a snapshot that has already read one of its rows.
//  3. A row lock is released only after its holder's commit is visible to new snapshots.
//  4. GC removes no version that a registered snapshot can see.
//
// Keys are any bytes below "\xff\xff". A DB is safe for concurrent use. A Txn or an Owner is
// used by one goroutine at a time.
package txn

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// Defaults for Config and SetLockTimeout.
const (
	DefaultGCLifeTime  = 10 * time.Minute
	DefaultLockTimeout = 50 * time.Second
	DefaultLockTTL     = 5 * time.Second
	DefaultSpillSize   = 32 << 20
	// DefaultClusterTxnSize is the SpillSize on a shared store, where it is a limit: nothing spills.
	DefaultClusterTxnSize = 256 << 20
)

// maxUpdateAttempts bounds Update's retries.
const maxUpdateAttempts = 100

// Config tunes a DB. The zero Config is the default.
type Config struct {
	GCLifeTime time.Duration    // How far back ViewAt can read.
	ManualGC   bool             // Collect only when CollectGarbage is called.
	LockTTL    time.Duration    // How long a two-phase commit may go without a heartbeat.
	SpillSize  int              // The bytes of writes and locks that one transaction keeps in memory.
	Clock      func() time.Time // Nil means time.Now.
	OnError    func(error)      // Told of failures in the background. Nil sends them to log/slog.
}

// DB is a transactional database.
type DB struct {
	cfg   Config
	store kv.Store

	// These three assume either one process, or a cluster.
	timeline timeline
	locks    locker
	peers    peers

	pipeline *pipeline  // Nil if the store cannot commit in one phase.
	spiller  kv.Spiller // Nil if the store has no room for large transactions.
	registry registry
	states   sync.Pool
	private  privateLockList
	gc       collector
	counters counters
	opened   oracle.Timestamp
	lastID   atomic.Uint64

	sequences sync.Map // From key to *Sequence.
	observed  sync.Map // In a cluster, the set of *Sequence with an observation to store.

	stop       context.CancelFunc
	background sync.WaitGroup
	closed     atomic.Bool
}

// timeline orders snapshots and commits.
type timeline interface {
	// latest returns a snapshot that includes every acknowledged commit.
	latest(ctx context.Context) (oracle.Timestamp, error)
	// floor returns, without waiting, a time that no later snapshot is before.
	floor() oracle.Timestamp
	// next returns a new timestamp, which is also such a snapshot. No later one is below it.
	next(ctx context.Context) (oracle.Timestamp, error)
	close(ctx context.Context) error
}

// Open starts a database on a store, which it then owns; on a kv.Shared, one node of a cluster.
// If Open fails, the caller still does.
func Open(store kv.Store, cfg Config) (*DB, error) {
	cfg.LockTTL = cmp.Or(cfg.LockTTL, DefaultLockTTL)
	shared, inCluster := store.(kv.Shared)
	if inCluster {
		cfg.SpillSize = cmp.Or(cfg.SpillSize, DefaultClusterTxnSize)
	}
	cfg.SpillSize = cmp.Or(cfg.SpillSize, DefaultSpillSize)
	cfg.SpillSize = min(cfg.SpillSize, maxEntries*entryOverhead*3/4)
	if cfg.Clock == nil {
		cfg.Clock = time.Now
	}
	if cfg.OnError == nil {
		cfg.OnError = func(err error) { slog.Error(err.Error()) }
	}
	db := &DB{cfg: cfg, store: store, states: sync.Pool{New: newState}}
	db.spiller, _ = store.(kv.Spiller)
	db.SetGCLifeTime(cmp.Or(cfg.GCLifeTime, DefaultGCLifeTime))
	ctx, stop := context.WithCancel(context.Background())
	db.stop = stop
	var err error
	if inCluster {
		err = db.join(ctx, shared)
	} else {
		err = db.standAlone(ctx)
	}
	if err == nil {
		err = refusePartialImport(ctx, store) // Last: by now, an import that has yet to begin will refuse the store.
	}
	if err != nil {
		stop()
		db.background.Wait()
		return nil, err
	}
	if !cfg.ManualGC {
		db.background.Go(func() { db.collectForever(ctx) })
	}
	return db, nil
}

// Close stops the database and closes its store. Every transaction must have ended.
func (db *DB) Close() error {
	if db.closed.Swap(true) {
		return nil
	}
	db.stop()
	db.background.Wait()
	ctx := context.Background()
	return errors.Join(db.closeSequences(ctx), db.timeline.close(ctx), db.store.Close())
}

// Store returns the store beneath the database, for its metrics. Writing to it breaks transactions.
func (db *DB) Store() kv.Store { return db.store }

// InCluster reports whether other processes may share the store.
func (db *DB) InCluster() bool {
	_, shared := db.peers.(*cluster)
	return shared
}

// Now returns a timestamp above that of every commit and snapshot so far, and below that of every later commit.
// It may wait for commits in flight.
func (db *DB) Now(ctx context.Context) (oracle.Timestamp, error) { return db.timeline.next(ctx) }

// Update runs fn as the one statement of a transaction, and commits. It starts again after a
// conflict or a deadlock, so fn must have no effect outside the transaction.
func (db *DB) Update(ctx context.Context, fn func(*Txn) error) (err error) {
	var pause backoff
	for range maxUpdateAttempts {
		if err = db.attempt(ctx, fn); !errors.Is(err, ErrConflict) && !errors.Is(err, ErrDeadlock) {
			return err
		}
		if err := pause.wait(ctx); err != nil {
			return err
		}
	}
	return err
}

func (db *DB) attempt(ctx context.Context, fn func(*Txn) error) error {
	t := db.Begin(Options{})
	defer t.Rollback()
	if err := t.Statement(ctx, func() error { return fn(t) }); err != nil {
		return err
	}
	return t.Commit(ctx)
}

// EstimateSize approximates the bytes that a range takes in the store, old versions included.
func (db *DB) EstimateSize(lo, hi []byte) (uint64, error) {
	if hi = clampEnd(hi); !before(lo, hi) {
		return 0, nil
	}
	return db.store.EstimateSize(context.Background(), lo, hi)
}

func (db *DB) wallClock() oracle.Timestamp { return oracle.At(db.cfg.Clock()) }

// backoff sleeps for longer each time, up to a limit.
type backoff struct{ pause time.Duration }

func (b *backoff) wait(ctx context.Context) error {
	b.pause = min(max(2*b.pause, 200*time.Microsecond), 20*time.Millisecond)
	return sleep(ctx, b.pause)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
