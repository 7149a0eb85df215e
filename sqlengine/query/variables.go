package query

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/value"
)

// AssignUserVariable does @name := v. A nil type means the value's own.
func AssignUserVariable(ctx *sql.Context, name string, from sql.Type, v any) error {
	if from == nil {
		from = value.TypeOf(v)
	}
	target, err := newUserVariable(ctx, name, from)
	if err != nil {
		return err
	}
	return target.Assign(ctx, from, v)
}
