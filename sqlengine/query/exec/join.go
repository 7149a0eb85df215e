package exec

import "github.com/percodb/percodb/sqlengine/sqlerr"

// Join runs each input once for every row of those before it.
type Join struct{ Inputs []Node }

// Link implements Node.
func (n *Join) Link(r *Run, emit Step) Step {
	for i := len(n.Inputs) - 1; i >= 0; i-- {
		emit = r.Attach(n.Inputs[i], emit)
	}
	return emit
}

// Optional passes its input, or if that is empty one row with NULL in Slots.
type Optional struct {
	Input Node
	Slots []int
}

// Link implements Node.
func (n *Optional) Link(r *Run, emit Step) Step {
	matched := false
	input := r.Attach(n.Input, func() error {
		matched = true
		return emit()
	})
	return func() error {
		matched = false
		if err := input(); err != nil || matched {
			return err
		}
		r.setNull(n.Slots)
		return emit()
	}
}

// Materialized is a result that is computed once and read many times, perhaps by
// several Replay nodes.
type Materialized struct {
	Input Node
	Slots []int
	Reuse Reuse
}

// Replay reads a materialized result into Slots.
type Replay struct {
	Source *Materialized
	Slots  []int
}

type materialization struct {
	memo
	rows *rowBuffer
	fill Step
}

// share returns the state that all links of a node have in common.
func share[T any](r *Run, node any, create func() T) T {
	state, ok := r.shared[node]
	if !ok {
		state = create()
		if r.shared == nil {
			r.shared = map[any]any{}
		}
		r.shared[node] = state
	}
	return state.(T)
}

// Link implements Node.
func (n *Replay) Link(r *Run, emit Step) Step {
	source := n.Source
	m := share(r, source, func() *materialization {
		rows := newRowBuffer(r, len(source.Slots))
		input := r.Attach(source.Input, func() error {
			_, err := rows.add(source.Slots)
			return err
		})
		return &materialization{memo{Reuse: source.Reuse}, rows, func() error {
			rows.reset()
			return input()
		}}
	})
	return func() error {
		if err := m.ensure(r, m.fill); err != nil {
			return err
		}
		return m.rows.each(n.Slots, emit)
	}
}

// HashLookup gives the rows of Input whose Build keys equal the Probe keys,
// from a hash table that it keeps. NULL equals nothing.
type HashLookup struct {
	Input        Node
	Build, Probe []Key
	// Slots are those of Input that are needed.
	Slots []int
	Reuse Reuse

	// Direct, if set, gives the same rows without the table. It serves the first
	// Patience lookups, so that a few of them do not pay for reading all of Input,
	// and all of them if the table does not fit in memory.
	Direct   Node
	Patience int
}

// hashTable chains the rows of each key in the order of their arrival.
type hashTable struct {
	holding
	keys   *keySet
	rows   *rowBuffer
	chains []chain
	links  []chainLink
}

type chain struct{ first, last int32 }

type chainLink struct {
	row  rowHandle
	next int32
}

func newHashTable(r *Run, width int) *hashTable {
	t := &hashTable{keys: newKeySet(r), rows: newRowBuffer(r, width)}
	t.init(r, t.reset)
	return t
}

func (t *hashTable) reset() {
	t.keys.reset()
	t.rows.reset()
	t.chains, t.links = emptied(t.chains, 8), emptied(t.links, 16)
	t.release()
}

func (t *hashTable) add(key []byte, slots []int) error {
	row, err := t.rows.add(slots)
	if err != nil {
		return err
	}
	n, fresh, err := t.keys.intern(key)
	if err != nil {
		return err
	}
	link := int32(len(t.links))
	t.links = append(t.links, chainLink{row, -1})
	if fresh {
		t.chains = append(t.chains, chain{link, link})
	} else {
		t.links[t.chains[n].last].next, t.chains[n].last = link, link
	}
	return t.grow(24)
}

func (t *hashTable) each(key []byte, slots []int, emit Step) error {
	n, ok := t.keys.find(key)
	if !ok {
		return nil
	}
	for link := t.chains[n].first; link >= 0; link = t.links[link].next {
		if err := t.rows.load(t.links[link].row, slots); err != nil {
			return err
		}
		if err := t.run.pass(emit); err != nil {
			return err
		}
	}
	return nil
}

// Link implements Node.
func (n *HashLookup) Link(r *Run, emit Step) Step {
	table, built := newHashTable(r, len(n.Slots)), memo{Reuse: n.Reuse}
	var key []byte
	input := r.Attach(n.Input, func() (err error) {
		var null bool
		if key, null, err = r.appendKey(key[:0], n.Build); null || err != nil {
			return err
		}
		return table.add(key, n.Slots)
	})
	build := func() error {
		table.reset()
		return input()
	}
	probe := func() (err error) {
		var null bool
		if key, null, err = r.appendKey(key[:0], n.Probe); null || err != nil {
			return err
		}
		return table.each(key, n.Slots, emit)
	}
	choice := newPatience(n.Reuse, n.Patience, n.Direct != nil)
	var direct Step
	if n.Direct != nil {
		direct = r.Attach(n.Direct, emit)
	}
	return func() error {
		ready, err := choice.prepare(r, &built, build, table.reset)
		switch {
		case err != nil:
			return err
		case ready:
			return probe()
		}
		return direct()
	}
}

// patience decides when asking directly has cost enough to build a table instead.
type patience struct {
	memo
	// limit is the number of direct uses, or negative if there is no direct way.
	limit, left int
	gaveUp      bool
	restart     Step
}

func newPatience(reuse Reuse, limit int, hasDirect bool) *patience {
	p := &patience{memo: memo{Reuse: reuse}, limit: limit}
	if !hasDirect {
		p.limit = -1
	}
	p.restart = func() error {
		p.left, p.gaveUp = p.limit, false
		return nil
	}
	return p
}

// prepare reports whether the table is to be used, and builds it if need be.
func (p *patience) prepare(r *Run, built *memo, build Step, discard func()) (bool, error) {
	if p.limit < 0 || built.valid(r) {
		return true, built.ensure(r, build)
	}
	if err := p.ensure(r, p.restart); err != nil {
		return false, err
	}
	if p.left > 0 || p.gaveUp {
		p.left--
		return false, nil
	}
	err := built.ensure(r, build)
	if p.gaveUp = sqlerr.CapacityExceeded.Is(err); p.gaveUp {
		discard()
		return false, nil
	}
	return true, err
}
