package txn

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/percodb/percodb/kv"
)

// spill is the part of a large transaction that has left memory for a private store. There a
// write's seq serves as its timestamp, and a stamp says that the row is locked.
//
// The row locks leave the lock table too. Whoever then gets one of them finds it here, and waits
// for the transaction's own end lock, so waiting and deadlock detection work as for any other.
type spill struct {
	seq     uint64   // The last write that was spilled.
	undone  []seqGap // Ascending and disjoint.
	owner   *Owner
	endLock string

	mu    sync.RWMutex // Held to read store by other transactions, and to close it.
	store kv.Scratch   // Nil once closed.
}

// seqGap is the writes in (after, through], which were rolled back.
type seqGap struct{ after, through uint64 }

// The value of a spilled lock's stamp says whether its row has been checked against the snapshot.
const (
	spilledUnchecked kv.Timestamp = 1 + iota
	spilledChecked
)

func (s *spill) undo(seq uint64) {
	if seq = s.standing(seq); seq < s.seq {
		s.undone = slices.DeleteFunc(s.undone, func(g seqGap) bool { return g.after >= seq })
		s.undone = append(s.undone, seqGap{seq, s.seq})
	}
}

// standing returns the latest seq, at or before the given one, that has not been undone.
func (s *spill) standing(seq uint64) uint64 {
	for _, gap := range slices.Backward(s.undone) {
		if seq > gap.through {
			break
		}
		seq = min(seq, gap.after)
	}
	return seq
}

func (s *spill) get(ctx context.Context, key []byte, seq uint64) (kv.Write, error) {
	for seq = s.standing(seq); seq != 0; {
		row, err := s.store.Get(ctx, key, kv.Window{At: kv.Timestamp(seq)})
		if seq = s.standing(uint64(row.Commit)); err != nil || seq == uint64(row.Commit) {
			return row.Write, err
		}
	}
	return kv.Write{}, nil
}

func (s *spill) scan(ctx context.Context, bounds span, reverse bool, seq uint64) *spillCursor {
	r := kv.Range{Lo: bounds.lo, Hi: bounds.hi, Reverse: reverse, Filter: kv.All, Window: kv.Window{At: kv.Timestamp(seq)}}
	return &spillCursor{Cursor: s.store.Scan(ctx, r), ctx: ctx, s: s}
}

// spillCursor reads a spill's standing writes, and with locks set also the rows that are only locked.
type spillCursor struct {
	kv.Cursor
	ctx   context.Context
	s     *spill
	locks bool
	err   error
}

func (c *spillCursor) Next() *kv.Row {
	for row := c.Cursor.Next(); row != nil; row = c.Cursor.Next() {
		if seq := uint64(row.Commit); c.s.standing(seq) != seq {
			if row.Write, c.err = c.s.get(c.ctx, row.Key, seq); c.err != nil {
				break
			}
		}
		if row.Commit != 0 || c.locks {
			return row
		}
	}
	return nil
}

func (c *spillCursor) Err() error { return cmp.Or(c.err, c.Cursor.Err()) }

// lockOn returns how the spilled transaction has locked a row, if it has.
func (s *spill) lockOn(ctx context.Context, key []byte) (l rowLock, held bool, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.store == nil {
		return rowLock{}, false, nil
	}
	row, err := s.store.Get(ctx, key, kv.Window{At: kv.MaxTimestamp})
	for err == nil && row.Commit != 0 && row.Start == 0 { // A blind write may hide a locked one.
		row, err = s.store.Get(ctx, key, kv.Window{At: row.Commit - 1})
	}
	l, held = spilledLock(&row)
	return l, held, err
}

// spilledLock decodes a spilled row's lock. A checked write implies an exclusive one.
func spilledLock(row *kv.Row) (l rowLock, held bool) {
	switch exclusive, shared := row.Stamps[kv.ExclusiveAt], row.Stamps[kv.SharedAt]; {
	case row.Start != 0:
		return rowLock{mode: Exclusive, checked: true, record: true}, true
	case exclusive != 0:
		return rowLock{mode: Exclusive, checked: exclusive == spilledChecked, record: true}, true
	default:
		return rowLock{mode: Shared, checked: shared == spilledChecked, record: true}, shared != 0
	}
}

// spillIfLarge moves the transaction's writes and row locks out of memory when they pass the limit.
func (t *Txn) spillIfLarge() error {
	if t.writes.size+t.holds.size < t.db.cfg.SpillSize {
		return nil
	}
	return t.spillAll()
}

func (t *Txn) spillAll() error {
	if t.writes.spill == nil {
		if err := t.startSpill(); err != nil {
			return err
		}
	}
	s := t.writes.spill
	batch := make(kv.Batch, 0, len(t.writes.log))
	t.writes.rows.Scan(func(key string, w *write) bool {
		for ; w != nil; w = w.hidden {
			batch.PutWrite(asBytes(key), w.asVersion())
		}
		return true
	})
	var released []*request
	for key, h := range t.holds.byKey {
		if !h.record {
			continue
		}
		released = h.appendRequests(released)
		if w, _ := t.writes.rows.Get(key); w == nil || w.checked == 0 {
			state := spilledUnchecked
			if h.checked {
				state = spilledChecked
			}
			batch.PutStamp(asBytes(key), h.mode.stamp(), state)
		}
	}
	for chunk := range slices.Chunk(batch, chunkRows) {
		if err := s.store.Apply(chunk, kv.Buffered); err != nil {
			return fmt.Errorf("spill a large transaction: %w", err)
		}
	}
	s.seq = t.writes.seq
	t.writes.dropMemory()
	maps.DeleteFunc(t.holds.byKey, func(_ string, h *hold) bool { return h.record })
	t.holds.size = 0
	t.db.locks.release(released)
	return nil
}

func (t *Txn) startSpill() error {
	spiller, ok := t.db.store.(kv.Spiller)
	if !ok {
		return fmt.Errorf("a transaction that holds over %d MiB is %w", t.db.cfg.SpillSize>>20, ErrTooLarge)
	}
	endLock := binary.BigEndian.AppendUint64([]byte(spillerPrefix), t.db.identify(&t.registration))
	if _, err := t.acquire(context.Background(), endLock, Exclusive, NoWait); err != nil {
		return err
	}
	store, err := spiller.Scratch()
	if err != nil {
		return err
	}
	t.writes.spill = &spill{store: store, owner: t.owner(), endLock: string(endLock)}
	t.db.spillers.edit(func(all []*spill) []*spill { return append(all, t.writes.spill) })
	return nil
}

func (t *Txn) discardSpill() {
	s := t.writes.spill
	if s == nil {
		return
	}
	t.db.spillers.edit(func(all []*spill) []*spill {
		return slices.DeleteFunc(all, func(other *spill) bool { return other == s })
	})
	s.mu.Lock()
	store := s.store
	s.store = nil
	s.mu.Unlock()
	if err := store.Close(); err != nil {
		t.db.cfg.OnError(fmt.Errorf("remove scratch space: %w", err))
	}
}

// spillers lists the transactions that have spilled. One joins before it releases a lock.
type spillers struct {
	mu  sync.Mutex // Serializes changes to the list, which is copied on each.
	all atomic.Pointer[[]*spill]
}

func (s *spillers) list() []*spill {
	if all := s.all.Load(); all != nil {
		return *all
	}
	return nil
}

func (s *spillers) edit(change func([]*spill) []*spill) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all.Store(new(change(slices.Clone(s.list()))))
}
