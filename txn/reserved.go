package txn

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// reservations are the keys under exclusive session locks, kept where a reader can look without a mutex.
type reservations struct {
	keys  sync.Map
	count atomic.Int32
}

func (r *request) reserves() bool { return r.txn == 0 && r.mode == Exclusive }

func (rs *reservations) add(r *request) {
	rs.keys.Store(r.key, r)
	rs.count.Add(1)
}

func (rs *reservations) remove(r *request) {
	rs.keys.CompareAndDelete(r.key, r)
	rs.count.Add(-1)
}

// Reserve is Lock in mode Exclusive, of which Reserved then knows on every node, once that has read
// at a later snapshot.
func (o *Owner) Reserve(ctx context.Context, key []byte, timeout time.Duration) error {
	if err := o.Lock(ctx, key, Exclusive, timeout); err != nil || !o.db.InCluster() {
		return err
	}
	// A node that has seen this timestamp has seen every earlier notice.
	_, err := o.db.timeline.next(ctx)
	if err != nil {
		o.Unlock(key)
	}
	return err
}

// Reserved reports whether an owner has an exclusive session lock on a key. It never waits.
func (db *DB) Reserved(key []byte) bool {
	rs := db.locks.reservations()
	if rs.count.Load() == 0 {
		return false
	}
	_, reserved := rs.keys.Load(string(key))
	return reserved
}
