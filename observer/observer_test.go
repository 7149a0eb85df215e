package observer_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv/etcd/etcdtest"
	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/txn"
)

func TestChangesCollapseAndOutliveGCAndThePool(t *testing.T) {
	f := setUp(t, 0)
	f.set(1, "updated", 1)
	f.set(1, "deleted", 2)
	f.set(1, "restored", 3)
	f.observe(1, f.log(9))
	for _, n := range []int{5, 0, 6} {
		for _, key := range []string{"updated", "deleted", "restored", "inserted", "fleeting"} {
			f.set(1, key, n)
		}
	}
	f.update(func(t *txn.Txn) error {
		return errors.Join(f.put(t, 1, "deleted", 7), f.put(t, 1, "deleted", 0), f.put(t, 1, "restored", 3), f.put(t, 1, "fleeting", 0))
	})
	abandoned := f.db.Begin(txn.Options{})
	require.NoError(t, f.put(abandoned, 1, "rolled back", 1))
	abandoned.Rollback()
	require.False(t, f.wait(0))
	require.EqualValues(t, 5, f.status().Pending)

	f.pool.Close()
	require.NoError(t, f.db.CollectGarbage(ctx))
	f = f.another(0)
	f.drain()
	require.Equal(t, rows{"updated:1>6": 1, "deleted:2>": 1, "inserted:>6": 1}, f.rows(9))
	require.Equal(t, observer.Status{Source: 1, Runs: 3}, f.status())
}

func TestObserverStartsFromItsCreationOrFromNothing(t *testing.T) {
	f := setUp(t, 0)
	f.observe(1, f.log(7))
	f.set(1, "a", 1)
	f.set(1, "b", 1)
	f.observe(1, f.log(8))
	f.set(1, "a", 2)
	f.observe(1, f.log(9))
	f.update(func(t *txn.Txn) error {
		return errors.Join(f.pool.Create(ctx, t, 1), f.pool.Backfill(ctx, t, 1, 3, []byte("a")), f.pool.Backfill(ctx, t, 1, 3, []byte("b")))
	})
	f.set(1, "a", 3)
	f.drain()
	require.Equal(t, rows{"a:>3": 1, "b:>1": 1}, f.rows(7))
	require.Equal(t, rows{"a:1>3": 1}, f.rows(8))
	require.Equal(t, rows{"a:>3": 1, "b:>1": 1}, f.rows(9))
}

func TestFailingRowStepsAsideAndHeals(t *testing.T) {
	f := setUp(t, 2)
	var mended atomic.Bool
	f.observe(1, f.total(9, "sum"))
	f.observe(1, func(_ context.Context, _ *txn.Txn, c observer.Change) error {
		if number(c.New) == 13 {
			panic("planted")
		} else if number(c.New) == 666 && !mended.Load() {
			return errors.New("unlucky")
		}
		return nil
	})
	f.update(func(t *txn.Txn) error {
		return errors.Join(f.put(t, 1, "a", 1), f.put(t, 1, "b", 13), f.put(t, 1, "c", 666), f.put(t, 1, "d", 2))
	})
	f.eventually(func() bool { all := f.failures(); return len(all) == 2 && all[0].Attempts > 1 && all[1].Attempts > 1 })
	require.Equal(t, rows{"sum": 3}, f.rows(9), "the first observer's write is undone with the second's")
	require.False(t, f.wait(time.Millisecond))

	f.set(1, "b", 10)
	f.eventually(func() bool { return len(f.failures()) == 1 })
	failure := f.failures()[0]
	require.Equal(t, "c unlucky 2", fmt.Sprintf("%s %s %d", failure.Key, failure.Error, failure.Observer))

	f.pool.Close()
	mended.Store(true)
	f = f.another(1)
	require.True(t, f.wait(time.Minute))
	require.Equal(t, rows{"sum": 679}, f.rows(9))
	require.Zero(t, f.status().Failing)
}

func TestBlockedRunStepsAside(t *testing.T) {
	f := setUp(t, 1)
	f.observe(1, func(_ context.Context, t *txn.Txn, c observer.Change) error {
		return f.put(t, 9, string(c.Key), number(c.New))
	})
	client := f.db.Begin(txn.Options{})
	require.NoError(t, f.put(client, 9, "a", 5))
	f.set(1, "a", 1)
	f.set(1, "b", 2)
	f.eventually(func() bool { return f.rows(9)["b"] == 2 })
	require.NoError(t, client.Commit(ctx))
	f.drain()
	require.Equal(t, rows{"a": 1, "b": 2}, f.rows(9))
}

func TestEndlessChainIsStopped(t *testing.T) {
	f := setUp(t, 2)
	f.observe(1, func(_ context.Context, t *txn.Txn, c observer.Change) error {
		if n := number(c.New); n > 0 {
			return f.put(t, 1, string(c.Key), n+1)
		}
		return nil
	})
	f.observe(1, f.total(9, "sum"))
	f.set(1, "a", 1)
	require.True(t, f.wait(time.Minute))
	require.Equal(t, rows{"a": 21}, f.rows(1))
	require.Len(t, f.failures(), 1)
	require.True(t, f.failures()[0].Stopped)

	f.set(1, "a", -4)
	f.drain()
	require.Empty(t, f.failures())
	require.Equal(t, rows{"sum": -4}, f.rows(9))
}

