package txn

import (
	"cmp"
	"context"

	"github.com/percodb/percodb/oracle"
)

// Put locks a row exclusively, as Lock does, and sets its value. It copies its arguments.
func (t *Txn) Put(ctx context.Context, key, value []byte) error {
	return t.writeLocked(ctx, key, value, false)
}

// Delete locks a row exclusively, as Lock does, and removes it.
func (t *Txn) Delete(ctx context.Context, key []byte) error {
	return t.writeLocked(ctx, key, nil, true)
}

// Insert is Put, but returns ErrExists if the row has a value: in the transaction's own writes,
// or else in the newest commit, even one after the snapshot. The row stays locked.
func (t *Txn) Insert(ctx context.Context, key, value []byte) error {
	if err := t.mayWrite(key); err != nil {
		return err
	}
	e, err := t.acquire(ctx, key, Exclusive, blockOrDefer, true)
	if err != nil {
		return err
	}
	own, err := t.writes.versionOf(ctx, e, key, t.writes.seq)
	if err != nil {
		return err
	}
	if own.Live() {
		return ErrExists
	}
	if own.Commit == 0 || !e.checked {
		row, err := t.newest(ctx, e)
		if err != nil {
			return err
		}
		if own.Commit == 0 && row.Live() {
			e.record = true
			return cmp.Or(t.spillIfLarge(), ErrExists)
		}
		if err := t.check(ctx, e, &row); err != nil {
			return err
		}
	}
	return t.bufferLocked(ctx, e, value, false)
}

// PutBlind sets a row's value without locking or reading it. It never conflicts: the last commit wins.
// It suits rows that another row's lock covers, such as the entries of a non-unique index.
func (t *Txn) PutBlind(key, value []byte) error { return t.writeBlind(key, value, false) }

// DeleteBlind is the deletion that matches PutBlind.
func (t *Txn) DeleteBlind(key []byte) error { return t.writeBlind(key, nil, true) }

// DropRange declares that nobody will use the rows in [lo, hi), or the sequences with keys there,
// once the transaction has committed. It takes constant time: the rows stay readable until GC finds
// that no snapshot can need them. For others who have read them, it counts as a change.
func (t *Txn) DropRange(lo, hi []byte) error {
	if err := t.mayWrite(lo); err != nil {
		return err
	}
	return t.buffer(t.writes.entry(asBytes(droppedKey(span{lo, clampEnd(hi)}))), nil, false, 0)
}

func (t *Txn) mayWrite(key []byte) error {
	switch {
	case t.opts.ReadOnly:
		return ErrReadOnly
	case isReserved(key):
		return ErrReservedKey
	}
	return t.activate()
}

func (t *Txn) writeLocked(ctx context.Context, key, value []byte, deleted bool) error {
	if err := t.mayWrite(key); err != nil {
		return err
	}
	e, err := t.lockRow(ctx, key, Exclusive, blockOrDefer, true)
	if err != nil {
		return err
	}
	return t.bufferLocked(ctx, e, value, deleted)
}

func (t *Txn) bufferLocked(ctx context.Context, e *entry, value []byte, deleted bool) error {
	snapshot, err := t.ensureSnapshot(ctx)
	if err != nil {
		return err
	}
	e.record, t.used = true, true
	return t.buffer(e, value, deleted, snapshot)
}

func (t *Txn) writeBlind(key, value []byte, deleted bool) error {
	if err := t.mayWrite(key); err != nil {
		return err
	}
	return t.buffer(t.writes.entry(key), value, deleted, 0)
}

// buffer adds a write, or on an error leaves it out.
func (t *Txn) buffer(e *entry, value []byte, deleted bool, checked oracle.Timestamp) error {
	t.writes.add(e, value, deleted, checked)
	t.writeCount.Add(1)
	err := t.spillIfLarge()
	if err != nil {
		t.writes.undo(t.writes.seq - 1)
	}
	return err
}
