package observer

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

// pass is a walk through one kind of a lane's cells, over several batches. Its end is fixed once a
// batch has fallen short of it, so that writers cannot keep it from coming round to the start.
type pass struct{ from, to []byte }

type passes struct{ marks, failures pass }

// claim is one lane of a batch.
type claim struct {
	lane
	// retries says to take the failures that are due, and not the marks.
	retries bool
	start   passes

	// The rest is the outcome of the batch's last attempt.
	busy    bool // Another holds the ack cell.
	ack     ack
	changed bool
	next    passes
	more    bool
	retryAt time.Time
}

func (c *claim) retryBy(at time.Time) {
	if c.retryAt.IsZero() || at.Before(c.retryAt) {
		c.retryAt = at
	}
}

func (c *claim) pass() (space, *pass) {
	if c.retries {
		return failures, &c.next.failures
	}
	return marks, &c.next.marks
}

// row is a row with work pending.
type row struct {
	claim   *claim
	key     []byte
	marks   []mark // Those in the lane.
	failure *Failure
	// crowded means that the row has more marks than a batch holds.
	crowded bool
	value   []byte
	// overtaken, unless zero, is the origin of a later change, which this batch leaves pending.
	overtaken oracle.Timestamp
}

// lock takes the lane's ack cell, which is what makes a run happen once. It reports whether the lane
// is the batch's to work on.
func (c *claim) lock(ctx context.Context, t *txn.Txn) (bool, error) {
	*c = claim{lane: c.lane, retries: c.retries, start: c.start, next: c.start}
	key := c.key(acks)
	err := t.Lock(ctx, key, txn.Exclusive, txn.NoWait)
	if c.busy = errors.Is(err, txn.ErrLocked); c.busy {
		return false, nil
	} else if err != nil {
		return false, err
	}
	value, found, err := t.View().Untracked().Get(ctx, key)
	if found {
		_, c.ack, err = decodeAck(key, value)
	}
	return found, err
}

// gather adds rows of a lane to the batch until it is full.
func (b *batch) gather(ctx context.Context, r txn.Reader, c *claim) error {
	cells, current := c.pass()
	from, to := current.from, current.to
	if from == nil {
		from, to = c.key(cells), c.end(cells)
	}
	// A pass that took several batches is followed by another, for what has come behind it.
	*current, c.more = pass{}, current.from != nil
	if c.retries {
		return b.gatherFailures(ctx, r, c, from, to)
	}
	first := len(b.rows)
	if err := b.gatherMarks(ctx, r, c, from, to, b.limit); err != nil || c.ack.failing == 0 {
		return err
	}
	for i := first; i < len(b.rows); i++ {
		key := c.rowKey(failures, b.rows[i].key)
		value, found, err := r.Get(ctx, key)
		if found {
			b.rows[i].failure, err = decodeFailure(key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gatherMarks adds the rows that have marks in a range, until the batch has limit rows.
func (b *batch) gatherMarks(ctx context.Context, r txn.Reader, c *claim, from, to []byte, limit int) error {
	return scan(ctx, r, from, to, func(cell, value []byte) (bool, error) {
		key, m, err := decodeMark(cell, value)
		if err != nil {
			return false, err
		}
		if n := len(b.rows); n == 0 || !bytes.Equal(b.rows[n-1].key, key) {
			if n >= limit || b.size >= maxBatchBytes {
				b.full = true
				return false, c.stopAt(ctx, r, key)
			}
			b.rows = append(b.rows, row{claim: c, key: bytes.Clone(key)})
		}
		last := &b.rows[len(b.rows)-1]
		if last.crowded = len(last.marks) > 1 && b.size >= 2*maxBatchBytes; last.crowded {
			b.full = true
			return false, c.stopAt(ctx, r, key)
		}
		m.old = bytes.Clone(m.old)
		last.marks = append(last.marks, m)
		b.size += markOverhead + len(cell) + len(value)
		return true, nil
	})
}

func (b *batch) gatherFailures(ctx context.Context, r txn.Reader, c *claim, from, to []byte) error {
	now := time.Now()
	return scan(ctx, r, from, to, func(cell, value []byte) (bool, error) {
		f, err := decodeFailure(cell, value)
		switch {
		case err != nil || f.Stopped:
			return true, err
		case f.RetryAt().After(now) && !f.At.After(now):
			c.retryBy(f.RetryAt())
			return true, nil
		case len(b.rows) >= b.limit || b.size >= maxBatchBytes:
			b.full = true
			return false, c.stopAt(ctx, r, f.Key)
		}
		b.rows, b.size = append(b.rows, row{claim: c, key: f.Key, failure: f}), b.size+len(value)
		start := c.rowKey(marks, f.Key)
		err = b.gatherMarks(ctx, r, c, start, afterRow(start), len(b.rows))
		return !b.rows[len(b.rows)-1].crowded, err
	})
}

// stopAt makes the lane's next batch begin at a row, or before it.
func (c *claim) stopAt(ctx context.Context, r txn.Reader, key []byte) error {
	cells, next := c.pass()
	if from := c.rowKey(cells, key); next.from == nil || bytes.Compare(from, next.from) < 0 {
		next.from = from
	}
	if c.more = true; next.to != nil {
		return nil
	}
	if next.to = c.start.marks.to; c.retries {
		next.to = c.start.failures.to
	}
	if next.to != nil {
		return nil
	}
	last := r.Scan(ctx, c.key(cells), c.end(cells), true)
	defer last.Close()
	if last.Next() {
		next.to = afterRow(c.rowKey(cells, rowOf(last.Key())))
	}
	return last.Err()
}

// readValues reads the rows as they are now, until they are too large to hold, and returns how many it read.
func (b *batch) readValues(ctx context.Context, r txn.Reader, prefix []byte) (int, error) {
	// One order for all batches makes deadlocks rare. It is also the order within a lane.
	slices.SortFunc(b.rows, func(a, b row) int {
		if len(a.key) != len(b.key) {
			return len(a.key) - len(b.key)
		}
		return bytes.Compare(a.key, b.key)
	})
	key, size := slices.Clone(prefix), 0
	for i := range b.rows {
		if size >= maxBatchBytes {
			return i, nil
		}
		key = append(key[:len(prefix)], b.rows[i].key...)
		value, found, err := r.Get(ctx, key)
		if err != nil {
			return 0, err
		}
		if found && value == nil {
			value = []byte{}
		}
		b.rows[i].value, size = value, size+len(value)
	}
	return len(b.rows), nil
}

// scan visits the cells in a range while visit returns true. Its arguments are valid during the visit.
func scan(ctx context.Context, r txn.Reader, lo, hi []byte, visit func(key, value []byte) (bool, error)) error {
	cells := r.Scan(ctx, lo, hi, false)
	defer cells.Close()
	for cells.Next() {
		if more, err := visit(cells.Key(), cells.Value()); !more || err != nil {
			return err
		}
	}
	return cells.Err()
}
