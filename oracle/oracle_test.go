package oracle_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/oracle"
)

var ctx = context.Background()

func open(t testing.TB, files vfs.FS, clock func() time.Time) *oracle.Oracle {
	store, err := pebble.Open(pebble.Options{Dir: "data", FS: files})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	o, err := oracle.Open(ctx, store, clock)
	require.NoError(t, err)
	return o
}

func next(t testing.TB, o *oracle.Oracle, n int) oracle.Timestamp {
	ts, err := o.Next(ctx, n)
	assert.NoError(t, err)
	return ts
}

func TestIncreasesAcrossCrashesAndAClockSetBack(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	clock := func() time.Time { return now }
	files := vfs.NewCrashableMem()
	o := open(t, files, clock)
	last := next(t, o, 1)
	require.Equal(t, now, last.Time())
	for _, step := range []time.Duration{0, time.Hour, -24 * time.Hour, 0, time.Millisecond} {
		now = now.Add(step)
		ts := next(t, o, 10)
		require.Greater(t, ts, last)

		files = files.CrashClone(vfs.CrashCloneCfg{})
		o = open(t, files, clock)
		last = next(t, o, 1)
		require.Greater(t, last, ts+9)
		require.WithinDuration(t, ts.Time(), last.Time(), time.Second)
	}
}

func TestFollowsTheClockAfterClose(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	clock := func() time.Time { return now }
	files := vfs.NewCrashableMem()
	o := open(t, files, clock)
	next(t, o, 1)
	require.NoError(t, o.Close(ctx))
	now = now.Add(time.Millisecond)
	require.Equal(t, oracle.At(now), next(t, open(t, files.CrashClone(vfs.CrashCloneCfg{}), clock), 1))
}

func TestConcurrentCallersGetDistinctTimestamps(t *testing.T) {
	o := open(t, vfs.NewMem(), time.Now)
	issued := make([][]oracle.Timestamp, 4)
	var wg sync.WaitGroup
	for i := range issued {
		wg.Go(func() {
			for range 20_000 {
				first := next(t, o, 2)
				issued[i] = append(issued[i], first, first+1)
			}
			assert.True(t, slices.IsSorted(issued[i]))
		})
	}
	wg.Wait()
	all := slices.Concat(issued...)
	slices.Sort(all)
	require.Equal(t, len(all), len(slices.Compact(all)))
}

func BenchmarkNext(b *testing.B) {
	o := open(b, vfs.NewMem(), time.Now)
	for name, n := range map[string]int{"one": 1, "group of 8": 8} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := o.Next(ctx, n); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*n)/b.Elapsed().Seconds(), "timestamps/s")
		})
	}
}
