package query

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// variable is what SELECT ... INTO can assign to. Those of stored programs come
// from session.Scope.
type variable interface {
	Assign(ctx *sql.Context, from sql.Type, v any) error
}

// userVariable assigns as := does.
type userVariable struct{ assignment sql.Expression }

func newUserVariable(ctx *sql.Context, name string, from sql.Type) (userVariable, error) {
	args := []sql.Expression{expression.NewLiteral(name, value.TypeOf(name)), corrections.Field(0, from, name, true)}
	call := &ast.FuncExpr{Name: ast.NewColIdent(syntax.AssignFunction), Exprs: make(ast.SelectExprs, len(args))}
	assignment, _, err := corrections.Build(ctx, call, args)
	return userVariable{assignment}, err
}

func (u userVariable) Assign(ctx *sql.Context, _ sql.Type, v any) error {
	_, err := u.assignment.Eval(ctx, sql.Row{v})
	return err
}

// intoPlan assigns a query's one row to variables.
type intoPlan struct {
	query   *Query
	targets []variable
}

func compileInto(ctx *sql.Context, q *Query, into *ast.Into, scope session.Scope) (_ session.Plan, err error) {
	if len(into.Variables) != len(q.columns) {
		return nil, sqlerr.DifferentColumnCounts.New()
	}
	p := &intoPlan{query: q}
	for i, ident := range into.Variables {
		var target variable
		if name, ok := strings.CutPrefix(ident.String(), "@"); ok {
			if target, err = newUserVariable(ctx, name, q.columns[i].Type); err != nil {
				return nil, err
			}
		} else if scope != nil {
			e, _ := scope.Resolve("", name)
			target, _ = e.(variable)
		}
		if target == nil {
			return nil, sqlerr.UndeclaredVariable.New(ident.String())
		}
		p.targets = append(p.targets, target)
	}
	return p, nil
}

func (p *intoPlan) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	var only sql.Row
	err := p.query.Each(ctx, func(row sql.Row) error {
		if only != nil {
			return sqlerr.TooManyRows.New()
		}
		only = row.Copy()
		return nil
	})
	if err != nil && !sqlerr.TooManyRows.Is(err) {
		return session.Result{}, err
	}
	s := session.Of(ctx)
	if only == nil {
		if s.FoundRows = 0; err == nil {
			s.Warn(sqlerr.NoData.New())
		}
		return session.Result{}, err
	}
	// As in MySQL, the first row is assigned even if there is a second.
	for i, target := range p.targets {
		if err := target.Assign(ctx, p.query.columns[i].Type, only[i]); err != nil {
			return session.Result{}, err
		}
	}
	s.FoundRows = 1
	return session.Result{Affected: 1}, err
}
