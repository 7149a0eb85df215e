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
	held    bool
	mode    LockMode
	checked bool // The row had not changed since the snapshot, and now cannot.
	record  bool // If the row is not written, the commit stamps it. False for a guard.
}

func (l rowLock) covers(mode LockMode) bool { return l.held && l.mode.covers(mode) }

// hold is a lock that the locker has granted.
type hold struct {
	request request
	weaker  *hold // The shared lock that this one upgraded.
}

func (h *hold) appendRequests(requests []*request) []*request {
	for ; h != nil; h = h.weaker {
		requests = append(requests, &h.request)
	}
	return requests
}

// holds is a transaction's dealings with the locker. Its locks are in its buffer.
type holds struct {
	private  *privateLocks // Nil until the transaction is large.
	deferred []deferredLock
	requests []*request // A buffer for releasing them.
	passing  request    // For a lock on its way to being private.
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

func (t *Txn) lockRow(ctx context.Context, key []byte, mode LockMode, wait Wait, record bool) (*entry, error) {
	if isReserved(key) {
		return nil, ErrReservedKey
	}
	e, err := t.acquire(ctx, key, mode, wait, record)
	if err != nil {
		return nil, err
	}
	if !e.checked {
		row, err := t.newest(ctx, e)
		if err != nil {
			return nil, err
		}
		if err := t.check(ctx, e, &row); err != nil {
			return nil, err
		}
	}
	if record {
		e.record, t.used = true, true
	}
	return e, nil
}

// check makes sure that the snapshot includes the newest change to a row that is now locked.
func (t *Txn) check(ctx context.Context, e *entry, row *kv.Row) error {
	if changed := lastConflict(row, e.mode); changed > t.snapshot {
		if err := t.catchUp(ctx, changed); err != nil || t.statement.doomed {
			return err
		}
	}
	e.checked = true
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
func (t *Txn) newest(ctx context.Context, e *entry) (kv.Row, error) {
	snapshot, err := t.ensureSnapshot(ctx)
	if err != nil {
		return kv.Row{}, err
	}
	row, err := t.newestSince(ctx, asBytes(e.key), snapshot)
	t.holds.saw(e, &row)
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

// acquire returns the entry of a key, taking or upgrading its lock if need be.
func (t *Txn) acquire(ctx context.Context, key []byte, mode LockMode, wait Wait, mayBePrivate bool) (*entry, error) {
	if err := t.activate(); err != nil {
		return nil, err
	}
	b := &t.writes
	e := b.entry(key)
	if !e.held && b.spill != nil {
		spilled, err := b.spill.lockOn(ctx, key)
		if err != nil {
			return nil, err
		}
		b.setLock(e, spilled) // Others may be queued on the key by now, so it does not return to the locker.
	}
	if e.covers(mode) {
		return e, nil
	}
	r := request{key: e.key, owner: t.owner(), txn: t.db.identify(&t.registration), mode: mode, background: t.opts.Background}
	granted := rowLock{held: true, mode: mode, record: e.record}
	if mayBePrivate && t.holds.private != nil {
		t.holds.passing = r
		if err := t.acquireWithin(ctx, &t.holds.passing, wait); err != nil {
			return nil, err
		}
		b.setLock(e, granted)
		t.holds.requests = append(t.holds.requests, &t.holds.passing)
		t.releaseRequests()
	} else {
		h := &hold{request: r, weaker: e.hold}
		if wait != blockOrDefer || !t.deferLock(e, h) {
			if err := t.acquireWithin(ctx, &h.request, wait); err != nil {
				return nil, err
			}
		}
		b.setLock(e, granted)
		e.hold, b.size = h, b.size+holdOverhead
	}
	t.lockCount.Add(1)
	return e, nil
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

// acquire gets a lock from the locker, and then outwaits any large transaction that has it in private.
func (db *DB) acquire(ctx context.Context, r *request, timeout time.Duration) error {
	if err := db.locks.acquire(ctx, r, timeout); err != nil {
		return err
	}
	for _, p := range db.private.list() {
		if err := p.outwait(ctx, db.locks, r, timeout); err != nil {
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
	t.holds.deferred = nil
	t.endPrivateLocks()
	for e := range t.writes.entries.all {
		t.holds.requests = e.hold.appendRequests(t.holds.requests)
	}
	t.releaseRequests()
}

func (t *Txn) releaseRequests() {
	hs := &t.holds
	if len(hs.requests) == 0 {
		return
	}
	t.db.locks.release(hs.requests)
	if clear(hs.requests); cap(hs.requests) > maxPooledEntries {
		hs.requests = nil
	}
	hs.requests = hs.requests[:0]
}
