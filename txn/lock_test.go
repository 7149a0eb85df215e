package txn_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/txn"
)

func lock(tx *txn.Txn, key string, mode txn.LockMode) func() error {
	return func() error { return tx.Lock(ctx, []byte(key), mode, txn.Block) }
}

func eachLocker(t *testing.T, test func(*testing.T, fixture)) {
	t.Run("alone", func(t *testing.T) { test(t, fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{})}) })
	t.Run("cluster", func(t *testing.T) { test(t, onCluster(t)) })
}

func TestWaitersAreServedInOrder(t *testing.T) { eachLocker(t, testWaitersAreServedInOrder) }

func testWaitersAreServedInOrder(t *testing.T, f fixture) {
	holder, writer, reader := f.begin(), f.begin(), f.begin()
	require.NoError(t, lock(holder, "a", txn.Shared)())
	wrote := f.blocked(lock(writer, "a", txn.Exclusive))
	read := f.blocked(lock(reader, "a", txn.Shared))
	require.NoError(t, lock(holder, "a", txn.Exclusive)(), "an upgrade must pass those who wait for it")
	holder.Rollback()
	require.NoError(t, <-wrote)
	require.Empty(t, read)
	writer.Rollback()
	require.NoError(t, <-read)
	reader.Rollback()
	require.Empty(t, f.db.Locks())
}

func TestWaitsEnd(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		holder, waiter := f.begin(), f.begin()
		f.write(holder, "a=1")
		f.write(waiter, "b=1")
		require.ErrorIs(f, waiter.Lock(ctx, []byte("a"), txn.Shared, txn.NoWait), txn.ErrLocked)

		killable, kill := context.WithCancel(ctx)
		killed := f.blocked(func() error { return waiter.Put(killable, []byte("a"), nil) })
		kill()
		require.ErrorIs(f, <-killed, context.Canceled)

		waiter.SetLockTimeout(time.Millisecond)
		require.ErrorIs(f, write(waiter, "a=2"), txn.ErrLockTimeout)
		require.NoError(f, errors.Join(waiter.Commit(ctx), holder.Commit(ctx)))
		require.Equal(f, "a=1 b=1", f.committed())
	})
}

func TestDeadlockVictim(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		a, b, c := f.begin(), f.begin(), f.begin()
		f.write(a, "a=1")
		f.write(b, "b=1")
		f.write(c, "c=1")
		aWaits, bWaits := f.blocked(lock(a, "b", txn.Shared)), f.blocked(lock(b, "c", txn.Exclusive))
		require.ErrorIs(f, write(c, "a=2"), txn.ErrDeadlock, "the request that closes the cycle loses")
		c.Rollback()
		require.NoError(f, <-bWaits)
		b.Rollback()
		require.NoError(f, <-aWaits)

		worker := f.begin(txn.Options{Background: true})
		f.write(worker, "w=1")
		workerWaits := f.blocked(func() error {
			defer worker.Rollback()
			return write(worker, "a=3")
		})
		f.write(a, "w=2")
		require.ErrorIs(f, <-workerWaits, txn.ErrDeadlock)
	})
}

func TestDeadlockThroughAQueueOrAnUpgrade(t *testing.T) {
	eachLocker(t, testDeadlockThroughAQueueOrAnUpgrade)
}

func testDeadlockThroughAQueueOrAnUpgrade(t *testing.T, f fixture) {
	a, b, ddl := f.begin(), f.begin(), f.begin()
	require.NoError(t, errors.Join(lock(a, "table", txn.Shared)(), lock(b, "row", txn.Exclusive)()))
	ddlWaits := f.blocked(lock(ddl, "table", txn.Exclusive))
	bWaits := f.blocked(lock(b, "table", txn.Shared))
	require.ErrorIs(t, lock(a, "row", txn.Shared)(), txn.ErrDeadlock)
	a.Rollback()
	require.NoError(t, <-ddlWaits)
	ddl.Rollback()
	require.NoError(t, <-bWaits)

	c := f.begin()
	require.NoError(t, lock(c, "table", txn.Shared)())
	bWaits = f.blocked(lock(b, "table", txn.Exclusive))
	require.ErrorIs(t, lock(c, "table", txn.Exclusive)(), txn.ErrDeadlock)
	c.Rollback()
	require.NoError(t, <-bWaits)
}

