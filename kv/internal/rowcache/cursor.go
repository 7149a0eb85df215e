package rowcache

import (
	"sync"

	"github.com/percodb/percodb/kv"
)

// cursor reads a page at a time, and reads the source where the pages do not serve.
type cursor struct {
	c    *Cache
	r    kv.Range // Shrinks to what has not been fetched.
	row  kv.Row
	err  error
	idle *page // The last page, if nothing was left in it.

	data   []byte
	slots  []slot // The rest of the current page's rows, in key order.
	buffer []slot
	direct kv.Cursor
}

var cursors = sync.Pool{New: func() any { return new(cursor) }}

// Scan is kv.Store's. A scan of all rows goes to the source.
func (c *Cache) Scan(r kv.Range) kv.Cursor {
	if r.Filter == kv.All {
		return c.source.Scan(r)
	}
	cur := cursors.Get().(*cursor)
	cur.c, cur.r = c, r
	return cur
}

func (c *cursor) Next() *kv.Row {
	for c.err == nil {
		switch n := len(c.slots); {
		case n > 0:
			var s slot
			if c.r.Reverse {
				s, c.slots = c.slots[n-1], c.slots[:n-1]
			} else {
				s, c.slots = c.slots[0], c.slots[1:]
			}
			r := record(c.data[s.offset():])
			if c.row.Lock = nil; !r.readAt(c.data, c.r.At, &c.row.Write) {
				c.row, c.err = c.c.source.Get(r.key(), c.r.Window)
			}
			if c.row.Key = r.key(); c.err == nil && c.r.Selects(&c.row) {
				return &c.row
			}
		case c.direct != nil:
			if row := c.direct.Next(); row != nil {
				return row
			}
			c.err = c.direct.Err()
			c.direct.Close()
			c.direct = nil
		case asString(c.r.Lo) < asString(c.r.Hi):
			c.fetch()
		default:
			return nil
		}
	}
	return nil
}

// fetch takes the next part of the range.
func (c *cursor) fetch() {
	edge := asString(c.r.Lo)
	if c.r.Reverse {
		edge = asString(c.r.Hi)
	}
	settled := c.c.settled(c.r.Since)
	c.c.mu.RLock()
	p := c.c.find(edge, c.r.Reverse)
	c.c.mu.RUnlock()
	// If the page leaves the cache now, it is still current as of this call.
	idle := false
	if p != nil {
		p.touch()
		idle = c.take(p, settled)
	} else if p = c.c.load(edge, c.r.Reverse, c.r.Since); p != nil {
		idle = c.take(p, settled)
	} else {
		c.direct, c.r.Lo = c.c.source.Scan(c.r), c.r.Hi
	}
	switch {
	case !idle:
		c.idle = nil
	case c.idle == nil:
		c.idle = p
	case c.r.Reverse:
		c.idle = c.c.fuse(p, c.idle, settled)
	default:
		c.idle = c.c.fuse(c.idle, p, settled)
	}
}

// take moves past a page, and keeps the rows that the scan may want of it. It reports whether
// nothing is left in the page.
func (c *cursor) take(p *page, settled kv.Timestamp) (idle bool) {
	part := c.r
	clipLo, clipHi := asString(part.Lo) > p.lo, asString(part.Hi) < p.hi
	if !clipLo {
		part.Lo = asBytes(p.lo)
	}
	if !clipHi {
		part.Hi = asBytes(p.hi)
	}
	if c.r.Reverse {
		c.r.Hi = part.Lo
	} else {
		c.r.Lo = part.Hi
	}
	p.mu.Lock()
	usable, idle := p.floor <= part.Since, p.spent(settled)
	switch {
	case !usable:
	case part.Filter == kv.Live && p.spent(part.At):
	case part.Filter == kv.Changed && p.locked == 0 && p.newest <= part.Since:
	default:
		i, j := 0, len(p.slots)
		if clipLo {
			i, _ = p.search(part.Lo)
		}
		if clipHi {
			j, _ = p.search(part.Hi)
		}
		c.buffer = append(c.buffer[:0], p.slots[i:j]...)
		c.data, c.slots = p.data, c.buffer
	}
	p.mu.Unlock()
	if !usable {
		c.direct = c.c.source.Scan(part)
	}
	return idle
}

func (c *cursor) Err() error { return c.err }

func (c *cursor) Close() {
	if c.direct != nil {
		c.direct.Close()
	}
	*c = cursor{buffer: c.buffer}
	cursors.Put(c)
}
