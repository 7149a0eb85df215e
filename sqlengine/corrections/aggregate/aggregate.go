// Package aggregate holds the aggregate functions. Sums of integers and
// decimals are exact. Every state skips NULL, and can be asked for its result
// at any time, as a window needs.
package aggregate

import (
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/compare"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/operator"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// State accumulates one group.
type State interface {
	Add(ctx *sql.Context, row sql.Row) error
	Result(ctx *sql.Context) (any, error)
}

// Func is an aggregate function applied to its arguments.
type Func struct {
	typ      sql.Type
	newState func() State
}

// Type returns the type of the result.
func (f *Func) Type() sql.Type { return f.typ }

// NewState returns the state of an empty group.
func (f *Func) NewState() State { return f.newState() }

type definition struct {
	arity int // Or any, if 0.
	build func(ctx *sql.Context, args []sql.Expression) (*Func, error)
}

var definitions = map[string]definition{
	"count":          {0, newCount},
	"sum":            {1, summing(false)},
	"avg":            {1, summing(true)},
	"min":            {1, extreme(-1)},
	"max":            {1, extreme(1)},
	"var_pop":        {1, spread(0, false)},
	"variance":       {1, spread(0, false)},
	"var_samp":       {1, spread(1, false)},
	"std":            {1, spread(0, true)},
	"stddev":         {1, spread(0, true)},
	"stddev_pop":     {1, spread(0, true)},
	"stddev_samp":    {1, spread(1, true)},
	"bit_and":        {1, bitwise(math.MaxUint64, func(a, b uint64) uint64 { return a & b })},
	"bit_or":         {1, bitwise(0, func(a, b uint64) uint64 { return a | b })},
	"bit_xor":        {1, bitwise(0, func(a, b uint64) uint64 { return a ^ b })},
	"json_arrayagg":  {1, newJSONArray},
	"json_objectagg": {2, newJSONObject},
}

// Exists reports whether New knows the name.
func Exists(name string) bool {
	_, ok := definitions[strings.ToLower(name)]
	return ok
}

// New applies the named function to args. COUNT counts the rows in which none
// of its arguments, if it has any, is NULL.
func New(ctx *sql.Context, name string, args []sql.Expression) (*Func, error) {
	d, ok := definitions[strings.ToLower(name)]
	if !ok {
		return nil, sqlerr.Unsupported("the aggregate function " + name)
	}
	if d.arity != 0 && len(args) != d.arity {
		return nil, sqlerr.Parse.New(name, 1)
	}
	if err := eval.RequireScalars(ctx, args...); err != nil {
		return nil, err
	}
	return d.build(ctx, args)
}

// folding is a function whose state is an S, to which each T read is added.
type folding[S, T any] struct {
	read   eval.Reader[T]
	add    func(state *S, v T)
	result func(state *S) (any, error)
}

type foldState[S, T any] struct {
	of    *folding[S, T]
	state S
}

func fold[S, T any](typ sql.Type, initial S, read eval.Reader[T], add func(*S, T), result func(*S) (any, error)) *Func {
	of := &folding[S, T]{read, add, result}
	return &Func{typ, func() State { return &foldState[S, T]{of, initial} }}
}

func (s *foldState[S, T]) Add(ctx *sql.Context, row sql.Row) error {
	v, ok, err := s.of.read(ctx, row)
	if ok {
		s.of.add(&s.state, v)
	}
	return err
}

func (s *foldState[S, T]) Result(*sql.Context) (any, error) { return s.of.result(&s.state) }

type count struct {
	args *[]sql.Expression
	rows int64
}

func newCount(_ *sql.Context, args []sql.Expression) (*Func, error) {
	return &Func{types.Int64, func() State { return &count{args: &args} }}, nil
}

func (c *count) Add(ctx *sql.Context, row sql.Row) error {
	for _, arg := range *c.args {
		if v, err := arg.Eval(ctx, row); v == nil || err != nil {
			return err
		}
	}
	c.rows++
	return nil
}

func (c *count) Result(*sql.Context) (any, error) { return c.rows, nil }

func extreme(sign int) func(*sql.Context, []sql.Expression) (*Func, error) {
	return func(ctx *sql.Context, args []sql.Expression) (*Func, error) {
		arg, typ := args[0], args[0].Type(ctx)
		if class := value.ClassOf(typ); class == value.Enum || class == value.Set {
			typ = eval.StringType(value.CollationOf(typ), eval.Width(ctx, arg))
		}
		arg = eval.Coerce(ctx, arg, typ)
		order := compare.Values(typ)
		return fold(typ, nil, eval.Values(arg), func(best *any, v any) {
			if *best == nil || order(v, *best) == sign {
				*best = v
			}
		}, func(best *any) (any, error) { return *best, nil }), nil
	}
}

// moments is the state of Welford's method.
type moments struct{ count, mean, squares float64 }

// spread is the variance over count - correction values, or its root.
func spread(correction float64, root bool) func(*sql.Context, []sql.Expression) (*Func, error) {
	return func(ctx *sql.Context, args []sql.Expression) (*Func, error) {
		return fold(types.Float64, moments{}, eval.Floats(ctx, args[0]), func(m *moments, f float64) {
			m.count++
			before := f - m.mean
			m.mean += before / m.count
			m.squares += float64(before * (f - m.mean)) // The conversion forbids a fused multiply-add.
		}, func(m *moments) (any, error) {
			if m.count <= correction {
				return nil, nil
			}
			variance := m.squares / (m.count - correction)
			if root {
				variance = math.Sqrt(variance)
			}
			return finite(variance, args[0])
		}), nil
	}
}

func finite(f float64, arg sql.Expression) (any, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, sqlerr.ValueOutOfRange.New("DOUBLE", eval.Excerpt(arg.String()))
	}
	return f, nil
}

func bitwise(initial uint64, combine func(a, b uint64) uint64) func(*sql.Context, []sql.Expression) (*Func, error) {
	return func(ctx *sql.Context, args []sql.Expression) (*Func, error) {
		if operator.IsBitString(ctx, args[0]) {
			return nil, sqlerr.Unsupported("BIT_AND, BIT_OR and BIT_XOR of binary strings")
		}
		return fold(types.Uint64, initial, eval.Ints(ctx, args[0]),
			func(bits *uint64, v int64) { *bits = combine(*bits, uint64(v)) },
			func(bits *uint64) (any, error) { return *bits, nil }), nil
	}
}
