package bind

import "slices"

// pushDown repeats conditions inside the derived tables and set operations whose
// rows they would reject, where an index may serve them. The originals stay.
func (b *Binder) pushDown(join *Join, conditions []*Expr) {
	for _, member := range join.Members {
		var blocks []*Block
		switch source := member.Source.(type) {
		case *Optional:
			b.pushDown(&source.Join, source.Conditions)
		case *Derived:
			if !source.common {
				blocks = []*Block{source.Block}
			}
		case *SetOperation:
			for _, input := range source.Inputs {
				blocks = append(blocks, input.Block)
			}
		}
		for _, condition := range conditions {
			if blocks == nil || condition.Reads.Empty() || !condition.Reads.SubsetOf(member.Slots) || !b.searchable(condition) {
				continue
			}
			for _, block := range blocks {
				b.pushInto(block, condition, member.First)
			}
		}
	}
}

// searchable reports whether a condition only compares columns with constants,
// and so cannot tell apart values that grouping takes for the same.
func (b *Binder) searchable(e *Expr) bool {
	if e.Op == And || e.Op == Or || e.Op == Not {
		return !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !b.searchable(arg) })
	}
	return e.Compares() && e.Op != Like && !slices.ContainsFunc(e.Args[1:], func(arg *Expr) bool {
		return slices.ContainsFunc(arg.Elements(), func(operand *Expr) bool { return !ComparesAsColumn(b.ctx, e.Args[0], operand) })
	})
}

// pushInto adds a condition on the slots from first on to the block that fills them.
func (b *Binder) pushInto(block *Block, condition *Expr, first int) {
	if block.Limit != nil || block.Rollup != nil || block.Volatile {
		return
	}
	if inner := b.substituted(block, condition, first); inner != nil {
		block.From.Conditions = append(slices.Clip(block.From.Conditions), inner)
		b.pushDown(&Join{Members: slices.DeleteFunc(slices.Clone(block.From.Members), isOptional)}, []*Expr{inner})
	}
}

func isOptional(r *Relation) bool {
	_, ok := r.Source.(*Optional)
	return ok
}

// substituted returns e over the rows of the block's FROM clause, or nil if
// leaving rows out there could change others.
func (b *Binder) substituted(block *Block, e *Expr, first int) *Expr {
	if e.Reads.Empty() {
		return e
	}
	if e.Op == Slot {
		output := block.Outputs[e.Slot-first].Expr
		whole := func(w *Window) bool { return indexOf(w.PartitionBy, output) < 0 }
		if output.column == nil || !block.Owned.Contains(output.Slot) || !output.Type.Equals(e.Type) ||
			block.Grouped && indexOf(block.GroupBy, output) < 0 || slices.ContainsFunc(block.Windows, whole) {
			return nil
		}
		return output
	}
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		if args[i] = b.substituted(block, arg, first); args[i] == nil {
			return nil
		}
	}
	// The types are those with which it was built before.
	rebuilt, _ := b.build(e.syntax, args...)
	return rebuilt
}
