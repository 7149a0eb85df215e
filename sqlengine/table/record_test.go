package table_test

import (
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
)

// FuzzRecord checks that no bytes crash the decoder of rows, and that a row it accepts survives being stored.
func FuzzRecord(f *testing.F) {
	layout := table.LayoutOf(&catalog.Table{Slots: 4, Primary: &catalog.Index{}, Columns: []*catalog.Column{
		{Slot: 3, Type: types.Int64}, {Slot: 0, Type: types.LongText}, {Slot: 2, Type: types.LongBlob},
	}})
	for _, row := range []sql.Row{{int64(-7), "text", make([]byte, 200)}, {nil, "", nil}} {
		record, err := layout.AppendRecord(nil, row)
		require.NoError(f, err)
		f.Add(record)
		f.Add(record[:len(record)/2])
	}
	decoder := layout.RowDecoder(nil)
	f.Fuzz(func(t *testing.T, record []byte) {
		layout.AppendRowKey(nil, record)
		row, back := make(sql.Row, 3), make(sql.Row, 3)
		if err := decoder.DecodeCopy(record, row); err != nil {
			require.ErrorIs(t, err, value.ErrCorrupt)
			return
		}
		again, err := layout.AppendRecord(nil, row)
		require.NoError(t, err)
		require.NoError(t, decoder.Decode(again, back))
		require.Equal(t, row, back)
	})
}
