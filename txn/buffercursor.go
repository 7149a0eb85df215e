package txn

import (
	"context"
	"slices"

	"github.com/tidwall/btree"

	"github.com/percodb/percodb/kv"
)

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
	c.memory = memoryCursor{rows: c.b.inOrder(c.rest), rest: c.rest, reverse: c.reverse, seq: c.seq}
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
	rows    *btree.Map[string, *entry]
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
		c.rows.Descend(hi, func(key string, e *entry) bool {
			if key != hi && key >= lo {
				found = e.newest.asOf(c.seq)
			}
			return found == nil && key >= lo
		})
	} else {
		c.rows.Ascend(lo, func(key string, e *entry) bool {
			if key < hi && (key != lo || !c.started) {
				found = e.newest.asOf(c.seq)
			}
			return found == nil && key < hi
		})
	}
	if found == nil {
		return nil
	}
	c.row, c.started = kv.Row{Key: asBytes(found.entry.key), Write: found.asVersion()}, true
	if c.reverse {
		c.rest.hi = c.row.Key
	} else {
		c.rest.lo = c.row.Key
	}
	return &c.row
}

func (c *memoryCursor) Err() error { return nil }
func (c *memoryCursor) Close()     {}
