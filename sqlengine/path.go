package sqlengine

import (
	"errors"
	"runtime/debug"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/txn"
)

// maxDefinitionAttempts bounds the transactions that one DDL statement may lose to conflicts.
const maxDefinitionAttempts = 100

// execution is one statement on its way down the statement path.
type execution struct {
	ctx       *sql.Context
	s         *session.Session
	statement *session.Statement
	handler   *session.Handler
	// unauthorized is set until a client's statement has been given its account's present privileges.
	unauthorized *Engine
	// describing stops the statement once it is compiled, and keeps its columns.
	describing bool
	result     session.Result
	rows       rowGate
}

// run is the statement path: every statement of a client, a stored program or a worker takes it.
func run(ctx *sql.Context, st *session.Statement, out session.Sink) (session.Result, error) {
	return runFor(ctx, nil, st, out)
}

// runFor first authorizes the statement by an engine's accounts, unless that is nil.
func runFor(ctx *sql.Context, e *Engine, st *session.Statement, out session.Sink) (session.Result, error) {
	x := &execution{ctx: ctx, s: session.Of(ctx), statement: st, unauthorized: e, rows: rowGate{out: out}}
	err := x.run()
	if err == nil && x.rows.columns != nil {
		x.result.Rows, err = true, x.rows.finish()
	}
	return x.result, err
}

func (x *execution) run() (err error) {
	s := x.s
	if x.handler, err = x.statement.Handler(s.Services); err != nil {
		return err
	}
	if s.Inside == 0 {
		s.StampStatement()
		if s.Inherited = s.ConditionCount; !x.handler.Quiet {
			s.Previous, s.Diagnostics = s.Diagnostics, session.Diagnostics{}
		}
	}
	foundRows := s.FoundRows
	switch x.handler.Kind {
	case session.Query, session.Write:
		err = x.inTransaction()
	case session.Definition:
		err = x.define()
	case session.Control:
		if err = x.useNewestCatalog(); err == nil {
			err = x.compileAndRun()
		}
	case session.TransactionControl:
		if err = x.authorize(true); err == nil { // These need no privilege.
			err = x.compileAndRun()
		}
	}
	switch {
	case x.handler.Quiet || x.describing:
		s.FoundRows = foundRows
	case err != nil || x.rows.columns != nil || x.result.Rows:
		s.RowCount = -1
	default:
		s.RowCount = int64(x.result.Affected)
	}
	return err
}

// inTransaction runs the statement in the session's transaction. The outermost
// statement begins one if none is open, and ends it under autocommit or on a conflict.
func (x *execution) inTransaction() error {
	s := x.s
	if s.Inside > 0 {
		return x.atomically(x.compileAndRun)
	}
	next, implicit := s.Next, s.Txn == nil
	if implicit {
		begin(s, !s.Settings.Autocommit)
	}
	s.Txn.SetLockTimeout(s.Settings.LockWaitTimeout)
	err := x.atomically(x.attempt)
	switch {
	case implicit && (x.describing || s.Open && s.Txn.Untouched()):
		// As in MySQL, a statement that uses no table begins no transaction.
		rollback(s)
		s.Next = next
	case err == nil && !s.Open:
		err = commit(x.ctx, s)
	case err != nil && (!s.Open || endsTransaction(err)):
		rollback(s)
	}
	return err
}

func endsTransaction(err error) bool {
	return errors.Is(err, txn.ErrConflict) || errors.Is(err, txn.ErrDeadlock)
}

// atomically runs attempt under an undo mark, again if it meets a changed row.
func (x *execution) atomically(attempt func() error) error {
	s := x.s
	conditions, lastInsertID := s.Diagnostics, s.LastInsertID
	s.Inside++
	// The savepoints of a function or trigger end with the statement that ran it.
	savepoints := len(s.Savepoints)
	defer func() { s.Inside, s.Savepoints = s.Inside-1, s.Savepoints[:savepoints] }()
	return s.Txn.Statement(x.ctx, func() error {
		s.Diagnostics, s.LastInsertID, s.Savepoints = conditions, lastInsertID, s.Savepoints[:savepoints]
		if err := x.rows.restart(s.Txn); err != nil {
			return err
		}
		return attempt()
	})
}

// attempt runs an outermost statement once, under the definitions of its snapshot.
func (x *execution) attempt() (err error) {
	s := x.s
	newSnapshot := s.Txn.Snapshot() == 0
	if s.Catalog, err = s.Services.Catalogs.At(x.ctx, s.Txn.View()); err != nil {
		return err
	}
	if err := x.authorize(newSnapshot); err != nil {
		return err
	}
	compiledFor, snapshot := s.Catalog, s.Txn.Snapshot()
	err = x.compileAndRun()
	if err != nil && s.Catalog != s.Services.Catalogs.Newest() && (sqlerr.NoSuchTable.Is(err) || sqlerr.BadField.Is(err)) {
		// The name may be newer than the snapshot. If that cannot move, the error stands.
		_ = s.Txn.Refresh(x.ctx)
	}
	if s.Txn.Snapshot() == snapshot || endsTransaction(err) {
		return err
	}
	// A lock moved the snapshot, perhaps past DDL that the plan knows nothing of.
	now, loadErr := s.Services.Catalogs.At(x.ctx, s.Txn.View())
	switch {
	case loadErr != nil:
		return loadErr
	case now != compiledFor:
		return txn.ErrStale
	}
	return err
}

