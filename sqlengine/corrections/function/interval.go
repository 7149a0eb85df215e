package function

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// interval is a number of months or a span of time, never both.
type interval struct {
	months int
	span   types.Timespan
}

// The fields of a date, largest first.
const (
	years = iota
	months
	days
	hours
	minutes
	seconds
	microseconds
)

var (
	fieldNames = []string{"year", "month", "day", "hour", "minute", "second", "microsecond"}
	fieldSizes = []interval{{months: 12}, {months: 1}, {span: temporal.Day}, {span: temporal.Hour}, {span: temporal.Minute}, {span: temporal.Second}, {span: 1}}
)

// A unit is a run of fields, as DAY_MINUTE is, or so many of one, as WEEK is.
type unit struct{ first, last, times int }

func parseUnit(name string) (unit, error) {
	lower := strings.ToLower(name)
	switch lower {
	case "quarter":
		return unit{months, months, 3}, nil
	case "week":
		return unit{days, days, 7}, nil
	}
	first, last, compound := strings.Cut(lower, "_")
	if !compound {
		last = first
	}
	u := unit{slices.Index(fieldNames, first), slices.Index(fieldNames, last), 1}
	if u.first < 0 || compound && u.last <= u.first || u.first < days && u.last >= days {
		return u, sqlerr.Parse.New(name, 1)
	}
	return u, nil
}

// plus adds n of a field. It saturates far beyond the range of any date.
func (iv interval) plus(n, field int) interval {
	size := fieldSizes[field]
	limit := 1 << 59 / int(max(size.span, 1<<20*types.Timespan(size.months)))
	n = min(max(n, -limit), limit)
	return interval{iv.months + n*size.months, iv.span + types.Timespan(n)*size.span}
}

// parse reads the numbers of a compound unit. If some lack, they are the largest.
func (u unit) parse(text string) (iv interval, ok bool) {
	const most = microseconds - days + 1
	var numbers []string
	for number := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		if numbers = append(numbers, number); len(numbers) > min(most, u.last-u.first+1) {
			return iv, false
		}
	}
	for i, digits := range numbers {
		field := u.last - len(numbers) + 1 + i
		if field == microseconds && len(digits) < 6 {
			digits = (digits + "00000")[:6]
		}
		n, _ := strconv.Atoi(digits) // Saturates.
		iv = iv.plus(n, field)
	}
	if strings.HasPrefix(strings.TrimSpace(text), "-") {
		iv = iv.times(-1)
	}
	return iv, true
}

func (iv interval) times(n int) interval { return interval{n * iv.months, types.Timespan(n) * iv.span} }

// letter returns the kind of argument that counts the unit.
func (u unit) letter() string {
	switch {
	case u.first != u.last:
		return "s"
	case u.last == seconds:
		return "d"
	}
	return "i"
}

func (c *call) interval(i int, u unit) (interval, bool) {
	switch u.letter() {
	case "s":
		return u.parse(c.text(i))
	case "d":
		return interval{span: spanOfSeconds(c.decimal(i))}, true
	}
	return interval{}.plus(int(c.args[i].n), u.last).times(u.times), true
}

// callWithInterval handles the functions whose second argument is an interval.
func callWithInterval(ctx *sql.Context, name string, args []sql.Expression) (call sql.Expression, handled bool, err error) {
	sign := map[string]int{"date_add": 1, "adddate": 1, "date_sub": -1, "subdate": -1}[name]
	if sign == 0 || len(args) != 2 {
		return nil, false, nil
	}
	amount, unitName := args[1], "day"
	if iv, ok := amount.(*expression.Interval); ok {
		amount, unitName = iv.Child, iv.Unit
	} else if strings.HasPrefix(name, "date_") {
		return nil, true, sqlerr.Parse.New(amount.String(), 1)
	}
	u, err := parseUnit(unitName)
	if err != nil {
		return nil, true, err
	}
	text := "(%s " + "- +"[sign+1:sign+2] + " interval %s " + strings.ToLower(unitName) + ")"
	call, err = either(func(ctx *sql.Context, e sql.Expression) bool {
		return eval.ClassOf(ctx, e) == value.Time && u.first >= hours
	},
		shiftTime(u, sign), shiftDate(u, sign)).apply(ctx, "date_add_interval", text, args[0], amount)
	return call, true, err
}

