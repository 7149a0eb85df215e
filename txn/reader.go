package txn

import (
	"context"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// Reader reads one state of the database. It is valid until its transaction ends.
type Reader struct {
	t       *Txn
	seq     uint64           // The last of the transaction's own writes that it sees.
	at      oracle.Timestamp // Zero means the transaction's snapshot, wherever that has moved.
	tracked bool
}

// View returns a reader of the snapshot and of the transaction's writes so far. It does not see later
// ones, so a statement never meets its own rows. Its reads are tracked: they must still hold
// when the snapshot moves, and under Serializable at the commit.
func (t *Txn) View() Reader { return Reader{t: t, seq: t.Mark().seq, tracked: true} }

// ViewAt returns a reader of the commits up to ts, which GC then keeps until the transaction ends.
// It sees none of the transaction's writes, and is not tracked.
func (t *Txn) ViewAt(ctx context.Context, ts oracle.Timestamp) (Reader, error) {
	if err := t.activate(); err != nil {
		return Reader{}, err
	}
	now, err := t.db.snapshotSince(ctx, ts)
	if err != nil {
		return Reader{}, err
	}
	if ts > now {
		return Reader{}, ErrFuture
	}
	if err := t.holdHistory(ts, now); err != nil {
		return Reader{}, err
	}
	return Reader{t: t, at: ts}, nil
}

// Untracked returns a reader whose reads never make the transaction conflict.
func (r Reader) Untracked() Reader {
	r.tracked = false
	return r
}

// timestamp returns the time to read at, taking the snapshot if need be.
func (r Reader) timestamp(ctx context.Context) (oracle.Timestamp, error) {
	if r.at != 0 {
		return r.at, r.t.activate()
	}
	ts, err := r.t.ensureSnapshot(ctx)
	if err == nil && r.tracked {
		r.t.used = true
	}
	return ts, err
}

// Get returns a row's value, which is immutable and stays valid.
func (r Reader) Get(ctx context.Context, key []byte) (value []byte, found bool, err error) {
	t := r.t
	at, err := r.timestamp(ctx)
	if err != nil || isReserved(key) {
		return nil, false, err
	}
	if r.seq != 0 {
		if w, err := t.writes.get(ctx, key, r.seq); err != nil || w.Commit != 0 {
			return w.Value, w.Live(), err
		}
	}
	if r.tracked {
		t.reads.add(key, key, true)
	} else if r.at == 0 {
		t.reads.peek(key)
	}
	row, err := t.db.store.Get(ctx, key, kv.AsOf(at))
	if err == nil && row.Lock != nil {
		row.Key = key
		err = t.settle(ctx, &row, at)
	}
	if err != nil || !row.Live() {
		return nil, false, err
	}
	return row.Value, true, nil
}

// Get is View().Get.
func (t *Txn) Get(ctx context.Context, key []byte) (value []byte, found bool, err error) {
	return t.View().Get(ctx, key)
}
