package async

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/table"
)

// dumpPrefix is how mysqldump and mariadb-dump begin the query for a table's rows.
const dumpPrefix = "SELECT /*!40001 SQL_NO_CACHE */"

// Recognize claims the query with which a dump reads a table, and fails it if the table's ASYNC triggers
// have work pending. A dump has no place for that work, so its derived tables would be wrong for good.
func Recognize(c *syntax.Cursor) (session.Handler, bool) {
	if !strings.HasPrefix(c.Rest(), dumpPrefix) {
		return session.Handler{}, false
	}
	ahead := *c
	for !ahead.AtEnd() && !ahead.Accept("FROM") {
		ahead.Next()
	}
	db, name, err := ahead.QualifiedName()
	handler, ok := query.Recognize(c)
	if err != nil || !ok {
		return handler, ok
	}
	compile := handler.Compile
	handler.Compile = func(ctx *sql.Context, src session.Source) (session.Plan, error) {
		plan, err := compile(ctx, src)
		s := session.Of(ctx)
		def, found := s.Table(cmp.Or(db, s.Database), name)
		if err != nil || !found || !def.Observed() {
			return plan, err
		}
		source, _ := table.Observers(def)
		return dumpPlan{plan, source, name}, nil
	}
	return handler, true
}

type dumpPlan struct {
	session.Plan
	source observer.SourceID
	table  string
}

func (p dumpPlan) Columns() []session.Column {
	if d, ok := p.Plan.(session.Describer); ok {
		return d.Columns()
	}
	return nil
}

func (p dumpPlan) Run(ctx *sql.Context, out session.Sink) (session.Result, error) {
	pending := false
	err := observer.EachPending(ctx, session.Of(ctx).Txn.View().Untracked(), p.source, func([]byte) bool {
		pending = true
		return false
	})
	if pending {
		err = sqlerr.NotSupportedYet.WithMessage("The ASYNC triggers of '" + p.table + "' have changes to handle, which a dump cannot hold. " +
			"Use percodb backup, or stop the writers and dump after SELECT WAIT_FOR_TRIGGERS(600) returns 0")
	}
	if err != nil {
		return session.Result{}, err
	}
	return p.Plan.Run(ctx, out)
}
