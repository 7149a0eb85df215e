package catalog

import (
	"encoding/hex"
	"fmt"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/txn"
)

func openDB(t *testing.T) *txn.DB {
	store, err := pebble.OpenMemory()
	require.NoError(t, err)
	db, err := txn.Open(store, txn.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func current(t *testing.T, db *txn.DB, cache *Cache) *Catalog {
	tx := db.Begin(txn.Options{})
	defer tx.Rollback()
	c, err := cache.At(t.Context(), tx.View())
	require.NoError(t, err)
	return c
}

func sampleTable(name string) *Table {
	return &Table{
		ID: 7, Database: "d", Name: name, Slots: 1, Collation: sql.Collation_latin1_bin, Created: time.Unix(1e9, 0).UTC(),
		Columns:     []*Column{{Name: "a", Declared: TypeSpec{Name: "int"}, Type: types.Int32, Fill: []byte{}, Comment: "\xff"}},
		Primary:     &Index{ID: 8, Parts: []Part{{Descending: true}}},
		ForeignKeys: []*ForeignKey{{Name: name + "_fk", ParentDatabase: "d", ParentTable: "t0", OnDelete: SetNull}},
	}
}

func TestReloadDecodesOnlyWhatChanged(t *testing.T) {
	db, cache := openDB(t), NewCache()
	put := func(from, to int) {
		require.NoError(t, db.Update(t.Context(), func(tx *txn.Txn) error {
			for i := from; i < to; i++ {
				require.NoError(t, NewEditor(db, tx).PutTable(t.Context(), sampleTable(fmt.Sprint("t", i))))
			}
			return nil
		}))
	}
	put(0, 300)
	before := current(t, db, cache)
	require.Same(t, before, current(t, db, cache))
	first, _ := before.Table("d", "t0")
	require.Equal(t, sampleTable("t0"), first)

	put(300, 301)
	after := current(t, db, cache)
	require.Same(t, after, cache.Newest())
	require.Len(t, before.Tables("d"), 300)
	require.Len(t, after.Referencing(first), 301)
	for _, old := range before.Tables("d") {
		now, _ := after.Table("d", old.Name)
		require.Same(t, old, now)
	}
}

// The later commit's stamp must come to stand for both transactions' edits,
// though its writer has already read the catalog under that stamp.
func TestConcurrentEditsAreBothSeen(t *testing.T) {
	db, cache, ctx := openDB(t), NewCache(), t.Context()
	first, second := db.Begin(txn.Options{}), db.Begin(txn.Options{})
	require.NoError(t, NewEditor(db, first).PutTable(ctx, sampleTable("a")))
	require.NoError(t, NewEditor(db, second).PutTable(ctx, sampleTable("b")))
	own, err := cache.At(ctx, second.View())
	require.NoError(t, err)
	require.Len(t, own.Tables("d"), 1)
	require.NoError(t, first.Commit(ctx))
	require.NoError(t, second.Commit(ctx))
	require.Len(t, current(t, db, cache).Tables("d"), 2)
}

// A store written by an earlier build must stay readable.
func TestStoredFormIsStable(t *testing.T) {
	value, err := hex.DecodeString("a1655461626c65ae624944076844617461626173654164644e616d65417467436f6c756d6e7381ae644e616d654161684465636c61726564a1644e616d6543696e74684e756c6c61626c65f464536c6f74006446696c6c406744656661756c74406b44656661756c744b696e64006b4f6e5570646174654e6f77f46947656e65726174656440675669727475616cf46d4175746f496e6372656d656e74f469496e76697369626c65f46648696464656ef467436f6d6d656e7441ff675072696d617279a962494408644e616d6540644b696e640065506172747381a366436f6c756d6e0066507265666978006a44657363656e64696e67f566556e69717565f469496e76697369626c65f468496d706c69636974f4655573696e674067436f6d6d656e744067496e6465786573f66b466f726569676e4b65797381a7644e616d6544745f666b67436f6c756d6e73f66e506172656e74446174616261736541646b506172656e745461626c654274306d506172656e74436f6c756d6e73f6684f6e44656c65746503684f6e5570646174650066436865636b73f6685472696767657273f665536c6f74730169436f6c6c6174696f6e182f67436f6d6d656e7440674372656174656454323030312d30392d30395430313a34363a34305a6954656d706f72617279f4")
	require.NoError(t, err)
	definition, err := decode(value)
	require.NoError(t, err)
	require.Equal(t, sampleTable("t"), definition)
	require.Equal(t, "cd\x10r\x01dt", string(GuardKey("d", "t")))
}
