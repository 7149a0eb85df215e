package pebble

import (
	"bytes"
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"

	"github.com/percodb/percodb/kv"
)

// Every Pebble key is a prefix, which bloom filters see, and perhaps a column:
//
//	'm' name 0x00                 a record
//	'r' key  0x00                 where a row begins; never stored
//	'r' key  0x00 column:8 0x09   one column of a row
//
// The last byte is the length of what follows the prefix. Columns sort as numbers: the lock,
// the stamps, and then the writes, newest first.
const (
	recordSpace = 'm'
	rowSpace    = 'r'
	suffixSize  = 9
)

type column uint64

const (
	lockColumn       column = 0
	firstStampColumn column = 1
	firstWriteColumn        = ^column(kv.MaxTimestamp)
)

func stampColumn(s kv.Stamp) column          { return firstStampColumn + column(s) }
func writeColumn(commit kv.Timestamp) column { return ^column(commit) }
func (c column) commit() kv.Timestamp        { return kv.Timestamp(^c) }

func appendPrefix(dst []byte, space byte, key []byte) []byte {
	return append(append(append(dst, space), key...), 0)
}

func appendCell(dst, key []byte, c column) []byte {
	return append(binary.BigEndian.AppendUint64(appendPrefix(dst, rowSpace, key), uint64(c)), suffixSize)
}

// splitCell reverses appendCell.
func splitCell(cell []byte) (key []byte, c column) {
	n := len(cell) - suffixSize
	return cell[1 : n-1], column(binary.BigEndian.Uint64(cell[n:]))
}

func split(k []byte) int {
	if len(k) == 0 {
		return 0
	}
	return len(k) - int(k[len(k)-1])
}

func compare(a, b []byte) int {
	an, bn := split(a), split(b)
	if an == bn {
		return bytes.Compare(a, b)
	}
	return bytes.Compare(a[:an], b[:bn])
}

var comparer = &pebble.Comparer{
	Name:                 "percodb.1",
	Split:                split,
	Compare:              compare,
	Equal:                bytes.Equal,
	ComparePointSuffixes: bytes.Compare,
	CompareRangeSuffixes: bytes.Compare,
	AbbreviatedKey:       func(k []byte) uint64 { return pebble.DefaultComparer.AbbreviatedKey(k[:split(k)]) },
	Separator:            separator,
	Successor:            func(dst, a []byte) []byte { return append(dst, a...) },
	ImmediateSuccessor:   func(dst, a []byte) []byte { return append(append(dst, a...), 0) },
}

// separator returns a short key in [a, b), for index blocks.
func separator(dst, a, b []byte) []byte {
	if len(a) > 0 && len(b) > 0 {
		short := append(pebble.DefaultComparer.Separator(dst, a[:split(a)], b[:split(b)]), 0)
		if k := short[len(dst):]; compare(a, k) <= 0 && compare(k, b) < 0 {
			return short
		}
	}
	return append(dst, a...)
}
