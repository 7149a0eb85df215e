package bind

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// aggregateArguments binds the arguments of an aggregate function. COUNT(*) has none.
func (b *Binder) aggregateArguments(s *scope, node *ast.FuncExpr) ([]*Expr, error) {
	name := node.Name.Lowered()
	if _, plain := arguments(node.Exprs); !plain && name == "count" && len(node.Exprs) == 1 && !node.Distinct {
		return nil, nil
	}
	want := 1
	if name == "json_objectagg" {
		want = 2
	}
	if len(node.Exprs) != want && (name != "count" || !node.Distinct) {
		return nil, sqlerr.Parse.New(ast.String(node.Exprs), 1)
	}
	return b.callArguments(s, node)
}

func (b *Binder) aggregateCall(s *scope, node *ast.FuncExpr) (*Expr, error) {
	inner := *s
	inner.inAggregate = true
	args, err := b.aggregateArguments(&inner, node)
	if err != nil {
		return nil, err
	}
	call := &Aggregate{Name: node.Name.Lowered(), Args: args, inputs: args}
	call.Distinct = node.Distinct && call.Name != "min" && call.Name != "max"
	if call.Distinct {
		// Rows with a NULL argument never reach the function, so the first will do.
		args = args[:1]
	}
	if call.Function, err = corrections.Aggregate(b.ctx, call.Name, Evaluators(args)); err != nil {
		return nil, err
	}
	nullable := call.Name != "count" && !strings.HasPrefix(call.Name, "bit_")
	return b.register(s, call, call.Function.Type(), nullable)
}

func (b *Binder) groupConcat(s *scope, node *ast.GroupConcatExpr) (*Expr, error) {
	inner := *s
	inner.inAggregate = true
	args, err := b.callArguments(&inner, &ast.FuncExpr{Exprs: node.Exprs})
	if err != nil {
		return nil, err
	}
	call := &Aggregate{Name: "group_concat", Args: args, Distinct: node.Distinct != "", Separator: ","}
	if !node.Separator.DefaultSeparator {
		call.Separator = node.Separator.SeparatorString
	}
	for _, item := range node.OrderBy {
		key := Order{Descending: item.Direction == ast.DescScr}
		if position, ok := ordinal(item.Expr); !ok {
			key.Expr, err = b.scalar(&inner, item.Expr)
		} else if position < 1 || position > len(args) {
			err = sqlerr.BadField.New(ast.String(item.Expr), orderClause)
		} else {
			key.Expr = args[position-1]
		}
		if err != nil {
			return nil, err
		}
		call.OrderBy = append(call.OrderBy, key)
	}
	call.inputs = slices.Concat(args, OrderExprs(call.OrderBy))
	typ, err := b.concatenationType(args)
	if err != nil {
		return nil, err
	}
	return b.register(s, call, typ, true)
}

// concatenationType is TEXT or BLOB, in the collation that CONCAT would give.
func (b *Binder) concatenationType(args []*Expr) (sql.Type, error) {
	joined, err := b.build(&ast.FuncExpr{Name: ast.NewColIdent("concat"), Exprs: make(ast.SelectExprs, len(args))}, args...)
	if err != nil {
		return nil, err
	}
	collation, _ := sql.GetCoercibility(b.ctx, joined.Value)
	if types.IsBinaryType(joined.Type) || collation == sql.Collation_binary {
		return types.LongBlob, nil
	}
	return types.CreateLongText(collation), nil
}

// register gives an aggregate to the innermost block whose columns it reads,
// and returns the expression that reads its result.
func (b *Binder) register(s *scope, call *Aggregate, typ sql.Type, nullable bool) (*Expr, error) {
	reads, owner := call.Reads(), s
	for candidate := s; candidate != nil; candidate = candidate.parent {
		if candidate.block.Owned.Intersects(reads) {
			if candidate.canAggregate() {
				owner = candidate
			}
			break
		}
	}
	block := owner.block
	if owner.clause == groupClause && owner.aggregates {
		return nil, sqlerr.WrongGroupField.New(call.String())
	}
	if !owner.canAggregate() || reads.Intersects(block.aggregateSlots) {
		return nil, sqlerr.InvalidGroupFunction.New()
	}
	for _, other := range block.Aggregates {
		if other.Name == call.Name && other.Distinct == call.Distinct && other.Separator == call.Separator &&
			sameExprs(other.Args, call.Args) && SameOrder(other.OrderBy, call.OrderBy) && !anyVolatile(call.inputs) {
			return other.Result, nil
		}
	}
	call.Slot = b.allocate(block, 1)
	call.Result = b.field(call.Slot, typ, call.String(), nullable)
	block.Aggregates, block.Grouped = append(block.Aggregates, call), true
	block.aggregateSlots.Add(call.Slot)
	return call.Result, nil
}

func (s *scope) canAggregate() bool {
	return s.aggregates && s.clause.followsGrouping() && !s.inAggregate
}

func (a *Aggregate) String() string {
	args := make([]string, len(a.Args))
	for i, arg := range a.Args {
		args[i] = arg.Value.String()
	}
	if len(args) == 0 {
		args = []string{"*"}
	}
	if a.Distinct {
		args[0] = "distinct " + args[0]
	}
	return a.Name + "(" + strings.Join(args, ", ") + ")"
}

// rolledUp returns e, or under ROLLUP the value that stands for it, which is
// NULL in the rows of totals.
func (b *Binder) rolledUp(s *scope, e *Expr) *Expr {
	rollup := s.block.Rollup
	if rollup == nil || s.inAggregate || !s.clause.followsGrouping() || e.standsFor != nil {
		return e
	}
	i := indexOf(s.block.GroupBy, e)
	if i < 0 {
		return e
	}
	value := b.field(rollup.First+i, e.Type, e.Value.String(), true)
	value.standsFor, value.size = s.block.GroupBy[i], e.size
	return value
}

// grouping binds GROUPING(), which has a bit for each argument that is rolled up.
func (b *Binder) grouping(s *scope, node *ast.FuncExpr) (*Expr, error) {
	args, err := b.callArguments(s, node)
	if err != nil {
		return nil, err
	}
	if s.block.Rollup == nil || !s.canAggregate() {
		return nil, sqlerr.InvalidGroupFunction.New()
	}
	var positions []int64
	for i, arg := range args {
		position := indexOf(s.block.GroupBy, arg)
		if position < 0 && s.block.GroupBy != nil {
			return nil, sqlerr.GroupingArgument.New(i + 1)
		}
		positions = append(positions, int64(position))
	}
	level := s.block.Rollup.Level
	e := b.node(perRow(types.Int64, ast.String(node), false, func(_ *sql.Context, frame sql.Row) (any, error) {
		var bits int64
		for _, position := range positions {
			if bits <<= 1; position >= frame[level].(int64) {
				bits |= 1
			}
		}
		return bits, nil
	}), anyValue, "grouping", args...)
	e.Reads.Add(level)
	return e, nil
}
