package txn

import (
	"sync"
	"sync/atomic"

	"github.com/percodb/percodb/oracle"
)

const registryShards = 16

// registry lists the transactions in progress, for GC and for people.
type registry [registryShards]struct {
	mu    sync.Mutex // Guards the list, and the plain fields of its members.
	first *registration
	_     [48]byte // Keeps shards on separate cache lines.
}

// registration is the part of a transaction that other goroutines read.
type registration struct {
	shard      uint32
	prev, next *registration
	opts       Options

	id         atomic.Uint64 // Zero until the first lock, or until the transaction is listed.
	published  atomic.Uint64 // The snapshot, or zero.
	historical atomic.Uint64 // The oldest time given to ViewAt, or zero.
	started    atomic.Uint64 // When the first lock was taken, or the transaction first listed.
	writeCount atomic.Uint64
	lockCount  atomic.Uint64
}

func (r *registry) add(t *Txn) {
	e, shard := &t.registration, &r[t.shard%registryShards]
	shard.mu.Lock()
	e.opts, e.prev, e.next = t.opts, nil, shard.first
	if e.next != nil {
		e.next.prev = e
	}
	shard.first = e
	shard.mu.Unlock()
}

func (r *registry) remove(e *registration) {
	shard := &r[e.shard%registryShards]
	shard.mu.Lock()
	if e.prev != nil {
		e.prev.next = e.next
	} else {
		shard.first = e.next
	}
	if e.next != nil {
		e.next.prev = e.prev
	}
	*e = registration{shard: e.shard}
	shard.mu.Unlock()
}

func (r *registry) each(visit func(*registration)) {
	for i := range r {
		r[i].mu.Lock()
		for e := r[i].first; e != nil; e = e.next {
			visit(e)
		}
		r[i].mu.Unlock()
	}
}

// oldest returns the oldest time that a transaction reads at, if that is before limit.
func (r *registry) oldest(limit oracle.Timestamp) oracle.Timestamp {
	r.each(func(e *registration) {
		for _, ts := range [...]uint64{e.published.Load(), e.historical.Load()} {
			if ts != 0 {
				limit = min(limit, oracle.Timestamp(ts))
			}
		}
	})
	return limit
}

// identify gives a transaction its id and start time, which those that only read rarely need.
func (db *DB) identify(e *registration) uint64 {
	if e.id.Load() == 0 && e.id.CompareAndSwap(0, db.lastID.Add(1)) {
		e.started.Store(uint64(db.wallClock()))
	}
	return e.id.Load()
}
