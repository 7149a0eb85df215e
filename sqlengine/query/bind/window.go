package bind

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// Window holds the calls that share a partitioning and an order.
type Window struct {
	PartitionBy []*Expr
	OrderBy     []Order
	Calls       []*WindowCall
}

// WindowCall is one call of a window function, whose result goes to Slot.
type WindowCall struct {
	Slot int
	Name string
	// Args are as written, but that LAG and LEAD always have all three.
	Args []*Expr
	// Aggregate is set if the function is one.
	Aggregate corrections.Aggregation
	// Rows is set for a ROWS frame, and clear for RANGE.
	Rows       bool
	Start, End FrameBound
}

// FrameBound is one end of a window frame.
type FrameBound struct {
	Kind ast.BoundType
	// Offset is the distance as written.
	Offset *Expr
	// For RANGE with an offset, Edge computes the bound from the current row, and
	// Key is the sort key. Both are of Type.
	Edge, Key sql.Expression
	Type      sql.Type
}

// Inputs returns the expressions that the window evaluates for each row.
func (w *Window) Inputs() []*Expr {
	exprs := slices.Concat(w.PartitionBy, OrderExprs(w.OrderBy))
	for _, call := range w.Calls {
		exprs = append(exprs, call.Args...)
	}
	return exprs
}

func (b *Binder) windowCall(s *scope, node *ast.FuncExpr) (*Expr, error) {
	call := &WindowCall{Name: node.Name.Lowered()}
	switch {
	case s.clause == groupClause:
		return nil, sqlerr.WrongGroupField.New(call.Name)
	case s.clause == partitionClause || s.clause == windowOrder:
		return nil, sqlerr.WindowInWindowClause.New(windowName((*ast.WindowDef)(node.Over)))
	case !s.aggregates || s.inAggregate || s.inWindow || s.clause != fieldList && s.clause != orderClause:
		return nil, sqlerr.WindowMisplaced.New(call.Name)
	case node.Distinct && call.Name != "min" && call.Name != "max":
		return nil, sqlerr.Unsupported("<window function>(DISTINCT ..)")
	}
	inner := *s
	inner.inWindow = true
	definition, err := flattenWindow(s.windows, (*ast.WindowDef)(node.Over), 0)
	if err != nil {
		return nil, err
	}
	window, err := b.window(&inner, definition)
	if err != nil {
		return nil, err
	}
	typ, nullable, err := b.windowFunction(&inner, node, call)
	if err != nil {
		return nil, err
	}
	if err := b.frame(&inner, definition, window, call); err != nil {
		return nil, err
	}
	call.Slot = b.allocate(s.block, 1)
	s.block.windowSlots.Add(call.Slot)
	window.Calls = append(window.Calls, call)
	return b.field(call.Slot, typ, call.Name+"() over ()", nullable), nil
}

func windowName(definition *ast.WindowDef) string {
	if definition.Name.IsEmpty() {
		return "<unnamed window>"
	}
	return definition.Name.String()
}

// flattenWindow returns a definition with what it inherits filled in.
func flattenWindow(named ast.Window, definition *ast.WindowDef, depth int) (*ast.WindowDef, error) {
	if definition.NameRef.IsEmpty() {
		return definition, nil
	}
	if depth > len(named) {
		return nil, sqlerr.WindowCycle.New()
	}
	i := slices.IndexFunc(named, func(w *ast.WindowDef) bool { return w.Name.Equal(definition.NameRef) })
	if i < 0 {
		return nil, sqlerr.NoSuchWindow.New(definition.NameRef.String())
	}
	base, err := flattenWindow(named, named[i], depth+1)
	switch {
	case err != nil:
		return nil, err
	case len(definition.PartitionBy) > 0:
		return nil, sqlerr.WindowRepartitioned.New()
	case len(definition.OrderBy) == 0 && definition.Frame == nil:
		return base, nil
	case base.Frame != nil:
		return nil, sqlerr.WindowInheritsFrame.New(windowName(base))
	case len(definition.OrderBy) > 0 && len(base.OrderBy) > 0:
		return nil, sqlerr.WindowReordered.New(windowName(definition), windowName(base))
	}
	return &ast.WindowDef{
		Name: definition.Name, PartitionBy: base.PartitionBy,
		OrderBy: slices.Concat(base.OrderBy, definition.OrderBy), Frame: definition.Frame,
	}, nil
}

