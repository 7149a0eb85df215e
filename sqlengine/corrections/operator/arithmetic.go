package operator

import (
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// integer is a 64-bit integer of either signedness.
type integer struct {
	magnitude uint64
	negative  bool
}

// size is a decimal's digits before and after the point.
type size struct{ whole, scale int }

// arithmetic is one operator in each of the three kinds of number.
type arithmetic struct {
	// divides means that a zero on the right gives NULL.
	divides bool
	// integers reports false on overflow. It is nil if integers give a decimal.
	integers func(a, b integer) (integer, bool)
	// small is integers for two numbers that fit 32 bits, and so cannot overflow.
	small    func(a, b int64) int64
	decimals func(ctx *sql.Context, a, b *apd.Decimal) *apd.Decimal
	floats   func(a, b float64) float64
	size     func(ctx *sql.Context, a, b size) size
	unsigned func(ctx *sql.Context, a, b bool) bool
}

// The arithmetic operators.
var (
	Add = eval.Scalar(arithmetic{
		integers: addIntegers,
		small:    func(a, b int64) int64 { return a + b },
		decimals: func(_ *sql.Context, a, b *apd.Decimal) *apd.Decimal {
			return eval.AddDecimals(new(apd.Decimal), a, b, false)
		},
		floats:   func(a, b float64) float64 { return a + b },
		size:     sumSize,
		unsigned: eitherUnsigned,
	}.build)
	Subtract = eval.Scalar(arithmetic{
		integers: func(a, b integer) (integer, bool) { return addIntegers(a, integer{b.magnitude, !b.negative}) },
		small:    func(a, b int64) int64 { return a - b },
		decimals: func(_ *sql.Context, a, b *apd.Decimal) *apd.Decimal {
			return eval.AddDecimals(new(apd.Decimal), a, b, true)
		},
		floats: func(a, b float64) float64 { return a - b },
		size:   sumSize,
		unsigned: func(ctx *sql.Context, a, b bool) bool {
			return (a || b) && !eval.HasMode(ctx, session.NoUnsignedSubtraction)
		},
	}.build)
	Multiply = eval.Scalar(arithmetic{
		integers: func(a, b integer) (integer, bool) {
			high, low := bits.Mul64(a.magnitude, b.magnitude)
			return integer{low, a.negative != b.negative}, high == 0
		},
		small:    func(a, b int64) int64 { return a * b },
		decimals: multiplyDecimals,
		floats:   func(a, b float64) float64 { return a * b },
		size:     func(_ *sql.Context, a, b size) size { return size{a.whole + b.whole, a.scale + b.scale} },
		unsigned: eitherUnsigned,
	}.build)
	Divide = eval.Scalar(arithmetic{
		divides:  true,
		decimals: eval.Quotient,
		floats:   func(a, b float64) float64 { return a / b },
		size: func(ctx *sql.Context, a, b size) size {
			return size{a.whole + b.scale, a.scale + eval.DivisionScale(ctx)}
		},
	}.build)
	Modulo = eval.Scalar(arithmetic{
		divides:  true,
		integers: func(a, b integer) (integer, bool) { return integer{a.magnitude % b.magnitude, a.negative}, true },
		small:    func(a, b int64) int64 { return a % b },
		decimals: func(ctx *sql.Context, a, b *apd.Decimal) *apd.Decimal {
			return eval.AddDecimals(new(apd.Decimal), a, multiplyDecimals(ctx, eval.DivideDecimals(a, b, 0, scalar.TowardZero), b), true)
		},
		floats:   math.Mod,
		size:     func(_ *sql.Context, a, b size) size { return size{max(a.whole, b.whole), max(a.scale, b.scale)} },
		unsigned: func(_ *sql.Context, a, _ bool) bool { return a },
	}.build)
	quotient = arithmetic{
		divides: true,
		integers: func(a, b integer) (integer, bool) {
			return integer{a.magnitude / b.magnitude, a.negative != b.negative}, true
		},
		small:    func(a, b int64) int64 { return a / b },
		size:     func(_ *sql.Context, a, _ size) size { return a },
		unsigned: eitherUnsigned,
	}
)

func eitherUnsigned(_ *sql.Context, a, b bool) bool { return a || b }

func sumSize(_ *sql.Context, a, b size) size {
	return size{max(a.whole, b.whole) + 1, max(a.scale, b.scale)}
}

func addIntegers(a, b integer) (integer, bool) {
	if a.negative == b.negative {
		sum, carry := bits.Add64(a.magnitude, b.magnitude, 0)
		return integer{sum, a.negative}, carry == 0
	}
	if a.magnitude < b.magnitude {
		a, b = b, a
	}
	return integer{a.magnitude - b.magnitude, a.negative}, true
}

func multiplyDecimals(_ *sql.Context, a, b *apd.Decimal) *apd.Decimal {
	product := &apd.Decimal{Exponent: a.Exponent + b.Exponent}
	product.Coeff.Mul(&a.Coeff, &b.Coeff)
	product.Negative = a.Negative != b.Negative && !product.IsZero()
	return product
}

func sizeOf(ctx *sql.Context, e sql.Expression) size {
	return size{eval.WholeDigits(ctx, e), value.ScaleOf(e.Type(ctx))}
}

// OutOfRange returns the error of a node whose result does not fit its type.
func OutOfRange(ctx *sql.Context, n *eval.Node) error {
	name := "BIGINT"
	switch eval.ClassOf(ctx, n) {
	case value.Unsigned:
		name = "BIGINT UNSIGNED"
	case value.Decimal:
		name = "DECIMAL"
	case value.Float:
		name = "DOUBLE"
	}
	return sqlerr.ValueOutOfRange.New(name, eval.Excerpt(n.String()))
}

func (op arithmetic) build(ctx *sql.Context, args []sql.Expression) (n *eval.Node, err error) {
	a, b := eval.NumericClass(ctx, args[0]), eval.NumericClass(ctx, args[1])
	switch {
	case a == value.Float || b == value.Float:
		n = op.ofFloats(ctx, args[0], args[1])
	case a == value.Decimal || b == value.Decimal || op.integers == nil:
		n = op.ofDecimals(ctx, args[0], args[1])
	default:
		n = op.ofIntegers(ctx, args[0], args[1])
	}
	n.Nullable = op.divides
	return n, nil
}

func (op arithmetic) ofIntegers(ctx *sql.Context, left, right sql.Expression) (n *eval.Node) {
	leftUnsigned, rightUnsigned := eval.NumericClass(ctx, left) == value.Unsigned, eval.NumericClass(ctx, right) == value.Unsigned
	unsigned, signed := op.unsigned(ctx, leftUnsigned, rightUnsigned), !leftUnsigned && !rightUnsigned
	n = eval.NewInteger(eval.IntegerType(unsigned), eval.Map2(eval.Ints(ctx, left), eval.Ints(ctx, right),
		func(ctx *sql.Context, a, b int64) (int64, bool, error) {
			if b == 0 && op.divides {
				return 0, false, eval.DivisionByZero(ctx)
			}
			if signed && a == int64(int32(a)) && b == int64(int32(b)) {
				return op.small(a, b), true, nil
			}
			var x, y integer
			x.magnitude, x.negative = eval.Magnitude(a, leftUnsigned)
			y.magnitude, y.negative = eval.Magnitude(b, rightUnsigned)
			if z, ok := op.integers(x, y); ok {
				if result, ok := eval.WithSign(z.magnitude, z.negative, unsigned); ok {
					return result, true, nil
				}
			}
			return 0, false, OutOfRange(ctx, n)
		}))
	n.Digits = min(op.size(ctx, sizeOf(ctx, left), sizeOf(ctx, right)).whole, 20)
	return n
}

func (op arithmetic) ofDecimals(ctx *sql.Context, left, right sql.Expression) (n *eval.Node) {
	result := op.size(ctx, sizeOf(ctx, left), sizeOf(ctx, right))
	scale := min(result.scale, value.MaxScale)
	n = eval.New(value.DecimalType(result.whole+scale, scale), eval.Map2(eval.Operands(ctx, left), eval.Operands(ctx, right),
		func(ctx *sql.Context, a, b *apd.Decimal) (*apd.Decimal, bool, error) {
			if op.divides && b.IsZero() {
				return nil, false, eval.DivisionByZero(ctx)
			}
			d := scalar.Rescale(op.decimals(ctx, a, b), scale, scalar.HalfAway)
			if !scalar.Fits(d, eval.MaxWholeDigits) {
				return nil, false, OutOfRange(ctx, n)
			}
			return d, true, nil
		}))
	return n
}

func (op arithmetic) ofFloats(ctx *sql.Context, left, right sql.Expression) (n *eval.Node) {
	n = eval.New(eval.DoubleType(ctx, op.size(ctx, size{}, size{}).scale, left, right), eval.Map2(eval.Floats(ctx, left), eval.Floats(ctx, right),
		func(ctx *sql.Context, a, b float64) (float64, bool, error) {
			if op.divides && b == 0 {
				return 0, false, eval.DivisionByZero(ctx)
			}
			if f := op.floats(a, b); !math.IsInf(f, 0) {
				return f, true, nil
			}
			return 0, false, OutOfRange(ctx, n)
		}))
	return n
}

// IntegerDivide builds DIV.
var IntegerDivide = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (n *eval.Node, err error) {
	left, right := eval.NumericClass(ctx, args[0]), eval.NumericClass(ctx, args[1])
	if left.IsInteger() && right.IsInteger() {
		return quotient.build(ctx, args)
	}
	unsigned := left == value.Unsigned || right == value.Unsigned
	n = eval.NewInteger(eval.IntegerType(unsigned), eval.Map2(eval.Decimals(ctx, args[0]), eval.Decimals(ctx, args[1]),
		func(ctx *sql.Context, a, b *apd.Decimal) (int64, bool, error) {
			if b.IsZero() {
				return 0, false, eval.DivisionByZero(ctx)
			}
			if result, ok := eval.RoundToInteger(eval.DivideDecimals(a, b, 0, scalar.TowardZero), unsigned); ok {
				return result, true, nil
			}
			return 0, false, OutOfRange(ctx, n)
		}))
	n.Nullable = true
	return n, nil
})

