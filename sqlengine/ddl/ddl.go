// Package ddl runs the statements that define databases, tables, indexes and views.
//
// Invariants:
//   - A statement is one transaction: after a crash, all of it has happened or none.
//   - It guards every table that it touches exclusively, foreign-key neighbours
//     too, and only then takes the snapshot that it works from. So no writer is
//     in flight, and no index or constraint misses a row.
//   - Rows are never changed in place. An index that must differ is built under
//     a new id, and readers with older snapshots go on using the old one.
package ddl

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// statement is a parsed statement. It may be run more than once.
type statement func(*job) error

// Run implements session.Plan.
func (s statement) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	j := newJob(ctx)
	err := s(j)
	return j.result, err
}

// Recognize returns the handler of the statement at c, if it is this package's.
func Recognize(c *syntax.Cursor) (session.Handler, bool) {
	parse, kind := parserOf(*c)
	compile := func(_ *sql.Context, src session.Source) (session.Plan, error) {
		r := syntax.NewReader(src.Text, src.Mode)
		s := parse(r)
		return s, r.Finish()
	}
	return session.Handler{Kind: kind, Compile: compile}, parse != nil
}

func parserOf(c syntax.Cursor) (func(*syntax.Reader) statement, session.Kind) {
	verb := c.Next()
	if !verb.IsAny("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE") {
		return nil, 0
	}
	kind := session.Definition
	if c.Accept("TEMPORARY") {
		// These leave the open transaction as it is.
		kind = session.Control
	}
	create, drop, object := verb.Is("CREATE"), verb.Is("DROP"), c.Peek()
	switch isTable := object.IsAny("TABLE", "TABLES"); {
	case verb.Is("TRUNCATE"):
		return parseTruncate, kind
	case isTable && create:
		return parseCreateTable, kind
	case isTable && drop:
		return parseDropTable, kind
	case isTable && verb.Is("ALTER"):
		return parseAlterTable, kind
	case isTable:
		return parseRename, kind
	case object.IsAny("DATABASE", "SCHEMA"):
		return parseDatabaseStatement, kind
	case object.IsAny("INDEX", "UNIQUE", "FULLTEXT", "SPATIAL"):
		return parseIndexStatement, kind
	case object.Is("VIEW") && drop:
		return parseDropView, kind
	}
	r := &syntax.Reader{Cursor: &c}
	if parseViewHeader(r); r.At("VIEW") {
		return parseView, kind
	}
	return nil, 0
}
