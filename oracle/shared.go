package oracle

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percodb/percodb/kv"
)

// maxAttempts bounds the tries for one batch, while other nodes come first or replies are lost.
const maxAttempts = 24

// Shared serves one node of a cluster. The store's record is the last timestamp issued by any node,
// so there is no leader to fail over. Concurrent calls share one request.
type Shared struct {
	store        kv.Shared
	clock        func() time.Time
	floor        atomic.Uint64
	next, latest batcher
}

// NewShared returns a node's oracle.
func NewShared(store kv.Shared, clock func() time.Time) *Shared {
	o := &Shared{store: store, clock: clock}
	o.next.fetch, o.latest.fetch = o.reserve, o.read
	return o
}

// Next returns a timestamp above all that any node had issued when it was called.
func (o *Shared) Next(ctx context.Context) (Timestamp, error) {
	first, place, err := o.next.join(ctx)
	return first + Timestamp(place), err
}

// Latest returns a timestamp at or above all that had been issued when it was called, and below all
// issued after it returns. It writes nothing.
func (o *Shared) Latest(ctx context.Context) (Timestamp, error) {
	last, _, err := o.latest.join(ctx)
	return last, err
}

// Floor returns a timestamp that no later result is below.
func (o *Shared) Floor() Timestamp { return Timestamp(o.floor.Load()) }

func (o *Shared) observe(issued uint64) {
	for floor := o.floor.Load(); floor < issued && !o.floor.CompareAndSwap(floor, issued); {
		floor = o.floor.Load()
	}
}

func (o *Shared) read(int) (Timestamp, error) {
	last, err := kv.LoadNumber[uint64](context.Background(), o.store, record)
	o.observe(last)
	return Timestamp(last), err
}

func (o *Shared) reserve(n int) (Timestamp, error) {
	// A node whose clock is behind must outbid the others, who keep moving the record on.
	var lead time.Duration
	for attempt, doubts := 0, 0; attempt < maxAttempts && doubts < 4; attempt++ {
		first := uint64(max(At(o.clock()), o.Floor().Add(lead)+1))
		last := first + uint64(n) - 1
		raised, found, err := o.store.Raise(context.Background(), record, first, last)
		switch {
		case raised:
			o.observe(last)
			return Timestamp(first), nil
		case errors.Is(err, kv.ErrOutcomeUnknown):
			doubts++
		case err != nil:
			return 0, err
		default:
			o.observe(found)
			lead = min(2*lead+100*time.Microsecond, time.Second)
		}
	}
	return 0, fmt.Errorf("get a timestamp: %w", kv.ErrUnavailable)
}

// batcher has one fetch in flight at a time. A caller joins the next, which begins after its call.
type batcher struct {
	fetch func(callers int) (Timestamp, error)

	mu      sync.Mutex
	running bool
	waiting *batch
}

type batch struct {
	callers int
	done    chan struct{}
	result  Timestamp
	err     error
}

func (b *batcher) join(ctx context.Context) (result Timestamp, place int, err error) {
	b.mu.Lock()
	if b.waiting == nil {
		b.waiting = &batch{done: make(chan struct{})}
	}
	joined := b.waiting
	place = joined.callers
	joined.callers++
	if !b.running {
		b.running = true
		go b.run()
	}
	b.mu.Unlock()
	select {
	case <-joined.done:
		return joined.result, place, joined.err
	case <-ctx.Done():
		return 0, 0, ctx.Err()
	}
}

func (b *batcher) run() {
	for {
		b.mu.Lock()
		current := b.waiting
		b.waiting, b.running = nil, current != nil
		b.mu.Unlock()
		if current == nil {
			return
		}
		current.result, current.err = b.fetch(current.callers)
		close(current.done)
	}
}
