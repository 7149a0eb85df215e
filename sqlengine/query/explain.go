package query

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/query/explain"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// atExplain tells EXPLAIN of a statement from that of a table.
func atExplain(c syntax.Cursor) bool {
	return c.Next().IsAny("EXPLAIN", "DESCRIBE", "DESC") &&
		(c.Peek().IsAny("SELECT", "WITH", "VALUES", "TABLE", "(", "UPDATE", "DELETE", "INSERT", "REPLACE", "ANALYZE") || c.At("FORMAT", "="))
}

// explainPlan describes a statement's plan, which it makes anew for each run.
type explainPlan struct {
	program *program
	// verb names a statement that is no query.
	verb    string
	tree    bool
	columns []session.Column
}

func compileExplain(ctx *sql.Context, src session.Source) (session.Plan, error) {
	c := syntax.NewCursor(src.Text, src.Mode)
	c.Next()
	p := &explainPlan{columns: explain.TableColumns()}
	if c.Accept("ANALYZE") {
		return nil, sqlerr.Unsupported("EXPLAIN ANALYZE")
	}
	if c.Accept("FORMAT", "=") {
		switch format := c.Next().Value(src.Mode); strings.ToUpper(format) {
		case "TRADITIONAL":
		case "TREE":
			p.tree, p.columns = true, []session.Column{{Name: "EXPLAIN", Type: types.LongText}}
		case "JSON":
			return nil, sqlerr.Unsupported("EXPLAIN FORMAT=JSON")
		default:
			return nil, sqlerr.UnknownExplainFormat.New(format)
		}
	}
	statement, err := syntax.Parse(c.Rest(), src.Mode)
	if err == nil {
		err = p.bind(ctx, statement, src)
	}
	if err == nil && p.program.ViewsAreOpaque {
		err = sqlerr.ViewNotExplainable.New()
	}
	return p, err
}

func (p *explainPlan) bind(ctx *sql.Context, statement ast.Statement, src session.Source) error {
	var change Change
	switch node := statement.(type) {
	case ast.SelectStatement:
		q, err := Compile(ctx, node, src)
		if err == nil {
			p.program = &q.program
		}
		return err
	case *ast.Update:
		p.verb, change = "UPDATE", Change{With: node.With, From: node.TableExprs, Where: node.Where, OrderBy: node.OrderBy, Limit: node.Limit}
		for _, assignment := range node.Exprs {
			change.Assigned = append(change.Assigned, assignment.Name)
			if _, ok := assignment.Expr.(*ast.Default); !ok {
				change.Values = append(change.Values, assignment.Expr)
			}
		}
	case *ast.Delete:
		p.verb = "DELETE"
		change = Change{With: node.With, From: node.TableExprs, Where: node.Where, OrderBy: node.OrderBy, Limit: node.Limit, Deleted: node.Targets}
	default:
		return sqlerr.Unsupported("EXPLAIN of INSERT and REPLACE")
	}
	selection, err := CompileChange(ctx, change, src)
	if err == nil {
		p.program = &selection.program
	}
	return err
}

func (p *explainPlan) Columns() []session.Column { return p.columns }

func (p *explainPlan) Run(ctx *sql.Context, out session.Sink) (session.Result, error) {
	defer p.program.end()
	planner, root, err := p.program.plan(ctx)
	if err != nil {
		return session.Result{}, err
	}
	var rows []sql.Row
	if p.tree {
		rows = []sql.Row{{explain.Tree(planner, root)}}
	} else if rows, err = explain.Table(planner, p.program.run, p.verb); err != nil {
		return session.Result{}, err
	}
	err = out.Columns(p.columns)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = out.Row(rows[i])
	}
	return session.Result{}, err
}
