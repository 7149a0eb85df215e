package rowcache

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/percodb/percodb/kv"
)

const (
	// A page is loaded with up to this much, and split at twice as much.
	pageRows  = 96
	pageBytes = 12 << 10

	pageOverhead = 192
)

// slot locates a row's newest record. Its high half abbreviates the key, so that a search seldom
// has to touch the records.
type slot uint64

func (s slot) offset() uint32 { return uint32(s) }

// page knows the newest version of every row in [lo, hi), and some older ones.
type page struct {
	lo, hi  string
	shared  int // The length of the prefix that every key in the range has.
	touched atomic.Bool

	mu sync.Mutex // Guards the rest.
	// data is only ever appended to or replaced, so readers keep using it without the mutex.
	// It holds no pointers, so Go's collector does not scan it.
	data  []byte
	slots []slot // In key order.
	// A row without a slot has had no value, and no change or stamp, since floor.
	floor    kv.Timestamp
	newest   kv.Timestamp // The latest of floor and of all changes and stamps.
	occupied int          // Rows that are not vacant.
	locked   int
	used     int // Bytes of the newest records.
}

func (p *page) size() int64 {
	return int64(cap(p.data) + 8*cap(p.slots) + len(p.lo) + len(p.hi) + pageOverhead)
}

func (p *page) touch() {
	if !p.touched.Load() {
		p.touched.Store(true)
	}
}

func (p *page) covers(key []byte) bool { return p.lo <= asString(key) && asString(key) < p.hi }

func (p *page) record(i int) record { return p.data[p.slots[i].offset():] }

func (p *page) abbreviate(key []byte) slot {
	var head [4]byte
	copy(head[:], key[p.shared:])
	return slot(binary.BigEndian.Uint32(head[:])) << 32
}

// search returns the position of the first row at or after a key in the page's range.
func (p *page) search(key []byte) (i int, found bool) {
	short := p.abbreviate(key) >> 32
	lo, hi := 0, len(p.slots)
	for lo < hi {
		mid := int(uint(lo+hi) >> 1)
		other := p.slots[mid] >> 32
		less := other < short
		if other == short {
			order := bytes.Compare(p.record(mid).key(), key)
			if order == 0 {
				return mid, true
			}
			less = order < 0
		}
		if less {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, false
}

// get returns false if only the source knows.
func (p *page) get(key []byte, w kv.Window, row *kv.Row) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	i, found := p.search(key)
	if !found {
		return p.floor <= w.Since
	}
	r := p.record(i)
	row.Stamps = r.stamps()
	return p.floor <= w.Since && r.readAt(p.data, w.At, &row.Write)
}

// count adds a row's newest record to the page's totals, or with sign -1 takes it out.
func (p *page) count(r record, v *version, sign int) {
	p.used += sign * r.size()
	p.newest = max(p.newest, v.newest())
	if !v.vacant() {
		p.occupied += sign
	}
	if v.locked {
		p.locked += sign
	}
}

// apply changes a row as the source already has. It returns false if the page cannot follow.
// The change may be one that the page was loaded with.
func (p *page) apply(m *kv.Mutation, settled kv.Timestamp) bool {
	i, found := p.search(m.Key)
	if m.Op == kv.DeleteWrite {
		return !found || p.record(i).commit() != m.Commit || p.record(i)[0]&flagDeleted != 0
	}
	need := maxRecordSize(m.Key, &version{}) + min(len(m.Value), maxValueSize)
	if found && m.Op != kv.PutWrite {
		need += p.record(i).size()
	}
	if cap(p.data)-len(p.data) < need {
		p.rebuild(need, settled)
		i, found = p.search(m.Key)
	}
	old := version{older: olderAbsent}
	if found {
		old = p.record(i).decode()
	}
	v := old
	switch m.Op {
	case kv.PutWrite:
		if m.Commit <= max(old.Commit, p.floor) {
			return m.Commit == old.Commit
		}
		if v.setWrite(m.Write); found {
			v.older = link(p.slots[i].offset())
		}
	case kv.PutStamp:
		v.stamps[m.Stamp] = max(v.stamps[m.Stamp], m.Commit)
	default:
		if v.locked = m.Op == kv.PutLock; v.locked == old.locked {
			return true
		}
	}
	if found {
		p.count(p.record(i), &old, -1)
	} else {
		p.slots = slices.Insert(p.slots, i, 0)
	}
	p.slots[i] = p.abbreviate(m.Key) | slot(len(p.data))
	p.data = appendRecord(p.data, m.Key, &v)
	p.count(p.record(i), &v, 1)
	return true
}

// rebuild makes room, by dropping older versions and the rows that have been vacant since settled.
func (p *page) rebuild(room int, settled kv.Timestamp) {
	old, slots := p.data, p.slots
	p.data = slices.Grow([]byte(nil), p.used+max(p.used/4, 4*room))
	p.slots, p.occupied, p.locked, p.used = slots[:0], 0, 0, 0
	for _, s := range slots {
		r := record(old[s.offset():])
		v := r.decode()
		p.push(r.key(), &v, settled)
	}
}

// push adds a row after the others, without its older versions. A slot made while the page's bounds
// are unknown must be abbreviated again.
func (p *page) push(key []byte, v *version, settled kv.Timestamp) {
	if v.vacant() && v.newest() <= settled {
		p.floor = max(p.floor, v.newest())
		p.newest = max(p.newest, p.floor)
		return
	}
	if v.older != olderAbsent {
		v.older = olderUnknown
	}
	p.slots = append(p.slots, p.abbreviate(key)|slot(len(p.data)))
	p.data = appendRecord(p.data, key, v)
	p.count(p.record(len(p.slots)-1), v, 1)
}

func (p *page) setBounds(lo, hi string) {
	p.lo, p.hi, p.shared = lo, hi, 0
	for p.shared < len(lo) && p.shared < len(hi) && lo[p.shared] == hi[p.shared] {
		p.shared++
	}
	for i, s := range p.slots {
		p.slots[i] = p.abbreviate(p.record(i).key()) | slot(s.offset())
	}
}

func (p *page) oversized() bool {
	return len(p.slots) > 2*pageRows || p.used > 2*pageBytes && len(p.slots) > 1
}

// part returns a new page for the rows from i up to j.
func (p *page) part(i, j int, lo, hi string) *page {
	size := 0
	for k := i; k < j; k++ {
		size += p.record(k).size()
	}
	q := &page{floor: p.floor, newest: p.floor, data: slices.Grow([]byte(nil), size), slots: make([]slot, 0, j-i)}
	q.setBounds(lo, hi)
	for ; i < j; i++ {
		v := p.record(i).decode()
		q.push(p.record(i).key(), &v, 0)
	}
	return q
}

// spent reports whether nothing in the page has mattered since a time.
func (p *page) spent(since kv.Timestamp) bool { return p.occupied == 0 && p.newest <= since }
