package txn

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/percodb/percodb/kv"
)

const sweepInterval = 500 * time.Millisecond

// sharedLocks is the locker of a cluster. Each request is a notice. Every node is told of the notices
// in the same order and feeds them to a lock table of its own, so all agree on who holds, who waits
// and who loses a deadlock, and each acts on its own requests. A dead node's requests vanish.
type sharedLocks struct {
	ctx   context.Context // Ends when the database closes.
	db    *DB
	store kv.Shared

	table *lockTable // Its mutex guards the rest.
	// queued has each notice's request. A refused one stays until its node withdraws it.
	queued map[onNode]*request
	owners map[onNode]*remoteOwner
	// wanted has this node's requests that are granted or awaited, by ID. Any other notice of its
	// own is a stray: a failed withdrawal, or a post that arrived after it was given up.
	wanted map[uint64]chan error
}

// onNode is an ID that one node gave out.
type onNode struct{ node, id uint64 }

// remoteOwner stands for an owner in the table while it has requests.
type remoteOwner struct {
	Owner
	requests int
}

func newSharedLocks(ctx context.Context, db *DB, store kv.Shared) *sharedLocks {
	return &sharedLocks{
		ctx: ctx, db: db, store: store, table: newLockTable(&db.counters),
		queued: make(map[onNode]*request), owners: make(map[onNode]*remoteOwner), wanted: make(map[uint64]chan error),
	}
}

func (l *sharedLocks) reservations() *reservations { return &l.table.reserved }

// lockNotice is a notice's value, before the key.
type lockNotice struct {
	Owner, ConnectionID, Txn uint64
	Mode                     LockMode
	Background, NoWait       bool
}

func (l *sharedLocks) tell(n kv.Notice) {
	l.table.mu.Lock()
	defer l.table.mu.Unlock()
	name := onNode{n.Node, n.ID}
	switch r := l.queued[name]; {
	case r == nil && len(n.Value) > 0:
		l.enqueue(name, n.Value)
	case r != nil && len(n.Value) == 0:
		l.table.remove(r)
		delete(l.queued, name)
		owner := onNode{n.Node, r.owner.id}
		if l.owners[owner].requests--; l.owners[owner].requests == 0 {
			delete(l.owners, owner)
		}
	}
}

func (l *sharedLocks) enqueue(name onNode, value []byte) {
	var notice lockNotice
	size, err := binary.Decode(value, binary.BigEndian, &notice)
	if err != nil || notice.Mode > Frozen {
		l.db.cfg.OnError(fmt.Errorf("a lock request of node %x: %w", name.node, kv.ErrCorrupt))
		return
	}
	owner := l.owners[onNode{name.node, notice.Owner}]
	if owner == nil {
		owner = &remoteOwner{Owner: Owner{id: notice.Owner, connectionID: notice.ConnectionID}}
		l.owners[onNode{name.node, notice.Owner}] = owner
	}
	owner.requests++
	r := &request{key: string(value[size:]), owner: &owner.Owner, txn: notice.Txn, mode: notice.Mode, background: notice.Background}
	if name.node == l.store.Node() {
		r.done = l.wanted[name.id]
	}
	l.queued[name] = r
	switch l.table.enqueue(r); {
	case !r.blocked():
		l.table.grant(r)
		r.answer(nil)
	case notice.NoWait:
		r.answer(ErrLocked)
	default:
		r.owner.waiting = r
		for victim := deadlockVictim(r); victim != nil; victim = deadlockVictim(r) {
			if victim.done != nil {
				l.db.counters.deadlocks.Add(1)
			}
			victim.owner.waiting = nil
			if victim.answer(ErrDeadlock); victim == r {
				break
			}
		}
	}
}

