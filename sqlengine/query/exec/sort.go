package exec

import (
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"math"
	"slices"

	"github.com/percodb/percodb/sqlengine/value"
)

// Sort orders its input. Rows with equal keys keep their order.
type Sort struct {
	Input Node
	Keys  []Key
	// Carry are the slots that are needed afterwards.
	Carry []int
	// Limit, if set, takes the rows next, so that only the first need be kept.
	Limit *Limit
	// Driver, if set, is a scan that may choose to give the order itself.
	Driver *Scan
}

// Link implements Node.
func (n *Sort) Link(r *Run, emit Step) Step {
	rows := newSorter(r, len(n.Carry))
	var (
		key    []byte
		driver *scanState
	)
	input := r.Attach(n.Input, func() (err error) {
		if driver != nil && driver.ordered {
			return emit()
		}
		if key, _, err = r.appendKey(key[:0], n.Keys); err != nil {
			return err
		}
		return rows.addSlots(key, n.Carry)
	})
	if n.Driver != nil {
		driver = r.shared[n.Driver].(*scanState)
	}
	restore := func(_ []byte, values []any) error {
		r.restore(values, n.Carry)
		return emit()
	}
	return func() (err error) {
		rows.reset()
		if rows.keep, err = n.Limit.rowsNeeded(r); err != nil {
			return err
		}
		if err := input(); err != nil {
			return err
		}
		return rows.drain(restore)
	}
}

// sorter orders rows by their keys, in sorted runs on disk if memory is short.
type sorter struct {
	holding
	width   int
	entries []sortEntry
	keys    []byte
	values  []any
	// keep is how many of the first rows are wanted. Once that many are known,
	// cutoff is the key of the last.
	keep   uint64
	cutoff []byte

	file *spillFile
	// runEnds are the offsets at which the file's runs end.
	runEnds []int64
}

type sortEntry struct {
	// head is eight bytes of the key, which decide most comparisons.
	head        uint64
	offset      int
	length, row uint32
}

const sortEntrySize = 24

func newSorter(r *Run, width int) *sorter {
	s := &sorter{width: width, keep: math.MaxUint64}
	s.init(r, s.reset)
	return s
}

func (s *sorter) reset() {
	s.file.close()
	s.file, s.runEnds, s.cutoff = nil, nil, nil
	s.forget()
}

func (s *sorter) forget() {
	s.entries, s.keys, s.values = emptied(s.entries, sortEntrySize), emptied(s.keys, 1), emptied(s.values, 16)
	s.release()
}

// addSlots adds a row made of some slots of the frame.
func (s *sorter) addSlots(key []byte, slots []int) error {
	if s.cutoff != nil && bytes.Compare(key, s.cutoff) >= 0 {
		return nil
	}
	s.values = s.run.save(s.values, slots)
	return s.added(key)
}

func (s *sorter) add(key []byte, values []any) error {
	s.values = append(s.values, values...)
	return s.added(key)
}

// added completes a row whose values have been appended.
func (s *sorter) added(key []byte) error {
	if err := s.index(key); err != nil {
		return err
	}
	if n := uint64(len(s.entries)); n >= 256 && n/2 >= s.keep {
		return s.trim()
	}
	if s.shouldSpill() {
		return s.spill()
	}
	return nil
}

func (s *sorter) index(key []byte) error {
	s.entries = append(s.entries, sortEntry{offset: len(s.keys), length: uint32(len(key)), row: uint32(len(s.entries))})
	s.keys = append(s.keys, key...)
	return s.grow(sortEntrySize + len(key) + value.Footprint(s.values[len(s.values)-s.width:]))
}

func (s *sorter) key(e sortEntry) []byte { return s.keys[e.offset : e.offset+int(e.length)] }

func (s *sorter) row(e sortEntry) []any { return s.values[int(e.row)*s.width:][:s.width] }

// order sorts the entries, eight bytes of their keys at a time.
func (s *sorter) order(entries []sortEntry, depth int) error {
	const deepest = 64
	for i := range entries {
		var head [8]byte
		if key := s.key(entries[i]); len(key) > depth {
			copy(head[:], key[depth:])
		}
		entries[i].head = binary.BigEndian.Uint64(head[:])
	}
	if len(entries) <= 1024 || depth >= deepest {
		slices.SortFunc(entries, func(a, b sortEntry) int {
			if a.head != b.head {
				return cmp.Compare(a.head, b.head)
			}
			return cmp.Or(bytes.Compare(s.key(a), s.key(b)), cmp.Compare(a.row, b.row))
		})
		return s.run.tick()
	}
	radixSort(entries)
	for len(entries) > 0 {
		n, longer := 0, false
		for ; n < len(entries) && entries[n].head == entries[0].head; n++ {
			longer = longer || int(entries[n].length) > depth+8
		}
		if n > 1 && longer {
			if err := s.order(entries[:n], depth+8); err != nil {
				return err
			}
		}
		entries = entries[n:]
	}
	return s.run.Ctx.Err()
}