// define runs DDL: after committing, in a transaction of its own.
func (x *execution) define() error {
	s := x.s
	if s.Inside > 0 {
		return sqlerr.CommitInFunction.New()
	}
	if err := x.useNewestCatalog(); err != nil {
		return err
	}
	var compiled *session.Compiled
	if err := x.guarded(func() (err error) {
		compiled, err = s.Take(x.ctx, x.statement, x.handler)
		return err
	}); err != nil {
		return err
	}
	if s.ReadOnly || s.Txn == nil && s.Settings.ReadOnlyTransactions {
		return sqlerr.ReadOnlyTransaction.New()
	}
	err := s.RequireWritableServer()
	if err == nil {
		err = commit(x.ctx, s)
	}
	for attempts := 1; err == nil; attempts++ {
		if err = x.defineOnce(compiled); !endsTransaction(err) || attempts == maxDefinitionAttempts {
			break
		}
		err = nil
	}
	if err != nil {
		return err
	}
	// Loading the new version makes it the newest that other sessions know of.
	return loadNewestCatalog(x.ctx, s)
}

func (x *execution) defineOnce(plan session.Plan) error {
	s := x.s
	s.Txn = s.Services.DB.Begin(txn.Options{Owner: s.Owner, Background: s.Background})
	s.Txn.SetLockTimeout(s.Settings.MetadataLockTimeout)
	defer rollback(s)
	err := x.atomically(func() error {
		if err := s.Txn.Guard(x.ctx, catalog.DefinitionsGuardKey, txn.Shared); err != nil {
			return err
		}
		return x.guarded(func() (err error) {
			if s.Catalog, err = s.Services.Catalogs.At(x.ctx, s.Txn.View()); err == nil {
				x.result, err = plan.Run(x.ctx, &x.rows)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	return commit(x.ctx, s)
}

func (x *execution) compileAndRun() error {
	return x.guarded(func() error {
		compiled, err := x.s.Take(x.ctx, x.statement, x.handler)
		if err != nil {
			return err
		}
		if !x.describing {
			err = x.runPlan(compiled)
		} else if d, ok := compiled.Plan.(session.Describer); ok {
			x.rows.columns = d.Columns()
		}
		x.statement.Release(compiled)
		return err
	})
}

// runPlan finishes the plan's cleanups too, since the plan is shared again afterwards.
func (x *execution) runPlan(plan session.Plan) (err error) {
	defer x.s.EndRun(x.s.BeginRun())
	x.result, err = plan.Run(x.ctx, &x.rows)
	return err
}

// guarded turns a panic into the statement's error, and restores what a plan may have changed of the session.
func (x *execution) guarded(f func() error) (err error) {
	s := x.s
	pending, strict, inUse := s.BeginRun(), s.Strict, len(s.InUse)
	authority, params, frame := s.Authority, s.Params, s.Frame
	defer func() {
		if cause := recover(); cause != nil {
			s.Services.Log.WithField("connection", s.Client.ID).Errorf("a statement panicked: %v\n%s", cause, debug.Stack())
			s.Authority, s.Params, s.Frame = authority, params, frame
			err = sqlerr.Internal.New(cause)
		}
		s.EndRun(pending)
		s.Strict, s.InUse = strict, s.InUse[:inUse]
	}()
	s.Strict = false
	if err := x.ctx.Err(); err != nil {
		return err
	}
	return f()
}

// authorize saves a cluster's round trip if the statement has just read the newest catalog.
func (x *execution) authorize(caughtUp bool) (err error) {
	e, s := x.unauthorized, x.s
	if e == nil {
		return nil
	}
	if x.unauthorized = nil; !caughtUp {
		if err := e.catchUp(x.ctx); err != nil {
			return err
		}
	}
	authority, err := e.accounts.Authority(s.Client.Account, s.Roles)
	if err == nil {
		s.Authority = authority
	}
	return err
}

func (x *execution) useNewestCatalog() error {
	if err := loadNewestCatalog(x.ctx, x.s); err != nil {
		return err
	}
	return x.authorize(true)
}

// loadNewestCatalog serves statements that run outside a transaction.
func loadNewestCatalog(ctx *sql.Context, s *session.Session) (err error) {
	if s.Inside > 0 {
		return nil
	}
	t := s.Services.DB.Begin(txn.Options{ReadOnly: true})
	defer t.Rollback()
	newest, err := s.Services.Catalogs.At(ctx, t.View())
	if err == nil {
		s.Catalog = newest
	}
	return err
}
