// Package sqlengine runs SQL over transactions.
//
// Every statement, whether of a client, a stored program or a worker, goes down
// one path (path.go), which owns the transaction state, the undo mark, retries
// and recovery from panics. What a statement means lives in the sub-packages.
package sqlengine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/sirupsen/logrus"

	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/async"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/ddl"
	"github.com/percodb/percodb/sqlengine/program"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/show"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

// Version is what clients are told of the server's version.
const Version = session.Version

// Options configures an Engine.
type Options struct {
	// RootPassword is root's in a new store.
	RootPassword string
	// Variables are the start-up values of global variables, read-only ones included.
	Variables map[string]any
	// TempDir holds what queries spill. The default is the system's.
	TempDir string
	// RequireRoom, if set, stops their spilling when that directory's disk is nearly full.
	RequireRoom func(dir string) error
	Log         logrus.FieldLogger
	// OnStatement, if set, is called after each statement of a client, on its goroutine.
	OnStatement func(s *session.Session, text string, took time.Duration, err error)
	// OnShutdown, if set, is called from a goroutine of its own for the statement SHUTDOWN.
	OnShutdown func()
}

// Engine serves SQL from one transactional store. It is safe for concurrent use.
type Engine struct {
	services    session.Services
	accounts    *access.Accounts
	triggers    *async.Triggers
	cache       planCache
	onStatement func(*session.Session, string, time.Duration, error)
	onShutdown  func()
	// quietQuery evaluates the expressions of other statements.
	quietQuery session.Handler

	// ctx ends with the engine, and with it every statement.
	ctx        context.Context
	stop       context.CancelFunc
	stopEvents func()
	following  sync.WaitGroup

	lastConnID atomic.Uint32
	questions  atomic.Int64
	prepared   atomic.Int64

	mu    sync.Mutex // Guards conns.
	conns map[uint32]*Conn
}

// Open starts an engine. The store stays the caller's to close, after the engine.
func Open(db *txn.DB, opts Options) (e *Engine, err error) {
	if opts.Log == nil {
		opts.Log = logrus.StandardLogger()
	}
	e = &Engine{conns: map[uint32]*Conn{}, onStatement: opts.OnStatement, onShutdown: opts.OnShutdown}
	e.ctx, e.stop = context.WithCancel(context.Background())
	if e.cache, err = newPlanCache(); err != nil {
		return nil, err
	}
	e.assemble(db, opts)
	if e.services.Programs, err = lru.New[any, any](cachedPrograms); err != nil {
		return nil, err
	}
	if e.accounts, err = access.Open(e.ctx, db, e.services.Catalogs, opts.RootPassword); err != nil {
		return nil, err
	}
	e.services.Definer = e.accounts.Definer
	if err := e.configure(opts.Variables); err != nil {
		return nil, err
	}
	if err := ddl.DropOrphans(e.ctx, db); err != nil {
		return nil, err
	}
	if e.triggers, err = async.Open(&e.services); err != nil {
		return nil, err
	}
	e.following.Go(e.followCluster)
	e.stopEvents = program.StartEvents(&e.services)
	return e, nil
}

func (e *Engine) assemble(db *txn.DB, opts Options) {
	e.services = session.Services{
		DB: db, Catalogs: catalog.NewCache(), Globals: session.NewGlobals(), Log: opts.Log, Started: time.Now(),
		SystemTables:   slices.Concat(access.SystemTables(), show.SystemTables(), transactionTables()),
		Functions:      maps.Clone(namedLockFunctions),
		Recognize:      e.recognize,
		Run:            run,
		Background:     e.background,
		StoredFunction: program.StoredFunction,
		Processes:      e.processes,
		Status:         e.Status,
	}
	e.services.Queries.TempDir, e.services.Queries.RequireRoom = opts.TempDir, opts.RequireRoom
	e.services.Functions["current_role"] = session.Function{Type: types.LongText, Call: access.CurrentRole}
	e.services.Functions["load_file"] = loadFileFunction
	e.quietQuery, _ = e.recognize("SELECT", syntax.Mode{})
	e.quietQuery.Quiet = true
}

func (e *Engine) configure(variables map[string]any) error {
	globals := e.services.Globals
	for name, v := range variables {
		if err := globals.Set(name, v); err != nil {
			return err
		}
	}
	return globals.Watch("percodb_gc_life_time", func(seconds any) error {
		e.services.DB.SetGCLifeTime(time.Duration(seconds.(int64)) * time.Second)
		return nil
	})
}

// Close stops running statements and background work.
func (e *Engine) Close() error {
	e.triggers.Close()
	e.stop()
	e.stopEvents()
	e.following.Wait()
	return nil
}

// Services is what the sessions share, for monitoring.
func (e *Engine) Services() *session.Services { return &e.services }

// Accounts checks logins.
func (e *Engine) Accounts() *access.Accounts { return e.accounts }

// Triggers returns the ASYNC triggers, for their status.
func (e *Engine) Triggers() *async.Triggers { return e.triggers }

// Global returns the value of a global variable that exists.
func (e *Engine) Global(name string) any { return e.services.Globals.Get(name) }

func (e *Engine) background() (*session.Session, func()) {
	s := session.New(&e.services, Client{ID: e.NewConnID()})
	s.Background, s.Context().Context = true, e.ctx
	return s, func() { e.closeSession(s) }
}

func (e *Engine) closeSession(s *session.Session) {
	rollback(s)
	if err := ddl.DropTemporaries(s); err != nil {
		e.services.Log.WithError(err).Warn("temporary tables are left until the next start")
	}
	s.UnlockTables()
	s.Owner.UnlockAll()
}
