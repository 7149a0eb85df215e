package exec

import "github.com/percodb/percodb/sqlengine/sqlerr"

// Concat gives the rows of each input in turn. They all fill the same slots.
type Concat struct{ Inputs []Node }

// Link implements Node.
func (n *Concat) Link(r *Run, emit Step) Step {
	inputs := make([]Step, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = r.Attach(input, emit)
	}
	return func() error {
		for _, input := range inputs {
			if err := r.pass(input); err != nil {
				return err
			}
		}
		return nil
	}
}

// Compare is INTERSECT ALL or EXCEPT ALL of two inputs that fill the same slots.
// Over a distinct Left it is the distinct operation.
type Compare struct {
	Left, Right Node
	Keys        []Key
	Except      bool
}

// Link implements Node.
func (n *Compare) Link(r *Run, emit Step) Step {
	keys := newKeySet(r)
	var (
		key    []byte
		counts []int
	)
	right := r.Attach(n.Right, func() (err error) {
		if key, _, err = r.appendKey(key[:0], n.Keys); err != nil {
			return err
		}
		i, fresh, err := keys.intern(key)
		if fresh {
			counts = append(counts, 0)
		}
		counts[i]++
		return err
	})
	left := r.Attach(n.Left, func() (err error) {
		if key, _, err = r.appendKey(key[:0], n.Keys); err != nil {
			return err
		}
		i, matched := keys.find(key)
		if matched = matched && counts[i] > 0; matched {
			counts[i]--
		}
		if matched == n.Except {
			return nil
		}
		return emit()
	})
	return func() error {
		defer func() {
			keys.reset()
			counts = nil
		}()
		if err := right(); err != nil {
			return err
		}
		return left()
	}
}

// Recursion gives the rows of Anchor, and then those of Step, again and again,
// until a round makes none. Both fill Slots.
type Recursion struct {
	Anchor, Step Node
	Slots        []int
	// Keys is set if rows must be distinct.
	Keys []Key
	// Round is a slot that has another value in each round.
	Round int
}

// WorkingTable reads, within a recursion's Step, the rows of its last round.
type WorkingTable struct {
	Recursion *Recursion
	Slots     []int
}

type recursionState struct{ last, next *rowBuffer }

// Link implements Node.
func (n *WorkingTable) Link(r *Run, emit Step) Step {
	state := r.shared[n.Recursion].(*recursionState)
	return func() error { return state.last.each(n.Slots, emit) }
}

// Link implements Node.
func (n *Recursion) Link(r *Run, emit Step) Step {
	state := share(r, n, func() *recursionState {
		return &recursionState{newRowBuffer(r, len(n.Slots)), newRowBuffer(r, len(n.Slots))}
	})
	seen := newKeySet(r)
	var (
		key    []byte
		rounds int64
	)
	collect := func() (err error) {
		if n.Keys != nil {
			if key, _, err = r.appendKey(key[:0], n.Keys); err != nil {
				return err
			}
			if _, fresh, err := seen.intern(key); !fresh || err != nil {
				return err
			}
		}
		if _, err := state.next.add(n.Slots); err != nil {
			return err
		}
		return emit()
	}
	anchor, step := r.Attach(n.Anchor, collect), n.Step.Link(r, collect)
	return func() error {
		seen.reset()
		state.next.reset()
		err := anchor()
		for depth := int64(1); err == nil && !state.next.empty(); depth++ {
			if depth > r.Session.Settings.MaxRecursionDepth {
				return sqlerr.RecursionTooDeep.New(depth)
			}
			state.last, state.next = state.next, state.last
			state.next.reset()
			rounds++
			r.Frame[n.Round] = rounds
			err = r.pass(step)
		}
		return err
	}
}
