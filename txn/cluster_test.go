package txn_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv/etcd"
	"github.com/percodb/percodb/kv/etcd/etcdtest"
	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

func node(t *testing.T, opts etcd.Options, cfg txn.Config) fixture {
	return fixture{T: t, db: openOn(t, etcdtest.Join(t, opts), cfg)}
}

// onCluster returns a fixture whose transactions take turns on two nodes.
func onCluster(t *testing.T) fixture {
	opts := etcdtest.Start(t, 1).NewDatabase()
	f, turn := node(t, opts, txn.Config{}), 0
	nodes := []*txn.DB{f.db, node(t, opts, txn.Config{}).db}
	f.nextNode = func() *txn.DB {
		turn++
		return nodes[turn%2]
	}
	return f
}

func TestTimestampsAndSequencesIncreaseAcrossNodes(t *testing.T) {
	opts := etcdtest.Start(t, 1).NewDatabase()
	slow := txn.Config{Clock: func() time.Time { return time.Now().Add(-time.Hour) }}
	nodes := []fixture{node(t, opts, txn.Config{}), node(t, opts, slow)}
	var mu sync.Mutex
	var times []oracle.Timestamp
	var values []uint64
	var wg sync.WaitGroup
	for worker := range 6 {
		wg.Go(func() {
			for db := nodes[worker%2].db; ; {
				mu.Lock()
				count, before := len(times), slices.Max(append(times, 0))
				mu.Unlock()
				if count >= 200 {
					return
				}
				ts, err := db.Now(ctx)
				assert.Greater(t, ts, before)
				value, err2 := db.Sequence([]byte("s")).Next(ctx, 1)
				assert.NoError(t, errors.Join(err, err2))
				mu.Lock()
				times, values = append(times, ts), append(values, value)
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	slices.Sort(times)
	slices.Sort(values)
	require.Equal(t, len(times), len(slices.Compact(times)))
	require.EqualValues(t, len(values), values[len(values)-1])

	require.NoError(t, nodes[0].db.Sequence([]byte("s")).Observe(ctx, 5000))
	nodes[0].commit("row=5000")
	value, err := nodes[1].db.Sequence([]byte("s")).Next(ctx, 1)
	require.NoError(t, err)
	require.EqualValues(t, 5001, value)
}

func TestGCRespectsOtherNodesSnapshots(t *testing.T) {
	opts, cfg := etcdtest.Start(t, 1).NewDatabase(), txn.Config{GCLifeTime: time.Nanosecond, ManualGC: true}
	collector, other := node(t, opts, cfg), node(t, opts, cfg)
	collector.commit("a=1")
	collector.commit("a=2")
	reader := other.begin()
	other.read(reader, "a")
	collector.commit("a=3")
	collectsDownTo := func(versions string) {
		require.Eventually(t, func() bool {
			collector.collect()
			return len(collector.versions()) <= len(versions)
		}, 20*time.Second, 100*time.Millisecond)
		require.Equal(t, versions, collector.versions())
	}
	collectsDownTo("aa")
	require.Equal(t, "2", other.read(reader, "a"))
	reader.Rollback()
	collectsDownTo("a")
}

func TestLocksOfANodeThatIsCutOffEndWithItsLease(t *testing.T) {
	cluster := etcdtest.Start(t, 1)
	opts, relay := cluster.NewDatabase(), cluster.NewRelay(t)
	survivor := node(t, opts, txn.Config{})
	opts.Endpoints, opts.LeaseTTL = relay.Endpoints, 2*time.Second
	lost := node(t, opts, txn.Config{OnError: func(error) {}})
	stranded := lost.begin()
	lost.write(stranded, "a=1", "b=1")
	relay.Cut()
	done := make(chan error)
	go func() { done <- stranded.Commit(ctx) }()

	survivor.commit("a=2")
	relay.Mend()
	require.Error(t, <-done)
	require.Equal(t, "a=2", survivor.committed())
}

func TestStatementTakesItsLaterLocksTogether(t *testing.T) {
	f := onCluster(t)
	tx, runs := f.begin(), 0
	err := tx.Statement(ctx, func() error {
		for i := range 300 {
			if err := tx.Insert(ctx, fmt.Appendf(nil, "r%03d", i), nil); err != nil {
				return err
			}
		}
		if runs++; runs == 1 {
			require.Len(t, f.db.Locks(), 1)
			f.commit("r200=rival")
		}
		return nil
	})
	require.ErrorIs(t, err, txn.ErrExists)
	require.Len(t, f.db.Locks(), 300)
	require.NoError(t, tx.Commit(ctx))
	require.Equal(t, "r200=rival", f.committed())
}
