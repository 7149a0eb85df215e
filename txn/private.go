package txn

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// privateSize is the size of buffer from which a transaction keeps its locks in private.
	privateSize = 512 << 10
	// maxPrivate bounds the transactions that do so by choice, since every lock costs a look at each.
	maxPrivate = 4
)

// privateLocks lets a large transaction keep its row locks in its buffer alone, in memory or spilled.
//
// It takes each from the locker, notes it, and gives it back. Whoever then gets one of them finds it
// here, and waits for the transaction's own end lock, so waiting and deadlock detection work as for any other.
type privateLocks struct {
	owner   *Owner
	endLock string

	mu     sync.RWMutex
	buffer *buffer // Nil once the transaction has ended.
}

// outwait returns once the transaction has no lock that conflicts with a granted request.
func (p *privateLocks) outwait(ctx context.Context, locks locker, r *request, timeout time.Duration) error {
	if p.owner == r.owner {
		return nil
	}
	if conflicts, err := p.conflicts(ctx, r); err != nil || !conflicts {
		return err
	}
	end := &request{key: p.endLock, owner: r.owner, txn: r.txn, mode: Shared, background: r.background}
	err := locks.acquire(ctx, end, timeout)
	if err == nil {
		locks.release([]*request{end})
	}
	return err
}

func (p *privateLocks) conflicts(ctx context.Context, r *request) (bool, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.buffer == nil {
		return false, nil
	}
	mode, held, err := p.buffer.lockOn(ctx, asBytes(r.key))
	return held && mode.conflicts(r.mode), err
}

func (t *Txn) beginPrivateLocks() error {
	if t.holds.private != nil {
		return nil
	}
	endLock := binary.BigEndian.AppendUint64([]byte(endLockPrefix), t.db.identify(&t.registration))
	if _, err := t.acquire(context.Background(), endLock, Exclusive, NoWait, false); err != nil {
		return err
	}
	p := &privateLocks{owner: t.owner(), endLock: string(endLock), buffer: &t.writes}
	t.holds.private, t.writes.shared = p, &p.mu
	t.db.private.edit(func(all []*privateLocks) []*privateLocks { return append(all, p) })
	return nil
}

func (t *Txn) endPrivateLocks() {
	p := t.holds.private
	if p == nil {
		return
	}
	t.db.private.edit(func(all []*privateLocks) []*privateLocks {
		return slices.DeleteFunc(all, func(other *privateLocks) bool { return other == p })
	})
	p.mu.Lock()
	p.buffer, t.holds.private = nil, nil
	p.mu.Unlock()
}

// privateLockList has every transaction with private locks. One joins before it gives a lock back.
type privateLockList struct {
	mu  sync.Mutex // Serializes changes to the list, which is copied on each.
	all atomic.Pointer[[]*privateLocks]
}

func (l *privateLockList) list() []*privateLocks {
	if all := l.all.Load(); all != nil {
		return *all
	}
	return nil
}

func (l *privateLockList) edit(change func([]*privateLocks) []*privateLocks) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all.Store(new(change(slices.Clone(l.list()))))
}
