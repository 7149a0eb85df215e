package corrections

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections/compare"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/function"
	"github.com/percodb/percodb/sqlengine/corrections/operator"
)

// Correct replaces one of the library's comparison or logic nodes, whose
// children are already correct. It returns any other expression as it is.
func Correct(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	args := e.Children()
	switch e := e.(type) {
	case *expression.Equals:
		return comparison(ctx, ast.EqualStr, args)
	case *expression.NullSafeEquals:
		return comparison(ctx, ast.NullSafeEqualStr, args)
	case *expression.LessThan:
		return comparison(ctx, ast.LessThanStr, args)
	case *expression.LessThanOrEqual:
		return comparison(ctx, ast.LessEqualStr, args)
	case *expression.GreaterThan:
		return comparison(ctx, ast.GreaterThanStr, args)
	case *expression.GreaterThanOrEqual:
		return comparison(ctx, ast.GreaterEqualStr, args)
	case *expression.InTuple:
		return comparison(ctx, ast.InStr, args)
	case *expression.Like:
		if args = args[:2:2]; e.Escape != nil {
			args = append(args, e.Escape)
		}
		return comparison(ctx, ast.LikeStr, args)
	case *expression.Between:
		return between(ctx, args)
	case *expression.And:
		return and(ctx, args)
	case *expression.Or:
		return or(ctx, args)
	case *expression.Not:
		return not(ctx, args[0])
	case *expression.IsNull:
		return is(ctx, ast.IsNullStr, args[0])
	}
	return e, nil
}

func and(ctx *sql.Context, args []sql.Expression) (sql.Expression, error) {
	return eval.Apply(ctx, "(%s and %s)", operator.And, args...)
}

func or(ctx *sql.Context, args []sql.Expression) (sql.Expression, error) {
	return eval.Apply(ctx, "(%s or %s)", operator.Or, args...)
}

func not(ctx *sql.Context, arg sql.Expression) (sql.Expression, error) {
	return eval.Apply(ctx, "(not %s)", operator.Not, arg)
}

func between(ctx *sql.Context, args []sql.Expression) (sql.Expression, error) {
	return eval.Apply(ctx, "(%s between %s and %s)", compare.Between, args...)
}

func comparison(ctx *sql.Context, symbol string, args []sql.Expression) (sql.Expression, error) {
	if positive, negated := strings.CutPrefix(symbol, "not "); negated {
		e, err := comparison(ctx, positive, args)
		if err != nil {
			return nil, err
		}
		return not(ctx, e)
	}
	switch symbol {
	case ast.InStr:
		items, ok := args[1].(expression.Tuple)
		if !ok {
			items = expression.Tuple{args[1]}
		}
		return eval.Apply(ctx, "(%s in (%s))", compare.In, append(args[:1:1], items...)...)
	case ast.LikeStr:
		return eval.Apply(ctx, "(%s like %s)", compare.Like, args...)
	case ast.RegexpStr:
		return function.Call(ctx, "regexp_like", args...)
	case ast.NullSafeEqualStr:
		return eval.Apply(ctx, "(%s <=> %s)", compare.NullSafeEquals, args...)
	case ast.NotEqualStr:
		symbol = "<>"
	}
	return eval.Apply(ctx, "(%s "+symbol+" %s)", compare.Operator(symbol), args...)
}

func is(ctx *sql.Context, test string, arg sql.Expression) (sql.Expression, error) {
	what, negated := strings.CutPrefix(test, "is not ")
	what = strings.TrimPrefix(what, "is ")
	build := operator.IsNull
	if what != "null" {
		build = operator.Is(what == "true")
	}
	e, err := eval.Apply(ctx, "(%s is "+what+")", build, arg)
	if err != nil || !negated {
		return e, err
	}
	return not(ctx, e)
}
