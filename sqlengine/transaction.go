package sqlengine

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

// begin starts a transaction, which outlives its first statement if open.
func begin(s *session.Session, open bool) {
	isolation, readOnly := s.Settings.Isolation, s.Settings.ReadOnlyTransactions
	if s.Next.Isolation != nil {
		isolation = *s.Next.Isolation
	}
	if s.Next.ReadOnly != nil {
		readOnly = *s.Next.ReadOnly
	}
	s.Txn = s.Services.DB.Begin(txn.Options{Isolation: isolation, Owner: s.Owner, Background: s.Background})
	s.Open, s.ReadOnly, s.Next = open, readOnly, session.Characteristics{}
}

// commit ends the transaction, if there is one, whether or not it succeeds.
func commit(ctx context.Context, s *session.Session) error {
	if s.Txn == nil {
		return nil
	}
	defer rollback(s)
	s.Txn.SetTwoPhase(s.Settings.TwoPhase)
	return s.Txn.Commit(ctx)
}

func rollback(s *session.Session) {
	if s.Txn != nil {
		s.Txn.Rollback()
		s.Txn, s.Open, s.ReadOnly, s.Savepoints = nil, false, false, nil
	}
}

// action is a statement that needs nothing but its session.
type action func(ctx *sql.Context, s *session.Session) error

func (a action) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	return session.Result{}, a(ctx, session.Of(ctx))
}

// outsideFunctions refuses a where ending the transaction would cut its caller in two.
func outsideFunctions(a action) action {
	return func(ctx *sql.Context, s *session.Session) error {
		if s.Inside > 0 {
			return sqlerr.CommitInFunction.New()
		}
		return a(ctx, s)
	}
}

// parsed reads a statement once, for all its runs.
func parsed(kind session.Kind, c *syntax.Cursor, parse func(*syntax.Reader) action) (session.Handler, bool) {
	r := syntax.NewReader(c.Rest(), c.Mode())
	plan := parse(r)
	err := r.Finish()
	return session.Handler{Kind: kind, Compile: func(*sql.Context, session.Source) (session.Plan, error) { return plan, err }}, true
}

func recognizeTransaction(c *syntax.Cursor) (session.Handler, bool) {
	switch {
	case c.At("BEGIN"), c.At("START", "TRANSACTION"):
		return parsed(session.TransactionControl, c, parseBegin)
	case c.At("COMMIT"), c.At("ROLLBACK"):
		return parsed(session.TransactionControl, c, parseEnd)
	case c.At("SAVEPOINT"):
		return parsed(session.TransactionControl, c, parseSavepoint)
	case c.At("RELEASE", "SAVEPOINT"):
		return parsed(session.TransactionControl, c, parseRelease)
	}
	return session.Handler{}, false
}

func parseBegin(r *syntax.Reader) action {
	var readOnly *bool
	consistent := false
	if r.Accept("BEGIN") {
		r.Accept("WORK")
	} else if r.Need("START", "TRANSACTION"); r.At("READ") || r.At("WITH") {
		r.List(func() {
			if r.Accept("WITH", "CONSISTENT", "SNAPSHOT") {
				consistent = true
			} else {
				readOnly = parseAccessMode(r)
			}
		})
	}
	return outsideFunctions(func(ctx *sql.Context, s *session.Session) error {
		if err := commit(ctx, s); err != nil {
			return err
		}
		s.UnlockTables()
		if readOnly != nil {
			s.Next.ReadOnly = readOnly
		}
		if begin(s, true); !consistent || s.Txn.Options().Isolation == txn.ReadCommitted {
			return nil
		}
		_, err := s.Txn.Pin(ctx)
		return err
	})
}

func parseAccessMode(r *syntax.Reader) (readOnly *bool) {
	r.Need("READ")
	return new(r.NeedAny("ONLY", "WRITE") == "ONLY")
}

func parseEnd(r *syntax.Reader) action {
	commits := r.NeedAny("COMMIT", "ROLLBACK") == "COMMIT"
	r.Accept("WORK")
	if !commits && r.Accept("TO") {
		r.Accept("SAVEPOINT")
		return rollbackTo(r.NeedName())
	}
	chain := !r.Accept("AND", "NO", "CHAIN") && r.Accept("AND", "CHAIN")
	release := !r.Accept("NO", "RELEASE") && !chain && r.Accept("RELEASE")
	return outsideFunctions(func(ctx *sql.Context, s *session.Session) error {
		var same session.Characteristics
		if chain && s.Txn != nil {
			same = session.Characteristics{Isolation: new(s.Txn.Options().Isolation), ReadOnly: new(s.ReadOnly)}
		}
		if !commits {
			rollback(s)
		} else if err := commit(ctx, s); err != nil {
			return err
		}
		if s.Next = same; chain {
			begin(s, true)
		}
		if release && s.Client.Disconnect != nil {
			s.Client.Disconnect()
		}
		return nil
	})
}

func parseSavepoint(r *syntax.Reader) action {
	r.Need("SAVEPOINT")
	name := r.NeedName()
	return func(_ *sql.Context, s *session.Session) error {
		if s.Txn == nil && s.Settings.Autocommit {
			return nil
		} else if s.Txn == nil {
			begin(s, true)
		}
		if i, err := findSavepoint(s, name); err == nil {
			s.Savepoints = slices.Delete(s.Savepoints, i, i+1)
		}
		s.Savepoints = append(s.Savepoints, session.Savepoint{Name: name, Mark: s.Txn.Mark(), Inside: s.Inside})
		return nil
	}
}

// findSavepoint sees only the savepoints of the running function or trigger, if there is one.
func findSavepoint(s *session.Session, name string) (int, error) {
	i := slices.IndexFunc(s.Savepoints, func(p session.Savepoint) bool { return p.Inside == s.Inside && strings.EqualFold(p.Name, name) })
	if i < 0 {
		return 0, sqlerr.DoesNotExist.New("SAVEPOINT", name)
	}
	return i, nil
}

func rollbackTo(name string) action {
	return func(_ *sql.Context, s *session.Session) error {
		i, err := findSavepoint(s, name)
		if err != nil {
			return err
		}
		s.Savepoints = s.Savepoints[:i+1]
		return s.Txn.RollbackTo(s.Savepoints[i].Mark)
	}
}

func parseRelease(r *syntax.Reader) action {
	r.Need("RELEASE", "SAVEPOINT")
	name := r.NeedName()
	return func(_ *sql.Context, s *session.Session) error {
		i, err := findSavepoint(s, name)
		if err == nil {
			s.Savepoints = s.Savepoints[:i]
		}
		return err
	}
}
