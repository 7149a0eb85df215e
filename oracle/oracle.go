// Package oracle hands out timestamps that increase strictly, across restarts and when the
// clock is set back, and that otherwise follow the wall clock.
package oracle

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percodb/percodb/kv"
)

// Timestamp orders commits. Its Time method tells when it was issued.
type Timestamp = kv.Timestamp

// At returns the timestamp that stands for a wall-clock time.
func At(t time.Time) Timestamp { return kv.At(t) }

// record holds a timestamp that no issued one exceeds.
const record = "oracle"

// lease is how far the ceiling is set ahead. It bounds how often a busy oracle syncs, and
// how far ahead of the clock it restarts after a crash.
const lease = 250 * time.Millisecond

// Oracle serves a store that one process owns, from memory.
type Oracle struct {
	store kv.Store
	clock func() time.Time

	// Invariant: last <= ceiling, and ceiling is on disk. A restart resumes above the ceiling,
	// so issuing beyond it could repeat a timestamp.
	last, ceiling atomic.Uint64
	mu            sync.Mutex // Serializes changes to ceiling.
}

// Open resumes a store's oracle.
func Open(ctx context.Context, store kv.Store, clock func() time.Time) (*Oracle, error) {
	ceiling, err := kv.LoadNumber[uint64](ctx, store, record)
	if err != nil {
		return nil, err
	}
	o := &Oracle{store: store, clock: clock}
	o.last.Store(ceiling)
	o.ceiling.Store(ceiling)
	return o, nil
}

// StartAfter makes the first timestamp of a store that nobody has open exceed ts.
func StartAfter(ctx context.Context, store kv.Store, ts Timestamp) error {
	_, err := kv.UpdateNumber(ctx, store, record, func(last Timestamp) (Timestamp, error) { return max(last, ts), nil })
	return err
}

// Next reserves n consecutive timestamps, and returns the first.
func (o *Oracle) Next(ctx context.Context, n int) (Timestamp, error) {
	now := uint64(At(o.clock()))
	for {
		last := o.last.Load()
		first := max(last+1, now)
		if end := first + uint64(n) - 1; end > o.ceiling.Load() {
			if err := o.raiseCeiling(ctx, Timestamp(end)); err != nil {
				return 0, err
			}
		} else if o.last.CompareAndSwap(last, end) {
			return Timestamp(first), nil
		}
	}
}

func (o *Oracle) raiseCeiling(ctx context.Context, needed Timestamp) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if uint64(needed) <= o.ceiling.Load() {
		return nil
	}
	ceiling := uint64(needed.Add(lease))
	if err := kv.StoreNumber(ctx, o.store, record, kv.Synced, ceiling); err != nil {
		return err
	}
	o.ceiling.Store(ceiling)
	return nil
}

// Close gives back the unused timestamps, so that a restart follows the clock at once.
// No call to Next may be in progress.
func (o *Oracle) Close(ctx context.Context) error {
	o.ceiling.Store(o.last.Load())
	return kv.StoreNumber(ctx, o.store, record, kv.Synced, o.last.Load())
}
