package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// setOperand is a query with the operator before it.
type setOperand struct {
	kind SetKind
	all  bool
	node ast.SelectStatement
}

// setOperands flattens a chain of set operations, which nests to the left, but for the parts that are apart.
func setOperands(node *ast.SetOp, apart func(left, whole *ast.SetOp) bool) []setOperand {
	if only, ok := syntax.Parenthesized(node); ok {
		return []setOperand{{all: true, node: only}}
	}
	var operands []setOperand
	for {
		operand := setOperand{all: strings.HasSuffix(node.Type, "all"), node: node.Right}
		switch {
		case strings.HasPrefix(node.Type, ast.IntersectStr):
			operand.kind = Intersect
		case strings.HasPrefix(node.Type, ast.ExceptStr):
			operand.kind = Except
		}
		operands = append(operands, operand)
		left, ok := node.Left.(*ast.SetOp)
		if !ok || apart != nil && apart(left, node) {
			operands = append(operands, setOperand{all: true, node: node.Left})
			slices.Reverse(operands)
			return operands
		}
		node = left
	}
}

// setBlock binds a set operation as SELECT * FROM the operation.
func (b *Binder) setBlock(parent *scope, node *ast.SetOp) (*Block, error) {
	if only, ok := syntax.Parenthesized(node); ok {
		if merged, ok := withClauses(only, node); ok {
			return b.query(parent, merged, false)
		}
	}
	s, err := b.open(parent, node.With)
	if err != nil {
		return nil, err
	}
	// The first operand takes the number that EXPLAIN shows for the whole.
	b.blocks--
	// What comes before a change of operator compares rows in its own types and collations. MySQL
	// makes an exception of a UNION whose rows it stores, to sort them or for another query to read.
	streams := b.depth == 1 && len(node.OrderBy) == 0
	operands := setOperands(node, func(left, whole *ast.SetOp) bool {
		unions := strings.HasPrefix(left.Type, ast.UnionStr) && strings.HasPrefix(whole.Type, ast.UnionStr)
		return left.Type != whole.Type && (!unions || streams && whole.Type == ast.UnionAllStr)
	})
	if _, locking := syntax.Locking(node.Lock); locking {
		// The clause belongs to the last operand, as it is written after it.
		last := &operands[len(operands)-1]
		if plain, ok := last.node.(*ast.Select); ok {
			locked := *plain
			locked.Lock, last.node = node.Lock, &locked
		}
	}
	operation := &SetOperation{}
	for _, operand := range operands {
		input, err := b.setInput(s, operand)
		if err != nil {
			return nil, err
		}
		operation.Inputs = append(operation.Inputs, input)
	}
	columns, err := b.unifyInputs(operation.Inputs)
	if err != nil {
		return nil, err
	}
	operation.Types = typesOf(columns)
	s.block.CountsAllRows = operation.Inputs[0].Block.CountsAllRows
	return b.selectAll(s, operation, operation.Inputs, columns, node)
}

// withClauses moves the clauses around a query in parentheses inside, unless it
// has such clauses of its own.
func withClauses(query ast.SelectStatement, around *ast.SetOp) (ast.SelectStatement, bool) {
	inner, ok := unwrapped(query).(*ast.Select)
	ordered := len(around.OrderBy) > 0
	if !ok || inner.With != nil && around.With != nil || inner.Limit != nil && (ordered || around.Limit != nil) {
		return nil, false
	}
	merged := *inner
	merged.With, merged.Limit = cmp.Or(around.With, inner.With), cmp.Or(around.Limit, inner.Limit)
	if ordered {
		merged.OrderBy = around.OrderBy
	}
	if _, locking := syntax.Locking(around.Lock); locking {
		merged.Lock = around.Lock
	}
	return &merged, true
}

func unwrapped(query ast.SelectStatement) ast.SelectStatement {
	for paren, ok := query.(*ast.ParenSelect); ok; paren, ok = query.(*ast.ParenSelect) {
		query = paren.Select
	}
	return query
}

func typesOf(columns []session.Column) []sql.Type {
	list := make([]sql.Type, len(columns))
	for i, c := range columns {
		list[i] = c.Type
	}
	return list
}

func (b *Binder) setInput(s *scope, operand setOperand) (SetInput, error) {
	block, err := b.query(s, operand.node, false)
	if err != nil {
		return SetInput{}, err
	}
	if block.Limit == nil {
		block.OrderBy = nil
	}
	input := SetInput{Kind: operand.kind, All: operand.all, Block: block}
	for i, output := range block.Outputs {
		input.Values = append(input.Values, b.copyOf(block.First+i, output.Expr).Value)
	}
	return input, nil
}

// unifyInputs converts the inputs to common types, and describes the result.
func (b *Binder) unifyInputs(inputs []SetInput) ([]session.Column, error) {
	rows := make([][]sql.Expression, len(inputs))
	for i, input := range inputs {
		if rows[i] = input.Values; len(rows[i]) != len(rows[0]) {
			return nil, sqlerr.DifferentColumnCounts.New()
		}
	}
	columns, err := b.unify(rows)
	for i := range columns {
		columns[i].Name = inputs[0].Block.Outputs[i].Column.Name
	}
	return columns, err
}

// selectAll finishes the block that shows, sorts and limits a set operation.
func (b *Binder) selectAll(s *scope, source Source, inputs []SetInput, columns []session.Column, node *ast.SetOp) (*Block, error) {
	r, from := b.relation(s, source, &namedTable{}, columns)
	volatile := false
	for _, input := range inputs {
		r.Needs.UnionWith(input.Block.Outer)
		volatile = volatile || input.Block.Volatile
	}
	r.Needs.DifferenceWith(s.block.Owned)
	s.block.From, s.names = from.Join, from.names
	if err := b.star(s, ast.TableName{}); err != nil {
		return nil, err
	}
	for _, item := range node.OrderBy {
		if name, ok := item.Expr.(*ast.ColName); ok && !name.Qualifier.IsEmpty() {
			return nil, sqlerr.TableNameInGlobalOrder.New(name.Qualifier.Name.String())
		}
	}
	if err := b.orderAndLimit(s, node.OrderBy, node.Limit); err != nil {
		return nil, err
	}
	b.close(s.block)
	s.block.Volatile = s.block.Volatile || volatile
	return s.block, nil
}