// checkWindows validates a WINDOW clause, used or not.
func checkWindows(named ast.Window) error {
	for i, definition := range named {
		if slices.ContainsFunc(named[:i], func(w *ast.WindowDef) bool { return w.Name.Equal(definition.Name) }) {
			return sqlerr.WindowDefinedTwice.New(definition.Name.String())
		}
		if _, err := flattenWindow(named, definition, 0); err != nil {
			return err
		}
	}
	return nil
}

// window returns the block's window of that partitioning and order.
func (b *Binder) window(s *scope, definition *ast.WindowDef) (*Window, error) {
	partitionBy, err := b.scalars(s.in(partitionClause), definition.PartitionBy...)
	if err != nil {
		return nil, err
	}
	window := &Window{PartitionBy: partitionBy}
	for _, item := range definition.OrderBy {
		if _, ok := ordinal(item.Expr); ok {
			return nil, sqlerr.WindowOrderByPosition.New(windowName(definition))
		}
		key, err := b.scalar(s.in(windowOrder), item.Expr)
		if err != nil {
			return nil, err
		}
		window.OrderBy = append(window.OrderBy, Order{key, item.Direction == ast.DescScr})
	}
	for _, other := range s.block.Windows {
		if sameExprs(other.PartitionBy, window.PartitionBy) && SameOrder(other.OrderBy, window.OrderBy) {
			return other, nil
		}
	}
	s.block.Windows = append(s.block.Windows, window)
	return window, nil
}

// windowFunction binds a call's arguments, and returns the type of its result.
func (b *Binder) windowFunction(s *scope, node *ast.FuncExpr, call *WindowCall) (typ sql.Type, nullable bool, err error) {
	if corrections.IsAggregate(call.Name) {
		if call.Args, err = b.aggregateArguments(s, node); err != nil {
			return nil, false, err
		}
		if call.Aggregate, err = corrections.Aggregate(b.ctx, call.Name, Evaluators(call.Args)); err != nil {
			return nil, false, err
		}
		return call.Aggregate.Type(), call.Name != "count", nil
	}
	if call.Args, err = b.callArguments(s, node); err != nil {
		return nil, false, err
	}
	count := len(call.Args)
	switch call.Name {
	case "row_number", "rank", "dense_rank":
		return types.Uint64, false, nil
	case "percent_rank", "cume_dist":
		return types.Float64, false, nil
	case "first_value", "last_value":
		return call.Args[0].Type, true, nil
	case "ntile":
		return types.Uint64, true, requireCount(call.Name, call.Args[0])
	case "nth_value":
		if count == 2 {
			return call.Args[0].Type, true, requireCount(call.Name, call.Args[1])
		}
	case "lag", "lead":
		if count <= 3 {
			typ, err = b.completeShift(s, call)
			return typ, true, err
		}
	}
	return nil, false, sqlerr.Parse.New(ast.String(node), 1)
}

// requireCount refuses an argument that is not one integer for the whole query.
func requireCount(function string, e *Expr) error {
	if !e.Reads.Empty() || e.Volatile || !types.IsInteger(e.Type) && e.Op == Literal {
		return sqlerr.WrongArguments.New(function)
	}
	return nil
}

// completeShift gives LAG or LEAD its distance and a default of the result's type.
func (b *Binder) completeShift(s *scope, call *WindowCall) (sql.Type, error) {
	if len(call.Args) < 2 {
		call.Args = append(call.Args, b.constant(1))
	}
	if err := requireCount(call.Name, call.Args[1]); err != nil {
		return nil, err
	}
	if len(call.Args) < 3 {
		null, err := b.scalar(s, &ast.NullVal{})
		call.Args = append(call.Args, null)
		return call.Args[0].Type, err
	}
	typ, _, err := eval.Unify(b.ctx, "lag", []sql.Expression{call.Args[0].Value, call.Args[2].Value})
	if err != nil {
		return nil, err
	}
	for _, i := range []int{0, 2} {
		call.Args[i] = b.node(corrections.Convert(b.ctx, call.Args[i].Value, typ), Other, "", call.Args[i])
	}
	return typ, nil
}

