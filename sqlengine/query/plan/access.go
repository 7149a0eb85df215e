package plan

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql/sets"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/table"
)

// access finds the ways to read one stored table under some conditions.
type access struct {
	*Planner
	relation   *bind.Relation
	source     *bind.Table
	def        *catalog.Table
	conditions []*bind.Expr
	want       wish
}

// candidate is a path before it is chosen.
type candidate struct {
	*exec.Path
	// residue are the conditions that its ranges do not settle.
	residue []*bind.Expr
	// narrowing are the positions of the conditions that bound its ranges.
	narrowing sets.FastIntSet
	// branches are the paths of its Finders.
	branches []*candidate
}

func (p *Planner) newAccess(r *bind.Relation, conditions []*bind.Expr, want wish) *access {
	source := r.Source.(*bind.Table)
	return &access{Planner: p, relation: r, source: source, def: source.Definition, conditions: conditions, want: want}
}

func partsOf(def *catalog.Table, index *catalog.Index) []catalog.Part {
	return table.LayoutOf(def).KeyParts(index)
}

// scan plans the reading of a stored table.
func (p *Planner) scan(r *bind.Relation, conditions []*bind.Expr, want wish) (*exec.Scan, error) {
	a := p.newAccess(r, conditions, want)
	scan := &exec.Scan{Table: a.def, Alias: r.Alias, First: r.First, KeySlot: -1, Limit: want.limit}
	if want.live.Contains(a.source.KeySlot) {
		scan.KeySlot = a.source.KeySlot
	}
	if a.source.AsOf != nil {
		scan.Past = &a.source.AsOf.Reader
	}
	candidates := a.candidates()
	for _, c := range candidates {
		c.Stages = a.stages(c)
	}
	if candidates = a.prune(candidates); len(candidates) > 1 {
		stats := p.statistics(a.source)
		candidates, scan.TableRows = a.pruneBySize(candidates, stats), stats.rows
	}
	for _, c := range candidates {
		scan.Paths = append(scan.Paths, c.Path)
	}
	return scan, cmp.Or(p.err, p.ctx.Err())
}

// candidates returns a path through each index, the primary one first, and any
// that combine several.
func (a *access) candidates() []*candidate {
	if len(a.source.Indexes) > 0 && a.source.Indexes[0] == a.def.Primary {
		return a.candidatesAfter(a.through(a.def.Primary, a.conditions), a.source.Indexes[1:])
	}
	return a.candidatesAfter(a.whole(), a.source.Indexes)
}

func (a *access) whole() *candidate {
	return &candidate{Path: &exec.Path{Index: a.def.Primary}, residue: a.conditions}
}

