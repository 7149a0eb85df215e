package bind

import (
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// checkGrouping enforces ONLY_FULL_GROUP_BY: outside aggregates, a grouped block
// may only read columns that the grouping expressions determine.
func checkGrouping(block *Block) error {
	loose := block.From.Slots().Difference(block.From.Determined(slotsOf(block.GroupBy)))
	windows := []*Expr{}
	for _, window := range block.Windows {
		windows = append(windows, window.Inputs()...)
	}
	for _, list := range []struct {
		name  string
		exprs []*Expr
	}{
		{"SELECT list", block.OutputExprs()},
		{"HAVING clause", block.Having},
		{"ORDER BY clause", OrderExprs(block.OrderBy)},
		{"PARTITION BY or ORDER BY clause of window", windows},
	} {
		for i, e := range list.exprs {
			name, found := looseColumn(e, loose, block.GroupBy)
			switch {
			case found && len(block.GroupBy) == 0:
				return sqlerr.MixOfGroupAndFields.New(i+1, list.name, name)
			case found:
				return sqlerr.WrongFieldWithGroup.New(i+1, list.name, name)
			}
		}
	}
	return nil
}

// checkDistinctOrder refuses to sort distinct rows by what they do not show.
func checkDistinctOrder(block *Block) error {
	outputs := block.OutputExprs()
	for i, key := range block.OrderBy {
		if name, found := looseColumn(key.Expr, block.From.Slots(), outputs); found {
			return sqlerr.OrderFieldNotSelected.New(i+1, name)
		}
		if _, found := looseColumn(key.Expr, block.aggregateSlots, outputs); found {
			return sqlerr.OrderAggregateNotSelected.New(i + 1)
		}
	}
	return nil
}

// looseColumn names a column among loose that e reads outside the known expressions.
func looseColumn(e *Expr, loose Slots, known []*Expr) (string, bool) {
	if !e.Reads.Intersects(loose) || e.Op == anyValue || indexOf(known, e) >= 0 {
		return "", false
	}
	for _, arg := range e.Args {
		if name, found := looseColumn(arg, loose, known); found {
			return name, true
		}
	}
	switch {
	case e.column != nil && e.column.Database != "":
		return e.column.Database + "." + e.column.Table + "." + e.column.Name, true
	case e.column != nil:
		return e.column.Table + "." + e.column.Name, true
	case e.Subquery != nil:
		return e.Value.String(), e.Subquery.Block.Outer.Difference(slotsOf(known)).Intersects(loose)
	}
	return e.Value.String(), len(e.Args) == 0
}

// slotsOf returns the slots of those expressions that are plain columns.
func slotsOf(exprs []*Expr) Slots {
	var slots Slots
	for _, e := range exprs {
		if e.Op == Slot {
			slots.Add(e.Slot)
		}
	}
	return slots
}

// Determined returns the slots whose values follow from those of known, through
// keys and equalities.
func (j *Join) Determined(known Slots) Slots {
	known, all := known.Copy(), j.Slots()
	for before := -1; before != known.Len(); {
		before = known.Len()
		j.determine(&known, all, Slots{})
	}
	return known
}

// determine adds one round of consequences. On an outer join's inner side they
// hold only once the outer columns that its conditions read are known.
func (j *Join) determine(known *Slots, all, outer Slots) {
	own := j.Slots()
	for _, condition := range j.Conditions {
		if condition.Op != Equal || condition.Volatile || !outer.SubsetOf(*known) {
			continue
		}
		for i, side := range condition.Args {
			other := condition.Args[1-i]
			open := other.Reads.Intersection(all)
			if side.Op == Slot && own.Contains(side.Slot) && (open.Empty() || other.Op == Slot && open.SubsetOf(*known)) {
				known.Add(side.Slot)
			}
		}
	}
	for _, member := range j.Members {
		if optional, ok := member.Source.(*Optional); ok {
			optional.determine(known, all, outer.Union(member.Needs.Intersection(all)))
		}
		for _, key := range member.keys {
			if key.SubsetOf(*known) {
				known.UnionWith(member.Slots)
			}
		}
	}
}

// resultKeys returns the sets of a derived table's slots that determine a row.
func resultKeys(block *Block, first int) []Slots {
	if !block.Grouped || block.Rollup != nil {
		return nil
	}
	var key Slots
	for _, e := range block.GroupBy {
		i := indexOf(block.OutputExprs(), e)
		if i < 0 {
			return nil
		}
		key.Add(first + i)
	}
	return []Slots{key}
}
