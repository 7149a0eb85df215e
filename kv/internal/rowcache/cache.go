// Package rowcache keeps the newest versions of rows in memory, in front of a store that one
// process owns.
//
// It caches key ranges rather than keys. So it also serves scans, knows that a key is absent, and
// passes any number of deleted rows or old versions at no cost.
//
// Invariant: a page reflects every change to its range for which Apply has returned. The owner
// calls Apply after changing the source, and in the same order for any one row's lock.
package rowcache

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tidwall/btree"

	"github.com/percodb/percodb/kv"
)

const (
	// keyLimit bounds the keys that are cached.
	keyLimit = "\xff\xff\xff"
	// settleTime is how long a deleted row keeps its place, for readers with a slightly older snapshot.
	settleTime = 200 * time.Millisecond
	// admitOneIn is the share of misses that load a page once the cache is nearly full. It keeps
	// a large scan, or data much larger than the cache, from churning it.
	admitOneIn = 16
	// bulkChanges is how many new rows, one after another, in a page make it cheaper to load again, if it is ever read.
	bulkChanges = 48
)

// Source is the store behind the cache. Its methods are kv.Store's.
type Source interface {
	Get(key []byte, w kv.Window) (kv.Row, error)
	Scan(r kv.Range) kv.Cursor
}

// Cache is safe for concurrent use.
type Cache struct {
	source   Source
	capacity int64
	size     atomic.Int64
	newest   atomic.Uint64 // The latest commit applied.

	// mu guards the rest. Whoever holds it exclusively may also read any page without its mutex.
	mu    sync.RWMutex
	pages btree.Map[string, *page] // By lo. They do not overlap.
	loads []*load
	hand  string // Where eviction resumes.
}

// New returns a cache of about capacity bytes.
func New(source Source, capacity int64) *Cache { return &Cache{source: source, capacity: capacity} }

// Size returns the bytes in use.
func (c *Cache) Size() int64 { return c.size.Load() }

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
func asBytes(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// atOrBefore returns the last page that starts at or before a key, or with strict set before it.
func (c *Cache) atOrBefore(key string, strict bool) (found *page) {
	c.pages.Descend(key, func(lo string, p *page) bool {
		if strict && lo == key {
			return true
		}
		found = p
		return false
	})
	return found
}

func (c *Cache) atOrAfter(key string) (found *page) {
	c.pages.Ascend(key, func(_ string, p *page) bool {
		found = p
		return false
	})
	return found
}

// find returns the page that holds a key, or in reverse the keys just before it.
func (c *Cache) find(key string, reverse bool) *page {
	if p := c.atOrBefore(key, reverse); p != nil && (key < p.hi || reverse && key == p.hi) {
		return p
	}
	return nil
}

// Get is kv.Store's.
func (c *Cache) Get(key []byte, w kv.Window) (row kv.Row, err error) {
	c.mu.RLock()
	p := c.find(asString(key), false)
	c.mu.RUnlock()
	// If the page leaves the cache now, it is still current as of this call.
	if p != nil {
		p.touch()
	} else {
		p = c.load(asString(key), false, w.Since)
	}
	if p != nil && p.get(key, w, &row) {
		return row, nil
	}
	return c.source.Get(key, w)
}

// settled returns the time before which vacant rows may be forgotten, given one known to have passed.
func (c *Cache) settled(passed kv.Timestamp) kv.Timestamp {
	return max(passed, kv.Timestamp(c.newest.Load())).Add(-settleTime)
}

// Apply follows changes that the source has taken.
func (c *Cache) Apply(b kv.Batch) {
	settled := c.settled(0)
	for i := range b {
		m := &b[i]
		if m.Op == kv.DeleteStamp || m.Op == kv.PutStamp && m.Stamp == kv.RolledBack {
			continue
		}
		if uint64(m.Commit) > c.newest.Load() {
			c.newest.Store(uint64(m.Commit))
		}
		if p := c.apply(b[i:], settled); p != nil {
			c.repair(p)
		}
	}
	if c.size.Load() > c.capacity {
		c.mu.Lock()
		c.evict()
		c.mu.Unlock()
	}
}

// apply makes the first of the changes, and returns the row's page if that needs repair.
func (c *Cache) apply(b kv.Batch, settled kv.Timestamp) *page {
	m := &b[0]
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, l := range c.loads {
		l.noteWrite(m.Key)
	}
	p := c.find(asString(m.Key), false)
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	size := p.size()
	bulk := len(b) > bulkChanges && p.covers(b[bulkChanges/2].Key) && p.covers(b[bulkChanges].Key)
	if bulk {
		_, present := p.search(m.Key) // A page whose rows are being changed or locked is in use.
		bulk = !present
	}
	followed := !bulk && p.apply(m, settled)
	if grown := p.size() - size; grown != 0 {
		c.size.Add(grown)
	}
	if !followed {
		p.floor, p.newest = unusable, unusable
	} else if !p.oversized() {
		return nil
	}
	return p
}

// unusable is a floor that no reader is above.
const unusable = kv.MaxTimestamp + 1

// repair drops a page that is unusable, and splits one that is too large.
func (c *Cache) repair(p *page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.holds(p) {
		return
	}
	c.remove(p)
	if n := len(p.slots); p.floor != unusable && n > 1 {
		middle := string(p.record(n / 2).key())
		c.insert(p.part(0, n/2, p.lo, middle))
		c.insert(p.part(n/2, n, middle, p.hi))
	}
}

// fuse replaces two neighbours in which nothing is left by one empty page, and returns it.
func (c *Cache) fuse(left, right *page, settled kv.Timestamp) *page {
	c.mu.Lock()
	defer c.mu.Unlock()
	if left.hi != right.lo || !c.holds(left) || !c.holds(right) || !left.spent(settled) || !right.spent(settled) {
		return nil
	}
	c.remove(left)
	c.remove(right)
	floor := max(left.newest, right.newest)
	p := &page{floor: floor, newest: floor}
	p.setBounds(left.lo, right.hi)
	c.insert(p)
	return p
}

// Forget drops what is cached of a range that the source has deleted.
func (c *Cache) Forget(lo, hi []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.loads {
		l.spoiled = true
	}
	for p := c.atOrBefore(asString(hi), true); p != nil && p.hi > asString(lo); p = c.atOrBefore(p.lo, true) {
		c.remove(p)
	}
}

func (c *Cache) holds(p *page) bool {
	current, _ := c.pages.Get(p.lo)
	return current == p
}

func (c *Cache) insert(p *page) {
	p.touched.Store(true)
	c.pages.Set(p.lo, p)
	c.size.Add(p.size())
}

func (c *Cache) remove(p *page) {
	c.pages.Delete(p.lo)
	c.size.Add(-p.size())
}

// evict makes room by the clock algorithm, going round the pages in key order.
func (c *Cache) evict() {
	// Past this many, a page goes even if it was touched, which bounds the pause.
	const maxSpared = 64
	for spared := 0; c.size.Load() > c.capacity && c.pages.Len() > 0; {
		p := c.atOrAfter(c.hand)
		if p == nil {
			c.hand = ""
			continue
		}
		if c.hand = p.hi; p.touched.Swap(false) && spared < maxSpared {
			spared++
			continue
		}
		c.remove(p)
		spared = 0
	}
}

func (c *Cache) admits() bool {
	return c.size.Load() < c.capacity-c.capacity/16 || rand.IntN(admitOneIn) == 0
}
