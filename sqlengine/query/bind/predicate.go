package bind

import (
	"strings"

	"github.com/dolthub/vitess/go/sqltypes"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

var comparisons = map[string]Op{
	ast.EqualStr: Equal, ast.NullSafeEqualStr: NullSafeEqual,
	ast.LessThanStr: Less, ast.LessEqualStr: LessOrEqual,
	ast.GreaterThanStr: Greater, ast.GreaterEqualStr: GreaterOrEqual,
}

var comparisonSymbols = map[Op]string{
	Equal: ast.EqualStr, NullSafeEqual: ast.NullSafeEqualStr,
	Less: ast.LessThanStr, LessOrEqual: ast.LessEqualStr,
	Greater: ast.GreaterThanStr, GreaterOrEqual: ast.GreaterEqualStr,
}

// negations maps an operator to the one that is its NOT.
var negations = map[string]string{
	ast.NotEqualStr: ast.EqualStr, ast.NotInStr: ast.InStr, ast.NotLikeStr: ast.LikeStr,
	ast.NotRegexpStr: ast.RegexpStr, ast.NotBetweenStr: ast.BetweenStr,
	ast.IsNotNullStr: ast.IsNullStr, ast.IsNotTrueStr: ast.IsTrueStr, ast.IsNotFalseStr: ast.IsFalseStr,
}

func (b *Binder) not(e *Expr, err error) (*Expr, error) {
	if err != nil {
		return nil, err
	}
	return b.build(&ast.NotExpr{}, e)
}

// predicate binds NOT, BETWEEN and IS, with a negated form as NOT of the plain one.
func (b *Binder) predicate(s *scope, node ast.Expr) (*Expr, error) {
	switch node := node.(type) {
	case *ast.NotExpr:
		return b.not(b.scalar(s, node.Expr))
	case *ast.RangeCond:
		if plain, ok := negations[node.Operator]; ok {
			return b.not(b.operation(s, &ast.RangeCond{Operator: plain, Left: node.Left, From: node.From, To: node.To}))
		}
	case *ast.IsExpr:
		if plain, ok := negations[node.Operator]; ok {
			return b.not(b.operation(s, &ast.IsExpr{Operator: plain, Expr: node.Expr}))
		}
		if node.Operator == ast.IsNullStr && s.clause == whereClause {
			return b.isNullInWhere(s, node)
		}
	}
	return b.operation(s, node)
}

// isNullInWhere finds zero dates in a NOT NULL column, as MySQL does.
func (b *Binder) isNullInWhere(s *scope, node *ast.IsExpr) (*Expr, error) {
	e, err := b.scalar(s, node.Expr)
	if err != nil {
		return nil, err
	}
	if c := e.column; c == nil || c.stored == nil || c.Nullable || c.Type.Type() != sqltypes.Date && c.Type.Type() != sqltypes.Datetime {
		return b.build(node, e)
	}
	zero, err := b.scalar(s, ast.NewIntVal([]byte("0")))
	if err != nil {
		return nil, err
	}
	return b.compare(Equal, e, zero)
}

func (b *Binder) comparison(s *scope, node *ast.ComparisonExpr) (*Expr, error) {
	operator := strings.ToLower(node.Operator)
	if subquery, all, ok := syntax.Quantified(node.Right); ok {
		return b.quantified(s, node.Left, operator, all, subquery)
	}
	if plain, ok := negations[operator]; ok {
		return b.not(b.comparison(s, &ast.ComparisonExpr{Operator: plain, Left: node.Left, Right: node.Right, Escape: node.Escape}))
	}
	if operator == ast.InStr {
		return b.in(s, node)
	}
	op, ok := comparisons[operator]
	if !ok {
		return b.operation(s, node)
	}
	operands, err := bindEach(s, []ast.Expr{node.Left, node.Right}, b.expr)
	if err != nil {
		return nil, err
	}
	return b.compare(op, operands[0], operands[1])
}

func (b *Binder) compare(op Op, left, right *Expr) (*Expr, error) {
	if err := sameDegree(left, right); err != nil {
		return nil, err
	}
	return b.build(&ast.ComparisonExpr{Operator: comparisonSymbols[op]}, left, right)
}

func sameDegree(left, right *Expr) error {
	if left.Op != Row && right.Op != Row {
		return nil
	}
	if left.Op != right.Op || len(left.Args) != len(right.Args) {
		return sqlerr.OperandColumns.New(len(left.Elements()))
	}
	for i, element := range left.Args {
		if err := sameDegree(element, right.Args[i]); err != nil {
			return err
		}
	}
	return nil
}

func (b *Binder) in(s *scope, node *ast.ComparisonExpr) (*Expr, error) {
	list, ok := node.Right.(ast.ValTuple)
	if ok && len(list) == 1 {
		// IN ((SELECT ...)) is IN (SELECT ...).
		if subquery, ok := unparenthesized(list[0]).(*ast.Subquery); ok {
			return b.quantified(s, node.Left, ast.EqualStr, false, subquery)
		}
		return b.comparison(s, &ast.ComparisonExpr{Operator: ast.EqualStr, Left: node.Left, Right: list[0]})
	}
	if subquery, ok := node.Right.(*ast.Subquery); ok {
		return b.quantified(s, node.Left, ast.EqualStr, false, subquery)
	}
	if !ok {
		return nil, sqlerr.Parse.New(ast.String(node.Right), 1)
	}
	left, err := b.expr(s, node.Left)
	if err != nil {
		return nil, err
	}
	candidates, err := bindEach(s, list, b.expr)
	if err != nil {
		return nil, err
	}
	for _, candidate := range candidates {
		if err := sameDegree(left, candidate); err != nil {
			return nil, err
		}
	}
	return b.build(&ast.ComparisonExpr{Operator: ast.InStr}, left, b.row(candidates))
}

func unparenthesized(node ast.Expr) ast.Expr {
	for {
		switch n := node.(type) {
		case *ast.ParenExpr:
			node = n.Expr
		case *ast.UnaryExpr:
			if n.Operator != ast.UPlusStr {
				return node
			}
			node = n.Expr
		default:
			return node
		}
	}
}
