package corrections

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections/compare"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/function"
	"github.com/percodb/percodb/sqlengine/corrections/operator"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// Operands returns the expressions that Build takes for a node, in its order.
func Operands(node ast.Expr) []ast.Expr {
	return slices.DeleteFunc(operands(node), func(e ast.Expr) bool { return e == nil })
}

func operands(node ast.Expr) []ast.Expr {
	switch n := node.(type) {
	case *ast.AndExpr:
		return []ast.Expr{n.Left, n.Right}
	case *ast.OrExpr:
		return []ast.Expr{n.Left, n.Right}
	case *ast.XorExpr:
		return []ast.Expr{n.Left, n.Right}
	case *ast.BinaryExpr:
		return []ast.Expr{n.Left, n.Right}
	case *ast.ComparisonExpr:
		return []ast.Expr{n.Left, n.Right, n.Escape}
	case *ast.RangeCond:
		return []ast.Expr{n.Left, n.From, n.To}
	case *ast.NotExpr:
		return []ast.Expr{n.Expr}
	case *ast.ParenExpr:
		return []ast.Expr{n.Expr}
	case *ast.IsExpr:
		return []ast.Expr{n.Expr}
	case *ast.UnaryExpr:
		if isIntroducer(n) {
			return nil
		}
		return []ast.Expr{n.Expr}
	case *ast.IntervalExpr:
		return []ast.Expr{n.Expr}
	case *ast.CollateExpr:
		return []ast.Expr{n.Expr}
	case *ast.ConvertExpr:
		return []ast.Expr{n.Expr}
	case *ast.ConvertUsingExpr:
		return []ast.Expr{n.Expr}
	case *ast.ExtractFuncExpr:
		return []ast.Expr{n.Expr}
	case *ast.TimestampFuncExpr:
		return []ast.Expr{n.Expr1, n.Expr2}
	case *ast.TrimExpr:
		return []ast.Expr{n.Str, n.Pattern}
	case *ast.SubstrExpr:
		if n.Name != nil {
			return []ast.Expr{n.Name, n.From, n.To}
		}
		return []ast.Expr{n.StrVal, n.From, n.To}
	case ast.ValTuple:
		return slices.Clone(n)
	case *ast.FuncExpr:
		return arguments(n.Exprs)
	case *ast.CharExpr:
		return arguments(n.Exprs)
	case *ast.CaseExpr:
		all := []ast.Expr{n.Expr}
		for _, when := range n.Whens {
			all = append(all, when.Cond, when.Val)
		}
		return append(all, n.Else)
	}
	return nil
}

func arguments(list ast.SelectExprs) (args []ast.Expr) {
	for _, item := range list {
		if aliased, ok := item.(*ast.AliasedExpr); ok {
			args = append(args, aliased.Expr)
		}
	}
	return args
}

// Build makes the expression of a node from those of its Operands. It does not
// handle what depends on the query around it: columns, parameters, subqueries,
// aggregates, windows and stored functions.
func Build(ctx *sql.Context, node ast.Expr, args []sql.Expression) (e sql.Expression, handled bool, err error) {
	if e, err = buildOperator(ctx, node, args); e == nil && err == nil {
		e, err = buildTerm(ctx, node, args)
	}
	return e, e != nil || err != nil, err
}

var binaryOperators = map[string]eval.Builder{
	ast.PlusStr: operator.Add, ast.MinusStr: operator.Subtract, ast.MultStr: operator.Multiply,
	ast.DivStr: operator.Divide, ast.IntDivStr: operator.IntegerDivide, ast.ModStr: operator.Modulo,
	ast.BitAndStr: operator.BitAnd, ast.BitOrStr: operator.BitOr, ast.BitXorStr: operator.BitXor,
	ast.ShiftLeftStr: operator.ShiftLeft, ast.ShiftRightStr: operator.ShiftRight,
}

func buildOperator(ctx *sql.Context, node ast.Expr, args []sql.Expression) (sql.Expression, error) {
	switch n := node.(type) {
	case *ast.ParenExpr:
		return args[0], nil
	case ast.ValTuple:
		if len(args) == 1 {
			return args[0], nil
		}
		return expression.Tuple(args), nil
	case *ast.AndExpr:
		return eval.Apply(ctx, "(%s and %s)", operator.And, args...)
	case *ast.OrExpr:
		return eval.Apply(ctx, "(%s or %s)", operator.Or, args...)
	case *ast.XorExpr:
		return eval.Apply(ctx, "(%s xor %s)", operator.Xor, args...)
	case *ast.NotExpr:
		return not(ctx, args[0])
	case *ast.IsExpr:
		return is(ctx, n.Operator, args[0])
	case *ast.ComparisonExpr:
		if list, ok := n.Right.(ast.ValTuple); ok && len(list) == 1 && strings.HasSuffix(n.Operator, ast.InStr) {
			args = []sql.Expression{args[0], onlyItem(args[1])}
		}
		return comparison(ctx, n.Operator, args)
	case *ast.RangeCond:
		e, err := eval.Apply(ctx, "(%s between %s and %s)", compare.Between, args...)
		if err != nil || n.Operator == ast.BetweenStr {
			return e, err
		}
		return not(ctx, e)
	case *ast.BinaryExpr:
		return buildBinary(ctx, n.Operator, args[0], args[1])
	case *ast.UnaryExpr:
		return buildUnary(ctx, n, args)
	case *ast.CaseExpr:
		if n.Else == nil {
			args = append(slices.Clip(args), expression.NewLiteral(nil, types.Null))
		}
		if n.Expr != nil {
			return eval.Apply(ctx, "(case %s when %s end)", operator.SimpleCase, args...)
		}
		return eval.Apply(ctx, "(case when %s end)", operator.SearchedCase, args...)
	}
	return nil, nil
}