// post queues requests, and returns where each will be answered.
func (l *sharedLocks) post(ctx context.Context, requests []*request, noWait bool) ([]chan error, error) {
	notices, answers := make([]kv.Notice, len(requests)), make([]chan error, len(requests))
	l.table.mu.Lock()
	for i, r := range requests {
		if r.owner.id == 0 {
			r.owner.id = l.db.lastID.Add(1)
		}
		r.id, answers[i] = l.db.lastID.Add(1), make(chan error, 1)
		l.wanted[r.id] = answers[i]
		// It fails only for a type that has no fixed size.
		value, _ := binary.Append(nil, binary.BigEndian, lockNotice{r.owner.id, r.owner.connectionID, r.txn, r.mode, r.background, noWait})
		notices[i] = kv.Notice{ID: r.id, Value: append(value, r.key...)}
	}
	l.table.mu.Unlock()
	err := l.store.Post(ctx, notices)
	if err != nil {
		l.forget(requests) // The sweep withdraws any that arrived.
	}
	return answers, err
}

func (l *sharedLocks) acquire(ctx context.Context, r *request, timeout time.Duration) error {
	answers, err := l.post(ctx, []*request{r}, timeout == 0)
	if err != nil {
		return err
	}
	select {
	case err = <-answers[0]:
	default:
		began := time.Now()
		select {
		case err = <-answers[0]:
		case <-expiry(timeout):
			err = ErrLockTimeout
		case <-ctx.Done():
			err = ctx.Err()
		case <-l.store.Expelled():
			err = kv.ErrExpelled
		}
		l.db.counters.waited(began)
	}
	if err != nil {
		l.release([]*request{r})
	}
	return err
}

// tryAll grants those of the requests that need not wait, in few round trips, and returns the others.
func (l *sharedLocks) tryAll(ctx context.Context, requests []*request) (refused []*request, err error) {
	answers, err := l.post(ctx, requests, true)
	if err != nil {
		return requests, err
	}
	for i, answer := range answers {
		select {
		case err = <-answer:
		case <-l.store.Expelled():
			return requests, kv.ErrExpelled
		}
		if err != nil {
			refused = append(refused, requests[i])
		}
	}
	l.release(refused)
	return refused, nil
}

// looksFree reports whether this node knows of no request for a key.
func (l *sharedLocks) looksFree(r *request) bool {
	l.table.mu.Lock()
	defer l.table.mu.Unlock()
	return l.table.queues[r.key] == nil
}

func (l *sharedLocks) release(requests []*request) {
	l.withdraw(l.forget(requests))
}

// forget returns the notices that withdraw the requests.
func (l *sharedLocks) forget(requests []*request) (withdrawals []kv.Notice) {
	l.table.mu.Lock()
	defer l.table.mu.Unlock()
	for _, r := range requests {
		if l.wanted[r.id] != nil {
			delete(l.wanted, r.id)
			withdrawals = append(withdrawals, kv.Notice{ID: r.id})
		}
	}
	return withdrawals
}

func (l *sharedLocks) withdraw(notices []kv.Notice) {
	if err := l.store.Post(l.ctx, notices); err != nil && l.ctx.Err() == nil && !errors.Is(err, kv.ErrExpelled) {
		l.db.cfg.OnError(fmt.Errorf("release locks, to be tried again: %w", err))
	}
}

func (l *sharedLocks) sweepForever() {
	for ticks := time.Tick(sweepInterval); ; {
		select {
		case <-l.ctx.Done():
			return
		case <-ticks:
		}
		var strays []kv.Notice
		l.table.mu.Lock()
		for name := range l.queued {
			if name.node == l.store.Node() && l.wanted[name.id] == nil {
				strays = append(strays, kv.Notice{ID: name.id})
			}
		}
		l.table.mu.Unlock()
		l.withdraw(strays)
	}
}

func (l *sharedLocks) list(ctx context.Context, key []byte) ([]LockInfo, error) {
	if err := l.store.Sync(ctx); err != nil {
		return nil, err
	}
	return l.table.list(ctx, key)
}
