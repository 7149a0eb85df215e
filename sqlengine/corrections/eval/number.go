package eval

import (
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// MaxWholeDigits bounds a computed decimal, which may pass a column's 65.
const MaxWholeDigits = 81

// NumberOf returns v, a value of typ, as a Go integer, float or decimal, or as
// a string to take a number from. It fails for JSON that is none of these.
func NumberOf(typ sql.Type, v any) (any, bool) {
	switch v := v.(type) {
	case []byte:
		if _, ok := typ.(value.HexLiteral); ok {
			return BigEndian(v), true
		}
		return encodings.BytesToString(v), true
	case time.Time:
		if value.ClassOf(typ) == value.Date {
			return temporal.DateNumber(v), true
		}
		return temporal.ClockNumber(temporal.DateNumber(v), scalar.TimeOfDay(v), value.ScaleOf(typ)), true
	case types.Timespan:
		return temporal.ClockNumber(0, v, value.ScaleOf(typ)), true
	case types.GeometryValue:
		return string(v.Serialize()), true
	case types.JSONDocument:
		switch v.Val.(type) {
		case bool, int64, uint64, float64, *apd.Decimal, string:
			return v.Val, true
		}
		return nil, false
	}
	return v, true
}

// BigEndian returns the number that the last eight bytes of data spell.
func BigEndian(data []byte) (n uint64) {
	for _, b := range data {
		n = n<<8 | uint64(b)
	}
	return n
}

// FloatOf returns the float nearest to a Go integer, float or decimal.
func FloatOf(number any) float64 {
	switch number := number.(type) {
	case float64:
		return number
	case float32:
		return float64(number)
	case *apd.Decimal:
		return scalar.FloatOfDecimal(number)
	}
	bits, unsigned, _ := value.Integer(number)
	if unsigned {
		return float64(uint64(bits))
	}
	return float64(bits)
}

// DecimalOf returns a Go integer, float or decimal as a decimal.
func DecimalOf(number any) *apd.Decimal {
	switch number := number.(type) {
	case *apd.Decimal:
		return number
	case float64, float32:
		return scalar.DecimalOfFloat(FloatOf(number))
	}
	bits, unsigned, _ := value.Integer(number)
	return scalar.DecimalOfInteger(bits, unsigned)
}

// RoundToInteger returns the bits of the 64-bit integer nearest to a Go
// integer, float or decimal, and whether the rounded number is in its range.
// Halves go to even from a float, and away from zero from a decimal.
func RoundToInteger(number any, unsigned bool) (bits int64, inRange bool) {
	var magnitude uint64
	var negative, huge bool
	switch number := number.(type) {
	case float64, float32:
		f := math.RoundToEven(FloatOf(number))
		magnitude, negative, huge = uint64(math.Abs(f)), f < 0, math.Abs(f) >= 1<<64
	case *apd.Decimal:
		d := scalar.Rescale(number, 0, scalar.HalfAway)
		magnitude, negative, huge = d.Coeff.Uint64(), d.Sign() < 0, !d.Coeff.IsUint64()
	default:
		bits, wasUnsigned, _ := value.Integer(number)
		magnitude, negative = Magnitude(bits, wasUnsigned)
	}
	if bits, inRange = WithSign(magnitude, negative, unsigned); inRange && !huge {
		return bits, true
	}
	least, most := int64(math.MinInt64), int64(math.MaxInt64)
	if unsigned {
		least, most = 0, -1
	}
	if negative {
		return least, false
	}
	return most, false
}

// Magnitude splits an integer into its size and its sign.
func Magnitude(bits int64, unsigned bool) (magnitude uint64, negative bool) {
	if bits < 0 && !unsigned {
		return uint64(-bits), true
	}
	return uint64(bits), false
}

// WithSign reverses Magnitude, and reports whether the integer is in range.
func WithSign(magnitude uint64, negative, unsigned bool) (bits int64, inRange bool) {
	if negative && magnitude != 0 {
		return -int64(magnitude), !unsigned && magnitude <= 1<<63
	}
	return int64(magnitude), unsigned || magnitude <= math.MaxInt64
}

// Largest returns the decimal of the given sizes that is farthest from zero.
func Largest(precision, scale int, negative bool) *apd.Decimal {
	d := &apd.Decimal{Negative: negative, Exponent: int32(-scale)}
	d.Coeff.Sub(scalar.PowerOfTen(precision), apd.NewBigInt(1))
	return d
}

// AddDecimals sets sum to a + b, or a - b. Sum may be a.
func AddDecimals(sum, a, b *apd.Decimal, subtract bool) *apd.Decimal {
	scale := -int(min(a.Exponent, b.Exponent))
	a, b = scalar.Rescale(a, scale, scalar.HalfAway), scalar.Rescale(b, scale, scalar.HalfAway)
	sum.Negative, sum.Exponent = a.Negative, a.Exponent
	switch {
	case a.Negative == (b.Negative != subtract):
		sum.Coeff.Add(&a.Coeff, &b.Coeff)
	case a.Coeff.Cmp(&b.Coeff) >= 0:
		sum.Coeff.Sub(&a.Coeff, &b.Coeff)
	default:
		sum.Coeff.Sub(&b.Coeff, &a.Coeff)
		sum.Negative = !sum.Negative
	}
	sum.Negative = sum.Negative && !sum.IsZero()
	return sum
}

// DivideDecimals returns a / b with scale digits after the point. B is not zero.
func DivideDecimals(a, b *apd.Decimal, scale int, rounding scalar.Rounding) *apd.Decimal {
	var scaled apd.BigInt
	dividend, divisor := &a.Coeff, &b.Coeff
	if shift := scale + int(a.Exponent-b.Exponent); shift >= 0 {
		dividend = scaled.Mul(dividend, scalar.PowerOfTen(shift))
	} else {
		divisor = scaled.Mul(divisor, scalar.PowerOfTen(-shift))
	}
	quotient := &apd.Decimal{Exponent: int32(-scale)}
	scalar.Divide(&quotient.Coeff, dividend, divisor, a.Negative != b.Negative, rounding)
	quotient.Negative = a.Negative != b.Negative && !quotient.IsZero()
	return quotient
}

// Quotient returns a / b, cut off where MySQL stops, which works in words of nine digits. It is yet to be rounded to its type.
func Quotient(ctx *sql.Context, a, b *apd.Decimal) *apd.Decimal {
	const word = 9
	words := func(digits int) int { return (digits + word - 1) / word }
	left, right := max(0, -int(a.Exponent)), max(0, -int(b.Exponent))
	return DivideDecimals(a, b, word*max(words(left)+words(right), words(left+right+DivisionScale(ctx))), scalar.TowardZero)
}

// RoundFraction returns f as FLOAT(M,D) and DOUBLE(M,D) keep it, for D places.
func RoundFraction(f float64, places int) float64 {
	whole, power := math.Floor(f), math.Pow10(places)
	return whole + math.RoundToEven((f-whole)*power)/power
}
