package observer

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

// The methods here change a source. Their transaction must exclude the source's writers, and have a
// snapshot from after it did. They wait for the source's batches in flight.

// Create makes a source ready for Notify. If the source exists, Create only keeps its batches out until t ends.
func (p *Pool) Create(ctx context.Context, t *txn.Txn, source SourceID) error {
	return seize(ctx, t, source, func(lane, *ack) error { return nil })
}

// Drop removes a source with all its pending work, in constant time.
func (p *Pool) Drop(ctx context.Context, t *txn.Txn, source SourceID) error {
	for index := range byte(laneCount) {
		if err := t.Delete(ctx, lane{source, index}.key(acks)); err != nil {
			return err
		}
	}
	t.AfterCommit(func(oracle.Timestamp) { p.sources.Delete(source) })
	if err := t.DropRange(source.bounds(marks)); err != nil {
		return err
	}
	return t.DropRange(source.bounds(failures))
}

// Retain removes the work and the failures of all observers but those named.
func (p *Pool) Retain(ctx context.Context, t *txn.Txn, source SourceID, observers []ID) error {
	err := p.reopen(ctx, t, source, func(f *Failure) bool { return !slices.Contains(observers, f.Observer) })
	if err != nil {
		return err
	}
	lo, hi := source.bounds(marks)
	return scan(ctx, t.View().Untracked(), lo, hi, func(cell, value []byte) (bool, error) {
		_, m, err := decodeMark(cell, value)
		if err == nil && !slices.ContainsFunc(observers, m.addresses) {
			err = t.DeleteBlind(cell)
		}
		return true, err
	})
}

// Move is where a pending change belongs once its source's rows have been rewritten.
type Move struct {
	// Key is the row's new key, or nil if there is no row.
	Key []byte
	// Old is the rewritten old value, if there was one, and OldKey its key. If that is not Key, no
	// row may have it, and the change becomes a deletion and an insertion.
	Old, OldKey []byte
	// SpareKey stands in for OldKey if another old value has taken that. No row will ever have it.
	SpareKey []byte
}

// Carry keeps pending work through a rewriting of the source's rows. Failed rows get another attempt.
func (p *Pool) Carry(ctx context.Context, t *txn.Txn, source SourceID, observers []ID, move func(key, old []byte) (Move, error)) error {
	if err := p.reopen(ctx, t, source, func(*Failure) bool { return true }); err != nil {
		return err
	}
	var key []byte
	var pending []mark
	carryRow := func() error {
		for _, id := range observers {
			if i := slices.IndexFunc(pending, func(m mark) bool { return m.addresses(id) }); i >= 0 {
				m := mark{first: id, last: id, cause: pending[0].cause, written: pending[i].written}
				to, err := move(key, pending[i].old)
				if err == nil {
					err = p.carry(ctx, t, source, m, to)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	}
	lo, hi := source.bounds(marks)
	err := scan(ctx, t.View().Untracked(), lo, hi, func(cell, value []byte) (bool, error) {
		next, m, err := decodeMark(cell, value)
		if err == nil && !bytes.Equal(next, key) {
			err = carryRow()
			key, pending = bytes.Clone(next), nil
		}
		if err != nil {
			return false, err
		}
		m.old = bytes.Clone(m.old)
		pending = compact(append(pending, m))
		return true, t.DeleteBlind(cell)
	})
	if err != nil {
		return err
	}
	return carryRow()
}

func (p *Pool) carry(ctx context.Context, t *txn.Txn, source SourceID, m mark, to Move) error {
	if to.Key != nil && (to.Old == nil || !bytes.Equal(to.Key, to.OldKey)) {
		if err := p.put(ctx, t, source, to.Key, m); err != nil {
			return err
		}
	}
	if m.at, m.old = t.Snapshot(), to.Old; to.Old == nil {
		return nil
	}
	_, taken, err := t.Written(ctx, m.appendKey(nil, laneOf(source, to.OldKey), to.OldKey))
	if err != nil {
		return err
	}
	if taken {
		to.OldKey = to.SpareKey
	}
	return p.put(ctx, t, source, to.OldKey, m)
}

// reopen seizes a source, and turns the chosen failures back into marks.
func (p *Pool) reopen(ctx context.Context, t *txn.Txn, source SourceID, chosen func(*Failure) bool) error {
	return seize(ctx, t, source, func(l lane, a *ack) error {
		t.AfterCommit(p.source(source).lanes[l.index].wake)
		return scan(ctx, t.View().Untracked(), l.key(failures), l.end(failures), func(cell, value []byte) (bool, error) {
			f, err := decodeFailure(cell, value)
			if err != nil || !chosen(f) {
				return true, err
			}
			a.failing--
			if err := t.DeleteBlind(cell); err != nil {
				return false, err
			}
			return true, putMarks(t, l, f.Key, f.marks)
		})
	})
}

// seize locks and rewrites every ack cell of a source, so that later batches see what t does.
func seize(ctx context.Context, t *txn.Txn, source SourceID, edit func(lane, *ack) error) error {
	for index := range byte(laneCount) {
		l := lane{source, index}
		key := l.key(acks)
		if err := t.Lock(ctx, key, txn.Exclusive, txn.Block); err != nil {
			return err
		}
		var a ack
		value, found, err := t.Get(ctx, key)
		if found {
			_, a, err = decodeAck(key, value)
		}
		if err == nil {
			err = edit(l, &a)
		}
		if err == nil {
			err = t.Put(ctx, key, a.encode())
		}
		if err != nil {
			return fmt.Errorf("change source %d: %w", source, err)
		}
	}
	return nil
}
