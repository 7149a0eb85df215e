package value

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// Numeral is the number that a string begins with.
type Numeral struct {
	// Text is the sign, digits, fraction and exponent. It is empty if the
	// string begins with no digit.
	Text string
	// Whole is the sign and the digits before any point or exponent.
	Whole string
	// Trailing reports that more than white space follows.
	Trailing bool
}

func skipWhiteSpace(s string) string {
	for s != "" && (s[0] == ' ' || s[0]-'\t' <= '\r'-'\t') {
		s = s[1:]
	}
	return s
}

// ScanNumeral finds the number at the start of s, after any white space.
func ScanNumeral(s string) Numeral {
	s = skipWhiteSpace(s)
	sign := skipSign(s, 0)
	whole := skipDigits(s, sign)
	end := whole
	if end < len(s) && s[end] == '.' {
		end = skipDigits(s, end+1)
	}
	if whole == sign && end <= whole+1 {
		return Numeral{Trailing: s != ""}
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		if digits := skipSign(s, end+1); skipDigits(s, digits) > digits {
			end = skipDigits(s, digits)
		}
	}
	return Numeral{Text: s[:end], Whole: s[:whole], Trailing: skipWhiteSpace(s[end:]) != ""}
}

func skipSign(s string, i int) int {
	if i < len(s) && (s[i] == '-' || s[i] == '+') {
		i++
	}
	return i
}

func skipDigits(s string, i int) int {
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return i
}

// Float returns the nearest finite float, and whether the number was in range.
func (n Numeral) Float() (float64, bool) {
	if n.Text == "" {
		return 0, true
	}
	f, err := strconv.ParseFloat(n.Text, 64)
	if err != nil {
		return math.Copysign(math.MaxFloat64, f), false
	}
	return f, true
}

// Decimal returns the number. One that is far beyond every decimal type, or has
// far more digits, is cut to a size that still is so, which bounds the work.
func (n Numeral) Decimal() *apd.Decimal {
	if d := n.shortDecimal(); d != nil {
		return d
	}
	const limit = 2 * MaxDigits
	mantissa, exponent := n.Text, 0
	if e := strings.IndexAny(mantissa, "eE"); e >= 0 {
		parsed, _ := strconv.ParseInt(mantissa[e+1:], 10, 32) // Saturates.
		mantissa, exponent = mantissa[:e], int(parsed)
	}
	whole, fraction, _ := strings.Cut(mantissa[skipSign(mantissa, 0):], ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	exponent -= len(fraction)
	if len(digits) > limit {
		digits, exponent = digits[:limit], exponent+len(digits)-limit
	}
	d := &apd.Decimal{Exponent: int32(min(max(exponent, -2*limit), limit))}
	if digits != "" {
		d.Coeff.SetString(digits, 10)
		d.Negative = mantissa[0] == '-'
	}
	return d
}

// shortDecimal returns nil unless the number has no exponent, and its digits surely fit an integer.
func (n Numeral) shortDecimal() *apd.Decimal {
	if len(n.Text) > 18 || n.Text == "" {
		return nil
	}
	var digits uint64
	var exponent int32
	for i := skipSign(n.Text, 0); i < len(n.Text); i++ {
		if c := n.Text[i]; c == '.' {
			exponent = int32(i + 1 - len(n.Text))
		} else if digits = digits*10 + uint64(c-'0'); c > '9' {
			return nil
		}
	}
	d := &apd.Decimal{Exponent: exponent, Negative: digits != 0 && n.Text[0] == '-'}
	d.Coeff.SetUint64(digits)
	return d
}

// Truth reports whether v counts as true: whether, as a number, it is not zero.
// NULL does not.
func Truth(_ *sql.Context, v any) (bool, error) {
	if bits, _, ok := Integer(v); ok {
		return bits != 0, nil
	}
	switch v := v.(type) {
	case nil:
		return false, nil
	case float64:
		return v != 0, nil
	case float32:
		return v != 0, nil
	case *apd.Decimal:
		return !v.IsZero(), nil
	case time.Time:
		return !v.Equal(types.ZeroTime), nil
	case types.Timespan:
		return v != 0, nil
	case types.JSONDocument:
		return jsondoc.Compare(v.Val, int64(0)) != 0, nil
	}
	text, err := String(types.LongBlob, v)
	f, _ := ScanNumeral(text).Float()
	return f != 0, err
}
