package function

import (
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/operator"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// All but SYSDATE read the time at which the statement began.
var clocks = family{
	"now, current_timestamp, localtime, localtimestamp": clock(value.Datetime, localNow).lasting(eval.PerRun),
	"curdate, current_date":                             clock(value.Date, localNow).lasting(eval.PerRun),
	"curtime, current_time":                             clock(value.Time, localNow).lasting(eval.PerRun),
	"utc_timestamp":                                     clock(value.Datetime, utcNow).lasting(eval.PerRun),
	"utc_date":                                          clock(value.Date, utcNow).lasting(eval.PerRun),
	"utc_time":                                          clock(value.Time, utcNow).lasting(eval.PerRun),
	"sysdate": clock(value.Datetime, func(ctx *sql.Context) time.Time {
		return temporal.Local(time.Now(), eval.Zone(ctx))
	}).lasting(eval.Volatile),
	"unix_timestamp": prepare("|a", unixTimestamp).lasting(eval.PerRun),
	"from_unixtime":  prepare("d|s", fromUnixTime),
	"convert_tz":     define("Nss", datetimeOfFirst, convertZone),
}

func localNow(ctx *sql.Context) time.Time { return temporal.Local(eval.Now(ctx), eval.Zone(ctx)) }
func utcNow(ctx *sql.Context) time.Time   { return eval.Now(ctx).UTC() }

func clock(class value.Class, read func(*sql.Context) time.Time) definition {
	letters := "|i"
	if class == value.Date {
		letters = ""
	}
	return prepare(letters, func(c *call) (sql.Type, body) {
		precision := int64(0)
		if c.has(0) {
			precision, _ = eval.KnownInt(c.ctx, c.exprs[0])
		}
		if precision < 0 || precision > value.MaxPrecision {
			c.err, precision = sqlerr.PrecisionTooLarge.New(precision, c.name, value.MaxPrecision), 0
		}
		return eval.TemporalType(class, int(precision)), func(c *call) any {
			if class == value.Time {
				return scalar.TimeOfDay(temporal.Truncate(read(c.ctx), int(precision)))
			}
			return read(c.ctx)
		}
	}).adjusted(func(n *eval.Node) { n.Nullable = false })
}

// precision returns the digits of a fraction of a second in argument i, as a date.
func (c *call) precision(i int) int { return eval.PrecisionOf(c.ctx, c.exprs[i], false) }

// timePrecision is precision for a time.
func (c *call) timePrecision(i int) int { return eval.PrecisionOf(c.ctx, c.exprs[i], true) }

// secondsPrecision is precision for a number of seconds.
func (c *call) secondsPrecision(i int) int {
	if eval.NumericClass(c.ctx, c.exprs[i]) == value.Float {
		return value.MaxPrecision
	}
	return min(value.ScaleOf(c.exprs[i].Type(c.ctx)), value.MaxPrecision)
}

func datetimeOfFirst(c *call) sql.Type { return value.DatetimeType(c.precision(0)) }

// lastUnixTime is the last second that MySQL converts between zones: 3001-01-18 23:59:59.
const lastUnixTime = 32536771199

func unixTimestamp(c *call) (sql.Type, body) {
	if !c.has(0) {
		return types.Int64, func(c *call) any { return eval.Now(c.ctx).Unix() }
	}
	micros := func(c *call) int64 {
		typ, v := c.exprs[0].Type(c.ctx), c.args[0].other
		r, ok := eval.ReadingOf(c.ctx, typ, v, false)
		if !ok {
			c.warn(eval.WrongDate(eval.Shown(typ, v)))
			return 0
		}
		instant := r.Instant
		if instant.IsZero() {
			instant, _ = temporal.Instant(r.Date, eval.Zone(c.ctx))
		}
		if instant.Unix() < 1 || instant.Unix() > lastUnixTime {
			return 0
		}
		return instant.UnixMicro()
	}
	if precision := c.precision(0); precision > 0 {
		return value.DecimalType(12+precision, precision), func(c *call) any { return apd.New(micros(c), -6) }
	}
	return types.Int64, func(c *call) any { return micros(c) / 1e6 }
}

func fromUnixTime(c *call) (sql.Type, body) {
	typ := value.DatetimeType(c.secondsPrecision(0))
	if c.has(1) {
		typ = plain(unbounded)(c)
	}
	return typ, func(c *call) any {
		seconds, fraction := temporal.SplitSeconds(c.decimal(0))
		if c.decimal(0).Sign() < 0 || seconds > lastUnixTime {
			return nil
		}
		t := temporal.Local(time.Unix(int64(seconds), int64(fraction)*1000), eval.Zone(c.ctx))
		if c.has(1) {
			return c.formatDate(temporal.ReadingOf(t, true, 0), c.text(1))
		}
		return t
	}
}

func convertZone(c *call) any {
	from, knownFrom := temporal.ParseZone(c.text(1))
	to, knownTo := temporal.ParseZone(c.text(2))
	if !knownFrom || !knownTo {
		return nil
	}
	instant, _ := temporal.Instant(c.date(0), from)
	if instant.Unix() < 1 || instant.Unix() > lastUnixTime {
		return c.date(0)
	}
	return temporal.Local(instant, to)
}

var dateParts = family{
	"date":            built(1, 1, operator.Cast(types.Date)),
	"time":            define("T", func(c *call) sql.Type { return value.TimeType(c.timePrecision(0)) }, func(c *call) any { return c.clock(0) }),
	"year":            extractor("year").adjusted(func(n *eval.Node) { n.Year = true }),
	"quarter":         extractor("quarter"),
	"month":           extractor("month"),
	"day, dayofmonth": extractor("day"),
	"hour":            clockPart(temporal.Hour, math.MaxInt64),
	"minute":          clockPart(temporal.Minute, 60),
	"second":          clockPart(temporal.Second, 60),
	"microsecond":     clockPart(1, temporal.Second),
	"dayofyear":       ofDate(temporal.DayOfYear),
	"weekday":         weekday,
	"dayofweek":       ofDate(func(t time.Time) int { return (temporal.Weekday(t)+1)%7 + 1 }),
	"to_days":         ofDate(temporal.DayNumber),
	"to_seconds":      ofDate(func(t time.Time) int { return temporal.DayNumber(t)*86400 + int(scalar.TimeOfDay(t)/temporal.Second) }),
	"weekofyear":      ofDate(func(t time.Time) int { return weekOf(t, 3) }),
	"week":            define("N|i?", integer, func(c *call) any { return weekOf(c.date(0), c.weekMode(1)) }),
	"yearweek": define("N|i?", integer, func(c *call) any {
		year, week := temporal.Week(c.date(0), c.intOr(1, 0)&7|2)
		return year*100 + week
	}),
	"dayname":     define("N", plain(upTo(9)), func(c *call) any { return c.english(dayName(c.date(0))) }).counting(weekday),
	"monthname":   define("N", plain(upTo(9)), func(c *call) any { return c.english(c.date(0).Month().String()) }),
	"time_to_sec": define("T", integer, func(c *call) any { return int64(c.clock(0) / temporal.Second) }),
	"last_day": define("N", always(types.Date), func(c *call) any {
		t := c.date(0)
		return t.AddDate(0, 0, temporal.DaysIn(t.Year(), int(t.Month()))-t.Day())
	}),
	"from_days": define("i", always(types.Date), func(c *call) any {
		const lastDay, zeroAgain = 3652424, 3652500
		switch n := c.int(0); {
		case n >= zeroAgain:
			return types.ZeroTime
		case n > lastDay:
			return c.warn(sqlerr.DatetimeOverflow.New("from_days"))
		}
		return temporal.FromDayNumber(c.int(0))
	}),
	"makedate": define("ii", always(types.Date), makeDate),
	"maketime": define("iid", func(c *call) sql.Type { return value.TimeType(c.secondsPrecision(2)) }, makeTime),
	"sec_to_time": define("d", func(c *call) sql.Type { return value.TimeType(c.secondsPrecision(0)) }, func(c *call) any {
		return spanOfSeconds(c.decimal(0))
	}),
}

func ofDate(f func(time.Time) int) definition {
	return define("N", integer, func(c *call) any { return f(c.date(0)) })
}

func clockPart(unit, modulus types.Timespan) definition {
	return define("T", integer, func(c *call) any { return int64(max(c.clock(0), -c.clock(0)) / unit % modulus) })
}

func weekOf(t time.Time, mode int) int {
	_, week := temporal.Week(t, mode)
	return week
}

var weekday = ofDate(temporal.Weekday)

func dayName(t time.Time) string { return time.Weekday((temporal.Weekday(t) + 1) % 7).String() }

// spanOfSeconds saturates far beyond the range of any date.
func spanOfSeconds(d *apd.Decimal) types.Timespan {
	seconds, fraction := temporal.SplitSeconds(d)
	return (types.Timespan(min(seconds, 1<<40))*temporal.Second + fraction) * types.Timespan(d.Sign())
}

func makeDate(c *call) any {
	year, day := c.int(0), c.int(1)
	if year < 0 || year > 9999 || day < 1 || day > 10000*366 {
		return nil
	}
	if year < 100 {
		year = temporal.FullYear(year)
	}
	if t := time.Date(year, 1, day, 0, 0, 0, 0, time.UTC); temporal.InRange(t) {
		return t
	}
	return nil
}

func makeTime(c *call) any {
	hours, minutes, seconds := c.int(0), c.int(1), spanOfSeconds(c.decimal(2))
	if minutes < 0 || minutes > 59 || seconds < 0 || seconds >= temporal.Minute {
		return nil
	}
	t := temporal.Clock(max(hours, -hours), minutes, 0) + seconds
	if hours < 0 {
		return -t
	}
	return t
}
