package txn

import (
	"bytes"
	"slices"
)

// maxSpans is how many ranges a read set keeps before it merges neighbours. A merged range also
// covers the gap, which can only make a refresh fail that might have succeeded.
const (
	maxSpans    = 1 << 15
	mergedSpans = 1 << 10
)

// maxPeeks is how many untracked reads a statement can make and still have its snapshot move under it.
const maxPeeks = 256

// span is the keys [lo, hi).
type span struct{ lo, hi []byte }

func (s span) contains(key []byte) bool { return !before(key, s.lo) && before(key, s.hi) }

// isPoint reports whether the span holds one key.
func (s span) isPoint() bool {
	return len(s.hi) == len(s.lo)+1 && s.hi[len(s.lo)] == 0 && bytes.HasPrefix(s.hi, s.lo)
}

// readSet is the ranges that a transaction has read at its snapshot.
type readSet struct {
	spans   []span
	earlier int // How many of the spans belong to finished statements.
	// peeks are the current statement's untracked point reads. A change to one never fails the
	// transaction, but the statement must not mix it with a newer snapshot.
	peeks []span
	// merged is the current statement's spans after the last merge. It spares most later reads an entry.
	merged []span
	arena  []byte
}

// copySpan stores lo and hi, each followed by a zero byte if it is to be its successor.
func (s *readSet) copySpan(lo, hi []byte, afterHi bool) span {
	if need := len(lo) + len(hi) + 1; cap(s.arena)-len(s.arena) < need {
		s.arena = make([]byte, 0, max(need, 2048))
	}
	start := len(s.arena)
	s.arena = append(append(s.arena, lo...), hi...)
	if afterHi {
		s.arena = append(s.arena, 0)
	}
	return span{s.arena[start : start+len(lo)], s.arena[start+len(lo):]}
}

// add records a read of [lo, hi), or of [lo, hi] if inclusive.
func (s *readSet) add(lo, hi []byte, inclusive bool) {
	if len(s.merged) > 0 {
		if sp, ok := spanOf(s.merged, lo); ok && before(hi, sp.hi) {
			return
		}
	}
	s.spans = append(s.spans, s.copySpan(lo, hi, inclusive))
	if len(s.spans) >= maxSpans {
		current := shrink(s.spans[s.earlier:])
		earlier := shrink(s.spans[:s.earlier])
		s.spans, s.earlier = append(earlier, current...), len(earlier)
		s.compact()
		s.merged = slices.Clone(s.spans[s.earlier:])
	}
}

func (s *readSet) peek(key []byte) {
	if len(s.peeks) < maxPeeks {
		s.peeks = append(s.peeks, s.copySpan(key, key, true))
	}
}

// compact copies spans afresh, so that those merged away no longer hold memory.
func (s *readSet) compact() {
	s.arena = nil
	for i, sp := range s.spans {
		s.spans[i] = s.copySpan(sp.lo, sp.hi, false)
	}
	clear(s.spans[len(s.spans):cap(s.spans)])
}

func (s *readSet) endStatement() { s.earlier, s.peeks = len(s.spans), s.peeks[:0] }

func (s *readSet) forgetStatement() {
	s.spans, s.peeks, s.merged = s.spans[:s.earlier], s.peeks[:0], nil
}

func (s *readSet) reset() {
	if cap(s.spans) > maxPooledEntries {
		*s = readSet{}
	}
	s.spans, s.peeks, s.arena, s.earlier = s.spans[:0], s.peeks[:0], s.arena[:0], 0
}

// normalize sorts spans in place, and joins those that touch.
func normalize(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return bytes.Compare(a.lo, b.lo) })
	return join(spans, func(a, b span) bool { return !before(a.hi, b.lo) })
}

// shrink reduces spans to mergedSpans at most. It joins the neighbours with the longest
// common prefix first, which keeps separate tables apart.
func shrink(spans []span) []span {
	spans = normalize(spans)
	excess := len(spans) - mergedSpans
	if excess <= 0 {
		return spans
	}
	shared := make([]int, len(spans)-1)
	for i := range shared {
		shared[i] = commonPrefix(spans[i].hi, spans[i+1].lo)
	}
	slices.Sort(shared)
	threshold := shared[len(shared)-excess]
	return join(spans, func(a, b span) bool { return commonPrefix(a.hi, b.lo) >= threshold })
}

func join(sorted []span, joins func(a, b span) bool) []span {
	out := sorted[:0]
	for _, sp := range sorted {
		if n := len(out); n == 0 || !joins(out[n-1], sp) {
			out = append(out, sp)
		} else if before(out[n-1].hi, sp.hi) {
			out[n-1].hi = sp.hi
		}
	}
	return out
}

func commonPrefix(a, b []byte) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// covers reports whether normalized spans contain a key.
func covers(spans []span, key []byte) bool {
	_, ok := spanOf(spans, key)
	return ok
}

func spanOf(spans []span, key []byte) (span, bool) {
	i, found := slices.BinarySearchFunc(spans, key, func(s span, key []byte) int { return bytes.Compare(s.lo, key) })
	if !found {
		i--
	}
	if i < 0 || !spans[i].contains(key) {
		return span{}, false
	}
	return spans[i], true
}
