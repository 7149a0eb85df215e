package txn

import (
	"context"
	"iter"
	"slices"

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
	spilled := t.writes.spill != nil
	if spilled {
		if err := t.spillAll(); err != nil {
			return 0, err
		}
	}
	large := spilled || t.db.spiller != nil && t.writes.size >= min(stagedSize, t.db.cfg.SpillSize/2)
	switch {
	case t.db.pipeline == nil || t.opts.TwoPhase || large && t.mustValidate():
		ts, err = t.commitInTwoPhases(ctx)
	case large:
		ts, err = t.commitStaged(ctx)
	default:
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
	p.batch = slices.Grow(p.batch, t.writes.entries.len)
	for e := range t.writes.entries.sorted {
		if it, ok := e.item(); ok {
			it.addTo(&p.batch, 0)
		}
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

// item is a row that a commit writes, or only locked.
type item struct {
	key  []byte
	w    kv.Write // As the buffer presents it.
	mode LockMode
}

func (it *item) lockedOnly() bool { return it.w.Commit == 0 }

// addTo gives b the record that the row has once committed.
func (it *item) addTo(b kv.Writer, commit oracle.Timestamp) {
	if it.lockedOnly() {
		b.PutStamp(it.key, it.mode.stamp(), commit)
	} else {
		b.PutWrite(it.key, kv.Write{Commit: commit, Deleted: it.w.Deleted, Value: it.w.Value})
	}
}

// item returns false if a commit leaves no record of the row.
func (e *entry) item() (item, bool) {
	it := item{key: asBytes(e.key), mode: e.mode}
	if e.newest != nil {
		it.w = e.newest.asVersion()
	}
	return it, e.newest != nil || e.record
}

// items yields, in key order, a buffer that is wholly in memory or wholly spilled. An item is valid until the next.
func (b *buffer) items(ctx context.Context) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		if b.spill == nil {
			for e := range b.entries.sorted {
				if it, ok := e.item(); ok && !yield(it, nil) {
					return
				}
			}
			return
		}
		cursor := b.spill.scan(ctx, span{hi: asBytes(reservedEnd)}, false, b.seq)
		cursor.locks = true
		for row, err := range kv.Rows(cursor) {
			var it item
			if err == nil {
				it = item{key: row.Key, w: row.Write, mode: Exclusive} // With no stamp, its write was undone.
				if l := spilledLock(row); l.held {
					it.mode = l.mode
				}
			}
			if !yield(it, err) {
				return
			}
		}
	}
}
