package backup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/txn"
	"github.com/percodb/percodb/txn/backup"
)

var ctx = context.Background()

func newStore(t testing.TB) kv.Store {
	store, err := pebble.OpenMemory()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

func open(t testing.TB, store kv.Store, cfg txn.Config) *txn.DB {
	db, err := txn.Open(store, cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// sample has rows on both sides of a dropped range, and a sequence in each.
func sample(t testing.TB, rows int) (*txn.DB, []byte) {
	db := open(t, newStore(t), txn.Config{})
	require.NoError(t, db.Update(ctx, func(tx *txn.Txn) (err error) {
		for _, table := range []string{"a", "b", "c"} {
			for i := range rows {
				err = errors.Join(err, tx.Put(ctx, fmt.Append(nil, table, i), bytes.Repeat([]byte(table), i)))
			}
			err = errors.Join(err, db.Sequence([]byte(table)).Observe(ctx, 41))
		}
		return errors.Join(err, tx.DropRange([]byte("b"), []byte("c")))
	}))
	var file bytes.Buffer
	require.NoError(t, backup.Write(ctx, db, &file))
	return db, file.Bytes()
}

func TestRestoreGivesTheSnapshotBack(t *testing.T) {
	const rows = 5000
	original, file := sample(t, rows)
	store := newStore(t)
	summary, err := backup.Restore(ctx, store, bytes.NewReader(file))
	require.NoError(t, err)
	require.EqualValues(t, 2*rows, summary.Rows)

	db := open(t, store, txn.Config{Clock: func() time.Time { return time.Now().Add(-time.Hour) }})
	now, err := db.Now(ctx)
	require.NoError(t, err)
	require.Greater(t, now, summary.Snapshot)
	require.NoError(t, db.Update(ctx, func(tx *txn.Txn) error {
		for key, want := range map[string]string{"a0": "", "a3": "aaa", "c2": "cc", "b1": "missing"} {
			value, found, err := tx.Get(ctx, []byte(key))
			require.NoError(t, err)
			require.True(t, found && string(value) == want || !found && want == "missing", key)
		}
		return nil
	}))
	for key, want := range map[string]uint64{"a": 42, "b": 1} {
		next, err := db.Sequence([]byte(key)).Next(ctx, 1)
		require.NoError(t, err)
		require.Equal(t, want, next)
	}

	_, err = backup.Restore(ctx, original.Store(), bytes.NewReader(file))
	require.ErrorIs(t, err, txn.ErrNotEmpty)
}

func TestDamageIsRefused(t *testing.T) {
	_, file := sample(t, 20)
	whole, err := backup.Verify(ctx, bytes.NewReader(file))
	require.NoError(t, err)
	refused := func(damaged []byte) bool {
		_, err := backup.Verify(ctx, bytes.NewReader(damaged))
		return errors.Is(err, backup.ErrDamaged) || errors.Is(err, backup.ErrFormat)
	}
	require.True(t, refused(append(bytes.Clone(file), 'x')))
	for i := range file {
		require.True(t, refused(file[:i]), "cut at %d", i)
		flipped := bytes.Clone(file)
		if flipped[i] ^= 0x10; !refused(flipped) {
			// Some bits of zstd's headers carry nothing.
			summary, err := backup.Verify(ctx, bytes.NewReader(flipped))
			require.NoError(t, err)
			require.Equal(t, whole, summary)
			require.Less(t, i, 24)
		}
	}
}

func TestUnfinishedRestoreCannotBeOpened(t *testing.T) {
	_, file := sample(t, 2000)
	store := newStore(t)
	_, err := backup.Restore(ctx, store, bytes.NewReader(file[:len(file)-2]))
	require.ErrorIs(t, err, backup.ErrDamaged)
	_, err = txn.Open(store, txn.Config{})
	require.ErrorIs(t, err, txn.ErrPartialImport)
}

func FuzzEntries(f *testing.F) {
	f.Add([]byte("b\x01r\x01a\x00r\x01b\x02xys\x01a\x07e"))
	f.Add([]byte("b\x01r\xff\xff\xff\xff\xff\xff\xff\xff\x7f"))
	compressor, err := zstd.NewWriter(nil)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, entries []byte) {
		summary, err := backup.Verify(ctx, bytes.NewReader(compressor.EncodeAll(entries, []byte("percodb backup 1\n"))))
		if err != nil {
			require.ErrorIs(t, err, backup.ErrDamaged)
			return
		}
		require.EqualValues(t, 'e', entries[len(entries)-1])
		require.LessOrEqual(t, int(summary.Rows), len(entries)/3)
	})
}
