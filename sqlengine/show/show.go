// Package show answers the statements and system tables that describe the
// server: SHOW, DESCRIBE, information_schema, and table maintenance.
//
// Each fact is produced once, as a row of a system table; SHOW picks columns from
// those rows. Nothing here writes, commits or takes a lock, and a session is
// shown only what it has some privilege on.
package show

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// statement is a parsed statement, which leaves its answer in the viewer.
type statement func(*viewer) error

// Recognize returns the handler of the statement at c, if it is this package's.
func Recognize(c *syntax.Cursor) (session.Handler, bool) {
	ahead := *c
	var parse func(*syntax.Reader) statement
	switch verb := ahead.Next(); {
	case verb.Is("SHOW") && !ahead.At("GRANTS") && !ahead.At("CREATE", "USER"):
		parse = parseShow
	case verb.IsAny("DESCRIBE", "DESC", "EXPLAIN") && ahead.Peek().IsName() && !ahead.At("FORMAT", "="):
		parse = parseDescribe
	case verb.IsAny("ANALYZE", "CHECK", "CHECKSUM", "OPTIMIZE", "REPAIR"):
		parse = parseMaintenance
	case verb.Is("FLUSH"):
		parse = parseFlush
	default:
		return session.Handler{}, false
	}
	compile := func(_ *sql.Context, src session.Source) (session.Plan, error) {
		r := syntax.NewReader(src.Text, src.Mode)
		return compiled{parse(r), src}, r.Finish()
	}
	quiet := c.At("SHOW") && ahead.Peek().IsAny("WARNINGS", "ERRORS", "COUNT")
	return session.Handler{Kind: session.Query, Compile: compile, Quiet: quiet}, true
}

type compiled struct {
	answer statement
	source session.Source
}

// Run implements session.Plan.
func (p compiled) Run(ctx *sql.Context, out session.Sink) (session.Result, error) {
	v := newViewer(ctx)
	v.source = p.source
	err := p.answer(v)
	if err == nil && v.columns != nil {
		err = out.Columns(v.columns)
	}
	for i := 0; i < len(v.rows) && err == nil; i++ {
		err = out.Row(v.rows[i])
	}
	return session.Result{}, err
}
