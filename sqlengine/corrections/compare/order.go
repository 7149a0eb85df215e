package compare

import (
	"bytes"
	"cmp"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/collation"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// Order reads -1, 0 or 1 as one operand sorts before, with or after another,
// and NULL if that is unknown.
type Order = eval.Reader[int]

func ordering[T any](left, right eval.Reader[T], compare func(a, b T) int) Order {
	return func(ctx *sql.Context, row sql.Row) (int, bool, error) {
		a, ok, err := left(ctx, row)
		if !ok {
			return 0, false, err
		}
		b, ok, err := right(ctx, row)
		if !ok {
			return 0, false, err
		}
		return compare(a, b), true, nil
	}
}

func orderScalars(ctx *sql.Context, operation string, left, right sql.Expression) (Order, error) {
	if err := eval.RequireScalars(ctx, left, right); err != nil {
		return nil, err
	}
	d, err := domainOf(ctx, operation, left, right)
	if err != nil {
		return nil, err
	}
	if d.class == value.Decimal && eval.ClassOf(ctx, left).IsInteger() && eval.TraitsOf(ctx, right).Constant() {
		return integerAgainstConstant(ctx, left, right), nil
	}
	a, b := d.convert(ctx, left), d.convert(ctx, right)
	switch d.class {
	case value.Signed:
		order := orderIntegers(eval.ClassOf(ctx, a) != value.Signed, eval.ClassOf(ctx, b) != value.Signed)
		return ordering(eval.Ints(ctx, a), eval.Ints(ctx, b), order), nil
	case value.Decimal, value.Year:
		return ordering(eval.Decimals(ctx, a), eval.Decimals(ctx, b), (*apd.Decimal).Cmp), nil
	case value.Float:
		return ordering(eval.Floats(ctx, a), eval.Floats(ctx, b), cmp.Compare[float64]), nil
	case value.Text:
		return ordering(eval.Strings(ctx, a), eval.Strings(ctx, b), collation.Of(d.collation).Compare), nil
	case value.Date, value.Datetime:
		return ordering(eval.Dates(ctx, a), eval.Dates(ctx, b), temporal.Compare), nil
	case value.Time:
		return ordering(eval.Times(ctx, a), eval.Times(ctx, b), cmp.Compare[types.Timespan]), nil
	case value.JSON:
		return ordering(eval.JSONValues(ctx, a), eval.JSONValues(ctx, b), jsondoc.Compare), nil
	}
	// One side is NULL. The other may still fail, or assign a variable.
	return ordering(eval.Values(left), eval.Values(right), func(_, _ any) int { return 0 }), nil
}

// columns is an operand taken apart: a scalar is a row of one.
type columns struct {
	parts []sql.Expression
	// loads run before parts are read.
	loads []func(*sql.Context, sql.Row) error
}

func (c *columns) load(ctx *sql.Context, row sql.Row) error {
	for _, load := range c.loads {
		if err := load(ctx, row); err != nil {
			return err
		}
	}
	return nil
}

// add appends e's scalars. If hold is set, each is evaluated once a load.
func (c *columns) add(ctx *sql.Context, e sql.Expression, hold bool) {
	if tuple, ok := e.(expression.Tuple); ok {
		for _, element := range tuple {
			c.add(ctx, element, hold)
		}
		return
	}
	rowType, isRow := e.Type(ctx).(types.TupleType)
	if hold || isRow {
		held, load := eval.Hold(ctx, e)
		if e = held; load != nil {
			c.loads = append(c.loads, load)
		}
	}
	if !isRow {
		c.parts = append(c.parts, e)
		return
	}
	for i, typ := range rowType {
		c.parts = append(c.parts, elementOf(e, i, typ))
	}
}

// elementOf returns one column of a subquery that gives a row.
func elementOf(e sql.Expression, i int, typ sql.Type) sql.Expression {
	n := eval.NewBoxed(typ, func(ctx *sql.Context, row sql.Row) (any, error) {
		v, err := e.Eval(ctx, row)
		switch v := v.(type) {
		case []any:
			return v[i], err
		case sql.Row:
			return v[i], err
		}
		return nil, err
	})
	n.Constancy, n.Nullable = eval.PerRow, true
	return n
}

func columnsOf(ctx *sql.Context, e sql.Expression, hold bool) *columns {
	c := &columns{}
	c.add(ctx, e, hold)
	return c
}

// requireSameShape refuses to compare rows of different lengths.
func requireSameShape(left, right sql.Type) error {
	a, _ := left.(types.TupleType)
	b, _ := right.(types.TupleType)
	if len(a) != len(b) {
		return sqlerr.OperandColumns.New(max(len(a), 1))
	}
	for i := range a {
		if err := requireSameShape(a[i], b[i]); err != nil {
			return err
		}
	}
	return nil
}

// A partOrder orders two scalars.
type partOrder func(ctx *sql.Context, operation string, left, right sql.Expression) (Order, error)

// orderColumns orders left, which the caller loads, and right by their first
// difference. For equality, a difference after a NULL still decides.
func orderColumns(ctx *sql.Context, operation string, left *columns, right sql.Expression, orderPart partOrder, equality bool) (Order, error) {
	other := columnsOf(ctx, right, false)
	orders := make([]Order, len(left.parts))
	for i := range orders {
		var err error
		if orders[i], err = orderPart(ctx, operation, left.parts[i], other.parts[i]); err != nil {
			return nil, err
		}
	}
	if len(orders) == 1 {
		return orders[0], nil
	}
	return func(ctx *sql.Context, row sql.Row) (int, bool, error) {
		if err := other.load(ctx, row); err != nil {
			return 0, false, err
		}
		known := true
		for _, order := range orders {
			n, ok, err := order(ctx, row)
			if err != nil || ok && n != 0 || !ok && !equality {
				return n, ok, err
			}
			known = known && ok
		}
		return 0, known, nil
	}, nil
}

// after returns a reader that loads c first.
func after[T any](c *columns, read eval.Reader[T]) eval.Reader[T] {
	if len(c.loads) == 0 {
		return read
	}
	return func(ctx *sql.Context, row sql.Row) (v T, ok bool, err error) {
		if err := c.load(ctx, row); err != nil {
			return v, false, err
		}
		return read(ctx, row)
	}
}

func orderOperands(ctx *sql.Context, operation string, left, right sql.Expression, orderPart partOrder, equality bool) (Order, error) {
	if err := requireSameShape(left.Type(ctx), right.Type(ctx)); err != nil {
		return nil, err
	}
	parts := columnsOf(ctx, left, false)
	order, err := orderColumns(ctx, operation, parts, right, orderPart, equality)
	return after(parts, order), err
}

// Equality returns an order of two values or rows that is 0 when they are equal.
func Equality(ctx *sql.Context, operation string, left, right sql.Expression) (Order, error) {
	return orderOperands(ctx, operation, left, right, orderScalars, true)
}

// outcomes says of each operator whether it holds for the orders -1, 0 and 1.
var outcomes = map[string][3]bool{
	"=": {false, true, false}, "<>": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
}

// Operator returns the builder of =, <>, <, <=, > or >=.
func Operator(symbol string) eval.Builder {
	outcome := outcomes[symbol]
	return func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		order, err := orderOperands(ctx, symbol, args[0], args[1], orderScalars, outcome[0] == outcome[2])
		return eval.NewPredicate(func(ctx *sql.Context, row sql.Row) (bool, bool, error) {
			n, ok, err := order(ctx, row)
			return outcome[n+1], ok, err
		}), err
	}
}

