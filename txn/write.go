package txn

import (
	"bytes"
	"cmp"
	"context"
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
	h, err := t.acquire(ctx, key, Exclusive, blockOrDefer)
	if err != nil {
		return err
	}
	own, err := t.writes.get(ctx, key, t.writes.seq)
	if err != nil {
		return err
	}
	if own.Live() {
		return ErrExists
	}
	if own.Commit == 0 || !h.checked {
		row, err := t.newest(ctx, h)
		if err != nil {
			return err
		}
		if own.Commit == 0 && row.Live() {
			h.record = true
			return cmp.Or(t.spillIfLarge(), ErrExists)
		}
		if err := t.check(ctx, h, &row); err != nil {
			return err
		}
	}
	return t.bufferLocked(ctx, h, value, false)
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
	return t.buffer(&write{key: droppedKey(span{lo, clampEnd(hi)})})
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
	h, err := t.lockRow(ctx, key, Exclusive, blockOrDefer, true)
	if err != nil {
		return err
	}
	return t.bufferLocked(ctx, h, value, deleted)
}

func (t *Txn) bufferLocked(ctx context.Context, h *hold, value []byte, deleted bool) error {
	snapshot, err := t.ensureSnapshot(ctx)
	if err != nil {
		return err
	}
	h.record, t.used = true, true
	return t.buffer(&write{key: h.request.key, value: bytes.Clone(value), deleted: deleted, checked: snapshot})
}

func (t *Txn) writeBlind(key, value []byte, deleted bool) error {
	if err := t.mayWrite(key); err != nil {
		return err
	}
	both := append(append(make([]byte, 0, len(key)+len(value)), key...), value...)
	return t.buffer(&write{key: asString(both[:len(key)]), value: both[len(key):], deleted: deleted})
}

// buffer adds a write, or on an error leaves it out.
func (t *Txn) buffer(w *write) error {
	t.writes.add(w)
	t.writeCount.Add(1)
	err := t.spillIfLarge()
	if err != nil {
		t.writes.undo(w.seq - 1)
	}
	return err
}
