package txn

import (
	"context"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// Commit makes the transaction's writes durable and visible, all at once, and ends it.
// After any error but ErrOutcomeUnknown it has been rolled back.
func (t *Txn) Commit(ctx context.Context) error {
	if t.finished {
		return ErrFinished
	}
	if t.state == nil {
		t.finished = true
		return nil
	}
	ts, err := t.commit(ctx)
	hooks := t.hooks
	t.finish()
	if err != nil {
		return err
	}
	for _, hook := range hooks {
		hook(ts)
	}
	return nil
}

func (t *Txn) commit(ctx context.Context) (ts oracle.Timestamp, err error) {
	if err := t.takeDeferred(ctx); err != nil {
		return 0, err
	}
	if t.statement.doomed {
		return 0, t.db.conflict()
	}
	if t.writes.empty() {
		// With nothing written, there is nothing that a later locker could have missed.
		return t.snapshot, nil
	}
	t.closeIterators(0)
	if t.db.pipeline == nil || t.opts.TwoPhase || t.writes.spill != nil {
		ts, err = t.commitInTwoPhases(ctx)
	} else {
		ts, err = t.commitInOnePhase(ctx)
	}
	if err == nil {
		t.db.counters.commits.Add(1)
	}
	return ts, err
}

// commitInOnePhase writes the records that two phases would leave, in one atomic batch. It does not
// check its rows again: each was checked under a lock, which a single process cannot lose.
func (t *Txn) commitInOnePhase(ctx context.Context) (oracle.Timestamp, error) {
	p := &t.proposal
	defer func() {
		clear(p.batch)
		if p.batch, p.check = p.batch[:0], nil; cap(p.batch) > maxPooledEntries {
			p.batch = nil
		}
	}()
	t.writes.rows.Scan(func(key string, w *write) bool {
		p.batch.PutWrite(asBytes(key), kv.Write{Deleted: w.deleted, Value: w.value})
		return true
	})
	for key, mode := range t.lockedOnly {
		p.batch.PutStamp(key, mode.stamp(), 0)
	}
	p.size, p.durability = t.writes.size, kv.Synced
	if t.mustValidate() {
		// Failing here, and clearing leftover locks, spares the commits that would queue behind this one.
		if err := t.Refresh(ctx); err != nil {
			return 0, err
		}
		t.reads.spans = normalize(t.reads.spans)
		p.check = func(pending kv.Batch) error {
			for i := range pending {
				if m := &pending[i]; m.Op == kv.PutWrite && (covers(t.reads.spans, m.Key) || drops(m.Key, t.reads.spans)) {
					return t.db.conflict()
				}
			}
			return t.validate(ctx, 0, kv.MaxTimestamp)
		}
	}
	return t.db.pipeline.commit(p)
}

func (t *Txn) mustValidate() bool { return t.opts.Isolation == Serializable && len(t.reads.spans) > 0 }

// lockedOnly yields the rows in memory that need a stamp: those locked and not written.
func (t *Txn) lockedOnly(yield func(key []byte, mode LockMode) bool) {
	for key, h := range t.holds.byKey {
		if !h.record {
			continue
		}
		if _, written := t.writes.rows.Get(key); !written && !yield(asBytes(key), h.mode) {
			return
		}
	}
}
