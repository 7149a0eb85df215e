package assign

import (
	"bytes"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// numberIn returns the Go integer, float or decimal that v holds, and what is
// wrong with v as a value of the named type.
func numberIn(from sql.Type, v any, typeName string, at Place) (any, *sqlerr.Error) {
	number, ok := eval.NumberOf(from, v)
	if !ok {
		return int64(0), sqlerr.InvalidJSONCast.New(typeName, at.Column, at.Row)
	}
	s, isString := number.(string)
	if !isString {
		return number, nil
	}
	numeral := value.ScanNumeral(s)
	switch {
	case typeName == "double" && (numeral.Text == "" || numeral.Trailing):
		f, _ := numeral.Float()
		return f, at.incorrect("DOUBLE", eval.Excerpt(s))
	case typeName == "double":
		f, inRange := numeral.Float()
		if !inRange {
			return f, sqlerr.OutOfRangeForColumn.New(at.Column, at.Row)
		}
		return f, nil
	case numeral.Text == "" || numeral.Trailing && typeName == "decimal":
		return numeral.Decimal(), at.incorrect(typeName, eval.Excerpt(s))
	case numeral.Trailing:
		return numeral.Decimal(), at.truncation()
	}
	return numeral.Decimal(), nil
}

// settle returns v, unless it was out of range or there was a problem in reading it.
func (at Place) settle(ctx *sql.Context, v any, inRange bool, problem *sqlerr.Error) (any, error) {
	switch {
	case !inRange:
		return at.outOfRange(ctx, v)
	case problem != nil:
		return at.adjusted(ctx, v, problem)
	}
	return v, nil
}

func integerRange(typ sql.Type) (least, most int64) {
	width := 64
	switch typ.Type() {
	case sqltypes.Int8, sqltypes.Uint8:
		width = 8
	case sqltypes.Int16, sqltypes.Uint16:
		width = 16
	case sqltypes.Int24, sqltypes.Uint24:
		width = 24
	case sqltypes.Int32, sqltypes.Uint32:
		width = 32
	}
	if value.ClassOf(typ) == value.Unsigned {
		return 0, int64(^uint64(0) >> (64 - width))
	}
	return -1 << (width - 1), 1<<(width-1) - 1
}

func integerStore(to sql.Type) store {
	least, most := integerRange(to)
	unsigned, box := least == 0, value.Boxer(to)
	return func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
		if n, ok := v.(int64); ok && n >= least && n <= most {
			return box(n), nil
		}
		number, problem := numberIn(from, v, "integer", at)
		bits, inRange := eval.RoundToInteger(number, unsigned)
		if d, ok := v.(*apd.Decimal); ok && unsigned && d.Sign() < 0 {
			inRange = false
		}
		clamped := min(max(bits, least), most)
		if unsigned {
			clamped = int64(min(uint64(bits), uint64(most)))
		}
		return at.settle(ctx, box(clamped), inRange && clamped == bits, problem)
	}
}

func decimalStore(to sql.DecimalType) store {
	precision, scale, unsigned := int(to.Precision()), int(to.Scale()), value.AttributesOf(to).Unsigned
	return func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
		number, problem := numberIn(from, v, "decimal", at)
		given := eval.DecimalOf(number)
		d := scalar.Rescale(given, scale, scalar.HalfAway)
		if problem != nil && !at.Lenient {
			return nil, problem
		}
		if unsigned && given.Sign() < 0 {
			return at.outOfRange(ctx, apd.New(0, int32(-scale)))
		}
		if !scalar.Fits(d, precision-scale) {
			return at.outOfRange(ctx, eval.Largest(precision, scale, d.Negative))
		}
		if problem == nil && given.Exponent < d.Exponent && d.Cmp(given) != 0 {
			session.Of(ctx).Note(at.truncation())
		}
		return at.settle(ctx, d, true, problem)
	}
}

func floatStore(to sql.Type) store {
	single, a, most := to.Type() == sqltypes.Float32, value.AttributesOf(to), math.MaxFloat64
	if a.Digits > 0 {
		most = math.Pow10(a.Digits-a.Scale) - 1/math.Pow10(a.Scale)
	}
	if single {
		most = min(most, math.MaxFloat32)
	}
	least := -most
	if a.Unsigned {
		least = 0
	}
	return func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
		number, problem := numberIn(from, v, "double", at)
		f := eval.FloatOf(number)
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return nil, sqlerr.OutOfRangeForColumn.New(at.Column, at.Row)
		}
		if a.Digits > 0 && (f >= 0 || !a.Unsigned) {
			f = eval.RoundFraction(f, a.Scale)
		}
		clamped := min(max(f, least), most)
		if single {
			return at.settle(ctx, float32(clamped), clamped == f, problem)
		}
		return at.settle(ctx, clamped, clamped == f, problem)
	}
}

func storeYear(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
	var problem *sqlerr.Error
	var n int64
	switch v.(type) {
	case time.Time, types.Timespan:
		r, _ := eval.ReadingOf(ctx, from, v, false)
		if n = temporal.DateNumber(r.Date) / 10000; n > 0 && n < 100 {
			n = -1
		}
	default:
		var number any
		number, problem = numberIn(from, v, "integer", at)
		n, _ = eval.RoundToInteger(number, false)
		if s, ok := v.(string); ok && n == 0 && len(s) != len("0000") && value.ScanNumeral(s).Text != "" {
			n = 2000
		}
	}
	year, inRange := temporal.Year(n)
	if !inRange {
		year = 0
	}
	return at.settle(ctx, int16(year), inRange, problem)
}

func bitStore(to types.BitType) store {
	most := ^uint64(0) >> (64 - to.NumberOfBits())
	return func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
		var bits uint64
		fits := true
		if class := value.ClassOf(from); class.IsNumber() || class == value.Enum || class == value.Set {
			if class == value.Decimal && eval.FloatOf(v) < 0 {
				return at.outOfRange(ctx, uint64(0))
			}
			n, _ := eval.RoundToInteger(v, eval.FloatOf(v) > 0)
			bits = uint64(n)
		} else {
			data, err := value.AppendText(nil, from, v)
			if err != nil {
				return nil, err
			}
			bits, fits = eval.BigEndian(data), len(bytes.TrimLeft(data, "\x00")) <= 8
		}
		switch {
		case fits && bits <= most:
			return bits, nil
		case at.Lenient:
			return at.outOfRange(ctx, most)
		}
		return at.tooLong(ctx, most)
	}
}
