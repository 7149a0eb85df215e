package scalar

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// floatDigits appends f's significant digits, at most limit of them unless it
// is -1, and returns the position of the point among them.
func floatDigits(dst []byte, f float64, limit int) (digits []byte, point int) {
	text := strconv.AppendFloat(dst, math.Abs(f), 'e', max(limit-1, -1), 64)
	e := bytes.IndexByte(text, 'e')
	if e < 0 {
		return append(dst, '0'), 1 // Not finite, which no SQL value is.
	}
	exponent, _ := strconv.Atoi(string(text[e+1:]))
	digits = append(text[:1], bytes.TrimRight(text[min(2, e):e], "0")...)
	return digits, exponent + 1
}

// AppendFloat appends f as MySQL prints it, in at most limit significant
// digits, or with -1 in as few as identify it.
func AppendFloat(dst []byte, f float64, limit int) []byte {
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	var buffer [32]byte
	digits, point := floatDigits(buffer[:0], f, limit)
	if point > -15 && (point <= 15 || len(digits) > point) {
		return appendFixed(dst, digits, point)
	}
	return strconv.AppendInt(append(appendFixed(dst, digits, 1), 'e'), int64(point-1), 10)
}

// ShortExponent respells Go's exponents as MySQL does: without a plus or a leading zero.
var ShortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

// AppendFixedFloat appends f with scale digits after the point. Digits beyond
// those that identify f are zeros.
func AppendFixedFloat(dst []byte, f float64, scale int) []byte {
	if d := DecimalOfFloat(f); -int(d.Exponent) <= scale && f != 0 {
		return AppendDecimal(dst, Rescale(d, scale, HalfAway))
	}
	return strconv.AppendFloat(dst, f, 'f', scale, 64)
}

// IsZeroDate reports whether t stands for 0000-00-00, with any time of day.
func IsZeroDate(t time.Time) bool {
	return t.Unix() < types.ZeroTime.Unix()+24*60*60
}

// DateParts returns t's year, month and day, which are all 0 for the zero date.
func DateParts(t time.Time) (year, month, day int) {
	if IsZeroDate(t) {
		return 0, 0, 0
	}
	year, m, day := t.Date()
	return year, int(m), day
}

// AppendDate appends YYYY-MM-DD.
func AppendDate(dst []byte, t time.Time) []byte {
	year, month, day := DateParts(t)
	dst = append(AppendPadded(dst, year, 4), '-')
	return AppendPadded(append(AppendPadded(dst, month, 2), '-'), day, 2)
}

// AppendDatetime appends YYYY-MM-DD hh:mm:ss and a fraction of precision digits.
func AppendDatetime(dst []byte, t time.Time, precision int) []byte {
	return AppendTime(append(AppendDate(dst, t), ' '), TimeOfDay(t), precision)
}

// TimeOfDay returns the time since t's midnight.
func TimeOfDay(t time.Time) types.Timespan {
	hour, minute, second := t.Clock()
	return types.Timespan((hour*3600+minute*60+second)*1e6 + t.Nanosecond()/1000)
}

// AppendTime appends [-]hh:mm:ss and a fraction of precision digits.
func AppendTime(dst []byte, t types.Timespan, precision int) []byte {
	if t < 0 {
		dst, t = append(dst, '-'), -t
	}
	seconds := int(t / 1e6)
	dst = append(AppendPadded(dst, seconds/3600, 2), ':')
	dst = AppendPadded(append(AppendPadded(dst, seconds/60%60, 2), ':'), seconds%60, 2)
	if precision == 0 {
		return dst
	}
	dst = AppendPadded(append(dst, '.'), int(t%1e6), 6)
	return dst[:len(dst)-6+precision]
}

// AppendPadded appends n, which is not negative, with zeros before it up to width.
func AppendPadded(dst []byte, n, width int) []byte {
	for limit := 10; width > 1; limit, width = limit*10, width-1 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, int64(n), 10)
}
