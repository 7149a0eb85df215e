package txn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

const (
	// One call to the store takes at most chunkRows rows, and stops growing at chunkBytes.
	chunkRows  = 512
	chunkBytes = 512 << 10

	// pushesBeforeFirm is how often readers may move a commit before they have to wait for it.
	pushesBeforeFirm = 2
	// maxStarts bounds the new starts of a commit whose primary bears a later rollback record.
	maxStarts = 3
	// decisionTimeout bounds the search for the outcome of a commit while the store is failing.
	decisionTimeout = 15 * time.Second
)

var (
	errRolledBack = errors.New("another transaction rolled this one back")
	errPushed     = errors.New("a reader has passed the commit timestamp")
)

// committer is one attempt at a two-phase commit:
//
//  1. prewrite: lock each written row, in key order. The first is the primary.
//  2. Take the commit timestamp, validate if Serializable, and stamp the rows that were only locked.
//  3. Turn the primary's lock into a write. This is the commit point.
//  4. Do the same for the secondaries. Whoever meets one first does it instead; see resolve.go.
//
// Key order means that two prewrites never wait for each other.
type committer struct {
	t       *Txn
	db      *DB
	start   oracle.Timestamp
	primary []byte
	// hasLockedOnly is set once the transaction is known to have rows that were only locked.
	hasLockedOnly bool
}

func (t *Txn) commitInTwoPhases(ctx context.Context) (oracle.Timestamp, error) {
	// A snapshot holds GC back from the records that decide this commit.
	_, err := t.ensureSnapshot(ctx)
	if err == nil {
		err = t.db.storeObservations(ctx)
	}
	if err == nil && t.mustValidate() {
		err = t.Refresh(ctx)
	}
	if err != nil {
		return 0, err
	}
	for range maxStarts {
		c := &committer{t: t, db: t.db}
		if commit, err := c.run(ctx); !errors.Is(err, errRolledBack) {
			return commit, err
		}
	}
	return 0, t.db.conflict()
}

func (c *committer) run(ctx context.Context) (commit oracle.Timestamp, err error) {
	if c.start, err = c.db.timeline.next(ctx); err != nil {
		return 0, definite(err)
	}
	heart := c.newHeartbeat()
	defer heart.stop()
	err = c.prewrite(ctx, heart)
	for pushes := 0; err == nil; pushes++ {
		if commit, err = c.prepare(ctx); err != nil {
			break
		}
		if err = c.commitRows(context.WithoutCancel(ctx), commit, pushes >= pushesBeforeFirm); err == nil {
			c.db.counters.twoPhaseCommits.Add(1)
			return commit, nil
		} else if errors.Is(err, ErrOutcomeUnknown) {
			return 0, err
		} else if errors.Is(err, errPushed) {
			err = nil
		}
	}
	c.rollBack(context.WithoutCancel(ctx))
	return 0, definite(err)
}

// definite is for an error before the commit point, where a write in doubt leaves the outcome in none.
func definite(err error) error {
	if errors.Is(err, ErrOutcomeUnknown) {
		return fmt.Errorf("the store failed: %v", err)
	}
	return err
}

// prepare does all that depends on the commit timestamp, and precedes the commit point.
func (c *committer) prepare(ctx context.Context) (oracle.Timestamp, error) {
	commit, err := c.db.timeline.next(ctx)
	if err == nil && c.t.mustValidate() {
		err = c.t.validate(ctx, c.start, commit)
	}
	if err != nil {
		return 0, err
	}
	// If the commit then fails, a stamp costs others no more than a refresh.
	for ch, err := range chunks(c.lockedOnly(ctx)) {
		if err == nil {
			err = c.db.updateSurely(ctx, ch.keys, func(i int, row *kv.Row, b *kv.Batch) error {
				if s := ch.rows[i].mode.stamp(); row.Stamps[s] < commit {
					b.PutStamp(row.Key, s, commit)
				}
				return nil
			})
		}
		if err != nil {
			return 0, err
		}
	}
	return commit, nil
}

// commitRows passes the commit point, and then commits the secondaries. The store changes rows in
// order, so the first secondaries can travel with the primary.
func (c *committer) commitRows(ctx context.Context, commit oracle.Timestamp, firm bool) error {
	committed := false
	for ch, err := range chunks(c.written(ctx)) {
		if err == nil && !committed {
			err = c.commitPrimary(ctx, ch.keys, commit, firm)
			committed = err == nil
		} else if err == nil {
			err = c.db.finishLocks(ctx, ch.keys, c.start, commit)
		}
		if err != nil && !committed {
			return err
		} else if err != nil {
			c.db.cfg.OnError(fmt.Errorf("a committed transaction left locks for readers to roll forward: %w", err))
			break
		}
	}
	return nil
}

