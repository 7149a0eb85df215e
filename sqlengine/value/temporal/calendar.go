package temporal

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// unixEpochDay is the day number of 1970-01-01.
const unixEpochDay = 719528

// DayNumber counts days from the year 0, which has no leap day.
func DayNumber(t time.Time) int {
	n := int(Midnight(t).Unix()/86400) + unixEpochDay
	if t.Year() == 0 && t.Month() <= time.February {
		n++
	}
	return n
}

// FromDayNumber reverses DayNumber from the year 1 on. Earlier days are the zero date.
func FromDayNumber(n int) time.Time {
	if n < 366 {
		return types.ZeroTime
	}
	return time.Unix(int64(n-unixEpochDay)*86400, 0).UTC()
}

// Weekday returns the day of the week, with 0 for Monday.
func Weekday(t time.Time) int { return (DayNumber(t) + 5) % 7 }

// DayOfYear counts from 1.
func DayOfYear(t time.Time) int { return DayNumber(t) - newYear(t.Year()) + 1 }

func newYear(year int) int { return DayNumber(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)) }

// FirstWeek returns the day number on which week 1 of a year begins, under one
// of WEEK's modes. Odd modes begin weeks on Monday, even ones on Sunday. In
// modes 1, 3, 4 and 6 week 1 is the first with four days in the year, and in
// the others the first that is wholly in it.
func FirstWeek(year, mode int) int {
	first := newYear(year)
	into := ((first+6-mode&1)%7 + 7) % 7 // Days since the week began.
	if fourDays := mode&1 != mode>>2&1; into == 0 || fourDays && into < 4 {
		return first - into
	}
	return first - into + 7
}

// Week returns the week of t and the year that it counts in. In modes without
// the bit 2, days before week 1 are in week 0.
func Week(t time.Time, mode int) (year, week int) {
	year, day := t.Year(), DayNumber(t)
	switch crosses := mode&2 != 0; {
	case day < FirstWeek(year, mode) && !crosses:
		return year, 0
	case day < FirstWeek(year, mode):
		year--
	case crosses && day >= FirstWeek(year+1, mode):
		year++
	}
	return year, (day-FirstWeek(year, mode))/7 + 1
}

// AddMonths moves t by months, to the month's last day if it lacks t's.
func AddMonths(t time.Time, months int) (time.Time, bool) {
	months += t.Year()*12 + int(t.Month()) - 1
	if months < 0 || months >= 10000*12 {
		return t, false
	}
	year, month := months/12, months%12+1
	date, ok := Make(year, month, min(t.Day(), DaysIn(year, month)))
	return date.Add(t.Sub(Midnight(t))), ok
}
