package history_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/percodb/percodb/tests/history"
	"github.com/percodb/percodb/txn"
)

// table keeps the lists as SQL keeps rows, under an id that a definition row names:
//
//	'd'                          the id
//	't' id 'r' list              an even list, changed in place
//	't' id 'r' list length:2     an odd list, which moves with each append
//	't' id 'i' list length:2     an index entry, written blind
type table struct {
	tx *txn.Txn
	id byte
}

const lists = 8

var definitionKey = []byte("d")

// openTable reads the definition, and for a writer guards it.
func openTable(ctx context.Context, tx *txn.Txn, r txn.Reader, writer bool) (table, error) {
	id, _, err := r.Untracked().Get(ctx, definitionKey)
	if err == nil && writer {
		err = tx.Guard(ctx, definitionKey, txn.Shared)
	}
	return table{tx, slices.Concat(id, []byte{0})[0]}, err
}

func (t table) prefix(space byte, list int) []byte { return []byte{'t', t.id, space, byte(list)} }

func (t table) indexKey(list, length int) []byte {
	return binary.BigEndian.AppendUint16(t.prefix('i', list), uint16(length))
}

func (t table) rowKey(list, length int) []byte {
	if list%2 == 0 {
		return t.prefix('r', list)
	}
	return binary.BigEndian.AppendUint16(t.prefix('r', list), uint16(length))
}

func encode(list []int) (value []byte) {
	for _, n := range list {
		value = binary.BigEndian.AppendUint32(value, uint32(n))
	}
	return value
}

func decode(value []byte) (list []int) {
	for word := range slices.Chunk(value, 4) {
		list = append(list, int(binary.BigEndian.Uint32(word)))
	}
	return list
}

// read returns the lists from lo up to hi.
func (t table) read(ctx context.Context, r txn.Reader, lo, hi int, reverse bool) ([]history.Op, error) {
	if hi == lo+1 && lo%2 == 0 {
		value, _, err := r.Get(ctx, t.rowKey(lo, 0))
		return []history.Op{{Key: lo, List: decode(value)}}, err
	}
	ops := make([]history.Op, hi-lo)
	for i := range ops {
		ops[i].Key = lo + i
	}
	it := r.Scan(ctx, t.prefix('r', lo), t.prefix('r', hi), reverse)
	defer it.Close()
	for it.Next() {
		op := &ops[int(it.Key()[3])-lo]
		if op.List != nil {
			return nil, fmt.Errorf("%w: list %d has two rows", history.ErrAnomaly, op.Key)
		}
		op.List = decode(it.Value())
	}
	return ops, it.Err()
}

// audit reads every list, and compares the index.
func (t table) audit(ctx context.Context, r txn.Reader) ([]history.Op, error) {
	ops, err := t.read(ctx, r, 0, lists, false)
	if err != nil {
		return nil, err
	}
	var want, got []byte
	for _, op := range ops {
		if op.List != nil {
			want = append(want, t.indexKey(op.Key, len(op.List))...)
		}
	}
	it := r.Scan(ctx, t.prefix('i', 0), t.prefix('i', lists), false)
	for it.Next() {
		got = append(got, it.Key()...)
	}
	if it.Err() == nil && !bytes.Equal(want, got) {
		return nil, fmt.Errorf("%w: the index has %x, and the rows %x", history.ErrAnomaly, got, want)
	}
	return ops, it.Err()
}

func (t table) append(ctx context.Context, list, value int) error {
	ops, err := t.read(ctx, t.tx.View(), list, list+1, false)
	if err != nil {
		return err
	}
	old := ops[0].List
	// Nothing else locks a moving list that has no row yet.
	err = t.tx.Delete(ctx, t.rowKey(list, len(old)))
	if err == nil {
		err = t.tx.Insert(ctx, t.rowKey(list, len(old)+1), encode(append(old, value)))
	}
	if err == nil {
		err = t.tx.DeleteBlind(t.indexKey(list, len(old)))
	}
	if err == nil {
		err = t.tx.PutBlind(t.indexKey(list, len(old)+1), nil)
	}
	return err
}

// rewriteTable is DDL: it copies the table to a new id, and drops the old one.
func rewriteTable(ctx context.Context, tx *txn.Txn) error {
	if err := tx.Guard(ctx, definitionKey, txn.Exclusive); err != nil {
		return err
	}
	if err := tx.Refresh(ctx); err != nil {
		return err
	}
	old, err := openTable(ctx, tx, tx.View(), false)
	if err != nil {
		return err
	}
	lo, hi := []byte{'t', old.id}, []byte{'t', old.id + 1}
	it := tx.View().Scan(ctx, lo, hi, false)
	defer it.Close()
	for it.Next() {
		if err := tx.PutBlind(slices.Concat(hi, it.Key()[2:]), it.Value()); err != nil {
			return err
		}
	}
	if err := it.Err(); err != nil {
		return err
	}
	if err := tx.DropRange(lo, hi); err != nil {
		return err
	}
	return tx.Put(ctx, definitionKey, hi[1:])
}
