package plan

import (
	"fmt"
	"slices"

	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
)

// What EXPLAIN says of operators.
const (
	sortNote      = "Using filesort"
	temporaryNote = "Using temporary"
	hashNote      = "Using join buffer (hash join)"
)

// Access describes how one relation is read.
type Access struct {
	Block *bind.Block
	// Role is the block's select_type.
	Role string
	// Relation is nil if the block reads none.
	Relation *bind.Relation
	// Scan is set for a stored table.
	Scan       *exec.Scan
	Conditions []*bind.Expr
	// Joined means that the conditions read other tables.
	Joined bool
	// Notes hold for any path, and Unordered for one that is not Ordered.
	Notes, Unordered []string
}

// relation plans one member of a join, under conditions whose other columns are
// filled by then.
func (p *Planner) relation(block *bind.Block, r *bind.Relation, conditions []*bind.Expr, want wish) (exec.Node, error) {
	if optional, ok := r.Source.(*bind.Optional); ok {
		live := want.live.Union(bind.Reads(conditions...))
		input, _, err := p.join(block, optional.Join, wish{live: live, repeated: want.repeated, runs: want.runs, anyOrder: want.anyOrder})
		return filter(&exec.Optional{Input: input, Slots: live.Intersection(r.Slots).Ordered()}, conditions), err
	}
	access := &Access{Block: block, Role: p.role, Relation: r, Conditions: conditions, Joined: !bind.Reads(conditions...).SubsetOf(r.Slots)}
	p.Accesses = append(p.Accesses, access)
	if _, ok := r.Source.(*bind.Table); ok {
		return p.table(access, want)
	}
	if !want.repeated || r.Volatile() || r.Needs.Intersects(block.From.Slots()) {
		input, err := p.source(r, conditions, want.repeated)
		return filter(input, conditions), err
	}
	lookup, own, rest := p.hashLookup(r, conditions, want.live)
	input, err := p.source(r, own, !r.Needs.Empty())
	lookup.Input, lookup.Reuse = filter(input, own), exec.Reuse{Outer: r.Needs.Ordered()}
	if len(lookup.Build) > 0 {
		access.Notes = append(access.Notes, hashNote)
	}
	return filter(lookup, rest), err
}

// hashLookup sorts conditions into the relation's own, which the table's rows
// meet, the equalities that become its keys, and the rest.
func (p *Planner) hashLookup(r *bind.Relation, conditions []*bind.Expr, live bind.Slots) (lookup *exec.HashLookup, own, rest []*bind.Expr) {
	lookup = &exec.HashLookup{}
	for _, condition := range conditions {
		if !condition.Volatile && condition.Reads.SubsetOf(r.Slots) {
			own = append(own, condition)
			continue
		}
		if inner, outer, ok := equates(condition, r.Slots); ok {
			if build, probe, ok := p.commonKey(inner, outer); ok {
				lookup.Build, lookup.Probe = append(lookup.Build, build), append(lookup.Probe, probe)
				continue
			}
		}
		rest = append(rest, condition)
	}
	lookup.Slots = live.Union(bind.Reads(rest...)).Intersection(r.Slots).Ordered()
	return lookup, own, rest
}

// table plans a stored table. One that is read many times starts with its
// indexes, and turns to a hash table once that would have been cheaper.
func (p *Planner) table(access *Access, want wish) (_ exec.Node, err error) {
	r := access.Relation
	if access.Scan, err = p.scan(r, access.Conditions, want); err != nil || !want.repeated {
		return access.Scan, err
	}
	lookup, own, rest := p.hashLookup(r, access.Conditions, want.live)
	path := access.Scan.Paths[0]
	seeks := len(access.Scan.Paths) > 1 || !path.Whole()
	if path.Ordered && len(want.order) > 0 || seeks && len(lookup.Build) == 0 && len(rest) > 0 {
		return access.Scan, nil
	}
	if lookup.Input, err = p.scan(r, own, wish{live: bind.Reads(access.Conditions...).Union(want.live), anyOrder: want.anyOrder}); err != nil {
		return nil, err
	}
	whole, one := &member{Relation: r}, &member{Relation: r}
	if err := p.measure(whole, own); err != nil {
		return nil, err
	}
	if err := p.measure(one, access.Conditions); err != nil {
		return nil, err
	}
	lookup.Patience = int((whole.alone.cost + hashCost*whole.alone.rows) / one.alone.cost / 2)
	if want.runs > 4*float64(lookup.Patience+1) {
		lookup.Patience = 0
	} else {
		lookup.Patience = max(lookup.Patience, 1)
	}
	if lookup.Patience == 0 || !seeks {
		access.Scan, access.Notes = lookup.Input.(*exec.Scan), append(access.Notes, hashNote)
	}
	// The filter above the lookup has the rest, so they are left out here unless
	// they narrow the search.
	direct := make([]*bind.Expr, 0, len(access.Conditions))
	for _, condition := range access.Conditions {
		if !condition.Volatile && !condition.Costly || !slices.Contains(rest, condition) {
			direct = append(direct, condition)
		}
	}
	want.live, want.order = want.live.Union(bind.Reads(rest...)), nil
	lookup.Direct, err = p.scan(r, direct, want)
	return filter(lookup, rest), err
}

