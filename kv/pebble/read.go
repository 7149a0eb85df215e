package pebble

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"github.com/percodb/percodb/kv"
)

// stepsBeforeSeek is how many versions a cursor walks over before a seek is likely to be cheaper.
const stepsBeforeSeek = 6

// cursor assembles rows from Pebble's cells.
type cursor struct {
	it      *pebble.Iterator
	r       kv.Range
	row     kv.Row
	err     error
	started bool
	// passed is set when the iterator has left the current row, and stands on the next if any.
	passed bool

	lo, hi, seek, key, value []byte // Reused buffers.
}

var cursors = sync.Pool{New: func() any { return new(cursor) }}

// newCursor opens a cursor that sees only what is on disk of the Synced updates in its range.
func (s *Store) newCursor(r kv.Range) *cursor {
	c := cursors.Get().(*cursor)
	c.r, c.started, c.it, c.err = r, false, nil, nil
	if s.closed.Load() {
		c.err = kv.ErrClosed
	} else if bytes.Compare(r.Lo, r.Hi) < 0 {
		c.lo, c.hi = appendPrefix(c.lo[:0], rowSpace, r.Lo), appendPrefix(c.hi[:0], rowSpace, r.Hi)
		c.it, c.err = s.db.NewIter(&pebble.IterOptions{LowerBound: c.lo, UpperBound: c.hi, UseL6Filters: true})
		c.err = errors.Join(c.err, s.unsynced.await(r.Lo, r.Hi))
	}
	return c
}

// Get implements kv.Store.
func (s *Store) Get(_ context.Context, key []byte, w kv.Window) (kv.Row, error) {
	return s.rows.Get(key, w)
}

// Scan implements kv.Store.
func (s *Store) Scan(_ context.Context, r kv.Range) kv.Cursor { return s.rows.Scan(r) }

// Head reads a row as Update would show it to a step.
func (s *Store) Head(key []byte) (kv.Row, error) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	row, err := uncached{s}.Get(key, kv.Window{At: kv.MaxTimestamp})
	row.Key = key
	return row, err
}

// uncached reads Pebble itself.
type uncached struct{ s *Store }

func (u uncached) Get(key []byte, w kv.Window) (kv.Row, error) {
	hot := u.s.hot.find(key) // First, so that the iterator is no older.
	c := u.s.newCursor(kv.Range{Lo: key, Hi: kv.Successor(key), Window: w})
	defer c.Close()
	c.find(key, hot)
	row := c.row
	row.Key, row.Value = nil, bytes.Clone(row.Value)
	return row, c.Err()
}

func (u uncached) Scan(r kv.Range) kv.Cursor { return u.s.newCursor(r) }

// History implements kv.Store.
func (s *Store) History(_ context.Context, lo, hi []byte, visit func([]byte, kv.Write) bool) error {
	c := s.newCursor(kv.Range{Lo: lo, Hi: hi})
	defer c.Close()
	if c.err != nil || c.it == nil {
		return c.err
	}
	for ok := c.it.First(); ok; ok = c.it.Next() {
		key, col := splitCell(c.it.Key())
		if col < firstWriteColumn {
			continue
		}
		c.absorb(col)
		c.row.Value = nil
		if c.err != nil || !visit(key, c.row.Write) {
			break
		}
	}
	return c.Err()
}

// find reads one row, by way of the bloom filters.
func (c *cursor) find(key []byte, hot *hotLock) {
	first := lockColumn
	if hot != nil && !hot.locked {
		first++
	}
	c.row, c.seek = kv.Row{}, appendCell(c.seek[:0], key, first)
	if c.err == nil && c.it.SeekPrefixGE(c.seek) {
		c.readForward(true, hot != nil)
	}
	c.row.Key = key
}

// findAhead is find for ascending keys, which are often neighbours.
func (c *cursor) findAhead(key []byte) {
	if c.row = (kv.Row{Key: key}); c.err != nil {
		return
	}
	order := func() int { // Of the iterator's row, relative to key.
		if !c.it.Valid() {
			return 1
		}
		at, _ := splitCell(c.it.Key())
		return bytes.Compare(at, key)
	}
	if c.started && order() < 0 {
		c.it.NextPrefix()
	}
	if !c.started || order() < 0 {
		c.started = true
		c.key = append(c.key[:0], key...)
		c.seekColumn(lockColumn, false)
	}
	if order() == 0 {
		c.readForward(false, false)
		c.row.Key = key
	}
}

