package pebble

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/kvtest"
)

var (
	ctx    = context.Background()
	newest = kv.Window{At: kv.MaxTimestamp}
)

func open(t *testing.T, opts Options) *Store {
	s, err := Open(opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// flushing moves rows into tables now and then, so that reads merge several levels.
type flushing struct {
	*Store
	updates atomic.Int64
}

func (f *flushing) Update(ctx context.Context, keys [][]byte, d kv.Durability, step kv.Step) error {
	if f.updates.Add(1)%50 == 0 {
		if err := f.db.Flush(); err != nil {
			return err
		}
	}
	return f.Store.Update(ctx, keys, d, step)
}

func TestConformance(t *testing.T) {
	for name, cacheSize := range map[string]int64{"large cache": 0, "small cache": 64 << 10} {
		t.Run(name, func(t *testing.T) {
			kvtest.Run(t, 1300, func(t *testing.T) kv.Store {
				return &flushing{Store: open(t, Options{Dir: "data", FS: vfs.NewMem(), CacheSize: cacheSize})}
			})
		})
	}
	t.Run("row by row", func(t *testing.T) {
		kvtest.Run(t, 100, func(t *testing.T) kv.Store {
			return kvtest.RowAtomic{Store: open(t, Options{Dir: "data", FS: vfs.NewMem()})}
		})
	})
}

func TestComparer(t *testing.T) {
	var prefixes, suffixes [][]byte
	for _, key := range []string{"", "\x00", "\x00\x00", "a", "a\x00", "a\x09", "ab", "a very long key", "\xff"} {
		prefixes = append(prefixes, appendPrefix(nil, rowSpace, []byte(key)))
	}
	for _, c := range []column{lockColumn, stampColumn(kv.RolledBack), writeColumn(1), writeColumn(rand.N(kv.MaxTimestamp))} {
		suffixes = append(suffixes, appendCell(nil, nil, c)[2:])
	}
	require.NoError(t, pebble.CheckComparer(comparer, prefixes, suffixes))
}

func TestDirectoryIsChecked(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0o755))
	_, err := Open(Options{Dir: dir, MustExist: true})
	require.ErrorIs(t, err, fs.ErrNotExist)

	s := open(t, Options{Dir: dir})
	info, err := os.Stat(dir)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o700), info.Mode().Perm())
	_, err = Open(Options{Dir: dir})
	require.ErrorIs(t, err, ErrInUse)
	require.NoError(t, s.Close())

	require.NoError(t, os.WriteFile(filepath.Join(dir, formatFile), []byte("percodb format 2\n"), 0o600))
	_, err = Open(Options{Dir: dir})
	require.ErrorIs(t, err, ErrFormat)
	require.ErrorContains(t, err, "format 2")

	foreign := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(foreign, "ibdata1"), nil, 0o600))
	_, err = Open(Options{Dir: foreign})
	require.ErrorIs(t, err, ErrFormat)
	left, err := os.ReadDir(foreign)
	require.NoError(t, err)
	require.Len(t, left, 1)
}

func TestScratchLeavesNothing(t *testing.T) {
	files := vfs.NewCrashableMem()
	s := open(t, Options{Dir: "data", FS: files})
	scratch, err := s.Scratch()
	require.NoError(t, err)
	crashed := files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(0, 0))})
	require.NoError(t, scratch.Close())
	left, err := files.List("data/scratch")
	require.NoError(t, err)
	require.Empty(t, left)

	open(t, Options{Dir: "data", FS: crashed})
	_, err = crashed.Stat("data/scratch")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

// onLogSync returns a file system that calls hook before each sync of Pebble's log.
func onLogSync(hook func() error) vfs.FS {
	return errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if strings.HasSuffix(op.Path, ".log") && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			return hook()
		}
		return nil
	}))
}

func putSynced(s *Store, key string) error {
	return s.Update(ctx, [][]byte{[]byte(key)}, kv.Synced, func(_ int, row *kv.Row, b *kv.Batch) error {
		b.PutWrite(row.Key, kv.Write{Commit: 1})
		return nil
	})
}

func TestFailedSyncStopsTheStore(t *testing.T) {
	var failing atomic.Bool
	var fatal []error
	s, err := Open(Options{Dir: "data", OnFatal: func(err error) { fatal = append(fatal, err) }, FS: onLogSync(func() error {
		if failing.Load() {
			return errorfs.ErrInjected
		}
		return nil
	})})
	require.NoError(t, err)
	require.NoError(t, putSynced(s, "a"))
	failing.Store(true)
	require.ErrorIs(t, putSynced(s, "b"), kv.ErrOutcomeUnknown)
	failing.Store(false)

	_, err = s.Get(ctx, []byte("b"), newest)
	require.Error(t, err, "a write that may not be on disk was read")
	require.ErrorIs(t, putSynced(s, "c"), errorfs.ErrInjected)
	require.Len(t, fatal, 1)
	require.Error(t, s.Close())
}

func TestUpdateIsHiddenUntilSynced(t *testing.T) {
	var holding, synced atomic.Bool
	reached := make(chan struct{})
	s := open(t, Options{Dir: "data", FS: onLogSync(func() error {
		if holding.Swap(false) {
			close(reached)
			time.Sleep(30 * time.Millisecond)
			synced.Store(true)
		}
		return nil
	})})
	holding.Store(true)
	done := make(chan error)
	go func() { done <- putSynced(s, "a") }()
	<-reached
	for live := false; !live; {
		row, err := s.Get(ctx, []byte("a"), newest)
		require.NoError(t, err)
		live = row.Live()
	}
	require.True(t, synced.Load())
	require.NoError(t, <-done)
}

func TestFlippedByteIsFound(t *testing.T) {
	opts := Options{Dir: t.TempDir()}
	s := open(t, opts)
	require.NoError(t, putSynced(s, "a"))
	require.NoError(t, s.Close())
	s = open(t, opts)
	damaged, err := s.VerifyChecksums(ctx)
	require.NoError(t, err)
	require.Empty(t, damaged)
	require.NoError(t, s.Close())

	tables, err := filepath.Glob(filepath.Join(opts.Dir, "*.sst"))
	require.NoError(t, err)
	content, err := os.ReadFile(tables[0])
	require.NoError(t, err)
	content[5] ^= 1
	require.NoError(t, os.WriteFile(tables[0], content, 0o600))
	s = open(t, opts)
	damaged, err = s.VerifyChecksums(ctx)
	require.NoError(t, err)
	require.ErrorContains(t, errors.Join(damaged...), tables[0])
	_, err = s.Get(ctx, []byte("a"), newest)
	require.Error(t, err)
}
