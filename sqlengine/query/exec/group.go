package exec

import (
	"bytes"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/value"
)

// Accumulator computes an aggregate over one group.
type Accumulator = corrections.State

// Aggregate is one aggregate of a grouping, whose result goes to Slot.
type Aggregate struct {
	Slot int
	// New starts a group. It is nil if Concat is set.
	New    func() Accumulator
	Concat *Concatenation
	// Distinct, if set, admits each combination of these once, and no NULL.
	Distinct []Key
	// RowSize is the memory that the accumulator keeps for each row.
	RowSize int
}

// Group gives a row for each distinct key, or with no keys always one.
type Group struct {
	Input      Node
	Keys       []Key
	Aggregates []Aggregate
	// Carry are the slots that are needed afterwards, with the values of each
	// group's first row. Inputs are those and all that the aggregates read.
	Carry, Inputs []int
	// Sorted says that the rows of a group arrive together.
	Sorted bool
	// Driver, if set, is a scan that may choose to bring them together.
	Driver *Scan
	// Rollup needs Sorted.
	Rollup *Rollup
}

// Rollup adds a row of totals for each prefix of the keys.
type Rollup struct {
	// The keys' values go to the slots from First on, and Level says how many.
	First, Level int
}

// accumulatorSize is a guess at the memory of an accumulator and its slot.
const accumulatorSize = 80

// groups holds the state of some groups, by number.
type groups struct {
	holding
	*Group
	carried      []any
	accumulators []Accumulator
	key          []byte
}

func newGroups(r *Run, n *Group) *groups {
	g := &groups{Group: n}
	g.init(r, g.reset)
	return g
}

func (g *groups) reset() {
	for _, accumulator := range g.accumulators {
		if d, ok := accumulator.(*distinctValues); ok {
			d.close()
		}
	}
	g.carried, g.accumulators = emptied(g.carried, 16), emptied(g.accumulators, 16)
	g.release()
}

// open starts the next group, at the row in the frame.
func (g *groups) open() error {
	start := len(g.carried)
	g.carried = g.run.save(g.carried, g.Carry)
	for i := range g.Aggregates {
		aggregate := &g.Aggregates[i]
		var accumulator Accumulator
		if aggregate.Concat != nil {
			accumulator = &concatenator{Concatenation: aggregate.Concat, groups: g}
		} else {
			accumulator = aggregate.New()
		}
		if aggregate.Distinct != nil {
			accumulator = &distinctValues{Accumulator: accumulator, groups: g, keys: aggregate.Distinct}
		}
		g.accumulators = append(g.accumulators, accumulator)
	}
	return g.grow(value.Footprint(g.carried[start:]) + accumulatorSize*len(g.Aggregates))
}

// add gives the row in the frame to a group.
func (g *groups) add(group int) error {
	r, accumulators := g.run, g.accumulators[group*len(g.Aggregates):]
	for i := range g.Aggregates {
		if err := accumulators[i].Add(r.Ctx, r.Frame); err != nil {
			return err
		}
		if size := g.Aggregates[i].RowSize; size > 0 {
			if err := g.grow(size); err != nil {
				return err
			}
		}
	}
	return nil
}

// load puts a group's row into the frame.
func (g *groups) load(group int) (err error) {
	r, accumulators := g.run, g.accumulators[group*len(g.Aggregates):]
	for i := range g.Aggregates {
		if r.Frame[g.Aggregates[i].Slot], err = accumulators[i].Result(r.Ctx); err != nil {
			return err
		}
	}
	r.restore(g.carried[group*len(g.Carry):], g.Carry)
	return nil
}

// Link implements Node.
func (n *Group) Link(r *Run, emit Step) Step {
	switch {
	case len(n.Keys) == 0:
		return n.linkTotal(r, emit)
	case n.Sorted:
		stream := newGroupStream(r, n, emit)
		input := r.Attach(n.Input, stream.add)
		return func() error { return stream.over(input) }
	}
	return n.linkHashed(r, emit)
}

func (n *Group) linkTotal(r *Run, emit Step) Step {
	total, opened := newGroups(r, n), false
	input := r.Attach(n.Input, func() error {
		if !opened {
			if err := total.open(); err != nil {
				return err
			}
			opened = true
		}
		return total.add(0)
	})
	return func() error {
		total.reset()
		opened = false
		err := input()
		if err == nil && !opened {
			r.setNull(n.Carry)
			err = total.open()
		}
		if err == nil {
			err = total.load(0)
		}
		if err != nil {
			return err
		}
		return emit()
	}
}

// linkHashed keeps groups in a hash table. Once memory is short, the rows of
// any further groups are sorted, and grouped afterwards.
func (n *Group) linkHashed(r *Run, emit Step) Step {
	keys, open := newKeySet(r), newGroups(r, n)
	overflow, stream := newSorter(r, len(n.Inputs)), newGroupStream(r, n, emit)
	var (
		key    []byte
		full   bool
		driver *scanState
	)
	input := r.Attach(n.Input, func() (err error) {
		if driver != nil && driver.ordered {
			return stream.add()
		}
		if key, _, err = r.appendKey(key[:0], n.Keys); err != nil {
			return err
		}
		group, ok := keys.find(key)
		if !ok {
			if full = full || keys.shouldSpill() || open.shouldSpill(); full {
				return overflow.addSlots(key, n.Inputs)
			}
			if group, err = keys.add(key); err == nil {
				err = open.open()
			}
			if err != nil {
				return err
			}
		}
		return open.add(group)
	})
	if n.Driver != nil {
		driver = r.shared[n.Driver].(*scanState)
	}
	replay := func() error {
		return overflow.drain(func(_ []byte, values []any) error {
			r.restore(values, n.Inputs)
			return stream.add()
		})
	}
	reset := func() {
		keys.reset()
		open.reset()
	}
	return func() error {
		reset()
		overflow.reset()
		full = false
		err := stream.over(input)
		for group := 0; group < len(keys.numbers) && err == nil; group++ {
			if err = open.load(group); err == nil {
				err = r.pass(emit)
			}
		}
		if reset(); err != nil || !full {
			return err
		}
		return stream.over(replay)
	}
}