// radixSort sorts by head, stably. It passes over the bytes that never differ.
func radixSort(entries []sortEntry) {
	var varying uint64
	for _, e := range entries {
		varying |= e.head ^ entries[0].head
	}
	if varying == 0 {
		return
	}
	from, to := entries, make([]sortEntry, len(entries))
	for shift := 0; shift < 64; shift += 8 {
		if byte(varying>>shift) == 0 {
			continue
		}
		var starts [256]int
		for _, e := range from {
			starts[byte(e.head>>shift)]++
		}
		total := 0
		for i, count := range starts {
			starts[i], total = total, total+count
		}
		for _, e := range from {
			digit := byte(e.head >> shift)
			to[starts[digit]] = e
			starts[digit]++
		}
		from, to = to, from
	}
	copy(entries, from)
}

// trim drops all but the rows to keep.
func (s *sorter) trim() error {
	if err := s.order(s.entries, 0); err != nil {
		return err
	}
	old := sorter{width: s.width, entries: s.entries[:s.keep], keys: s.keys, values: s.values}
	s.entries, s.keys, s.values = nil, nil, nil
	s.release()
	for _, e := range old.entries {
		s.cutoff, s.values = old.key(e), append(s.values, old.row(e)...)
		if err := s.index(s.cutoff); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = newSpillFile(s.run); err != nil {
			return err
		}
	}
	if err := s.each(s.file.write); err != nil {
		return err
	}
	s.runEnds = append(s.runEnds, s.file.size)
	s.forget()
	return nil
}

// each visits the rows in memory, in order.
func (s *sorter) each(visit func(key []byte, values []any) error) error {
	if err := s.order(s.entries, 0); err != nil {
		return err
	}
	for _, e := range s.entries {
		if err := s.run.tick(); err != nil {
			return err
		}
		if err := visit(s.key(e), s.row(e)); err != nil {
			return err
		}
	}
	return nil
}

// mergeWidth is the most runs that are merged at once.
const mergeWidth = 64

// drain visits all rows in order, and leaves the sorter empty.
func (s *sorter) drain(visit func(key []byte, values []any) error) error {
	defer s.reset()
	if s.file == nil {
		return s.each(visit)
	}
	if err := s.spill(); err != nil {
		return err
	}
	for len(s.runEnds) > mergeWidth {
		if err := s.mergePass(); err != nil {
			return err
		}
	}
	return s.merge(0, s.runEnds, visit)
}

// mergePass replaces the file by one with fewer, longer runs.
func (s *sorter) mergePass() error {
	next, err := newSpillFile(s.run)
	if err != nil {
		return err
	}
	var ends []int64
	start := int64(0)
	for group := range slices.Chunk(s.runEnds, mergeWidth) {
		if err := s.merge(start, group, next.write); err != nil {
			next.close()
			return err
		}
		start, ends = group[len(group)-1], append(ends, next.size)
	}
	s.file.close()
	s.file, s.runEnds = next, ends
	return nil
}

func (s *sorter) merge(start int64, ends []int64, visit func(key []byte, values []any) error) error {
	var runs runHeap
	for i, end := range ends {
		reader, err := s.file.reader(start, end, true)
		if err != nil {
			return err
		}
		if ok, err := reader.next(); err != nil {
			return err
		} else if ok {
			runs = append(runs, sortedRun{reader, i})
		}
		start = end
	}
	for heap.Init(&runs); len(runs) > 0; {
		first := runs[0]
		if err := cmp.Or(s.run.tick(), visit(first.key, first.values)); err != nil {
			return err
		}
		ok, err := first.next()
		switch {
		case err != nil:
			return err
		case ok:
			heap.Fix(&runs, 0)
		default:
			heap.Pop(&runs)
		}
	}
	return nil
}

type sortedRun struct {
	*spillReader
	position int
}

type runHeap []sortedRun

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(x any)   { *h = append(*h, x.(sortedRun)) }

func (h runHeap) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].key, h[j].key), h[i].position-h[j].position) < 0
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
