package txn

import (
	"bytes"
	"context"
	"slices"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// rowsPerCancelCheck is how often a scan looks at its context.
const rowsPerCancelCheck = 1024

// Iterator is a scan in progress: the store's rows merged with the transaction's own.
type Iterator struct {
	ctx     context.Context
	r       Reader
	at      oracle.Timestamp
	bounds  span
	reverse bool

	stored merged
	row    *kv.Row // The current row, or nil.
	count  uint
	err    error

	inline [64]byte // Holds short bounds.
}

// Scan returns the rows in [lo, hi), in order of key or in reverse. A nil hi is no bound.
// Only the part of the range that the iterator passes is tracked.
func (r Reader) Scan(ctx context.Context, lo, hi []byte, reverse bool) *Iterator {
	it := &Iterator{ctx: ctx, r: r, reverse: reverse}
	hi = clampEnd(hi)
	if it.at, it.err = r.timestamp(ctx); it.err != nil || !before(lo, hi) {
		return it
	}
	both := append(append(it.inline[:0], lo...), hi...)
	it.bounds = span{both[:len(lo):len(lo)], both[len(lo):]}
	t := r.t
	it.stored.reverse = reverse
	it.stored.under = t.db.store.Scan(ctx, kv.Range{Lo: it.bounds.lo, Hi: it.bounds.hi, Reverse: reverse, Window: kv.AsOf(it.at)})
	if r.seq != 0 && !t.writes.empty() {
		it.stored.over = t.writes.scan(ctx, it.bounds, reverse, r.seq)
	}
	t.open = append(t.open, it)
	return it
}

// Next moves to the next row. It returns false at the end, after Close, or on an error.
func (it *Iterator) Next() bool {
	for it.stored.under != nil {
		if it.count++; it.count%rowsPerCancelCheck == 0 {
			if it.err = it.ctx.Err(); it.err != nil {
				break
			}
		}
		if it.row = it.stored.Next(); it.row == nil {
			it.err = it.stored.Err()
			break
		}
		if it.row.Lock != nil {
			if it.err = it.r.t.settle(it.ctx, it.row, it.at); it.err != nil {
				break
			}
		}
		if it.row.Live() {
			return true
		}
	}
	if it.stored.under != nil {
		it.trackAll()
		it.Close()
	}
	return false
}

// Key returns the row's key, which is valid until the next call of Next or Close.
func (it *Iterator) Key() []byte { return it.row.Key }

// Value returns the row's value, which is valid until the next call of Next or Close.
func (it *Iterator) Value() []byte { return it.row.Value }

// Err returns the error that ended the scan, if any.
func (it *Iterator) Err() error { return it.err }

// Close ends the scan. It may be called more than once, and after the transaction has ended.
func (it *Iterator) Close() {
	if it.stored.under == nil {
		return
	}
	t := it.r.t
	switch {
	case !it.r.tracked || it.row == nil:
	case it.reverse:
		t.reads.add(it.row.Key, it.bounds.hi, false)
	default:
		t.reads.add(it.bounds.lo, it.row.Key, true)
	}
	it.stored.Close()
	it.stored, it.row = merged{}, nil
	i := slices.Index(t.open, it)
	t.open = slices.Delete(t.open, i, i+1)
}

// trackAll counts the whole range as read.
func (it *Iterator) trackAll() {
	if it.r.tracked {
		it.r.t.reads.add(it.bounds.lo, it.bounds.hi, false)
	}
}

func (it *Iterator) readsSnapshot() bool { return it.r.at == 0 }

// trackOpenScans is for when the open scans will go on, and what they pass must be known now.
func (t *Txn) trackOpenScans() {
	for _, it := range t.open {
		it.trackAll()
	}
}

// closeIterators closes all but the first keep of the open iterators.
func (t *Txn) closeIterators(keep int) {
	for len(t.open) > keep {
		it := t.open[len(t.open)-1]
		it.err = ErrFinished
		it.Close()
	}
}

// merged is a kv.Cursor over two others. Where both have a key, over hides under. over may be nil.
type merged struct {
	over, under       kv.Cursor
	reverse           bool
	overRow, underRow *kv.Row // Fetched, and not yet returned.
	underDone         bool
}

func (m *merged) Next() *kv.Row {
	if m.over != nil && m.overRow == nil {
		if m.overRow = m.over.Next(); m.overRow == nil {
			if m.over.Err() != nil {
				return nil
			}
			m.over.Close()
			m.over = nil
		}
	}
	if m.underRow == nil && !m.underDone {
		if m.underRow = m.under.Next(); m.underRow == nil {
			if m.under.Err() != nil {
				return nil
			}
			m.underDone = true
		}
	}
	order := -1 // Of underRow, relative to overRow.
	if m.underRow == nil {
		order = 1
	} else if m.overRow != nil {
		if order = bytes.Compare(m.underRow.Key, m.overRow.Key); m.reverse {
			order = -order
		}
	}
	row := m.underRow
	if order <= 0 {
		m.underRow = nil
	}
	if order >= 0 {
		row, m.overRow = m.overRow, nil
	}
	return row
}

func (m *merged) Err() error {
	if m.over != nil && m.over.Err() != nil {
		return m.over.Err()
	}
	return m.under.Err()
}

func (m *merged) Close() {
	if m.over != nil {
		m.over.Close()
	}
	m.under.Close()
}
