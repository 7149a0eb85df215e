package sqlengine

import (
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// Prepared is a statement with placeholders. It shares plans with every other of its text.
type Prepared struct {
	NumParams int
	// Columns are those of the result when every parameter is NULL.
	Columns []session.Column

	conn      *Conn
	session   *session.Session // Nil once closed.
	statement *session.Statement
	// database is the one that was current at PREPARE, which names go on referring to.
	database string
}

// Prepare checks a statement and keeps it.
func (c *Conn) Prepare(text string) (p *Prepared, err error) {
	p, err = c.prepare(c.beginCommand(text), c.engine, text)
	return p, c.endCommand(err)
}

// prepare takes e as runFor does.
func (c *Conn) prepare(ctx *sql.Context, e *Engine, text string) (*Prepared, error) {
	s, mode := c.s, c.s.Settings.SQLMode.Syntax()
	p := &Prepared{conn: c, session: s, statement: c.engine.cache.statement(text, mode), database: s.Database}
	if p.NumParams = p.statement.Placeholders(); p.NumParams > math.MaxUint16 {
		return nil, sqlerr.TooManyPlaceholders.New()
	}
	h, err := p.statement.Handler(s.Services)
	if err != nil {
		return nil, err
	}
	if h.Kind == session.Query || h.Kind == session.Write {
		x := &execution{ctx: ctx, s: s, statement: p.statement, unauthorized: e, describing: true}
		outer := s.Params
		s.Params = make([]any, p.NumParams)
		err := x.run()
		if s.Params, p.Columns = outer, x.rows.columns; err != nil {
			return nil, err
		}
	}
	if err := s.Keep(p.statement.Footprint()); err != nil {
		return nil, err
	}
	if limit := s.Services.Globals.Get("max_prepared_stmt_count").(int64); c.engine.prepared.Add(1) > limit {
		c.engine.prepared.Add(-1)
		s.Forget(p.statement.Footprint())
		return nil, sqlerr.TooManyPrepared.New(limit)
	}
	c.prepared++
	return p, nil
}

// Close forgets the statement.
func (p *Prepared) Close() {
	if p.session == p.conn.s && p.conn.prepared > 0 {
		p.conn.prepared--
		p.conn.engine.prepared.Add(-1)
		p.session.Forget(p.statement.Footprint())
	}
	p.session = nil
}

// Execute runs a prepared statement. Each argument is nil, an int64, uint64,
// float64, string, []byte, *apd.Decimal, time.Time or types.Timespan.
func (c *Conn) Execute(p *Prepared, args []any, out session.Sink) (session.Result, error) {
	if len(args) != p.NumParams {
		return session.Result{}, sqlerr.WrongArguments.New("EXECUTE")
	}
	if c.s.Database != p.database {
		defer p.enterDatabase()()
	}
	return c.run(p.statement.Text, p.statement, args, out)
}

func (p *Prepared) enterDatabase() (leave func()) {
	s := p.conn.s
	current := s.Database
	s.Database = p.database
	return func() {
		if s.Database == p.database {
			s.Database = current
		}
	}
}

func (e *Engine) recognizePrepared(c *syntax.Cursor) (session.Handler, bool) {
	switch {
	case c.At("PREPARE"):
		return parsed(session.Control, c, e.parsePrepare)
	case c.At("DEALLOCATE", "PREPARE"), c.At("DROP", "PREPARE"):
		return parsed(session.Control, c, e.parseDeallocate)
	case c.At("EXECUTE"):
		return session.Handler{Kind: session.Control, Compile: e.compileExecute}, true
	}
	return session.Handler{}, false
}

// namedStatement finds the session's connection, and the statement that PREPARE gave a name there, if any.
func (e *Engine) namedStatement(s *session.Session, name string) (*Conn, *Prepared, error) {
	c := e.conn(s.Client.ID)
	if c == nil || s.Inside > 0 {
		return nil, nil, sqlerr.Unsupported("dynamic SQL in a function or trigger")
	}
	return c, c.named[strings.ToLower(name)], nil
}

func (e *Engine) parsePrepare(r *syntax.Reader) action {
	r.Need("PREPARE")
	name := r.NeedName()
	r.Need("FROM")
	var literal, variable string
	if r.Peek().Kind == syntax.UserVar {
		variable = r.Next().Value(r.Mode())
	} else {
		literal = r.NeedString()
	}
	return func(ctx *sql.Context, s *session.Session) error {
		c, old, err := e.namedStatement(s, name)
		if err != nil {
			return err
		}
		c.deallocate(name, old)
		text := literal
		if v, typ := s.UserVariable(variable); variable != "" && v == nil {
			text = "NULL"
		} else if variable != "" {
			if text, err = value.String(typ, v); err != nil {
				return err
			}
		}
		p, err := c.prepare(ctx, nil, text)
		if err != nil {
			return err
		}
		if h, _ := p.statement.Handler(s.Services); h.Kind == session.Control {
			if _, nests := e.recognizePrepared(syntax.NewCursor(text, p.statement.Mode)); nests {
				p.Close()
				return sqlerr.NotPreparable.New()
			}
		}
		if c.named == nil {
			c.named = map[string]*Prepared{}
		}
		c.named[strings.ToLower(name)] = p
		return nil
	}
}

func (c *Conn) deallocate(name string, p *Prepared) {
	if p != nil {
		p.Close()
		delete(c.named, strings.ToLower(name))
	}
}

func (e *Engine) parseDeallocate(r *syntax.Reader) action {
	r.Next()
	r.Need("PREPARE")
	name := r.NeedName()
	return func(_ *sql.Context, s *session.Session) error {
		c, p, err := e.namedStatement(s, name)
		if err == nil && p == nil {
			err = sqlerr.UnknownStatementHandler.New(name, "DEALLOCATE PREPARE")
		}
		c.deallocate(name, p)
		return err
	}
}

func (e *Engine) compileExecute(_ *sql.Context, src session.Source) (session.Plan, error) {
	r := syntax.NewReader(src.Text, src.Mode)
	r.Need("EXECUTE")
	name := r.NeedName()
	var variables []string
	if r.Accept("USING") {
		r.List(func() {
			if r.Peek().Kind != syntax.UserVar {
				r.Fail()
			}
			variables = append(variables, r.Next().Value(src.Mode))
		})
	}
	return session.PlanFunc(func(ctx *sql.Context, out session.Sink) (session.Result, error) {
		s := session.Of(ctx)
		_, p, err := e.namedStatement(s, name)
		switch {
		case err != nil:
			return session.Result{}, err
		case p == nil:
			return session.Result{}, sqlerr.UnknownStatementHandler.New(name, "EXECUTE")
		case p.NumParams != len(variables):
			return session.Result{}, sqlerr.WrongArguments.New("EXECUTE")
		}
		defer p.enterDatabase()()
		defer func(values []any, names []string) { s.Params, s.ParamVariables = values, names }(s.Params, s.ParamVariables)
		s.Params, s.ParamVariables = make([]any, len(variables)), variables
		for i, variable := range variables {
			s.Params[i], _ = s.UserVariable(variable)
		}
		return run(ctx, p.statement, out)
	}), r.Finish()
}
