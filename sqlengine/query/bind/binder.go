package bind

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// Limits on one statement, with its views and common table expressions written out.
const (
	maxJoinedTables = 256
	maxColumns      = 4096
	maxDepth        = 2 * syntax.MaxDepth
	maxViewDepth    = 64
	// maxExpansion bounds the work of writing out views and common table
	// expressions, which can double with each layer.
	maxExpansion = 1 << 20
	maxSlots     = 1 << 21
)

// Statement is what binding gathers from all blocks of a statement.
type Statement struct {
	// Slots is the size of the frame.
	Slots      int
	Subqueries []*Subquery
	Matches    []*Match
	// Stored are the definitions of all the stored tables that it reads.
	Stored []*catalog.Table
	// Named are the tables and views that its own text names.
	Named []session.TableUse
	// Locked are the tables under a locking clause.
	Locked []*Table
	// Transient means that the binding holds only for this run: it took the type
	// of a user variable, or the definitions of some past time.
	Transient bool
	// Refusal, if set, means that the statement can be described but not run.
	Refusal error
	// ViewsAreOpaque means that the session may not see what a view reads.
	ViewsAreOpaque bool
}

// Binder binds one statement.
type Binder struct {
	Statement
	setting
	ctx     *sql.Context
	session *session.Session

	blocks, depth, steps int
	// expanded counts the steps taken while expanding.
	expanded int
	// tables are the stored tables so far.
	tables []*Relation
}

// setting is what changes on the way into a view.
type setting struct {
	params    []sql.Type
	variables session.Scope
	database  string
	// asOf, if set, applies to every table.
	asOf  *AsOf
	views []*catalog.View
	// targets are the tables that the statement changes, which its subqueries
	// may not read.
	targets []Target
	// expanding is set within a view or a common table expression.
	expanding bool
}

// New returns a binder for a statement of the context's session.
func New(ctx *sql.Context, src session.Source) *Binder {
	s := session.Of(ctx)
	return &Binder{ctx: ctx, session: s, setting: setting{params: src.Params, variables: src.Scope, database: s.Database}}
}

// Query binds a query that stands alone.
func (b *Binder) Query(node ast.SelectStatement) (*Block, error) { return b.query(nil, node, false) }

// allocate returns the first of n new slots, which the block fills.
func (b *Binder) allocate(block *Block, n int) int {
	first := b.Slots
	for ; b.Slots < first+n; b.Slots++ {
		block.Owned.Add(b.Slots)
	}
	return first
}

// descend enters a node. If it succeeds, the caller lowers depth afterwards.
func (b *Binder) descend() error {
	const stepsPerCancelCheck = 1024
	if b.expanding {
		b.expanded++
	}
	if b.steps++; b.steps%stepsPerCancelCheck == 0 && b.ctx.Err() != nil {
		return b.ctx.Err()
	}
	if b.depth >= maxDepth || b.expanded > maxExpansion || b.Slots > maxSlots {
		return sqlerr.StackOverrun.New(fmt.Sprintf("the statement, with its views written out, is deeper than %d or larger than %d nodes", maxDepth, maxExpansion))
	}
	b.depth++
	return nil
}

// transient notes that the binding must not be used for a later run.
func (b *Binder) transient() {
	b.Transient = true
	b.session.PlanOnce()
}

func (b *Binder) storedCall(s *scope, node *ast.FuncExpr) (*Expr, error) {
	database, name := node.Qualifier.String(), node.Name.String()
	if database == "" {
		if database = b.database; database == "" {
			return nil, sqlerr.NoDatabase.New()
		}
	}
	if err := b.session.Authority.RequireRoutine(sql.PrivilegeType_Execute, catalog.Function, database, name); err != nil {
		return nil, err
	}
	routine, ok := b.session.Catalog.Routine(catalog.Function, database, name)
	if !ok {
		return nil, sqlerr.DoesNotExist.New("FUNCTION", database+"."+name)
	}
	args, err := b.callArguments(s, node)
	if err != nil {
		return nil, err
	}
	call, _, err := b.session.Services.StoredFunction(b.ctx, database, name, Evaluators(args))
	if err != nil {
		return nil, err
	}
	e := b.node(call, Other, database+"."+routine.Name+"()", args...)
	e.Volatile, e.Costly = e.Volatile || !routine.Deterministic, true
	return e, nil
}
