package txn

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// maxGroupBytes stops a group from growing by further commits.
const maxGroupBytes = 4 << 20

// pipeline is the timeline of a single process, and commits in one phase.
//
// Commits queue. The first in the queue leads: it stamps a group of them, applies them in one
// batch with one sync, publishes the last timestamp, and wakes the others and the next leader.
// So a snapshot is one atomic load, never waits, and never passes a commit in flight.
type pipeline struct {
	store  kv.Atomic
	oracle *oracle.Oracle

	// visible is the newest snapshot: every one-phase commit up to it is on disk.
	visible atomic.Uint64

	mu         sync.Mutex // Guards the queue, whose head is the leader.
	head, tail *proposal

	// These belong to the leader.
	batch  kv.Batch
	booked []*appointment // In order of time.
	// stopped is set for good once a batch is in doubt, since any later snapshot would include it.
	stopped error
}

// proposal is one transaction's changes, waiting for a timestamp.
type proposal struct {
	batch      kv.Batch
	size       int
	durability kv.Durability
	// check, if set, runs when every earlier commit is in the store or among the given changes.
	check func(pending kv.Batch) error
	book  *appointment
	after oracle.Timestamp // The commit timestamp is to be later.

	next   *proposal
	wake   chan bool // Receives whether to lead.
	commit oracle.Timestamp
	err    error
}

func (p *pipeline) latest(context.Context) (oracle.Timestamp, error) {
	return oracle.Timestamp(p.visible.Load()), nil
}

func (p *pipeline) floor() oracle.Timestamp { return oracle.Timestamp(p.visible.Load()) }

func (p *pipeline) next(context.Context) (oracle.Timestamp, error) {
	return p.commit(&proposal{})
}

func (p *pipeline) close(ctx context.Context) error { return p.oracle.Close(ctx) }

// commit cannot be cancelled: it waits only for the disk.
func (p *pipeline) commit(c *proposal) (oracle.Timestamp, error) {
	c.next, c.err = nil, nil
	p.mu.Lock()
	leads := p.head == nil
	if leads {
		p.head = c
	} else {
		p.tail.next = c
		if c.wake == nil {
			c.wake = make(chan bool, 1)
		}
	}
	p.tail = c
	p.mu.Unlock()
	if leads || <-c.wake {
		p.lead(c)
	}
	return c.commit, c.err
}

func (p *pipeline) lead(first *proposal) {
	p.mu.Lock()
	last, count := first, 1
	for size := first.size; last.next != nil && size < maxGroupBytes; count++ {
		last = last.next
		size += last.size
	}
	p.mu.Unlock()

	err := p.apply(first, count)

	p.mu.Lock()
	successor := last.next
	p.head, last.next = successor, nil
	p.mu.Unlock()
	for c := first; c != nil; {
		following := c.next // A woken proposal is reused.
		if c.err == nil {
			c.err = err
		}
		if c != first {
			c.wake <- false
		}
		c = following
	}
	if successor != nil {
		successor.wake <- true // Last, since Go runs the latest goroutine woken first.
	}
}

// apply commits count proposals. The last one's next field is not its to read.
func (p *pipeline) apply(c *proposal, count int) error {
	var after oracle.Timestamp
	for i, c := 0, c; i < count; i++ {
		if i > 0 {
			c = c.next
		}
		if after = max(after, c.after); c.book != nil {
			c.err = p.book(c.book)
		}
	}
	first, err := p.timestamps(count, after)
	if err != nil {
		return err
	}
	batch, durability := p.batch[:0], kv.Buffered
	for i := range count {
		if i > 0 {
			c = c.next
		}
		c.commit = first + oracle.Timestamp(i)
		if c.check != nil {
			if c.err = c.check(batch); c.err != nil {
				continue
			}
		}
		for j := range c.batch {
			c.batch[j].Commit = c.commit
		}
		batch, durability = append(batch, c.batch...), durability || c.durability
	}
	if len(batch) > 0 {
		err = p.store.Apply(batch, durability)
	}
	if clear(batch); cap(batch) <= maxPooledEntries {
		p.batch = batch
	}
	return p.publish(c.commit, err)
}

// publish lets snapshots see the commits up to a time, given how writing them went.
func (p *pipeline) publish(commit oracle.Timestamp, err error) error {
	if err == nil {
		p.visible.Store(uint64(commit))
	} else if errors.Is(err, ErrOutcomeUnknown) {
		p.stopped = definite(err)
	}
	return err
}