func TestWaitEndsWhileOthersKeepWriting(t *testing.T) {
	f := setUp(t, 2)
	f.observe(1, func(_ context.Context, t *txn.Txn, c observer.Change) error {
		return f.change(t, 1, string(c.Key), func(n int) int { return n + n%2 })
	})
	var done atomic.Bool
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() {
			for !done.Load() {
				f.update(func(t *txn.Txn) error { return f.change(t, 1, "hot", func(n int) int { return (n + 1) | 1 }) })
			}
		})
	}
	defer writers.Wait()
	defer done.Store(true)
	f.eventually(func() bool { return f.rows(1)["hot"] > 100 })
	for range 10 {
		require.True(t, f.wait(30*time.Second))
	}
	require.Empty(t, f.failures())
}

func TestPausingWaitsForTheRunInFlight(t *testing.T) {
	f := setUp(t, 1)
	started, proceed := make(chan struct{}), make(chan struct{})
	f.observe(1, func(_ context.Context, t *txn.Txn, _ observer.Change) error {
		close(started)
		<-proceed
		return f.put(t, 9, "ran", 1)
	})
	f.set(1, "a", 1)
	<-started
	brief, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	defer cancel()
	f.pool.SetWorkers(0)
	require.ErrorIs(t, f.pool.Settle(brief, time.Minute), context.DeadlineExceeded)
	close(proceed)
	f.pause()
	require.Equal(t, rows{"ran": 1}, f.rows(9))
}

func TestPausingCancelsAnEndlessRun(t *testing.T) {
	f := setUp(t, 1)
	started := make(chan struct{})
	f.observe(1, func(ctx context.Context, _ *txn.Txn, _ observer.Change) error {
		close(started)
		<-ctx.Done()
		return errors.New("interrupted")
	})
	f.set(1, "a", 1)
	<-started
	f.pool.SetWorkers(0)
	require.NoError(t, f.pool.Settle(ctx, time.Millisecond))
	require.EqualValues(t, 1, f.status().Pending)
	require.Empty(t, f.failures())
}

func TestBacklogIsTakenInBatches(t *testing.T) {
	const count = 20_000
	f := setUp(t, 0)
	f.observe(1, f.total(2, "sum"))
	f.observe(2, f.log(9))
	f.update(func(t *txn.Txn) (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = f.put(t, 1, strconv.Itoa(i), 1)
		}
		return err
	})
	f.drain()
	require.Equal(t, rows{"sum": count}, f.rows(2))
	require.Less(t, len(f.rows(9)), count/10, "the total is stored once a batch")
}

func TestRowWithMoreMarksThanABatchHolds(t *testing.T) {
	f := setUp(t, 0)
	f.set(1, "a", 1)
	f.observe(1, f.log(9))
	f.set(1, "a", 2)
	for i := range 30 {
		f.update(func(t *txn.Txn) error {
			return errors.Join(t.Put(ctx, []byte("1/a"), []byte(strconv.Itoa(i))), f.pool.Notify(ctx, t, 1, 1, []byte("a"), make([]byte, 1<<20)))
		})
	}
	f.drain()
	require.Equal(t, rows{"a:1>29": 1}, f.rows(9))
}

func TestDroppingTakesTheBacklogAndFailures(t *testing.T) {
	f := setUp(t, 1)
	f.observe(1, f.total(9, "sum"))
	f.observe(1, func(context.Context, *txn.Txn, observer.Change) error { return errors.New("broken") })
	f.set(1, "a", 5)
	f.eventually(func() bool { return len(f.failures()) == 1 })
	f.pause()
	f.observers[1] = f.observers[1][:1]
	f.update(func(t *txn.Txn) error { return f.pool.Retain(ctx, t, 1, []observer.ID{1}) })
	require.Empty(t, f.failures())
	f.drain()
	require.Equal(t, rows{"sum": 5}, f.rows(9))

	f.set(1, "a", 6)
	f.update(func(t *txn.Txn) error { return f.pool.Drop(ctx, t, 1) })
	require.True(t, f.wait(0))
	f.drain()
	require.Equal(t, rows{"sum": 5}, f.rows(9))
}

func TestRacingPoolsRunEachChangeOnce(t *testing.T) {
	f := setUp(t, 3)
	race(f, f.another(3), 1500)
}

func TestNodesRunEachChangeOnce(t *testing.T) {
	opts, shared := etcdtest.Start(t, 1).NewDatabase(), &program{}
	a, b := open(t, etcdtest.Join(t, opts), shared, 2), open(t, etcdtest.Join(t, opts), shared, 2)
	race(a, b, 60)

	a.pause()
	before := a.rows(9)["sum"]
	a.set(1, "left to the other node", 7)
	require.True(t, a.wait(time.Minute))
	require.Equal(t, before+7, a.rows(9)["sum"])
}

// race writes through two pools, whose observers sum the rows by group and then the groups.
func race(a, b *fixture, writes int) {
	a.observe(1, func(ctx context.Context, t *txn.Txn, c observer.Change) error {
		f := a
		if b.pool.Runs(t) {
			f = b
		}
		return f.total(2, string(c.Key[:1]))(ctx, t, c)
	})
	a.observe(2, a.total(9, "sum"))
	var writers sync.WaitGroup
	for i, f := range []*fixture{a, b, a, b} {
		writers.Go(func() {
			dice := rand.New(rand.NewPCG(uint64(i), 0))
			for range writes {
				f.set(1, strconv.Itoa(dice.IntN(50)), dice.IntN(5))
			}
		})
	}
	writers.Wait()
	require.True(a, a.wait(time.Minute))
	sum := 0
	for _, n := range a.rows(1) {
		sum += n
	}
	require.Equal(a, rows{"sum": sum}, a.rows(9))
}
