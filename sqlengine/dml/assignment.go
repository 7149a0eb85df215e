package dml

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// assignment is column = value, in an UPDATE or an upsert.
type assignment struct {
	column int
	// value is nil for DEFAULT.
	value   func(ctx *sql.Context, frame sql.Row) (any, error)
	convert converter
}

func isDefault(expr ast.Expr) bool {
	d, ok := expr.(*ast.Default)
	return ok && d.ColName == ""
}

// assignedValues returns the right-hand sides other than DEFAULT.
func assignedValues(nodes ast.AssignmentExprs) (values []ast.Expr) {
	for _, node := range nodes {
		if !isDefault(node.Expr) {
			values = append(values, node.Expr)
		}
	}
	return values
}

func (a *assignment) validate(def *catalog.Table) error {
	if column := def.Columns[a.column]; column.Generated != "" && a.value != nil {
		return sqlerr.GeneratedValueGiven.New(column.Name, def.Name)
	}
	return nil
}

// apply sets the column of row, from the frame. Where row lies in the frame, later assignments see it.
func (a *assignment) apply(ctx *sql.Context, w *writer, frame, row sql.Row) (err error) {
	if a.value != nil {
		v, err := a.value(ctx, frame)
		if err == nil {
			row[a.column], err = w.store(ctx, a.convert, a.column, v)
		}
		return err
	}
	column := w.def.Columns[a.column]
	if w.defaults[a.column] == nil && !column.Nullable && column.Generated == "" {
		return w.fillMissing(ctx, row, a.column)
	}
	row[a.column], err = w.Default(ctx, a.column, row)
	return err
}

// settle deals with a NULL just assigned to a NOT NULL column before later assignments read it, unless a trigger may yet replace it.
func (a *assignment) settle(ctx *sql.Context, w *writer, row sql.Row, lenient bool) error {
	column := w.def.Columns[a.column]
	if row[a.column] != nil || column.Nullable || column.Generated != "" || w.updating.before != nil {
		return nil
	}
	return w.fillNull(ctx, row, a.column, sqlerr.BadNull.New(column.Name), lenient)
}
