package etcd

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
)

// FuzzCell checks that no key or value crashes the decoders of cells, and that what they accept
// survives being encoded.
func FuzzCell(f *testing.F) {
	encode := func(m *kv.Mutation) (cell, value []byte) {
		key, value := layout("").cell(m)
		return []byte(key[1:]), value
	}
	var seeds kv.Batch
	key := []byte("a\x00\x01b")
	seeds.PutWrite(key, kv.Write{Start: 3, Commit: 5, Value: []byte("v")})
	seeds.PutLock(key, &kv.Lock{Start: 7, Primary: key, Value: []byte("w")})
	seeds.PutStamp(key, kv.RolledBack, 9)
	seeds.DeleteLock(key)
	for i := range seeds {
		cell, value := encode(&seeds[i])
		f.Add(cell, value)
	}
	f.Fuzz(func(t *testing.T, cell, value []byte) {
		var first, second kv.Batch
		if err := decodeCell(&first, cell, value); err != nil {
			require.ErrorIs(t, err, kv.ErrCorrupt)
			return
		}
		cell, value = encode(&first[0])
		require.NoError(t, decodeCell(&second, cell, value))
		require.Equal(t, first, second)
	})
}
