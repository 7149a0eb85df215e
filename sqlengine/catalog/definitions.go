package catalog

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
)

// Definitions are immutable once a Catalog holds them: DDL edits a copy.
// Expressions are kept as SQL text, and compiled by whoever evaluates them.
//
// The store keeps a definition as CBOR, under its field names and the numbers
// of the constants below: add to them, but never rename or renumber.

// Database is a named group of tables, views, routines and events.
type Database struct {
	Name      string
	Collation sql.CollationID
}

// Table defines a base or temporary table.
type Table struct {
	// ID stays the same through RENAME and ALTER. Rows are keyed by index ids.
	ID             uint64
	Database, Name string
	Columns        []*Column
	// Primary holds the rows. With no parts, they are keyed by a hidden row id.
	Primary     *Index
	Indexes     []*Index
	ForeignKeys []*ForeignKey
	Checks      []*Check
	// Triggers are in firing order.
	Triggers []*Trigger
	// Slots counts the fields of a stored record, dropped columns included.
	Slots int
	// Counter is the id of the AUTO_INCREMENT sequence. DDL that restarts the sequence takes a new one.
	Counter   uint64
	Collation sql.CollationID
	Comment   string
	Created   time.Time
	Temporary bool

	// Layout caches what package table derives from this definition.
	Layout atomic.Value `cbor:"-"`
}

// Column defines one column of a table.
type Column struct {
	Name     string
	Declared TypeSpec
	// Type is built from Declared.
	Type     sql.Type `cbor:"-"`
	Nullable bool
	// Slot is the column's position in a stored record. It is never reused
	// while the primary index keeps its id.
	Slot int
	// Fill is the stored form of the value that the column has in records
	// written before it was added. Nil means NULL.
	Fill []byte
	// Default is an expression, or empty for none. A literal is in the form
	// that SHOW CREATE TABLE prints, with a TIMESTAMP in UTC.
	Default     string
	DefaultKind DefaultKind
	OnUpdateNow bool
	// Generated is the expression of a generated column. Its value is stored
	// whether or not the column is declared Virtual.
	Generated     string
	Virtual       bool
	AutoIncrement bool
	// Invisible columns are left out of * and of an INSERT's implied list.
	Invisible bool
	// Hidden columns back functional index parts, and are never shown.
	Hidden  bool
	Comment string
}

// DefaultKind says how a column's default was written.
type DefaultKind uint8

// The kinds of default.
const (
	NoDefault DefaultKind = iota
	LiteralDefault
	NowDefault
	ExpressionDefault
)

// IndexKind says how an index is searched.
type IndexKind uint8

// The kinds of index. A spatial index is accepted and holds no entries.
const (
	Ordered IndexKind = iota
	Fulltext
	Spatial
)

// Index defines the primary index or a secondary one.
type Index struct {
	// ID prefixes the index's keys. It is unique in the store and never reused.
	ID        uint64
	Name      string
	Kind      IndexKind
	Parts     []Part
	Unique    bool
	Invisible bool
	// Implicit indexes were made for a foreign key, and give way to another
	// index that serves it.
	Implicit bool
	// Using is BTREE if the definition said so. It changes nothing.
	Using   string
	Comment string
}

// Part is one column of an index.
type Part struct {
	// Column is a position in Table.Columns.
	Column int
	// Prefix is the number of characters (bytes, if binary) indexed, or 0 for all.
	Prefix     int
	Descending bool
}

// Action is what a foreign key does when its parent row changes.
type Action uint8

// The referential actions.
const (
	NoAction Action = iota
	Restrict
	Cascade
	SetNull
	SetDefault
)

func (a Action) String() string {
	return [...]string{"NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"}[a]
}

// ForeignKey is kept with the child table. It names its parent, which need not
// exist while foreign_key_checks is off.
type ForeignKey struct {
	Name                        string
	Columns                     []string
	ParentDatabase, ParentTable string
	ParentColumns               []string
	OnDelete, OnUpdate          Action
}

// Reference is a foreign key seen from its parent.
type Reference struct {
	Child *Table
	Key   *ForeignKey
}

// Check is a CHECK constraint.
type Check struct {
	Name       string
	Expression string
	Enforced   bool
}

// Account names a user or role.
type Account struct{ User, Host string }

// Origin is the setting in which a view or stored program was defined, and in
// which its text is read again.
type Origin struct {
	Definer Account
	// Invoker is set for SQL SECURITY INVOKER.
	Invoker       bool
	SQLMode       string
	ClientCharset string
	Collation     sql.CollationID
	Created       time.Time
}

// Charset is ClientCharset, parsed.
func (o Origin) Charset() sql.CharacterSetID {
	if charset, err := sql.ParseCharacterSet(o.ClientCharset); err == nil && o.ClientCharset != "" {
		return charset
	}
	return sql.CharacterSet_utf8mb4
}

