package temporal

import (
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// Reading is a date, a time, or both, as found in a value.
type Reading struct {
	// Date includes the time of day. It is set if HasDate.
	Date time.Time
	// Clock is the time of day, or without a date a span of any length.
	Clock             types.Timespan
	HasDate, HasClock bool
	// Precision counts the digits of the fraction, up to six.
	Precision int
	// Instant is set if the value says which moment it is, as text with an offset does.
	Instant time.Time
	// Trailing reports that something else followed.
	Trailing bool
	// Irregularity may be set when no date was found.
	Irregularity Irregularity
}

// ReadingOf returns the reading of a date, with or without a time of day.
func ReadingOf(t time.Time, hasClock bool, precision int) Reading {
	return Reading{Date: t, Clock: scalar.TimeOfDay(t), HasDate: true, HasClock: hasClock, Precision: precision}
}

const whiteSpace = " \t\n\v\f\r"

func trimmed(text string) string {
	if text != "" && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return strings.Trim(text, whiteSpace)
}

// scanner holds the text not yet read.
type scanner string

func isDigit(b byte) bool { return b-'0' <= 9 }
func isSpace(b byte) bool { return b == ' ' || b-'\t' <= '\r'-'\t' }
func isPunct(b byte) bool { return b > ' ' && b < 0x7F && !isDigit(b) && (b|0x20)-'a' >= 26 }

func (s scanner) at(i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

func (s scanner) span(class func(byte) bool) (n int) {
	for n < len(s) && class(s[n]) {
		n++
	}
	return n
}

// number reads at most limit digits. A huge number saturates.
func (s *scanner) number(limit int) (value, digits int) {
	for ; digits < limit && isDigit(s.at(digits)); digits++ {
		value = min(value*10+int((*s)[digits]-'0'), 1<<40)
	}
	*s = (*s)[digits:]
	return value, digits
}

// fraction reads a point and digits, rounded to microseconds.
func (s *scanner) fraction() (fraction types.Timespan, precision int) {
	if s.at(0) != '.' {
		return 0, 0
	}
	*s = (*s)[1:]
	value, precision := s.number(6)
	fraction = types.Timespan(value) * Unit(precision)
	if s.at(0) >= '5' && s.at(0) <= '9' {
		fraction++
	}
	s.number(len(*s))
	return fraction, precision
}

// fields reads up to year, month, day, hour, minute and second.
func (s *scanner) fields() (fields [6]int, count, yearDigits int) {
	// Without delimiters, or with a point as the first, the count of digits says how long the year is.
	run := s.span(func(b byte) bool { return isDigit(b) || b == 'T' })
	packed := run == len(*s) || s.at(run) == '.'
	for ; count < len(fields) && isDigit(s.at(0)); count++ {
		limit := len(*s)
		if packed {
			if limit = 2; count == 0 && (run == 4 || run == 8 || run >= 14) {
				limit = 4
			}
		}
		var digits int
		if fields[count], digits = s.number(limit); count == 0 {
			if yearDigits = digits; packed {
				yearDigits = limit
			}
		}
		switch gap := s.span(func(b byte) bool { return isPunct(b) || isSpace(b) }); {
		case count == 5:
		case count == 2 && s.at(0) == 'T':
			*s = (*s)[1:]
		case count != 2 && gap < len(*s) && s.span(isPunct) < gap:
			return fields, 0, 0
		default:
			*s = (*s)[gap:]
		}
	}
	return fields, count, yearDigits
}

// ParseDatetime reads a date and any time after it.
func ParseDatetime(text string) (Reading, bool) {
	s := scanner(trimmed(text))
	fields, count, yearDigits := s.fields()
	if count < 3 {
		return Reading{}, false
	}
	var fraction types.Timespan
	var precision int
	if count == len(fields) {
		fraction, precision = s.fraction()
	}
	if yearDigits == 2 && (fields != [6]int{} || fraction != 0) {
		fields[0] = FullYear(fields[0])
	}
	t, ok := assemble(fields, fraction)
	r := ReadingOf(t, count > 3, precision)
	r.Irregularity = IrregularityOf(fields[0], fields[1], fields[2])
	if count == len(fields) && (s.at(0) == '+' || s.at(0) == '-') {
		offset, valid := parseOffset(string(s))
		valid = valid && len(s) == len("+hh:mm") && s != "-00:00"
		r.Instant, s, ok = Add(t, -offset), "", ok && valid && !scalar.IsZeroDate(t)
	}
	r.Trailing = s != ""
	return r, ok && (!r.Trailing || !scalar.IsZeroDate(t))
}

func assemble(fields [6]int, fraction types.Timespan) (time.Time, bool) {
	date, ok := Make(fields[0], fields[1], fields[2])
	if !ok || fields[3] > 23 || fields[4] > 59 || fields[5] > 59 {
		return time.Time{}, false
	}
	t := Add(date, Clock(fields[3], fields[4], fields[5])+fraction)
	return t, t.Year() <= 9999
}

// Clock returns a span of time. A huge count of hours saturates.
func Clock(hours, minutes, seconds int) types.Timespan {
	return types.Timespan(min(hours, 1<<24)*3600+minutes*60+seconds) * Second
}

// parseOffset reads +hh:mm or -hh:mm.
func parseOffset(text string) (types.Timespan, bool) {
	s := scanner(text[1:])
	hours, digits := s.number(2)
	if digits == 0 || s.at(0) != ':' {
		return 0, false
	}
	s = s[1:]
	minutes, digits := s.number(2)
	offset := Clock(hours, minutes, 0)
	ok := digits > 0 && s == "" && minutes <= 59
	if text[0] == '-' {
		offset = -offset
	}
	return offset, ok && offset > -14*Hour && offset <= 14*Hour
}

// ParseTime reads [-][days ]hh:mm:ss, any beginning of that, hhmmss, or a date
// with a time. The span may be beyond the range of TIME.
func ParseTime(text string) (Reading, bool) {
	text = trimmed(text)
	if len(text) >= len("YYMMDDhhmmss") {
		r, ok := ParseDatetime(text)
		if ok && r.HasClock && (strings.Contains(text, " ") || scanner(text).span(isDigit) >= len("YYMMDDhhmmss")) {
			return r, true
		}
	}
	unsigned, negative := strings.CutPrefix(text, "-")
	s := scanner(unsigned)
	if !isDigit(s.at(0)) && s.at(0) != '.' && s.at(0) != ':' {
		return Reading{}, false
	}
	var fields [3]int
	first, _ := s.number(len(s))
	switch gap := s.span(isSpace); {
	case gap > 0 && isDigit(s.at(gap)) && len(s) > gap+1:
		s = s[gap:]
		hours, _ := s.number(len(s))
		fields = s.clockFields(first*24 + hours)
	case s.at(0) == ':' && isDigit(s.at(1)):
		fields = s.clockFields(first)
	default:
		fields = [3]int{first / 10000, first / 100 % 100, first % 100}
	}
	fraction, precision := s.fraction()
	r := Reading{Clock: Clock(fields[0], fields[1], fields[2]) + fraction, HasClock: true, Precision: precision, Trailing: s != ""}
	if negative {
		r.Clock = -r.Clock
	}
	return r, fields[1] <= 59 && fields[2] <= 59
}

func (s *scanner) clockFields(hours int) [3]int {
	fields := [3]int{hours}
	for i := 1; i < len(fields) && s.at(0) == ':' && isDigit(s.at(1)); i++ {
		*s = (*s)[1:]
		fields[i], _ = s.number(len(*s))
	}
	return fields
}

// SplitSeconds returns a number's magnitude as a whole part, which saturates,
// and microseconds.
func SplitSeconds(d *apd.Decimal) (whole int, fraction types.Timespan) {
	if !scalar.Fits(d, 18) {
		return 1e18 - 1, 0
	}
	var quotient, remainder apd.BigInt
	quotient.QuoRem(&scalar.Rescale(d, 6, scalar.HalfAway).Coeff, scalar.PowerOfTen(6), &remainder)
	return int(quotient.Int64()), types.Timespan(remainder.Int64())
}

func precisionOf(d *apd.Decimal) int { return min(max(-int(d.Exponent), 0), 6) }

// NumberAsDatetime reads [YY]YYMMDD[hhmmss[.fraction]].
func NumberAsDatetime(d *apd.Decimal) (Reading, bool) {
	n, fraction := SplitSeconds(d)
	hasClock := n > 99991231
	date, clock := n, 0
	if hasClock {
		date, clock = n/1e6, n%1e6
	} else {
		fraction = 0
	}
	year := date / 10000
	if year < 100 && n != 0 {
		year = FullYear(year)
	}
	t, ok := assemble([6]int{year, date / 100 % 100, date % 100, clock / 10000, clock / 100 % 100, clock % 100}, fraction)
	r := ReadingOf(t, hasClock, precisionOf(d))
	if !d.Negative && date > 100 {
		r.Irregularity = IrregularityOf(year, date/100%100, date%100)
	}
	return r, ok && !d.Negative
}

// NumberAsTime reads hhmmss[.fraction], or a date with a time. The span may be
// beyond the range of TIME.
func NumberAsTime(d *apd.Decimal) (Reading, bool) {
	n, fraction := SplitSeconds(d)
	if n >= 1e10 {
		if r, ok := NumberAsDatetime(d); ok {
			return r, true
		}
	}
	r := Reading{Clock: Clock(n/10000, n/100%100, n%100) + fraction, HasClock: true, Precision: precisionOf(d)}
	if d.Negative {
		r.Clock = -r.Clock
	}
	return r, n > 8385959 || n/100%100 <= 59 && n%100 <= 59
}
