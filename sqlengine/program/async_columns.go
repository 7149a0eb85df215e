package program

import (
	"slices"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// checkColumns refuses an ASYNC trigger's statements if one names a column that its table lacks,
// since no writer would be told of the failure. Any other fault may be gone by the first run:
// a dump creates triggers before some of the tables that they write.
func (d *definition) checkColumns(database string, statements []*session.Statement) error {
	creates := func(st *session.Statement) bool { return syntax.NewCursor(st.Text, st.Mode).At("CREATE") }
	if len(d.Temporaries()) > 0 || slices.ContainsFunc(statements, creates) {
		return nil // A temporary table hides another, so a run may not see the columns seen here.
	}
	outer, diagnostics := d.Database, d.Diagnostics
	defer func() { d.Database, d.Diagnostics = outer, diagnostics }()
	d.Database = database
	for _, statement := range statements {
		if h, err := statement.Handler(d.Services); err == nil && (h.Kind == session.Query || h.Kind == session.Write) {
			if _, err := d.Take(d.ctx, statement, h); sqlerr.BadField.Is(err) {
				return err
			}
		}
	}
	return nil
}
