// Package operator holds MySQL's operators other than comparisons: logic,
// arithmetic, casts and the expressions that choose one of their operands.
package operator

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/compare"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
)

// The logical operators, with three truth values. And and Or take any number of operands.
var (
	And = connective(false)
	Or  = connective(true)
	Not = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		return eval.NewPredicate(eval.Pure(eval.Truths(ctx, args[0]), func(holds bool) bool { return !holds })), nil
	})
	Xor = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		return eval.NewPredicate(eval.Map2(eval.Truths(ctx, args[0]), eval.Truths(ctx, args[1]),
			func(_ *sql.Context, a, b bool) (bool, bool, error) { return a != b, true, nil })), nil
	})
)

func connective(decisive bool) eval.Builder {
	return eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		tests := make([]eval.Reader[bool], len(args))
		for i, arg := range args {
			tests[i] = eval.Truths(ctx, arg)
		}
		return eval.NewPredicate(compare.AnyOf(tests, decisive)), nil
	})
}

// IsNull builds IS NULL.
var IsNull = eval.Scalar(func(_ *sql.Context, args []sql.Expression) (*eval.Node, error) {
	operand := args[0]
	n := eval.NewPredicate(func(ctx *sql.Context, row sql.Row) (bool, bool, error) {
		v, err := operand.Eval(ctx, row)
		return v == nil, err == nil, err
	})
	n.NeverNull = true
	return n, nil
})

// Is returns the builder of IS TRUE or IS FALSE.
func Is(wanted bool) eval.Builder {
	return eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		truths := eval.Truths(ctx, args[0])
		n := eval.NewPredicate(func(ctx *sql.Context, row sql.Row) (bool, bool, error) {
			holds, known, err := truths(ctx, row)
			return known && holds == wanted, err == nil, err
		})
		n.NeverNull = true
		return n, nil
	})
}
