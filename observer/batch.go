package observer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/txn"
)

const (
	firstBatchRows = 64
	maxBatchRows   = 1024
	// maxBatchBytes bounds a batch's marks, and apart from them its rows.
	maxBatchBytes = 4 << 20
	markOverhead  = 96
	// maxBatchTime is when a batch starts no further run. Clients may be waiting for its locks.
	maxBatchTime = 25 * time.Millisecond
)

// batch is the runs of some rows of one source, in one transaction. So a row that every run
// writes, such as a total, is locked and stored once.
type batch struct {
	pool   *Pool
	source *source
	claims []*claim
	limit  int
	cancel context.CancelFunc
	// refused, if set, is why the first row's run could not commit. It fails without another try.
	refused *runError

	// The rest belongs to one attempt.
	rows []row
	size int
	full bool
	done int
	// cause and observer are those of the latest run, whose row is rows[done] until it ends.
	cause    cause
	observer ID
	cell     []byte
}

// runError is an error that belongs to one row.
type runError struct {
	key      []byte
	observer ID
	error
}

// isRace is true of the errors that mean only that another transaction came first.
func isRace(err error) bool {
	return errors.Is(err, txn.ErrStale) || errors.Is(err, txn.ErrConflict) || errors.Is(err, txn.ErrDeadlock) ||
		errors.Is(err, txn.ErrLockTimeout)
}

// endsBatch is true of the errors that are not the fault of the run that met them.
func endsBatch(ctx context.Context, err error) bool {
	return ctx.Err() != nil || isRace(err) && !errors.Is(err, txn.ErrLockTimeout) ||
		errors.Is(err, kv.ErrUnavailable) || errors.Is(err, kv.ErrExpelled)
}

func (b *batch) execute(ctx context.Context) error {
	ctx, b.cancel = context.WithCancel(ctx)
	defer b.cancel()
	err := b.transact(ctx)
	// These can come at the commit, where only a batch of one shows whose they are.
	if b.done == 1 && b.observer != 0 && (errors.Is(err, txn.ErrTooLarge) || errors.Is(err, txn.ErrLockTimeout)) {
		b.refused = &runError{b.rows[0].key, b.observer, err}
		return b.transact(ctx)
	}
	return err
}

func (b *batch) transact(ctx context.Context) (err error) {
	defer b.pool.recoverInto(&err)
	t := b.pool.db.Begin(txn.Options{Background: true})
	defer t.Rollback()
	b.pool.batches.Store(t, b)
	defer b.pool.batches.Delete(t)
	if err := b.pool.awaitUnpaused(ctx, t); err != nil {
		return err
	}
	t.SetLockTimeout(b.pool.cfg.LockTimeout)
	// As one statement, a batch that meets a changed row starts again with its locks, and so gets further.
	if err := t.Statement(ctx, func() error { return b.attempt(ctx, t) }); err != nil {
		return err
	}
	return t.Commit(ctx)
}