func (c *call) shiftedPrecision(u unit) int {
	switch {
	case u.last == microseconds:
		return value.MaxPrecision
	case u.letter() == "d":
		return max(c.precision(0), c.secondsPrecision(1))
	}
	return c.precision(0)
}

func shiftTime(u unit, sign int) definition {
	return define("T"+u.letter(), func(c *call) sql.Type { return value.TimeType(c.shiftedPrecision(u)) }, func(c *call) any {
		iv, ok := c.interval(1, u)
		if t, inRange := temporal.Clamp(c.clock(0) + iv.times(sign).span); ok && inRange {
			return t
		}
		return c.warn(sqlerr.DatetimeOverflow.New("time"))
	})
}

// shiftDate gives a date for a date, and text for anything else.
func shiftDate(u unit, sign int) definition {
	return prepare("N"+u.letter(), func(c *call) (sql.Type, body) {
		var typ sql.Type
		class := c.class(0)
		switch {
		case class == value.Date && u.last <= days:
			typ = types.Date
		case class.IsTemporal():
			typ = value.DatetimeType(c.shiftedPrecision(u))
		default:
			typ = plain(upTo(29))(c)
		}
		return typ, func(c *call) any {
			iv, ok := c.interval(1, u)
			t, inRange := shift(c.date(0), iv.times(sign))
			switch {
			case !ok || !inRange:
				return c.warn(sqlerr.DatetimeOverflow.New("datetime"))
			case class.IsTemporal():
				return t
			case !c.args[0].when.HasClock && u.last <= days:
				return scalar.AppendDate(nil, t)
			}
			return datetimeText(t)
		}
	})
}

func datetimeText(t time.Time) []byte {
	return scalar.AppendDatetime(nil, t, min(t.Nanosecond(), 1)*value.MaxPrecision)
}

func shift(t time.Time, iv interval) (time.Time, bool) {
	if iv.months != 0 {
		return temporal.AddMonths(t, iv.months)
	}
	t = temporal.Add(t, iv.span)
	if t.Year() == 0 {
		return temporal.Add(types.ZeroTime, scalar.TimeOfDay(t)), true
	}
	return t, temporal.InRange(t)
}

// Extract builds EXTRACT(unit FROM e).
func Extract(ctx *sql.Context, unitName string, e sql.Expression) (sql.Expression, error) {
	if _, err := parseUnit(unitName); err != nil {
		return nil, err
	}
	return extractor(unitName).apply(ctx, "extract", "extract("+strings.ToLower(unitName)+" from %s)", e)
}

// extractor gives the digits of a unit's fields, end to end.
func extractor(unitName string) definition {
	u, _ := parseUnit(unitName)
	letter := "M"
	switch {
	case u.times == 7:
		return define("N", integer, func(c *call) any { return weekOf(c.date(0), c.weekMode(1)) })
	case u.last <= days:
		letter = "D"
	}
	return define(letter, integer, func(c *call) any {
		r := c.args[0].when
		clock := max(r.Clock, -r.Clock)
		fields := [...]int{hours: int(clock / temporal.Hour), int(clock / temporal.Minute % 60), int(clock / temporal.Second % 60), int(clock % temporal.Second)}
		if r.HasDate {
			fields[years], fields[months], fields[days] = scalar.DateParts(r.Date)
		}
		n := 0
		for field := u.first; field <= u.last; field++ {
			if n *= 100; field == microseconds {
				n *= 10000
			}
			n += fields[field]
		}
		if r.Clock < 0 {
			return -n
		}
		return (n + u.times - 1) / u.times
	})
}

// TimestampDiff builds TIMESTAMPDIFF(unit, from, to).
func TimestampDiff(ctx *sql.Context, unitName string, from, to sql.Expression) (sql.Expression, error) {
	u, err := parseUnit(unitName)
	if err != nil || u.first != u.last {
		return nil, sqlerr.Parse.New(unitName, 1)
	}
	size := fieldSizes[u.first].times(u.times)
	return define("NN", integer, func(c *call) any {
		if size.months == 0 {
			return int64(temporal.Between(c.date(0), c.date(1)) / size.span)
		}
		return monthsBetween(c.date(0), c.date(1)) / size.months
	}).apply(ctx, "timestampdiff", "timestampdiff("+strings.ToLower(unitName)+",%s)", from, to)
}

