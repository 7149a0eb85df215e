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
	alive(node uint64) bool
	// horizon returns the time before which this process may not begin to read.
	horizon() oracle.Timestamp
	// raiseHorizon gives up reading before limit.
	raiseHorizon(limit oracle.Timestamp)
	// agreeHorizon returns a time before which no process reads or ever will, given this one's limit.
	agreeHorizon(ctx context.Context, limit oracle.Timestamp) (oracle.Timestamp, error)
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

func (a *alone) alive(node uint64) bool { return node == a.id }

func (a *alone) horizon() oracle.Timestamp { return oracle.Timestamp(a.cachedHorizon.Load()) }

func (a *alone) raiseHorizon(limit oracle.Timestamp) {
	a.cachedHorizon.Store(uint64(max(limit, a.horizon())))
}

func (a *alone) agreeHorizon(ctx context.Context, _ oracle.Timestamp) (oracle.Timestamp, error) {
	// The log is ordered, so this survives any crash that a removal after it survives.
	return a.horizon(), kv.StoreNumber(ctx, a.store, horizonRecord, kv.Buffered, a.horizon())
}
