package eval

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// Warn records a warning about a value, or in a strict write returns it as the error.
func Warn(ctx *sql.Context, warning *sqlerr.Error) error {
	s := session.Of(ctx)
	if s.Strict {
		return warning
	}
	s.Warn(warning)
	return nil
}

// DivisionByZero is Warn for a division, if the mode objects to it.
func DivisionByZero(ctx *sql.Context) error {
	if !HasMode(ctx, session.ErrorForDivisionByZero) {
		return nil
	}
	return Warn(ctx, sqlerr.DivisionByZero.New())
}

// HasMode reports whether sql_mode includes the mode.
func HasMode(ctx *sql.Context, mode session.SQLMode) bool {
	return session.Of(ctx).Settings.SQLMode.Has(mode)
}

// NoZeroDate reports whether 0000-00-00 is no date.
func NoZeroDate(ctx *sql.Context) bool { return HasMode(ctx, session.NoZeroDate) }

// ConnectionCollation returns the collation of literals.
func ConnectionCollation(ctx *sql.Context) sql.CollationID { return session.Of(ctx).Settings.Collation }

// Zone returns the session's time zone.
func Zone(ctx *sql.Context) *time.Location { return session.Of(ctx).Settings.Zone }

// Now returns when the statement began.
func Now(ctx *sql.Context) time.Time { return session.Of(ctx).Now }

// DivisionScale returns how many digits a division adds after the point.
func DivisionScale(ctx *sql.Context) int { return session.Of(ctx).Settings.DivisionScale }

// MaxLength returns the most bytes in a computed string or document.
func MaxLength(ctx *sql.Context) int { return int(session.Of(ctx).Settings.MaxAllowedPacket) }

// Interrupted returns why the statement must stop, if it must.
func Interrupted(ctx *sql.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return context.Cause(ctx)
}

// Memo returns a reader that calls read once in each run of the plan.
func Memo[T any](read Reader[T]) Reader[T] {
	type memory struct {
		run      uint64
		v        T
		ok, kept bool
	}
	kind := reflect.TypeFor[T]().Kind()
	mayBeLarge := kind == reflect.String || kind == reflect.Pointer || kind == reflect.Interface
	m := new(memory)
	return func(ctx *sql.Context, row sql.Row) (T, bool, error) {
		s := session.Of(ctx)
		if m.run == s.RunID && m.kept {
			return m.v, m.ok, nil
		}
		v, ok, err := read(ctx, row)
		if err != nil {
			return v, false, err
		}
		if mayBeLarge {
			// The run gets its own memory: by its end, another session may have the plan.
			own := new(memory)
			s.AfterStatement(func() { own.v, own.kept = *new(T), false })
			m = own
		}
		*m = memory{s.RunID, v, ok, true}
		return v, ok, nil
	}
}

// KnownValue returns e's value, for a type that depends on it, if that can be
// known while the plan is made. A plan that has seen a parameter is not cached.
func KnownValue(ctx *sql.Context, e sql.Expression) (any, bool) {
	s, traits := session.Of(ctx), TraitsOf(ctx, e)
	if !traits.Constant() || !hasParameters(e, len(s.Params)) {
		return nil, false
	}
	if traits.Constancy != Fixed {
		s.PlanOnce()
	}
	defer s.EndRun(s.BeginRun())
	diagnostics := s.Diagnostics
	v, err := e.Eval(ctx, nil)
	s.Diagnostics = diagnostics
	return v, err == nil
}

// hasParameters reports whether e reads no more than count parameters. While a
// statement is only prepared, it has none.
func hasParameters(e sql.Expression, count int) bool {
	if p, ok := e.(*session.Param); ok {
		return p.Index < count
	}
	return !slices.ContainsFunc(e.Children(), func(child sql.Expression) bool { return !hasParameters(child, count) })
}

// KnownInt is KnownValue for an integer.
func KnownInt(ctx *sql.Context, e sql.Expression) (int64, bool) {
	count, _ := Apply(ctx, "%s", func(ctx *sql.Context, args []sql.Expression) (*Node, error) {
		return NewInteger(types.Int64, Counts(ctx, args[0])), nil
	}, e)
	v, _ := KnownValue(ctx, count)
	n, ok := v.(int64)
	return n, ok
}

// FixedInt is KnownInt for an integer that no parameter decides.
func FixedInt(ctx *sql.Context, e sql.Expression) (int64, bool) {
	if TraitsOf(ctx, e).Constancy != Fixed {
		return 0, false
	}
	return KnownInt(ctx, e)
}
