package program

import (
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

// Recognize claims CALL, SIGNAL, RESIGNAL and GET DIAGNOSTICS, and the
// statements that define stored programs.
func Recognize(c *syntax.Cursor) (session.Handler, bool) {
	ahead := *c
	verb := ahead.Next()
	if verb.IsAny("CALL", "SIGNAL", "RESIGNAL", "GET") {
		return session.Handler{Kind: session.Control, Quiet: verb.Is("GET"), Compile: actionCompiler()}, true
	}
	if !verb.IsAny("CREATE", "ALTER", "DROP") {
		return session.Handler{}, false
	}
	_, err := parseDefiner(&ahead)
	claimed := err == nil && ahead.Peek().IsAny("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT")
	return session.Handler{Kind: session.Definition, Compile: compileDefinition}, claimed
}

// actionCompiler returns the compiler of one statement. It parses the text once,
// so that the expressions in it keep their plans.
func actionCompiler() func(*sql.Context, session.Source) (session.Plan, error) {
	var (
		once   sync.Once
		parsed action
		err    error
	)
	return func(_ *sql.Context, src session.Source) (session.Plan, error) {
		once.Do(func() {
			p := newParser(syntax.NewCursor(src.Text, src.Mode), sql.Collation_Unspecified)
			if parsed, err = p.action(); err == nil {
				err = p.ExpectEnd()
			}
		})
		return actionPlan{parsed}, err
	}
}

// resultSets passes on a procedure's result sets, and knows whether one is unfinished.
type resultSets struct {
	session.Sink
	open bool
}

func (r *resultSets) Columns(columns []session.Column) error {
	r.open = true
	return r.Sink.Columns(columns)
}

func (r *resultSets) EndRows() error {
	r.open = false
	return r.Sink.EndRows()
}

type actionPlan struct{ action }

func (p actionPlan) Run(ctx *sql.Context, out session.Sink) (session.Result, error) {
	a := outside(ctx, &resultSets{Sink: out})
	s, frame := a.session, a.session.Frame
	s.Frame = a
	defer func() { s.Frame = frame }()
	_, isCall := p.action.(*call)
	if isCall {
		s.RowCount = 0
	}
	if err := p.run(a); err != nil || !isCall {
		return session.Result{}, err
	}
	return session.Result{Affected: uint64(max(s.RowCount, 0))}, nil
}

// definition is one attempt at a CREATE, ALTER or DROP.
type definition struct {
	*session.Session
	ctx    *sql.Context
	editor catalog.Editor
	now    time.Time
}

func compileDefinition(_ *sql.Context, src session.Source) (session.Plan, error) {
	return session.PlanFunc(func(ctx *sql.Context, _ session.Sink) (session.Result, error) {
		s := session.Of(ctx)
		d := &definition{s, ctx, catalog.NewEditor(s.Services.DB, s.Txn), s.Now.Truncate(time.Second)}
		return session.Result{}, d.run(syntax.NewReader(src.Text, src.Mode))
	}), nil
}

func (d *definition) run(r *syntax.Reader) error {
	verb := r.NeedAny("CREATE", "ALTER", "DROP")
	definer, err := parseDefiner(r.Cursor)
	r.Check(err)
	kind := catalog.Procedure
	if r.At("FUNCTION") {
		kind = catalog.Function
	}
	unknown := r.SyntaxError()
	switch verb + " " + strings.ToUpper(r.Next().Text) {
	case "CREATE PROCEDURE", "CREATE FUNCTION":
		return d.createRoutine(r, kind, definer)
	case "ALTER PROCEDURE", "ALTER FUNCTION":
		return d.alterRoutine(r, kind)
	case "DROP PROCEDURE", "DROP FUNCTION":
		return d.dropRoutine(r, kind)
	case "CREATE TRIGGER":
		return d.createTrigger(r, definer)
	case "DROP TRIGGER":
		return d.dropTrigger(r)
	case "CREATE EVENT":
		return d.createEvent(r, definer)
	case "ALTER EVENT":
		return d.alterEvent(r, definer)
	case "DROP EVENT":
		return d.dropEvent(r)
	}
	return unknown
}

func (d *definition) parser(r *syntax.Reader, database string) *parser {
	p := newParser(r.Cursor, databaseCollation(d.Session, database))
	p.strict = true
	return p
}

// name reads a name, and gives it a database.
func (d *definition) name(r *syntax.Reader) (name syntax.ObjectName, err error) {
	if name = r.NeedObject(); r.Err() != nil {
		return name, r.Err()
	}
	name.Database, err = d.Qualify(name.Database)
	return name, err
}

// lastName reads a name that ends the statement.
func (d *definition) lastName(r *syntax.Reader) (syntax.ObjectName, error) {
	name, err := d.name(r)
	r.Check(err)
	return name, r.Finish()
}

// checkName checks the name of something new.
func (d *definition) checkName(name syntax.ObjectName) error {
	const maxName = 64
	_, exists := d.Catalog.Database(name.Database)
	switch {
	case name.Database == "":
		return sqlerr.NoDatabase.New()
	case name.Name == "" || strings.HasSuffix(name.Name, " ") || !utf8.ValidString(name.Name):
		return sqlerr.WrongRoutineName.New(name.Name)
	case utf8.RuneCountInString(name.Name) > maxName:
		return sqlerr.NameTooLong.New(name.Name)
	case !exists:
		return sqlerr.BadDatabase.New(name.Database)
	}
	return nil
}

// tolerate turns an error into a note if allowed, as IF EXISTS does.
func (d *definition) tolerate(allowed bool, err error) error {
	if !allowed {
		return err
	}
	d.Note(sqlerr.From(err))
	return nil
}

// exclude waits for a table's writers, keeps others out, and reads the catalog anew.
func (d *definition) exclude(name syntax.ObjectName) (err error) {
	if err := d.Txn.Guard(d.ctx, catalog.GuardKey(name.Database, name.Name), txn.Exclusive); err != nil {
		return err
	}
	if err := d.Txn.Refresh(d.ctx); err != nil {
		return err
	}
	d.Catalog, err = d.Services.Catalogs.At(d.ctx, d.Txn.View())
	return err
}
