package sqlengine

import (
	"cmp"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// NewConnID reserves an id for a connection, which needs one before it logs in.
func (e *Engine) NewConnID() uint32 { return e.lastConnID.Add(1) }

func (e *Engine) register(c *Conn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.conns[c.ID()] = c
}

func (e *Engine) unregister(c *Conn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.conns[c.ID()] == c {
		delete(e.conns, c.ID())
	}
}

func (e *Engine) conn(id uint32) *Conn {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.conns[id]
}

func (e *Engine) processes() (list []session.Process) {
	e.mu.Lock()
	for _, c := range e.conns {
		c.mu.Lock()
		list = append(list, c.process)
		c.mu.Unlock()
	}
	e.mu.Unlock()
	for i := range list {
		list[i].Statement = access.Redact(list[i].Statement)
	}
	slices.SortFunc(list, func(a, b session.Process) int { return cmp.Compare(a.ID, b.ID) })
	return list
}

// Status returns the counters of SHOW STATUS.
func (e *Engine) Status() map[string]any {
	processes, running := e.processes(), 0
	for _, p := range processes {
		if p.Statement != "" {
			running++
		}
	}
	stats := e.services.DB.Stats()
	return map[string]any{
		"Uptime":                    int64(time.Since(e.services.Started).Seconds()),
		"Connections":               int64(e.lastConnID.Load()),
		"Threads_connected":         int64(len(processes)),
		"Threads_running":           int64(running),
		"Questions":                 e.questions.Load(),
		"Queries":                   e.questions.Load(),
		"Prepared_stmt_count":       e.prepared.Load(),
		"Created_tmp_files":         e.services.Queries.SpillFiles.Load(),
		"Percodb_cached_texts":      int64(e.cache.statements.Len()),
		"Percodb_commits":           stats.Commits,
		"Percodb_conflicts":         stats.Conflicts,
		"Percodb_deadlocks":         stats.Deadlocks,
		"Percodb_lock_waits":        stats.LockWaits,
		"Percodb_statement_retries": stats.Retries,
	}
}

func (e *Engine) recognizeConnection(c *syntax.Cursor) (session.Handler, bool) {
	switch {
	case c.At("USE"):
		return parsed(session.Control, c, parseUse)
	case c.At("KILL"):
		return session.Handler{Kind: session.Control, Compile: e.compileKill}, true
	case c.At("SHUTDOWN"):
		return parsed(session.Control, c, e.parseShutdown)
	}
	return session.Handler{}, false
}

func (e *Engine) compileKill(_ *sql.Context, src session.Source) (session.Plan, error) {
	r := syntax.NewReader(src.Text, src.Mode)
	r.Need("KILL")
	onlyQuery := r.AcceptAny("QUERY", "CONNECTION") == "QUERY"
	target := []assignment{{expression: "CAST((" + r.Until() + "\n) AS UNSIGNED)"}}
	values := e.newSetPlan(target, src)
	return action(func(ctx *sql.Context, s *session.Session) error {
		if err := values.evaluate(ctx); err != nil {
			return err
		}
		id, _ := target[0].value.(uint64)
		victim := e.conn(uint32(id))
		if victim == nil || uint64(victim.ID()) != id {
			return sqlerr.NoSuchThread.New(id)
		}
		if victim.client.User != s.Client.User && s.Authority.RequireDynamic("CONNECTION_ADMIN") != nil {
			return sqlerr.KillDenied.New(id)
		}
		if !onlyQuery && victim.client.Disconnect != nil {
			victim.client.Disconnect()
		}
		victim.Interrupt()
		return ctx.Err()
	}), r.Finish()
}

// shutdownDelay lets the answer to SHUTDOWN leave before its connection is closed.
const shutdownDelay = 100 * time.Millisecond

func (e *Engine) parseShutdown(r *syntax.Reader) action {
	r.Need("SHUTDOWN")
	return func(_ *sql.Context, s *session.Session) error {
		if err := s.Authority.Require(sql.PrivilegeType_Shutdown, "", "", ""); err != nil {
			return err
		}
		if e.onShutdown == nil {
			return sqlerr.Unsupported("SHUTDOWN of an embedded instance")
		}
		time.AfterFunc(shutdownDelay, e.onShutdown)
		return nil
	}
}

func parseUse(r *syntax.Reader) action {
	r.Need("USE")
	name := r.NeedName()
	return func(_ *sql.Context, s *session.Session) error {
		if !s.Authority.Sees(name, "", "") {
			account := s.Authority.Account()
			return sqlerr.DatabaseAccessDenied.New(account.User, account.Host, name)
		}
		_, exists := s.Catalog.Database(name)
		for _, t := range s.Services.SystemTables {
			if found, ok := s.Services.SystemTable(name, t.Name); !exists && ok {
				s.Database = found.Database
				return nil
			}
		}
		if !exists {
			return sqlerr.BadDatabase.New(name)
		}
		s.Database = name
		return nil
	}
}
