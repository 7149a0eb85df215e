// Package plan chooses how a bound query runs: the order of its joins, the
// indexes that it reads, and the operators above them.
//
// A plan serves any values of its parameters, so it never looks at them: where
// the best way depends on them, it leaves the operators a choice. Every choice
// gives the same rows. Planning does not change the bound tree, so a query is
// planned again when the tables whose sizes mattered have grown or shrunk.
package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
)

// Planner plans the blocks of one statement, for one Run.
type Planner struct {
	ctx *sql.Context
	run *exec.Run
	// Sizes are the table sizes on which the plan rests.
	Sizes Sizes
	// Accesses and Subplans describe the plan, for EXPLAIN.
	Accesses []*Access
	Subplans []Subplan

	// role is that of the block being planned.
	role       string
	derived    map[*bind.Derived]*exec.Materialized
	recursions map[*bind.Recursion]*exec.Recursion
	// blockSizes keeps the work of estimating linear in the size of the query.
	blockSizes map[*bind.Block]size
	// keySources are subqueries planned as lists of keys, and keyRows their sizes.
	keySources map[*bind.Subquery]exec.Node
	keyRows    map[exec.Node]float64
	searches   map[*bind.Match]*exec.Search
	tables     map[*catalog.Table]*tableStats
	// err is the first failure of an estimate, which goes on with a guess.
	err error
}

// Subplan is the plan of a subquery.
type Subplan struct {
	Block *bind.Block
	Root  exec.Node
}

// New returns a planner. The run must have begun.
func New(run *exec.Run) *Planner {
	return &Planner{
		ctx: run.Ctx, run: run, role: "PRIMARY", derived: map[*bind.Derived]*exec.Materialized{},
		recursions: map[*bind.Recursion]*exec.Recursion{}, blockSizes: map[*bind.Block]size{},
		keySources: map[*bind.Subquery]exec.Node{}, keyRows: map[exec.Node]float64{},
		tables: map[*catalog.Table]*tableStats{}, searches: map[*bind.Match]*exec.Search{},
	}
}

// Root plans a statement's outermost block. Beside its outputs, the slots in
// keep are filled for each row.
func (p *Planner) Root(block *bind.Block, keep bind.Slots) (exec.Node, error) {
	return p.block(block, demand{keep: keep})
}

// demand is what a block's user asks of it.
type demand struct {
	keep bind.Slots
	// repeated means that the block may run many times.
	repeated bool
	// extra conditions apply to the rows of FROM.
	extra []*bind.Expr
	// first means that only the first row is read.
	first bool
}

// as plans something in another role.
func as[T any](p *Planner, role string, plan func() (T, error)) (T, error) {
	outer := p.role
	p.role = role
	defer func() { p.role = outer }()
	return plan()
}

// Expressions implements the statement's subqueries and full-text searches.
func (p *Planner) Expressions(statement *bind.Statement) error {
	for _, m := range statement.Matches {
		m.Evaluate = p.search(m).Evaluator(p.run)
	}
	for _, q := range statement.Subqueries {
		role := "SUBQUERY"
		if !q.Block.Outer.Empty() {
			role = "DEPENDENT SUBQUERY"
		}
		root, err := as(p, role, func() (exec.Node, error) { return p.subquery(q) })
		if err != nil {
			return err
		}
		p.Subplans = append(p.Subplans, Subplan{q.Block, root})
	}
	return nil
}

func reuseOf(block *bind.Block) exec.Reuse {
	return exec.Reuse{Outer: block.Outer.Ordered(), Never: block.Volatile}
}

func outputSlots(block *bind.Block) []int {
	return bind.SlotRange(block.First, len(block.Outputs)).Ordered()
}

func (p *Planner) subquery(q *bind.Subquery) (exec.Node, error) {
	block := q.Block
	root, err := p.block(block, demand{repeated: !block.Outer.Empty(), first: q.Kind == bind.Exists})
	if err != nil {
		return nil, err
	}
	switch q.Kind {
	case bind.Scalar:
		for i, evaluate := range exec.Scalar(p.run, root, outputSlots(block), reuseOf(block)) {
			q.Results[i].Evaluate = evaluate
		}
	case bind.Exists:
		q.Results[0].Evaluate = exec.Exists(p.run, root, reuseOf(block))
	case bind.Any:
		quantifier, err := p.quantifier(q, root)
		if err != nil {
			return nil, err
		}
		q.Results[0].Evaluate = quantifier.Evaluator(p.run)
	}
	return root, nil
}

func (p *Planner) quantifier(q *bind.Subquery, root exec.Node) (*exec.Quantifier, error) {
	block := q.Block
	quantifier := &exec.Quantifier{
		First: q.Operands[0].Slot, Input: root, Slots: outputSlots(block),
		Test: q.Test.Value, Reuse: reuseOf(block), Equality: q.Op == bind.Equal,
	}
	for _, operand := range q.Operands {
		quantifier.Operands = append(quantifier.Operands, operand.Expr.Value)
	}
	for i := range q.Left {
		left, right, ok := p.commonKey(q.Left[i], q.Right[i])
		if !ok {
			quantifier.Left, quantifier.Right = nil, nil
			break
		}
		quantifier.Left, quantifier.Right = append(quantifier.Left, left), append(quantifier.Right, right)
	}
	if q.Matches == nil || !q.Filters && q.Results[0].Nullable {
		return quantifier, nil
	}
	// With an index, asking about each value may beat reading the whole subquery.
	whole, err := p.estimate(block, nil)
	if err != nil {
		return nil, err
	}
	one, err := p.estimate(block, q.Matches)
	if err != nil || one.cost*2 > whole.cost {
		return quantifier, err
	}
	p.Accesses = slices.DeleteFunc(p.Accesses, func(a *Access) bool { return a.Block == block })
	quantifier.Patience = int((whole.cost + hashCost*whole.rows) / one.cost)
	quantifier.Probe, err = p.block(block, demand{repeated: true, first: true, extra: q.Matches})
	return quantifier, err
}

// commonKey returns keys that are equal just when the two values are.
func (p *Planner) commonKey(a, b *bind.Expr) (left, right exec.Key, ok bool) {
	l, r, typ, ok := corrections.CommonKey(p.ctx, a.Value, b.Value)
	return exec.Key{Expr: l, Type: typ}, exec.Key{Expr: r, Type: typ}, ok
}

func keysOf(exprs []*bind.Expr) []exec.Key { return sortKeys(ascending(exprs)) }

func ascending(exprs []*bind.Expr) []bind.Order {
	var order []bind.Order
	for _, e := range exprs {
		order = append(order, bind.Order{Expr: e})
	}
	return order
}

func sortKeys(order []bind.Order) []exec.Key {
	var keys []exec.Key
	for _, key := range order {
		keys = append(keys, exec.Key{Expr: key.Expr.Value, Type: key.Expr.Type, Descending: key.Descending})
	}
	return keys
}

// slotKeys are the keys of some slots, of the given types.
func slotKeys(first int, types []sql.Type) []exec.Key {
	keys := make([]exec.Key, len(types))
	for i, typ := range types {
		keys[i] = exec.Key{Expr: corrections.Field(first+i, typ, "", true), Type: typ}
	}
	return keys
}

func filter(input exec.Node, conditions []*bind.Expr) exec.Node {
	if len(conditions) == 0 {
		return input
	}
	return &exec.Filter{Input: input, Conditions: bind.Evaluators(conditions)}
}

func (p *Planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}
