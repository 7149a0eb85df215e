package assign

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// wrongTemporal refuses v, or when lenient stores adjusted with the given warning.
func (at Place) wrongTemporal(ctx *sql.Context, typeName string, from sql.Type, v, adjusted any, warning sqlerr.Code) (any, error) {
	if at.Lenient {
		return at.adjusted(ctx, adjusted, warning.New(at.Column, at.Row))
	}
	return nil, sqlerr.TruncatedWrongValue.WithMessage(at.incorrect(typeName, eval.Shown(from, v)).Message)
}

// fraction drops the digits after precision, by rounding unless the mode forbids it.
func fraction(ctx *sql.Context, clock types.Timespan, precision int) types.Timespan {
	if eval.HasMode(ctx, session.TimeTruncateFractional) {
		return clock - clock%temporal.Unit(precision)
	}
	return temporal.RoundTime(clock, precision)
}

func dateStore(to sql.Type) store {
	name, precision, base := "datetime", value.ScaleOf(to), to.Type()
	if base == sqltypes.Date {
		name = "date"
	}
	return func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
		r, ok := eval.ReadingOf(ctx, from, v, false)
		if !ok {
			if err := eval.RefuseIrregular(ctx, r.Irregularity); err != nil && base != sqltypes.Timestamp {
				return nil, err
			}
			return at.wrongTemporal(ctx, name, from, v, types.ZeroTime, sqlerr.DataTruncated)
		}
		t := temporal.Add(r.Date, fraction(ctx, r.Clock, precision)-r.Clock)
		zero := scalar.IsZeroDate(t)
		ok = zero && !eval.NoZeroDate(ctx) || !zero && temporal.InRange(t)
		switch {
		case base == sqltypes.Date && r.Clock != 0:
			t = temporal.Midnight(t)
			session.Of(ctx).Note(sqlerr.TruncatedWrongValue.WithMessage(at.incorrect(name, eval.Shown(from, v)).Message))
		case base == sqltypes.Timestamp && !zero:
			var exists bool
			t, exists = instantOf(ctx, t, r)
			ok = ok && t.Unix() >= temporal.MinTimestamp && t.Unix() <= temporal.MaxTimestamp
			r.Trailing = r.Trailing || !exists
		}
		switch {
		case !ok:
			return at.wrongTemporal(ctx, name, from, v, types.ZeroTime, sqlerr.OutOfRangeForColumn)
		case r.Trailing:
			return at.wrongTemporal(ctx, name, from, v, t, sqlerr.DataTruncated)
		}
		return t, nil
	}
}

// instantOf returns the UTC time of t, which is r's date rounded.
func instantOf(ctx *sql.Context, t time.Time, r temporal.Reading) (time.Time, bool) {
	if !r.Instant.IsZero() {
		return r.Instant.Add(t.Sub(r.Date)), true
	}
	return temporal.Instant(t, eval.Zone(ctx))
}

func timeStore(precision int) store {
	return func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
		r, ok := eval.ReadingOf(ctx, from, v, true)
		if !ok && strings.TrimSpace(eval.Shown(from, v)) != "" {
			return at.wrongTemporal(ctx, "time", from, v, types.Timespan(0), sqlerr.DataTruncated)
		}
		t, inRange := temporal.Clamp(fraction(ctx, r.Clock, precision))
		switch {
		case !inRange:
			return at.wrongTemporal(ctx, "time", from, v, t, sqlerr.OutOfRangeForColumn)
		case r.Trailing:
			return at.wrongTemporal(ctx, "time", from, v, t, sqlerr.DataTruncated)
		}
		return t, nil
	}
}
