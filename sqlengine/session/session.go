// Package session holds the state that statements run in, and the contract
// between the statement path and the packages that compile statements.
//
// A Session belongs to one goroutine. Plans find it with Of, and keep nothing of it between runs.
package session

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/txn"
)

// Client describes who is connected.
type Client struct {
	ID uint32
	// Account is the one that the login matched.
	Account catalog.Account
	// User and Host are as the client gave and reached us; Address adds the port.
	User, Host, Address   string
	Collation             sql.CollationID
	TLSCipher, TLSVersion string
	// Program and Library are what the client calls itself and its connector, if anything.
	Program, Library string
	// FoundRows makes UPDATE count the rows that it matched.
	FoundRows bool
	// LocalFile fetches a file from the client, for LOAD DATA LOCAL. It is nil if the client refuses to.
	LocalFile func(name string) (io.ReadCloser, error)
	// Disconnect ends the connection, from any goroutine, without waiting.
	Disconnect func()
}

// Session is the state of one connection or background worker.
type Session struct {
	Services  *Services
	Client    Client
	Authority Authority
	// Roles are those made active by SET ROLE, or nil for the account's default ones.
	Roles    []catalog.Account
	Database string
	Settings Settings
	Transaction
	Diagnostics
	// Previous holds the conditions of the statement before.
	Previous Diagnostics

	// Catalog is as of the running statement's snapshot.
	Catalog *catalog.Catalog
	// Params are the running statement's parameters.
	Params []any
	// Tuples, if not nil, are the values of a client's INSERT, row after row. They stand for the one row of NULLs in its text.
	Tuples []any
	// ParamVariables names the user variables that they came from, under EXECUTE.
	ParamVariables []string
	// Frame holds the variables of the running stored program.
	Frame any
	// Now is when the running statement began. Inside a function or trigger, that is its caller.
	Now time.Time
	// RunID differs between any two runs of a plan in one engine.
	RunID uint64
	// Strict is set while a write runs that takes warnings about values for errors.
	Strict bool
	// ComputedBytes bounds what the running statements' expressions hold at once.
	ComputedBytes int
	// Inside counts the statements that are running in the transaction: over one within a function or trigger.
	Inside int
	// InUse lists the ids of the tables that the running statements read or write.
	InUse []uint64

	LastInsertID uint64
	// InsertIDSet is set by LAST_INSERT_ID(n), whose argument the statement then reports.
	InsertIDSet bool
	RowCount    int64
	FoundRows   uint64

	ctx              *sql.Context
	defaults         variableValues
	variables        variableValues
	kept             int
	userVariables    map[string]userVariable
	temporaries      map[relationName]*catalog.Table
	temporaryVersion uint64
	planOnce         bool
	cleanups         []func()
	lastRunID        uint64
	// outerRuns holds the ids of the runs around the current one.
	outerRuns []uint64
}

// runIDs gives each session a range of 2^runBits run ids.
var runIDs atomic.Uint64

const runBits = 32

// New returns a session whose variables have their global values.
func New(services *Services, client Client) *Session {
	s := &Session{Services: services, Client: client, Catalog: services.Catalogs.Newest(), RowCount: -1}
	s.Owner = services.DB.NewOwner(uint64(client.ID))
	s.RunID = runIDs.Add(1) << runBits
	s.lastRunID = s.RunID
	s.ctx = sql.NewContext(context.Background(), sql.WithSession(&bridge{s: s}))
	s.defaults, s.Settings = services.Globals.forSession()
	return s
}

// Of returns the session that a context belongs to.
func Of(ctx *sql.Context) *Session { return ctx.Session.(*bridge).s }

// Context returns the session's context. Its owner sets the inner Context, which cancels statements.
func (s *Session) Context() *sql.Context { return s.ctx }

// Run sends a statement down the statement path, with the session's Params. A nil out discards rows.
func (s *Session) Run(ctx *sql.Context, st *Statement, out Sink) (Result, error) {
	return s.Services.Run(ctx, st, out)
}

// StampStatement sets the time of a statement that begins.
func (s *Session) StampStatement() {
	if s.Now = s.Settings.Timestamp; s.Now.IsZero() {
		s.Now = time.Now()
	}
}

// AfterStatement calls f when the running statement ends, however it does.
func (s *Session) AfterStatement(f func()) { s.cleanups = append(s.cleanups, f) }

// BeginRun starts a run of a plan, and returns what EndRun needs.
func (s *Session) BeginRun() (pending int) {
	s.lastRunID++
	s.outerRuns, s.RunID = append(s.outerRuns, s.RunID), s.lastRunID
	return len(s.cleanups)
}

// EndRun calls what the run gave to AfterStatement, and returns to the run around it.
func (s *Session) EndRun(pending int) {
	for last := len(s.cleanups) - 1; last >= pending; last-- {
		f := s.cleanups[last]
		s.cleanups[last], s.cleanups = nil, s.cleanups[:last]
		f()
	}
	last := len(s.outerRuns) - 1
	if s.RunID, s.outerRuns = s.outerRuns[last], s.outerRuns[:last]; last == 0 {
		s.lastRunID++
		s.RunID = s.lastRunID
	}
}

// Transaction is a session's transaction state.
type Transaction struct {
	// Txn is nil between transactions.
	Txn *txn.Txn
	// Open is set while the transaction outlives its statements.
	Open bool
	// ReadOnly is the transaction's access mode. Temporary tables can be written all the same.
	ReadOnly bool
	// Next overrides the variables for the next transaction.
	Next       Characteristics
	Savepoints []Savepoint
	// Owner holds the locks that outlive transactions.
	Owner *txn.Owner
	// LockedTables maps the guard keys held by LOCK TABLES to whether they are locked for writing.
	LockedTables map[string]bool
	// ReadLocked has the guard keys held by FLUSH TABLES WITH READ LOCK.
	ReadLocked map[string]bool
	// LockedNames are those that LOCK TABLES gave.
	LockedNames []TableUse
	// NamedLocks counts the GET_LOCK calls not yet released.
	NamedLocks map[string]int
	// Background transactions lose deadlocks with clients.
	Background bool
}

// Characteristics are what SET TRANSACTION and START TRANSACTION may specify.
type Characteristics struct {
	Isolation *txn.Isolation
	ReadOnly  *bool
}

// Savepoint is a named point in a transaction.
type Savepoint struct {
	Name string
	Mark txn.Mark
	// Inside is the session's when the savepoint was set.
	Inside int
}
