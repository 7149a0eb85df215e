package txn_test

import (
	"encoding/binary"
	"errors"
	"flag"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/txn"
)

const benchRows = 400_000

var (
	rowValue   = make([]byte, 190)
	versionKey = []byte("version")
)

func rowKey(dst []byte, space byte, n int) []byte {
	return binary.BigEndian.AppendUint64(append(dst[:0], 't', 0, 0, 0, space), uint64(n))
}

func onDisk(t testing.TB, cacheSize int64) *txn.DB {
	store, err := pebble.Open(pebble.Options{Dir: t.TempDir(), CacheSize: cacheSize})
	require.NoError(t, err)
	return openOn(t, store, txn.Config{})
}

func fill(t testing.TB, db *txn.DB, space byte, rows int) {
	var key []byte
	for first := 0; first < rows; first += 1000 {
		require.NoError(t, db.Update(ctx, func(tx *txn.Txn) (err error) {
			for n := first; n < first+1000 && err == nil; n++ {
				key = rowKey(key, space, n)
				err = tx.Insert(ctx, key, rowValue)
			}
			return err
		}))
	}
}

// BenchmarkStatement times autocommit statements shaped like SQL's, from 8 clients on a real disk.
func BenchmarkStatement(b *testing.B) {
	db := onDisk(b, 1<<30)
	fill(b, db, 'r', benchRows)
	var inserted atomic.Int64
	for name, statement := range map[string]func(tx *txn.Txn, key, other []byte) error{
		"point read": func(tx *txn.Txn, key, _ []byte) error {
			_, _, err := tx.Get(ctx, rowKey(key, 'r', rand.IntN(benchRows)))
			return err
		},
		"scan of 100": func(tx *txn.Txn, lo, hi []byte) error {
			n := rand.IntN(benchRows)
			it := tx.View().Scan(ctx, rowKey(lo, 'r', n), rowKey(hi, 'r', n+100), false)
			for it.Next() {
			}
			return it.Err()
		},
		"update": func(tx *txn.Txn, key, entry []byte) error {
			n := rand.IntN(benchRows)
			return errors.Join(tx.Guard(ctx, []byte("guard"), txn.Shared), tx.Put(ctx, rowKey(key, 'r', n), rowValue),
				tx.DeleteBlind(rowKey(entry, 'i', n)), tx.PutBlind(rowKey(entry, 'i', n+1), nil))
		},
		"insert": func(tx *txn.Txn, key, entry []byte) error {
			return errors.Join(tx.Guard(ctx, []byte("guard"), txn.Shared),
				tx.Insert(ctx, rowKey(key, 's', int(inserted.Add(1))), rowValue), tx.PutBlind(rowKey(entry, 'j', rand.Int()), nil))
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(max(8/runtime.GOMAXPROCS(0), 1))
			b.RunParallel(func(pb *testing.PB) {
				key, other := make([]byte, 16), make([]byte, 16)
				for pb.Next() {
					tx := db.Begin(txn.Options{})
					err := tx.Statement(ctx, func() error {
						if _, _, err := tx.View().Untracked().Get(ctx, versionKey); err != nil {
							return err
						}
						return statement(tx, key, other)
					})
					if err := errors.Join(err, tx.Commit(ctx)); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}

// BenchmarkQueueHead times reading the first row of a queue, behind 200,000 that were deleted.
func BenchmarkQueueHead(b *testing.B) {
	const done = 200_000
	db := onDisk(b, 256<<20)
	fill(b, db, 'q', done+1000)
	for first := 0; first < done; first += 1000 {
		require.NoError(b, db.Update(ctx, func(tx *txn.Txn) (err error) {
			for n := first; n < first+1000 && err == nil; n++ {
				err = tx.Delete(ctx, rowKey(nil, 'q', n))
			}
			return err
		}))
	}
	time.Sleep(time.Second)
	fill(b, db, 'r', 1000)
	for b.Loop() {
		tx := db.Begin(txn.Options{})
		require.True(b, tx.View().Scan(ctx, rowKey(nil, 'q', 0), nil, false).Next())
		tx.Rollback()
	}
}

var largeBytes = flag.Int("large", 12<<20, "the bytes that TestLargeTransaction writes")

func TestLargeTransaction(t *testing.T) {
	store, err := pebble.Open(pebble.Options{Dir: t.TempDir(), CacheSize: 256 << 20})
	require.NoError(t, err)
	f := fixture{T: t, db: openOn(t, store, txn.Config{SpillSize: min(*largeBytes/4, txn.DefaultSpillSize)})}
	rows, value, key := *largeBytes/len(rowValue), make([]byte, len(rowValue)), []byte(nil)
	random, began := rand.NewChaCha8([32]byte{}), time.Now()
	tx := f.begin()
	for n := range rows {
		_, _ = random.Read(value[:len(value)/2]) // It never fails.
		if key = rowKey(key, 'r', n); tx.Insert(ctx, key, value) != nil {
			t.Fatal("could not insert row", n)
		}
	}
	require.ErrorIs(t, tx.Insert(ctx, rowKey(nil, 'r', 0), nil), txn.ErrExists)
	require.ErrorIs(t, f.begin().Lock(ctx, rowKey(nil, 'r', 0), txn.Shared, txn.NoWait), txn.ErrLocked)
	f.commit("unrelated=1")
	reader, written := f.begin(), time.Now()
	require.Equal(t, "1", f.read(reader, "unrelated"))
	require.NoError(t, tx.Commit(ctx))
	t.Logf("%d rows written in %v, and committed in %v", rows, written.Sub(began), time.Since(written))

	require.Equal(t, "unrelated=1", f.all(reader.View()))
	count, it := 0, f.begin().View().Scan(ctx, nil, []byte("u"), false)
	for it.Next() {
		count++
	}
	require.NoError(t, it.Err())
	require.Equal(t, rows, count)
}

// BenchmarkHotRow times increments of one row, which gathers a version with each.
func BenchmarkHotRow(b *testing.B) {
	for name, opts := range map[string]txn.Options{"one phase": {}, "two phases": {TwoPhase: true}} {
		b.Run(name, func(b *testing.B) {
			db := openOn(b, memoryStore(b), txn.Config{})
			for b.Loop() {
				tx := db.Begin(opts)
				require.NoError(b, errors.Join(increment(tx, "hot"), tx.Commit(ctx)))
			}
		})
	}
}
