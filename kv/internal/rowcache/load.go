package rowcache

import (
	"slices"
	"strings"
	"sync"

	"github.com/percodb/percodb/kv"
)

// maxRowsPassed bounds the rows, deleted ones included, that one load reads.
const maxRowsPassed = 4096

// load is a page being read from the source. A write that reaches the cache meanwhile may have come
// too late for the read, so the page is cached only if there was none in its range.
type load struct {
	lo, hi  string // The most that the page can cover.
	spoiled bool   // Guarded by the cache's mutex.

	mu      sync.Mutex
	written []string
}

func (l *load) noteWrite(key []byte) {
	if k := asString(key); l.lo <= k && k < l.hi {
		l.mu.Lock()
		l.written = append(l.written, string(key))
		l.mu.Unlock()
	}
}

var loadBuffers = sync.Pool{New: func() any { return new([]byte) }}

// load reads the page that find(key, reverse) missed, and caches it if it can. The page is current as
// of the call either way. It returns nil to send the caller to the source, which reports any error.
func (c *Cache) load(key string, reverse bool, since kv.Timestamp) *page {
	if key >= keyLimit || !c.admits() {
		return nil
	}
	l, p := c.beginLoad(strings.Clone(key), reverse)
	if l == nil {
		return p
	}
	p = c.read(l, reverse, min(c.settled(since), since))

	c.mu.Lock()
	defer c.mu.Unlock()
	c.loads = slices.DeleteFunc(c.loads, func(other *load) bool { return other == l })
	if p == nil || l.spoiled || slices.ContainsFunc(l.written, func(key string) bool { return p.lo <= key && key < p.hi }) {
		return p
	}
	if before := c.atOrBefore(p.hi, true); before == nil || before.hi <= p.lo {
		c.insert(p)
		c.evict()
	}
	return p
}

// beginLoad registers a load up to the next cached page, unless another has just cached the key.
func (c *Cache) beginLoad(key string, reverse bool) (*load, *page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.find(key, reverse); p != nil {
		return nil, p
	}
	l := &load{lo: key, hi: keyLimit}
	if reverse {
		l.lo, l.hi = "", key
		if before := c.atOrBefore(key, true); before != nil {
			l.lo = before.hi
		}
	} else if after := c.atOrAfter(key); after != nil {
		l.hi = after.lo
	}
	c.loads = append(c.loads, l)
	return l, nil
}

func (c *Cache) read(l *load, reverse bool, settled kv.Timestamp) *page {
	buffer := loadBuffers.Get().(*[]byte)
	defer loadBuffers.Put(buffer)
	p := &page{data: (*buffer)[:0], slots: make([]slot, 0, pageRows)}
	lo, hi := l.lo, l.hi
	rows := c.source.Scan(kv.Range{Lo: asBytes(lo), Hi: asBytes(hi), Reverse: reverse, Filter: kv.All, Window: kv.Window{At: kv.MaxTimestamp}})
	defer rows.Close()
	for passed, row := 0, rows.Next(); row != nil; passed, row = passed+1, rows.Next() {
		if len(p.slots) == pageRows || len(p.data) >= pageBytes || passed == maxRowsPassed {
			if reverse {
				lo = string(row.Key) + "\x00"
			} else {
				hi = string(row.Key)
			}
			break
		}
		v := version{stamps: row.Stamps, older: olderUnknown, locked: row.Lock != nil}
		if v.setWrite(row.Write); v.Commit == 0 {
			v.older = olderAbsent
		}
		p.push(row.Key, &v, settled)
	}
	if rows.Err() != nil {
		return nil
	}
	*buffer, p.data = p.data, slices.Clone(p.data)
	if reverse {
		slices.Reverse(p.slots)
	}
	p.setBounds(lo, hi)
	return p
}
