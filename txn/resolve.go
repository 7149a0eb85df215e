package txn

import (
	"context"
	"errors"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// maxDoubts bounds how often a write is repeated because its outcome is unknown.
const maxDoubts = 5

// outcome is what a primary says of its transaction.
type outcome struct {
	decided   bool
	commit    oracle.Timestamp // If decided; zero means rolled back.
	minCommit oracle.Timestamp // If not.
}

// outcomes remembers, by start, what a reader has learnt, so that it asks once for many rows.
type outcomes map[oracle.Timestamp]outcome

// question is what to do with a transaction that is still undecided.
type question struct {
	abort bool             // Roll it back, even if its lock has not expired.
	past  oracle.Timestamp // Make it commit after this, if it allows.
}

func lockedBy(row *kv.Row, start oracle.Timestamp) bool {
	return row.Lock != nil && row.Lock.Start == start
}

// settle replaces a locked row by what a reader at the given time must see. It does not wait for a
// live transaction, but makes it commit later. The row's key stays as it is.
func (t *Txn) settle(ctx context.Context, row *kv.Row, at oracle.Timestamp) error {
	var pause backoff
	for row.Lock != nil && row.Lock.Start <= at {
		start := row.Lock.Start
		o := t.outcomes[start]
		if !o.decided && o.minCommit <= at {
			var err error
			if o, err = t.db.inquire(ctx, row.Lock, at); err != nil {
				return err
			}
			if t.outcomes == nil || len(t.outcomes) > maxPooledEntries {
				t.outcomes = make(outcomes)
			}
			t.outcomes[start] = o
		}
		switch {
		case !o.decided && o.minCommit > at:
			return nil
		case !o.decided:
			if err := pause.wait(ctx); err != nil {
				return err
			}
			continue
		}
		if err := t.db.resolve(ctx, row.Key, start, o); err != nil {
			return err
		}
		// Only the row itself can be trusted now: GC may have rolled it forward since it was read,
		// and then removed the primary's record, which looks like a rollback.
		fresh, err := t.db.store.Get(ctx, row.Key, kv.Window{At: at})
		if err != nil {
			return err
		}
		row.Lock, row.Write = fresh.Lock, fresh.Write
	}
	return nil
}

// outwait returns when the transaction that prewrote a row has been decided, and the lock is gone.
func (db *DB) outwait(ctx context.Context, key []byte, l *kv.Lock, timeout time.Duration) error {
	var pause backoff
	for began := time.Now(); ; {
		o, err := db.inquire(ctx, l, 0)
		switch {
		case err != nil:
			return err
		case o.decided:
			return db.resolve(ctx, key, l.Start, o)
		case timeout >= 0 && time.Since(began) > timeout:
			return ErrLockTimeout
		}
		if err := pause.wait(ctx); err != nil {
			return err
		}
	}
}

// inquire asks about the transaction that left a lock, and rolls it back if its process has gone.
func (db *DB) inquire(ctx context.Context, l *kv.Lock, past oracle.Timestamp) (o outcome, err error) {
	err = repeatInDoubt(ctx, func() (err error) {
		o, err = db.askPrimary(ctx, l.Primary, l.Start, question{abort: !db.peers.alive(l.Node), past: past})
		return err
	})
	return o, definite(err)
}

// askPrimary reads, and if need be decides, a transaction's outcome, in one atomic step on its primary.
func (db *DB) askPrimary(ctx context.Context, primary []byte, start oracle.Timestamp, q question) (o outcome, err error) {
	err = db.store.Update(ctx, [][]byte{primary}, kv.Buffered, func(_ int, row *kv.Row, b *kv.Batch) (err error) {
		if l := row.Lock; lockedBy(row, start) && !q.abort && l.Expires >= db.wallClock() {
			if o = (outcome{minCommit: l.MinCommit}); q.past != 0 && q.past >= l.MinCommit && !l.Firm {
				pushed := *l
				pushed.MinCommit, o.minCommit = q.past+1, q.past+1
				b.PutLock(primary, &pushed)
			}
			return nil
		}
		o = outcome{decided: true}
		if lockedBy(row, start) {
			b.DeleteLock(primary)
		} else if o.commit, err = db.findCommit(ctx, row, start); err != nil || o.commit != 0 {
			return err
		}
		// The rollback record keeps a late or repeated prewrite from reviving the transaction.
		if row.Stamps[kv.RolledBack] < start {
			b.PutStamp(primary, kv.RolledBack, start)
		}
		return nil
	})
	return o, err
}

// findCommit returns when the transaction named by start wrote a row, or zero.
func (db *DB) findCommit(ctx context.Context, row *kv.Row, start oracle.Timestamp) (commit oracle.Timestamp, err error) {
	if row.Start == start {
		return row.Commit, nil
	}
	if row.Commit > start {
		err = db.store.History(ctx, row.Key, kv.Successor(row.Key), func(_ []byte, w kv.Write) bool {
			if w.Start == start {
				commit = w.Commit
			}
			return commit == 0 && w.Commit > start
		})
	}
	return commit, err
}

// resolve rolls another transaction's lock forward or back.
func (db *DB) resolve(ctx context.Context, key []byte, start oracle.Timestamp, o outcome) error {
	db.counters.locksResolved.Add(1)
	return db.finishLocks(ctx, [][]byte{key}, start, o.commit)
}

func (db *DB) finishLocks(ctx context.Context, keys [][]byte, start, commit oracle.Timestamp) error {
	return db.updateSurely(ctx, keys, func(_ int, row *kv.Row, b *kv.Batch) error {
		finishLock(row, b, start, commit)
		return nil
	})
}

// finishLock turns a transaction's lock into a write, or removes it if commit is zero.
// It is idempotent: the owner and any resolver may all call it.
func finishLock(row *kv.Row, b *kv.Batch, start, commit oracle.Timestamp) {
	if !lockedBy(row, start) {
		return
	}
	if commit != 0 {
		b.PutWrite(row.Key, kv.Write{Commit: commit, Start: start, Deleted: row.Lock.Deleted, Value: row.Lock.Value})
	}
	b.DeleteLock(row.Key)
}

// updateSurely runs an idempotent step that decides no transaction's outcome.
func (db *DB) updateSurely(ctx context.Context, keys [][]byte, step kv.Step) error {
	return definite(repeatInDoubt(ctx, func() error { return db.store.Update(ctx, keys, kv.Buffered, step) }))
}

// repeatInDoubt repeats an idempotent write while its outcome is unknown.
func repeatInDoubt(ctx context.Context, write func() error) (err error) {
	var pause backoff
	for range maxDoubts {
		if err = write(); !errors.Is(err, ErrOutcomeUnknown) || pause.wait(ctx) != nil {
			break
		}
	}
	return err
}
