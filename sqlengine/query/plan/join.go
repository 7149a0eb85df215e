package plan

import (
	"slices"

	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
)

// wish is what the operators above ask of a join or a table.
type wish struct {
	// live are the slots that they read.
	live  bind.Slots
	order []bind.Order
	// limit, if set, bounds the rows read in that order. With few, not all are.
	limit *exec.Limit
	few   bool
	// skipNull leaves out rows whose first sort key is NULL.
	skipNull bool
	// anyOrder means that the order of the rows cannot show.
	anyOrder bool
	// repeated means that it may run many times, and runs is a guess of how often.
	repeated bool
	runs     float64
}

// join plans an inner join as nested loops, each of which may use an index or a
// hash table. The driver is the outermost scan, if it may give the wanted order.
func (p *Planner) join(block *bind.Block, join bind.Join, want wish) (root exec.Node, driver *exec.Scan, err error) {
	join = simplified(join)
	if len(join.Members) == 0 {
		p.Accesses = append(p.Accesses, &Access{Block: block, Role: p.role, Notes: []string{"No tables used"}})
		return filter(exec.OneRow{}, join.Conditions), nil, nil
	}
	stops := []stop{{relation: join.Members[0], rowsBefore: 1}}
	if len(join.Members) > 1 {
		route, err := p.order(join, block.Straight, want)
		if err != nil {
			return nil, nil, err
		}
		stops = route.stops
	}
	before, placed := place(join, stops)

	// Each stop must fill what the later ones read.
	lives := make([]bind.Slots, len(stops))
	live := want.live
	for i := len(stops) - 1; i >= 0; i-- {
		lives[i], live = live, live.Union(bind.Reads(placed[i]...)).Union(stops[i].relation.Needs)
	}
	var inputs []exec.Node
	if len(before) > 0 {
		inputs = append(inputs, filter(exec.OneRow{}, before))
	}
	for i, stop := range stops {
		w := wish{live: lives[i], repeated: true, runs: max(want.runs, 1) * stop.rowsBefore, anyOrder: want.anyOrder}
		if i == 0 {
			w = want
			w.live = lives[0]
			if len(stops) > 1 && !bind.Reads(bind.OrderExprs(w.order)...).SubsetOf(stop.relation.Slots) {
				w.order, w.limit = nil, nil
			}
		} else if want.few {
			w.runs = 1
		}
		input, err := p.relation(block, stop.relation, placed[i], w)
		if err != nil {
			return nil, nil, err
		}
		if scan, ok := input.(*exec.Scan); ok && len(w.order) > 0 {
			driver = scan
		}
		inputs = append(inputs, input)
	}
	if len(inputs) == 1 {
		return inputs[0], driver, nil
	}
	return &exec.Join{Inputs: inputs}, driver, nil
}

// place puts each condition at the first stop that has all its columns, or
// before them all. A volatile one is tested for each row of the whole join.
func place(join bind.Join, stops []stop) (before []*bind.Expr, placed [][]*bind.Expr) {
	placed = make([][]*bind.Expr, len(stops))
	for _, condition := range join.Conditions {
		at := len(stops) - 1
		for at >= 0 && !condition.Volatile && !condition.Reads.Intersects(stops[at].relation.Slots) {
			at--
		}
		if at < 0 {
			before = append(before, condition)
		} else {
			placed[at] = append(placed[at], condition)
		}
	}
	return before, placed
}

// simplified turns an outer join into an inner one wherever a condition rejects
// the rows of NULLs that it would add.
func simplified(join bind.Join) bind.Join {
	for i := 0; i < len(join.Members); i++ {
		member := join.Members[i]
		optional, ok := member.Source.(*bind.Optional)
		if ok && slices.ContainsFunc(join.Conditions, func(e *bind.Expr) bool { return rejectsNull(e, member.Slots) }) {
			join = bind.Join{
				Members:    slices.Concat(join.Members[:i], optional.Members, join.Members[i+1:]),
				Conditions: slices.Concat(join.Conditions, optional.Conditions),
			}
			i = -1
		}
	}
	return join
}

// rejectsNull reports whether a condition cannot be true when the slots are NULL.
func rejectsNull(e *bind.Expr, slots bind.Slots) bool {
	switch {
	case !e.Reads.Intersects(slots):
		return false
	case e.Op == bind.And:
		return rejectsNull(e.Args[0], slots) || rejectsNull(e.Args[1], slots)
	case e.Op == bind.Or:
		return rejectsNull(e.Args[0], slots) && rejectsNull(e.Args[1], slots)
	case e.Op == bind.Not && e.Args[0].Op == bind.IsNull:
		return isNull(e.Args[0].Args[0], slots)
	}
	return isNull(e, slots)
}

// isNull reports whether an expression is sure to be NULL when the slots are.
func isNull(e *bind.Expr, slots bind.Slots) bool {
	switch e.Op {
	case bind.Slot:
		return slots.Contains(e.Slot)
	case bind.In, bind.Between, bind.Like:
		return isNull(e.Args[0], slots)
	case bind.Strict, bind.Not, bind.Equal, bind.Less, bind.LessOrEqual, bind.Greater, bind.GreaterOrEqual:
		return slices.ContainsFunc(e.Args, func(arg *bind.Expr) bool { return isNull(arg, slots) })
	}
	return false
}