func (b *batch) attempt(ctx context.Context, t *txn.Txn) error {
	b.rows, b.size, b.full, b.done, b.observer = b.rows[:0], 0, false, 0, 0
	var held []*claim
	for _, c := range b.claims {
		if ok, err := c.lock(ctx, t); err != nil {
			return err
		} else if ok {
			held = append(held, c)
		}
	}
	if len(held) == 0 {
		return nil
	}
	// Marks and rows are read at one time, and without the batch's own writes, which leave marks of their own.
	at := t.Snapshot()
	r, err := t.ViewAt(ctx, at)
	for i := 0; i < len(held) && err == nil; i++ {
		err = b.gather(ctx, r, held[i])
	}
	if err != nil || len(b.rows) == 0 {
		return err
	}
	if err := b.handleRows(ctx, t, r); err != nil {
		return err
	}
	for _, left := range b.rows[b.done:] {
		if err := left.claim.stopAt(ctx, r, left.key); err != nil {
			return err
		}
	}
	for _, c := range held {
		if c.ack.at = at; c.changed {
			if err := t.Put(ctx, c.key(acks), c.ack.encode()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batch) handleRows(ctx context.Context, t *txn.Txn, r txn.Reader) error {
	binding, err := b.pool.cfg.Bind(ctx, t, b.source.id)
	if err != nil {
		return err
	}
	if binding.Release != nil {
		defer binding.Release()
	}
	count, err := b.readValues(ctx, r, binding.Prefix)
	for began := time.Now(); err == nil && b.done < count && (b.done == 0 || time.Since(began) < maxBatchTime); b.done++ {
		err = b.handle(ctx, t, &b.rows[b.done], binding.Observers)
	}
	return err
}

// handle runs a row's observers, and replaces its marks by the outcome.
func (b *batch) handle(ctx context.Context, t *txn.Txn, r *row, observers []Observer) error {
	c := r.claim
	c.changed = true
	if r.crowded {
		return b.replaceMarks(t, r, compact(r.marks))
	}
	all := r.marks
	if r.failure != nil {
		all = slices.Concat(r.failure.marks, all)
	} else if len(all) > 1 && all[0].depth > 0 && all[1].depth == 0 && all[1].first == 0 {
		// A chain does not take in a later writer's change, and leaves the row's future to that writer.
		// Else a row that its own observer and a client keep writing would pass an old origin on for
		// ever, and Wait would never return.
		r.marks, r.value, r.overtaken, all, c.more = all[:1], all[1].old, all[1].origin, all[:1], true
	}
	failed := b.refused
	if failed == nil || !bytes.Equal(failed.key, r.key) {
		failed = b.run(ctx, t, r, all, observers)
	}
	if failed != nil && endsBatch(ctx, failed.error) {
		return cmp.Or(ctx.Err(), failed.error)
	}
	if err := b.replaceMarks(t, r, nil); err != nil {
		return err
	}
	if failed != nil {
		return c.fail(t, r, all, failed)
	}
	if r.failure == nil {
		return nil
	}
	c.ack.failing--
	return t.DeleteBlind(c.rowKey(failures, r.key))
}

// run shows a row's net change to each observer. If one fails, the writes of all are undone.
func (b *batch) run(ctx context.Context, t *txn.Txn, r *row, all []mark, observers []Observer) *runError {
	b.cause = all[0].cause
	for _, m := range all[1:] {
		b.cause = b.cause.merge(m.cause)
	}
	b.cause.depth++
	var runs uint64
	err := t.Statement(ctx, func() (err error) {
		defer b.pool.recoverInto(&err)
		for _, o := range observers {
			i := slices.IndexFunc(all, func(m mark) bool { return m.addresses(o.ID) })
			if i < 0 {
				continue
			}
			b.observer = o.ID
			ran, err := b.show(ctx, t, o, Change{Key: r.key, Old: all[i].old, New: r.value})
			if err != nil {
				return err
			} else if ran {
				runs++
			}
		}
		return nil
	})
	if err != nil {
		return &runError{r.key, b.observer, err}
	}
	r.claim.ack.runs += runs
	return nil
}

func (b *batch) show(ctx context.Context, t *txn.Txn, o Observer, c Change) (ran bool, err error) {
	if (c.Old == nil) == (c.New == nil) && bytes.Equal(c.Old, c.New) {
		return false, nil
	}
	if o.Wants != nil {
		if wanted, err := o.Wants(c); !wanted || err != nil {
			return false, err
		}
	}
	if limit := b.pool.maxDepth.Load(); b.cause.depth > limit {
		return false, fmt.Errorf("%w at depth %d", ErrTooDeep, limit)
	}
	return true, o.Run(ctx, t, c)
}

func (p *Pool) recoverInto(err *error) {
	if reason := recover(); reason != nil {
		*err = fmt.Errorf("panic: %v", reason)
		p.report(fmt.Errorf("run an observer: %w\n%s", *err, debug.Stack()))
	}
}

// replaceMarks leaves kept in place of the marks that the batch read.
func (b *batch) replaceMarks(t *txn.Txn, r *row, kept []mark) error {
	for i := range r.marks {
		b.cell = r.marks[i].appendKey(b.cell[:0], r.claim.lane, r.key)
		if err := t.DeleteBlind(b.cell); err != nil {
			return err
		}
	}
	return putMarks(t, r.claim.lane, r.key, kept)
}

func putMarks(t *txn.Txn, l lane, key []byte, all []mark) error {
	for _, m := range all {
		if err := t.PutBlind(m.appendKey(nil, l, key), m.appendValue(nil)); err != nil {
			return err
		}
	}
	return nil
}

// fail sets a row aside, with its marks, where the scans of the lane do not meet it.
func (c *claim) fail(t *txn.Txn, r *row, all []mark, failed *runError) error {
	f := &Failure{
		Observer: failed.observer, Error: failed.Error(), Attempts: 1, At: time.Now(),
		Stopped: errors.Is(failed.error, ErrTooDeep), marks: compact(all),
	}
	if c.ack.failures++; r.failure == nil {
		c.ack.failing++
	} else {
		f.Attempts += r.failure.Attempts
	}
	if !f.Stopped {
		c.retryBy(f.RetryAt())
	}
	return t.PutBlind(c.rowKey(failures, r.key), f.encode())
}
