package program

import (
	"strconv"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

type typed struct {
	value any
	typ   sql.Type
}

// expression is the text of an expression, as a statement that keeps its plans.
type expression struct {
	text      string
	statement *session.Statement
	classify  sync.Once
	local     bool
	// literal is the value of a lone integer or string.
	literal any
}

var expressionHandler = session.Handler{Kind: session.Query, Quiet: true, Compile: compileExpression}

func newExpression(text string, mode syntax.Mode, scope session.Scope) *expression {
	e := &expression{text: text}
	e.statement = session.NewStatement(text, mode, scope).WithHandler(expressionHandler)
	if first := syntax.NewCursor(text, mode).Peek(); first.Text == text && first.Kind == syntax.String {
		e.literal = first.Value(mode)
	} else if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		e.literal = n
	}
	return e
}

// isLocal reports whether the expression reads no table and calls only functions
// of their arguments, and so needs no transaction.
func (e *expression) isLocal(ctx *sql.Context) bool {
	e.classify.Do(func() {
		for c := syntax.NewCursor(e.text, e.statement.Mode); c.Peek().Kind != syntax.EOF; {
			t := c.Next()
			if t.IsAny("SELECT", "TABLE", "VALUES") {
				return
			}
			if name := strings.ToLower(t.Text); t.IsName() && c.At("(") {
				if _, hasEffects := session.Of(ctx).Services.Functions[name]; hasEffects || !corrections.IsFunction(ctx, name) {
					return
				}
			}
		}
		e.local = true
	})
	return e.local
}

// scalarPlan leaves its value in the running activation.
type scalarPlan struct{ scalars *query.Scalars }

func compileExpression(ctx *sql.Context, src session.Source) (session.Plan, error) {
	node, err := syntax.ParseExpr(src.Text, src.Mode)
	if err != nil {
		return nil, err
	}
	scalars, err := query.CompileScalars(ctx, []ast.Expr{node}, src)
	return scalarPlan{scalars}, err
}

func (p scalarPlan) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	s := session.Of(ctx)
	a := s.Frame.(*activation)
	strict := s.Strict
	s.Strict = a.storing && s.Settings.SQLMode.Strict()
	p.scalars.Begin(ctx)
	v, err := p.scalars.Eval(ctx, 0, nil)
	s.Strict, a.computed = strict, typed{v, p.scalars.Type(0)}
	return session.Result{}, err
}

func (e *expression) eval(a *activation) (_ typed, err error) {
	s := a.session
	frame := s.Frame
	s.Frame = a
	if e.isLocal(a.ctx) {
		err = e.runLocally(a)
	} else {
		_, err = s.Run(a.ctx, e.statement, nil)
	}
	s.Frame = frame
	return a.computed, err
}

func (e *expression) runLocally(a *activation) error {
	s := a.session
	if !a.contained {
		s.StampStatement()
	}
	plan, err := s.Take(a.ctx, e.statement, &expressionHandler)
	if err != nil {
		return err
	}
	pending := s.BeginRun()
	_, err = plan.Run(a.ctx, nil)
	s.EndRun(pending)
	e.statement.Release(plan)
	return err
}

// forStoring evaluates a value that is to be assigned. In strict mode, what
// would be a warning about it is an error.
func (e *expression) forStoring(a *activation) (typed, error) {
	if e.literal != nil {
		return typed{e.literal, value.TypeOf(e.literal)}, nil
	}
	a.storing = true
	v, err := e.eval(a)
	a.storing = false
	return v, err
}

func (e *expression) holds(a *activation) (bool, error) {
	v, err := e.eval(a)
	if err != nil || v.value == nil {
		return false, err
	}
	return value.Truth(a.ctx, v.value)
}

// integer returns nil for NULL.
func (e *expression) integer(a *activation) (*int64, error) {
	v, err := e.eval(a)
	if err != nil || v.value == nil {
		return nil, err
	}
	n, err := corrections.Assigner(v.typ, types.Int64)(a.ctx, v.value, corrections.Place{Lenient: true})
	if err != nil {
		return nil, err
	}
	return new(n.(int64)), nil
}

// string returns nil for NULL.
func (e *expression) string(a *activation) (*string, error) {
	v, err := e.eval(a)
	if err != nil || v.value == nil {
		return nil, err
	}
	text, err := value.String(v.typ, v.value)
	return &text, err
}
