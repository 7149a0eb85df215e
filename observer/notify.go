package observer

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/percodb/percodb/txn"
)

var errNotLocked = errors.New("observer: a row was marked before it was locked")

// Notify marks a row that t writes, for the observers up to newest. old is the value that
// the write replaced, or nil. It costs one blind write, and conflicts with nothing.
//
// t must hold the row's exclusive lock, or one that excludes every writer of the source.
func (p *Pool) Notify(ctx context.Context, t *txn.Txn, source SourceID, newest ID, key, old []byte) error {
	return p.put(ctx, t, source, key, mark{last: newest, old: old})
}

// Backfill presents an existing row to a new observer, and to no other, as if it had just been
// inserted. t must exclude every writer of the source.
func (p *Pool) Backfill(ctx context.Context, t *txn.Txn, source SourceID, observer ID, key []byte) error {
	return p.put(ctx, t, source, key, mark{first: observer, last: observer})
}

// put adds a mark at t's snapshot. A mark without a cause gets that of the run in progress, if any.
func (p *Pool) put(ctx context.Context, t *txn.Txn, source SourceID, key []byte, m mark) error {
	if m.at = t.Snapshot(); m.at == 0 {
		return errNotLocked
	}
	if m.origin == 0 {
		m.cause, m.written = cause{origin: m.at}, time.Now()
		if b := p.batchOf(t); b != nil {
			m.cause = b.causeOf(source, key)
		}
	}
	l := laneOf(source, key)
	buffer := p.buffers.Get().(*[]byte)
	defer p.buffers.Put(buffer)
	cell := m.appendKey((*buffer)[:0], l, key)
	earlier, found, err := t.Written(ctx, cell)
	if err != nil {
		return err
	}
	if found {
		later := m.cause
		if _, m, err = decodeMark(cell, earlier); err != nil || m.merge(later) == m.cause {
			return err
		}
		m.cause = m.merge(later)
	} else if state := &p.source(source).lanes[l.index]; m.depth == 0 {
		t.AfterCommit(state.wakeForWriter)
	} else {
		t.AfterCommit(state.wake)
	}
	*buffer = m.appendValue(cell)
	return t.PutBlind(cell, (*buffer)[len(cell):])
}

func (p *Pool) batchOf(t *txn.Txn) *batch {
	if t.Options().Background {
		if b, ok := p.batches.Load(t); ok {
			return b.(*batch)
		}
	}
	return nil
}

// causeOf returns the cause of a mark that the run in progress writes.
func (b *batch) causeOf(source SourceID, key []byte) cause {
	if r := &b.rows[b.done]; r.overtaken != 0 && source == b.source.id && bytes.Equal(key, r.key) {
		return cause{r.overtaken, b.cause.depth}
	}
	return b.cause
}

// Runs reports whether t is the transaction of a batch.
func (p *Pool) Runs(t *txn.Txn) bool { return p.batchOf(t) != nil }