func (c *cursor) Next() *kv.Row {
	for c.err == nil && c.it != nil && c.advance() {
		if c.r.Reverse {
			c.readBackward()
		} else {
			c.readForward(false, false)
		}
		if c.Err() == nil && c.r.Selects(&c.row) {
			return &c.row
		}
	}
	return nil
}

// advance moves to the next row's first cell, or in reverse its last.
func (c *cursor) advance() bool {
	started := c.started
	c.started = true
	switch {
	case !started && c.r.Reverse:
		return c.it.Last()
	case !started:
		return c.it.First()
	case c.passed:
		return c.it.Valid()
	case c.r.Reverse:
		c.seek = appendPrefix(c.seek[:0], rowSpace, c.key)
		return c.it.SeekLT(c.seek)
	default:
		return c.it.NextPrefix()
	}
}

func (c *cursor) beginRow() column {
	key, col := splitCell(c.it.Key())
	c.key = append(c.key[:0], key...)
	c.row, c.passed = kv.Row{Key: c.key}, false
	return col
}

// stillInRow returns the column that a move has reached, if it is one of the current row.
func (c *cursor) stillInRow(moved bool) (column, bool) {
	if moved {
		if key, col := splitCell(c.it.Key()); bytes.Equal(key, c.key) {
			return col, true
		}
	}
	c.passed = true
	return 0, false
}

// readForward reads the row whose first cell the iterator stands on, and stops on the write it wants.
func (c *cursor) readForward(prefixMode, hot bool) {
	wanted := writeColumn(c.r.At)
	for col, ok, steps := c.beginRow(), true, 0; ok; steps++ {
		if col >= wanted {
			c.absorb(col)
			return
		}
		if col < firstWriteColumn {
			c.absorb(col)
		}
		switch {
		case col < firstWriteColumn && (hot || col != lockColumn):
			// Only a seek skips the overwritten values of a stamp or a hot lock.
			ok = c.seekColumn(col+1, prefixMode)
		case steps >= stepsBeforeSeek:
			ok = c.seekColumn(wanted, prefixMode)
		default:
			ok = c.it.Next()
		}
		col, ok = c.stillInRow(ok)
	}
}

func (c *cursor) seekColumn(col column, prefixMode bool) bool {
	c.seek = appendCell(c.seek[:0], c.key, col)
	if prefixMode {
		return c.it.SeekPrefixGE(c.seek)
	}
	return c.it.SeekGE(c.seek)
}

// readBackward reads the row whose last cell the iterator stands on.
func (c *cursor) readBackward() {
	wanted := writeColumn(c.r.At)
	for col, ok, steps := c.beginRow(), true, 0; ok; steps++ {
		if steps == stepsBeforeSeek {
			if c.seekColumn(lockColumn, false) {
				c.readForward(false, false)
			}
			c.passed = false
			return
		}
		if col >= wanted || col < firstWriteColumn {
			c.absorb(col)
		}
		if col >= wanted {
			c.value = append(c.value[:0], c.row.Value...)
			c.row.Value = c.value
		}
		col, ok = c.stillInRow(c.it.Prev())
	}
}

// absorb adds the iterator's cell to the row. A write's value aliases the iterator's.
func (c *cursor) absorb(col column) {
	value, err := c.it.ValueAndErr()
	switch {
	case err != nil:
	case col >= firstWriteColumn:
		c.row.Write, err = kv.DecodeWrite(value, col.commit())
	case col == lockColumn:
		c.row.Lock, err = kv.DecodeLock(bytes.Clone(value))
	case col-firstStampColumn < column(len(c.row.Stamps)):
		c.row.Stamps[col-firstStampColumn], err = kv.DecodeNumber[kv.Timestamp](value)
	default:
		err = kv.ErrCorrupt
	}
	if err != nil {
		c.err = err
	}
}

func (c *cursor) Err() error {
	if c.err == nil && c.it != nil {
		c.err = c.it.Error()
	}
	return c.err
}

func (c *cursor) Close() {
	if c.it != nil {
		_ = c.it.Close() // It repeats what Err reports.
	}
	c.it, c.r, c.row, c.value = nil, kv.Range{}, kv.Row{}, nil
	cursors.Put(c)
}
