package sqlengine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/async"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// setTarget is which variable of a name an assignment sets.
type setTarget uint8

const (
	userTarget setTarget = iota
	sessionTarget
	// nextTarget is @@name, or SET TRANSACTION: for a transaction's characteristics, the next one's.
	nextTarget
	globalTarget
)

// assignment is one item of SET.
type assignment struct {
	target setTarget
	name   string
	// expression is the text to evaluate for value, if there is any.
	expression string
	toDefault  bool
	value      any
	typ        sql.Type
}

// setPlan evaluates and checks all its assignments before it makes any.
type setPlan struct {
	assignments []assignment
	values      *session.Statement
}

func (e *Engine) recognizeSet(c *syntax.Cursor) (session.Handler, bool) {
	return session.Handler{Kind: session.Control, Compile: e.compileSet}, c.At("SET")
}

func (e *Engine) compileSet(_ *sql.Context, src session.Source) (session.Plan, error) {
	p := &setParser{Reader: syntax.NewReader(src.Text, src.Mode), scope: src.Scope, target: sessionTarget}
	p.Need("SET")
	p.List(p.item)
	return e.newSetPlan(p.assignments, src), p.Finish()
}

func (e *Engine) newSetPlan(assignments []assignment, src session.Source) *setPlan {
	plan := &setPlan{assignments: assignments}
	var expressions []string
	for _, a := range assignments {
		if a.expression != "" {
			expressions = append(expressions, "("+a.expression+"\n)")
		}
	}
	if text := "SELECT " + strings.Join(expressions, ", ") + " LIMIT 1"; expressions != nil {
		plan.values = session.NewStatement(text, src.Mode, src.Scope).WithHandler(e.quietQuery)
	}
	return plan
}

type setParser struct {
	*syntax.Reader
	scope session.Scope
	// target is that of the latest scope keyword, which later items inherit.
	target      setTarget
	assignments []assignment
}

func (p *setParser) constant(target setTarget, name string, v any) {
	p.assignments = append(p.assignments, assignment{target: target, name: name, value: v})
}

func (p *setParser) item() {
	scope := p.AcceptAny("GLOBAL", "SESSION", "LOCAL", "PERSIST", "PERSIST_ONLY")
	if scope != "" {
		p.target = p.targetOf(scope)
	}
	switch token := p.Peek(); {
	case token.Is("TRANSACTION") && scope == "":
		p.characteristics(nextTarget)
	case token.Is("TRANSACTION"):
		p.characteristics(p.target)
	case p.Accept("NAMES"):
		p.names(true)
	case p.Accept("CHARACTER", "SET"), p.Accept("CHARSET"):
		p.names(false)
	case token.Kind == syntax.UserVar:
		p.assign(userTarget, p.Next().Value(p.Mode()))
	case token.Kind == syntax.SystemVar:
		target, name := nextTarget, strings.ReplaceAll(p.Next().Text[len("@@"):], "`", "")
		if scope, rest, ok := strings.Cut(name, "."); ok && session.Variables()[strings.ToLower(name)] == nil {
			target, name = p.targetOf(strings.ToUpper(scope)), rest
		}
		p.assign(target, name)
	default:
		p.assign(p.target, p.NeedName())
	}
}

func (p *setParser) targetOf(scope string) setTarget {
	switch scope {
	case "GLOBAL":
		return globalTarget
	case "PERSIST", "PERSIST_ONLY":
		p.Check(sqlerr.Unsupported("SET " + scope))
	case "SESSION", "LOCAL":
	default:
		p.Fail()
	}
	return sessionTarget
}

func (p *setParser) assign(target setTarget, name string) {
	p.NeedAny("=", ":=")
	first := p.Peek()
	a := assignment{target: target, name: name, expression: p.Until(",")}
	switch {
	case a.expression == "":
		p.Fail()
	case target == userTarget || a.expression != first.Text || first.IsAny("NULL", "TRUE", "FALSE"):
	case first.Is("DEFAULT"):
		a.expression, a.toDefault = "", true
	case (first.Kind == syntax.Word || first.Kind == syntax.QuotedName) && !p.isVariable(first.Value(p.Mode())):
		a.expression, a.value = "", first.Value(p.Mode())
	}
	p.assignments = append(p.assignments, a)
}

func (p *setParser) isVariable(name string) (ok bool) {
	if p.scope != nil {
		_, ok = p.scope.Resolve("", name)
	}
	return ok
}

// names reads SET NAMES, or SET CHARACTER SET, which leaves the connection with the database's collation.
func (p *setParser) names(connection bool) {
	collation := sql.Collation_utf8mb4_0900_ai_ci
	var err error
	if !p.Accept("DEFAULT") {
		collation, err = catalog.ParseCharset(p.Cursor)
		p.Check(err)
	}
	if connection && p.Accept("COLLATE") && !p.Accept("DEFAULT") {
		collation, err = catalog.ParseCollation(p.Cursor, collation)
		p.Check(err)
	}
	p.constant(sessionTarget, "character_set_client", collation.CharacterSet().Name())
	p.constant(sessionTarget, "character_set_results", collation.CharacterSet().Name())
	if connection {
		p.constant(sessionTarget, "collation_connection", collation.Name())
	} else {
		p.assignments = append(p.assignments, assignment{target: sessionTarget, name: "collation_connection", expression: "@@collation_database"})
	}
}

