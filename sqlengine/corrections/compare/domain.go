// Package compare holds MySQL's comparisons: of values of any two types, of
// rows, with lists and with patterns, and what they mean for index keys.
//
// Each pair of operands has one domain, in which both are read. Operators,
// hashes and index bounds all derive from it, so they cannot disagree.
package compare

import (
	"time"
	"unicode"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// A domain is what two values are compared as.
type domain struct {
	// class is Null, Signed (any integer), Year, Decimal, Float, Text (any
	// string), Date, Datetime, Time or JSON.
	class     value.Class
	collation sql.CollationID
	// Floats are rounded to places, if both sides have a fixed number of them.
	fixed  bool
	places int
	// tolerant means that a constant may be no date, as in IN, BETWEEN and CASE.
	tolerant bool
}

type operand struct {
	class value.Class
	eval.Traits
}

func operandOf(ctx *sql.Context, e sql.Expression) operand {
	return operand{eval.ClassOf(ctx, e), eval.TraitsOf(ctx, e)}
}

func (o operand) isString() bool {
	return o.class.IsString() || o.class == value.Geometry || o.class == value.Vector
}

func domainOf(ctx *sql.Context, operation string, left, right sql.Expression) (domain, error) {
	a, b := operandOf(ctx, left), operandOf(ctx, right)
	class := classOfPair(a, b)
	if class == value.Tuple {
		class = classOfPair(b, a)
	}
	switch class {
	case value.Tuple:
		class = classOfNumbers(eval.NumericClass(ctx, left), eval.NumericClass(ctx, right))
		if a := value.AttributesOf(eval.DoubleType(ctx, 0, left, right)); class == value.Float && a.Digits > 0 {
			return domain{class: class, fixed: true, places: a.Scale}, nil
		}
	case value.Text:
		derivation, err := eval.DeriveOrder(ctx, operation, left, right)
		return domain{class: class, collation: derivation.Collation}, err
	}
	return domain{class: class, tolerant: unicode.IsLetter(rune(operation[0]))}, nil
}

// classOfPair applies the rules that turn on a, and returns Tuple if none does.
func classOfPair(a, b operand) value.Class {
	storedAgainstConstant := a.Column && b.Constant()
	switch {
	case a.class == value.Null || b.class == value.Null:
		return value.Null
	case a.class == value.JSON || b.class == value.JSON:
		return value.JSON
	case a.isString() && b.isString():
		return value.Text
	case a.class == value.Time && (b.class == value.Time || storedAgainstConstant && !b.class.IsTemporal()):
		return value.Time
	case a.class == value.Time && b.isString():
		return value.Text
	case a.class == value.Date && b.isString() && !b.Constant():
		return value.Date
	case a.class.IsTemporal() && (!b.class.IsNumber() || storedAgainstConstant):
		return value.Datetime
	case a.class == value.Year && storedAgainstConstant && !b.class.IsTemporal():
		return value.Year
	case a.class.IsInteger() && storedAgainstConstant && !b.Hex && (b.isString() || b.class == value.Float):
		// As doubles, neighbouring 64-bit ids would equal one quoted id.
		return value.Decimal
	case a.class == value.Decimal && !a.Constant() && b.Constant() && b.isString():
		return value.Decimal
	}
	return value.Tuple
}

func classOfNumbers(a, b value.Class) value.Class {
	switch {
	case a == value.Float || b == value.Float:
		return value.Float
	case a == value.Decimal || b == value.Decimal:
		return value.Decimal
	}
	return value.Signed
}

var anyDecimal = value.DecimalType(value.MaxDigits, value.MaxScale)

// keyType returns a type whose keys order the domain.
func (d domain) keyType() sql.Type {
	switch d.class {
	case value.Signed:
		return types.Int64
	case value.Decimal, value.Year:
		return anyDecimal
	case value.Float:
		return types.Float64
	case value.Text:
		return eval.StringType(d.collation, eval.Unbounded)
	case value.Date, value.Datetime, value.Time:
		return eval.TemporalType(d.class, value.MaxPrecision)
	case value.JSON:
		return types.JSON
	}
	return types.Null
}

// holds reports whether e's values are already of the domain.
func (d domain) holds(ctx *sql.Context, e sql.Expression) bool {
	switch class := eval.ClassOf(ctx, e); d.class {
	case value.Signed:
		return class.IsInteger()
	case value.Datetime:
		return class == value.Date || class == value.Datetime
	case value.Text:
		return (class == value.Text || class == value.Binary) &&
			eval.TraitsOf(ctx, e).Collation.CharacterSet() == d.collation.CharacterSet()
	default:
		return class == d.class && class != value.Year && !d.fixed
	}
}

// convert returns e with values of the domain.
func (d domain) convert(ctx *sql.Context, e sql.Expression) sql.Expression {
	if d.holds(ctx, e) {
		return e
	}
	return d.conversion(ctx, e)
}

func (d domain) conversion(ctx *sql.Context, e sql.Expression) *eval.Node {
	typ := d.keyType()
	var n *eval.Node
	switch d.class {
	case value.Null:
		n = eval.Constant(typ, nil)
	case value.Signed:
		n = eval.NewInteger(eval.IntegerType(eval.NumericClass(ctx, e) == value.Unsigned), eval.Ints(ctx, e))
	case value.Decimal:
		n = eval.New(typ, exactNumbers(ctx, e))
	case value.Year:
		n = eval.New(typ, years(ctx, e))
	case value.Datetime:
		n = eval.New(typ, dates(ctx, e, d.tolerant))
	case value.Date:
		n = eval.New(typ, eval.Pure(dates(ctx, e, d.tolerant), temporal.Midnight))
	case value.Time:
		n = eval.New(typ, times(ctx, e))
	case value.Text:
		n = eval.NewString(typ, texts(ctx, e, d.collation))
	default:
		n = eval.Coerce(ctx, e, typ)
	}
	if d.fixed {
		n = eval.New(typ, eval.Pure(eval.Floats(ctx, e), func(f float64) float64 { return eval.RoundFraction(f, d.places) }))
	}
	n.Constancy, n.Nullable = eval.PerRow, true // Its reader already converts a constant once.
	return n
}

// texts reads e for comparison in a collation. Bytes that are no text in it
// are compared as they are.
func texts(ctx *sql.Context, e sql.Expression, collation sql.CollationID) eval.Reader[string] {
	if eval.TraitsOf(ctx, e).Collation == sql.Collation_binary && collation.CharacterSet() == sql.CharacterSet_utf8mb4 {
		return eval.Strings(ctx, e)
	}
	return eval.StringsIn(ctx, e, collation)
}

// dates reads e for comparison with a date. A constant string that is no date
// is an error; any other such value sorts as the zero date.
func dates(ctx *sql.Context, e sql.Expression, tolerant bool) eval.Reader[time.Time] {
	typ, o := e.Type(ctx), operandOf(ctx, e)
	if o.class.IsTemporal() {
		return eval.Dates(ctx, e)
	}
	mustBeValid := o.Constant() && o.isString() && !tolerant
	return eval.Once(ctx, e, eval.Map(eval.Values(e), func(ctx *sql.Context, v any) (time.Time, bool, error) {
		r, ok := eval.ReadingOf(ctx, typ, v, false)
		if mustBeValid && (!ok || scalar.IsZeroDate(r.Date) && eval.NoZeroDate(ctx)) {
			return r.Date, false, sqlerr.WrongValue.New("DATETIME", eval.Shown(typ, v))
		}
		var err error
		if !ok || r.Trailing {
			err = eval.Warn(ctx, eval.WrongDate(eval.Shown(typ, v)))
		}
		if !ok {
			if r.Date = types.ZeroTime; o.class.IsNumber() && eval.FloatOf(v) > lastDatetimeNumber {
				r.Date = r.Date.AddDate(20000, 0, 0)
			}
		}
		return r.Date, err == nil, err
	}))
}

const lastDatetimeNumber = 9999_12_31_23_59_59

// times reads e for comparison with a time. What is none sorts as zero.
func times(ctx *sql.Context, e sql.Expression) eval.Reader[types.Timespan] {
	read := eval.Times(ctx, e)
	return eval.Once(ctx, e, func(ctx *sql.Context, row sql.Row) (types.Timespan, bool, error) {
		t, ok, err := read(ctx, row)
		if ok || err != nil {
			return t, ok, err
		}
		v, err := e.Eval(ctx, row)
		return 0, v != nil, err
	})
}
