package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql/sets"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
)

const (
	// hashCost is that of putting a row into a hash table, in exec's units.
	hashCost = 3
	// guessedLimit stands for a LIMIT, whose value a plan cannot know.
	guessedLimit = 20
	// guessedRows stands for the size of a source that cannot be measured.
	guessedRows = 100
	// orderingWork bounds the steps that are weighed for one join.
	orderingWork = 40_000
)

// size is a guess of how many rows something gives, and at what cost.
type size struct{ rows, cost float64 }

// route is an order of a join's members.
type route struct {
	stops []stop
	size
}

type stop struct {
	relation   *bind.Relation
	rowsBefore float64
}

// member is a relation as the search for an order sees it.
type member struct {
	*bind.Relation
	// after are the members that must come before it.
	after sets.FastIntSet
	// alone is its size under the conditions that need no other member.
	alone size
	total float64
	// fixed are its columns that those conditions hold to one value.
	fixed sets.FastIntSet
	links []link
	stats *tableStats
}

// link is a condition between a member and others.
type link struct {
	others sets.FastIntSet
	// column, unless negative, is the member's column that it equates to the others.
	column int
	equal  bool
}

// estimate guesses the size of a block, with extra conditions on its FROM clause.
func (p *Planner) estimate(block *bind.Block, extra []*bind.Expr) (size, error) {
	if known, ok := p.blockSizes[block]; ok && extra == nil {
		return known, nil
	}
	best, err := p.order(simplified(withConditions(block.From, extra)), block.Straight, wish{})
	switch {
	case block.Grouped && len(block.GroupBy) == 0:
		best.rows = 1
	case block.Limit != nil:
		best.rows = min(best.rows, guessedLimit)
	case block.Grouped || block.Distinct:
		best.rows = max(best.rows/10, 1)
	}
	if extra == nil {
		p.blockSizes[block] = best.size
	}
	return best.size, err
}

// order searches greedily from each of the most promising first members. Its
// work is quadratic in the number of members, and bounded.
func (p *Planner) order(join bind.Join, straight bool, want wish) (route, error) {
	members, err := p.members(join, straight)
	if err != nil || len(members) == 0 {
		return route{size: size{1, 1}}, err
	}
	var starts []int
	for i, m := range members {
		if m.after.Empty() {
			starts = append(starts, i)
		}
	}
	slices.SortStableFunc(starts, func(a, b int) int { return cmp.Compare(members[a].alone.rows, members[b].alone.rows) })
	best := route{size: size{cost: math.Inf(1)}}
	slices.Sort(starts[:min(len(starts), max(orderingWork/len(members)/len(members), 1))])
	for i, start := range starts {
		if i > 0 && (i+1)*len(members)*len(members) > orderingWork {
			break
		}
		if err := p.ctx.Err(); err != nil {
			return route{}, err
		}
		next := extend(members, start)
		if ordered := members[start].canOrder(want.order); ordered && want.few {
			next.cost = min(next.cost, (next.cost+members[start].total)*guessedLimit/max(next.rows, 1))
		} else if !ordered {
			next.cost += exec.SortCost * next.rows
		}
		// Near ties go to the order that was written.
		if best.stops == nil || next.cost < 0.9*best.cost {
			best = next
		}
	}
	return best, nil
}

// extend completes an order, always with the member that multiplies the rows least.
func extend(members []*member, start int) route {
	const most = 1e30
	r := route{stops: []stop{{members[start].Relation, 1}}, size: members[start].alone}
	placed := sets.NewFastIntSet(start)
	for len(r.stops) < len(members) {
		best, bestStep, bestRank := -1, size{}, math.Inf(1)
		for i, m := range members {
			if placed.Contains(i) || !m.after.SubsetOf(placed) {
				continue
			}
			step, linked := m.step(placed, r.rows)
			rank := step.rows + step.cost/max(r.rows, 1)/1000
			if !linked && step.rows > 1 {
				rank *= most
			}
			if best < 0 || rank < bestRank {
				best, bestStep, bestRank = i, step, rank
			}
		}
		placed.Add(best)
		r.stops = append(r.stops, stop{members[best].Relation, r.rows})
		r.rows, r.cost = min(max(r.rows*bestStep.rows, 0.1), most), r.cost+bestStep.cost
	}
	return r
}

// step returns the rows that the member gives for each outer row, the cost for
// all of them, and whether any condition ties it to the members placed.
func (m *member) step(placed sets.FastIntSet, outerRows float64) (step size, linked bool) {
	var equated sets.FastIntSet
	step.rows = m.alone.rows
	hashed := false
	for _, l := range m.links {
		if !l.others.SubsetOf(placed) {
			continue
		}
		if l.column >= 0 {
			equated.Add(l.column)
		}
		if l.equal && !hashed {
			step.rows *= min(0.1, 10/max(m.total, 1))
		} else {
			step.rows *= 0.5
		}
		linked, hashed = true, hashed || l.equal
	}
	if _, ok := m.Source.(*bind.Optional); ok || !m.Needs.Empty() {
		return size{max(step.rows, 1), outerRows * m.alone.cost}, true
	}
	step.cost = m.alone.cost + hashCost*m.alone.rows + outerRows*(1+m.alone.rows)
	if hashed {
		step.cost = m.alone.cost + hashCost*m.alone.rows + outerRows*(2+step.rows)
	}
	if m.stats != nil && !equated.Empty() {
		if lookup, ok := m.stats.lookup(m.Source.(*bind.Table).Indexes, m.fixed, equated); ok {
			step.rows = lookup.rows * max(m.alone.rows, 1) / max(m.total, 1)
			step.cost = min(step.cost, outerRows*lookup.cost)
		}
	}
	return step, linked
}