// Negate builds unary minus. A literal whose negation might overflow becomes a decimal.
var Negate = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (n *eval.Node, err error) {
	operand := args[0]
	class := eval.NumericClass(ctx, operand)
	unsigned := class == value.Unsigned
	if literal, ok := operand.(*expression.Literal); ok {
		if bits, _, _ := value.Integer(literal.Val); bits < 0 {
			class = value.Decimal
		}
	}
	switch size := sizeOf(ctx, operand); class {
	case value.Float:
		return eval.New(eval.DoubleType(ctx, 0, operand), eval.Pure(eval.Floats(ctx, operand), func(f float64) float64 { return -f })), nil
	case value.Decimal:
		return eval.New(value.DecimalType(size.whole+size.scale, size.scale),
			eval.Pure(eval.Decimals(ctx, operand), func(d *apd.Decimal) *apd.Decimal { return new(apd.Decimal).Neg(d) })), nil
	}
	n = eval.NewInteger(types.Int64, eval.Map(eval.Ints(ctx, operand), func(ctx *sql.Context, a int64) (int64, bool, error) {
		magnitude, negative := eval.Magnitude(a, unsigned)
		if result, ok := eval.WithSign(magnitude, !negative, false); ok {
			return result, true, nil
		}
		return 0, false, OutOfRange(ctx, n)
	}))
	n.Digits = eval.WholeDigits(ctx, operand)
	return n, nil
})
