// Package corrections gives scalar expressions MySQL's meaning, where
// go-mysql-server's own differs. Each sub-package mends one kind of fault:
//
//	eval       conversions, collations and result types, and state that outlives a run
//	compare    comparisons, IN and LIKE
//	operator   arithmetic, logic, casts and CASE
//	function   the function library
//	aggregate  SUM and its kin
//	assign     storing into a column
//
// This package is their door. It builds one node at a time, from operands that
// it built before. stock_test.go shows the library failing at each kind.
package corrections

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections/aggregate"
	"github.com/percodb/percodb/sqlengine/corrections/assign"
	"github.com/percodb/percodb/sqlengine/corrections/compare"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// Field reads a slot of the row.
func Field(slot int, typ sql.Type, name string, nullable bool) sql.Expression {
	return asColumn(eval.NewBoxed(typ, func(_ *sql.Context, row sql.Row) (any, error) { return row[slot], nil }), name, nullable)
}

// ResultField reads a slot that holds a column of a query's result.
func ResultField(slot int, column session.Column) sql.Expression {
	n := Field(slot, column.Type, column.Name, column.Nullable).(*eval.Node)
	if column.Coercible {
		n.Coercibility = eval.Coercible
	}
	return n
}

// TableField reads a slot that holds a table's column. A TIMESTAMP is stored in
// UTC, and comes out in the session's zone.
func TableField(slot int, column *catalog.Column) sql.Expression {
	if column.Type.Type() != sqltypes.Timestamp {
		return Field(slot, column.Type, column.Name, column.Nullable)
	}
	return asColumn(eval.NewBoxed(column.Type, func(ctx *sql.Context, row sql.Row) (any, error) {
		if zone := eval.Zone(ctx); zone != time.UTC && row[slot] != nil {
			return temporal.LocalExactly(row[slot].(time.Time), zone), nil
		}
		return row[slot], nil
	}), column.Name, column.Nullable)
}

func asColumn(n *eval.Node, name string, nullable bool) sql.Expression {
	n.Column, n.Constancy, n.Nullable = true, eval.PerRow, nullable
	return n.Named(name)
}

// Volatile reports whether the node e, leaving its operands aside, may give
// another value each time or has an effect.
func Volatile(e sql.Expression) bool {
	n, ok := e.(*eval.Node)
	return ok && n.Constancy == eval.Volatile
}

// Place is where a value is stored, for messages, and how strictly.
type Place = assign.Place

// Assigner returns the conversion of values, other than NULL, for storing in a
// column or variable. If from is nil, each value's Go type says what it is. A
// TIMESTAMP comes out in UTC.
func Assigner(from, to sql.Type) func(ctx *sql.Context, v any, at Place) (any, error) {
	return assign.New(from, to)
}

// Fit says where an operand lies beside the bound that stands for it in an index.
type Fit = compare.Fit

// The fits. No value of the column lies between the operand and the bound.
const (
	Below = compare.Below
	Exact = compare.Exact
	Above = compare.Above
)

// KeyBound says how an index on a column answers comparisons with operand, or
// only equality. The function takes operand's value, other than NULL. Its bound
// is nil if the comparison is never true.
func KeyBound(ctx *sql.Context, columnType sql.Type, operand sql.Expression, equality bool) (
	func(ctx *sql.Context, v any) (bound any, fit Fit, err error), bool,
) {
	return compare.KeyBound(ctx, columnType, operand, equality)
}

// CommonKey returns left and right as values of typ, whose keys are equal when
// left = right. It fails for rows, and where the comparison is an error.
func CommonKey(ctx *sql.Context, left, right sql.Expression) (l, r sql.Expression, typ sql.Type, ok bool) {
	return compare.CommonKey(ctx, left, right)
}

// Convert returns e with values of typ, which has room for them.
func Convert(ctx *sql.Context, e sql.Expression, typ sql.Type) sql.Expression {
	if e.Type(ctx).Equals(typ) && (value.ClassOf(typ) != value.Decimal || eval.TraitsOf(ctx, e).Column) {
		return e
	}
	converted, _ := eval.Apply(ctx, "%s", func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		return eval.Coerce(ctx, args[0], typ), nil
	}, e)
	return converted
}

// Aggregation is an aggregate function applied to its arguments.
type Aggregation = *aggregate.Func

// State accumulates one group of an Aggregation.
type State = aggregate.State

// Aggregate applies the named aggregate function to args. COUNT(*) has none.
func Aggregate(ctx *sql.Context, name string, args []sql.Expression) (Aggregation, error) {
	return aggregate.New(ctx, name, args)
}

// IsAggregate reports whether Aggregate knows the name.
func IsAggregate(name string) bool { return aggregate.Exists(name) }
