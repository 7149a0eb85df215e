package txn

import (
	"context"
	"sync"

	"github.com/tidwall/btree"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// These approximate the memory that an entry and a write take beyond their bytes.
const (
	entryOverhead = 56
	writeOverhead = 56
)

// entry is what a transaction has of one key in memory: its lock, and its writes.
type entry struct {
	key    string
	newest *write
	hold   *hold // Nil unless the lock is in the locker.
	rowLock
}

// write is one buffered change.
type write struct {
	entry   *entry
	value   string
	deleted bool
	seq     uint64
	checked oracle.Timestamp // The snapshot at which the row was known unchanged. Zero for a blind write.
	hidden  *write           // The earlier write to the same key, if that is in memory.
}

// asVersion presents a write as the store would, with its seq for Commit and checked for Start.
func (w *write) asVersion() kv.Write {
	return kv.Write{Commit: kv.Timestamp(w.seq), Start: w.checked, Deleted: w.deleted, Value: asBytes(w.value)}
}

// asOf returns the newest write in the chain that a reader at seq sees, or nil.
func (w *write) asOf(seq uint64) *write {
	for w != nil && w.seq > seq {
		w = w.hidden
	}
	return w
}

// buffer holds a transaction's row locks, and its writes, each numbered. Numbers are never reused, even
// after an undo. The writes up to spill.seq have moved to scratch space, and the later ones are in memory.
type buffer struct {
	seq     uint64
	entries entries
	log     slab[write] // In order of seq.
	arena   arena
	size    int
	spill   *spill

	// ordered has the entries of the first orderedWrites of the log, and perhaps others. Only a scan needs it.
	ordered       btree.Map[string, *entry]
	orderedWrites int
	partialOrders int

	// shared is set once other transactions call lockOn, and then guards what that reads.
	shared *sync.RWMutex
}

func (b *buffer) beginEdit() {
	if b.shared != nil {
		b.shared.Lock()
	}
}

func (b *buffer) endEdit() {
	if b.shared != nil {
		b.shared.Unlock()
	}
}

func (b *buffer) empty() bool { return !b.changedSince(0) }

// changedSince reports whether a write after seq still stands.
func (b *buffer) changedSince(seq uint64) bool {
	if n := b.log.len; n > 0 {
		return b.log.at(n-1).seq > seq
	}
	return b.spill != nil && b.spill.standing(b.spill.seq) > seq
}

// entry returns a key's entry, which it makes if need be. That is valid until the next spill.
func (b *buffer) entry(key []byte) *entry {
	e := b.entries.find(asString(key))
	if e == nil {
		b.beginEdit()
		e = b.entries.add(b.arena.keep(key))
		b.endEdit()
		b.size += len(key) + entryOverhead
	}
	return e
}

func (b *buffer) setLock(e *entry, l rowLock) {
	b.beginEdit()
	e.rowLock = l
	b.endEdit()
}

// lockOn returns the mode in which the transaction has locked a row, if it has.
func (b *buffer) lockOn(ctx context.Context, key []byte) (mode LockMode, held bool, err error) {
	if e := b.entries.find(asString(key)); e != nil && e.held {
		return e.mode, true, nil
	}
	l, err := b.spill.lockOn(ctx, key)
	return l.mode, l.held, err
}

func (b *buffer) add(e *entry, value []byte, deleted bool, checked oracle.Timestamp) {
	b.seq++
	w := b.log.push()
	*w = write{entry: e, value: b.arena.keep(value), deleted: deleted, seq: b.seq, checked: checked, hidden: e.newest}
	e.newest = w
	b.size += len(value) + writeOverhead
}

// undo removes the writes after seq.
func (b *buffer) undo(seq uint64) {
	n := b.log.len
	for ; n > 0 && b.log.at(n-1).seq > seq; n-- {
		w := b.log.at(n - 1)
		if w.entry.newest = w.hidden; w.hidden == nil {
			b.ordered.Delete(w.entry.key)
		}
		b.size -= len(w.value) + writeOverhead
	}
	b.log.truncate(n)
	b.orderedWrites = min(b.orderedWrites, n)
	if b.spill != nil {
		b.spill.undo(seq)
	}
}

// get returns the newest write to key at or before seq, as a version, or the zero Write.
func (b *buffer) get(ctx context.Context, key []byte, seq uint64) (kv.Write, error) {
	return b.versionOf(ctx, b.entries.find(asString(key)), key, seq)
}

// versionOf is get, given the key's entry or nil.
func (b *buffer) versionOf(ctx context.Context, e *entry, key []byte, seq uint64) (kv.Write, error) {
	if e != nil {
		if w := e.newest.asOf(seq); w != nil {
			return w.asVersion(), nil
		}
	}
	if !b.spill.mayHave(key) {
		return kv.Write{}, nil
	}
	return b.spill.get(ctx, key, seq)
}

// scan returns the newest writes at or before seq, deletions included, as versions.
// Writes made during the scan, and a spill, do not disturb it.
func (b *buffer) scan(ctx context.Context, bounds span, reverse bool, seq uint64) kv.Cursor {
	return &bufferCursor{ctx: ctx, b: b, rest: bounds, reverse: reverse, seq: seq}
}

// inOrder returns a tree that has every entry written so far within bounds.
func (b *buffer) inOrder(bounds span) *btree.Map[string, *entry] {
	// A bulk write is often followed by a few scans elsewhere, which should not pay for ordering it.
	const manyWrites, maxPartialOrders = 4096, 8
	partial := b.log.len-b.orderedWrites > manyWrites && b.partialOrders < maxPartialOrders
	for i := b.orderedWrites; i < b.log.len; i++ {
		if w := b.log.at(i); w.hidden == nil && (!partial || bounds.contains(asBytes(w.entry.key))) {
			b.ordered.Set(w.entry.key, w.entry)
		}
	}
	if partial {
		b.partialOrders++
	} else {
		b.orderedWrites, b.partialOrders = b.log.len, 0
	}
	return &b.ordered
}

func (b *buffer) dropMemory() {
	b.entries.reset()
	b.log.reset()
	b.ordered.Clear()
	b.size, b.orderedWrites, b.partialOrders = 0, 0, 0
}

func (b *buffer) reset() {
	b.dropMemory()
	b.seq, b.spill, b.shared = 0, nil, nil
}