func (p *setParser) characteristics(target setTarget) {
	p.Need("TRANSACTION")
	p.List(func() {
		if !p.Accept("ISOLATION", "LEVEL") {
			p.constant(target, "transaction_read_only", *parseAccessMode(p.Reader))
			return
		}
		for level := range session.IsolationLevels {
			if p.Accept(strings.Split(level, "-")...) {
				p.constant(target, "transaction_isolation", level)
				return
			}
		}
		p.Fail()
	})
}

func (p *setPlan) evaluate(ctx *sql.Context) (err error) {
	if p.values != nil {
		_, err = run(ctx, p.values, (*setValues)(p))
	}
	return err
}

func (p *setPlan) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	s, err := session.Of(ctx), p.evaluate(ctx)
	for i := 0; i < len(p.assignments) && err == nil; i++ {
		err = p.assignments[i].check(s)
	}
	for i := 0; i < len(p.assignments) && err == nil; i++ {
		err = p.assignments[i].apply(ctx, s)
	}
	return session.Result{}, err
}

// setValues receives the values of a plan's expressions.
type setValues setPlan

func (p *setValues) each(n int, f func(a *assignment, i int)) error {
	for i, next := 0, 0; next < n; i++ {
		if a := &p.assignments[i]; a.expression != "" {
			f(a, next)
			next++
		}
	}
	return nil
}

func (p *setValues) Columns(columns []session.Column) error {
	return p.each(len(columns), func(a *assignment, i int) { a.typ = columns[i].Type })
}

func (p *setValues) Row(row sql.Row) error {
	return p.each(len(row), func(a *assignment, i int) { a.value = row[i] })
}

func (p *setValues) EndRows() error { return nil }

func (a *assignment) isCharacteristic() bool {
	return a.target == nextTarget && slices.Contains([]string{"transaction_isolation", "transaction_read_only"}, a.name)
}

func (a *assignment) check(s *session.Session) (err error) {
	if a.target == userTarget {
		return nil
	}
	d, err := session.LookupVariable(a.name)
	if err != nil {
		return err
	}
	switch a.name = d.Name; {
	case d.ReadOnly:
		return sqlerr.VariableScope.New(d.Name, "read only")
	case a.target == globalTarget && !d.Global:
		return sqlerr.SessionVariable.New(d.Name)
	case a.target != globalTarget && !d.Session:
		return sqlerr.GlobalVariable.New(d.Name)
	case a.target != globalTarget && a.name == "max_allowed_packet":
		return sqlerr.SessionReadOnly.New(d.Name)
	case a.isCharacteristic() && s.Txn != nil:
		return sqlerr.TransactionInProgress.New()
	case a.name == "autocommit" && s.Inside > 0:
		return sqlerr.CommitInFunction.New()
	case a.toDefault && a.target == globalTarget:
		a.value = d.Default
	case a.toDefault:
		a.value = s.Services.Globals.Get(d.Name)
	case a.value != nil && a.typ != nil && !value.ClassOf(a.typ).IsNumber():
		if a.value, err = value.String(a.typ, a.value); err != nil {
			return err
		}
	}
	if a.target == globalTarget {
		if err := s.Authority.RequireDynamic("SYSTEM_VARIABLES_ADMIN"); err != nil {
			return err
		}
	}
	if nearest, ok := d.Nearest(a.value); ok && !s.Settings.SQLMode.Has(session.StrictAllTables) {
		s.Warn(sqlerr.TruncatedWrongValue.New(d.Name, fmt.Sprint(a.value)))
		a.value = nearest
	}
	a.value, err = d.Check(a.value)
	return err
}

func (a *assignment) apply(ctx *sql.Context, s *session.Session) error {
	switch {
	case a.target == userTarget:
		typ := eval.VariableType(ctx, a.typ)
		v, err := corrections.Convert(ctx, corrections.Field(0, a.typ, a.name, true), typ).Eval(ctx, sql.Row{a.value})
		if err == nil {
			err = s.SetUserVariable(a.name, v, typ)
		}
		return err
	case a.target == globalTarget:
		if err := s.Services.Globals.Set(a.name, a.value); err != nil {
			return err
		}
		return async.AfterSet(ctx, a.name)
	case a.isCharacteristic() && a.name == "transaction_isolation":
		s.Next.Isolation = new(session.IsolationLevels[a.value.(string)])
		return nil
	case a.isCharacteristic():
		s.Next.ReadOnly = new(a.value != int64(0))
		return nil
	case a.name == "autocommit" && a.value != int64(0) && !s.Settings.Autocommit:
		if err := commit(ctx, s); err != nil {
			return err
		}
	}
	return s.SetVariable(a.name, a.value)
}
