// Package query compiles and runs everything from a SELECT's syntax to its rows,
// and the expressions and row selections of other statements.
//
// Package bind resolves names and types, package plan chooses indexes and joins,
// and package exec holds the operators. What this package returns is used by one
// goroutine at a time, and may be run again and again, by any session that would
// have compiled the same. Each run reads through one view of the transaction,
// taken when it begins, so it never meets its own statement's writes.
package query

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/query/plan"
	"github.com/percodb/percodb/sqlengine/session"
)

// program is a bound statement with the plan that it has at present. It is
// planned when it first runs, and again when its tables have changed in size.
type program struct {
	bind.Statement
	// block is nil for expressions on their own.
	block *bind.Block
	keep  bind.Slots
	// emit takes each row of the block.
	emit exec.Step
	// meters is nil unless the operators are to be measured.
	meters exec.Meters

	run     *exec.Run
	start   exec.Step
	sizes   plan.Sizes
	planned bool
}

// begin starts a run, which the caller must end.
func (p *program) begin(ctx *sql.Context) error {
	if p.planned {
		p.run.Begin(ctx)
		outdated, err := p.sizes.Outdated(p.run)
		if err != nil || !outdated {
			return err
		}
		p.run.End()
	}
	_, _, err := p.plan(ctx)
	return err
}

// plan makes a new plan, and begins its first run.
func (p *program) plan(ctx *sql.Context) (planner *plan.Planner, root exec.Node, err error) {
	p.run, p.planned = &exec.Run{Frame: make(sql.Row, p.Slots), Meters: p.meters}, false
	if p.run.Begin(ctx); p.Refusal != nil {
		return nil, nil, p.Refusal
	}
	planner = plan.New(p.run)
	if p.block != nil {
		if root, err = planner.Root(p.block, p.keep); err != nil {
			return nil, nil, err
		}
		if len(p.Locked) > 0 && len(p.block.Outputs) > 0 {
			// Taking a lock may start the statement again, so no row leaves before the last.
			slots := bind.SlotRange(p.block.First, len(p.block.Outputs)).Ordered()
			root = &exec.Replay{Source: &exec.Materialized{Input: root, Slots: slots}, Slots: slots}
		}
		p.start = p.run.Attach(root, p.emit)
	}
	if err := planner.Expressions(&p.Statement); err != nil {
		return nil, nil, err
	}
	p.sizes, p.planned = planner.Sizes, true
	return planner, root, nil
}

// guard keeps DDL off the tables whose rows the statement locks.
func (p *program) guard(ctx *sql.Context) error {
	s := session.Of(ctx)
	if err := s.RequireLocked(p.Named...); err != nil {
		return err
	}
	// No function or trigger may change what the statement reads.
	for _, def := range p.Stored {
		s.InUse = append(s.InUse, def.ID)
	}
	if err := s.AwaitTables(ctx, p.Stored); err != nil {
		return err
	}
	for _, locked := range p.Locked {
		if err := s.GuardTable(ctx, locked.Definition, !locked.Lock.Shared); err != nil {
			return err
		}
	}
	return nil
}

// each runs the block.
func (p *program) each(ctx *sql.Context) error {
	if err := p.guard(ctx); err != nil {
		return err
	}
	defer p.end()
	if err := p.begin(ctx); err != nil {
		return err
	}
	return p.start()
}

func (p *program) end() {
	if p.run != nil {
		p.run.End()
	}
}

// Query is a compiled query.
type Query struct {
	program
	columns []session.Column
	visit   func(sql.Row) error
}

// Compile binds a query, and checks the privileges that it needs.
func Compile(ctx *sql.Context, node ast.SelectStatement, src session.Source) (*Query, error) {
	binder := bind.New(ctx, src)
	block, err := binder.Query(node)
	if err != nil && binder.Refusal != nil {
		// Without the time of AS OF, it is not known which names exist.
		block = &bind.Block{}
	} else if err != nil {
		return nil, err
	}
	q := &Query{program: program{Statement: binder.Statement, block: block}, columns: block.Columns()}
	first, end := block.First, block.First+len(block.Outputs)
	q.emit = func() error { return q.visit(q.run.Frame[first:end:end]) }
	return q, nil
}

// Columns describes the query's result.
func (q *Query) Columns() []session.Column { return q.columns }

// Each runs the query. A row is valid only during the call of visit.
func (q *Query) Each(ctx *sql.Context, visit func(sql.Row) error) error {
	q.visit = visit
	err := q.each(ctx)
	q.visit = nil
	return err
}

// The parts of an UPDATE or DELETE.
type (
	// Change is what selects its rows.
	Change = bind.Change
	// Target is a table that it changes.
	Target = bind.Target
	// ColumnRef is a column that it assigns.
	ColumnRef = bind.ColumnRef
)

// Selection is the compiled rows of an UPDATE or DELETE.
type Selection struct {
	bind.Changes
	program
	visit func(sql.Row) error
}

// CompileChange binds the rows of an UPDATE or DELETE. It checks the privileges
// to read what it reads and to change its targets, through any views.
func CompileChange(ctx *sql.Context, change Change, src session.Source) (*Selection, error) {
	binder := bind.New(ctx, src)
	block, changes, keep, err := binder.Change(change)
	if err != nil {
		return nil, err
	}
	s := &Selection{Changes: changes, program: program{Statement: binder.Statement, block: block, keep: keep}}
	s.emit = func() error { return s.visit(s.run.Frame) }
	return s, nil
}

// Each visits the frame of each selected row, and takes no lock on it. Values
// and Checks can be evaluated only during the call of visit.
func (s *Selection) Each(ctx *sql.Context, visit func(frame sql.Row) error) error {
	s.visit = visit
	err := s.each(ctx)
	s.visit = nil
	return err
}
