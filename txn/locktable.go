package txn

import (
	"context"
	"sync"
	"time"

	"github.com/percodb/percodb/kv"
)

// LockMode says whom a lock excludes.
type LockMode uint8

const (
	// Shared excludes every other mode.
	Shared LockMode = iota
	// Exclusive excludes every other owner.
	Exclusive
	// Frozen, like Shared, excludes every mode but its own. As a session lock on a table's definition,
	// it holds off the writers, who guard that in mode Shared.
	Frozen
)

// String returns the mode's name.
func (m LockMode) String() string { return [...]string{"SHARED", "EXCLUSIVE", "FROZEN"}[m] }

func (m LockMode) conflicts(other LockMode) bool { return m == Exclusive || m != other }

func (m LockMode) covers(other LockMode) bool { return m == Exclusive || m == other }

func (m LockMode) stamp() kv.Stamp {
	if m == Shared {
		return kv.SharedAt
	}
	return kv.ExclusiveAt
}

// locker queues requests for locks.
type locker interface {
	// acquire grants a request, or leaves no trace of it. A zero timeout fails with ErrLocked
	// rather than wait, and a negative one is no bound.
	acquire(ctx context.Context, r *request, timeout time.Duration) error
	release(granted []*request)
	// list describes the requests for a key, or for all keys if it is nil.
	list(ctx context.Context, key []byte) ([]LockInfo, error)
	reservations() *reservations
}

// request is one owner's claim on one key, in one mode. An upgrade is a second request.
type request struct {
	key        string
	owner      *Owner
	txn        uint64 // Zero for a session lock.
	mode       LockMode
	background bool

	// The rest belongs to the locker.
	id         uint64 // In a cluster, of its notice.
	granted    bool
	queue      *lockQueue
	prev, next *request
	done       chan error // Ends the wait.
}

// lockQueue is the requests for one key: those granted, then those waiting in order of arrival.
type lockQueue struct {
	first, last *request
	unshared    int // Requests in other modes than Shared, granted or not.
	waiting     int
}

// lockTable is the locker of a single process.
type lockTable struct {
	counters *counters
	reserved reservations

	mu     sync.Mutex // Guards the queues, their requests, and every Owner.waiting.
	queues map[string]*lockQueue
	free   []*lockQueue
	peak   int // The most queues since the map was made.
}

func newLockTable(c *counters) *lockTable {
	return &lockTable{counters: c, queues: make(map[string]*lockQueue)}
}

func (lt *lockTable) reservations() *reservations { return &lt.reserved }

func (lt *lockTable) acquire(ctx context.Context, r *request, timeout time.Duration) error {
	lt.mu.Lock()
	lt.enqueue(r)
	if r.queue.unshared == 0 || !r.blocked() {
		lt.grant(r)
		lt.mu.Unlock()
		return nil
	}
	err := ErrLocked
	if timeout != 0 {
		r.done, r.owner.waiting = make(chan error, 1), r
		err = lt.breakCycles(r)
	}
	if err != nil {
		lt.remove(r)
		lt.mu.Unlock()
		return err
	}
	lt.mu.Unlock()
	return lt.await(ctx, r, timeout)
}

func (lt *lockTable) await(ctx context.Context, r *request, timeout time.Duration) (err error) {
	defer lt.counters.waited(time.Now())
	select {
	case err = <-r.done:
		return err
	case <-expiry(timeout):
		err = ErrLockTimeout
	case <-ctx.Done():
		err = ctx.Err()
	}
	lt.mu.Lock()
	defer lt.mu.Unlock()
	if r.owner.waiting != r {
		return <-r.done
	}
	lt.remove(r)
	return err
}

// expiry fires after a timeout, or never if that is negative.
func expiry(timeout time.Duration) <-chan time.Time {
	if timeout < 0 {
		return nil
	}
	return time.After(timeout)
}

func (lt *lockTable) release(granted []*request) {
	lt.mu.Lock()
	defer lt.mu.Unlock()
	for i, r := range granted {
		if lt.remove(r); i%chunkRows == chunkRows-1 {
			lt.mu.Unlock() // Lets others in during a large release.
			lt.mu.Lock()
		}
	}
	if len(lt.queues) == 0 && lt.peak > maxPooledEntries {
		lt.queues, lt.peak = make(map[string]*lockQueue), 0
	}
}

// enqueue adds a request at the end of its queue, as waiting.
func (lt *lockTable) enqueue(r *request) {
	q := lt.queues[r.key]
	if q == nil {
		if n := len(lt.free); n > 0 {
			q, lt.free = lt.free[n-1], lt.free[:n-1]
		} else {
			q = new(lockQueue)
		}
		lt.queues[r.key] = q
		lt.peak = max(lt.peak, len(lt.queues))
	}
	r.queue, r.granted, r.prev, r.next = q, false, q.last, nil
	if q.last != nil {
		q.last.next = r
	} else {
		q.first = r
	}
	q.last = r
	q.waiting++
	if r.mode != Shared {
		q.unshared++
	}
}