// groupStream groups rows that arrive in the order of their keys.
type groupStream struct {
	*Group
	run  *Run
	emit Step
	// levels[i] is the open group of all keys but the last i.
	levels  []*groups
	started bool
	// Key i of the open group has the value last[i] and ends at ends[i] of key.
	key, nextKey   []byte
	ends, nextEnds []int
	last, next     []any
	pending        []any
}

func newGroupStream(r *Run, n *Group, emit Step) *groupStream {
	s := &groupStream{Group: n, run: r, emit: emit, levels: []*groups{newGroups(r, n)}}
	if n.Rollup != nil {
		for range n.Keys {
			s.levels = append(s.levels, newGroups(r, n))
		}
	}
	return s
}

func (s *groupStream) over(input Step) error {
	s.started = false
	if err := input(); err != nil || !s.started && s.Rollup == nil {
		return err
	}
	if s.started {
		return s.flush(0, len(s.levels))
	}
	// No rows still have a grand total.
	total := s.levels[len(s.Keys)]
	total.reset()
	s.run.setNull(s.Carry)
	if err := total.open(); err != nil {
		return err
	}
	return s.flush(len(s.Keys), len(s.levels))
}

func (s *groupStream) add() error {
	r := s.run
	s.nextKey, s.nextEnds, s.next = s.nextKey[:0], s.nextEnds[:0], s.next[:0]
	for i := range s.Keys {
		v, err := r.eval(s.Keys[i].Expr)
		if err != nil {
			return err
		}
		s.nextKey = s.Keys[i].append(s.nextKey, v)
		s.nextEnds, s.next = append(s.nextEnds, len(s.nextKey)), append(s.next, v)
	}
	if !s.started || !bytes.Equal(s.key, s.nextKey) {
		if err := s.turn(); err != nil {
			return err
		}
	}
	for _, level := range s.levels {
		if err := level.add(0); err != nil {
			return err
		}
	}
	return nil
}

// turn ends the groups that the row in the frame is not part of, and opens its own.
func (s *groupStream) turn() error {
	ended := len(s.levels)
	if s.started {
		same := 0
		for bytes.Equal(s.key[:s.ends[same]], s.nextKey[:s.nextEnds[same]]) {
			same++
		}
		ended = min(ended, len(s.Keys)-same)
		s.pending = s.run.save(s.pending[:0], s.Inputs)
		if err := s.flush(0, ended); err != nil {
			return err
		}
		s.run.restore(s.pending, s.Inputs)
	}
	s.started = true
	s.key, s.nextKey, s.ends, s.nextEnds, s.last, s.next = s.nextKey, s.key, s.nextEnds, s.ends, s.next, s.last
	for _, level := range s.levels[:ended] {
		level.reset()
		if err := level.open(); err != nil {
			return err
		}
	}
	return nil
}

// flush gives the rows of the levels [from, to).
func (s *groupStream) flush(from, to int) error {
	for i := from; i < to; i++ {
		if err := s.levels[i].load(0); err != nil {
			return err
		}
		if s.Rollup != nil {
			kept, keys := len(s.Keys)-i, s.run.Frame[s.Rollup.First:][:len(s.Keys)]
			clear(keys[copy(keys, s.last[:kept]):])
			s.run.Frame[s.Rollup.Level] = int64(kept)
		}
		if err := s.emit(); err != nil {
			return err
		}
	}
	return nil
}

// distinctValues passes each combination of arguments to an accumulator once.
// When memory is short, it sorts the rows with new ones and passes them at the end.
type distinctValues struct {
	Accumulator
	groups   *groups
	keys     []Key
	seen     map[string]struct{}
	size     int
	overflow *sorter
}

func (d *distinctValues) Add(ctx *sql.Context, frame sql.Row) (err error) {
	g := d.groups
	var null bool
	if g.key, null, err = g.run.appendKey(g.key[:0], d.keys); null || err != nil {
		return err
	}
	if _, ok := d.seen[string(g.key)]; ok {
		return nil
	}
	// A small group stays in memory regardless, as there may be very many.
	if d.overflow == nil && d.size >= keptBufferSize && g.shouldSpill() {
		d.overflow = newSorter(g.run, len(g.Inputs))
	}
	if d.overflow != nil {
		return d.overflow.addSlots(g.key, g.Inputs)
	}
	if d.seen == nil {
		d.seen = map[string]struct{}{}
	}
	d.seen[string(g.key)], d.size = struct{}{}, d.size+len(g.key)+mapEntrySize
	if err := g.grow(len(g.key) + mapEntrySize); err != nil {
		return err
	}
	return d.Accumulator.Add(ctx, frame)
}

func (d *distinctValues) Result(ctx *sql.Context) (any, error) {
	if r := d.groups.run; d.overflow != nil {
		var last []byte
		err := d.overflow.drain(func(key []byte, values []any) error {
			if bytes.Equal(key, last) {
				return nil
			}
			last = slices.Clone(key)
			r.restore(values, d.groups.Inputs)
			return d.Accumulator.Add(ctx, r.Frame)
		})
		if err != nil {
			return nil, err
		}
	}
	return d.Accumulator.Result(ctx)
}

func (d *distinctValues) close() {
	if d.overflow != nil {
		d.overflow.reset()
	}
}
