// Package eval is what every corrected expression is made of: a node whose
// operation was chosen from its operands' types when the plan was made, and
// readers that convert an operand to the kind of value that an operation needs.
//
// A node's values are of its type: a decimal or a time has no more digits after
// the point than the type allows. A node may keep buffers, as a plan is run by one
// goroutine at a time, but whatever it remembers lasts for one run (see Memo).
package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// Reader evaluates an expression without boxing its value. Ok is false for
// NULL and on an error.
type Reader[T any] func(ctx *sql.Context, row sql.Row) (v T, ok bool, err error)

// Builder makes the node of an operation on the given operands.
type Builder func(ctx *sql.Context, args []sql.Expression) (*Node, error)

// Node is a compiled expression.
type Node struct {
	Traits
	// Nullable is set by a builder whose operation can make NULL of other
	// values. NeverNull is set by one that does not pass on an operand's NULL.
	Nullable, NeverNull bool
	// Held, if set, reads the node where a number is wanted: what a variable holds now may be finer than its type.
	Held Reader[any]
	// Unpadded, if set, reads a choice among decimals with the chosen one's own scale, which decides a quotient's digits.
	Unpadded Reader[*apd.Decimal]

	typ   sql.Type
	boxed func(*sql.Context, sql.Row) (any, error)
	typed any // The Reader that boxed wraps, if there is one.

	name  string
	args  []sql.Expression
	build Builder
}

// New returns a node that evaluates to read's values, which are of typ.
func New[T any](typ sql.Type, read Reader[T]) *Node {
	return boxing(typ, read, func(v T) any { return v })
}

func boxing[T any](typ sql.Type, read Reader[T], box func(T) any) *Node {
	return &Node{typ: typ, typed: read, Traits: typeTraits(typ), boxed: func(ctx *sql.Context, row sql.Row) (any, error) {
		v, ok, err := read(ctx, row)
		if !ok {
			return nil, err
		}
		return box(v), nil
	}}
}

// NewBoxed returns a node that evaluates as evaluate does, to values of typ.
func NewBoxed(typ sql.Type, evaluate func(*sql.Context, sql.Row) (any, error)) *Node {
	return &Node{typ: typ, Traits: typeTraits(typ), boxed: evaluate}
}

// NewInteger returns a node of an integer type, whose bits read gives.
func NewInteger(typ sql.Type, read Reader[int64]) *Node {
	return boxing(typ, read, value.Boxer(typ))
}

// NewString returns a node of a text or binary type.
func NewString(typ sql.Type, read Reader[string]) *Node {
	return boxing(typ, read, StringBoxer(typ))
}

// StringBoxer returns the function that makes a value of a text or binary type.
func StringBoxer(typ sql.Type) func(string) any {
	if value.ClassOf(typ) == value.Text {
		return func(s string) any { return s }
	}
	return func(s string) any { return Bytes(s) }
}

// Bytes returns the bytes of s, which must not be changed. They are never nil.
func Bytes(s string) []byte {
	if s == "" {
		return []byte{}
	}
	return encodings.StringToBytes(s)
}

// NewPredicate returns a node that is 1, 0 or NULL.
func NewPredicate(read Reader[bool]) *Node {
	n := boxing(types.Int64, read, func(holds bool) any { return Bit(holds) })
	n.Boolean, n.Digits = true, 1
	return n
}

