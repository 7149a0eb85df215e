package plan

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/value"
)

// systemTable reads a virtual table, and tells it which strings the conditions
// want in its columns, so that it can leave other rows out.
func (p *Planner) systemTable(r *bind.Relation, source *bind.SystemTable, conditions []*bind.Expr) exec.Node {
	wanted := map[int]sql.Expression{}
	for _, condition := range conditions {
		inner, outer, ok := equates(condition, r.Slots)
		if ok && inner.Op == bind.Slot && bind.ComparesAsColumn(p.ctx, inner, outer) && value.ClassOf(inner.Type) == value.Text {
			wanted[inner.Slot-r.First] = outer.Value
		}
	}
	return &exec.Generate{Rows: func(ctx *sql.Context, frame sql.Row, emit func() error) error {
		equal := make(map[int]any, len(wanted))
		for column, e := range wanted {
			v, err := e.Eval(ctx, frame)
			if v == nil || err != nil {
				return err
			}
			equal[column] = v
		}
		return source.Definition.Rows(ctx, equal, func(row sql.Row) error {
			copy(frame[r.First:][:r.Width], row)
			return emit()
		})
	}}
}