// remove drops a request, and grants those that it alone held up.
func (lt *lockTable) remove(r *request) {
	q := r.queue
	r.unlink()
	if !r.granted {
		q.waiting--
		r.stopWaiting()
	} else if r.reserves() {
		lt.reserved.remove(r)
	}
	if r.mode != Shared {
		q.unshared--
	}
	if q.first == nil {
		delete(lt.queues, r.key)
		if len(lt.free) < maxPooledEntries {
			lt.free = append(lt.free, q)
		}
	}
	for w := q.first; w != nil && q.waiting > 0; {
		following := w.next
		if !w.granted && !w.blocked() {
			lt.grant(w)
			w.stopWaiting()
			w.answer(nil)
		}
		w = following
	}
}

func (r *request) stopWaiting() {
	if r.owner.waiting == r {
		r.owner.waiting = nil
	}
}

// answer ends the wait, if there is one on this node and nothing else has.
func (r *request) answer(err error) {
	select {
	case r.done <- err:
	default:
	}
}

func (r *request) unlink() {
	if r.prev != nil {
		r.prev.next = r.next
	} else {
		r.queue.first = r.next
	}
	if r.next != nil {
		r.next.prev = r.prev
	} else {
		r.queue.last = r.prev
	}
}

func (lt *lockTable) grant(r *request) {
	q := r.queue
	if r.granted = true; r.reserves() {
		lt.reserved.add(r)
	}
	q.waiting--
	if r.prev != nil && !r.prev.granted {
		r.unlink()
		r.prev, r.next = nil, q.first
		q.first.prev, q.first = r, r
	}
}

// blockers yields the requests that a waiting one must outlast: conflicting grants, and for
// fairness conflicting waiters ahead of it. An owner that already holds the key passes the
// waiters, since they are waiting for it.
func (r *request) blockers(yield func(*request) bool) {
	holder := false
	for o := r.queue.first; o != r && (o.granted || !holder); o = o.next {
		if o.owner == r.owner {
			holder = true
		} else if r.mode.conflicts(o.mode) && !yield(o) {
			return
		}
	}
}

func (r *request) blocked() bool {
	for range r.blockers {
		return true
	}
	return false
}

// breakCycles ends every deadlock that a new wait closes. It returns ErrDeadlock if the request
// is itself the victim.
func (lt *lockTable) breakCycles(r *request) error {
	for !r.granted {
		victim := deadlockVictim(r)
		if victim == nil {
			break
		}
		lt.counters.deadlocks.Add(1)
		if victim == r {
			return ErrDeadlock
		}
		lt.remove(victim)
		victim.answer(ErrDeadlock)
	}
	return nil
}

// deadlockVictim returns nil if r's wait closes no cycle. Otherwise it returns r, unless r is a
// client's and the cycle has a background request.
func deadlockVictim(r *request) *request {
	cycle := pathTo(r.owner, r, make(map[*Owner]bool))
	if cycle == nil {
		return nil
	}
	for _, member := range cycle {
		if member.background && !r.background {
			return member
		}
	}
	return r
}

// pathTo returns the waiting requests by which from waits for target, or nil.
func pathTo(target *Owner, from *request, seen map[*Owner]bool) []*request {
	for blocker := range from.blockers {
		if blocker.owner == target {
			return []*request{from}
		}
		if !blocker.granted && from.mode == Exclusive {
			break // The waiters ahead wait for the same grants, which have all been followed.
		}
		if next := blocker.owner.waiting; next != nil && !seen[blocker.owner] {
			seen[blocker.owner] = true
			if path := pathTo(target, next, seen); path != nil {
				return append(path, from)
			}
		}
	}
	return nil
}

func (lt *lockTable) list(_ context.Context, key []byte) (infos []LockInfo, _ error) {
	lt.mu.Lock()
	defer lt.mu.Unlock()
	queues := lt.queues
	if key != nil {
		queues = map[string]*lockQueue{"": lt.queues[string(key)]}
	}
	for _, q := range queues {
		if q == nil {
			continue
		}
		for r := q.first; r != nil; r = r.next {
			info := LockInfo{Key: []byte(r.key), Mode: r.mode, Granted: r.granted, ConnectionID: r.owner.connectionID, TxnID: r.txn}
			if !r.granted {
				for blocker := range r.blockers {
					info.BlockedBy = blocker.owner.connectionID
					break
				}
			}
			infos = append(infos, info)
		}
	}
	return infos, nil
}