// Bit returns 1 for true and 0 for false.
func Bit(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// Constant returns a node that is always v.
func Constant(typ sql.Type, v any) *Node {
	n := NewBoxed(typ, func(*sql.Context, sql.Row) (any, error) { return v, nil })
	n.Nullable, n.Constancy = v == nil, Fixed
	return n
}

// Apply builds an operation. Its name is a function's, or a format that places
// the operands, such as "(%s + %s)".
func Apply(ctx *sql.Context, name string, build Builder, args ...sql.Expression) (sql.Expression, error) {
	n, err := build(ctx, args)
	if err != nil {
		return nil, err
	}
	n.name, n.args, n.build = name, args, build
	for _, arg := range args {
		n.Nullable = n.Nullable || !n.NeverNull && hasNullable(ctx, arg)
		n.Constancy = max(n.Constancy, min(TraitsOf(ctx, arg).Constancy, PerRow))
	}
	return n, nil
}

// Scalar returns a builder that first refuses operands that are rows.
func Scalar(build Builder) Builder {
	return func(ctx *sql.Context, args []sql.Expression) (*Node, error) {
		if err := RequireScalars(ctx, args...); err != nil {
			return nil, err
		}
		return build(ctx, args)
	}
}

// RequireScalars refuses a row or an interval where one value is needed.
func RequireScalars(ctx *sql.Context, args ...sql.Expression) error {
	for _, arg := range args {
		if _, interval := arg.(*expression.Interval); interval {
			return sqlerr.Parse.New(arg.String(), 1)
		}
		if ClassOf(ctx, arg) == value.Tuple {
			return sqlerr.OperandColumns.New(1)
		}
	}
	return nil
}

// Eval implements sql.Expression.
func (n *Node) Eval(ctx *sql.Context, row sql.Row) (any, error) { return n.boxed(ctx, row) }

// Type implements sql.Expression.
func (n *Node) Type(*sql.Context) sql.Type { return n.typ }

// hasNullable looks into a row, which calls itself NOT NULL whatever its columns are.
func hasNullable(ctx *sql.Context, e sql.Expression) bool {
	if row, ok := e.(expression.Tuple); ok {
		return slices.ContainsFunc(row, func(column sql.Expression) bool { return hasNullable(ctx, column) })
	}
	return e.IsNullable(ctx)
}

// IsNullable implements sql.Expression.
func (n *Node) IsNullable(*sql.Context) bool { return n.Nullable }

// Resolved implements sql.Expression.
func (n *Node) Resolved() bool { return true }

// Children implements sql.Expression.
func (n *Node) Children() []sql.Expression { return n.args }

// WithChildren implements sql.Expression by building the operation anew.
func (n *Node) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	if len(children) != len(n.args) {
		return nil, sql.ErrInvalidChildrenNumber.New(n, len(children), len(n.args))
	}
	if len(children) == 0 {
		return n, nil
	}
	return Apply(ctx, n.name, n.build, children...)
}

// Named gives a node without operands its text, and returns it.
func (n *Node) Named(text string) *Node {
	n.name = text
	return n
}

func (n *Node) String() string {
	if n.build == nil {
		return n.name
	}
	texts := make([]string, len(n.args))
	for i, arg := range n.args {
		texts[i] = arg.String()
	}
	places := strings.Count(n.name, "%s")
	if places == 0 {
		return n.name + "(" + strings.Join(texts, ",") + ")"
	}
	// The last place takes the remaining operands.
	operands := make([]any, places)
	for i := range places - 1 {
		operands[i] = texts[i]
	}
	operands[places-1] = strings.Join(texts[places-1:], ",")
	return fmt.Sprintf(n.name, operands...)
}

// Hold returns a stand-in for e, whose value is that of e when load last ran.
// An operation that compares e many times thus evaluates it once. Load is nil
// if e is a leaf that is as cheap as its stand-in.
func Hold(ctx *sql.Context, e sql.Expression) (held sql.Expression, load func(*sql.Context, sql.Row) error) {
	traits := TraitsOf(ctx, e)
	if _, ours := e.(*Node); len(e.Children()) == 0 && (traits.Constant() || ours && traits.Column) {
		return e, nil
	}
	var v any
	n := NewBoxed(e.Type(ctx), func(*sql.Context, sql.Row) (any, error) { return v, nil })
	n.Traits, n.Nullable = traits, e.IsNullable(ctx)
	return n, func(ctx *sql.Context, row sql.Row) (err error) {
		v, err = e.Eval(ctx, row)
		return err
	}
}