func (b *Binder) frame(s *scope, definition *ast.WindowDef, window *Window, call *WindowCall) (err error) {
	call.Start, call.End = FrameBound{Kind: ast.UnboundedPreceding}, FrameBound{Kind: ast.CurrentRow}
	frame, name := definition.Frame, windowName(definition)
	if frame == nil {
		return nil
	}
	call.Rows = frame.Unit == ast.RowsUnit
	if call.Start, err = b.frameBound(s, name, window, call.Rows, frame.Extent.Start); err != nil {
		return err
	}
	if frame.Extent.End != nil {
		if call.End, err = b.frameBound(s, name, window, call.Rows, frame.Extent.End); err != nil {
			return err
		}
	}
	start, end := call.Start.Kind, call.End.Kind
	switch {
	case start == ast.UnboundedFollowing:
		return sqlerr.FrameStart.New(name)
	case end == ast.UnboundedPreceding:
		return sqlerr.FrameEnd.New(name)
	case start == ast.CurrentRow && end == ast.ExprPreceding, start == ast.ExprFollowing && (end == ast.ExprPreceding || end == ast.CurrentRow):
		return sqlerr.FrameIllegal.New(name)
	}
	return nil
}

func (b *Binder) frameBound(s *scope, name string, window *Window, rows bool, node *ast.FrameBound) (bound FrameBound, err error) {
	bound.Kind = node.Type
	if node.Expr == nil {
		return bound, nil
	}
	if bound.Offset, err = b.scalar(s, syntax.FrameOffset(node)); err != nil {
		return bound, err
	}
	interval := strings.HasPrefix(bound.Offset.label, "interval ")
	switch {
	case !bound.Offset.Reads.Empty():
		return bound, sqlerr.FrameBoundNotConstant.New(name)
	case rows && interval:
		return bound, sqlerr.FrameRowsInterval.New(name)
	case rows && !types.IsInteger(bound.Offset.Type):
		return bound, sqlerr.FrameIllegal.New(name)
	case rows:
		return bound, nil
	case len(window.OrderBy) != 1:
		return bound, sqlerr.FrameRangeOrder.New(name)
	}
	key := window.OrderBy[0]
	switch temporal := value.ClassOf(key.Expr.Type).IsTemporal(); {
	case !temporal && !value.ClassOf(key.Expr.Type).IsNumber():
		return bound, sqlerr.FrameRangeOrder.New(name)
	case temporal && !interval:
		return bound, sqlerr.FrameRangeTemporal.New(name)
	case !temporal && interval:
		return bound, sqlerr.FrameRangeNumeric.New(name)
	}
	return bound, b.rangeEdge(&bound, key)
}

func (b *Binder) rangeEdge(bound *FrameBound, key Order) error {
	operator := ast.PlusStr
	if (bound.Kind == ast.ExprPreceding) != key.Descending {
		operator = ast.MinusStr
	}
	from := key.Expr
	if types.IsInteger(from.Type) && (types.IsUnsigned(from.Type) || from.Type == types.Int64) {
		// The edge may lie outside the key's range.
		from = b.node(corrections.Convert(b.ctx, from.Value, types.MustCreateDecimalType(30, 0)), Other, "", from)
	}
	edge, err := b.build(&ast.BinaryExpr{Operator: operator}, from, bound.Offset)
	if err != nil {
		return err
	}
	var ok bool
	if bound.Edge, bound.Key, bound.Type, ok = corrections.CommonKey(b.ctx, edge.Value, key.Expr.Value); !ok {
		return sqlerr.Unsupported("RANGE frames over " + key.Expr.Type.String())
	}
	return nil
}
