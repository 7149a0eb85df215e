package table

import (
	"bytes"
	"context"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/txn"
)

// maxFaults bounds what Verify reports of one table.
const maxFaults = 20

// Verify describes the places where a table's rows, their keys and its indexes disagree.
func Verify(ctx context.Context, view txn.Reader, def *catalog.Table) (faults []string, err error) {
	v := verifier{Editor: Editor{Layout: LayoutOf(def)}, ctx: ctx, view: view, found: make([]int, len(def.Indexes))}
	decoder, row := v.RowDecoder(nil), make(sql.Row, len(def.Columns))
	err = each(ctx, view, v.prefix, func(key, record []byte) error {
		if err := decoder.Decode(record, row); err != nil {
			v.report("the row at key %x cannot be read: %v", key, err)
			return nil
		}
		return v.checkRow(key, row)
	})
	for i := 0; i < len(v.indexes) && err == nil; i++ {
		entries := 0
		err = each(ctx, view, v.indexes[i].prefix, func(_, _ []byte) error { entries++; return nil })
		if entries > v.found[i] {
			v.report("index %s has %d entries that belong to no row", v.indexes[i].Name, entries-v.found[i])
		}
	}
	return v.faults, err
}

type verifier struct {
	Editor
	ctx  context.Context
	view txn.Reader
	// found counts, by index, the entries that rows account for.
	found  []int
	faults []string
}

func (v *verifier) report(format string, args ...any) {
	if len(v.faults) < maxFaults {
		v.faults = append(v.faults, fmt.Sprintf(format, args...))
	}
}

func (v *verifier) checkRow(rowKey []byte, row sql.Row) (err error) {
	if want, _ := v.appendParts(v.prefix, v.Table.Primary, row); !v.Keyless() && !bytes.Equal(want, rowKey) {
		v.report("the row at key %x has another primary key", rowKey)
	}
	for i := range v.indexes {
		index := &v.indexes[i]
		if v.stored, err = v.appendEntry(v.stored[:0], index, rowKey, row); err != nil {
			return err
		}
		err := v.eachEntryKey(index, rowKey, row, func(key []byte, _ bool) error {
			entry, found, err := v.view.Get(v.ctx, key)
			if found {
				v.found[i]++
			}
			if err == nil && !found {
				v.report("index %s lacks the entry of the row at key %x", index.Name, rowKey)
			} else if err == nil && !bytes.Equal(entry, v.stored) {
				v.report("index %s has a wrong entry for the row at key %x", index.Name, rowKey)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