// source plans a relation that is not a stored table. Its user applies the
// conditions, which may serve as hints.
func (p *Planner) source(r *bind.Relation, conditions []*bind.Expr, repeated bool) (exec.Node, error) {
	slots := bind.SlotRange(r.First, r.Width).Ordered()
	switch source := r.Source.(type) {
	case *bind.Derived:
		return p.derivedTable(r, source, repeated)
	case *bind.SetOperation:
		return p.setOperation(r, source.Inputs, slotKeys(r.First, source.Types), repeated)
	case *bind.Recursion:
		return p.recursion(r, source, repeated)
	case *bind.WorkingTable:
		return &exec.WorkingTable{Recursion: p.recursions[source.Recursion], Slots: slots}, nil
	case *bind.Values:
		return &exec.Values{Rows: source.Rows, First: r.First}, nil
	case *bind.SystemTable:
		return p.systemTable(r, source, conditions), nil
	case *bind.JSONTable:
		return &exec.Generate{Rows: source.Rows}, nil
	}
	panic(fmt.Sprintf("plan: unknown source %T", r.Source))
}

func (p *Planner) derivedTable(r *bind.Relation, source *bind.Derived, repeated bool) (exec.Node, error) {
	block := source.Block
	shared, ok := p.derived[source]
	if !ok {
		input, err := as(p, "DERIVED", func() (exec.Node, error) {
			return p.block(block, demand{repeated: repeated && !block.Outer.Empty()})
		})
		if err != nil {
			return nil, err
		}
		// A derived table is computed once, however volatile it is.
		reuse := exec.Reuse{Outer: block.Outer.Ordered(), Never: r.Volatile() && source.References == 1}
		shared = &exec.Materialized{Input: input, Slots: outputSlots(block), Reuse: reuse}
		p.derived[source] = shared
	}
	slots := bind.SlotRange(r.First, r.Width).Ordered()
	if source.References == 1 && !repeated && !block.Volatile {
		return &exec.Copy{Input: shared.Input, From: block.First, To: r.First, Width: r.Width}, nil
	}
	return &exec.Replay{Source: shared, Slots: slots}, nil
}

// setOperation plans operands from left to right. All of them fill the relation's slots.
func (p *Planner) setOperation(r *bind.Relation, inputs []bind.SetInput, keys []exec.Key, repeated bool) (exec.Node, error) {
	var pending []exec.Node
	combined := func() exec.Node {
		if len(pending) == 1 {
			return pending[0]
		}
		return &exec.Concat{Inputs: pending}
	}
	distinct := func() exec.Node {
		return &exec.Distinct{Input: combined(), Keys: keys, Carry: bind.SlotRange(r.First, r.Width).Ordered()}
	}
	for i, input := range inputs {
		role := p.role
		if i > 0 {
			role = [...]string{"UNION", "INTERSECT", "EXCEPT"}[input.Kind]
		}
		node, err := as(p, role, func() (exec.Node, error) { return p.block(input.Block, demand{repeated: repeated}) })
		if err != nil {
			return nil, err
		}
		node = &exec.Project{Input: node, Exprs: input.Values, First: r.First}
		switch {
		case input.Kind != bind.Union && input.All:
			pending = []exec.Node{&exec.Compare{Left: combined(), Right: node, Keys: keys, Except: input.Kind == bind.Except}}
		case input.Kind != bind.Union:
			pending = []exec.Node{&exec.Compare{Left: distinct(), Right: node, Keys: keys, Except: input.Kind == bind.Except}}
		default:
			if pending = append(pending, node); keys != nil && !input.All && !distinctFollows(inputs[i+1:]) {
				pending = []exec.Node{distinct()}
			}
		}
	}
	return combined(), nil
}

// distinctFollows reports whether a later UNION removes duplicates anyway.
func distinctFollows(inputs []bind.SetInput) bool {
	for _, input := range inputs {
		if input.Kind != bind.Union || !input.All {
			return !input.All
		}
	}
	return false
}

func (p *Planner) recursion(r *bind.Relation, source *bind.Recursion, repeated bool) (_ exec.Node, err error) {
	node := &exec.Recursion{Slots: bind.SlotRange(r.First, r.Width).Ordered(), Round: source.Round}
	p.recursions[source] = node
	keys := slotKeys(r.First, source.Types)
	if source.Distinct {
		node.Keys = keys
	}
	if node.Anchor, err = p.setOperation(r, source.Anchors, keys, repeated); err != nil {
		return nil, err
	}
	node.Step, err = as(p, "UNION", func() (exec.Node, error) { return p.setOperation(r, source.Steps, nil, true) })
	return node, err
}
