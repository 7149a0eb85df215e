package txn

import (
	"context"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// In a cluster a lock costs a round trip. So once a statement has written, and may therefore be run
// again, it assumes the locks that look free, and takes them all together when it ends. If one of
// their rows turns out to have changed meanwhile, it runs again, now holding them.

// deferredLock is a hold that has not been granted yet.
type deferredLock struct {
	*hold
	entry *entry // Nothing spills in a cluster.
	// The statement relies on the row not having changed after since.
	since oracle.Timestamp
	seen  bool
}

// maxDeferringRuns is how many runs of a statement may defer locks. Later ones must make progress.
const maxDeferringRuns = 2

// deferLock reports whether it has put the request off until the statement's end.
func (t *Txn) deferLock(e *entry, h *hold) bool {
	shared, ok := t.db.locks.(*sharedLocks)
	if !ok || t.statement.depth == 0 || t.statement.attempt >= maxDeferringRuns || t.snapshot == 0 || h.weaker != nil ||
		!t.writes.changedSince(t.statement.start.seq) || !shared.looksFree(&h.request) {
		return false
	}
	t.holds.deferred = append(t.holds.deferred, deferredLock{hold: h, entry: e, since: t.snapshot})
	return true
}

// saw notes the state in which a row was first found, if its lock has just been deferred.
func (hs *holds) saw(e *entry, row *kv.Row) {
	if n := len(hs.deferred); n > 0 && hs.deferred[n-1].hold == e.hold && !hs.deferred[n-1].seen {
		d := &hs.deferred[n-1]
		d.since, d.seen = max(d.since, lastConflict(row, e.mode)), true
	}
}

// takeDeferred takes the deferred locks, and dooms the statement if it was wrong to assume one.
// After an error the statement must be undone.
func (t *Txn) takeDeferred(ctx context.Context) error {
	deferred := t.holds.deferred
	if len(deferred) == 0 {
		return nil
	}
	t.holds.deferred = nil
	requests := make([]*request, len(deferred))
	for i, d := range deferred {
		requests[i] = &d.request
	}
	missing, err := t.db.locks.(*sharedLocks).tryAll(ctx, requests)
	for err == nil && len(missing) > 0 {
		if err = t.acquireWithin(ctx, missing[0], Block); err == nil {
			missing = missing[1:]
		}
	}
	for _, r := range missing {
		t.forgetHold(r)
	}
	for _, d := range deferred {
		if err == nil {
			row, readErr := t.newestSince(ctx, asBytes(d.request.key), d.since)
			if err = readErr; err == nil && lastConflict(&row, d.request.mode) <= d.since {
				continue
			}
			t.statement.doomed = true
		}
		d.entry.checked = false
	}
	return err
}

// dropDeferred forgets the locks that a failed statement assumed and never took.
func (t *Txn) dropDeferred() {
	for _, d := range t.holds.deferred {
		t.forgetHold(&d.request)
	}
	t.holds.deferred = nil
}

// forgetHold keeps an upgrade of the lock, since that was not deferred.
func (t *Txn) forgetHold(r *request) {
	if e := t.writes.entry(asBytes(r.key)); &e.hold.request == r {
		e.hold, e.rowLock = nil, rowLock{}
	}
}