func (c *committer) commitPrimary(ctx context.Context, keys [][]byte, commit oracle.Timestamp, firm bool) error {
	err := c.db.store.Update(ctx, keys, kv.Synced, func(i int, row *kv.Row, b *kv.Batch) error {
		switch {
		case i > 0:
		case !lockedBy(row, c.start):
			return errRolledBack
		case commit < row.Lock.MinCommit:
			return errPushed
		}
		finishLock(row, b, c.start, commit)
		return nil
	})
	if errors.Is(err, errPushed) && firm {
		return cmp.Or(definite(c.amendPrimary(ctx, func(l *kv.Lock) { l.Firm = true })), errPushed)
	}
	if err == nil || errors.Is(err, errPushed) || errors.Is(err, errRolledBack) {
		return err
	}
	// The write may have happened, or may yet. Rolling the primary back settles which.
	switch o, undecided := c.abortPrimary(ctx); {
	case errors.Is(err, kv.ErrFull) && errors.Is(undecided, kv.ErrFull):
		return err // The store has answered the commit, and the primary still needs rolling back.
	case undecided != nil:
		return fmt.Errorf("%w: %v", ErrOutcomeUnknown, undecided)
	case o.commit == 0 && errors.Is(err, ErrOutcomeUnknown):
		return errRolledBack
	case o.commit == 0:
		return err
	}
	return nil // Readers roll forward any of these secondaries that the failure left.
}

func (c *committer) abortPrimary(ctx context.Context) (o outcome, err error) {
	ctx, cancel := context.WithTimeout(ctx, decisionTimeout)
	defer cancel()
	err = repeatInDoubt(ctx, func() (err error) {
		o, err = c.db.askPrimary(ctx, c.primary, c.start, question{abort: true})
		return err
	})
	return o, err
}

// rollBack removes the attempt's locks. Any that it cannot are removed by whoever meets them.
func (c *committer) rollBack(ctx context.Context) {
	if c.primary == nil {
		return
	}
	if _, err := c.abortPrimary(ctx); err != nil {
		return
	}
	for ch, err := range chunks(c.written(ctx)) {
		if err != nil || c.db.finishLocks(ctx, ch.keys, c.start, 0) != nil {
			return
		}
	}
}

// amendPrimary changes the primary's lock, if that is still there.
func (c *committer) amendPrimary(ctx context.Context, change func(*kv.Lock)) error {
	return c.db.updateSurely(ctx, [][]byte{c.primary}, func(_ int, row *kv.Row, b *kv.Batch) error {
		if lockedBy(row, c.start) {
			amended := *row.Lock
			change(&amended)
			b.PutLock(row.Key, &amended)
		}
		return nil
	})
}

// written yields the transaction's writes in key order. An item is valid until the next.
func (c *committer) written(ctx context.Context) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		for it, err := range c.t.writes.items(ctx) {
			if err == nil && it.lockedOnly() {
				c.hasLockedOnly = true
			} else if !yield(it, err) {
				return
			}
		}
	}
}

// lockedOnly yields the rows to stamp. The writes must have been read once.
func (c *committer) lockedOnly(ctx context.Context) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		if !c.hasLockedOnly {
			return
		}
		for it, err := range c.t.writes.items(ctx) {
			if (err != nil || it.lockedOnly()) && !yield(it, err) {
				return
			}
		}
	}
}

// chunk is the rows of one call to the store.
type chunk struct {
	keys [][]byte
	rows []item
}

func chunks(items iter.Seq2[item, error]) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		var ch chunk
		size := 0
		for it, err := range items {
			if err != nil {
				yield(chunk{}, err)
				return
			}
			it.key, it.w.Value = bytes.Clone(it.key), bytes.Clone(it.w.Value)
			ch.keys, ch.rows = append(ch.keys, it.key), append(ch.rows, it)
			if size += len(it.key) + len(it.w.Value); len(ch.keys) == chunkRows || size >= chunkBytes {
				if !yield(ch, nil) {
					return
				}
				ch, size = chunk{ch.keys[:0], ch.rows[:0]}, 0
			}
		}
		if len(ch.keys) > 0 {
			yield(ch, nil)
		}
	}
}