func TestSessionLocks(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		table, name := []byte("table"), []byte("name")
		one, two := f.db.NewOwner(1), f.db.NewOwner(2)
		require.NoError(f, errors.Join(one.Lock(ctx, table, txn.Frozen, 0), two.Lock(ctx, table, txn.Frozen, 0)))
		two.Unlock(table)
		own, other := f.begin(txn.Options{Owner: one}), f.begin(txn.Options{Owner: two})
		f.write(other, "row=1")
		guarded := f.blocked(func() error { return other.Guard(ctx, table, txn.Shared) })
		require.NoError(f, own.Guard(ctx, table, txn.Shared))
		require.ErrorIs(f, write(own, "row=2"), txn.ErrDeadlock)
		own.Rollback()
		require.Empty(f, guarded)
		one.UnlockAll()
		require.NoError(f, <-guarded)

		require.NoError(f, two.Lock(ctx, name, txn.Exclusive, -1))
		require.ErrorIs(f, one.Lock(ctx, name, txn.Exclusive, 0), txn.ErrLockTimeout)
		holder, held, err := f.db.Holder(ctx, name)
		require.Equal(f, []any{uint64(2), true, nil}, []any{holder, held, err})
		two.Unlock(name)
		_, held, err = f.db.Holder(ctx, name)
		require.Equal(f, []any{false, nil}, []any{held, err})
	})
}

func TestListsShowWhoWaitsForWhom(t *testing.T) {
	f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{})}
	holder, waiter := f.begin(txn.Options{Owner: f.db.NewOwner(7)}), f.begin(txn.Options{Owner: f.db.NewOwner(8)})
	f.write(holder, "a=1")
	waits := f.blocked(lock(waiter, "a", txn.Shared))
	txns := f.db.Transactions()
	require.Len(t, txns, 2)
	require.Equal(t, []uint64{7, 1, 1}, []uint64{txns[0].ConnectionID, txns[0].Writes, txns[0].Locks})
	require.Equal(t, []txn.LockInfo{
		{Key: []byte("a"), Mode: txn.Exclusive, Granted: true, ConnectionID: 7, TxnID: txns[0].ID},
		{Key: []byte("a"), Mode: txn.Shared, ConnectionID: 8, TxnID: txns[1].ID, BlockedBy: 7},
	}, f.db.Locks())
	holder.Rollback()
	require.NoError(t, <-waits)
}

// takeJob deletes the first job that nobody else has locked.
func takeJob(tx *txn.Txn) (found bool, err error) {
	it := tx.View().Scan(ctx, []byte("job"), []byte("joc"), false)
	defer it.Close()
	for it.Next() {
		if err := tx.Lock(ctx, it.Key(), txn.Exclusive, txn.NoWait); !errors.Is(err, txn.ErrLocked) {
			return true, errors.Join(err, tx.Delete(ctx, it.Key()))
		}
	}
	return false, it.Err()
}

func TestQueueHandsOutEachJobOnce(t *testing.T) {
	const jobs = 1000
	for _, twoPhase := range []bool{false, true} {
		f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{}), twoPhase: twoPhase}
		var all []string
		for i := range jobs {
			all = append(all, fmt.Sprintf("job%04d=", i))
		}
		f.commit(all...)
		var taken atomic.Int64
		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() {
				for found := true; found; {
					tx := f.db.Begin(txn.Options{TwoPhase: twoPhase})
					err := tx.Statement(ctx, func() (err error) {
						found, err = takeJob(tx)
						return err
					})
					if found = assert.NoError(t, errors.Join(err, tx.Commit(ctx))) && found; found {
						taken.Add(1)
					}
				}
			})
		}
		wg.Wait()
		require.EqualValues(t, jobs, taken.Load())
		require.Empty(t, f.committed())
	}
}
