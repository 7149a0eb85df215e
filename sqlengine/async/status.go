package async

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
)

var text = types.CreateText(sql.Collation_utf8mb4_0900_ai_ci)

// visible returns the observed table of a source, if the session may know of its triggers.
func (a *Triggers) visible(s *session.Session, source observer.SourceID) (*catalog.Table, bool) {
	def := a.tables(s.Catalog)[source]
	return def, def != nil && s.Authority.Require(sql.PrivilegeType_Trigger, def.Database, def.Name, "") == nil
}

func (a *Triggers) statusTable() *session.SystemTable {
	return &session.SystemTable{
		Database: "percodb", Name: "observers",
		Columns: []session.Column{
			{Name: "table_schema", Type: text}, {Name: "table_name", Type: text},
			{Name: "pending_rows", Type: types.Uint64}, {Name: "oldest_pending_seconds", Type: types.Float64, Nullable: true},
			{Name: "failing_rows", Type: types.Uint64}, {Name: "runs", Type: types.Uint64}, {Name: "failures", Type: types.Uint64},
		},
		Rows: func(ctx *sql.Context, _ map[int]any, emit func(sql.Row) error) error {
			all, err := a.pool.Status(ctx)
			for i := 0; i < len(all) && err == nil; i++ {
				status := all[i]
				var age any
				if status.Pending > 0 {
					age = float64(max(time.Since(status.Oldest).Microseconds(), 0)) / 1e6
				}
				if def, ok := a.visible(session.Of(ctx), status.Source); ok {
					err = emit(sql.Row{def.Database, def.Name, status.Pending, age, status.Failing, status.Runs, status.Failures})
				}
			}
			return err
		},
	}
}

// eachFailure visits the failures of the triggers that the session may know of.
func (a *Triggers) eachFailure(ctx *sql.Context, visit func(*catalog.Table, *catalog.Trigger, *observer.Failure) error) error {
	return a.pool.Failures(ctx, func(f *observer.Failure) error {
		if def, ok := a.visible(session.Of(ctx), f.Source); ok {
			if i := slices.IndexFunc(def.Triggers, func(t *catalog.Trigger) bool { return t.ID == uint64(f.Observer) }); i >= 0 {
				return visit(def, def.Triggers[i], f)
			}
		}
		return nil
	})
}

func (a *Triggers) failuresTable() *session.SystemTable {
	return &session.SystemTable{
		Database: "percodb", Name: "observer_failures",
		Columns: []session.Column{
			{Name: "trigger_name", Type: text}, {Name: "table_schema", Type: text}, {Name: "table_name", Type: text},
			{Name: "row_key", Type: text}, {Name: "error", Type: text}, {Name: "attempts", Type: types.Uint64},
			{Name: "last_attempt", Type: types.DatetimeMaxPrecision}, {Name: "next_attempt", Type: types.DatetimeMaxPrecision, Nullable: true},
		},
		Rows: func(ctx *sql.Context, _ map[int]any, emit func(sql.Row) error) error {
			s := session.Of(ctx)
			return a.eachFailure(ctx, func(def *catalog.Table, trigger *catalog.Trigger, f *observer.Failure) error {
				// The key and the error tell of the row's values.
				if s.Authority.Require(sql.PrivilegeType_Select, def.Database, def.Name, "") != nil {
					return nil
				}
				key, err := describeKey(ctx, def, f)
				if err != nil {
					return err
				}
				var next any
				if !f.Stopped {
					next = localTime(s, f.RetryAt())
				}
				return emit(sql.Row{trigger.Name, def.Database, def.Name, key, strings.ToValidUTF8(f.Error, "?"), f.Attempts, localTime(s, f.At), next})
			})
		},
	}
}

func localTime(s *session.Session, at time.Time) time.Time {
	_, offset := at.In(s.Settings.Zone).Zone()
	return at.Add(time.Duration(offset) * time.Second).UTC()
}

// describeKey gives the values of a failing row's primary key, or else its stored key in hexadecimal.
func describeKey(ctx *sql.Context, def *catalog.Table, f *observer.Failure) (string, error) {
	layout := table.LayoutOf(def)
	record, found, err := session.Of(ctx).Txn.View().Untracked().Get(ctx, append(table.Prefix(def.Primary), f.Key...))
	if !found {
		record = f.Old()
	}
	if err != nil || record == nil || layout.Keyless() {
		return "0x" + hex.EncodeToString(f.Key), err
	}
	row, err := newRowReader(layout).read(record)
	var parts []string
	for i := 0; i < len(def.Primary.Parts) && err == nil; i++ {
		column := def.Primary.Parts[i].Column
		var part []byte
		if binary, ok := row[column].([]byte); ok {
			part = hex.AppendEncode([]byte("0x"), binary)
		} else {
			part, err = value.AppendText(nil, def.Columns[column].Type, row[column])
		}
		parts = append(parts, string(part))
	}
	return strings.Join(parts, ", "), err
}

func (a *Triggers) waitFunction() session.Function {
	return session.Function{MinArgs: 1, MaxArgs: 1, Type: types.Int64, Call: func(ctx *sql.Context, args []*string) (any, error) {
		s, seconds := session.Of(ctx), math.NaN()
		if args[0] != nil {
			if parsed, err := strconv.ParseFloat(strings.TrimSpace(*args[0]), 64); err == nil {
				seconds = parsed
			}
		}
		if !(seconds >= 0) {
			return nil, sqlerr.WrongArguments.New("WAIT_FOR_TRIGGERS")
		}
		if s.Txn != nil && a.pool.Runs(s.Txn) {
			return nil, sqlerr.Unsupported("WAIT_FOR_TRIGGERS inside an ASYNC trigger, which would wait for itself")
		}
		handled, err := a.pool.Wait(ctx, time.Duration(min(seconds, math.MaxInt32)*float64(time.Second)))
		if err == nil {
			err = a.warnOfFailures(ctx, handled)
		}
		if handled {
			return int64(0), err
		}
		return int64(1), err
	}}
}

// warnOfFailures names each trigger that is failing, or after a wait that succeeded, each that was stopped.
func (a *Triggers) warnOfFailures(ctx *sql.Context, handled bool) error {
	s, names := session.Of(ctx), map[string]bool{}
	err := a.eachFailure(ctx, func(def *catalog.Table, trigger *catalog.Trigger, f *observer.Failure) error {
		if f.Stopped || !handled {
			names[def.Database+"."+trigger.Name] = true
		}
		return nil
	})
	var notes []string
	if !handled {
		notes = append(notes, "Timed out waiting for ASYNC triggers")
	}
	if !handled && a.services.Globals.Get(workersVariable) == int64(0) {
		notes = append(notes, workersVariable+" is 0")
	}
	if len(names) > 0 {
		notes = append(notes, fmt.Sprintf("See percodb.observer_failures for %s", strings.Join(slices.Sorted(maps.Keys(names)), ", ")))
	}
	if len(notes) > 0 {
		s.Warn(sqlerr.Unknown.WithMessage(strings.Join(notes, ". ")))
	}
	return err
}
