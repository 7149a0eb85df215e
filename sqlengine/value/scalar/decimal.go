package scalar

import (
	"encoding/binary"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// Rounding says which way digits are dropped.
type Rounding uint8

// The roundings.
const (
	HalfAway Rounding = iota
	TowardZero
	Floor
	Ceiling
)

var (
	one    = apd.NewBigInt(1)
	ten    = apd.NewBigInt(10)
	powers = func() (p [160]apd.BigInt) {
		p[0].Set(one)
		for i := 1; i < len(p); i++ {
			p[i].Mul(&p[i-1], ten)
		}
		return p
	}()
)

// PowerOfTen returns 10^n, which the caller must not change.
func PowerOfTen(n int) *apd.BigInt {
	if n < len(powers) {
		return &powers[n]
	}
	return new(apd.BigInt).Exp(ten, apd.NewBigInt(int64(n)), nil)
}

// Rescale returns d with exactly scale digits after the point: d itself if it
// has them. A negative scale rounds to tens, hundreds and so on.
func Rescale(d *apd.Decimal, scale int, rounding Rounding) *apd.Decimal {
	extra := -int(d.Exponent) - scale
	if extra == 0 {
		return d
	}
	result := &apd.Decimal{Exponent: int32(-scale)}
	if extra < 0 {
		result.Coeff.Mul(&d.Coeff, PowerOfTen(-extra))
	} else {
		Divide(&result.Coeff, &d.Coeff, PowerOfTen(extra), d.Negative, rounding)
	}
	result.Negative = d.Negative && !result.IsZero()
	return result
}

// Divide sets quotient to the rounded magnitude of a number with the given sign.
func Divide(quotient, dividend, divisor *apd.BigInt, negative bool, rounding Rounding) {
	var remainder apd.BigInt
	quotient.QuoRem(dividend, divisor, &remainder)
	if remainder.Sign() == 0 {
		return
	}
	if rounding == HalfAway && remainder.Add(&remainder, &remainder).Cmp(divisor) >= 0 ||
		rounding == Floor && negative || rounding == Ceiling && !negative {
		quotient.Add(quotient, one)
	}
}

// Fits reports whether d has at most the given number of digits before the point.
func Fits(d *apd.Decimal, digits int) bool {
	digits -= int(d.Exponent)
	return d.IsZero() || digits > 0 && d.Coeff.Cmp(PowerOfTen(digits)) < 0
}

func appendCoefficient(dst []byte, d *apd.Decimal) []byte {
	if d.Coeff.IsUint64() {
		return strconv.AppendUint(dst, d.Coeff.Uint64(), 10)
	}
	return append(dst, d.Coeff.String()...)
}

// AppendDecimal appends d as text, without an exponent.
func AppendDecimal(dst []byte, d *apd.Decimal) []byte {
	if d.Negative && !d.IsZero() {
		dst = append(dst, '-')
	}
	var buffer [80]byte
	digits := appendCoefficient(buffer[:0], d)
	if d.IsZero() && d.Exponent > 0 {
		return append(dst, '0')
	}
	return appendFixed(dst, digits, len(digits)+int(d.Exponent))
}

// appendFixed appends digits with the point after the first point of them.
func appendFixed(dst, digits []byte, point int) []byte {
	switch {
	case point <= 0:
		return append(appendZeros(append(dst, '0', '.'), -point), digits...)
	case point >= len(digits):
		return appendZeros(append(dst, digits...), point-len(digits))
	}
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// AppendStoredDecimal appends d's scale and sign as a varint, then its
// coefficient, big-endian.
func AppendStoredDecimal(dst []byte, d *apd.Decimal) []byte {
	head := -int64(d.Exponent) << 1
	if d.Negative && !d.IsZero() {
		head |= 1
	}
	dst = binary.AppendVarint(dst, head)
	if d.Coeff.IsUint64() {
		return appendLow(dst, d.Coeff.Uint64(), byteLength(d.Coeff.Uint64()))
	}
	return append(dst, d.Coeff.Bytes()...)
}

// DecodeDecimal reverses AppendStoredDecimal.
func DecodeDecimal(stored []byte) (*apd.Decimal, bool) {
	const maxExponent, maxBytes = 400, 200
	head, n := binary.Varint(stored)
	if n <= 0 || head>>1 < -maxExponent || head>>1 > maxExponent || len(stored) > maxBytes {
		return nil, false
	}
	d := &apd.Decimal{Negative: head&1 == 1, Exponent: -int32(head >> 1)}
	if stored = stored[n:]; len(stored) > 8 {
		d.Coeff.SetBytes(stored)
		return d, true
	}
	var coefficient uint64
	for _, b := range stored {
		coefficient = coefficient<<8 | uint64(b)
	}
	d.Coeff.SetUint64(coefficient)
	return d, true
}

// DecimalOfInteger returns an integer as a decimal.
func DecimalOfInteger(bits int64, unsigned bool) *apd.Decimal {
	d := &apd.Decimal{Negative: bits < 0 && !unsigned}
	if d.Negative {
		bits = -bits
	}
	d.Coeff.SetUint64(uint64(bits))
	return d
}

// DecimalOfFloat returns the shortest decimal that reads back as f, which is finite.
func DecimalOfFloat(f float64) *apd.Decimal {
	var buffer [32]byte
	digits, point := floatDigits(buffer[:0], f, -1)
	d := &apd.Decimal{Negative: f < 0, Exponent: int32(point - len(digits))}
	d.Coeff.SetString(string(digits), 10)
	return d
}

// FloatOfDecimal returns the float nearest to d.
func FloatOfDecimal(d *apd.Decimal) float64 {
	// Both operands are exact, so the quotient is rounded once.
	if scale := -int(d.Exponent); scale >= 0 && scale <= 18 && d.Coeff.BitLen() <= 53 {
		f := float64(d.Coeff.Uint64()) / float64(powers[scale].Uint64())
		if d.Negative && f != 0 {
			return -f
		}
		return f
	}
	f, _ := d.Float64() // Fails only on overflow, with an infinity.
	return f
}
