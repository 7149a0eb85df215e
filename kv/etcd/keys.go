package etcd

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/percodb/percodb/kv"
)

// Under the database's prefix, etcd holds:
//
//	'f'                        the format version
//	'k' node:8                 a node, on its lease: empty until it has loaded its copy
//	'm' name                   a record
//	'n' node:8 id:8            a notice, on its node's lease
//	'r' row 'l'                a lock
//	'r' row 's' stamp:1        a stamp
//	'r' row 'w' commit:8       a write
//	'v' stripe:2               rewritten with each change to a row of the stripe
//
// row is the key with each 00 written as 00 ff, and then 00 01, which keeps rows in order.
// A check-and-write compares the revision of the row's stripe. Comparing the row's own keys
// would read all of its versions, and miss a deletion.
const (
	formatSpace = 'f'
	nodeSpace   = 'k'
	recordSpace = 'm'
	noticeSpace = 'n'
	rowSpace    = 'r'
	stripeSpace = 'v'

	lockColumn  = 'l'
	stampColumn = 's'
	writeColumn = 'w'

	formatVersion = "percodb format 1"
)

// layout is the prefix.
type layout string

func (l layout) key(space byte, rest ...byte) string {
	return string(l) + string(rune(space)) + string(rest)
}

func (l layout) node(id uint64) string     { return l.key(nodeSpace, kv.EncodeNumber(id)...) }
func (l layout) record(name string) string { return l.key(recordSpace) + name }

func (l layout) notice(node, id uint64) string {
	return l.key(noticeSpace, binary.BigEndian.AppendUint64(kv.EncodeNumber(node), id)...)
}

func (l layout) stripe(row []byte) string {
	sum := crc32.ChecksumIEEE(row)
	return l.key(stripeSpace, byte(sum>>8), byte(sum))
}

func (l layout) row(key []byte) string {
	return l.key(rowSpace, bytes.ReplaceAll(key, []byte{0}, []byte{0, 0xff})...) + "\x00\x01"
}

// cell returns the key that a mutation changes, and its value, which is nil for a deletion.
func (l layout) cell(m *kv.Mutation) (key string, value []byte) {
	var column []byte
	switch m.Op {
	case kv.PutWrite, kv.DeleteWrite:
		column = binary.BigEndian.AppendUint64([]byte{writeColumn}, uint64(m.Commit))
	case kv.PutStamp, kv.DeleteStamp:
		column = []byte{stampColumn, byte(m.Stamp)}
	default:
		column = []byte{lockColumn}
	}
	switch m.Op {
	case kv.PutWrite:
		value = kv.AppendWrite(nil, &m.Write)
	case kv.PutStamp:
		value = kv.EncodeNumber(m.Commit)
	case kv.PutLock:
		value = kv.AppendLock(nil, m.Lock)
	}
	return l.row(m.Key) + string(column), value
}

// decodeCell reverses cell, given the key from after its space, and adds the mutation to a batch.
func decodeCell(b *kv.Batch, cell, value []byte) error {
	escaped, column, _ := bytes.Cut(cell, []byte{0, 1})
	key, deleted := bytes.ReplaceAll(escaped, []byte{0, 0xff}, []byte{0}), len(value) == 0
	switch {
	case len(column) == 9 && column[0] == writeColumn:
		commit := kv.Timestamp(binary.BigEndian.Uint64(column[1:]))
		if deleted {
			b.DeleteWrite(key, commit)
			return nil
		}
		w, err := kv.DecodeWrite(value, commit)
		b.PutWrite(key, w)
		return err
	case len(column) == 2 && column[0] == stampColumn && int(column[1]) < len(kv.Stamps{}):
		if deleted {
			b.DeleteStamp(key, kv.Stamp(column[1]))
			return nil
		}
		ts, err := kv.DecodeNumber[kv.Timestamp](value)
		b.PutStamp(key, kv.Stamp(column[1]), ts)
		return err
	case len(column) == 1 && column[0] == lockColumn:
		if deleted {
			b.DeleteLock(key)
			return nil
		}
		l, err := kv.DecodeLock(value)
		b.PutLock(key, l)
		return err
	}
	return kv.ErrCorrupt
}
