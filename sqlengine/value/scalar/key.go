// Package scalar holds the keys, stored bytes and text of single numbers and
// times, which SQL values and JSON documents share. Keys are memcomparable and
// self-delimiting.
package scalar

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// An integer's key is a lead byte and up to eight more, big-endian.
//
//	0x08-n, n bytes   negative
//	0x09+v            0 <= v <= smallMax
//	0xF6+n, n bytes   larger
const (
	negativeLead = 0x08
	zeroLead     = 0x09
	largeLead    = 0xF6
	smallMax     = largeLead - zeroLead
)

// AppendIntKey appends the key of v, which equals that of the same uint64.
func AppendIntKey(dst []byte, v int64) []byte {
	if v >= 0 {
		return AppendUintKey(dst, uint64(v))
	}
	n := byteLength(uint64(^v))
	return appendLow(append(dst, byte(negativeLead-n)), uint64(v), n)
}

// AppendUintKey appends the key of v.
func AppendUintKey(dst []byte, v uint64) []byte {
	if v <= smallMax {
		return append(dst, zeroLead+byte(v))
	}
	n := byteLength(v)
	return appendLow(append(dst, byte(largeLead+n)), v, n)
}

func byteLength(v uint64) int { return (bits.Len64(v) + 7) / 8 }

func appendLow(dst []byte, v uint64, n int) []byte {
	for n--; n >= 0; n-- {
		dst = append(dst, byte(v>>(8*n)))
	}
	return dst
}

// AppendFloatKey appends the key of v. The two zeros have one key.
func AppendFloatKey(dst []byte, v float64) []byte {
	if v < 0 {
		return binary.BigEndian.AppendUint64(dst, ^math.Float64bits(v))
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(v)|1<<63)
}

// AppendTimeKey appends the key of t: its seconds, then its microseconds.
func AppendTimeKey(dst []byte, t time.Time) []byte {
	return AppendIntKey(AppendIntKey(dst, t.Unix()), int64(t.Nanosecond()/1000))
}

// AppendDecimalKey appends the key of d, which does not depend on its scale: a
// sign, the position of the point, and the significant digits in pairs. A pair
// is 2p+1, or 2p if it is the last. A negative number's bytes are inverted.
func AppendDecimalKey(dst []byte, d *apd.Decimal) []byte {
	const negative, zero, positive = 1, 2, 3
	if d.IsZero() {
		return append(dst, zero)
	}
	var buffer [80]byte
	digits := appendCoefficient(buffer[:0], d)
	start := len(dst)
	dst = AppendIntKey(append(dst, positive), int64(len(digits))+int64(d.Exponent))
	for digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	if len(digits)%2 == 1 {
		digits = append(digits, '0')
	}
	for ; len(digits) > 0; digits = digits[2:] {
		dst = append(dst, 2*(10*(digits[0]-'0')+digits[1]-'0')+1)
	}
	dst[len(dst)-1]--
	if d.Negative {
		for i := range dst[start:] {
			dst[start+i] ^= 0xFF
		}
		dst[start] = negative
	}
	return dst
}
