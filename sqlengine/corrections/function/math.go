package function

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/function/precise"
	"github.com/percodb/percodb/sqlengine/corrections/operator"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// These keep the kind of number that they are given.
var roundings = family{
	"round":         rounder("|i", scalar.HalfAway),
	"truncate":      rounder("i", scalar.TowardZero),
	"floor":         rounder("", scalar.Floor),
	"ceil, ceiling": rounder("", scalar.Ceiling),
	"abs": byNumber(
		define("u", sameInteger, func(c *call) any {
			magnitude, _ := eval.Magnitude(c.args[0].n, c.isUnsigned())
			if magnitude > math.MaxInt64 && !c.isUnsigned() {
				return c.overflow()
			}
			return magnitude
		}),
		define("d", func(c *call) sql.Type { return c.decimalType(0, value.ScaleOf(c.exprs[0].Type(c.ctx))) },
			func(c *call) any { return new(apd.Decimal).Abs(c.decimal(0)) }),
		define("f", func(c *call) sql.Type { return eval.DoubleType(c.ctx, 0, c.exprs[0]) },
			func(c *call) any { return math.Abs(c.float(0)) })),
	"mod": built(2, 2, operator.Modulo),
}

var maths = family{
	"sign":        define("f", integer, func(c *call) any { return cmp.Compare(c.float(0), 0) }),
	"pi":          define("", always(value.FixedDouble(6)), func(*call) any { return math.Pi }),
	"sqrt":        partial(math.Sqrt),
	"acos":        partial(precise.Acos),
	"asin":        partial(precise.Asin),
	"exp":         ofFloat(precise.Exp),
	"sin":         ofFloat(precise.Sin),
	"cos":         ofFloat(precise.Cos),
	"tan":         ofFloat(precise.Tan),
	"cot":         ofFloat(func(f float64) float64 { return 1 / precise.Tan(f) }),
	"degrees":     ofFloat(func(f float64) float64 { return f * (180 / float64(math.Pi)) }),
	"radians":     ofFloat(func(f float64) float64 { return f * (float64(math.Pi) / 180) }),
	"pow, power":  define("ff", double, func(c *call) any { return precise.Pow(c.float(0), c.float(1)) }),
	"atan, atan2": define("f|f", double, arcTangent),
	"ln":          define("f", double, logarithm(precise.Log)),
	"log2":        define("f", double, logarithm(precise.Log2)),
	"log10":       define("f", double, logarithm(precise.Log10)),
	"log":         define("f|f", double, logarithm(precise.Log)),
	"rand":        prepare("|u?", random).lasting(eval.Volatile),
}

func ofFloat(f func(float64) float64) definition {
	return define("f", double, func(c *call) any { return f(c.float(0)) })
}

// partial is ofFloat for a function that is NULL outside its domain.
func partial(f func(float64) float64) definition {
	return define("f", double, func(c *call) any {
		if result := f(c.float(0)); !math.IsNaN(result) {
			return result
		}
		return nil
	})
}

func arcTangent(c *call) any {
	if c.has(1) {
		return precise.Atan2(c.float(0), c.float(1))
	}
	return precise.Atan2(c.float(0), 1)
}

// logarithm takes a number, or a base and a number.
func logarithm(log func(float64) float64) body {
	return func(c *call) any {
		switch {
		case c.float(0) <= 0 || c.has(1) && (c.float(1) <= 0 || c.float(0) == 1):
			return c.warn(sqlerr.InvalidLogarithm.New())
		case c.has(1):
			return log(c.float(1)) / log(c.float(0))
		}
		return log(c.float(0))
	}
}

// generator is the sequence that MySQL's RAND gives for a seed.
type generator struct{ a, b uint64 }

const generatorModulus = 1<<30 - 1

func newGenerator(seed int64) *generator {
	return &generator{uint64(uint32(seed*0x10001+55555555)) % generatorModulus, uint64(uint32(seed*0x10000001)) % generatorModulus}
}

