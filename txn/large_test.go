package txn_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

// numbered returns n changes that give rows a value.
func numbered(prefix string, n int, value string) (changes []string) {
	for i := range n {
		changes = append(changes, fmt.Sprintf("%s%05d=%s", prefix, i, value))
	}
	return changes
}

// Each of these sizes makes 6,000 rows a commit that is staged from memory, or from scratch space.
var largeSpillSizes = []int{1 << 20, 200 << 10}

func TestLargeTransactionOrdersAnyKeys(t *testing.T) {
	for _, spillSize := range largeSpillSizes {
		f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{SpillSize: spillSize})}
		r, tx, keys := rand.New(rand.NewPCG(1, 2)), f.begin(), map[string]bool{}
		for len(keys) < 6000 {
			key := strings.Repeat("\x00", r.IntN(3)*r.IntN(45))
			for range 1 + r.IntN(7) {
				key += []string{"\x00", "a", "b", "\xfe"}[r.IntN(4)]
			}
			keys[key] = true
			require.NoError(t, tx.PutBlind([]byte(key), nil))
		}
		sorted := slices.Sorted(maps.Keys(keys))
		for i := range 12 {
			lo, hi := 400*i, 400*i+700
			got, err := scan(tx.View(), sorted[lo], sorted[hi], false)
			require.NoError(t, err)
			require.Equal(t, strings.Join(sorted[lo:hi], "= ")+"=", got)
		}
		require.NoError(t, tx.Commit(ctx))
		require.Equal(t, strings.Join(sorted, "= ")+"=", f.committed())
	}
}

func TestPrivateLocksExcludeOthersAndDeadlock(t *testing.T) {
	for _, spillSize := range largeSpillSizes {
		f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{SpillSize: spillSize})}
		large, small := f.begin(), f.begin()
		f.write(large, numbered("a", 3000, "1")...)
		require.NoError(t, lock(large, "shared", txn.Shared)())
		f.write(large, numbered("b", 3000, "1")...)
		for _, key := range []string{"a00000", "a02999", "b02999", "shared"} {
			require.ErrorIs(t, small.Lock(ctx, []byte(key), txn.Exclusive, txn.NoWait), txn.ErrLocked, key)
		}
		require.NoError(t, lock(small, "shared", txn.Shared)())
		f.write(small, "a03000=2")
		waiting := f.blocked(func() error { return write(small, "a02999=2") })
		require.ErrorIs(t, write(large, "a03000=1"), txn.ErrDeadlock)
		require.NoError(t, large.Commit(ctx))
		require.NoError(t, <-waiting)
	}
}

// Small commits go on while a large one is written, which must then land between two of them.
func TestStagedCommitTakesItsPlaceAmongOthers(t *testing.T) {
	var small atomic.Int64
	files := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && strings.Contains(op.Path, "scratch") {
			for seen := small.Load(); small.Load() < seen+2; {
				time.Sleep(time.Millisecond)
			}
		}
		return nil
	}))
	f := fixture{T: t, db: openOn(t, storeOn(t, files), txn.Config{SpillSize: largeSpillSizes[0]})}
	var others sync.WaitGroup
	var stop atomic.Bool
	seen := map[oracle.Timestamp]string{}
	others.Go(func() {
		for ; !stop.Load(); small.Add(1) {
			assert.NoError(t, f.db.Update(ctx, func(tx *txn.Txn) error {
				first, _, _ := tx.Get(ctx, []byte("a00000"))
				last, _, err := tx.Get(ctx, []byte("a05999"))
				assert.Equal(t, first, last)
				seen[tx.Snapshot()] = string(first)
				return errors.Join(err, write(tx, "other=1"))
			}))
		}
	})
	tx := f.begin()
	var commit oracle.Timestamp
	tx.AfterCommit(func(ts oracle.Timestamp) { commit = ts })
	f.write(tx, numbered("a", 6000, "1")...)
	began := oracle.At(time.Now())
	require.NoError(t, tx.Commit(ctx))
	require.WithinRange(t, commit.Time(), began.Time(), time.Now())
	stop.Store(true)
	others.Wait()
	for snapshot, value := range seen {
		require.Equal(t, snapshot >= commit, value == "1")
	}
}

func TestStagedCommitIsAllOrNothingInACrash(t *testing.T) {
	for _, inMemtable := range []string{"a00007=0", "z=0"} {
		files, r := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 2))
		var mu sync.Mutex
		var crashes []*vfs.MemFS
		var committing atomic.Bool
		crash := func(unsynced int) *vfs.MemFS {
			return files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: unsynced, RNG: r})
		}
		watched := errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if mu.Lock(); committing.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
				crashes = append(crashes, crash(50*r.IntN(2)))
			}
			mu.Unlock()
			return nil
		}))
		f := fixture{T: t, db: openOn(t, storeOn(t, watched), txn.Config{SpillSize: largeSpillSizes[0]})}
		f.commit(inMemtable)
		tx := f.begin()
		f.write(tx, slices.Concat(numbered("a", 3000, "1"), numbered("b", 3000, "1"))...)
		committing.Store(true)
		require.NoError(t, tx.Commit(ctx))
		mu.Lock()
		committing.Store(false)
		acknowledged := crash(0)
		mu.Unlock()
		written := func(files vfs.FS) int {
			return strings.Count(fixture{T: t, db: openOn(t, storeOn(t, files), txn.Config{})}.committed(), "=1")
		}
		require.Equal(t, 6000, written(acknowledged))
		require.NotEmpty(t, crashes)
		for _, files := range crashes {
			require.Contains(t, []int{0, 6000}, written(files))
		}
	}
}
