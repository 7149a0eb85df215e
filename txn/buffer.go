package txn

import (
	"context"
	"slices"

	"github.com/tidwall/btree"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// writeOverhead approximates the memory that a buffered write takes beyond its bytes.
const writeOverhead = 128

// write is one buffered change.
type write struct {
	key     string
	value   []byte
	deleted bool
	seq     uint64
	checked oracle.Timestamp // The snapshot at which the row was known unchanged. Zero for a blind write.
	hidden  *write           // The earlier write to the same key, if that is in memory.
}

// asVersion presents a write as the store would, with its seq for Commit and checked for Start.
func (w *write) asVersion() kv.Write {
	return kv.Write{Commit: kv.Timestamp(w.seq), Start: w.checked, Deleted: w.deleted, Value: w.value}
}

// asOf returns the newest write in the chain that a reader at seq sees, or nil.
func (w *write) asOf(seq uint64) *write {
	for w != nil && w.seq > seq {
		w = w.hidden
	}
	return w
}

// buffer holds a transaction's writes, each numbered. Numbers are never reused, even after an undo.
// The writes up to spill.seq have moved to scratch space, and the later ones are in memory.
type buffer struct {
	seq   uint64
	rows  btree.Map[string, *write] // The newest write to each key.
	log   []*write                  // In order of seq.
	size  int
	spill *spill
}

func (b *buffer) empty() bool { return !b.changedSince(0) }

// changedSince reports whether a write after seq still stands.
func (b *buffer) changedSince(seq uint64) bool {
	if n := len(b.log); n > 0 {
		return b.log[n-1].seq > seq
	}
	return b.spill != nil && b.spill.standing(b.spill.seq) > seq
}

func (b *buffer) add(w *write) {
	b.seq++
	w.seq = b.seq
	w.hidden, _ = b.rows.Set(w.key, w)
	b.log = append(b.log, w)
	b.size += len(w.key) + len(w.value) + writeOverhead
}

// undo removes the writes after seq.
func (b *buffer) undo(seq uint64) {
	n := len(b.log)
	for ; n > 0 && b.log[n-1].seq > seq; n-- {
		w := b.log[n-1]
		if w.hidden != nil {
			b.rows.Set(w.key, w.hidden)
		} else {
			b.rows.Delete(w.key)
		}
		b.size -= len(w.key) + len(w.value) + writeOverhead
	}
	b.log = slices.Delete(b.log, n, len(b.log))
	if b.spill != nil {
		b.spill.undo(seq)
	}
}

// get returns the newest write to key at or before seq, as a version, or the zero Write.
func (b *buffer) get(ctx context.Context, key []byte, seq uint64) (kv.Write, error) {
	newest, _ := b.rows.Get(asString(key))
	if w := newest.asOf(seq); w != nil {
		return w.asVersion(), nil
	}
	if b.spill != nil {
		return b.spill.get(ctx, key, seq)
	}
	return kv.Write{}, nil
}

// scan returns the newest writes at or before seq, deletions included, as versions.
// Writes made during the scan, and a spill, do not disturb it.
func (b *buffer) scan(ctx context.Context, bounds span, reverse bool, seq uint64) kv.Cursor {
	return &bufferCursor{ctx: ctx, b: b, rest: bounds, reverse: reverse, seq: seq}
}

func (b *buffer) dropMemory() {
	if len(b.log) > 0 {
		b.rows.Clear()
		clear(b.log)
	}
	if b.log, b.size = b.log[:0], 0; cap(b.log) > maxPooledEntries {
		b.log = nil
	}
}

func (b *buffer) reset() {
	b.dropMemory()
	b.seq, b.spill = 0, nil
}

// bufferCursor reads a buffer, and opens its sources again whenever the buffer has spilled.
type bufferCursor struct {
	ctx     context.Context
	b       *buffer
	rest    span
	reverse bool
	seq     uint64

	source  kv.Cursor
	memory  memoryCursor
	spilled uint64 // The buffer's spill.seq when source was opened.
	last    *kv.Row
}

func (c *bufferCursor) Next() *kv.Row {
	if s := c.b.spill; c.source == nil || s != nil && s.seq != c.spilled && c.spilled < c.seq {
		c.reopen()
	}
	c.last = c.source.Next()
	return c.last
}

func (c *bufferCursor) reopen() {
	if c.last != nil && c.reverse {
		c.rest.hi = slices.Clone(c.last.Key)
	} else if c.last != nil {
		c.rest.lo = kv.Successor(c.last.Key)
	}
	c.Close()
	c.memory = memoryCursor{rows: &c.b.rows, rest: c.rest, reverse: c.reverse, seq: c.seq}
	c.source = &c.memory
	if s := c.b.spill; s != nil {
		c.spilled = s.seq
		if c.source = s.scan(c.ctx, c.rest, c.reverse, c.seq); s.seq < c.seq {
			c.source = &merged{over: &c.memory, under: c.source, reverse: c.reverse}
		}
	}
}

func (c *bufferCursor) Err() error {
	if c.source == nil {
		return nil
	}
	return c.source.Err()
}

func (c *bufferCursor) Close() {
	if c.source != nil {
		c.source.Close()
	}
}

// memoryCursor reads the writes in memory. It seeks for each, as the tree may change between calls.
type memoryCursor struct {
	rows    *btree.Map[string, *write]
	rest    span
	reverse bool
	seq     uint64
	row     kv.Row
	started bool
}

func (c *memoryCursor) Next() *kv.Row {
	var found *write
	lo, hi := asString(c.rest.lo), asString(c.rest.hi)
	if c.reverse {
		c.rows.Descend(hi, func(key string, w *write) bool {
			if key != hi && key >= lo {
				found = w.asOf(c.seq)
			}
			return found == nil && key >= lo
		})
	} else {
		c.rows.Ascend(lo, func(key string, w *write) bool {
			if key < hi && (key != lo || !c.started) {
				found = w.asOf(c.seq)
			}
			return found == nil && key < hi
		})
	}
	if found == nil {
		return nil
	}
	c.row, c.started = kv.Row{Key: asBytes(found.key), Write: found.asVersion()}, true
	if c.reverse {
		c.rest.hi = c.row.Key
	} else {
		c.rest.lo = c.row.Key
	}
	return &c.row
}

func (c *memoryCursor) Err() error { return nil }
func (c *memoryCursor) Close()     {}
