package txn_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

func increment(tx *txn.Txn, key string) error {
	return tx.Statement(ctx, func() error {
		value, _, err := tx.Get(ctx, []byte(key))
		if err != nil {
			return err
		}
		n, _ := strconv.Atoi(string(value))
		return write(tx, fmt.Sprint(key, "=", n+1))
	})
}

func (f fixture) read(tx *txn.Txn, key string) (value string) {
	f.Helper()
	require.NoError(f, tx.Statement(ctx, func() error {
		value = f.get(tx.View(), key)
		return nil
	}))
	return value
}

func TestSnapshotMovesOnlyIfNothingReadHasChanged(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		f.commit("a=1", "n=1")
		unaffected, affected := f.begin(), f.begin()
		f.read(unaffected, "a")
		f.read(affected, "n")
		f.commit("n=5")
		require.Equal(f, "1", f.read(affected, "n"))
		require.ErrorIs(f, increment(affected, "n"), txn.ErrConflict)
		affected.Rollback()
		require.NoError(f, increment(unaffected, "n"))
		require.NoError(f, unaffected.Commit(ctx))
		require.Equal(f, "a=1 n=6", f.committed())
	})
}

func TestOnlyThePartOfARangePassedIsTracked(t *testing.T) {
	for _, c := range []struct {
		reverse   bool
		change    string
		conflicts bool
	}{
		{false, "b=1", true}, {false, "-c", true}, {false, "c\x00=1", false}, {false, "a=1", false},
		{true, "f=1", true}, {true, "e=2", true}, {true, "d=1", false}, {true, "g=1", false},
	} {
		f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{})}
		f.commit("c=1", "e=1")
		tx := f.begin()
		it := tx.View().Scan(ctx, []byte("b"), []byte("g"), c.reverse)
		require.True(t, it.Next())
		it.Close()
		f.commit(c.change)
		require.Equal(t, c.conflicts, errors.Is(tx.Refresh(ctx), txn.ErrConflict), "%+v", c)
	}
}

func TestManyReadsAreStillTracked(t *testing.T) {
	f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{})}
	tx := f.begin()
	for i := range 80_000 {
		f.get(tx.View(), fmt.Sprintf("%c%06d", "ac"[i%2], i))
	}
	f.commit("b=1")
	require.NoError(t, tx.Refresh(ctx), "merging joined separate tables")
	f.get(tx.View(), "b")
	f.commit("b=2")
	require.ErrorIs(t, tx.Refresh(ctx), txn.ErrConflict, "a read between the merged ranges was lost")

	tx = f.begin()
	for i := range 80_000 {
		f.get(tx.View(), fmt.Sprintf("a%06d", i*7919%80_000))
	}
	f.commit("a007919=1")
	require.ErrorIs(t, tx.Refresh(ctx), txn.ErrConflict)
}

func TestDroppingARangeChangesItForItsReaders(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		f.commit("t1=1", "u1=1")
		reader, other, dropper := f.begin(), f.begin(), f.begin()
		f.read(reader, "t1")
		f.read(other, "u1")
		require.NoError(f, dropper.DropRange([]byte("t"), []byte("u")))
		require.NoError(f, dropper.Commit(ctx))
		require.ErrorIs(f, reader.Refresh(ctx), txn.ErrConflict)
		require.NoError(f, other.Refresh(ctx))
	})
}

func TestSnapshotLifeTime(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		f.commit("a=1")
		unused, pinned, each := f.begin(), f.begin(), f.begin(txn.Options{Isolation: txn.ReadCommitted})
		require.NoError(f, unused.Statement(ctx, func() error {
			f.get(unused.View().Untracked(), "a")
			return nil
		}))
		_, err := pinned.Pin(ctx)
		require.NoError(f, err)
		f.read(each, "a")
		f.commit("a=2")
		require.Equal(f, "2 1 2", f.read(unused, "a")+" "+f.read(pinned, "a")+" "+f.read(each, "a"))
		f.commit("a=3")
		require.NoError(f, increment(each, "a"))
	})
}

func TestInsertSeesTheNewestCommit(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		f.commit("old=1")
		tx := f.begin()
		require.Empty(f, f.read(tx, "new"))
		f.commit("new=1")
		require.ErrorIs(f, tx.Insert(ctx, []byte("new"), nil), txn.ErrExists)
		f.write(tx, "-old")
		require.NoError(f, tx.Insert(ctx, []byte("old"), []byte("2")))
		require.ErrorIs(f, tx.Insert(ctx, []byte("old"), nil), txn.ErrExists)
		require.NoError(f, tx.Commit(ctx))
		require.Equal(f, "new=1 old=2", f.committed())
	})
}

// A child's insert share-locks its parent. The parent's deleter, with an older snapshot, must see the child.
func TestLockedRowMakesAnOlderWriterRefresh(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		f.commit("parent=1")
		deleter, sibling, inserter := f.begin(), f.begin(), f.begin()
		f.read(deleter, "parent")
		f.read(sibling, "child")
		require.NoError(f, inserter.Lock(ctx, []byte("parent"), txn.Shared, txn.Block))
		f.write(inserter, "child=1")
		require.NoError(f, inserter.Commit(ctx))

		require.NoError(f, sibling.Lock(ctx, []byte("parent"), txn.Shared, txn.Block), "shared stamps conflicted")
		sibling.Rollback()
		f.write(deleter, "-parent")
		require.Equal(f, "1", f.read(deleter, "child"))
	})
}

