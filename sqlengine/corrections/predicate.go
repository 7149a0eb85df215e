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

func not(ctx *sql.Context, arg sql.Expression) (sql.Expression, error) {
	return eval.Apply(ctx, "(not %s)", operator.Not, arg)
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
		items := args[1].(expression.Tuple)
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
