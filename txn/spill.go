package txn

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/percodb/percodb/kv"
)

// spill is the part of a large transaction that has left memory for a private store. There a
// write's seq serves as its timestamp, and a stamp says that the row is locked.
type spill struct {
	seq    uint64   // The last write that was spilled.
	undone []seqGap // Ascending and disjoint.
	store  kv.Scratch
	// filter is a Bloom filter of the spilled keys. Most keys that a transaction asks about are new to it.
	filter []uint64
}

func (s *spill) filterBits(key []byte) (word *uint64, bits uint64) {
	hash := maphash.Bytes(hashSeed, key)
	return &s.filter[(hash>>18)%uint64(len(s.filter))], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

// mayHave is false if the key has not been spilled. s may be nil.
func (s *spill) mayHave(key []byte) bool {
	if s == nil {
		return false
	}
	word, bits := s.filterBits(key)
	return *word&bits == bits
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

// lockOn returns the spilled lock on a row, if there is one. s may be nil.
func (s *spill) lockOn(ctx context.Context, key []byte) (rowLock, error) {
	if !s.mayHave(key) {
		return rowLock{}, nil
	}
	row, err := s.store.Get(ctx, key, kv.Window{At: kv.MaxTimestamp})
	for err == nil && row.Commit != 0 && row.Start == 0 { // A blind write may hide a locked one.
		row, err = s.store.Get(ctx, key, kv.Window{At: row.Commit - 1})
	}
	return spilledLock(&row), err
}

// spilledLock decodes a spilled row's lock. A checked write implies an exclusive one.
func spilledLock(row *kv.Row) rowLock {
	switch exclusive, shared := row.Stamps[kv.ExclusiveAt], row.Stamps[kv.SharedAt]; {
	case row.Start != 0:
		return rowLock{held: true, mode: Exclusive, checked: true, record: true}
	case exclusive != 0:
		return rowLock{held: true, mode: Exclusive, checked: exclusive == spilledChecked, record: true}
	case shared != 0:
		return rowLock{held: true, mode: Shared, checked: shared == spilledChecked, record: true}
	}
	return rowLock{}
}

// spillIfLarge keeps a growing transaction's locks out of the locker, and past the limit moves
// its writes and locks out of memory.
func (t *Txn) spillIfLarge() error {
	switch size, limit := t.writes.size, t.db.cfg.SpillSize; {
	case size >= limit:
		return t.spillAll()
	case size >= min(privateSize, limit/4) && t.db.spiller != nil && len(t.db.private.list()) < maxPrivate:
		return t.beginPrivateLocks()
	}
	return nil
}

func (t *Txn) spillAll() error {
	if t.db.spiller == nil {
		return fmt.Errorf("a transaction that holds over %d MiB is %w", t.db.cfg.SpillSize>>20, ErrTooLarge)
	}
	b := &t.writes
	err := t.beginPrivateLocks()
	if err == nil && b.spill == nil {
		err = t.startSpill()
	}
	if err == nil {
		err = b.copyToSpill()
	}
	if err != nil {
		return fmt.Errorf("spill a large transaction: %w", err)
	}
	b.beginEdit()
	var guards []entry
	for e := range b.entries.all {
		if e.held && !e.record {
			guards = append(guards, *e)
		} else {
			t.holds.requests = e.hold.appendRequests(t.holds.requests)
		}
		word, bits := b.spill.filterBits(asBytes(e.key))
		*word |= bits
	}
	b.spill.seq = b.seq
	b.dropMemory()
	for _, guard := range guards {
		e := b.entries.add(guard.key)
		e.rowLock, e.hold = guard.rowLock, guard.hold
	}
	b.endEdit()
	t.releaseRequests()
	return nil
}

func (t *Txn) startSpill() error {
	store, err := t.db.spiller.Scratch()
	if err != nil {
		return err
	}
	t.writes.beginEdit()
	defer t.writes.endEdit()
	t.writes.spill = &spill{store: store, filter: make([]uint64, t.db.cfg.SpillSize/32+1)}
	return nil
}

func (b *buffer) copyToSpill() error {
	staged := b.spill.store.Stage()
	defer staged.Close()
	for e := range b.entries.sorted {
		if e.record && (e.newest == nil || e.newest.checked == 0) {
			state := spilledUnchecked
			if e.checked {
				state = spilledChecked
			}
			staged.PutStamp(asBytes(e.key), e.mode.stamp(), state)
		}
		for w := e.newest; w != nil; w = w.hidden {
			staged.PutWrite(asBytes(e.key), w.asVersion())
		}
	}
	if err := staged.Seal(); err != nil {
		return err
	}
	return definite(staged.Apply())
}

// discardSpill follows endPrivateLocks.
func (t *Txn) discardSpill() {
	if s := t.writes.spill; s != nil {
		if err := s.store.Close(); err != nil {
			t.db.cfg.OnError(fmt.Errorf("remove scratch space: %w", err))
		}
	}
}