// Timing says when a trigger's body runs.
type Timing uint8

// The trigger timings.
const (
	Before Timing = iota
	After
	Async
)

// Change is a set of kinds of row change.
type Change uint8

// The kinds of row change.
const (
	Insert Change = 1 << iota
	Update
	Delete
)

// Trigger is kept with its table.
type Trigger struct {
	ID     uint64
	Name   string
	Timing Timing
	Events Change
	// UpdateOf limits an ASYNC trigger's UPDATE event to these columns.
	UpdateOf []string
	// Source names the pending work that a table's ASYNC triggers share.
	Source uint64
	Body   string
	Origin
}

// View is a stored query.
type View struct {
	Database, Name string
	// Columns name the columns of Select. ColumnsListed says that the
	// definition listed them after the view's name.
	Columns       []string
	ColumnsListed bool
	Select        string
	// DefaultDatabase resolves the unqualified table names in Select.
	DefaultDatabase string
	Algorithm       string
	// CheckOption is empty, LOCAL or CASCADED.
	CheckOption string
	// Updatable is what information_schema reports.
	Updatable bool
	Origin
}

// RoutineKind tells procedures from functions, whose names do not clash.
type RoutineKind uint8

// The kinds of routine.
const (
	Procedure RoutineKind = iota
	Function
)

func (k RoutineKind) String() string { return [...]string{"PROCEDURE", "FUNCTION"}[k] }

// Routine is a stored procedure or function.
type Routine struct {
	Kind           RoutineKind
	Database, Name string
	// ParameterText is the parameter list as written, without its parentheses.
	ParameterText string
	Parameters    []Parameter
	Returns       sql.Type `cbor:"-"`
	Body          string
	Deterministic bool
	DataAccess    string
	Comment       string
	Altered       time.Time
	Origin
}

// Parameter is one parameter of a routine.
type Parameter struct {
	Name    string
	Type    sql.Type `cbor:"-"`
	In, Out bool
}

// Event is a statement that runs on a schedule: once at Starts if Every is empty.
type Event struct {
	Database, Name string
	Body           string
	Every, Unit    string
	Starts, Ends   time.Time
	Preserve       bool
	Enabled        bool
	TimeZone       string
	Comment        string
	Altered        time.Time
	Origin
}

// Record is an opaque value that is versioned with the catalog.
type Record struct {
	Section, Name string
	Value         []byte
}

// Clone returns a copy for DDL to edit. It shares only its triggers with t.
func (t *Table) Clone() *Table {
	return &Table{
		ID: t.ID, Database: t.Database, Name: t.Name,
		Columns: cloneEach(t.Columns), Primary: t.Primary.clone(), Indexes: mapEach(t.Indexes, (*Index).clone),
		ForeignKeys: mapEach(t.ForeignKeys, (*ForeignKey).clone), Checks: cloneEach(t.Checks), Triggers: slices.Clone(t.Triggers),
		Slots: t.Slots, Counter: t.Counter, Collation: t.Collation, Comment: t.Comment, Created: t.Created, Temporary: t.Temporary,
	}
}

func (ix *Index) clone() *Index {
	clone := *ix
	clone.Parts = slices.Clone(ix.Parts)
	return &clone
}

func (fk *ForeignKey) clone() *ForeignKey {
	clone := *fk
	clone.Columns, clone.ParentColumns = slices.Clone(fk.Columns), slices.Clone(fk.ParentColumns)
	return &clone
}

func cloneEach[T any](items []*T) []*T {
	return mapEach(items, func(item *T) *T { return new(*item) })
}

func mapEach[T any](items []T, f func(T) T) []T {
	var mapped []T
	for _, item := range items {
		mapped = append(mapped, f(item))
	}
	return mapped
}

// AllIndexes returns the primary index, even one without parts, and then the others.
func (t *Table) AllIndexes() []*Index { return append([]*Index{t.Primary}, t.Indexes...) }

// Index returns the named index, or nil.
func (t *Table) Index(name string) *Index {
	for _, ix := range t.AllIndexes() {
		if len(ix.Parts) > 0 && strings.EqualFold(ix.Name, name) {
			return ix
		}
	}
	return nil
}

// ColumnIndex returns the position of the named column, or -1.
func (t *Table) ColumnIndex(name string) int {
	for i, c := range t.Columns {
		if strings.EqualFold(c.Name, name) {
			return i
		}
	}
	return -1
}

// AutoIncrementColumn returns the position of the AUTO_INCREMENT column, or -1.
func (t *Table) AutoIncrementColumn() int {
	return slices.IndexFunc(t.Columns, func(c *Column) bool { return c.AutoIncrement })
}

// Observed reports whether the table has an ASYNC trigger.
func (t *Table) Observed() bool {
	for _, trigger := range t.Triggers {
		if trigger.Timing == Async {
			return true
		}
	}
	return false
}
