package exec

import (
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

type geometry = types.GeometryValue

const (
	// grantSize is the step in which a run takes memory from the engine's pool.
	// A run that stays below one step never looks at the limits.
	grantSize = 256 << 10
	// keptBufferSize is the most that an idle plan keeps in one buffer.
	keptBufferSize = 64 << 10
	// mapEntrySize is what an entry of a hash table takes beside its key.
	mapEntrySize = 56
)

// budget counts the memory of one run. Operators that can spill do so at half
// of either limit, which leaves the other half to those that cannot.
type budget struct {
	used, granted     int64
	limit, totalLimit int64
	// total counts the grants of all runs. It is nil until the first.
	total *atomic.Int64
	// crowded means that all runs together were past half of their limit.
	crowded bool
}

func (b *budget) close() {
	if b.total != nil {
		b.total.Add(-b.granted)
	}
	*b = budget{}
}

// rebalance brings the run's grant in line with its use.
func (r *Run) rebalance() error {
	b := &r.memory
	if b.total == nil {
		b.limit = r.Session.Settings.QueryMemory
		b.totalLimit, _, _ = value.Integer(r.Session.Services.Globals.Get("percodb_total_query_memory"))
		b.total = &r.Session.Services.Queries.Memory
	}
	want := b.used / grantSize * grantSize
	total := b.total.Add(want - b.granted)
	b.granted, b.crowded = want, total > b.totalLimit/2
	switch {
	case b.used > b.limit:
		return sqlerr.CapacityExceeded.New(b.limit, "percodb_query_memory")
	case total > b.totalLimit:
		return sqlerr.CapacityExceeded.New(b.totalLimit, "percodb_total_query_memory")
	}
	return nil
}

// holding is one operator's share of a run's memory.
type holding struct {
	run  *Run
	used int64
	// drop frees what the operator holds, when the run ends.
	drop   func()
	listed bool
}

func (h *holding) init(r *Run, drop func()) { h.run, h.drop = r, drop }

// grow counts more memory, or fails if that passes a limit.
func (h *holding) grow(size int) error {
	r := h.run
	if !h.listed {
		h.listed, r.holders = true, append(r.holders, h)
	}
	h.used += int64(size)
	if r.memory.used += int64(size); r.memory.used < r.memory.granted+grantSize {
		return nil
	}
	return r.rebalance()
}

// release uncounts all of the holding.
func (h *holding) release() {
	b := &h.run.memory
	b.used, h.used = b.used-h.used, 0
	if spare := b.granted - b.used/grantSize*grantSize; spare > 0 {
		b.granted -= spare
		b.crowded = b.total.Add(-spare) > b.totalLimit/2
	}
}

// shouldSpill reports whether memory is short, and the holding worth writing out.
func (h *holding) shouldSpill() bool {
	b := &h.run.memory
	return h.used >= grantSize && b.total != nil && (b.crowded || b.used > b.limit/2)
}

// emptied returns a buffer for reuse, or nil if it is too big to keep.
func emptied[T any](buffer []T, elementSize int) []T {
	if cap(buffer)*elementSize > keptBufferSize {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}

// keySet numbers distinct keys in the order of their arrival.
type keySet struct {
	holding
	numbers map[string]int32
}

func newKeySet(r *Run) *keySet {
	s := &keySet{}
	s.init(r, s.reset)
	return s
}

func (s *keySet) reset() {
	if len(s.numbers)*mapEntrySize > keptBufferSize {
		s.numbers = nil
	}
	clear(s.numbers)
	s.release()
}

func (s *keySet) find(key []byte) (int, bool) {
	n, ok := s.numbers[string(key)]
	return int(n), ok
}

// add numbers a key that is not yet in the set.
func (s *keySet) add(key []byte) (int, error) {
	if s.numbers == nil {
		s.numbers = map[string]int32{}
	}
	n := len(s.numbers)
	s.numbers[string(key)] = int32(n)
	return n, s.grow(len(key) + mapEntrySize)
}

// intern returns a key's number, and whether it is new.
func (s *keySet) intern(key []byte) (n int, fresh bool, err error) {
	if n, ok := s.find(key); ok {
		return n, false, nil
	}
	n, err = s.add(key)
	return n, true, err
}