// NullSafeEquals builds <=>.
func NullSafeEquals(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	order, err := orderOperands(ctx, "<=>", args[0], args[1], orderNullSafe, true)
	n := eval.NewPredicate(eval.Pure(order, func(n int) bool { return n == 0 }))
	n.NeverNull = true
	return n, err
}

func orderNullSafe(ctx *sql.Context, operation string, left, right sql.Expression) (Order, error) {
	both := columnsOf(ctx, expression.Tuple{left, right}, true)
	order, err := orderScalars(ctx, operation, both.parts[0], both.parts[1])
	return after(both, func(ctx *sql.Context, row sql.Row) (int, bool, error) {
		if n, ok, err := order(ctx, row); ok || err != nil {
			return n, ok, err
		}
		for _, part := range both.parts {
			if v, err := part.Eval(ctx, row); v != nil || err != nil {
				return 1, err == nil, err
			}
		}
		return 0, true, nil
	}), err
}

// Between builds args[0] BETWEEN args[1] AND args[2].
var Between = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	subject := columnsOf(ctx, args[0], true)
	args = sharedDomain(ctx, subject.parts[0], args[1], args[2])
	low, err := orderScalars(ctx, "between", args[0], args[1])
	if err != nil {
		return nil, err
	}
	high, err := orderScalars(ctx, "between", args[0], args[2])
	return eval.NewPredicate(after(subject, func(ctx *sql.Context, row sql.Row) (bool, bool, error) {
		n, lowKnown, err := low(ctx, row)
		if err != nil || lowKnown && n < 0 {
			return false, err == nil, err
		}
		n, highKnown, err := high(ctx, row)
		if highKnown && n > 0 {
			return false, true, nil
		}
		return true, lowKnown && highKnown, err
	})), err
})

// sharedDomain makes numbers of a string and its bounds, if either bound is one.
func sharedDomain(ctx *sql.Context, args ...sql.Expression) []sql.Expression {
	if eval.ClassOf(ctx, args[0]).IsString() && (eval.ClassOf(ctx, args[1]).IsNumber() || eval.ClassOf(ctx, args[2]).IsNumber()) {
		for i, arg := range args {
			args[i] = domain{class: value.Float}.convert(ctx, arg)
		}
	}
	return args
}

// Values returns the order of values of one type, none of which is NULL. An
// ENUM or SET is ordered by its text.
func Values(typ sql.Type) func(a, b any) int {
	switch class := value.ClassOf(typ); {
	case class.IsInteger():
		order := orderIntegers(class != value.Signed, class != value.Signed)
		return func(a, b any) int {
			x, _, _ := value.Integer(a)
			y, _, _ := value.Integer(b)
			return order(x, y)
		}
	case class == value.Float:
		return func(a, b any) int { return cmp.Compare(eval.FloatOf(a), eval.FloatOf(b)) }
	case class == value.Decimal:
		return func(a, b any) int { return a.(*apd.Decimal).Cmp(b.(*apd.Decimal)) }
	case class.IsString():
		order := collation.Of(value.CollationOf(typ))
		return func(a, b any) int {
			x, _ := value.String(typ, a)
			y, _ := value.String(typ, b)
			return order.Compare(x, y)
		}
	}
	var x, y []byte
	return func(a, b any) int {
		x, y = value.AppendKey(x[:0], typ, a), value.AppendKey(y[:0], typ, b)
		return bytes.Compare(x, y)
	}
}
