package aggregate

import (
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// sumDigits is how many digits a sum has beyond those of its terms.
const sumDigits = 22

// total is a sum and the count of its terms.
type total[T any] struct {
	sum   T
	count int64
}

// wide is a 128-bit integer, which no count of 64-bit terms overflows.
type wide struct {
	high int64
	low  uint64
}

func (w *wide) add(n int64, unsigned bool) {
	var carry uint64
	w.low, carry = bits.Add64(w.low, uint64(n), 0)
	if w.high += int64(carry); n < 0 && !unsigned {
		w.high--
	}
}

func (w wide) decimal() *apd.Decimal {
	if w.high == int64(w.low)>>63 {
		return scalar.DecimalOfInteger(int64(w.low), false)
	}
	d := scalar.DecimalOfInteger(w.high, false)
	d.Coeff.Lsh(&d.Coeff, 64)
	return eval.AddDecimals(d, d, scalar.DecimalOfInteger(int64(w.low), true), false)
}

// summing is SUM, or AVG.
func summing(average bool) func(*sql.Context, []sql.Expression) (*Func, error) {
	return func(ctx *sql.Context, args []sql.Expression) (*Func, error) {
		arg := args[0]
		class := eval.NumericClass(ctx, arg)
		if class == value.Float {
			return sumFloats(ctx, arg, average), nil
		}
		whole, scale := eval.WholeDigits(ctx, arg)+sumDigits, value.ScaleOf(arg.Type(ctx))
		if average {
			whole, scale = whole-sumDigits, min(scale+eval.DivisionScale(ctx), value.MaxScale)
		}
		typ := value.DecimalType(whole+scale, scale)
		finish := func(sum *apd.Decimal, count int64) (any, error) {
			switch {
			case count == 0:
				return nil, nil
			case average:
				return scalar.Rescale(eval.Quotient(ctx, sum, apd.New(count, 0)), scale, scalar.HalfAway), nil
			}
			return scalar.Rescale(sum, scale, scalar.HalfAway), nil
		}
		if class == value.Decimal {
			return fold(typ, total[apd.Decimal]{}, eval.Operands(ctx, arg), func(t *total[apd.Decimal], d *apd.Decimal) {
				eval.AddDecimals(&t.sum, &t.sum, d, false)
				t.count++
			}, func(t *total[apd.Decimal]) (any, error) { return finish(new(apd.Decimal).Set(&t.sum), t.count) }), nil
		}
		return fold(typ, total[wide]{}, eval.Ints(ctx, arg), func(t *total[wide], n int64) {
			t.sum.add(n, class == value.Unsigned)
			t.count++
		}, func(t *total[wide]) (any, error) { return finish(t.sum.decimal(), t.count) }), nil
	}
}

func sumFloats(ctx *sql.Context, arg sql.Expression, average bool) *Func {
	return fold(eval.DoubleType(ctx, int(eval.Bit(average))*eval.DivisionScale(ctx), arg), total[float64]{}, eval.Floats(ctx, arg), func(t *total[float64], f float64) {
		t.sum += f
		t.count++
	}, func(t *total[float64]) (any, error) {
		switch {
		case t.count == 0:
			return nil, nil
		case average:
			return finite(t.sum/float64(t.count), arg)
		}
		return finite(t.sum, arg)
	})
}
