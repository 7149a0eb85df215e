package bind

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// commonTable is a common table expression. It is bound where it is first used.
type commonTable struct {
	name    string
	columns []string
	query   ast.SelectStatement
	// scope is where it was declared. It sees itself there if it may recurse.
	scope    *scope
	previous *commonTable

	// shared is set once a reference has chosen to compute it as a table.
	shared *Derived
	// open is set while its own query is being bound.
	open *openRecursion
}

// openRecursion is a common table expression as its own query sees it.
type openRecursion struct {
	recursion *Recursion
	// columns is nil until an operand without a reference has given them.
	columns []session.Column
	// operand is the scope that directly holds the operands.
	operand    *scope
	references int
}

func (b *Binder) declare(s *scope, with *ast.With) error {
	if with == nil {
		return nil
	}
	declared := make(map[string]bool, len(with.Ctes))
	for _, node := range with.Ctes {
		name := node.As.String()
		if declared[name] {
			return sqlerr.NonUniqueTable.New(name)
		}
		declared[name] = true
		cte := &commonTable{name: name, columns: names(node.Columns), previous: s.ctes, scope: s.in(fromClause)}
		body, ok := node.Expr.(*ast.Subquery)
		if !ok {
			return sqlerr.Parse.New(ast.String(node), 1)
		}
		cte.query = body.Select
		if with.Recursive {
			cte.scope.ctes = cte
		}
		s.ctes = cte
	}
	return nil
}

func (c *commonTable) find(name string) *commonTable {
	for c != nil && c.name != name {
		c = c.previous
	}
	return c
}

func (b *Binder) commonTable(at position, cte *commonTable, alias string) (joined, error) {
	table := &namedTable{alias: alias}
	if cte.open != nil {
		return b.workingTable(at, cte, table)
	}
	if cte.shared != nil {
		return b.derived(at, cte.shared, table, cte.columns, false)
	}
	outer := b.setting
	cte.open, b.targets, b.expanding = &openRecursion{}, nil, true
	block, err := b.commonTableBlock(cte)
	cte.open, b.setting = nil, outer
	if err != nil {
		return joined{}, err
	}
	// Merging binds the query anew for each reference, which pays only if it
	// brings stored tables into the join.
	source, stored := &Derived{Block: block, common: true}, true
	block.From.Each(func(r *Relation) {
		_, ok := r.Source.(*Table)
		stored = stored && ok
	})
	result, err := b.derived(at, source, table, cte.columns, stored && len(block.From.Members) <= 4)
	if source.References > 0 {
		cte.shared = source
	}
	return result, err
}

func (b *Binder) commonTableBlock(cte *commonTable) (*Block, error) {
	query := unwrapped(cte.query)
	node, ok := query.(*ast.SetOp)
	if !ok || cte.scope.ctes != cte {
		return b.query(cte.scope, query, false)
	}
	s, err := b.open(cte.scope, node.With)
	if err != nil {
		return nil, err
	}
	recursion, open := &Recursion{Round: b.allocate(s.block, 1)}, cte.open
	open.recursion, open.operand = recursion, s
	for _, operand := range setOperands(node, nil) {
		open.references = 0
		input, err := b.setInput(s, operand)
		if err == nil {
			err = b.addOperand(cte, input)
		}
		if err != nil {
			return nil, err
		}
		recursion.Distinct = recursion.Distinct || !input.All
	}
	inputs := slices.Concat(recursion.Anchors, recursion.Steps)
	if len(recursion.Steps) == 0 {
		columns, err := b.unifyInputs(inputs)
		if err != nil {
			return nil, err
		}
		return b.selectAll(s, &SetOperation{inputs, typesOf(columns)}, inputs, columns, node)
	}
	if len(node.OrderBy) > 0 {
		return nil, sqlerr.Unsupported("ORDER BY over UNION in recursive Common Table Expression")
	}
	recursion.Types = typesOf(open.columns)
	for _, input := range inputs {
		for i, c := range open.columns {
			input.Values[i] = &stored{input.Values[i], c, corrections.Assigner(input.Values[i].Type(b.ctx), c.Type)}
		}
	}
	return b.selectAll(s, recursion, inputs, open.columns, node)
}

// addOperand files an operand of a recursive UNION as an anchor or as a step.
func (b *Binder) addOperand(cte *commonTable, input SetInput) error {
	open, block := cte.open, input.Block
	recursion := open.recursion
	if open.columns != nil && len(block.Outputs) != len(open.columns) {
		return sqlerr.DifferentColumnCounts.New()
	}
	switch {
	case open.references == 0 && len(recursion.Steps) > 0:
		return sqlerr.RecursionNeedsAnchor.New(cte.name)
	case open.references == 0:
		recursion.Anchors = append(recursion.Anchors, input)
		return nil
	case input.Kind != Union:
		return sqlerr.RecursionNeedsUnion.New(cte.name)
	case block.Grouped || len(block.Windows) > 0:
		return sqlerr.RecursionAggregates.New(cte.name)
	case block.Distinct || block.Limit != nil:
		return sqlerr.Unsupported("ORDER BY / LIMIT / SELECT DISTINCT in recursive query block of Common Table Expression")
	}
	recursion.Steps = append(recursion.Steps, input)
	return nil
}

// workingTable binds a common table expression's reference to itself.
func (b *Binder) workingTable(at position, cte *commonTable, table *namedTable) (joined, error) {
	open := cte.open
	open.references++
	switch {
	case open.recursion == nil:
		return joined{}, sqlerr.RecursionNeedsUnion.New(cte.name)
	case len(open.recursion.Anchors) == 0:
		return joined{}, sqlerr.RecursionNeedsAnchor.New(cte.name)
	case open.references > 1 || at.parent != open.operand:
		return joined{}, sqlerr.RecursionReferences.New(cte.name)
	case at.optional:
		return joined{}, sqlerr.RecursionJoinOrder.New(cte.name)
	}
	if open.columns == nil {
		// The anchors alone decide the types.
		columns, err := b.unifyInputs(open.recursion.Anchors)
		if err != nil {
			return joined{}, err
		}
		for i, c := range columns {
			columns[i].Nullable = true
			if types.IsSigned(c.Type) {
				columns[i].Type = types.Int64
			}
		}
		if open.columns, err = renamed(columns, table, cte.columns); err != nil {
			return joined{}, err
		}
	}
	r, result := b.relation(at.scope, &WorkingTable{open.recursion}, table, open.columns)
	r.Needs.Add(open.recursion.Round)
	return result, nil
}

// stored converts a value as if it were stored in a column, so that a string
// that outgrows a recursion's type is an error.
type stored struct {
	sql.Expression
	column session.Column
	assign func(*sql.Context, any, corrections.Place) (any, error)
}

func (s *stored) Eval(ctx *sql.Context, frame sql.Row) (any, error) {
	v, err := s.Expression.Eval(ctx, frame)
	if v == nil || err != nil || types.IsTimestampType(s.column.Type) {
		return v, err
	}
	return s.assign(ctx, v, corrections.Place{Column: s.column.Name, Row: 1})
}
