package operator

import (
	"slices"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/compare"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/value"
)

// unified returns results converted to one type, and a function that makes the
// node that chooses among them.
func unified(ctx *sql.Context, operation string, results []sql.Expression) (
	[]*eval.Node, func(func(*sql.Context, sql.Row) (any, error)) *eval.Node, error,
) {
	typ, traits, err := eval.Unify(ctx, operation, results)
	if err != nil {
		return nil, nil, err
	}
	converted := make([]*eval.Node, len(results))
	for i, result := range results {
		converted[i] = eval.Coerce(ctx, result, typ)
	}
	return converted, func(evaluate func(*sql.Context, sql.Row) (any, error)) *eval.Node {
		n := eval.NewBoxed(typ, evaluate)
		n.Traits, n.NeverNull = traits, true
		return n
	}, nil
}

func anyNullable(ctx *sql.Context, args []sql.Expression) bool {
	return slices.ContainsFunc(args, func(e sql.Expression) bool { return e.IsNullable(ctx) })
}

// choose returns the result beside the first test that holds, or else the last.
func choose(ctx *sql.Context, load func(*sql.Context, sql.Row) error, tests []eval.Reader[bool], results []sql.Expression) (*eval.Node, error) {
	converted, finish, err := unified(ctx, "case", results)
	if err != nil {
		return nil, err
	}
	for i, result := range results {
		// MySQL shows the chosen number with its own scale.
		if eval.ClassOf(ctx, converted[i]) == value.Decimal {
			converted[i] = eval.New(converted[i].Type(ctx), eval.Decimals(ctx, result))
		}
	}
	n := finish(func(ctx *sql.Context, row sql.Row) (any, error) {
		if load != nil {
			if err := load(ctx, row); err != nil {
				return nil, err
			}
		}
		for i, test := range tests {
			if holds, known, err := test(ctx, row); err != nil {
				return nil, err
			} else if known && holds {
				return converted[i].Eval(ctx, row)
			}
		}
		return converted[len(tests)].Eval(ctx, row)
	})
	n.Nullable = anyNullable(ctx, results)
	return n, nil
}

// SearchedCase builds CASE, or IF, from conditions and results in turn, and then
// the result for when none holds.
var SearchedCase = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	var tests []eval.Reader[bool]
	var results []sql.Expression
	for ; len(args) > 1; args = args[2:] {
		tests, results = append(tests, eval.Truths(ctx, args[0])), append(results, args[1])
	}
	return choose(ctx, nil, tests, append(results, args[0]))
})

// SimpleCase builds CASE from a subject, then candidates and results in turn,
// and then the result for when none is equal.
var SimpleCase = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	subject, load := eval.Hold(ctx, args[0])
	var tests []eval.Reader[bool]
	var results []sql.Expression
	for args = args[1:]; len(args) > 1; args = args[2:] {
		order, err := compare.Equality(ctx, "case", caseOperand(ctx, subject, args[0]), caseOperand(ctx, args[0], subject))
		if err != nil {
			return nil, err
		}
		tests, results = append(tests, eval.Pure(order, isZero)), append(results, args[1])
	}
	return choose(ctx, load, tests, append(results, args[0]))
})

// caseOperand returns e as CASE compares it with other. Unlike =, CASE reads a document as its text,
// or as a number beside one. SQLAlchemy relies on that in CASE doc WHEN 'null'.
func caseOperand(ctx *sql.Context, e, other sql.Expression) sql.Expression {
	if eval.ClassOf(ctx, e) != value.JSON {
		return e
	}
	switch eval.ClassOf(ctx, other) {
	case value.Signed, value.Unsigned, value.Decimal, value.Float:
		return eval.Coerce(ctx, e, types.Float64)
	}
	return eval.Coerce(ctx, e, eval.StringType(sql.Collation_utf8mb4_bin, eval.Unbounded))
}

func isZero(order int) bool { return order == 0 }

// NullIf builds NULLIF.
var NullIf = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	subject, load := eval.Hold(ctx, args[0])
	order, err := compare.Equality(ctx, "nullif", subject, args[1])
	if err != nil {
		return nil, err
	}
	if eval.TraitsOf(ctx, args[0]).Year {
		// MySQL gives a year as text here.
		subject = eval.Coerce(ctx, subject, eval.StringType(eval.ConnectionCollation(ctx), len("2000")))
	}
	return choose(ctx, load, []eval.Reader[bool]{eval.Pure(order, isZero)}, []sql.Expression{eval.Constant(types.Null, nil), subject})
})