// canOrder reports whether an index of the member may give rows in that order.
func (m *member) canOrder(order []bind.Order) bool {
	table, ok := m.Source.(*bind.Table)
	if !ok || len(order) == 0 {
		return len(order) == 0
	}
	return slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool {
		_, ok := indexOrder(m.Relation, partsOf(table.Definition, index), m.fixed, order)
		return ok
	})
}

func (p *Planner) members(join bind.Join, straight bool) ([]*member, error) {
	members := make([]*member, len(join.Members))
	owner := map[int]int{}
	for i, relation := range join.Members {
		members[i] = &member{Relation: relation}
		relation.Slots.ForEach(func(slot int) { owner[slot] = i })
	}
	owners := func(slots bind.Slots) (set sets.FastIntSet) {
		slots.ForEach(func(slot int) {
			if i, ok := owner[slot]; ok {
				set.Add(i)
			}
		})
		return set
	}
	own := make([][]*bind.Expr, len(members))
	for _, condition := range join.Conditions {
		involved := owners(condition.Reads)
		involved.ForEach(func(i int) {
			l := link{others: involved.Copy(), column: -1}
			if l.others.Remove(i); l.others.Empty() {
				own[i] = append(own[i], condition)
				return
			}
			m := members[i]
			if inner, _, ok := equates(condition, m.Slots); ok {
				if l.equal = true; inner.Op == bind.Slot {
					l.column = inner.Slot - m.First
				}
			}
			m.links = append(m.links, l)
		})
	}
	for i, m := range members {
		m.after = owners(m.Needs.Union(m.Follows))
		if m.after.Remove(i); straight && i > 0 {
			m.after.Add(i - 1)
		}
		if err := p.measure(m, own[i]); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// equates splits an equality into a side that reads only the slots and a side
// that reads none of them.
func equates(e *bind.Expr, slots bind.Slots) (inner, outer *bind.Expr, ok bool) {
	if e.Op != bind.Equal || e.Volatile || e.Args[0].Op == bind.Row {
		return nil, nil, false
	}
	for i, side := range e.Args {
		if other := e.Args[1-i]; !side.Reads.Empty() && side.Reads.SubsetOf(slots) && !other.Reads.Intersects(slots) {
			return side, other, true
		}
	}
	return nil, nil, false
}

// measure guesses a member's size under conditions of its own.
func (p *Planner) measure(m *member, conditions []*bind.Expr) (err error) {
	whole := size{guessedRows, guessedRows}
	switch source := m.Source.(type) {
	case *bind.Table:
		return p.measureTable(m, source, conditions)
	case *bind.Optional:
		// Alone it would be read for each outer row, but it may be hashed.
		whole, err = p.estimate(&bind.Block{From: source.Join}, nil)
		whole.cost = min(whole.cost, 2*exec.SeekCost+whole.rows)
	case *bind.Derived:
		whole, err = p.estimate(source.Block, nil)
	case *bind.Values:
		whole = size{float64(len(source.Rows)), float64(len(source.Rows))}
	case *bind.WorkingTable, *bind.JSONTable:
		whole = size{2, 2}
	}
	m.total, m.alone = whole.rows, size{whole.rows * selectivity(conditions), whole.cost}
	return err
}

// selectivity guesses what share of rows meet the conditions. They are seldom
// independent, so each counts for less than the one before.
func selectivity(conditions []*bind.Expr) float64 {
	share, weight := 1.0, 1.0
	for _, e := range conditions {
		factor := 0.5
		switch e.Op {
		case bind.Equal, bind.NullSafeEqual, bind.IsNull:
			factor = 0.1
		case bind.In, bind.Between, bind.Like:
			factor = 0.2
		case bind.Less, bind.LessOrEqual, bind.Greater, bind.GreaterOrEqual:
			factor = 0.33
		}
		share, weight = share*math.Pow(factor, weight), weight*0.6
	}
	return share
}

func (p *Planner) measureTable(m *member, source *bind.Table, conditions []*bind.Expr) error {
	m.stats = p.statistics(source)
	m.total = m.stats.rows
	m.alone = size{m.total * selectivity(conditions), exec.SeekCost + m.total}
	for _, condition := range conditions {
		if inner, _, ok := equates(condition, m.Slots); ok && inner.Op == bind.Slot {
			m.fixed.Add(inner.Slot - m.First)
		}
	}
	if len(conditions) == 0 {
		return nil
	}
	a := p.newAccess(m.Relation, conditions, wish{live: m.Slots})
	for _, c := range a.candidates() {
		if !c.Whole() {
			found := a.guess(c, m.stats)
			m.alone = size{min(m.alone.rows, found.rows*selectivity(c.residue)), min(m.alone.cost, found.cost)}
		}
	}
	return p.err
}
