package session

import (
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/sirupsen/logrus"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

// Services is what the sessions of one engine share, and their way to the layers above this one.
type Services struct {
	DB        *txn.DB
	Catalogs  *catalog.Cache
	Globals   *Globals
	Log       logrus.FieldLogger
	Started   time.Time
	Queries   Queries
	Observers Observers
	// Programs holds the parsed forms of stored programs, for package program.
	Programs *lru.Cache[any, any]
	// SystemTables never changes once the engine is open.
	SystemTables []*SystemTable
	// Functions are built-in functions that need the upper layers, by lower-case name.
	Functions map[string]Function

	// Recognize finds the handler of a statement.
	Recognize func(text string, mode syntax.Mode) (Handler, error)
	// Run is the statement path.
	Run func(ctx *sql.Context, st *Statement, out Sink) (Result, error)
	// Background returns a session of no client, with no authority yet, and what closes it.
	Background func() (s *Session, closeSession func())
	// StoredFunction compiles a call of a stored function.
	StoredFunction func(ctx *sql.Context, db, name string, args []sql.Expression) (call sql.Expression, found bool, err error)
	// Definer returns the authority under which an account's views and programs run.
	Definer func(ctx *sql.Context, account catalog.Account) (Authority, error)
	// Processes lists the open sessions.
	Processes func() []Process
	// Status returns the server's status counters, as SHOW STATUS names them.
	Status func() map[string]any

	temporaryVersions atomic.Uint64
}

// Queries accounts for the working memory of all running queries.
type Queries struct {
	Memory     atomic.Int64
	SpillFiles atomic.Int64
	TempDir    string
	// RequireRoom, if set, fails when a directory's disk is nearly full.
	RequireRoom func(dir string) error
}

// Function is a built-in function with side effects. Its arguments and result may be nil.
type Function struct {
	MinArgs, MaxArgs int
	Type             sql.Type
	// Call receives the arguments as text.
	Call func(ctx *sql.Context, args []*string) (any, error)
}

// SystemTable is a read-only table whose rows are computed.
type SystemTable struct {
	Database, Name string
	Columns        []Column
	// Rows emits the rows that the session may see. It may leave out those that differ
	// from equal, which maps positions of columns to the values that the query wants there.
	Rows func(ctx *sql.Context, equal map[int]any, emit func(sql.Row) error) error
}

// Authority is what an account may do. It never changes, and is comparable: plans are keyed on it.
type Authority interface {
	Account() catalog.Account
	// Require returns MySQL's denial unless the privilege is held on the object.
	// Trailing names are empty for a table, a database or the server.
	Require(privilege sql.PrivilegeType, db, table, column string) error
	// RequireRoutine is Require for a procedure or function.
	RequireRoutine(privilege sql.PrivilegeType, kind catalog.RoutineKind, db, name string) error
	// RequireDynamic requires SUPER or a dynamic privilege, such as SYSTEM_VARIABLES_ADMIN.
	RequireDynamic(name string) error
	// Sees reports whether any privilege is held on or within a database, table or column.
	Sees(db, table, column string) bool
}

// AnyColumn, as the column of Require, is satisfied by the privilege on any one column.
const AnyColumn = "\x00"

// Process is a session as the process list shows it.
type Process struct {
	ID                      uint32
	User, Address, Database string
	// Statement is empty for an idle session, and holds no password.
	Statement string
	Since     time.Time
}
