package txn

import (
	"context"
	"time"

	"github.com/percodb/percodb/oracle"
)

// SetGCLifeTime sets how far back ViewAt can read. A longer time does not bring history back.
func (db *DB) SetGCLifeTime(d time.Duration) { db.gc.lifeTime.Store(int64(max(d, 0))) }

// GCLifeTime returns how far back ViewAt can read.
func (db *DB) GCLifeTime() time.Duration { return time.Duration(db.gc.lifeTime.Load()) }

// oldestNeeded returns the oldest time that this process reads at, or may yet be asked to.
// now must have come from the timeline before the call.
func (db *DB) oldestNeeded(now oracle.Timestamp) oracle.Timestamp {
	return db.registry.oldest(min(now, db.wallClock().Add(-db.GCLifeTime())))
}

// advanceHorizon moves the horizon as far as every reader allows, and returns it.
func (db *DB) advanceHorizon(ctx context.Context) (oracle.Timestamp, error) {
	now, err := db.timeline.next(ctx)
	if err != nil {
		return 0, err
	}
	db.gc.horizonMu.Lock()
	limit := db.oldestNeeded(now)
	db.peers.raiseHorizon(limit)
	db.gc.horizonMu.Unlock()
	return db.peers.agreeHorizon(ctx, limit)
}

// holdHistory keeps GC from passing ts until the transaction ends, unless that is too late.
func (t *Txn) holdHistory(ts, now oracle.Timestamp) error {
	db, held := t.db, t.historical.Load()
	if held != 0 && uint64(ts) >= held {
		return nil
	}
	// What GC could have removed is refused even if it has not yet, so that the answer is predictable.
	if ts == 0 || ts < db.wallClock().Add(-db.GCLifeTime()) && ts < db.oldestNeeded(now) {
		return ErrTooOld
	}
	db.gc.horizonMu.RLock()
	defer db.gc.horizonMu.RUnlock()
	if ts < db.peers.horizon() {
		return ErrTooOld
	}
	t.historical.Store(uint64(ts))
	return nil
}
