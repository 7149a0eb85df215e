package compare

import (
	"cmp"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// exactNumbers reads e as a decimal. Blank text is zero, as it is for a double.
func exactNumbers(ctx *sql.Context, e sql.Expression) eval.Reader[*apd.Decimal] {
	if o := operandOf(ctx, e); o.Hex || o.class != value.Text && o.class != value.Binary {
		return eval.Decimals(ctx, e)
	}
	return eval.Once(ctx, e, eval.Map(eval.Strings(ctx, e), func(ctx *sql.Context, s string) (d *apd.Decimal, ok bool, err error) {
		numeral := value.ScanNumeral(s)
		if numeral.Trailing {
			err = eval.Truncated(ctx, "DOUBLE", s)
		}
		return numeral.Decimal(), err == nil, err
	}))
}

// years reads e for comparison with a YEAR column: 1 to 99 are years of two digits.
func years(ctx *sql.Context, e sql.Expression) eval.Reader[*apd.Decimal] {
	return eval.Pure(exactNumbers(ctx, e), func(d *apd.Decimal) *apd.Decimal {
		if year, err := d.Int64(); err == nil && year >= 1 && year <= 99 {
			return apd.New(int64(temporal.FullYear(int(year))), 0)
		}
		return d
	})
}

// orderIntegers returns the order of two integers with the given signedness.
func orderIntegers(leftUnsigned, rightUnsigned bool) func(a, b int64) int {
	switch {
	case leftUnsigned && rightUnsigned:
		return func(a, b int64) int { return cmp.Compare(uint64(a), uint64(b)) }
	case leftUnsigned:
		return func(a, b int64) int {
			if a|b < 0 {
				return 1
			}
			return cmp.Compare(a, b)
		}
	case rightUnsigned:
		return func(a, b int64) int {
			if a|b < 0 {
				return -1
			}
			return cmp.Compare(a, b)
		}
	}
	return cmp.Compare[int64]
}

// Fit says where an operand lies beside the bound that stands for it.
type Fit int8

// The fits. No value of the column lies between the operand and the bound.
const (
	Below Fit = iota - 1
	Exact
	Above
)

// nearest is the integer that stands for a decimal.
type nearest struct {
	bits int64
	fit  Fit
}

func nearestInteger(d *apd.Decimal, unsigned bool) nearest {
	bits, _ := eval.RoundToInteger(d, unsigned)
	return nearest{bits, Fit(d.Cmp(scalar.DecimalOfInteger(bits, unsigned)))}
}

// integerAgainstConstant orders an integer and a constant of any kind of
// number, which is converted once a run instead of the integer once a row.
func integerAgainstConstant(ctx *sql.Context, integer, constant sql.Expression) Order {
	if n, ok := integer.(*eval.Node); ok && n.Held != nil {
		return eval.Map2(eval.Decimals(ctx, integer), exactNumbers(ctx, constant), func(_ *sql.Context, a, b *apd.Decimal) (int, bool, error) {
			return a.Cmp(b), true, nil
		})
	}
	unsigned := eval.ClassOf(ctx, integer) != value.Signed
	order := orderIntegers(unsigned, unsigned)
	bound := eval.Memo(eval.Pure(exactNumbers(ctx, constant), func(d *apd.Decimal) nearest { return nearestInteger(d, unsigned) }))
	return eval.Map2(eval.Ints(ctx, integer), bound, func(_ *sql.Context, a int64, b nearest) (int, bool, error) {
		return cmp.Or(order(a, b.bits), -int(b.fit)), true, nil
	})
}
