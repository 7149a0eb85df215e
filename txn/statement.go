package txn

import (
	"cmp"
	"context"
	"errors"
)

// maxStatementAttempts bounds a statement's reruns. It keeps its locks, so each has fewer rows to lose.
const maxStatementAttempts = 10_000

// statement is the state of the outermost Statement call.
type statement struct {
	depth   int
	attempt int
	start   Mark
	// doomed means that the statement has passed a changed row, and runs on only to gather locks.
	doomed bool
}

// Mark is a point that a transaction can roll back to.
type Mark struct {
	seq   uint64
	hooks int
}

// Mark returns the present point.
func (t *Txn) Mark() Mark {
	if t.state == nil {
		return Mark{}
	}
	return Mark{seq: t.writes.seq, hooks: len(t.hooks)}
}

// RollbackTo undoes the writes made since a mark. Locks stay, and what was read still counts as read.
func (t *Txn) RollbackTo(m Mark) error {
	if err := t.activate(); err != nil {
		return err
	}
	t.writes.undo(m.seq)
	t.hooks = t.hooks[:min(m.hooks, len(t.hooks))]
	return nil
}

// Statement runs fn, and undoes its writes if it fails. Under ReadCommitted it has a new snapshot.
//
// If fn meets a row that changed after the snapshot, Statement undoes it, refreshes the snapshot and
// runs it again with its locks kept, or returns ErrConflict if what earlier statements read has
// changed. An fn that has written may be run again even after returning nil, so results of
// writing statements are final only when Statement returns.
//
// Calls nest. An inner call only undoes itself on an error, and passes ErrStale up.
// A snapshot that no tracked read, lock or write has used is released at the end.
func (t *Txn) Statement(ctx context.Context, fn func() error) error {
	if err := t.activate(); err != nil {
		return err
	}
	mark := t.Mark()
	if t.statement.depth > 0 {
		return t.run(ctx, mark, fn)
	}
	if t.opts.Isolation == ReadCommitted {
		t.releaseSnapshot()
	}
	t.reads.endStatement() // Of any reads made outside one.
	defer t.endStatement()
	open := len(t.open)
	for attempt := 0; ; attempt++ {
		t.statement = statement{attempt: attempt, start: mark}
		err := t.run(ctx, mark, fn)
		if err == nil || t.finished || !errors.Is(err, ErrStale) {
			return err
		}
		t.closeIterators(open)
		t.reads.forgetStatement()
		if attempt == maxStatementAttempts {
			return t.db.conflict()
		}
		if err := t.Refresh(ctx); err != nil {
			return err
		}
		t.db.counters.retries.Add(1)
	}
}

// run calls fn once, and undoes it unless it succeeds. fn may end the transaction, or panic.
func (t *Txn) run(ctx context.Context, mark Mark, fn func() error) (err error) {
	succeeded := false
	t.statement.depth++
	defer func() {
		if !t.finished {
			t.statement.depth--
			if !succeeded {
				err = cmp.Or(err, t.RollbackTo(mark))
			}
		}
	}()
	err = fn()
	if !t.finished && t.statement.depth == 1 && !endsStatement(err) {
		if failure := t.takeDeferred(ctx); failure != nil {
			err = failure
		} else if t.statement.doomed {
			err = ErrStale
		}
	}
	succeeded = err == nil
	return err
}

// endsStatement is true of the errors that do not come from reading outdated rows.
func endsStatement(err error) bool {
	return errors.Is(err, ErrDeadlock) || errors.Is(err, ErrLockTimeout) ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

func (t *Txn) endStatement() {
	if t.finished {
		return
	}
	t.statement = statement{}
	t.dropDeferred()
	t.trackOpenScans()
	t.reads.endStatement()
	if !t.used || t.opts.Isolation == ReadCommitted && !t.pinned {
		t.releaseSnapshot()
	}
}

// releaseSnapshot lets the next read take a new snapshot, unless a scan is still using this one.
func (t *Txn) releaseSnapshot() {
	if t.snapshot != 0 && len(t.open) == 0 {
		t.setSnapshot(0)
		t.used, t.pinned = false, false
		t.reads.reset()
	}
}
