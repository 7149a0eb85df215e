// Package bind turns the syntax of a query into a typed tree whose names are
// resolved. It decides what a query means, and nothing about how it runs.
//
// Every value that a query holds while it runs has one slot in a flat frame: a
// table's columns, an aggregate's result, a block's outputs. A bound expression
// reads the frame and nothing else, so a correlated subquery needs no arguments.
//
// Package corrections builds each scalar expression, over operands that are
// already bound. go-mysql-server's planbuilder has no part in this: it identifies
// columns by their lower-cased spelling, and so reads the wrong ones (see
// stock_test.go). Binding never changes the syntax tree.
package bind

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/sets"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/session"
)

// Slots is a set of frame slots. Copies share storage: Copy before changing one.
type Slots = sets.FastIntSet

// SlotRange returns the n slots that begin at first.
func SlotRange(first, n int) Slots {
	var slots Slots
	for i := range n {
		slots.Add(first + i)
	}
	return slots
}

// Block is one SELECT. Its fields are in the order in which they apply.
type Block struct {
	// Number is the block's id in EXPLAIN.
	Number int
	From   Join
	// Straight keeps the tables in the order written.
	Straight bool

	// GroupPins and RowPins evaluate a volatile output once, before grouping or
	// after it, for the clauses that name it.
	GroupPins  []Assignment
	Grouped    bool
	GroupBy    []*Expr
	Rollup     *Rollup
	Aggregates []*Aggregate
	RowPins    []Assignment
	Having     []*Expr
	Windows    []*Window

	// Outputs go to frame[First:First+len(Outputs)].
	Outputs []Output
	First   int

	Distinct      bool
	OrderBy       []Order
	Limit, Offset *Expr
	CountsAllRows bool

	// Owned are the slots that the block fills, and Outer those that it reads
	// from the blocks around it.
	Owned, Outer Slots
	// Volatile blocks may answer differently when run twice over the same values.
	Volatile bool

	aggregateSlots, windowSlots Slots
	// inherited is the order of a merged derived table, kept if there is no other.
	inherited []Order
}

// Output is one column of a block's result.
type Output struct {
	Expr   *Expr
	Column session.Column
}

// Order is one sort key.
type Order struct {
	Expr       *Expr
	Descending bool
}

// Assignment evaluates an expression into a slot.
type Assignment struct {
	Slot int
	Expr *Expr
}

// Join is an inner join of its members, in any order, under all its conditions.
type Join struct {
	Members    []*Relation
	Conditions []*Expr
}

// Relation is a source of rows in a FROM clause.
type Relation struct {
	Alias  string
	Source Source
	// Its columns are frame[First:First+Width].
	First, Width int
	// Slots are all that it fills.
	Slots Slots
	// Needs are the slots that must be filled before it is read.
	Needs Slots
	// Follows are slots of the relations that STRAIGHT_JOIN puts before it.
	Follows Slots
	// keys are the sets of its slots that determine a row.
	keys []Slots
}

// Source is *Table, *SystemTable, *Optional, *Derived, *SetOperation,
// *Recursion, *WorkingTable, *Values or *JSONTable.
type Source interface{ source() }

// Table reads a stored table.
type Table struct {
	Definition *catalog.Table
	// KeySlot receives the row's store key, for a lock or a write.
	KeySlot int
	// Indexes are those that hints leave usable, the primary one included.
	Indexes []*catalog.Index
	// Forced makes a table scan the last resort.
	Forced bool
	AsOf   *AsOf
	Lock   *Lock

	// layers are the table and then the views through which it was merged.
	layers []*namedTable
}

// Lock is a locking clause.
type Lock struct {
	Shared, NoWait, SkipLocked bool
}

// SystemTable reads a virtual table.
type SystemTable struct{ Definition *session.SystemTable }

// Optional is the inner side of an outer join, with the ON clause among its
// conditions. Where it has no row it gives one of NULLs.
type Optional struct{ Join }

// Derived reads a block that was not merged into the one around it. The
// references to one common table expression share a Derived.
type Derived struct {
	Block      *Block
	References int
	// common is set for a common table expression, which may gain references.
	common bool
}

// SetKind is a set operator.
type SetKind uint8

// The set operators.
const (
	Union SetKind = iota
	Intersect
	Except
)

// SetOperation combines its inputs from left to right.
type SetOperation struct {
	Inputs []SetInput
	Types  []sql.Type
}

// SetInput is an operand, with the operator that joins it to those before it.
type SetInput struct {
	Kind  SetKind
	All   bool
	Block *Block
	// Values are the block's outputs as the operation's types.
	Values []sql.Expression
}

// Recursion is a recursive common table expression.
type Recursion struct {
	Anchors, Steps []SetInput
	Distinct       bool
	Types          []sql.Type
	// Round is a slot that changes with each round, so that whatever reads the
	// working table depends on it.
	Round int
}