func TestSerializableRefusesAPhantom(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		opts := txn.Options{Isolation: txn.Serializable}
		first, second, reader := f.begin(opts), f.begin(opts), f.begin(opts)
		require.Empty(f, f.all(first.View())+f.all(second.View())+f.all(reader.View()))
		f.write(first, "a=1")
		f.write(second, "b=1")
		require.NoError(f, first.Commit(ctx))
		require.ErrorIs(f, second.Commit(ctx), txn.ErrConflict)
		require.NoError(f, reader.Commit(ctx))
		require.Equal(f, "a=1", f.committed())
	})
}

func TestHotRowNeitherFailsNorLosesAnIncrement(t *testing.T) {
	for _, opts := range []txn.Options{{}, {TwoPhase: true}, {Isolation: txn.ReadCommitted}, {Isolation: txn.Serializable}} {
		f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{})}
		var wg sync.WaitGroup
		for client := range 64 {
			wg.Go(func() {
				for range 20 {
					tx := f.db.Begin(opts)
					assert.NoError(t, errors.Join(increment(tx, fmt.Sprint("own", client)), increment(tx, "hot"), tx.Commit(ctx)))
				}
			})
		}
		wg.Wait()
		require.Equal(t, "1280", f.read(f.begin(), "hot"))
	}
}

func TestLongStatementOutlastsBusyWriters(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		const rows = 50
		key := func(i int) string { return fmt.Sprintf("r%02d", i) }
		tx, runs := f.begin(), 0
		require.NoError(f, tx.Statement(ctx, func() error {
			runs++
			for i := range rows {
				f.get(tx.View(), key(i))
				// Every row but the first changes just before the statement locks it, if it can.
				if rival := f.begin(); i > 0 && rival.Lock(ctx, []byte(key(i)), txn.Exclusive, txn.NoWait) == nil {
					require.NoError(f, errors.Join(increment(rival, key(i)), rival.Commit(ctx)))
				}
				if err := increment(tx, key(i)); err != nil {
					return err
				}
			}
			return nil
		}))
		require.NoError(f, tx.Commit(ctx))
		require.Equal(f, 3, runs)
		require.Equal(f, rows-1, strings.Count(f.committed(), "=2"))
	})
}

func TestStatementsNestAndUndo(t *testing.T) {
	eachProtocol(t, func(f fixture) {
		tx, refusal, ran := f.begin(), errors.New("refused"), ""
		require.NoError(f, tx.Statement(ctx, func() error {
			f.write(tx, "outer=1")
			tx.AfterCommit(func(oracle.Timestamp) { ran += "outer" })
			require.ErrorIs(f, tx.Statement(ctx, func() error {
				f.write(tx, "inner=1", "-outer")
				tx.AfterCommit(func(oracle.Timestamp) { ran += "inner" })
				return refusal
			}), refusal)
			return nil
		}))
		require.Panics(f, func() {
			_ = tx.Statement(ctx, func() error { panic(write(tx, "panicked=1")) })
		})
		require.NoError(f, tx.Commit(ctx))
		require.Equal(f, "outer=1 outer", f.committed()+" "+ran)
		require.ErrorIs(f, write(tx, "late=1"), txn.ErrFinished)
		require.ErrorIs(f, write(f.begin(txn.Options{ReadOnly: true}), "a=1"), txn.ErrReadOnly)
		require.ErrorIs(f, write(f.begin(), "\xff\xffa=1"), txn.ErrReservedKey)
	})
}

// TestOwnWritesAgreeWithAModel mixes writes, savepoints and scans that stay open across later writes.
func TestOwnWritesAgreeWithAModel(t *testing.T) {
	for _, spillSize := range []int{0, 1, 3000} {
		f := fixture{T: t, db: openOn(t, memoryStore(t), txn.Config{SpillSize: spillSize})}
		r := rand.New(rand.NewPCG(uint64(spillSize), 0))
		key := func() string { return strconv.Itoa(r.IntN(60)) }
		model := map[string]string{}
		spell := func(lo, hi string, reverse bool) (rows []string) {
			for _, k := range slices.Sorted(maps.Keys(model)) {
				if lo <= k && k < hi {
					rows = append(rows, k+"="+model[k])
				}
			}
			if reverse {
				slices.Reverse(rows)
			}
			return rows
		}
		change := func(tx *txn.Txn) {
			if k := key(); r.IntN(3) == 0 {
				f.write(tx, "-"+k)
				delete(model, k)
			} else if model[k] = key(); r.IntN(2) == 0 {
				f.write(tx, k+"="+model[k])
			} else {
				require.NoError(t, tx.PutBlind([]byte(k), []byte(model[k])))
			}
		}
		for range 4 {
			tx := f.begin()
			marks, states := []txn.Mark{tx.Mark()}, []map[string]string{maps.Clone(model)}
			for range 200 {
				switch n := r.IntN(20); {
				case n < 2:
					marks, states = append(marks, tx.Mark()), append(states, maps.Clone(model))
				case n < 3:
					i := r.IntN(len(marks))
					require.NoError(t, tx.RollbackTo(marks[i]))
					marks, states, model = marks[:i+1], states[:i+1], maps.Clone(states[i])
				case n < 6:
					lo, hi, reverse := key(), key(), r.IntN(2) == 0
					var got []string
					want, it := spell(lo, hi, reverse), tx.View().Scan(ctx, []byte(lo), []byte(hi), reverse)
					for change(tx); it.Next(); change(tx) {
						got = append(got, fmt.Sprintf("%s=%s", it.Key(), it.Value()))
					}
					require.NoError(t, it.Err())
					require.Equal(t, want, got)
				default:
					change(tx)
					k := key()
					require.Equal(t, model[k], f.get(tx.View(), k))
				}
			}
			require.NoError(t, tx.Commit(ctx))
			require.Equal(t, strings.Join(spell("", "z", false), " "), f.committed())
		}
	}
}