func (g *generator) next() float64 {
	g.a = (3*g.a + g.b) % generatorModulus
	g.b = (g.a + g.b + 33) % generatorModulus
	return float64(g.a) / generatorModulus
}

// random begins a constant seed's sequence anew in each run.
func random(c *call) (sql.Type, body) {
	if !c.has(0) {
		return types.Float64, func(*call) any { return rand.Float64() }
	}
	seeded := eval.Once(c.ctx, c.exprs[0], func(*sql.Context, sql.Row) (*generator, bool, error) {
		return newGenerator(c.args[0].n), true, nil
	})
	return types.Float64, func(c *call) any {
		g, _, _ := seeded(c.ctx, nil)
		return g.next()
	}
}

// byNumber chooses a definition by the kind of number that the first argument is.
func byNumber(integers, decimals, floats definition) definition {
	return either(func(ctx *sql.Context, e sql.Expression) bool { return eval.NumericClass(ctx, e).IsInteger() }, integers,
		either(func(ctx *sql.Context, e sql.Expression) bool { return eval.NumericClass(ctx, e) == value.Decimal }, decimals, floats))
}

func (c *call) isUnsigned() bool { return eval.NumericClass(c.ctx, c.exprs[0]) == value.Unsigned }

func sameInteger(c *call) sql.Type { return eval.IntegerType(c.isUnsigned()) }

// decimalType has room for the first argument and carry more digits.
func (c *call) decimalType(carry, scale int) sql.Type {
	return value.DecimalType(eval.WholeDigits(c.ctx, c.exprs[0])+carry+scale, scale)
}

// rounder defines a function of a number and of what letters add: how many
// places to keep.
func rounder(letters string, rounding scalar.Rounding) definition {
	const farthest = 400 // Beyond every number's digits.
	places := func(c *call) int { return min(max(c.intOr(1, 0), -farthest), farthest) }
	return byNumber(
		define("u"+letters, sameInteger, func(c *call) any {
			if places(c) >= 0 {
				return c.args[0].n
			}
			rounded := scalar.Rescale(scalar.DecimalOfInteger(c.args[0].n, c.isUnsigned()), places(c), rounding)
			if n, inRange := eval.RoundToInteger(rounded, c.isUnsigned()); inRange {
				return n
			}
			return c.overflow()
		}),
		prepare("d"+letters, func(c *call) (sql.Type, body) {
			if letters == "" && eval.WholeDigits(c.ctx, c.exprs[0]) < 18 {
				return types.Int64, func(c *call) any {
					n, _ := eval.RoundToInteger(scalar.Rescale(c.decimal(0), 0, rounding), false)
					return n
				}
			}
			return c.decimalType(1, roundedScale(c)), func(c *call) any { return scalar.Rescale(c.decimal(0), places(c), rounding) }
		}),
		define("f"+letters, double, func(c *call) any { return roundFloat(c.float(0), places(c), rounding) }))
}

func roundedScale(c *call) int {
	if !c.has(1) {
		return 0
	}
	scale := value.ScaleOf(c.exprs[0].Type(c.ctx))
	if places, known := eval.KnownInt(c.ctx, c.exprs[1]); known {
		return int(min(max(places, 0), int64(scale)))
	}
	return scale
}

// roundFloat rounds as the C library does: halves go to even.
func roundFloat(f float64, places int, rounding scalar.Rounding) float64 {
	round := [...]func(float64) float64{
		scalar.HalfAway: math.RoundToEven, scalar.TowardZero: math.Trunc, scalar.Floor: math.Floor, scalar.Ceiling: math.Ceil,
	}[rounding]
	switch power := math.Pow10(max(places, -places)); {
	case places < 0 && math.IsInf(power, 0):
		return 0
	case places < 0:
		return round(f/power) * power
	case math.IsInf(power, 0) || math.IsInf(f*power, 0):
		return f
	default:
		return round(f*power) / power
	}
}
