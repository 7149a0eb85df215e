package eval

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// ReadingOf finds a date in v, a value of typ; or if asTime, a time with or
// without a date. A TIME taken as a date counts from the start of today.
func ReadingOf(ctx *sql.Context, typ sql.Type, v any, asTime bool) (temporal.Reading, bool) {
	switch v := v.(type) {
	case time.Time:
		r := temporal.ReadingOf(temporal.Add(v, 0), value.ClassOf(typ) != value.Date, value.ScaleOf(typ))
		if typ.Type() == sqltypes.Timestamp {
			r.Instant = temporal.SecondInstant(v, Zone(ctx))
		}
		return r, true
	case types.Timespan:
		if asTime {
			return temporal.Reading{Clock: v, HasClock: true, Precision: value.ScaleOf(typ)}, true
		}
		today := temporal.Midnight(temporal.Local(Now(ctx), Zone(ctx)))
		return temporal.ReadingOf(temporal.Add(today, v), true, value.ScaleOf(typ)), true
	case types.JSONDocument:
		return parseReading(ctx, jsondoc.Unquoted(v.Val), asTime)
	}
	if !value.ClassOf(typ).IsNumber() {
		text, _ := value.String(typ, v)
		return parseReading(ctx, text, asTime)
	}
	if asTime {
		return temporal.NumberAsTime(DecimalOf(v))
	}
	return temporal.NumberAsDatetime(DecimalOf(v))
}

func parseReading(ctx *sql.Context, text string, asTime bool) (r temporal.Reading, ok bool) {
	if asTime {
		r, ok = temporal.ParseTime(text)
	} else {
		r, ok = temporal.ParseDatetime(text)
	}
	if ok && !r.Instant.IsZero() {
		r.Date = temporal.Local(r.Instant, Zone(ctx))
		r.Clock, ok = scalar.TimeOfDay(r.Date), temporal.InRange(r.Date)
	}
	return r, ok
}

// Shown returns as much of v, a value of typ, as a message shows.
func Shown(typ sql.Type, v any) string {
	text, _ := value.String(typ, v)
	return Excerpt(text)
}

// WrongDate returns the warning for a value that holds no date.
func WrongDate(shown string) *sqlerr.Error {
	return sqlerr.TruncatedWrongValue.WithMessage("Incorrect datetime value: '" + shown + "'")
}

// RefuseIrregular returns an error if MySQL would, in the session's mode, keep a
// date that has no form here. To call it invalid would lose it.
func RefuseIrregular(ctx *sql.Context, irregularity temporal.Irregularity) error {
	switch {
	case irregularity == temporal.ZeroInDate && !HasMode(ctx, session.NoZeroInDate):
		return sqlerr.Unsupported("dates with a zero month or day")
	case irregularity == temporal.MissingDay && HasMode(ctx, session.AllowInvalidDates):
		return sqlerr.Unsupported("dates with a day that their month lacks")
	}
	return nil
}

// DateReadings reads e as a date. What is none becomes NULL, with a warning.
func DateReadings(ctx *sql.Context, e sql.Expression) Reader[temporal.Reading] {
	typ := e.Type(ctx)
	if class := value.ClassOf(typ); class == value.Date || class == value.Datetime {
		precision := value.ScaleOf(typ)
		return Pure(Dates(ctx, e), func(t time.Time) temporal.Reading { return temporal.ReadingOf(t, class != value.Date, precision) })
	}
	return Once(ctx, e, Map(Values(e), func(ctx *sql.Context, v any) (r temporal.Reading, ok bool, err error) {
		r, ok = ReadingOf(ctx, typ, v, false)
		switch err = RefuseIrregular(ctx, r.Irregularity); {
		case err != nil:
		case !ok || scalar.IsZeroDate(r.Date) && NoZeroDate(ctx):
			return r, false, Warn(ctx, WrongDate(Shown(typ, v)))
		case r.Trailing && r.HasClock:
			err = Truncated(ctx, "datetime", Shown(typ, v))
		case r.Trailing:
			err = Truncated(ctx, "date", Shown(typ, v))
		}
		return r, err == nil, err
	}))
}

// TimeReadings reads e as a time, which may have a date. What is none becomes
// NULL, with a warning.
func TimeReadings(ctx *sql.Context, e sql.Expression) Reader[temporal.Reading] {
	typ := e.Type(ctx)
	return Once(ctx, e, Map(Values(e), func(ctx *sql.Context, v any) (temporal.Reading, bool, error) { return timeReading(ctx, typ, v) }))
}

func timeReading(ctx *sql.Context, typ sql.Type, v any) (r temporal.Reading, ok bool, err error) {
	r, ok = ReadingOf(ctx, typ, v, true)
	var inRange bool
	if r.Clock, inRange = temporal.Clamp(r.Clock); !ok || !inRange || r.Trailing {
		err = Truncated(ctx, "time", Shown(typ, v))
	}
	return r, ok && (inRange || !value.ClassOf(typ).IsNumber()) && err == nil, err
}

// Dates reads e as a DATETIME.
func Dates(ctx *sql.Context, e sql.Expression) Reader[time.Time] {
	if read, ok := unboxed[time.Time](ctx, e); ok {
		return read
	}
	if class := ClassOf(ctx, e); class == value.Date || class == value.Datetime {
		return Pure(Values(e), func(v any) time.Time { return v.(time.Time) })
	}
	return Pure(DateReadings(ctx, e), func(r temporal.Reading) time.Time { return r.Date })
}

// Times reads e as a TIME.
func Times(ctx *sql.Context, e sql.Expression) Reader[types.Timespan] {
	return Pure(TimeReadings(ctx, e), func(r temporal.Reading) types.Timespan { return r.Clock })
}

// PrecisionOf returns the digits that a fraction of a second has in e, read as
// a date or, if asTime, as a time.
func PrecisionOf(ctx *sql.Context, e sql.Expression, asTime bool) int {
	typ := e.Type(ctx)
	switch class := value.ClassOf(typ); {
	case class.IsTemporal() || class.IsInteger() || class == value.Decimal || class == value.Null:
		return min(value.ScaleOf(typ), value.MaxPrecision)
	case class.IsString():
		if v, known := KnownValue(ctx, e); known && v != nil {
			if r, ok := ReadingOf(ctx, typ, v, asTime); ok {
				return r.Precision
			}
		}
	}
	return value.MaxPrecision
}

// DateOrTimeReadings reads e as a date if it looks like one, and else as a time.
func DateOrTimeReadings(ctx *sql.Context, e sql.Expression) Reader[temporal.Reading] {
	typ := e.Type(ctx)
	return Once(ctx, e, Map(Values(e), func(ctx *sql.Context, v any) (temporal.Reading, bool, error) {
		if r, ok := ReadingOf(ctx, typ, v, false); ok && looksLikeDate(typ, v) {
			return r, true, nil
		}
		return timeReading(ctx, typ, v)
	}))
}

func looksLikeDate(typ sql.Type, v any) bool {
	text := Shown(typ, v)
	whole := strings.TrimPrefix(value.ScanNumeral(text).Whole, "-")
	return len(whole) >= len("YYYYMMDD") || value.ClassOf(typ) != value.Time && strings.ContainsAny(strings.TrimLeft(text, " -"), "-/")
}
