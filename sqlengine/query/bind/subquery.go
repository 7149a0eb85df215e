package bind

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// SubqueryKind says what an expression asks of a subquery.
type SubqueryKind uint8

// The kinds of subquery. ALL is bound as NOT of ANY, and IN as = ANY.
const (
	Scalar SubqueryKind = iota
	Exists
	Any
)

// Subquery is a block inside an expression.
type Subquery struct {
	Kind  SubqueryKind
	Block *Block
	// Results has one entry, or for a row subquery one for each column.
	Results []*Computed

	// The rest describes ANY. Operands evaluate its left side into slots, which
	// Left reads. Test compares those with Right, the block's outputs, by Op.
	Operands    []Assignment
	Left, Right []*Expr
	Op          Op
	Test        *Expr
	// Matches is set for IN over a plain block: the conditions under which a
	// row of its FROM clause equals the left side.
	Matches []*Expr
	// Filters is set if it stands alone as a condition, where NULL is as false.
	Filters bool

	node *ast.Subquery
	// shown is set if a select list has it, so that a condition may merely share it.
	shown bool
}

// same reports whether two subqueries are written alike and read the same columns.
func (q *Subquery) same(other *Subquery) bool {
	return q != nil && other != nil && q.Kind == other.Kind && q.Op == other.Op &&
		q.Block.Outer.Equals(other.Block.Outer) && ast.String(q.node) == ast.String(other.node)
}

func (b *Binder) subquery(s *scope, node *ast.Subquery, kind SubqueryKind) (*Subquery, error) {
	block, err := b.query(s, node.Select, kind == Exists)
	if err != nil {
		return nil, err
	}
	q := &Subquery{Kind: kind, Block: block, node: node, shown: s.clause == fieldList}
	b.Subqueries = append(b.Subqueries, q)
	return q, nil
}

// result returns an expression that the planner implements from the subquery.
func (b *Binder) result(q *Subquery, typ sql.Type, nullable bool, args ...*Expr) *Expr {
	computed := &Computed{Nullable: nullable}
	value := computed.expression(typ, fmt.Sprintf("(select #%d)", q.Block.Number))
	if value.Boolean = q.Kind != Scalar; value.Boolean {
		value.Digits = 1
	} else {
		value.Derivation = eval.TraitsOf(b.ctx, q.Block.Outputs[len(q.Results)].Expr.Value).Derivation
	}
	e := b.node(value, Other, fmt.Sprint("subquery ", len(q.Results)), args...)
	q.Results = append(q.Results, computed)
	e.Subquery, e.Reads, e.Volatile = q, e.Reads.Union(q.Block.Outer), e.Volatile || q.Block.Volatile
	e.Costly = true
	return e
}

func (b *Binder) scalarSubquery(s *scope, node *ast.Subquery) (*Expr, error) {
	q, err := b.subquery(s, node, Scalar)
	if err != nil {
		return nil, err
	}
	var elements []*Expr
	for _, output := range q.Block.Outputs {
		elements = append(elements, b.result(q, output.Expr.Type, true))
	}
	if len(elements) == 1 {
		return elements[0], nil
	}
	return b.row(elements), nil
}

func (b *Binder) exists(s *scope, node *ast.Subquery) (*Expr, error) {
	q, err := b.subquery(s, node, Exists)
	if err != nil {
		return nil, err
	}
	return b.result(q, types.Int64, false), nil
}

// opposites maps a comparison to the one that is true where it is false.
var opposites = map[string]string{
	ast.EqualStr: ast.NotEqualStr, ast.NotEqualStr: ast.EqualStr,
	ast.LessThanStr: ast.GreaterEqualStr, ast.GreaterEqualStr: ast.LessThanStr,
	ast.GreaterThanStr: ast.LessEqualStr, ast.LessEqualStr: ast.GreaterThanStr,
}

// quantified binds a comparison with ANY or ALL rows of a subquery.
func (b *Binder) quantified(s *scope, leftNode ast.Expr, operator string, all bool, node *ast.Subquery) (*Expr, error) {
	opposite, ok := opposites[operator]
	if !ok {
		return nil, sqlerr.Parse.New(ast.String(node), 1)
	}
	if all {
		return b.not(b.quantified(s, leftNode, opposite, false, node))
	}
	left, err := b.expr(s, leftNode)
	if err != nil {
		return nil, err
	}
	q, err := b.subquery(s, node, Any)
	if err != nil {
		return nil, err
	}
	elements := left.Elements()
	if operator != ast.EqualStr && len(elements) > 1 || slices.ContainsFunc(elements, func(e *Expr) bool { return e.Op == Row }) {
		return nil, sqlerr.OperandColumns.New(1)
	}
	if len(elements) != len(q.Block.Outputs) {
		return nil, sqlerr.OperandColumns.New(len(elements))
	}
	first := b.allocate(s.block, len(elements))
	for i, element := range elements {
		q.Operands = append(q.Operands, Assignment{Slot: first + i, Expr: element})
		q.Left = append(q.Left, b.copyOf(first+i, element))
		q.Right = append(q.Right, b.copyOf(q.Block.First+i, q.Block.Outputs[i].Expr))
	}
	if err := b.bindTest(q, operator); err != nil {
		return nil, err
	}
	return b.result(q, types.Int64, q.Test.Value.IsNullable(b.ctx), elements...), nil
}

func (b *Binder) bindTest(q *Subquery, operator string) (err error) {
	left, right := q.Left[0], q.Right[0]
	if len(q.Left) > 1 {
		left, right = b.row(q.Left), b.row(q.Right)
	}
	if operator == ast.NotEqualStr {
		q.Op = Not
		q.Test, err = b.not(b.compare(Equal, left, right))
		return err
	}
	q.Op = comparisons[operator]
	if q.Test, err = b.compare(q.Op, left, right); err != nil || q.Op != Equal || !q.Block.Plain() {
		return err
	}
	for i, output := range q.Block.Outputs {
		match, err := b.compare(Equal, q.Left[i], output.Expr)
		if err != nil {
			return err
		}
		q.Matches = append(q.Matches, match)
	}
	return nil
}