func (a *access) candidatesAfter(primary *candidate, indexes []*catalog.Index) []*candidate {
	candidates := []*candidate{primary}
	for _, index := range indexes {
		if last := candidates[len(candidates)-1]; last.Unique {
			return []*candidate{last}
		}
		candidates = append(candidates, a.through(index, a.conditions))
	}
	for i, condition := range a.conditions {
		if slices.ContainsFunc(candidates, func(c *candidate) bool { return c.narrowing.Contains(i) }) {
			continue
		}
		if c := cmp.Or(a.matching(condition), a.union(condition)); c != nil {
			c.narrowing.Add(i)
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// through returns the path through one index.
func (a *access) through(index *catalog.Index, conditions []*bind.Expr) *candidate {
	parts := partsOf(a.def, index)
	c := &candidate{Path: &exec.Path{Index: index, Parts: parts}}
	var settled, fixed sets.FastIntSet
	c.Unique = (index.Unique || index == a.def.Primary) && len(parts) > 0
	for part := 0; part == len(c.Ranges.Equal) && part < len(parts); part++ {
		for i, condition := range conditions {
			if !condition.Reads.Contains(a.relation.First+parts[part].Column) || condition.Op == bind.Or || condition.Op == bind.In {
				continue
			}
			t := translator{access: a, parts: parts, from: part, to: part + 1}
			if term := t.term(condition, false); isPoint(term) {
				c.Ranges.Equal, c.Unique = append(c.Ranges.Equal, term), c.Unique && term.Kind == exec.EqualTo
				if c.narrowing.Add(i); !t.loose {
					settled.Add(i)
				}
				if parts[part].Prefix == 0 {
					fixed.Add(parts[part].Column)
				}
				break
			}
		}
	}
	if c.Unique = c.Unique && len(c.Ranges.Equal) >= len(index.Parts); !c.Unique && len(c.Ranges.Equal) < len(parts) {
		a.restrict(c, conditions, &settled)
	}
	for i, condition := range conditions {
		if !settled.Contains(i) {
			c.residue = append(c.residue, condition)
		}
	}
	if len(a.want.order) > 0 {
		c.Reverse, c.Ordered = indexOrder(a.relation, parts, fixed, a.want.order)
		c.Ordered = c.Ordered || c.Unique
	}
	return c
}

// restrict bounds the parts after those that are held to one value.
func (a *access) restrict(c *candidate, conditions []*bind.Expr, settled *sets.FastIntSet) {
	next := len(c.Ranges.Equal)
	var terms []*exec.Term
	var narrowing, exact sets.FastIntSet
	alternatives := false
	for i, condition := range conditions {
		if c.narrowing.Contains(i) {
			continue
		}
		t := translator{access: a, parts: c.Parts, from: next, to: len(c.Parts)}
		term := t.term(condition, false)
		if term == nil {
			continue
		}
		// Of terms with alternatives, only the first is sure to be applied.
		leading, sure := restricts(term, next), oneBox(term)
		if leading && !sure && !alternatives {
			terms, alternatives, sure = slices.Insert(terms, 0, term), true, true
		} else {
			terms = append(terms, term)
		}
		if leading {
			narrowing.Add(i)
		}
		if sure && !t.loose && lastPart(term) == next {
			exact.Add(i)
		}
	}
	if a.want.skipNull && a.want.order[0].Expr.Slot == a.relation.First+c.Parts[next].Column {
		terms = append(terms, &exec.Term{Kind: exec.NotNull, Part: next})
		narrowing.Add(len(conditions))
	}
	if narrowing.Empty() {
		return
	}
	c.Ranges.Rest = &exec.Term{Kind: exec.AllOf, Terms: terms}
	c.Ranges.Width = lastPart(c.Ranges.Rest) - next + 1
	c.narrowing.UnionWith(narrowing)
	settled.UnionWith(exact)
}

// indexOrder reports whether an index gives rows in an order, when some columns
// have one value, and whether it must be read backwards for that.
func indexOrder(r *bind.Relation, parts []catalog.Part, fixed sets.FastIntSet, order []bind.Order) (reverse, ok bool) {
	def := r.Source.(*bind.Table).Definition
	known, directed := fixed.Copy(), false
	for _, key := range order {
		rowKnown := len(def.Primary.Parts) > 0 && !slices.ContainsFunc(def.Primary.Parts, func(p catalog.Part) bool { return !known.Contains(p.Column) })
		if rowKnown && !key.Expr.Volatile && key.Expr.Reads.SubsetOf(r.Slots) {
			continue
		}
		column := key.Expr.Slot - r.First
		if key.Expr.Op != bind.Slot || !r.Slots.Contains(key.Expr.Slot) {
			return false, false
		}
		if known.Contains(column) {
			continue
		}
		for len(parts) > 0 && known.Contains(parts[0].Column) {
			parts = parts[1:]
		}
		if len(parts) == 0 || parts[0].Column != column || parts[0].Prefix > 0 {
			return false, false
		}
		backwards := parts[0].Descending != key.Descending
		if directed && backwards != reverse {
			return false, false
		}
		reverse, directed = backwards, true
		known.Add(column)
	}
	return reverse, true
}

// union returns a path that finds each alternative of an OR through an index.
func (a *access) union(condition *bind.Expr) *candidate {
	const mostBranches = 200
	c := &candidate{Path: &exec.Path{}, residue: a.conditions}
	alternatives := condition.Terms(bind.Or, nil)
	if condition.Op != bind.Or || len(alternatives) > mostBranches {
		return nil
	}
	plain := *a
	plain.want = wish{repeated: a.want.repeated}
	for _, alternative := range alternatives {
		if search := a.matching(alternative); search != nil {
			c.Finders = append(c.Finders, search.Finders...)
			continue
		}
		var best *candidate
		for _, index := range a.source.Indexes {
			branch := plain.through(index, alternative.Terms(bind.And, nil))
			if !branch.Whole() && (best == nil || branch.sharpness() > best.sharpness()) {
				best = branch
			}
		}
		if best == nil {
			return nil
		}
		c.Finders, c.branches = append(c.Finders, best.Path), append(c.branches, best)
	}
	return c
}

// sharpness ranks paths without statistics.
func (c *candidate) sharpness() int {
	if c.Unique {
		return 1000
	}
	return 2*len(c.Ranges.Equal) + min(c.Ranges.Width, 1)
}

// stages splits a path's decoding so that each condition is tested as soon as it
// can be: on the index's entry if that has its columns.
func (a *access) stages(c *candidate) []exec.Stage {
	columns := bind.SlotRange(a.relation.First, a.relation.Width)
	needed := a.want.live.Union(bind.Reads(c.residue...)).Intersection(columns)
	var covered bind.Slots
	if c.Index != nil && c.Index != a.def.Primary {
		for _, column := range table.LayoutOf(a.def).EntryColumns(c.Index) {
			covered.Add(a.relation.First + column)
		}
	}
	covers := !covered.Empty() && needed.SubsetOf(covered) || needed.Empty() && c.Index != nil && c.Index != a.def.Primary
	var early, cheap, costly []*bind.Expr
	for _, condition := range c.residue {
		switch {
		case condition.Costly || condition.Volatile:
			costly = append(costly, condition)
		case !covered.Empty() && condition.Reads.Intersection(columns).SubsetOf(covered):
			early = append(early, condition)
		default:
			cheap = append(cheap, condition)
		}
	}
	var stages []exec.Stage
	kept := a.want.live.Union(bind.Reads(costly...))
	add := func(fromEntry bool, slots bind.Slots, conditions []*bind.Expr) {
		stage := exec.Stage{FromEntry: fromEntry, Conditions: bind.Evaluators(conditions)}
		stage.Passing = len(conditions) > 0 && !slots.Intersects(kept) && !slices.ContainsFunc(conditions, func(e *bind.Expr) bool { return !e.Compares() })
		slots.Intersection(needed).ForEach(func(slot int) { stage.Columns = append(stage.Columns, slot-a.relation.First) })
		if needed = needed.Difference(slots); len(stage.Columns)+len(conditions) > 0 {
			stages = append(stages, stage)
		}
	}
	kept.UnionWith(bind.Reads(cheap...))
	add(true, bind.Reads(early...), early)
	kept = a.want.live.Union(bind.Reads(costly...))
	add(covers, bind.Reads(cheap...), cheap)
	add(covers, bind.Reads(costly...), costly)
	add(covers, needed, nil)
	return stages
}

// prune drops the candidates that are no better than another, whatever the data.
func (a *access) prune(candidates []*candidate) []*candidate {
	if i := slices.IndexFunc(candidates, func(c *candidate) bool { return c.Unique }); i >= 0 {
		return candidates[i : i+1]
	}
	// Where the order cannot show, the narrower entries of an index are read faster.
	if a.want.anyOrder && len(a.def.Columns) > 2 {
		candidates = append(candidates[1:], candidates[0])
	}
	slices.SortStableFunc(candidates, func(x, y *candidate) int { return y.Ranges.Width - x.Ranges.Width })
	var kept []*candidate
	for _, c := range candidates {
		if c.Whole() && c.Index != a.def.Primary && (c.Fetches(a.def) && (!c.Ordered || !a.want.few && !a.source.Forced) || !c.Ordered && !a.want.anyOrder) {
			continue
		}
		if !slices.ContainsFunc(kept, func(k *candidate) bool { return a.dominates(k, c) }) {
			kept = append(slices.DeleteFunc(kept, func(k *candidate) bool { return a.dominates(c, k) }), c)
		}
	}
	return kept
}

func (a *access) dominates(x, y *candidate) bool {
	if a.source.Forced && y.Whole() && !y.Ordered && (!x.Whole() || x.Ordered) {
		return true
	}
	if !y.narrowing.SubsetOf(x.narrowing) || y.Ordered && !x.Ordered {
		return false
	}
	// When few rows are read, fetching them costs little.
	short := a.want.few && !x.Whole() && y.Whole() && x.Finders == nil && (x.Ordered || len(a.want.order) == 0)
	return !x.Fetches(a.def) || y.Fetches(a.def) || short
}

// pruneBySize spares a run its choice where the statistics leave little doubt.
func (a *access) pruneBySize(candidates []*candidate, stats *tableStats) []*candidate {
	best := slices.MinFunc(candidates, func(x, y *candidate) int { return cmp.Compare(a.guess(x, stats).cost, a.guess(y, stats).cost) })
	if len(best.Ranges.Equal) == 0 {
		return candidates
	}
	if a.want.repeated && (best.Ordered || len(a.want.order) == 0) {
		return []*candidate{best}
	}
	if 4*a.guess(best, stats).cost > stats.rows && stats.rows > 4*exec.SeekCost {
		return candidates
	}
	return slices.DeleteFunc(candidates, func(c *candidate) bool { return c.Whole() && (!c.Ordered || best.Ordered || !a.want.few) })
}

// guess estimates a path's entries and cost, for values that are not known.
func (a *access) guess(c *candidate, stats *tableStats) size {
	if c.Finders != nil {
		total := size{rows: 1}
		for _, branch := range c.branches {
			found := a.guess(branch, stats)
			total = size{total.rows + found.rows, total.cost + found.cost + exec.FetchCost*found.rows}
		}
		return total
	}
	if c.Unique {
		return size{1, exec.FetchCost}
	}
	fixed := len(c.Ranges.Equal)
	rows := stats.rowsPerKey(c.Index, fixed)
	if c.Ranges.Rest != nil {
		rows *= min(1, share(c.Ranges.Rest, fixed, stats.rowsPerKey(c.Index, fixed+1)/max(rows, 1), a.keyRows))
	}
	if c.Fetches(a.def) || c.Stages == nil && c.Index != a.def.Primary {
		return size{rows, exec.SeekCost + rows*(1+exec.FetchCost)}
	}
	return size{rows, exec.SeekCost + rows}
}

// share guesses what share of one part's values a term admits, given one value's.
func share(term *exec.Term, part int, point float64, keyRows map[exec.Node]float64) float64 {
	switch {
	case term.Source != nil:
		return keyRows[term.Source] * share(term.Terms[0], part, point, keyRows)
	case term.Kind == exec.AllOf:
		product := 1.0
		for _, t := range term.Terms {
			product *= min(1, share(t, part, point, keyRows))
		}
		return product
	case term.Kind == exec.AnyOf:
		sum := 0.0
		for _, t := range term.Terms {
			sum += share(t, part, point, keyRows)
		}
		return sum
	case term.Part != part || term.Kind == exec.NotNull:
		return 1
	case isPoint(term):
		return point
	case term.Kind == exec.StartsLike:
		return 0.02
	}
	return 0.15
}

// keySource plans a subquery whose rows are looked up in the table, or returns
// nil if reading the table would be cheaper.
func (a *access) keySource(q *bind.Subquery) exec.Node {
	found, err := a.estimate(q.Block, nil)
	if a.fail(err); found.rows*exec.SeekCost > 2*a.statistics(a.source).rows {
		return nil
	}
	source, ok := a.keySources[q]
	if !ok {
		// EXPLAIN shows the subquery once, as the filter that it also is.
		shown := len(a.Accesses)
		source, err = a.block(q.Block, demand{})
		a.fail(err)
		a.Accesses, a.keySources[q], a.keyRows[source] = a.Accesses[:shown], source, found.rows
	}
	return source
}
