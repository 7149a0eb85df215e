package program

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// callee is a routine that the session may run, and the authority that it runs under.
type callee struct {
	*program
	authority session.Authority
}

func resolve(ctx *sql.Context, kind catalog.RoutineKind, db, name string, arguments int) (callee, error) {
	s := session.Of(ctx)
	if err := s.Authority.RequireRoutine(sql.PrivilegeType_Execute, kind, db, name); err != nil {
		return callee{}, err
	}
	routine, ok := s.Catalog.Routine(kind, db, name)
	if !ok {
		return callee{}, sqlerr.DoesNotExist.New(kind, db+"."+name)
	}
	if arguments != len(routine.Parameters) {
		return callee{}, sqlerr.RoutineArgumentCount.New(kind, db+"."+routine.Name, len(routine.Parameters), arguments)
	}
	p, err := load(s, routine, db, routine.Body, routine.Origin, func(p *parser) (*body, string, error) { return parseRoutine(p, routine) })
	if err != nil || routine.Invoker {
		return callee{p, s.Authority}, err
	}
	definer, err := s.Services.Definer(ctx, routine.Definer)
	if err != nil {
		return callee{}, err
	}
	return callee{p, definer}, definer.RequireRoutine(sql.PrivilegeType_Execute, kind, db, name)
}

// StoredFunction compiles a call of a stored function.
func StoredFunction(ctx *sql.Context, db, name string, args []sql.Expression) (sql.Expression, bool, error) {
	if _, found := session.Of(ctx).Catalog.Routine(catalog.Function, db, name); !found {
		return nil, false, nil
	}
	f, err := resolve(ctx, catalog.Function, db, name, len(args))
	if err != nil {
		return nil, true, err
	}
	call, err := eval.Apply(ctx, name, eval.Scalar(f.build), args...)
	return call, true, err
}

func (f callee) build(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	arguments := make([]typed, len(args))
	for i, arg := range args {
		arguments[i].typ = arg.Type(ctx)
	}
	node := eval.NewBoxed(f.routine.Returns, func(ctx *sql.Context, row sql.Row) (_ any, err error) {
		for i, arg := range args {
			if arguments[i].value, err = arg.Eval(ctx, row); err != nil {
				return nil, err
			}
		}
		return f.evaluate(ctx, arguments)
	})
	node.Nullable, node.Constancy = true, eval.Volatile
	if f.routine.Deterministic {
		node.Constancy = eval.PerRow
	}
	return node, nil
}

func (f callee) evaluate(ctx *sql.Context, arguments []typed) (any, error) {
	a := f.activate(ctx, nil)
	if a.running() > 0 {
		return nil, sqlerr.RecursiveFunction.New()
	}
	conditions, err := a.runContained(f.authority, arguments)
	if err == nil {
		return nil, sqlerr.EndedWithoutReturn.New(f.routine.Name)
	} else if err != error(returned) {
		return nil, err
	}
	for _, c := range conditions {
		a.session.Raise(c.Level, c.Error)
	}
	result, err := f.result.get(a)
	return result.value, err
}

// call is CALL.
type call struct {
	database, name string
	arguments      []argument
}

type argument struct {
	value *expression
	// to is set if the argument is something to assign to.
	to target
	// firstParam is the number of placeholders in earlier arguments.
	firstParam int
}

// call reads what follows CALL.
func (p *parser) call() (_ action, err error) {
	c := &call{}
	if c.database, c.name, err = p.QualifiedName(); err == nil && !p.Accept("(", ")") && p.Accept("(") {
		c.arguments, err = p.arguments()
	}
	return c, err
}

func (p *parser) arguments() (arguments []argument, err error) {
	params := 0
	for more := true; more; more = p.Accept(",") {
		start := *p.Cursor
		next := argument{firstParam: params}
		if next.value, err = p.expression(","); err != nil {
			return nil, err
		}
		for ; start.Peek().Pos < p.Peek().Pos; start.Next() {
			if start.Peek().Kind == syntax.Param {
				params++
			}
		}
		next.to = p.outTarget(syntax.NewCursor(next.value.text, p.Mode()))
		arguments = append(arguments, next)
	}
	return arguments, p.Expect(")")
}

