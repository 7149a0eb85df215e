package program

import (
	"strconv"
	"strings"
	"time"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	// maxPeriod is MySQL's bound, in months or seconds.
	maxPeriod = 1_000_000_000
)

// intervalUnits gives the weight of each field of an interval, in months for
// the calendar's units and in seconds for the clock's.
var intervalUnits = map[string]struct {
	calendar bool
	weights  []int64
}{
	"YEAR": {true, []int64{12}}, "QUARTER": {true, []int64{3}}, "MONTH": {true, []int64{1}},
	"YEAR_MONTH": {true, []int64{12, 1}},
	"WEEK":       {false, []int64{7 * day}}, "DAY": {false, []int64{day}}, "HOUR": {false, []int64{hour}},
	"MINUTE": {false, []int64{minute}}, "SECOND": {false, []int64{1}},
	"DAY_HOUR": {false, []int64{day, hour}}, "DAY_MINUTE": {false, []int64{day, hour, minute}},
	"DAY_SECOND": {false, []int64{day, hour, minute, 1}}, "HOUR_MINUTE": {false, []int64{hour, minute}},
	"HOUR_SECOND": {false, []int64{hour, minute, 1}}, "MINUTE_SECOND": {false, []int64{minute, 1}},
}

// period is the time between an event's runs. One of its fields is zero.
type period struct{ months, seconds int64 }

func parsePeriod(every, unit string) (period, error) {
	fields := strings.FieldsFunc(every, func(r rune) bool { return r < '0' || r > '9' })
	kind := intervalUnits[unit]
	if len(fields) > len(kind.weights) || strings.HasPrefix(strings.Trim(every, "' "), "-") {
		return period{}, sqlerr.EventInterval.New()
	}
	var total int64
	for i, field := range fields {
		n, err := strconv.ParseInt(field, 10, 32)
		if err != nil {
			return period{}, sqlerr.EventInterval.New()
		}
		total += n * kind.weights[len(kind.weights)-len(fields)+i]
	}
	switch {
	case total == 0 || total > maxPeriod:
		return period{}, sqlerr.EventInterval.New()
	case kind.calendar:
		return period{months: total}, nil
	}
	return period{seconds: total}, nil
}

// occurrence returns the time of the nth run. Whole days and months keep the
// time of day in start's zone, and a short month uses its last day.
func (p period) occurrence(start time.Time, n int64) time.Time {
	switch {
	case p.months > 0:
		t := start.AddDate(0, int(n*p.months), 0)
		if t.Day() != start.Day() {
			t = t.AddDate(0, 0, -t.Day())
		}
		return t
	case p.seconds%day == 0:
		return start.AddDate(0, 0, int(n*p.seconds/day))
	}
	return time.Unix(start.Unix()+n*p.seconds, 0)
}

// schedule returns the event's last run that is due by now, which is zero if
// there is none, and whether another follows.
func schedule(e *catalog.Event, zone *time.Location, now time.Time) (due time.Time, more bool) {
	if now.Before(e.Starts) {
		return time.Time{}, true
	}
	p, err := parsePeriod(e.Every, e.Unit)
	if err != nil {
		return e.Starts, false
	}
	if !e.Ends.IsZero() && now.After(e.Ends) {
		now = e.Ends
	}
	start := e.Starts.In(zone)
	// No month is longer than 31 days, and no day than 25 hours: n starts low.
	n := max((now.Unix()-start.Unix()-hour)/(p.seconds+p.months*31*day), 0)
	for !p.occurrence(start, n+1).After(now) {
		n++
	}
	return p.occurrence(start, n), e.Ends.IsZero() || !p.occurrence(start, n+1).After(e.Ends)
}