// monthsBetween counts whole months.
func monthsBetween(from, to time.Time) int {
	if to.Before(from) {
		return -monthsBetween(to, from)
	}
	n := (to.Year()-from.Year())*12 + int(to.Month()-from.Month())
	if to.Day() < from.Day() || to.Day() == from.Day() && scalar.TimeOfDay(to) < scalar.TimeOfDay(from) {
		n--
	}
	return n
}

var dateArithmetic = family{
	// Call takes these, when they have two arguments, to callWithInterval.
	"date_add, adddate, date_sub, subdate": {least: 2, most: 2, step: 1},
	"datediff":                             define("NN", integer, func(c *call) any { return temporal.DayNumber(c.date(0)) - temporal.DayNumber(c.date(1)) }),
	"timediff":                             define("MM", func(c *call) sql.Type { return value.TimeType(c.bothPrecisions()) }, timeDifference),
	"addtime":                              prepare("MT", addTime(1)),
	"subtime":                              prepare("MT", addTime(-1)),
	"timestamp": define("D|T", func(c *call) sql.Type {
		if c.has(1) {
			return value.DatetimeType(max(c.precision(0), c.timePrecision(1)))
		}
		return datetimeOfFirst(c)
	}, func(c *call) any {
		if c.has(1) {
			return c.addClock(1)
		}
		return c.date(0)
	}),
	"period_add": define("ii", integer, func(c *call) any {
		n := c.periodMonths(0) + c.int(1)
		if n/12 < 100 {
			n = temporal.FullYear(n/12)*12 + n%12
		}
		return n/12*100 + n%12 + 1
	}),
	"period_diff": define("ii", integer, func(c *call) any { return c.periodMonths(0) - c.periodMonths(1) }),
}

func (c *call) bothPrecisions() int { return max(c.timePrecision(0), c.timePrecision(1)) }

// periodMonths reads [YY]YYMM.
func (c *call) periodMonths(i int) int {
	year, month := c.int(i)/100, c.int(i)%100
	if month < 1 || month > 12 {
		c.err = sqlerr.WrongArguments.New(c.name)
	}
	if year < 100 {
		year = temporal.FullYear(year)
	}
	return year*12 + month - 1
}

func timeDifference(c *call) any {
	if a, b := c.args[0].when, c.args[1].when; a.HasDate && b.HasDate {
		if a.HasClock != b.HasClock {
			return nil
		}
		return temporal.Between(c.date(1), c.date(0))
	}
	return c.clock(0) - c.clock(1)
}

// addClock adds the second argument's time to the first.
func (c *call) addClock(sign types.Timespan) any {
	if !c.args[0].when.HasDate {
		return c.clock(0) + sign*c.clock(1)
	}
	if t := temporal.Add(c.date(0), sign*c.clock(1)); t.Year() >= 1 && temporal.InRange(t) {
		return t
	}
	return c.warn(sqlerr.DatetimeOverflow.New("add_time"))
}

func addTime(sign types.Timespan) func(c *call) (sql.Type, body) {
	return func(c *call) (sql.Type, body) {
		add := func(c *call) any { return c.addClock(sign) }
		switch class := c.class(0); {
		case class == value.Time:
			return value.TimeType(c.bothPrecisions()), func(c *call) any {
				sum := c.clock(0) + sign*c.clock(1)
				if _, inRange := temporal.Clamp(sum); !inRange {
					return c.warn(sqlerr.DatetimeOverflow.New("time"))
				}
				return sum
			}
		case class.IsTemporal():
			return value.DatetimeType(c.bothPrecisions()), add
		}
		return plain(upTo(29))(c), func(c *call) any {
			switch sum := add(c).(type) {
			case time.Time:
				return datetimeText(sum)
			case types.Timespan:
				t := c.temporalOf(value.TimeType(value.MaxPrecision), sum)
				return eval.Shown(value.TypeOf(t), t)
			}
			return nil
		}
	}
}
