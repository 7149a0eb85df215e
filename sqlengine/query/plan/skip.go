package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/value"
)

// skipping plans FROM for a block that needs only one row of each group, as a
// scan that jumps from group to group. It reports whether an index allows that.
func (b *blockPlan) skipping(want wish) (bool, error) {
	keys := b.GroupBy
	if !b.Grouped && b.Distinct && len(b.Windows)+len(b.Having) == 0 {
		keys = b.OutputExprs()
	}
	relation := b.onlyTable()
	if relation == nil || len(keys) == 0 || b.Rollup != nil || len(b.Aggregates) > 1 ||
		slices.ContainsFunc(keys, func(e *bind.Expr) bool { return e.Op != bind.Slot }) {
		return false, nil
	}
	order, skip := b.orderOfKeys(keys), exec.Skip{Until: -1}
	if len(b.Aggregates) == 1 {
		end, ok := extreme(b.Aggregates[0])
		if !ok {
			return false, nil
		}
		for i := range order {
			order[i].Descending = end.Descending
		}
		order, skip.Until = append(order, end), end.Expr.Slot
	}
	want.order, want.few = order, true
	conditions := slices.Concat(b.From.Conditions, b.extra)
	scan, err := b.scan(relation, conditions, want)
	if err != nil {
		return false, err
	}
	// Unless rows must be fetched to be tested, the ordered path beats a whole table.
	paths := slices.DeleteFunc(scan.Paths, func(p *exec.Path) bool { return p.Whole() && !p.Ordered })
	if len(paths) != 1 || !paths[0].Ordered || paths[0].Fetches(scan.Table) {
		return false, nil
	}
	path, grouped := paths[0], bind.Reads(keys...)
	for skip.Parts = len(path.Ranges.Equal); skip.Parts < len(path.Parts); skip.Parts++ {
		if part := path.Parts[skip.Parts]; part.Prefix > 0 || !grouped.Contains(relation.First+part.Column) {
			break
		}
	}
	if skip.Parts == len(path.Ranges.Equal) || skip.Parts == len(path.Parts) {
		return false, nil
	}
	path.Skip, scan.Paths = &skip, paths
	b.root, b.driver, b.wanted = scan, scan, order
	if len(b.order) == 0 && path.Reverse && b.Grouped && !b.Distinct && len(b.Windows) == 0 {
		// Applications are used to groups that come in the order of their index.
		b.order = ascending(keys)
		b.results.UnionWith(grouped.Intersection(b.Owned))
	}
	b.Accesses = append(b.Accesses, &Access{
		Block: b.Block, Role: b.role, Relation: relation, Scan: scan, Conditions: conditions, Notes: []string{"Using index for group-by"},
	})
	return true, nil
}

// onlyTable returns the block's one relation, if that is a stored table whose
// rows need not all be visited.
func (b *blockPlan) onlyTable() *bind.Relation {
	if len(b.From.Members) != 1 || b.Volatile || b.locks != nil {
		return nil
	}
	if _, ok := b.From.Members[0].Source.(*bind.Table); !ok {
		return nil
	}
	return b.From.Members[0]
}

// extreme returns the order in which the result of MIN or MAX of a column is first.
func extreme(call *bind.Aggregate) (bind.Order, bool) {
	if call.Name != "min" && call.Name != "max" {
		return bind.Order{}, false
	}
	// MIN and MAX compare the labels of an ENUM or SET, and an index does not.
	arg := call.Args[0]
	class := value.ClassOf(arg.Type)
	return bind.Order{Expr: arg, Descending: call.Name == "max"}, arg.Op == bind.Slot && class != value.Enum && class != value.Set
}

// extremes plans FROM for a block that only takes MIN and MAX over one table, as
// the ends of indexes. It reports whether they allow that.
func (b *blockPlan) extremes(want wish) (bool, error) {
	relation := b.onlyTable()
	if relation == nil || len(b.GroupBy) > 0 || len(b.Aggregates) == 0 || b.results.Intersects(relation.Slots) {
		return false, nil
	}
	var ends exec.Concat
	for _, call := range b.Aggregates {
		end, ok := extreme(call)
		if !ok {
			return false, nil
		}
		limit := &exec.Limit{Count: expression.NewLiteral(int64(1), types.Int64)}
		want.order, want.limit, want.few, want.skipNull = []bind.Order{end}, limit, true, true
		scan, err := b.scan(relation, b.From.Conditions, want)
		if err != nil || len(scan.Paths) != 1 {
			return false, err
		}
		path := scan.Paths[0]
		tested := slices.ContainsFunc(path.Stages, func(s exec.Stage) bool { return !s.FromEntry && len(s.Conditions) > 0 })
		if !path.Ordered || tested && path.Fetches(scan.Table) {
			return false, nil
		}
		limit.Input, ends.Inputs = scan, append(ends.Inputs, limit)
	}
	b.root = &ends
	b.Accesses = append(b.Accesses, &Access{Block: b.Block, Role: b.role, Notes: []string{"Select tables optimized away"}})
	return true, nil
}
