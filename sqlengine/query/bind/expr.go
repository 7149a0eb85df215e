package bind

import (
	"slices"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/value"
)

// Op is the shape of an expression, as far as planning cares.
type Op uint8

// The shapes. Each has its operands in Expr.Args, in the order written.
const (
	Other Op = iota
	// Slot reads one slot of the frame.
	Slot
	Literal
	And
	Or
	Not
	Equal
	NullSafeEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	// In has the left operand and a Row of candidates.
	In
	Between
	// Like has the subject, the pattern and perhaps an escape character.
	Like
	IsNull
	Row
	// Strict is any other operation that is NULL whenever an operand is.
	Strict
	anyValue
)

// Reversed returns the comparison that holds with the operands exchanged.
func (op Op) Reversed() Op {
	switch op {
	case Less:
		return Greater
	case LessOrEqual:
		return GreaterOrEqual
	case Greater:
		return Less
	case GreaterOrEqual:
		return LessOrEqual
	}
	return op
}

// Expr is a bound expression: what evaluates it, and its shape. It is immutable.
type Expr struct {
	Value sql.Expression
	Type  sql.Type
	Op    Op
	Args  []*Expr
	// Slot is the slot that a Slot expression reads.
	Slot  int
	Reads Slots
	// Volatile expressions may differ between two evaluations over one frame.
	Volatile bool
	// Costly expressions run a subquery or a stored function.
	Costly bool
	// Subquery and Match are set on the expressions that evaluate them.
	Subquery *Subquery
	Match    *Match

	// label tells apart expressions of one shape over the same operands.
	label string
	// syntax, if set, builds the expression again over other operands.
	syntax ast.Expr
	// size counts the nodes.
	size int
	// column is the column that a Slot expression reads, if it is one.
	column *column
	// standsFor is the grouping expression whose rolled-up value this reads.
	standsFor *Expr
}

// Reads returns the slots that any of the expressions read.
func Reads(exprs ...*Expr) Slots {
	var reads Slots
	for _, e := range exprs {
		if !e.Reads.Empty() {
			reads.UnionWith(e.Reads)
		}
	}
	return reads
}

// Evaluators returns what evaluates each of the expressions.
func Evaluators(exprs []*Expr) []sql.Expression {
	values := make([]sql.Expression, len(exprs))
	for i, e := range exprs {
		values[i] = e.Value
	}
	return values
}

func anyVolatile(exprs []*Expr) bool {
	return slices.ContainsFunc(exprs, func(e *Expr) bool { return e.Volatile })
}

// Same reports whether two expressions are the same computation.
func (e *Expr) Same(other *Expr) bool {
	if e.standsFor != nil {
		e = e.standsFor
	}
	if other.standsFor != nil {
		other = other.standsFor
	}
	if e == other {
		return true
	}
	return e.Op == other.Op && e.Slot == other.Slot && e.label == other.label && e.size == other.size &&
		e.Match == other.Match && sameExprs(e.Args, other.Args) &&
		(e.Subquery == other.Subquery || e.Subquery.same(other.Subquery))
}

func sameExprs(a, b []*Expr) bool { return slices.EqualFunc(a, b, (*Expr).Same) }

// SameOrder reports whether two lists of sort keys are the same.
func SameOrder(a, b []Order) bool {
	return slices.EqualFunc(a, b, func(x, y Order) bool { return x.Descending == y.Descending && x.Expr.Same(y.Expr) })
}

// Terms appends the operands of a chain of one operator, such as AND.
func (e *Expr) Terms(op Op, terms []*Expr) []*Expr {
	if e.Op != op {
		return append(terms, e)
	}
	for _, arg := range e.Args {
		terms = arg.Terms(op, terms)
	}
	return terms
}

// Elements returns the elements of a row, or else the expression itself.
func (e *Expr) Elements() []*Expr {
	if e.Op == Row {
		return e.Args
	}
	return []*Expr{e}
}

