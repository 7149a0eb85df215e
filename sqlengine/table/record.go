package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/txn"
)

func appendField(dst []byte, typ sql.Type, v any) ([]byte, error) {
	dst = append(dst, 0)
	if v == nil {
		return dst, nil
	}
	start := len(dst)
	dst, err := value.AppendStored(dst, typ, v)
	length := uint64(len(dst)-start) + 1
	if length < 0x80 {
		dst[start-1] = byte(length)
		return dst, err
	}
	var header [binary.MaxVarintLen64]byte
	return slices.Replace(dst, start-1, start, binary.AppendUvarint(header[:0], length)...), err
}

// nextField splits off the first field, which is nil for NULL.
func nextField(data []byte) (field, rest []byte, ok bool) {
	length, n := binary.Uvarint(data)
	switch {
	case n <= 0 || length > uint64(len(data)-n)+1:
		return nil, nil, false
	case length == 0:
		return nil, data[n:], true
	}
	end := n + int(length) - 1
	return data[n:end], data[end:], true
}

// AppendRecord appends the stored form of a row.
func (l *Layout) AppendRecord(dst []byte, row sql.Row) (_ []byte, err error) {
	for _, column := range l.slots {
		if column < 0 {
			dst = append(dst, 0)
		} else if dst, err = appendField(dst, l.Table.Columns[column].Type, row[column]); err != nil {
			return dst, err
		}
	}
	return dst, nil
}

func (l *Layout) appendEntry(dst []byte, index *indexLayout, rowKey []byte, row sql.Row) (_ []byte, err error) {
	rowKey = rowKey[len(l.prefix):]
	dst = append(binary.AppendUvarint(dst, uint64(len(rowKey))+1), rowKey...)
	for _, column := range index.carried {
		if dst, err = appendField(dst, l.Table.Columns[column].Type, row[column]); err != nil {
			return dst, err
		}
	}
	return dst, nil
}

// Decoder reads chosen columns of records or entries into a frame. It is safe to share.
type Decoder struct{ fields []fieldDecoder }

// fieldDecoder passes over its field if decode is nil.
type fieldDecoder struct {
	decode  func([]byte) (any, error)
	slot    int
	aliases bool
	fill    []byte
}

// RowDecoder puts each column of a record in the frame slot that dest gives it,
// or passes over it for -1. With a nil dest the frame is the row.
func (l *Layout) RowDecoder(dest []int) *Decoder { return l.decoder(l.slots, dest) }

// EntryDecoder is RowDecoder for a secondary index's entries. It reports whether they hold all that dest wants.
func (l *Layout) EntryDecoder(index *catalog.Index, dest []int) (d *Decoder, covers bool) {
	carried := l.EntryColumns(index)
	covers = true
	for column, slot := range dest {
		covers = covers && (slot < 0 || slices.Contains(carried, column))
	}
	return l.decoder(append([]int{-1}, carried...), dest), covers
}

func (l *Layout) decoder(columns, dest []int) *Decoder {
	fields, wanted := make([]fieldDecoder, len(columns)), 0
	for i, position := range columns {
		slot := position
		if position >= 0 && dest != nil {
			slot = dest[position]
		}
		if slot >= 0 {
			column := l.Table.Columns[position]
			class := value.ClassOf(column.Type)
			fields[i] = fieldDecoder{value.Decoder(column.Type), slot, !class.IsNumber() && !class.IsTemporal(), column.Fill}
			wanted = i + 1
		}
	}
	return &Decoder{fields[:wanted]}
}

// Decode fills the frame with values that may share memory with stored.
func (d *Decoder) Decode(stored []byte, frame sql.Row) error { return d.decode(stored, frame, false) }

// DecodeCopy fills the frame with values that outlive stored.
func (d *Decoder) DecodeCopy(stored []byte, frame sql.Row) error {
	return d.decode(stored, frame, true)
}

func (d *Decoder) decode(stored []byte, frame sql.Row, own bool) (err error) {
	for i := range d.fields {
		f := &d.fields[i]
		field := f.fill
		if len(stored) > 0 {
			if n := int(stored[0]); n > 0 && n < 0x80 && n <= len(stored) {
				field, stored = stored[1:n], stored[n:]
			} else if long, rest, ok := nextField(stored); ok {
				field, stored = long, rest
			} else {
				return value.ErrCorrupt
			}
		}
		switch {
		case f.decode == nil:
		case field == nil:
			frame[f.slot] = nil
		default:
			if own && f.aliases {
				field = bytes.Clone(field)
			}
			if frame[f.slot], err = f.decode(field); err != nil {
				return err
			}
		}
	}
	return nil
}

// EachRow visits a table's rows in key order. The key and the row are reused; the row's values may be kept.
func EachRow(ctx context.Context, view txn.Reader, def *catalog.Table, visit func(key []byte, row sql.Row) error) error {
	return EachPartialRow(ctx, view, def, nil, visit)
}

// EachPartialRow is EachRow with only the given columns filled in, or all for nil.
func EachPartialRow(ctx context.Context, view txn.Reader, def *catalog.Table, columns []int, visit func(key []byte, row sql.Row) error) error {
	var dest []int
	if columns != nil {
		dest = slices.Repeat([]int{-1}, len(def.Columns))
		for _, column := range columns {
			dest[column] = column
		}
	}
	l := LayoutOf(def)
	decoder, row := l.RowDecoder(dest), make(sql.Row, len(def.Columns))
	return each(ctx, view, l.prefix, func(key, record []byte) error {
		if err := decoder.DecodeCopy(record, row); err != nil {
			return err
		}
		return visit(key, row)
	})
}

func each(ctx context.Context, view txn.Reader, prefix []byte, visit func(key, stored []byte) error) error {
	it := view.Scan(ctx, prefix, PrefixEnd(prefix), false)
	defer it.Close()
	for it.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(it.Key(), it.Value()); err != nil {
			return err
		}
	}
	return it.Err()
}
