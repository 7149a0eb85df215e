package sqlengine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// Client describes who connects.
type Client = session.Client

// maxKeptValues bounds the buffers that an idle connection keeps.
const maxKeptValues = 1 << 10

// Conn is a client's session. One goroutine uses it, but any may call Interrupt.
// Its methods' errors are *sqlerr.Error.
type Conn struct {
	engine *Engine
	client Client
	s      *session.Session
	lifter lifter
	// named holds the statements of PREPARE, and prepared counts those and all others.
	named    map[string]*Prepared
	prepared int64

	mu sync.Mutex // Guards what follows, for other sessions.
	// cancel ends the context that statements run under. It is replaced only once used, not for each statement.
	cancel  context.CancelFunc
	running bool
	process session.Process
}

// Connect opens a session for a client that has proved who it is.
func (e *Engine) Connect(client Client) (*Conn, error) {
	if client.ID == 0 {
		client.ID = e.NewConnID()
	}
	c := &Conn{engine: e, client: client}
	c.process = session.Process{ID: client.ID, User: client.User, Address: client.Address, Since: time.Now()}
	if err := c.openSession(); err != nil {
		return nil, sqlerr.From(err)
	}
	e.register(c)
	return c, nil
}

func (c *Conn) openSession() error {
	c.s = session.New(&c.engine.services, c.client)
	c.s.Context().Context, c.cancel = context.WithCancel(c.engine.ctx)
	collation := c.client.Collation
	if collation == sql.Collation_Unspecified || collation.Sorter() == nil || collation == c.s.Settings.Collation {
		return nil
	}
	return errors.Join(
		c.s.SetVariable("character_set_client", collation.CharacterSet().Name()),
		c.s.SetVariable("character_set_results", collation.CharacterSet().Name()),
		c.s.SetVariable("collation_connection", collation.Name()))
}

func (c *Conn) closeSession() {
	c.engine.closeSession(c.s)
	c.cancel()
	c.engine.prepared.Add(-c.prepared)
	c.named, c.prepared = nil, 0
}

// Close rolls back, and gives up the session's locks and temporary tables.
func (c *Conn) Close() {
	c.closeSession()
	c.engine.unregister(c)
}

// Reset makes the session as it was when new, but for its database.
func (c *Conn) Reset() error {
	database := c.s.Database
	c.closeSession()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.openSession(); err != nil {
		return sqlerr.From(err)
	}
	c.s.Database = database
	return nil
}

// ID is the connection's id.
func (c *Conn) ID() uint32 { return c.client.ID }

// Settings are the session's, and change with its statements.
func (c *Conn) Settings() *session.Settings { return &c.s.Settings }

// ClientCharset is the character set that the client writes statements in.
func (c *Conn) ClientCharset() sql.CharacterSetID { return c.s.Settings.ClientCharset }

// ResultCharset is the character set that the client wants results in, or unspecified for no conversion.
func (c *Conn) ResultCharset() sql.CharacterSetID { return c.s.Settings.ResultCharset }

// Status is what a client is told with each answer.
type Status struct {
	InTransaction, ReadOnly, Autocommit, NoBackslashEscapes bool
	Warnings                                                uint16
}

// Status describes the session after its latest statement.
func (c *Conn) Status() Status {
	s := c.s
	warnings := uint16(min(s.ConditionCount-s.Inherited, 0xffff))
	return Status{s.Open, s.ReadOnly, s.Settings.Autocommit, s.Settings.SQLMode.Has(session.NoBackslashEscapes), warnings}
}

// Split separates the first statement of a text from the rest.
func (c *Conn) Split(text string) (first, rest string) {
	return syntax.Split(text, c.s.Settings.SQLMode.Syntax())
}

// Use changes the current database.
func (c *Conn) Use(database string) error {
	_, err := c.Query("USE "+syntax.Quote(database), nil)
	return err
}

// Query runs one statement. Values may go on referring to text, so its memory must not be reused.
func (c *Conn) Query(text string, out session.Sink) (session.Result, error) {
	mode, l := c.s.Settings.SQLMode.Syntax(), &c.lifter
	l.charset = c.s.Settings.ClientCharset
	if !c.s.Settings.PlanCache || !l.lift(text, mode) {
		return c.run(text, session.NewStatement(text, mode, nil), nil, out)
	}
	if len(l.tuples) > 0 {
		c.s.Tuples = l.tuples
	}
	lifted := len(l.params)+len(l.tuples) > 0
	result, err := c.run(text, c.engine.cache.statement(encodings.BytesToString(l.text), mode), l.params, out)
	if c.s.Tuples = nil; cap(l.params)+cap(l.tuples) > maxKeptValues || cap(l.text) > maxCachedStatement {
		*l = lifter{}
	}
	if l.source, l.lexer = "", (syntax.Lexer{}); lifted && err != nil && sqlerr.Parse.Is(err) {
		// The message is to quote what the client wrote.
		return c.run(text, session.NewStatement(text, mode, nil), nil, out)
	}
	return result, err
}

func (c *Conn) run(text string, st *session.Statement, params []any, out session.Sink) (result session.Result, err error) {
	s := c.s
	ctx := c.beginCommand(text)
	s.Params, s.InsertIDSet = params, false
	result, err = c.runWithinTime(ctx, st, out)
	if s.InsertIDSet && result.InsertID == 0 {
		result.InsertID = s.LastInsertID
	}
	if observe := c.engine.onStatement; observe != nil {
		observe(s, text, time.Since(c.process.Since), err)
	}
	return result, c.endCommand(err)
}

func (c *Conn) runWithinTime(ctx *sql.Context, st *session.Statement, out session.Sink) (session.Result, error) {
	if st.Overrides != nil {
		defer c.s.Override(st.Overrides)()
	}
	if limit := cmp.Or(st.TimeLimit, c.s.Settings.MaxExecutionTime); limit > 0 {
		if h, err := st.Handler(c.s.Services); err == nil && h.Kind == session.Query {
			unlimited := ctx.Context
			limited, stop := context.WithTimeout(unlimited, limit)
			ctx.Context = limited
			defer func() { stop(); ctx.Context = unlimited }()
		}
	}
	return runFor(ctx, c.engine, st, out)
}

func (c *Conn) beginCommand(text string) *sql.Context {
	ctx := c.s.Context()
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() != nil {
		ctx.Context, c.cancel = context.WithCancel(c.engine.ctx)
	}
	c.running, c.process.Statement, c.process.Since = true, text, time.Now()
	return ctx
}

// endCommand returns err as the client is to see it.
func (c *Conn) endCommand(err error) error {
	s := c.s
	s.Params = nil
	c.mu.Lock()
	c.running, c.process.Statement, c.process.Database = false, "", s.Database
	c.mu.Unlock()
	c.engine.questions.Add(1)
	if err == nil {
		return nil
	}
	failure := sqlerr.From(err)
	if sqlerr.Parse.Is(failure) {
		s.Diagnostics = session.Diagnostics{}
	}
	s.Raise(session.LevelError, failure)
	return failure
}

// Interrupt stops the running statement, if there is one.
func (c *Conn) Interrupt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running {
		c.cancel()
	}
}