// conjuncts splits a condition into parts that must all be true. An equality of
// rows is one of each pair of elements.
func (b *Binder) conjuncts(condition *Expr) ([]*Expr, error) {
	var parts []*Expr
	for _, term := range condition.Terms(And, nil) {
		if term.Subquery != nil && !term.Subquery.shown {
			term.Subquery.Filters = true
		}
		if term.Op != Equal || term.Args[0].Op != Row {
			parts = append(parts, term)
			continue
		}
		for i, left := range term.Args[0].Args {
			part, err := b.compare(Equal, left, term.Args[1].Args[i])
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// node describes an evaluator that is already corrected.
func (b *Binder) node(value sql.Expression, op Op, label string, args ...*Expr) *Expr {
	e := &Expr{Value: value, Op: op, label: label, Args: args, Reads: Reads(args...), Volatile: anyVolatile(args), size: 1}
	e.Type = value.Type(b.ctx)
	for _, arg := range args {
		e.size, e.Costly = e.size+arg.size, e.Costly || arg.Costly
	}
	return e
}

func (b *Binder) slotExpr(slot int, value sql.Expression) *Expr {
	e := b.node(value, Slot, "")
	e.Slot = slot
	e.Reads.Add(slot)
	return e
}

// field reads a slot that holds a computed value.
func (b *Binder) field(slot int, typ sql.Type, name string, nullable bool) *Expr {
	return b.slotExpr(slot, corrections.Field(slot, typ, name, nullable))
}

// copyOf reads a slot that holds the value of e, and keeps e's collation as firmly.
func (b *Binder) copyOf(slot int, e *Expr) *Expr {
	value := perRow(e.Type, "#"+strconv.Itoa(slot), e.Value.IsNullable(b.ctx), func(_ *sql.Context, frame sql.Row) (any, error) {
		return frame[slot], nil
	})
	value.Traits = eval.TraitsOf(b.ctx, e.Value)
	value.Constancy = eval.PerRow
	return b.slotExpr(slot, value)
}

// perRow makes an expression whose value may differ for each row.
func perRow(typ sql.Type, text string, nullable bool, evaluate func(*sql.Context, sql.Row) (any, error)) *eval.Node {
	value := eval.NewBoxed(typ, evaluate).Named(text)
	value.Constancy, value.Nullable = eval.PerRow, nullable
	return value
}

// Computed is the value of an expression that the planner implements.
type Computed struct {
	// Evaluate is set by the planner. It reads the frame of the plan's run.
	Evaluate func() (any, error)
	Nullable bool
}

func (c *Computed) expression(typ sql.Type, text string) *eval.Node {
	return perRow(typ, text, c.Nullable, func(*sql.Context, sql.Row) (any, error) { return c.Evaluate() })
}

// Number returns the value of a numeric literal.
func (e *Expr) Number(ctx *sql.Context) (float64, bool) {
	if e.Op != Literal || !value.ClassOf(e.Type).IsNumber() {
		return 0, false
	}
	n, ok, _ := eval.Floats(ctx, e.Value)(ctx, nil)
	return n, ok
}

// Compares reports whether a condition only compares columns with values that
// read no column, and so keeps nothing of the row.
func (e *Expr) Compares() bool {
	switch e.Op {
	case And, Or, Not:
		return !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.Compares() })
	case Equal, NullSafeEqual, Less, LessOrEqual, Greater, GreaterOrEqual, In, Between, IsNull, Like:
		return !e.Volatile && !e.Costly && e.Args[0].Op == Slot && Reads(e.Args[1:]...).Empty()
	}
	return false
}

// ComparesAsColumn reports whether a column is compared with a value in its own
// collation, if it has one.
func ComparesAsColumn(ctx *sql.Context, column, operand *Expr) bool {
	return !value.ClassOf(column.Type).IsString() ||
		value.ClassOf(operand.Type) == value.Text && eval.TraitsOf(ctx, operand.Value).Coercibility >= eval.System
}