// WorkingTable reads the rows that a recursion's last round made.
type WorkingTable struct{ Recursion *Recursion }

// Values is a table value constructor.
type Values struct{ Rows [][]sql.Expression }

func (*Table) source()        {}
func (*SystemTable) source()  {}
func (*Optional) source()     {}
func (*Derived) source()      {}
func (*SetOperation) source() {}
func (*Recursion) source()    {}
func (*WorkingTable) source() {}
func (*Values) source()       {}
func (*JSONTable) source()    {}

// Rollup holds the slots of GROUP BY ... WITH ROLLUP.
type Rollup struct {
	// First begins the values of the grouping expressions, NULL where rolled up.
	First int
	// Level holds how many of them are not rolled up, as an int64.
	Level int
}

// Aggregate is one aggregate call, whose result goes to Slot.
type Aggregate struct {
	Slot     int
	Name     string
	Args     []*Expr
	Distinct bool
	// Function is nil for GROUP_CONCAT, which has the fields below.
	Function  corrections.Aggregation
	OrderBy   []Order
	Separator string

	Result *Expr
	// inputs are the arguments and the sort keys.
	inputs []*Expr
}

// Reads returns the slots that the aggregate's inputs read.
func (a *Aggregate) Reads() Slots { return Reads(a.inputs...) }

// Each calls visit for every relation of the join, those of outer joins included.
func (j *Join) Each(visit func(*Relation)) {
	for _, member := range j.Members {
		if optional, ok := member.Source.(*Optional); ok {
			optional.Each(visit)
		} else {
			visit(member)
		}
	}
}

// Slots returns the slots that the join fills.
func (j *Join) Slots() Slots {
	var slots Slots
	for _, member := range j.Members {
		slots.UnionWith(member.Slots)
	}
	return slots
}

// Reads returns the slots that the join's conditions and lateral members read.
func (j *Join) Reads() Slots {
	reads := Reads(j.Conditions...)
	for _, member := range j.Members {
		reads.UnionWith(member.Needs)
		if optional, ok := member.Source.(*Optional); ok {
			reads.UnionWith(optional.Reads())
		}
	}
	return reads
}

// Volatile reports whether the join may answer differently when run again.
func (j *Join) Volatile() bool {
	for _, member := range j.Members {
		if member.Volatile() {
			return true
		}
	}
	return anyVolatile(j.Conditions)
}

// Volatile reports whether the relation may give other rows when read again.
// An uncorrelated derived table is computed once, so it does not.
func (r *Relation) Volatile() bool {
	switch source := r.Source.(type) {
	case *Optional:
		return source.Volatile()
	case *Derived:
		return source.Block.Volatile && !r.Needs.Empty()
	}
	return false
}

// OutputExprs returns the expressions of the select list.
func (b *Block) OutputExprs() []*Expr {
	exprs := make([]*Expr, len(b.Outputs))
	for i, output := range b.Outputs {
		exprs[i] = output.Expr
	}
	return exprs
}

// OrderExprs returns the expressions of sort keys.
func OrderExprs(order []Order) []*Expr {
	exprs := make([]*Expr, len(order))
	for i, key := range order {
		exprs[i] = key.Expr
	}
	return exprs
}

// GroupInputs returns the expressions that grouping evaluates for each row.
func (b *Block) GroupInputs() []*Expr {
	exprs := append([]*Expr(nil), b.GroupBy...)
	for _, pin := range b.GroupPins {
		exprs = append(exprs, pin.Expr)
	}
	for _, aggregate := range b.Aggregates {
		exprs = append(exprs, aggregate.inputs...)
	}
	return exprs
}

// ResultInputs returns the expressions that are evaluated after grouping.
func (b *Block) ResultInputs() []*Expr {
	exprs := append(append(b.OutputExprs(), b.Having...), OrderExprs(b.OrderBy)...)
	for _, pin := range b.RowPins {
		exprs = append(exprs, pin.Expr)
	}
	for _, window := range b.Windows {
		exprs = append(exprs, window.Inputs()...)
	}
	return exprs
}

// Plain reports whether each row of FROM gives exactly one row of the result.
func (b *Block) Plain() bool {
	return !b.Grouped && !b.Distinct && b.Limit == nil && len(b.Windows)+len(b.Having)+len(b.RowPins) == 0
}

// seal records what the finished block needs from outside.
func (b *Block) seal() {
	exprs := append(b.GroupInputs(), b.ResultInputs()...)
	b.Outer = Reads(exprs...)
	b.Outer.UnionWith(b.From.Reads())
	b.Outer.DifferenceWith(b.Owned)
	b.Volatile = anyVolatile(exprs) || b.From.Volatile()
}