// onlyItem returns the list of IN with one item, which has lost its parentheses
// unless the caller kept them.
func onlyItem(built sql.Expression) sql.Expression {
	if list, ok := built.(expression.Tuple); ok && len(list) == 1 {
		return list
	}
	return expression.Tuple{built}
}

func buildBinary(ctx *sql.Context, symbol string, left, right sql.Expression) (sql.Expression, error) {
	_, leftInterval := left.(*expression.Interval)
	_, rightInterval := right.(*expression.Interval)
	switch {
	case symbol == ast.PlusStr && leftInterval:
		return function.Call(ctx, "date_add", right, left)
	case symbol == ast.PlusStr && rightInterval:
		return function.Call(ctx, "date_add", left, right)
	case symbol == ast.MinusStr && rightInterval:
		return function.Call(ctx, "date_sub", left, right)
	case symbol == ast.JSONExtractOp || symbol == ast.JSONUnquoteExtractOp:
		e, err := function.Call(ctx, "json_extract", left, right)
		if err != nil || symbol == ast.JSONExtractOp {
			return e, err
		}
		return function.Call(ctx, "json_unquote", e)
	}
	return eval.Apply(ctx, "(%s "+strings.ReplaceAll(symbol, "%", "%%")+" %s)", binaryOperators[symbol], left, right)
}

func buildUnary(ctx *sql.Context, n *ast.UnaryExpr, args []sql.Expression) (sql.Expression, error) {
	switch n.Operator {
	case ast.UPlusStr:
		return args[0], nil
	case ast.UMinusStr:
		return eval.Apply(ctx, "-(%s)", operator.Negate, args...)
	case ast.TildaStr:
		return eval.Apply(ctx, "~(%s)", operator.BitNot, args...)
	case ast.BangStr:
		return not(ctx, args[0])
	case ast.BinaryStr:
		return cast(ctx, args[0], &ast.ConvertType{Type: "binary"})
	}
	return introduced(ctx, n)
}

func buildTerm(ctx *sql.Context, node ast.Expr, args []sql.Expression) (sql.Expression, error) {
	switch n := node.(type) {
	case *ast.SQLVal:
		return literal(ctx, n)
	case *ast.NullVal:
		return &expression.Literal{Typ: types.Null}, nil
	case ast.BoolVal:
		truth := eval.Constant(types.Int64, eval.Bit(bool(n)))
		truth.Boolean, truth.Digits = true, 1
		return truth.Named(ast.String(n)), nil
	case *ast.ColName:
		return variable(ctx, n)
	case *ast.IntervalExpr:
		return expression.NewInterval(args[0], n.Unit), nil
	case *ast.CollateExpr:
		return collate(ctx, args[0], n.Collation)
	case *ast.ConvertExpr:
		return cast(ctx, args[0], n.Type)
	case *ast.ConvertUsingExpr:
		return cast(ctx, args[0], &ast.ConvertType{Type: "char", Charset: n.Type})
	case *ast.ExtractFuncExpr:
		return function.Extract(ctx, n.Unit, args[0])
	case *ast.TimestampFuncExpr:
		if n.Name == "timestampadd" {
			return function.Call(ctx, "date_add", args[1], expression.NewInterval(args[0], n.Unit))
		}
		return function.TimestampDiff(ctx, n.Unit, args[0], args[1])
	case *ast.TrimExpr:
		return function.Trim(ctx, n.Dir != ast.Trailing, n.Dir != ast.Leading, args[0], args[1])
	case *ast.SubstrExpr:
		return function.Call(ctx, "substring", args...)
	case *ast.CharExpr:
		charset, err := parseCharset(cmp.Or(n.Type, "binary"))
		if err != nil {
			return nil, err
		}
		return function.Char(ctx, charset, args)
	case *ast.FuncExpr:
		return buildCall(ctx, n, args)
	}
	return nil, nil
}

func buildCall(ctx *sql.Context, n *ast.FuncExpr, args []sql.Expression) (sql.Expression, error) {
	switch name := n.Name.Lowered(); {
	case !n.Qualifier.IsEmpty() || n.Over != nil || !IsFunction(ctx, name):
		return nil, nil
	case n.Distinct || len(args) != len(n.Exprs):
		return nil, sqlerr.Parse.New(ast.String(n.Exprs), 1)
	default:
		return function.Call(ctx, name, args...)
	}
}

// IsFunction reports whether a built-in scalar function has the name.
func IsFunction(ctx *sql.Context, name string) bool { return function.Exists(ctx, name) }
