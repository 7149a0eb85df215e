package txn_test

import (
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/txn"
)

func storeOn(t testing.TB, files vfs.FS) *pebble.Store {
	store, err := pebble.Open(pebble.Options{Dir: "data", FS: files})
	require.NoError(t, err)
	return store
}

func TestReadersNeitherSeeNorAwaitAnUnsyncedCommit(t *testing.T) {
	var holding atomic.Bool
	reached, release := make(chan struct{}), make(chan struct{})
	files := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") && holding.Swap(false) {
			close(reached)
			<-release
		}
		return nil
	}))
	var clock clock
	f := fixture{T: t, db: openOn(t, storeOn(t, files), txn.Config{Clock: clock.now})}
	f.commit("a=1")
	tx, done := f.begin(), make(chan error)
	f.write(tx, "a=2")
	holding.Store(true)
	go func() { done <- tx.Commit(ctx) }()
	<-reached
	for applied := false; !applied; {
		row, err := f.db.Store().Get(ctx, []byte("a"), kv.AsOf(kv.MaxTimestamp))
		require.NoError(t, err)
		applied = string(row.Value) == "2"
	}
	require.Equal(t, "a=1", f.committed())
	close(release)
	require.NoError(t, <-done)
	require.Equal(t, "a=2", f.committed())
}

func TestSequence(t *testing.T) {
	files := vfs.NewCrashableMem()
	f := fixture{T: t, db: openOn(t, storeOn(t, files), txn.Config{})}
	crash := func() {
		files = files.CrashClone(vfs.CrashCloneCfg{})
		f.db = openOn(t, storeOn(t, files), txn.Config{})
	}
	sequence := func() *txn.Sequence { return f.db.Sequence([]byte("s")) }
	next := func(n uint64) uint64 {
		first, err := sequence().Next(ctx, n)
		require.NoError(t, err)
		return first
	}
	require.Equal(t, []uint64{1, 4}, []uint64{next(3), next(1)})
	require.NoError(t, f.db.Close())
	crash()
	require.EqualValues(t, 5, next(1))
	crash()
	require.Greater(t, next(1), uint64(5))

	require.NoError(t, sequence().Observe(ctx, 1e6))
	require.EqualValues(t, 1e6+1, next(1))
	crash()
	require.Greater(t, next(1), uint64(1e6+1))
	require.NoError(t, sequence().Observe(ctx, 2e6))
	f.commit("row=2000000")
	crash()
	require.Greater(t, next(1), uint64(2e6))

	require.NoError(t, sequence().Reset(ctx, math.MaxUint64))
	peeked, err := sequence().Peek(ctx)
	require.NoError(t, err)
	require.Equal(t, []uint64{math.MaxUint64, math.MaxUint64}, []uint64{peeked, next(1)})
	_, err = sequence().Next(ctx, 1)
	require.ErrorIs(t, err, txn.ErrExhausted)
}