// outTarget returns the variable that is all of an argument, or nil.
func (p *parser) outTarget(c *syntax.Cursor) target {
	if first := c.Peek(); first.Kind == syntax.UserVar {
		if c.Next(); c.AtEnd() {
			return userVariable(first.Value(p.Mode()))
		}
	}
	if !c.Peek().IsName() {
		return nil
	}
	qualifier, name, err := c.QualifiedName()
	resolved, _ := p.scope.Resolve(qualifier, name)
	if v, ok := resolved.(*variable); ok && err == nil && c.AtEnd() && p.scope.rows.checkWritable(v) == nil {
		return v
	}
	return nil
}

func (c *call) run(a *activation) error {
	s := a.session
	if !a.contained {
		s.Catalog = s.Services.Catalogs.Newest()
	}
	db, err := s.Qualify(c.database)
	if err != nil {
		return err
	}
	procedure, err := resolve(a.ctx, catalog.Procedure, db, c.name, len(c.arguments))
	if err != nil {
		return err
	}
	inner := procedure.activate(a.ctx, a.out)
	if err := inner.checkCall(); err != nil {
		return err
	}
	arguments, err := c.evaluate(a, procedure.routine)
	if err != nil {
		return err
	}
	if err := inner.run(procedure.authority, arguments); err != nil {
		return err
	}
	return c.deliver(a, inner)
}

// deliver passes OUT parameters back. One given as a placeholder goes to the
// variable that EXECUTE named, or else to the client, in a last result set.
func (c *call) deliver(a, finished *activation) error {
	var columns []session.Column
	var row sql.Row
	for i, parameter := range finished.program.routine.Parameters {
		if !parameter.Out {
			continue
		}
		v, err := finished.program.variables[i].get(finished)
		switch arg, named := c.arguments[i], a.session.ParamVariables; {
		case err != nil:
		case arg.to != nil:
			err = arg.to.Assign(a.ctx, v.typ, v.value)
		case arg.firstParam < len(named):
			err = userVariable(named[arg.firstParam]).Assign(a.ctx, v.typ, v.value)
		default:
			columns = append(columns, session.Column{Name: parameter.Name, Type: v.typ, Nullable: true, OutParameter: true})
			row = append(row, v.value)
		}
		if err != nil {
			return err
		}
	}
	if row == nil {
		return nil
	}
	if err := a.out.Columns(columns); err != nil {
		return err
	}
	if err := a.out.Row(row); err != nil {
		return err
	}
	return a.out.EndRows()
}

// checkCall refuses a procedure that may not run where it is called.
func (a *activation) checkCall() error {
	if err := a.ctx.Err(); err != nil {
		return err
	}
	routine := a.program.routine
	if running := a.running(); running > 0 {
		setting, err := a.session.Variable("max_sp_recursion_depth", session.AnyScope)
		if err != nil {
			return err
		}
		if limit, _, _ := value.Integer(setting); running > limit {
			return sqlerr.RecursionLimit.New(limit, routine.Name)
		}
	}
	if !a.contained {
		return nil
	}
	if a.program.returnsRows {
		return sqlerr.ProcedureReturnsRows.New(routine.Database + "." + routine.Name)
	}
	return a.program.checkContained("function")
}

func (c *call) evaluate(a *activation, routine *catalog.Routine) (_ []typed, err error) {
	params := a.session.Params
	defer func() { a.session.Params = params }()
	values := make([]typed, len(c.arguments))
	for i, arg := range c.arguments {
		switch parameter := routine.Parameters[i]; {
		case parameter.Out && arg.to == nil && arg.value.text != "?":
			return nil, sqlerr.OutArgumentNotVariable.New(i+1, routine.Database+"."+routine.Name)
		case parameter.In:
			a.session.Params = params[min(arg.firstParam, len(params)):]
			if values[i], err = arg.value.forStoring(a); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}
