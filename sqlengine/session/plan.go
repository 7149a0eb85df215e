package session

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/syntax"
)

// Kind says how the statement path treats a statement.
type Kind uint8

const (
	// Query runs in the session's transaction, maybe several times. Its plans are cached.
	Query Kind = iota
	// Write is a Query that changes rows.
	Write
	// Definition is compiled, commits the open transaction, and runs in one of its own.
	Definition
	// Control runs outside any transaction handling, and may run other statements. Its plans are not cached.
	Control
	// TransactionControl is Control that reads no definition.
	TransactionControl
)

// Handler compiles one family of statements.
type Handler struct {
	Kind    Kind
	Compile func(ctx *sql.Context, src Source) (Plan, error)
	// Quiet statements leave the warnings, ROW_COUNT() and FOUND_ROWS() as they were.
	Quiet bool
}

// Source is what a plan is compiled from.
type Source struct {
	Text string
	Mode syntax.Mode
	// Params are the types of the statement's placeholders.
	Params []sql.Type
	// Scope is nil outside stored programs.
	Scope Scope
}

// Scope resolves the variables of a stored program, which hide columns of the same name.
// Its expressions read Session.Frame.
type Scope interface {
	Resolve(qualifier, name string) (sql.Expression, bool)
}

// Plan is a compiled statement. One goroutine runs it at a time, but any session may:
// it takes from ctx whatever is not part of its PlanKey.
type Plan interface {
	Run(ctx *sql.Context, out Sink) (Result, error)
}

// Describer is a plan whose result columns are known before it runs.
type Describer interface {
	Columns() []Column
}

// PlanFunc makes a Plan of a function.
type PlanFunc func(ctx *sql.Context, out Sink) (Result, error)

// Run calls f.
func (f PlanFunc) Run(ctx *sql.Context, out Sink) (Result, error) { return f(ctx, out) }

// Sink receives result sets.
type Sink interface {
	// Columns starts a result set. The slice never changes afterwards.
	Columns([]Column) error
	// Row's argument is valid only during the call.
	Row(sql.Row) error
	// EndRows is called by the statement path, once the statement and its autocommit have succeeded.
	EndRows() error
}

// Column describes one column of a result.
type Column struct {
	Name, OrgName, Table, OrgTable, Database             string
	Type                                                 sql.Type
	Nullable, PrimaryKey, Unique, Indexed, AutoIncrement bool
	// Coercible marks a column made of literals, whose collation yields to a stored column's.
	Coercible bool
	// OutParameter marks the result set that returns the parameters of a prepared CALL.
	OutParameter bool
}

// Result is the outcome of a statement.
type Result struct {
	Affected, InsertID uint64
	Info               string
	// Rows is set by the statement path if the statement's own answer was a result set.
	Rows bool
}
