// Package temporal reads dates and times from text and numbers by MySQL's
// rules, and moves them between zones.
//
// A date is a time.Time labelled UTC, whatever clock it was read from. The zero
// date is types.ZeroTime. A date with only a zero month or day has no form here,
// and is invalid.
package temporal

import (
	"cmp"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// Spans of time.
const (
	Second  types.Timespan = 1e6
	Minute                 = 60 * Second
	Hour                   = 60 * Minute
	Day                    = 24 * Hour
	MaxTime                = 839*Hour - Second
)

// The range of a TIMESTAMP, in seconds since 1970.
const (
	MinTimestamp = 1
	MaxTimestamp = math.MaxInt32
)

// Make returns the date, and whether it is one.
func Make(year, month, day int) (time.Time, bool) {
	if year == 0 && month == 0 && day == 0 {
		return types.ZeroTime, true
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, year >= 0 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= DaysIn(year, month)
}

// Irregularity is a way of being no date that some of MySQL's modes allow.
type Irregularity uint8

// The irregularities.
const (
	Regular Irregularity = iota
	ZeroInDate
	MissingDay
)

// IrregularityOf returns Regular for a date, and for what no mode takes for one.
func IrregularityOf(year, month, day int) Irregularity {
	switch {
	case year > 9999 || month > 12 || day > 31 || year+month+day == 0:
		return Regular
	case month == 0 || day == 0:
		return ZeroInDate
	case day > DaysIn(year, month):
		return MissingDay
	}
	return Regular
}

// DaysIn returns the length of a month. To MySQL the year 0 is no leap year.
func DaysIn(year, month int) int {
	if month == 2 && year != 0 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}

// InRange reports whether t is in the years 0 to 9999.
func InRange(t time.Time) bool { return t.Year() >= 0 && t.Year() <= 9999 }

// Add returns t moved by span, which may be longer than a time.Duration.
func Add(t time.Time, span types.Timespan) time.Time {
	return time.UnixMicro(t.UnixMicro() + int64(span)).UTC()
}

// Between returns the time from one date to another.
func Between(from, to time.Time) types.Timespan {
	return types.Timespan(to.UnixMicro() - from.UnixMicro())
}

// Midnight returns the start of t's day.
func Midnight(t time.Time) time.Time { return Add(t, -scalar.TimeOfDay(t)) }

// Unit returns the step between values with precision digits in their fraction.
func Unit(precision int) types.Timespan {
	return [...]types.Timespan{1e6, 1e5, 1e4, 1e3, 100, 10, 1}[precision]
}

// RoundTime rounds to precision digits, halves away from zero.
func RoundTime(t types.Timespan, precision int) types.Timespan {
	if t < 0 {
		return -RoundTime(-t, precision)
	}
	unit := Unit(precision)
	return (t + unit/2) / unit * unit
}

// Round rounds to precision digits, halves up. The result may pass the year 9999.
func Round(t time.Time, precision int) time.Time {
	return t.Round(time.Duration(Unit(precision)) * time.Microsecond)
}

// Truncate drops the digits after the first precision.
func Truncate(t time.Time, precision int) time.Time {
	return t.Truncate(time.Duration(Unit(precision)) * time.Microsecond)
}

// Clamp returns the TIME nearest to t, and whether that is t.
func Clamp(t types.Timespan) (types.Timespan, bool) {
	clamped := min(max(t, -MaxTime), MaxTime)
	return clamped, clamped == t
}

// Local returns what clocks in zone read at the instant t.
func Local(t time.Time, zone *time.Location) time.Time {
	if zone == time.UTC || scalar.IsZeroDate(t) {
		return t.UTC()
	}
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// secondTime marks a reading that clocks show for the second time, having been
// set back. Values count microseconds, so nothing else sees it.
const secondTime = time.Nanosecond

// LocalExactly is Local, in a form from which SecondInstant can tell the two
// passes through a repeated hour apart.
func LocalExactly(t time.Time, zone *time.Location) time.Time {
	local := Local(t, zone)
	if changed, _ := t.In(zone).ZoneBounds(); t.Unix()-changed.Unix() < 24*60*60 {
		if first, _ := Instant(local, zone); first.Before(t) {
			return local.Add(secondTime)
		}
	}
	return local
}

// SecondInstant returns the instant that LocalExactly made t of, if that is not
// the one that Instant gives, and else the zero time.
func SecondInstant(t time.Time, zone *time.Location) time.Time {
	if t.Nanosecond()%1000 != int(secondTime) {
		return time.Time{}
	}
	_, offset := t.Add(24 * time.Hour).In(zone).Zone()
	return t.Add(-secondTime - time.Duration(offset)*time.Second)
}

// Compare orders two dates.
func Compare(a, b time.Time) int { return cmp.Compare(a.UnixMicro(), b.UnixMicro()) }

// Instant returns when clocks in zone read t: the first time, if they do so
// twice. If they skip t, it returns the moment of the jump, and false.
func Instant(t time.Time, zone *time.Location) (time.Time, bool) {
	if zone == time.UTC || scalar.IsZeroDate(t) {
		return t, true
	}
	var instant time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := t.Add(near).In(zone).Zone()
		if instant = t.Add(-time.Duration(offset) * time.Second); Local(instant, zone).Equal(t) {
			return instant, true
		}
	}
	_, jump := instant.In(zone).ZoneBounds()
	return jump.UTC(), false
}

// DateNumber returns YYYYMMDD.
func DateNumber(t time.Time) int64 {
	year, month, day := scalar.DateParts(t)
	return int64(year*10000 + month*100 + day)
}

// ClockNumber returns the number whose digits are those of date, then hhmmss,
// then precision digits of the fraction.
func ClockNumber(date int64, clock types.Timespan, precision int) *apd.Decimal {
	negative := clock < 0
	if negative {
		clock = -clock
	}
	d := apd.New(date*1e6+int64(clock/Hour*10000+clock/Minute%60*100+clock/Second%60), int32(-precision))
	d.Coeff.Mul(&d.Coeff, scalar.PowerOfTen(precision))
	d.Coeff.Add(&d.Coeff, apd.NewBigInt(int64(clock%Second/Unit(precision))))
	d.Negative = negative
	return d
}

// FullYear reads a year of two digits as one in 1970 to 2069.
func FullYear(year int) int {
	if year < 70 {
		return year + 2000
	}
	return year + 1900
}

// Year returns the YEAR that a number stands for, and whether there is one.
func Year(n int64) (int64, bool) {
	if n >= 1 && n <= 99 {
		return int64(FullYear(int(n))), true
	}
	return n, n == 0 || n >= 1901 && n <= 2155
}
