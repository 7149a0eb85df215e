package txn

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"runtime"
	"slices"
	"sort"
	"strings"
)

const (
	// An entry's number takes numberBits of a word that is sorted, and sortedBytes of its key the rest.
	numberBits  = 24
	sortedBytes = 5
	maxEntries  = 1<<numberBits - 1

	minSlots = 32
)

var hashSeed = maphash.MakeSeed()

func hashOf(key string) uint32 { return uint32(maphash.String(hashSeed, key)) }

// entries is a hash table of a transaction's keys. Unlike a map, it grows without reading them
// again, and can be sorted in place.
type entries struct {
	slab[entry]
	// slots, at most half full, hold a key's hash and then its entry's number plus one.
	slots []uint64
	// The entries from hashed on are not in slots, but ascend, as those of a bulk write often do.
	hashed   int
	greatest string   // Of the keys that are not reserved.
	order    []uint64 // Has every entry's number once sorted has been called.
}

func (s *entries) ascends(key string) bool { return key > s.greatest && !isReserved(asBytes(key)) }

func (s *entries) find(key string) *entry {
	if s.len == 0 || s.ascends(key) {
		return nil
	}
	if e := s.at(s.len - 1); e.key == key {
		return e
	}
	if i, found := sort.Find(s.len-s.hashed, func(i int) int { return strings.Compare(key, s.at(s.hashed+i).key) }); found {
		return s.at(s.hashed + i)
	}
	if s.hashed == 0 {
		return nil
	}
	hash, mask := hashOf(key), uint32(len(s.slots)-1)
	for i := hash & mask; s.slots[i] != 0; i = (i + 1) & mask {
		if slot := s.slots[i]; uint32(slot>>32) == hash {
			if e := s.at(int(uint32(slot)) - 1); e.key == key {
				return e
			}
		}
	}
	return nil
}

// add makes an entry for a key that has none.
func (s *entries) add(key string) *entry {
	e := s.push()
	if e.key = key; s.ascends(key) {
		s.greatest = key
		return e
	}
	if 2*s.len > len(s.slots) {
		old := s.slots
		s.slots = make([]uint64, max(2<<bits.Len(uint(s.len)), minSlots))
		for _, slot := range old {
			if slot != 0 {
				s.place(slot)
			}
		}
	}
	for ; s.hashed < s.len; s.hashed++ {
		s.place(uint64(hashOf(s.at(s.hashed).key))<<32 | uint64(s.hashed+1))
	}
	return e
}

func (s *entries) place(slot uint64) {
	mask := uint32(len(s.slots) - 1)
	i := uint32(slot>>32) & mask
	for s.slots[i] != 0 {
		i = (i + 1) & mask
	}
	s.slots[i] = slot
}

func (s *entries) reset() {
	if s.len == 0 {
		return
	}
	if s.slab.reset(); len(s.slots) > 8*minSlots {
		s.slots, s.order = nil, nil
	}
	clear(s.slots)
	s.order, s.hashed, s.greatest = s.order[:0], 0, ""
}

// sorted yields the entries in key order.
func (s *entries) sorted(yield func(*entry) bool) {
	if len(s.order) != s.len {
		s.order = slices.Grow(s.order[:0], s.len)
		for i := range s.len {
			s.order = append(s.order, uint64(i))
		}
		s.sort(s.order, 0)
	}
	for words := range slices.Chunk(s.order, 32) {
		s.prefetch(words)
		for _, word := range words {
			if !yield(s.numbered(word)) {
				return
			}
		}
	}
}

// prefetch reads a little of each entry and of what it points to, so that their cache misses overlap.
func (s *entries) prefetch(words []uint64) {
	var sum byte
	for _, word := range words {
		if e := s.numbered(word); e.newest != nil && e.key != "" {
			sum += e.key[0] + byte(e.newest.seq)
		}
	}
	runtime.KeepAlive(sum)
}

func (s *entries) numbered(word uint64) *entry { return s.at(int(word & maxEntries)) }

// sort orders entries whose keys agree before depth. It sorts a few bytes at a time, as numbers,
// which reads a key once a level and not once a comparison.
func (s *entries) sort(words []uint64, depth int) {
	const fewWords, maxDepth = 24, 64
	if len(words) <= fewWords || depth >= maxDepth {
		slices.SortFunc(words, func(a, b uint64) int { return strings.Compare(s.numbered(a).key, s.numbered(b).key) })
		return
	}
	for i, word := range words {
		var head [8]byte
		key := s.numbered(word).key
		copy(head[:sortedBytes], key[min(depth, len(key)):])
		words[i] = binary.BigEndian.Uint64(head[:]) | word&maxEntries
	}
	sortByKeyBytes(words)
	for len(words) > 0 {
		tied := 1
		for tied < len(words) && words[tied]>>numberBits == words[0]>>numberBits {
			tied++
		}
		if tied > 1 {
			s.sort(words[:tied], depth+sortedBytes)
		}
		words = words[tied:]
	}
}

// sortByKeyBytes is a radix sort, where there are enough words for that to pay.
func sortByKeyBytes(words []uint64) {
	if len(words) < 512 {
		slices.Sort(words)
		return
	}
	var varying uint64
	for _, word := range words {
		varying |= word ^ words[0]
	}
	from, to := words, make([]uint64, len(words))
	for shift := numberBits; shift < 64; shift += 8 {
		if byte(varying>>shift) == 0 {
			continue
		}
		var starts [257]int
		for _, word := range from {
			starts[int(byte(word>>shift))+1]++
		}
		for b := range 256 {
			starts[b+1] += starts[b]
		}
		for _, word := range from {
			to[starts[byte(word>>shift)]] = word
			starts[byte(word>>shift)]++
		}
		from, to = to, from
	}
	copy(words, from)
}
