package query

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/session"
)

// RowSource is a table's row that expressions may read.
type RowSource = bind.RowSource

// Scalars are compiled expressions, which may hold subqueries.
type Scalars struct {
	program
	exprs []*bind.Expr
	// err is a failure of Begin, which Eval reports.
	err error
	// running is set until the end of the statement that called Begin.
	running bool

	nodes []ast.Expr
	src   session.Source
	rows  []RowSource
}

// CompileScalars binds expressions over the rows of some tables.
func CompileScalars(ctx *sql.Context, nodes []ast.Expr, src session.Source, rows ...RowSource) (*Scalars, error) {
	s := &Scalars{nodes: nodes, src: src, rows: rows}
	if err := s.bind(ctx); err != nil {
		return nil, err
	}
	if !s.Transient {
		s.nodes = nil
	}
	return s, nil
}

func (s *Scalars) bind(ctx *sql.Context) error {
	binder := bind.New(ctx, s.src)
	exprs, err := binder.Scalars(s.nodes, s.rows)
	if err == nil {
		s.program, s.exprs = program{Statement: binder.Statement}, exprs
	}
	return err
}

// Type returns the type of the i-th expression. That of one which reads a user
// variable may change with Begin.
func (s *Scalars) Type(i int) sql.Type { return s.exprs[i].Type }

// Expression returns the i-th expression, to describe it.
func (s *Scalars) Expression(i int) sql.Expression { return s.exprs[i].Value }

// Begin starts a statement: subqueries forget their results, and will read the
// transaction as it is now.
func (s *Scalars) Begin(ctx *sql.Context) {
	s.end()
	if s.err = nil; s.nodes != nil {
		s.err = s.bind(ctx)
	}
	if s.err != nil || len(s.Subqueries) == 0 {
		return
	}
	if !s.running {
		s.running = true
		session.Of(ctx).AfterStatement(func() {
			s.running = false
			s.end()
		})
	}
	if s.err = s.guard(ctx); s.err == nil {
		s.err = s.begin(ctx)
	}
}

// Eval evaluates the i-th expression over the rows of the sources, end to end.
func (s *Scalars) Eval(ctx *sql.Context, i int, row sql.Row) (any, error) {
	e := s.exprs[i]
	if s.err != nil {
		return nil, s.err
	}
	if !e.Costly || len(s.Subqueries) == 0 {
		return e.Value.Eval(ctx, row)
	}
	copy(s.run.Frame, row)
	return e.Value.Eval(ctx, s.run.Frame)
}
