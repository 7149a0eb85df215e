package program

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
)

// target is something that a program can assign to. A nil type means the value's own.
type target interface {
	Assign(ctx *sql.Context, from sql.Type, v any) error
}

type userVariable string

func (name userVariable) Assign(ctx *sql.Context, from sql.Type, v any) error {
	return query.AssignUserVariable(ctx, string(name), from, v)
}

// bank is one of an activation's rows of values.
type bank uint8

const (
	locals bank = iota
	oldRow
	newRow
	banks
)

// variable is a parameter, a declared variable, or a column of NEW or OLD. It
// is stored and read as a table's column is.
type variable struct {
	*eval.Node
	bank   bank
	slot   int
	column *catalog.Column
}

func newVariable(b bank, slot int, column *catalog.Column) *variable {
	// NULL may pass through a NOT NULL column of NEW, for a later trigger to mend.
	field := corrections.TableField(slot, &catalog.Column{Name: column.Name, Type: column.Type, Nullable: true})
	node := eval.NewBoxed(column.Type, func(ctx *sql.Context, _ sql.Row) (any, error) {
		return field.Eval(ctx, frameOf(ctx).values[b])
	})
	node.Nullable = true
	return &variable{node.Named(column.Name), b, slot, column}
}

func frameOf(ctx *sql.Context) *activation { return session.Of(ctx).Frame.(*activation) }

// Assign is also how SELECT ... INTO reaches the variable.
func (v *variable) Assign(ctx *sql.Context, from sql.Type, x any) (err error) {
	s := session.Of(ctx)
	if x != nil {
		at := corrections.Place{Column: v.column.Name, Row: 1, Lenient: !s.Settings.SQLMode.Strict()}
		if x, err = corrections.Assigner(from, v.column.Type)(ctx, x, at); err != nil {
			return err
		}
	}
	s.Frame.(*activation).values[v.bank][v.slot] = x
	return nil
}

// get returns the variable's value in an activation that need not be running.
func (v *variable) get(a *activation) (typed, error) {
	frame := a.session.Frame
	a.session.Frame = a
	x, err := v.Eval(a.ctx, nil)
	a.session.Frame = frame
	return typed{x, v.column.Type}, err
}
