package compare

import (
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/collation"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// Bound turns an operand's value, which is not NULL, into one whose key stands
// for it in an index. A nil bound means that the comparison is never true.
type Bound func(ctx *sql.Context, v any) (bound any, fit Fit, err error)

// exactFloatDigits is how many digits a double is sure to keep.
const exactFloatDigits = 15

// KeyBound says how an index on a column answers comparisons with operand, or
// that it cannot, because they are made in an order other than the index's.
func KeyBound(ctx *sql.Context, columnType sql.Type, operand sql.Expression, equality bool) (Bound, bool) {
	column := eval.NewBoxed(columnType, nil)
	column.Column, column.Constancy = true, eval.PerRow
	d, err := domainOf(ctx, "=", column, operand)
	if err != nil || eval.RequireScalars(ctx, operand) != nil {
		return nil, false
	}
	place, ok := placer(ctx, d, column, equality)
	if !ok {
		return nil, false
	}
	given := eval.NewBoxed(operand.Type(ctx), func(_ *sql.Context, row sql.Row) (any, error) { return row[0], nil })
	given.Traits = eval.TraitsOf(ctx, operand)
	given.Unshared = true
	converted, row := d.convert(ctx, given), sql.Row{nil}
	if converted == sql.Expression(given) {
		return func(ctx *sql.Context, v any) (any, Fit, error) {
			bound, fit := place(ctx, v)
			return bound, fit, nil
		}, true
	}
	return func(ctx *sql.Context, v any) (any, Fit, error) {
		row[0] = v
		v, err := converted.Eval(ctx, row)
		if row[0] = nil; v == nil {
			return nil, Exact, err
		}
		bound, fit := place(ctx, v)
		return bound, fit, nil
	}, true
}

type placeFunc func(ctx *sql.Context, v any) (any, Fit)

// placer returns what turns a value of the domain into a bound. Most keys do
// not depend on a type's size, so most values are their own bounds.
func placer(ctx *sql.Context, d domain, column *eval.Node, equality bool) (placeFunc, bool) {
	typ := column.Type(ctx)
	class := value.ClassOf(typ)
	same := func(_ *sql.Context, v any) (any, Fit) { return v, Exact }
	switch {
	case d.class == value.Null || d.class == value.Signed && class.IsInteger():
		return same, true
	case d.fixed:
		return nil, false
	case class.IsInteger() && (d.class == value.Decimal || d.class == value.Year):
		return integerPlacer(class != value.Signed), true
	case class.IsInteger() && d.class == value.Float:
		return integerPlacer(class != value.Signed), eval.WholeDigits(ctx, column) <= exactFloatDigits
	case class == value.Decimal && d.class == value.Float:
		return func(_ *sql.Context, v any) (any, Fit) { return eval.DecimalOf(v), Exact },
			typ.(sql.DecimalType).Precision() <= exactFloatDigits
	case class == value.Enum && d.class == value.Text:
		return enumPlacer(typ.(sql.EnumType)), equality && d.collation == value.CollationOf(typ) && typ.(sql.EnumType).IndexOf("") <= 0
	case class == value.Text || class == value.Binary:
		return same, d.class == value.Text && d.collation == value.CollationOf(typ)
	case typ.Type() == sqltypes.Timestamp:
		return placeTimestamp, d.class == value.Datetime
	}
	return same, d.class == class && class != value.JSON || class == value.Date && d.class == value.Datetime
}

func integerPlacer(unsigned bool) placeFunc {
	box := value.Boxer(eval.IntegerType(unsigned))
	return func(_ *sql.Context, v any) (any, Fit) {
		d, ok := v.(*apd.Decimal)
		if !ok {
			d = eval.DecimalOf(v)
		}
		n := nearestInteger(d, unsigned)
		return box(n.bits), n.fit
	}
}

func enumPlacer(typ sql.EnumType) placeFunc {
	order, labels := collation.Of(typ.Collation()), append([]string{""}, typ.Values()...)
	return func(_ *sql.Context, v any) (any, Fit) {
		text, _ := value.String(typ, v)
		for position, label := range labels {
			if order.Compare(label, text) == 0 {
				return uint16(position), Exact
			}
		}
		return uint16(math.MaxUint16), Above
	}
}

func placeTimestamp(ctx *sql.Context, v any) (any, Fit) {
	instant, exists := temporal.Instant(temporal.Add(v.(time.Time), 0), eval.Zone(ctx))
	if !exists {
		return instant, Below
	}
	return instant, Exact
}

// CommonKey returns left and right as values of typ, whose keys are equal when
// left = right. It fails for rows, and where the comparison is an error.
func CommonKey(ctx *sql.Context, left, right sql.Expression) (l, r sql.Expression, typ sql.Type, ok bool) {
	d, err := domainOf(ctx, "=", left, right)
	if err != nil || eval.RequireScalars(ctx, left, right) != nil {
		return nil, nil, nil, false
	}
	return d.convertWhole(ctx, left), d.convertWhole(ctx, right), d.keyType(), true
}

// convertWhole is convert for a result that others may walk and rebuild.
func (d domain) convertWhole(ctx *sql.Context, e sql.Expression) sql.Expression {
	if d.holds(ctx, e) {
		return e
	}
	converted, _ := eval.Apply(ctx, "%s", func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		return d.conversion(ctx, args[0]), nil
	}, e)
	return converted
}
