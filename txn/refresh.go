package txn

import (
	"context"
	"slices"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// Refresh moves the snapshot to the present if nothing read has changed, and else returns ErrConflict.
func (t *Txn) Refresh(ctx context.Context) error {
	if err := t.activate(); err != nil {
		return err
	}
	t.trackOpenScans()
	moved, err := t.advance(ctx, 0, nil)
	if err == nil && !moved {
		return t.db.conflict()
	}
	return err
}

// catchUp is called on locking a row that changed at the given time, after the snapshot.
// It returns nil if the statement may go on.
func (t *Txn) catchUp(ctx context.Context, changed oracle.Timestamp) error {
	if t.statement.doomed {
		return nil
	}
	if len(t.reads.peeks) < maxPeeks && !slices.ContainsFunc(t.open, (*Iterator).readsSnapshot) {
		if moved, err := t.advance(ctx, changed, t.reads.peeks); moved || err != nil {
			return err
		}
	} else if _, err := t.db.snapshotSince(ctx, changed); err != nil {
		return err
	}
	if t.statement.attempt > 0 && t.writes.changedSince(t.statement.start.seq) {
		// Starting again at each changed row, a long statement among busy writers would hardly
		// advance. This run goes on to lock all of its rows, so that the next finds them unchanged.
		t.statement.doomed = true
		return nil
	}
	return ErrStale
}

// advance moves the snapshot to the present, which is at least atLeast, unless that would change
// the result of a tracked read, or of a read of the extra spans.
func (t *Txn) advance(ctx context.Context, atLeast oracle.Timestamp, extra []span) (moved bool, err error) {
	if t.snapshot == 0 {
		_, err := t.ensureSnapshot(ctx)
		return true, err
	}
	now, err := t.db.snapshotSince(ctx, atLeast)
	if err != nil || now == t.snapshot {
		return err == nil, err
	}
	window := kv.Window{Since: t.snapshot, At: now}
	committed := func(row *kv.Row) (bool, error) {
		err := t.settle(ctx, row, now)
		return row.Commit > window.Since, err
	}
	for _, spans := range [...][]span{extra, t.reads.spans} {
		if changed, err := t.db.anyChanged(ctx, spans, window, committed); changed || err != nil {
			return false, err
		}
	}
	t.setSnapshot(now)
	t.db.counters.refreshes.Add(1)
	return true, nil
}

// snapshotSince returns a snapshot of the present that includes the given time, which a commit in
// flight may have.
func (db *DB) snapshotSince(ctx context.Context, atLeast oracle.Timestamp) (oracle.Timestamp, error) {
	now, err := db.timeline.latest(ctx)
	if err == nil && now < atLeast {
		return db.timeline.next(ctx)
	}
	return now, err
}

// anyChanged asks isChange about the rows of spans that are locked, or were written within the window,
// and likewise about the records that drop any of them.
func (db *DB) anyChanged(ctx context.Context, spans []span, w kv.Window, isChange func(*kv.Row) (bool, error)) (bool, error) {
	// The latest read is the likeliest to have changed.
	for _, sp := range slices.Backward(spans) {
		if changed, err := db.spanChanged(ctx, sp, w, isChange); changed || err != nil {
			return changed, err
		}
	}
	if len(spans) == 0 {
		return false, nil
	}
	// The rows of a dropped range look unchanged, while their successors change elsewhere.
	return db.spanChanged(ctx, span{asBytes(droppedPrefix), asBytes(droppedEnd)}, w, func(row *kv.Row) (bool, error) {
		if !drops(row.Key, spans) {
			return false, nil
		}
		return isChange(row)
	})
}

// drops reports whether key is the record of a dropped range that overlaps one of the spans.
func drops(key []byte, spans []span) bool {
	dropped, ok := droppedSpan(key)
	return ok && slices.ContainsFunc(spans, func(sp span) bool { return before(sp.lo, dropped.hi) && before(dropped.lo, sp.hi) })
}

func (db *DB) spanChanged(ctx context.Context, sp span, w kv.Window, isChange func(*kv.Row) (bool, error)) (bool, error) {
	if sp.isPoint() {
		row, err := db.store.Get(ctx, sp.lo, w)
		if err != nil || row.Lock == nil && row.Commit <= w.Since {
			return false, err
		}
		suspect := row
		suspect.Key = sp.lo
		return isChange(&suspect)
	}
	c := db.store.Scan(ctx, kv.Range{Lo: sp.lo, Hi: sp.hi, Filter: kv.Changed, Window: w})
	defer c.Close()
	for row := c.Next(); row != nil; row = c.Next() {
		if changed, err := isChange(row); changed || err != nil {
			return changed, err
		}
	}
	return false, c.Err()
}

// validate is the check of Serializable: it returns ErrConflict if the transaction's reads would
// differ at commit. A lock other than the transaction's own, named by start, may commit before
// then, so it counts as a change unless it is known to have failed.
func (t *Txn) validate(ctx context.Context, start, commit oracle.Timestamp) error {
	window := kv.Window{Since: t.snapshot, At: commit}
	changed, err := t.db.anyChanged(ctx, t.reads.spans, window, func(row *kv.Row) (bool, error) {
		return row.Commit > window.Since || row.Lock.Start != start, nil
	})
	if changed {
		return t.db.conflict()
	}
	return err
}

func (db *DB) conflict() error {
	db.counters.conflicts.Add(1)
	return ErrConflict
}
