package observer_test

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/txn"
)

var ctx = context.Background()

// fixture is a database whose sources hold numbers. Source n has the prefix "n/".
type fixture struct {
	*testing.T
	db   *txn.DB
	pool *observer.Pool
	*program
}

// program is the observers of each source, which every node shares.
type program struct {
	mu        sync.Mutex
	observers map[observer.SourceID][]observer.Observer
}

func prefix(source observer.SourceID) string { return fmt.Sprint(source, "/") }

func number(value []byte) int {
	n, _ := strconv.Atoi(string(value))
	return n
}

func setUp(t *testing.T, workers int) *fixture {
	store, err := pebble.OpenMemory()
	require.NoError(t, err)
	return open(t, store, &program{}, workers)
}

func open(t *testing.T, store kv.Store, p *program, workers int) *fixture {
	db, err := txn.Open(store, txn.Config{ManualGC: true})
	require.NoError(t, err)
	db.SetGCLifeTime(0)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return (&fixture{T: t, db: db, program: p}).another(workers)
}

// another opens one more pool on the database.
func (f *fixture) another(workers int) *fixture {
	pool, err := observer.Open(f.db, observer.Config{
		Workers: workers, MaxDepth: 20, LockTimeout: 200 * time.Millisecond,
		Bind: func(_ context.Context, _ *txn.Txn, source observer.SourceID) (observer.Binding, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			return observer.Binding{Prefix: []byte(prefix(source)), Observers: f.observers[source]}, nil
		},
		OnError: func(err error) { assert.ErrorContains(f, err, "panic: planted") },
	})
	require.NoError(f, err)
	f.Cleanup(pool.Close)
	return &fixture{f.T, f.db, pool, f.program}
}

type run = func(context.Context, *txn.Txn, observer.Change) error

// observe adds an observer. Those of a source are numbered from 1.
func (f *fixture) observe(source observer.SourceID, fn run) {
	f.update(func(t *txn.Txn) error { return f.pool.Create(ctx, t, source) })
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.observers == nil {
		f.observers = map[observer.SourceID][]observer.Observer{}
	}
	f.observers[source] = append(f.observers[source], observer.Observer{ID: observer.ID(len(f.observers[source]) + 1), Run: fn})
}

func (f *fixture) update(fn func(*txn.Txn) error) { assert.NoError(f, f.db.Update(ctx, fn)) }

// change replaces a row's number, where 0 is no row.
func (f *fixture) change(t *txn.Txn, source observer.SourceID, key string, to func(int) int) error {
	full := []byte(prefix(source) + key)
	old, _, err := t.Get(ctx, full)
	if err != nil {
		return err
	}
	if n := to(number(old)); n == 0 {
		err = t.Delete(ctx, full)
	} else {
		err = t.Put(ctx, full, []byte(strconv.Itoa(n)))
	}
	f.mu.Lock()
	newest := observer.ID(len(f.observers[source]))
	f.mu.Unlock()
	if err != nil || newest == 0 {
		return err
	}
	return f.pool.Notify(ctx, t, source, newest, []byte(key), old)
}

func (f *fixture) put(t *txn.Txn, source observer.SourceID, key string, n int) error {
	return f.change(t, source, key, func(int) int { return n })
}

func (f *fixture) set(source observer.SourceID, key string, n int) {
	f.update(func(t *txn.Txn) error { return f.put(t, source, key, n) })
}

// total returns an observer that keeps a sum in a row of another source.
func (f *fixture) total(source observer.SourceID, key string) run {
	return func(_ context.Context, t *txn.Txn, c observer.Change) error {
		return f.change(t, source, key, func(sum int) int { return sum + number(c.New) - number(c.Old) })
	}
}

// log returns an observer that leaves a row "key:old>new" for each run.
func (f *fixture) log(source observer.SourceID) run {
	return func(_ context.Context, t *txn.Txn, c observer.Change) error {
		return f.change(t, source, fmt.Sprintf("%s:%s>%s", c.Key, c.Old, c.New), func(runs int) int { return runs + 1 })
	}
}

type rows = map[string]int

func (f *fixture) rows(source observer.SourceID) rows {
	t := f.db.Begin(txn.Options{})
	defer t.Rollback()
	all, start := rows{}, prefix(source)
	it := t.View().Scan(ctx, []byte(start), []byte(start+"\xff"), false)
	for it.Next() {
		all[string(it.Key()[len(start):])] = number(it.Value())
	}
	require.NoError(f, it.Err())
	return all
}

func (f *fixture) wait(timeout time.Duration) bool {
	handled, err := f.pool.Wait(ctx, timeout)
	require.NoError(f, err)
	return handled
}

// drain starts workers, waits for them, and pauses.
func (f *fixture) drain() {
	f.pool.SetWorkers(3)
	require.True(f, f.wait(time.Minute), "%v", f.failures())
	f.pause()
}

func (f *fixture) failures() (all []*observer.Failure) {
	require.NoError(f, f.pool.Failures(ctx, func(failure *observer.Failure) error {
		all = append(all, failure)
		return nil
	}))
	return all
}

func (f *fixture) status() observer.Status {
	all, err := f.pool.Status(ctx)
	require.NoError(f, err)
	return all[0]
}

func (f *fixture) eventually(condition func() bool) {
	f.Helper()
	require.Eventually(f, condition, 30*time.Second, time.Millisecond)
}

func (f *fixture) pause() {
	f.pool.SetWorkers(0)
	require.NoError(f, f.pool.Settle(ctx, time.Minute))
}
