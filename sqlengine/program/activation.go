package program

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// program is a body, and the setting in which it runs.
type program struct {
	*body
	database  string
	mode      session.SQLMode
	collation sql.CollationID
	charset   sql.CharacterSetID
	// routine is nil for a trigger or an event.
	routine *catalog.Routine
}

// load returns the program of a definition, which key identifies. Programs are
// shared, so that all their callers use the same plans.
func load(s *session.Session, key any, database, text string, origin catalog.Origin, parse func(*parser) (*body, string, error)) (*program, error) {
	if known, ok := s.Services.Programs.Get(key); ok {
		return known.(*program), nil
	}
	mode, err := session.ParseSQLMode(origin.SQLMode)
	if err != nil {
		return nil, err
	}
	p := &program{database: database, mode: mode, collation: origin.Collation, charset: origin.Charset()}
	p.routine, _ = key.(*catalog.Routine)
	if p.body, _, err = parse(newParser(syntax.NewCursor(text, mode.Syntax()), databaseCollation(s, database))); err != nil {
		return nil, err
	}
	s.Services.Programs.Add(key, p)
	return p, nil
}

func databaseCollation(s *session.Session, name string) sql.CollationID {
	if db, ok := s.Catalog.Database(name); ok {
		return db.Collation
	}
	return sql.Collation_utf8mb4_0900_ai_ci
}

// activation is one run of a program. It is the session's Frame meanwhile.
type activation struct {
	ctx     *sql.Context
	session *session.Session
	program *program
	caller  *activation
	depth   int
	// contained is set in a function or trigger, and in all that it calls.
	contained bool
	out       session.Sink

	values  [banks]sql.Row
	cursors []*openRows
	// handling is the conditions whose handlers are running, innermost last.
	handling []caught

	// storing and computed pass between an expression and its plan.
	storing  bool
	computed typed
}

// outside returns an activation for a statement that is in no body.
func outside(ctx *sql.Context, out session.Sink) *activation {
	a := &activation{ctx: ctx, session: session.Of(ctx), out: out}
	if caller, ok := a.session.Frame.(*activation); ok {
		a.caller, a.depth, a.contained = caller, caller.depth+1, caller.contained
	}
	return a
}

func (p *program) activate(ctx *sql.Context, out session.Sink) *activation {
	a := outside(ctx, out)
	a.program, a.values[locals], a.cursors = p, make(sql.Row, len(p.variables)), make([]*openRows, p.cursors)
	return a
}

// running counts the activations of a's routine among its callers.
func (a *activation) running() (n int64) {
	self := a.program.routine
	for caller := a.caller; caller != nil; caller = caller.caller {
		if p := caller.program; p != nil && p.routine != nil &&
			p.routine.Kind == self.Kind && p.routine.Database == self.Database && p.routine.Name == self.Name {
			n++
		}
	}
	return n
}

// run gives the first variables their arguments, and runs the body.
func (a *activation) run(authority session.Authority, arguments []typed) error {
	if a.depth > maxCallDepth {
		return sqlerr.StackOverrun.New(fmt.Sprintf("stored programs nest more than %d levels", maxCallDepth))
	}
	s, p := a.session, a.program
	frame, outerAuthority, database, params, strict := s.Frame, s.Authority, s.Database, s.Params, s.Strict
	mode, collation := s.Settings.SQLMode, s.Settings.Collation
	defer func() {
		s.Frame, s.Authority, s.Database, s.Params, s.Strict = frame, outerAuthority, database, params, strict
		s.Settings.SQLMode, s.Settings.Collation = mode, collation
	}()
	s.Frame, s.Authority, s.Database, s.Params, s.Strict = a, authority, p.database, nil, false
	s.Settings.SQLMode, s.Settings.Collation = p.mode, p.collation
	defer s.Settings.ReadAs(p.charset)()
	for i, argument := range arguments {
		if err := p.variables[i].Assign(a.ctx, argument.typ, argument.value); err != nil {
			return err
		}
	}
	return p.root.exec(a)
}

// runContained is run for a function or trigger, which leaves no trace in what
// its caller's statement reports. It returns the body's last conditions.
func (a *activation) runContained(authority session.Authority, arguments []typed) ([]session.Condition, error) {
	s := a.session
	id, idSet, rowCount, found := s.LastInsertID, s.InsertIDSet, s.RowCount, s.FoundRows
	diagnostics, savepoints := s.Diagnostics, s.Savepoints
	defer func() {
		s.LastInsertID, s.InsertIDSet, s.RowCount, s.FoundRows = id, idSet, rowCount, found
		s.Diagnostics, s.Savepoints = diagnostics, savepoints
	}()
	a.contained, s.Diagnostics, s.Savepoints = true, session.Diagnostics{}, nil
	err := a.run(authority, arguments)
	return s.Conditions, err
}
