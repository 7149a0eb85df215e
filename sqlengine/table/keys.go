// Package table lays rows and index entries out in the store, and keeps a
// table's indexes in step with its rows. It knows no constraint but uniqueness.
//
//	row             't' index-id part...          -> record of all columns
//	keyless row     't' index-id row-id           -> record of all columns
//	unique entry    't' index-id part...          -> entry
//	other entry     't' index-id part... row-key  -> entry
//	FULLTEXT entry  't' index-id word row-key     -> entry
//	AUTO_INCREMENT  'a' counter-id                (a sequence)
//
// A part is 0x00 for NULL, or 0x01 and the value's key, with every bit flipped
// if the part descends. A row-key is a row's key without its prefix. A unique
// index's entry that has a NULL part takes the other form, so it collides with nothing.
//
//	record  field...                   by slot; missing ones at the end take the column's Fill
//	entry   field(row-key) field...    the whole columns among the index's and the primary key's parts
//	field   uvarint(length+1) bytes    or a zero byte for NULL
package table

import (
	"bytes"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/value"
)

const (
	indexSpace         = 't'
	autoIncrementSpace = 'a'

	nullPart  = 0x00
	valuePart = 0x01
)

func idKey(space byte, id uint64) []byte {
	key := value.AppendKey([]byte{space}, types.Uint64, id)
	return key[:len(key):len(key)]
}

// Prefix begins every key of an index. For a keyless table's primary index it
// also names the sequence of row ids, which is so dropped with the rows.
func Prefix(index *catalog.Index) []byte { return idKey(indexSpace, index.ID) }

// AutoIncrementKey names a table's AUTO_INCREMENT sequence.
func AutoIncrementKey(def *catalog.Table) []byte { return idKey(autoIncrementSpace, def.Counter) }

// PrefixEnd returns the least key after all that begin with prefix, or nil if there is none.
func PrefixEnd(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			end := bytes.Clone(prefix[:i+1])
			end[i]++
			return end
		}
	}
	return nil
}

// AppendPart appends one part of a key, given a value of its column's type or nil.
func (l *Layout) AppendPart(dst []byte, part catalog.Part, v any) []byte {
	start := len(dst)
	if v == nil {
		dst = append(dst, nullPart)
	} else {
		dst = value.AppendKey(append(dst, valuePart), l.Table.Columns[part.Column].Type, Indexed(part, v))
	}
	return orient(dst, start, part)
}

// AppendPartPrefix appends the bytes that begin the part of every string that begins with prefix.
func (l *Layout) AppendPartPrefix(dst []byte, part catalog.Part, prefix string) []byte {
	start, typ := len(dst), l.Table.Columns[part.Column].Type
	if part.Prefix > 0 && value.ClassOf(typ) == value.Text {
		prefix = firstCharacters(prefix, part.Prefix)
	} else if part.Prefix > 0 {
		prefix = prefix[:min(len(prefix), part.Prefix)]
	}
	return orient(value.AppendPrefixKey(append(dst, valuePart), typ, prefix), start, part)
}

func orient(key []byte, start int, part catalog.Part) []byte {
	if part.Descending {
		for i := start; i < len(key); i++ {
			key[i] = ^key[i]
		}
	}
	return key
}

// Indexed returns as much of a value as a part holds.
func Indexed(part catalog.Part, v any) any {
	if part.Prefix > 0 {
		switch v := v.(type) {
		case string:
			return firstCharacters(v, part.Prefix)
		case []byte:
			return v[:min(len(v), part.Prefix)]
		}
	}
	return v
}

func firstCharacters(s string, n int) string {
	for i := range s {
		if n == 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// appendParts appends a row's parts of an index, and reports whether any is NULL.
func (l *Layout) appendParts(dst []byte, index *catalog.Index, row sql.Row) (key []byte, null bool) {
	for _, part := range index.Parts {
		null = null || row[part.Column] == nil
		dst = l.AppendPart(dst, part, row[part.Column])
	}
	return dst, null
}

// AppendRowKey appends the key of the row that an index entry stands for.
func (l *Layout) AppendRowKey(dst, entry []byte) []byte {
	rowKey, _, _ := nextField(entry)
	return append(append(dst, l.prefix...), rowKey...)
}

// WordType is the type under which a FULLTEXT index keys its words.
func WordType(def *catalog.Table, index *catalog.Index) sql.Type {
	return def.Columns[index.Parts[0].Column].Type
}
