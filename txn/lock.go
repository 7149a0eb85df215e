package txn

import (
	"context"
	"errors"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// Wait says what to do when a row is locked by another.
type Wait uint8

const (
	// Block queues for the lock, until the transaction's lock timeout.
	Block Wait = iota
	// NoWait returns ErrLocked at once.
	NoWait
	// blockOrDefer is Block for a row, whose lock deferLock may put off.
	blockOrDefer
)

// holdOverhead approximates the memory that a lock takes beyond its key.
const holdOverhead = 192

// rowLock is what a transaction knows of a row that it has locked.
type rowLock struct {
	mode    LockMode
	checked bool // The row had not changed since the snapshot, and now cannot.
	record  bool // If the row is not written, the commit stamps it. False for a guard.
}

// hold is a granted lock.
type hold struct {
	rowLock
	request request
	weaker  *hold // The shared lock that this one upgraded.
}

func (h *hold) appendRequests(requests []*request) []*request {
	for ; h != nil; h = h.weaker {
		requests = append(requests, &h.request)
	}
	return requests
}

// holds is a transaction's locks, but for those that have spilled.
type holds struct {
	byKey    map[string]*hold
	size     int
	deferred []deferredLock
	requests []*request // A buffer for releasing them.
}

// Lock locks a row until the transaction ends, whether or not the row exists.
//
// If the row has changed since the snapshot, the snapshot moves forward, or if something read so far
// has changed too, Lock returns ErrStale. If the transaction commits without writing the row, it
// leaves a stamp that makes a conflicting locker with an older snapshot move forward as well.
func (t *Txn) Lock(ctx context.Context, key []byte, mode LockMode, wait Wait) error {
	if wait == Block {
		wait = blockOrDefer
	}
	if _, err := t.lockRow(ctx, key, mode, wait, true); err != nil {
		return err
	}
	return t.spillIfLarge()
}

// Guard is Lock for rows that nearly every transaction locks, such as a table's definition.
// It leaves no stamp, so whoever changes the row must Refresh after locking it.
func (t *Txn) Guard(ctx context.Context, key []byte, mode LockMode) error {
	_, err := t.lockRow(ctx, key, mode, Block, false)
	return err
}

func (t *Txn) lockRow(ctx context.Context, key []byte, mode LockMode, wait Wait, record bool) (*hold, error) {
	if isReserved(key) {
		return nil, ErrReservedKey
	}
	h, err := t.acquire(ctx, key, mode, wait)
	if err != nil {
		return nil, err
	}
	if !h.checked {
		row, err := t.newest(ctx, h)
		if err != nil {
			return nil, err
		}
		if err := t.check(ctx, h, &row); err != nil {
			return nil, err
		}
	}
	if record {
		h.record, t.used = true, true
	}
	return h, nil
}

// check makes sure that the snapshot includes the newest change to a row that is now locked.
func (t *Txn) check(ctx context.Context, h *hold, row *kv.Row) error {
	if changed := lastConflict(row, h.mode); changed > t.snapshot {
		if err := t.catchUp(ctx, changed); err != nil || t.statement.doomed {
			return err
		}
	}
	h.checked = true
	return nil
}

// lastConflict is the write-conflict check: it returns the time of the latest commit that a
// transaction must have seen to lock a row in a mode.
func lastConflict(row *kv.Row, mode LockMode) oracle.Timestamp {
	latest := max(row.Commit, row.Stamps[kv.ExclusiveAt])
	if mode == Exclusive {
		latest = max(latest, row.Stamps[kv.SharedAt])
	}
	return latest
}

// newest reads a row's latest committed state, waiting for the outcome of any prewrite on it.
func (t *Txn) newest(ctx context.Context, h *hold) (kv.Row, error) {
	snapshot, err := t.ensureSnapshot(ctx)
	if err != nil {
		return kv.Row{}, err
	}
	row, err := t.newestSince(ctx, asBytes(h.request.key), snapshot)
	t.holds.saw(h, &row)
	return row, err
}

func (t *Txn) newestSince(ctx context.Context, key []byte, since oracle.Timestamp) (kv.Row, error) {
	for {
		row, err := t.db.store.Get(ctx, key, kv.Window{At: kv.MaxTimestamp, Since: since})
		if err != nil || row.Lock == nil {
			return row, err
		}
		if err := t.db.outwait(ctx, key, row.Lock, t.lockTimeout); err != nil {
			return kv.Row{}, err
		}
	}
}

// acquire returns the transaction's lock on a key, taking or upgrading it if need be.
func (t *Txn) acquire(ctx context.Context, key []byte, mode LockMode, wait Wait) (*hold, error) {
	if err := t.activate(); err != nil {
		return nil, err
	}
	weaker := t.holds.byKey[string(key)]
	if weaker != nil && weaker.mode.covers(mode) {
		return weaker, nil
	}
	h := &hold{rowLock: rowLock{mode: mode, record: weaker != nil && weaker.record}, weaker: weaker, request: request{
		key: string(key), owner: t.owner(), txn: t.db.identify(&t.registration), mode: mode, background: t.opts.Background,
	}}
	if s := t.writes.spill; s != nil {
		if spilled, held, err := s.lockOn(ctx, key); err != nil {
			return nil, err
		} else if held && spilled.mode.covers(mode) {
			h.rowLock = spilled // Others may be queued on the key by now, so it does not return to the table.
			return h, nil
		}
	}
	if wait != blockOrDefer || !t.deferLock(h) {
		if err := t.acquireWithin(ctx, &h.request, wait); err != nil {
			return nil, err
		}
	}
	if t.holds.byKey == nil {
		t.holds.byKey = make(map[string]*hold)
	}
	t.holds.byKey[h.request.key] = h
	t.holds.size += len(key) + holdOverhead
	t.lockCount.Add(1)
	return h, nil
}

func (t *Txn) acquireWithin(ctx context.Context, r *request, wait Wait) error {
	if wait == NoWait {
		return t.db.acquire(ctx, r, 0)
	}
	return t.db.acquireBlocking(ctx, r, t.lockTimeout)
}

func (db *DB) acquireBlocking(ctx context.Context, r *request, timeout time.Duration) error {
	if err := db.acquire(ctx, r, timeout); !errors.Is(err, ErrLocked) {
		return err
	}
	return ErrLockTimeout
}

// acquire gets a lock from the locker, and then outwaits any spilled transaction that has it.
func (db *DB) acquire(ctx context.Context, r *request, timeout time.Duration) error {
	if err := db.locks.acquire(ctx, r, timeout); err != nil {
		return err
	}
	for _, s := range db.spillers.list() {
		if s.owner == r.owner {
			continue
		}
		spilled, held, err := s.lockOn(ctx, asBytes(r.key))
		if err == nil && held && spilled.mode.conflicts(r.mode) {
			end := &request{key: s.endLock, owner: r.owner, txn: r.txn, mode: Shared, background: r.background}
			if err = db.locks.acquire(ctx, end, timeout); err == nil {
				db.locks.release([]*request{end})
			}
		}
		if err != nil {
			db.locks.release([]*request{r})
			return err
		}
	}
	return nil
}

func (t *Txn) owner() *Owner {
	if t.opts.Owner != nil {
		return t.opts.Owner
	}
	return &t.ownOwner
}

func (t *Txn) releaseLocks() {
	hs := &t.holds
	if hs.deferred = nil; len(hs.byKey) == 0 {
		return
	}
	for _, h := range hs.byKey {
		hs.requests = h.appendRequests(hs.requests)
	}
	t.db.locks.release(hs.requests)
	if t.lockCount.Load() > 64 { // Clearing and walking a map cost its greatest size.
		*hs = holds{}
		return
	}
	clear(hs.byKey)
	clear(hs.requests)
	hs.requests, hs.size = hs.requests[:0], 0
}
