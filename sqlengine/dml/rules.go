package dml

import (
	"fmt"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// converter makes a value, other than NULL, fit a column.
type converter = func(ctx *sql.Context, v any, at corrections.Place) (any, error)

// Rules are a table's defaults, generated columns and checks, compiled.
type Rules struct {
	// Row and Lenient say how a value that does not fit its column is reported.
	Row     int
	Lenient bool

	def     *catalog.Table
	scalars *query.Scalars
	// defaults and updates are by column, and nil where it has none.
	defaults, updates []*rule
	generated, checks []*rule
}

// rule is one of the expressions: of a column, or of a check.
type rule struct {
	scalar, position int
	convert          converter
	// constant is the value of a literal default.
	constant any
}

// NewRules compiles a table's expressions, and so validates them.
func NewRules(ctx *sql.Context, def *catalog.Table) (_ *Rules, err error) {
	r := &Rules{Row: 1, def: def, defaults: make([]*rule, len(def.Columns)), updates: make([]*rule, len(def.Columns))}
	var exprs []ast.Expr
	add := func(text string, position int) *rule {
		expr, parseErr := syntax.ParseExpr(text, syntax.Mode{})
		if exprs = append(exprs, expr); parseErr != nil {
			err = parseErr
		}
		return &rule{scalar: len(exprs) - 1, position: position}
	}
	for i, column := range def.Columns {
		if column.Generated != "" {
			r.generated = append(r.generated, add(column.Generated, i))
		} else if column.Default != "" {
			r.defaults[i] = add(column.Default, i)
		}
		if column.OnUpdateNow {
			r.updates[i] = add(fmt.Sprintf("NOW(%d)", value.ScaleOf(column.Type)), i)
		}
	}
	for i, check := range def.Checks {
		if check.Enforced {
			r.checks = append(r.checks, add(check.Expression, i))
		}
	}
	if err != nil || exprs == nil {
		return r, err
	}
	defer session.Of(ctx).Settings.ReadAs(sql.CharacterSet_utf8mb4)()
	if r.scalars, err = query.CompileScalars(ctx, exprs, session.Source{}, query.RowSource{Name: def.Name, Table: def}); err != nil {
		return nil, err
	}
	for _, rule := range slices.Concat(r.defaults, r.updates, r.generated) {
		if rule != nil {
			rule.convert = corrections.Assigner(r.scalars.Type(rule.scalar), def.Columns[rule.position].Type)
		}
	}
	return r, r.foldLiterals(ctx)
}

func (r *Rules) foldLiterals(ctx *sql.Context) error {
	return asStored(ctx, func() (err error) {
		r.Lenient = true
		defer func() { r.Lenient = false }()
		for i, rule := range r.defaults {
			if rule != nil && r.def.Columns[i].DefaultKind == catalog.LiteralDefault && err == nil {
				rule.constant, err = r.eval(ctx, rule, nil)
			}
		}
		return err
	})
}

// asStored runs f as definitions are read: in UTC, with any date allowed, and without warnings.
func asStored(ctx *sql.Context, f func() error) error {
	s := session.Of(ctx)
	planning, diagnostics, strict := s.Settings.Planning, s.Diagnostics, s.Strict
	s.Settings.Zone, s.Settings.SQLMode, s.Strict = time.UTC, session.AllowInvalidDates, false
	defer func() { s.Settings.Planning, s.Diagnostics, s.Strict = planning, diagnostics, strict }()
	return f()
}

// store converts a value for a column.
func (r *Rules) store(ctx *sql.Context, convert converter, column int, v any) (any, error) {
	if v == nil {
		return nil, nil
	}
	return convert(ctx, v, corrections.Place{Column: r.def.Columns[column].Name, Row: r.Row, Lenient: r.Lenient})
}

func (r *Rules) eval(ctx *sql.Context, rule *rule, row sql.Row) (any, error) {
	v, err := r.scalars.Eval(ctx, rule.scalar, row)
	if err != nil {
		return nil, err
	}
	return r.store(ctx, rule.convert, rule.position, v)
}

// Default returns a column's default, or nil if it has none. It may read the rest of the row.
func (r *Rules) Default(ctx *sql.Context, column int, row sql.Row) (any, error) {
	switch rule := r.defaults[column]; {
	case rule == nil:
		return nil, nil
	case rule.constant != nil:
		return rule.constant, nil
	default:
		return r.eval(ctx, rule, row)
	}
}

// Generate computes a row's generated columns.
func (r *Rules) Generate(ctx *sql.Context, row sql.Row) (err error) {
	for _, rule := range r.generated {
		if row[rule.position], err = r.eval(ctx, rule, row); err != nil {
			return err
		}
	}
	return nil
}

// Check returns the error of the first CHECK constraint that is false of a row.
func (r *Rules) Check(ctx *sql.Context, row sql.Row) error {
	for _, rule := range r.checks {
		v, err := r.scalars.Eval(ctx, rule.scalar, row)
		holds := v == nil
		if err == nil && !holds {
			holds, err = value.Truth(ctx, v)
		}
		if err != nil {
			return err
		}
		if !holds {
			return sqlerr.CheckViolated.New(r.def.Checks[rule.position].Name)
		}
	}
	return nil
}

// Zero returns the value that a NOT NULL column takes when it is given none and has no default.
func Zero(ctx *sql.Context, column *catalog.Column) (zero any, err error) {
	switch value.ClassOf(column.Type) {
	case value.Text, value.Binary, value.Set:
		zero = ""
	case value.Enum:
		zero = int64(1)
	case value.Date, value.Datetime:
		zero = "0000-00-00"
	case value.JSON:
		zero = "null"
	case value.Geometry, value.Vector:
		return nil, sqlerr.BadNull.New(column.Name)
	default:
		zero = int64(0)
	}
	err = asStored(ctx, func() error {
		zero, err = corrections.Assigner(nil, column.Type)(ctx, zero, corrections.Place{Column: column.Name, Lenient: true})
		return err
	})
	return zero, err
}

// InPlaceOfNull is what a lenient statement stores for NULL in a NOT NULL column: its zero, or an ENUM's empty label.
func InPlaceOfNull(ctx *sql.Context, column *catalog.Column) (any, error) {
	if value.ClassOf(column.Type) == value.Enum {
		return uint16(0), nil
	}
	return Zero(ctx, column)
}
