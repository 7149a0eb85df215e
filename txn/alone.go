package txn

import (
	"context"
	"sync/atomic"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// peers is what a process knows of the others that share its store.
type peers interface {
	// self names this process, differently after each restart.
	self() uint64
	// alive reports whether a process may still commit.
	alive(ctx context.Context, node uint64) (bool, error)
	// hold tells the others of a reader of history that is already in the registry. It returns
	// ErrTooOld if the time is before the horizon.
	hold(ctx context.Context, ts oracle.Timestamp) error
	// advanceHorizon raises the horizon towards limit, stopping at the other processes' snapshots.
	advanceHorizon(ctx context.Context, limit oracle.Timestamp) (oracle.Timestamp, error)
}

// standAlone sets a database up as the only user of its store.
func (db *DB) standAlone(ctx context.Context) error {
	timestamps, err := oracle.Open(ctx, db.store, db.cfg.Clock)
	if err != nil {
		return err
	}
	p := &pipeline{oracle: timestamps}
	if p.store, _ = db.store.(kv.Atomic); p.store != nil {
		db.pipeline = p
	}
	if db.opened, err = p.next(ctx); err != nil {
		return err
	}
	horizon, err := kv.LoadNumber[uint64](ctx, db.store, horizonRecord)
	if err != nil {
		return err
	}
	only := &alone{store: db.store, id: uint64(db.opened)}
	only.cachedHorizon.Store(horizon)
	db.timeline, db.locks, db.peers = p, newLockTable(&db.counters), only
	return nil
}

// alone is the peers of a process that has none.
type alone struct {
	store         kv.Store
	id            uint64
	cachedHorizon atomic.Uint64
}

func (a *alone) self() uint64 { return a.id }

func (a *alone) alive(_ context.Context, node uint64) (bool, error) { return node == a.id, nil }

func (a *alone) hold(_ context.Context, ts oracle.Timestamp) error {
	if uint64(ts) < a.cachedHorizon.Load() {
		return ErrTooOld
	}
	return nil
}

func (a *alone) advanceHorizon(ctx context.Context, limit oracle.Timestamp) (oracle.Timestamp, error) {
	horizon := max(uint64(limit), a.cachedHorizon.Load())
	a.cachedHorizon.Store(horizon)
	// The log is ordered, so this survives any crash that a removal after it survives.
	return oracle.Timestamp(horizon), kv.StoreNumber(ctx, a.store, horizonRecord, kv.Buffered, horizon)
}
