package txn_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/txn"
)

var ctx = context.Background()

// clock is a wall clock that moves only when told.
type clock struct{ elapsed atomic.Int64 }

func (c *clock) now() time.Time {
	return time.Unix(1_800_000_000, c.elapsed.Load())
}

func (c *clock) advance(d time.Duration) { c.elapsed.Add(int64(d)) }

func memoryStore(t testing.TB) *pebble.Store {
	store, err := pebble.OpenMemory()
	require.NoError(t, err)
	return store
}

func openOn(t testing.TB, store kv.Store, cfg txn.Config) *txn.DB {
	db, err := txn.Open(store, cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// fixture is a database, and one way of committing to it.
type fixture struct {
	*testing.T
	db       *txn.DB
	twoPhase bool
	nextNode func() *txn.DB // In a cluster, where to begin a transaction that has no Owner.
}

// eachProtocol runs a test with commits in one phase and in two, of small and large transactions, and in a cluster.
func eachProtocol(t *testing.T, test func(f fixture)) {
	run := func(name string, twoPhase bool, cfg txn.Config) {
		t.Run(name, func(t *testing.T) { test(fixture{T: t, db: openOn(t, memoryStore(t), cfg), twoPhase: twoPhase}) })
	}
	run("one phase", false, txn.Config{})
	run("two phases", true, txn.Config{})
	run("staged", false, txn.Config{SpillSize: 1200})
	run("spilled", false, txn.Config{SpillSize: 1})
	run("spilled, in two phases", true, txn.Config{SpillSize: 1})
	t.Run("cluster", func(t *testing.T) { test(onCluster(t)) })
}

// begin starts a transaction that is rolled back when the test ends.
func (f fixture) begin(opts ...txn.Options) *txn.Txn {
	o := append(opts, txn.Options{})[0]
	o.TwoPhase = f.twoPhase
	if f.nextNode != nil && o.Owner == nil {
		f.db = f.nextNode()
	}
	tx := f.db.Begin(o)
	f.Cleanup(tx.Rollback)
	return tx
}

// write applies changes spelt "key=value", or "-key" for a deletion.
func write(tx *txn.Txn, changes ...string) (err error) {
	for _, change := range changes {
		if key, value, ok := strings.Cut(change, "="); ok {
			err = tx.Put(ctx, []byte(key), []byte(value))
		} else {
			err = tx.Delete(ctx, []byte(key[1:]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f fixture) write(tx *txn.Txn, changes ...string) {
	f.Helper()
	require.NoError(f, write(tx, changes...))
}

func (f fixture) commit(changes ...string) {
	f.Helper()
	tx := f.begin()
	f.write(tx, changes...)
	require.NoError(f, tx.Commit(ctx))
}

// get returns "" for a missing row.
func (f fixture) get(r txn.Reader, key string) string {
	f.Helper()
	value, _, err := r.Get(ctx, []byte(key))
	require.NoError(f, err)
	return string(value)
}

// scan spells rows as write takes them. An empty hi is no bound.
func scan(r txn.Reader, lo, hi string, reverse bool) (string, error) {
	var end []byte
	if hi != "" {
		end = []byte(hi)
	}
	var rows []string
	it := r.Scan(ctx, []byte(lo), end, reverse)
	for it.Next() {
		rows = append(rows, fmt.Sprintf("%s=%s", it.Key(), it.Value()))
	}
	return strings.Join(rows, " "), it.Err()
}

func (f fixture) all(r txn.Reader) string {
	f.Helper()
	rows, err := scan(r, "", "", false)
	require.NoError(f, err)
	return rows
}

func (f fixture) committed() string {
	f.Helper()
	tx := f.begin()
	defer tx.Rollback()
	return f.all(tx.View())
}

// blocked starts fn, and returns once it waits for a lock.
func (f fixture) blocked(fn func() error) <-chan error {
	f.Helper()
	waiters := func() (n int) {
		for _, l := range f.db.Locks() {
			if !l.Granted {
				n++
			}
		}
		return n
	}
	before, done := waiters(), make(chan error, 1)
	go func() { done <- fn() }()
	require.Eventually(f, func() bool { return waiters() > before }, 20*time.Second, time.Millisecond)
	return done
}
