// Package kvtest checks that a store keeps the contract of package kv, and has a store that keeps
// no more than that.
package kvtest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
)

// Run runs the conformance suite. open returns an empty store, and closes it when the test ends.
// steps is the length of the randomized part.
func Run(t *testing.T, steps int, open func(*testing.T) kv.Store) {
	for name, test := range map[string]func(*testing.T, kv.Store){
		"an update is atomic":              testAtomicUpdate,
		"a failed update leaves a prefix":  testFailedUpdate,
		"an update takes many large rows":  testLargeUpdate,
		"a read sees each finished update": testReadsAreCurrent,
		"removed versions are gone":        testRemoval,
		"records":                          testRecords,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("agrees with a model, seed ", seed), func(t *testing.T) { testModel(t, open(t), seed, steps) })
	}
}

var (
	ctx    = context.Background()
	newest = kv.Window{At: kv.MaxTimestamp}
)

func update(s kv.Store, key []byte, fill func(row *kv.Row, b *kv.Batch)) error {
	return s.Update(ctx, [][]byte{key}, kv.Buffered, func(_ int, row *kv.Row, b *kv.Batch) error {
		fill(row, b)
		return nil
	})
}

func numberedKeys(n int) (keys [][]byte) {
	for i := range n {
		keys = append(keys, fmt.Appendf(nil, "k%05d", i))
	}
	return keys
}

func scanKeys(t *testing.T, s kv.Store, r kv.Range) (keys [][]byte) {
	for row, err := range kv.Rows(s.Scan(ctx, r)) {
		require.NoError(t, err)
		keys = append(keys, append([]byte{}, row.Key...))
	}
	return keys
}

func testAtomicUpdate(t *testing.T, s kv.Store) {
	const workers, rounds = 4, 20
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for range rounds {
				assert.NoError(t, update(s, []byte("n"), func(row *kv.Row, b *kv.Batch) {
					b.PutWrite(row.Key, kv.Write{Commit: row.Commit + 1})
				}))
				_, err := kv.UpdateNumber(ctx, s, "n", func(n uint64) (uint64, error) { return n + 1, nil })
				assert.NoError(t, err)
			}
		})
	}
	wg.Wait()
	row, err := s.Get(ctx, []byte("n"), newest)
	require.NoError(t, err)
	require.EqualValues(t, workers*rounds, row.Commit)
	n, err := kv.LoadNumber[uint64](ctx, s, "n")
	require.NoError(t, err)
	require.EqualValues(t, workers*rounds, n)
}

func testFailedUpdate(t *testing.T, s kv.Store) {
	keys, refusal := numberedKeys(300), errors.New("refused")
	err := s.Update(ctx, keys, kv.Synced, func(i int, row *kv.Row, b *kv.Batch) error {
		if b.PutWrite(row.Key, kv.Write{Commit: 1}); i == 250 {
			return refusal
		}
		return nil
	})
	require.ErrorIs(t, err, refusal)
	written := scanKeys(t, s, kv.Range{Hi: []byte("l"), Window: newest})
	require.LessOrEqual(t, len(written), 250)
	for i, key := range written {
		require.Equal(t, keys[i], key)
	}
}

func testLargeUpdate(t *testing.T, s kv.Store) {
	keys := numberedKeys(600)
	value := func(i int) []byte { return fmt.Appendf(nil, "%*d", 1+i%100/99*300_000, i) }
	require.NoError(t, s.Update(ctx, keys, kv.Synced, func(i int, row *kv.Row, b *kv.Batch) error {
		b.PutWrite(row.Key, kv.Write{Commit: 1, Value: value(i)})
		return nil
	}))
	i := len(keys)
	for row, err := range kv.Rows(s.Scan(ctx, kv.Range{Hi: []byte("l"), Reverse: true, Window: newest})) {
		require.NoError(t, err)
		i--
		require.True(t, string(value(i)) == string(row.Value), "row %d", i)
	}
	require.Zero(t, i)
}

// testReadsAreCurrent has writers read their own rows back, while all of them fill the same caches.
func testReadsAreCurrent(t *testing.T, s kv.Store) {
	const workers = 4
	keys := numberedKeys(400)
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			for i := len(keys) - 1 - w; i >= 0; i -= workers {
				assert.NoError(t, update(s, keys[i], func(row *kv.Row, b *kv.Batch) { b.PutWrite(row.Key, kv.Write{Commit: 7}) }))
				_, err := s.Get(ctx, keys[max(i-2*workers, 0)], newest)
				assert.NoError(t, err)
				row, err := s.Get(ctx, keys[i], newest)
				assert.NoError(t, err)
				assert.True(t, row.Live(), "%s", keys[i])
			}
		})
	}
	wg.Wait()
	require.Equal(t, keys, scanKeys(t, s, kv.Range{Hi: []byte("l"), Window: newest}))
}

func testRemoval(t *testing.T, s kv.Store) {
	keys := numberedKeys(4)
	for _, key := range keys {
		for commit := range kv.Timestamp(3) {
			require.NoError(t, update(s, key, func(row *kv.Row, b *kv.Batch) {
				b.PutWrite(key, kv.Write{Commit: commit + 1})
				b.PutStamp(key, kv.SharedAt, 9)
			}))
		}
	}
	everything := kv.Range{Hi: []byte("l"), Window: newest}
	require.Equal(t, keys, scanKeys(t, s, everything))
	require.NoError(t, s.DeleteRange(ctx, keys[1], keys[2]))
	require.Equal(t, [][]byte{keys[0], keys[2], keys[3]}, scanKeys(t, s, everything))
	require.NoError(t, update(s, keys[2], func(row *kv.Row, b *kv.Batch) { b.DeleteWrite(row.Key, 2) }))
	require.NoError(t, update(s, keys[3], func(row *kv.Row, b *kv.Batch) {
		for commit := range kv.Timestamp(3) {
			b.DeleteWrite(row.Key, commit+1)
		}
		b.DeleteStamp(row.Key, kv.SharedAt)
	}))
	everything.Filter = kv.All
	require.Equal(t, [][]byte{keys[0], keys[2]}, scanKeys(t, s, everything))
	var history []string
	require.NoError(t, s.History(ctx, nil, []byte("l"), func(key []byte, w kv.Write) bool {
		history = append(history, fmt.Sprintf("%s@%d", key, w.Commit))
		return true
	}))
	require.Equal(t, []string{"k00000@3", "k00000@2", "k00000@1", "k00002@3", "k00002@1"}, history)
}

func testRecords(t *testing.T, s kv.Store) {
	set := func(name string, value []byte) {
		require.NoError(t, s.UpdateRecord(ctx, name, kv.Synced, func([]byte) ([]byte, error) { return value, nil }))
	}
	for _, name := range []string{"a", "a/1", "a/\x00", "a/\xff", "a/gone", "b"} {
		set(name, []byte(name))
	}
	set("a/gone", nil)
	refusal := errors.New("refused")
	require.ErrorIs(t, s.UpdateRecord(ctx, "a/1", kv.Synced, func([]byte) ([]byte, error) { return nil, refusal }), refusal)

	records, err := s.Records(ctx, "a/")
	require.NoError(t, err)
	require.Equal(t, map[string][]byte{"a/1": []byte("a/1"), "a/\x00": []byte("a/\x00"), "a/\xff": []byte("a/\xff")}, records)
	missing, err := s.Record(ctx, "a/gone")
	require.NoError(t, err)
	require.Nil(t, missing)
	require.Empty(t, scanKeys(t, s, kv.Range{Hi: []byte("\xff\xff\xff\xff"), Filter: kv.All, Window: newest}))
}