// Coalesce builds COALESCE and IFNULL.
var Coalesce = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	converted, finish, err := unified(ctx, "coalesce", args)
	if err != nil {
		return nil, err
	}
	n := finish(func(ctx *sql.Context, row sql.Row) (any, error) {
		for _, candidate := range converted {
			if v, err := candidate.Eval(ctx, row); v != nil || err != nil {
				return v, err
			}
		}
		return nil, nil
	})
	n.Nullable = !slices.ContainsFunc(args, func(e sql.Expression) bool { return !e.IsNullable(ctx) })
	keepScales(ctx, n, args, func(best, _ *apd.Decimal) bool { return best == nil }, false)
	return n, nil
})

// Extreme returns the builder of GREATEST, for the sign 1, or LEAST, for -1.
func Extreme(name string, sign int) eval.Builder {
	return eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		typ, traits, err := eval.Unify(ctx, name, args)
		if err != nil {
			return nil, err
		}
		if value.ClassOf(typ) == value.JSON {
			typ = eval.StringType(traits.Collation, eval.Unbounded)
		}
		compared := comparedAs(ctx, typ, args)
		candidates := make([]*eval.Node, len(args))
		for i, arg := range args {
			candidates[i] = eval.Coerce(ctx, arg, compared)
		}
		order := compare.Values(compared)
		if !compared.Equals(typ) {
			for i, arg := range args {
				candidates[i] = orZeroDate(ctx, arg, compared)
			}
		}
		n := eval.Coerce(ctx, varying(eval.NewBoxed(compared, func(ctx *sql.Context, row sql.Row) (best any, err error) {
			for _, candidate := range candidates {
				v, err := candidate.Eval(ctx, row)
				if v == nil || err != nil {
					return nil, err
				}
				// Of equals, GREATEST gives the last and LEAST the first.
				if best == nil || (order(v, best) < 0) == (sign < 0) {
					best = v
				}
			}
			return best, nil
		})), typ)
		n.Traits, n.Nullable = traits, !compared.Equals(typ)
		keepScales(ctx, n, args, func(best, d *apd.Decimal) bool { return best == nil || (d.Cmp(best) < 0) == (sign < 0) }, true)
		return n, nil
	})
}

// keepScales sets Unpadded in a choice among decimals. If all is set it reads every one of args, and none may be NULL.
func keepScales(ctx *sql.Context, n *eval.Node, args []sql.Expression, better func(best, d *apd.Decimal) bool, all bool) {
	if eval.ClassOf(ctx, n) != value.Decimal {
		return
	}
	readers := make([]eval.Reader[*apd.Decimal], len(args))
	for i, arg := range args {
		readers[i] = eval.Operands(ctx, arg)
	}
	n.Unpadded = func(ctx *sql.Context, row sql.Row) (*apd.Decimal, bool, error) {
		var best *apd.Decimal
		for i := 0; i < len(readers) && (all || best == nil); i++ {
			if d, ok, err := readers[i](ctx, row); err != nil || all && !ok {
				return nil, false, err
			} else if ok && better(best, d) {
				best = d
			}
		}
		return best, best != nil, nil
	}
}

// orZeroDate converts e to a date type. What is no date counts as the zero date.
func orZeroDate(ctx *sql.Context, e sql.Expression, typ sql.Type) *eval.Node {
	held, load := eval.Hold(ctx, e)
	date := eval.Coerce(ctx, held, typ)
	return eval.NewBoxed(typ, func(ctx *sql.Context, row sql.Row) (any, error) {
		if load != nil {
			if err := load(ctx, row); err != nil {
				return nil, err
			}
		}
		if v, err := held.Eval(ctx, row); v == nil || err != nil {
			return nil, err
		}
		v, err := date.Eval(ctx, row)
		if v == nil && err == nil {
			return types.ZeroTime, nil
		}
		return v, err
	})
}

func varying(n *eval.Node) *eval.Node {
	n.Constancy = eval.PerRow
	return n
}

// comparedAs returns a date type if any of args is a date, and else typ.
func comparedAs(ctx *sql.Context, typ sql.Type, args []sql.Expression) sql.Type {
	if !slices.ContainsFunc(args, func(e sql.Expression) bool {
		class := eval.ClassOf(ctx, e)
		return class == value.Date || class == value.Datetime
	}) {
		return typ
	}
	return eval.UnifyTemporals(ctx, args)
}
