package txn_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

// versions spells one letter for each version in the store: its key's first.
func (f fixture) versions() (letters string) {
	require.NoError(f, f.db.Store().History(ctx, nil, []byte("\xff\xff\xff"), func(key []byte, _ kv.Write) bool {
		letters += string(key[:1])
		return true
	}))
	return letters
}

func (f fixture) now() oracle.Timestamp {
	ts, err := f.db.Now(ctx)
	require.NoError(f, err)
	return ts
}

func (f fixture) collect() { require.NoError(f, f.db.CollectGarbage(ctx)) }

func TestGCKeepsWhatReadersNeed(t *testing.T) {
	var clock clock
	f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{Clock: clock.now, ManualGC: true})}
	f.commit("a=0", "b=0")
	f.commit("a=1")
	past := f.now()
	f.commit("a=2")
	reader, historian := f.begin(), f.begin()
	f.read(reader, "a")
	for range 250 {
		f.commit("a=3", "-b")
	}
	history, err := historian.ViewAt(ctx, past)
	require.NoError(t, err)
	_, err = historian.ViewAt(ctx, past.Add(time.Second))
	require.ErrorIs(t, err, txn.ErrFuture)

	clock.advance(time.Hour)
	f.collect()
	require.Len(t, f.versions(), 503)
	require.Equal(t, "a=1 b=0", f.all(history))
	historian.Rollback()
	_, err = f.begin().ViewAt(ctx, past)
	require.ErrorIs(t, err, txn.ErrTooOld)

	f.collect()
	require.Len(t, f.versions(), 502)
	require.Equal(t, "a=2 b=0", f.all(reader.View()))
	reader.Rollback()
	f.collect()
	require.Equal(t, "a", f.versions())

	f.db.SetGCLifeTime(24 * time.Hour)
	_, err = f.begin().ViewAt(ctx, past)
	require.ErrorIs(t, err, txn.ErrTooOld, "a longer life time revived history")
}

func TestGCRemovesDroppedRanges(t *testing.T) {
	var clock clock
	f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{Clock: clock.now, ManualGC: true})}
	f.commit("s=1", "t1=1", "t2=1", "u=1")
	require.NoError(t, f.db.Sequence([]byte("t")).Observe(ctx, 9))
	require.NoError(t, f.db.Sequence([]byte("u")).Observe(ctx, 9))
	undone, dropper := f.begin(), f.begin()
	require.NoError(t, undone.DropRange([]byte("s"), []byte("t")))
	undone.Rollback()
	require.NoError(t, dropper.DropRange([]byte("t"), []byte("u")))
	require.NoError(t, dropper.Commit(ctx))
	f.collect()
	require.Equal(t, "s=1 t1=1 t2=1 u=1", f.committed())

	clock.advance(time.Hour)
	f.collect()
	require.Equal(t, "s=1 u=1", f.committed())
	require.Equal(t, "su", f.versions())
	for key, want := range map[string]uint64{"t": 1, "u": 10} {
		next, err := f.db.Sequence([]byte(key)).Peek(ctx)
		require.NoError(t, err)
		require.Equal(t, want, next)
	}
}

func TestVersionsLevelOffUnderSteadyUpdates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{})}
		const perLifeTime = 60
		for i := range 5 * perLifeTime {
			f.commit(fmt.Sprint("a=", i))
			time.Sleep(txn.DefaultGCLifeTime / perLifeTime)
			require.LessOrEqual(t, strings.Count(f.versions(), "a"), perLifeTime*3/2)
		}
		time.Sleep(2 * txn.DefaultGCLifeTime)
		require.Equal(t, "a", f.versions())
		passes := f.db.Stats().GCRuns
		time.Sleep(txn.DefaultGCLifeTime)
		require.Equal(t, passes, f.db.Stats().GCRuns, "an idle database was scanned")
	})
}
