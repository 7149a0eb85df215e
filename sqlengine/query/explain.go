package query

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/query/exec"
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

type explainFormat string

const (
	traditionalFormat explainFormat = "TRADITIONAL"
	treeFormat        explainFormat = "TREE"
	jsonFormat        explainFormat = "JSON"
)

// explainPlan describes a statement's plan, which it makes anew for each run.
type explainPlan struct {
	// program is nil for an INSERT without a query.
	program *program
	// verb names a statement that is no query, and into the table of an INSERT or REPLACE.
	verb, into string
	format     explainFormat
	// analyze runs the plan, without writing anything, and measures its operators.
	analyze bool
	columns []session.Column
}

func compileExplain(ctx *sql.Context, src session.Source) (session.Plan, error) {
	c := syntax.NewCursor(src.Text, src.Mode)
	c.Next()
	p := &explainPlan{format: traditionalFormat, columns: []session.Column{{Name: "EXPLAIN", Type: types.LongText}}}
	if p.analyze = c.Accept("ANALYZE"); p.analyze {
		p.format = treeFormat
	}
	if c.Accept("FORMAT", "=") {
		format := c.Next().Value(src.Mode)
		if p.format = explainFormat(strings.ToUpper(format)); p.format != traditionalFormat && p.format != treeFormat && p.format != jsonFormat {
			return nil, sqlerr.UnknownExplainFormat.New(format)
		}
	}
	if p.analyze && p.format != treeFormat {
		return nil, sqlerr.Unsupported("EXPLAIN ANALYZE with " + string(p.format) + " format")
	}
	if p.format == traditionalFormat {
		p.columns = explain.TableColumns()
	}
	statement, err := syntax.Parse(c.Rest(), src.Mode)
	if err == nil {
		err = p.bind(ctx, statement, src)
	}
	if err == nil && p.program != nil && p.program.ViewsAreOpaque {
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
	case *ast.Insert:
		return p.bindInsert(ctx, node, src)
	default:
		return sqlerr.Unsupported("EXPLAIN of this statement")
	}
	selection, err := CompileChange(ctx, change, src)
	if err == nil {
		p.program = &selection.program
	}
	return err
}

func (p *explainPlan) bindInsert(ctx *sql.Context, node *ast.Insert, src session.Source) error {
	s := session.Of(ctx)
	db, err := s.Qualify(node.Table.DbQualifier.String())
	if err != nil {
		return err
	}
	p.verb, p.into = strings.ToUpper(node.Action), node.Table.Name.String()
	def, found := s.Table(db, p.into)
	if !found || !def.Temporary {
		if err := s.Authority.Require(sql.PrivilegeType_Insert, db, p.into, session.AnyColumn); err != nil {
			return err
		}
	}
	if !found && !s.Catalog.HasRelation(db, p.into) {
		return sqlerr.NoSuchTable.New(db, p.into)
	}
	if rows, ok := node.Rows.(ast.SelectStatement); ok {
		return p.bind(ctx, rows, src)
	}
	return nil
}

func (p *explainPlan) Columns() []session.Column { return p.columns }

func (p *explainPlan) Run(ctx *sql.Context, out session.Sink) (session.Result, error) {
	describe := p.table
	if p.format == treeFormat {
		describe = p.tree
	}
	rows, err := describe(ctx)
	if err == nil && p.format == jsonFormat {
		var document string
		document, err = explain.JSON(rows)
		rows = []sql.Row{{document}}
	}
	if err == nil {
		err = out.Columns(p.columns)
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		err = out.Row(rows[i])
	}
	return session.Result{}, err
}

func (p *explainPlan) table(ctx *sql.Context) (rows []sql.Row, err error) {
	verb := p.verb
	if p.into != "" {
		rows, verb = []sql.Row{explain.Destination(verb, p.into)}, ""
	}
	if p.program == nil {
		return rows, nil
	}
	defer p.program.end()
	planner, _, err := p.program.plan(ctx)
	if err != nil {
		return nil, err
	}
	reads, err := explain.Table(planner, p.program.run, verb)
	return append(rows, reads...), err
}

func (p *explainPlan) tree(ctx *sql.Context) ([]sql.Row, error) {
	if p.program == nil {
		return []sql.Row{{"-> Insert into " + p.into + "\n"}}, nil
	}
	if p.analyze {
		if err := p.program.guard(ctx); err != nil {
			return nil, err
		}
		p.program.meters, p.program.emit = exec.Meters{}, func() error { return nil }
	}
	defer p.program.end()
	planner, root, err := p.program.plan(ctx)
	if err == nil && p.analyze {
		err = p.program.start()
	}
	if err != nil {
		return nil, err
	}
	return []sql.Row{{explain.Tree(planner, root, p.program.meters)}}, nil
}
