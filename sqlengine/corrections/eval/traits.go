package eval

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// Constancy says how long an expression keeps its value.
type Constancy uint8

// The degrees of constancy.
const (
	// Fixed is known when the plan is made.
	Fixed Constancy = iota
	// PerRun holds for one run of a statement, as a parameter does.
	PerRun
	// PerRow may change from one evaluation to the next.
	PerRow
	// Volatile is PerRow for a node that does so by itself, or has an effect.
	Volatile
)

// Coercibility says how readily a string gives up its collation for another's.
type Coercibility uint8

// The coercibilities, with MySQL's numbers.
const (
	Explicit Coercibility = iota
	Conflicting
	Implicit
	System
	Coercible
	Numeric
	Ignorable
)

func (c Coercibility) String() string {
	return [...]string{"EXPLICIT", "NONE", "IMPLICIT", "SYSCONST", "COERCIBLE", "NUMERIC", "IGNORABLE"}[c]
}

// Derivation is a collation and how firmly it is held.
type Derivation struct {
	Collation    sql.CollationID
	Coercibility Coercibility
}

// Yields reports whether a string takes the collation of a column that it meets.
func (d Derivation) Yields() bool { return d.Coercibility == System || d.Coercibility == Coercible }

// Traits are what an expression has besides a type.
type Traits struct {
	Derivation
	Constancy Constancy
	// Column marks a stored value, which a constant is compared in the type of.
	Column bool
	// Boolean marks a truth value, which becomes true or false in JSON.
	Boolean bool
	// Hex marks a hexadecimal or bit literal, which is a number where one is needed.
	Hex bool
	// Signed marks a bit literal, which unlike a hexadecimal one is a signed number.
	Signed bool
	// Year marks the result of YEAR().
	Year bool
	// Unshared marks a stand-in for several constants, whose value is not to be kept.
	Unshared bool
	// Digits bounds the digits of an integer more closely than its type, or is 0.
	Digits int
}

// Constant reports whether the value is the same throughout a run.
func (t Traits) Constant() bool { return t.Constancy <= PerRun }

func typeTraits(typ sql.Type) Traits {
	derivation := Derivation{value.CollationOf(typ), Implicit}
	switch class := value.ClassOf(typ); {
	case class == value.Null:
		derivation.Coercibility = Ignorable
	case class == value.JSON:
		derivation.Collation = sql.Collation_utf8mb4_bin
	case class != value.Bit && (class.IsNumber() || class.IsTemporal()):
		derivation.Coercibility = Numeric
	}
	_, hex := typ.(value.HexLiteral)
	return Traits{Derivation: derivation, Hex: hex}
}

// CollationOf returns the collation of a type's values on this connection.
func CollationOf(ctx *sql.Context, typ sql.Type) sql.CollationID {
	if _, ok := typ.(value.ClientText); ok {
		return ConnectionCollation(ctx)
	}
	return typeTraits(typ).Collation
}

// ClassOf returns the class of e's type.
func ClassOf(ctx *sql.Context, e sql.Expression) value.Class { return value.ClassOf(e.Type(ctx)) }

// TraitsOf returns e's traits. An expression of a foreign kind counts as a column.
func TraitsOf(ctx *sql.Context, e sql.Expression) Traits {
	if n, ok := e.(*Node); ok {
		return n.Traits
	}
	t := typeTraits(e.Type(ctx))
	t.Collation = CollationOf(ctx, e.Type(ctx))
	switch e := e.(type) {
	case *expression.Literal:
		if bits, _, ok := value.Integer(e.Val); ok {
			t.Digits = len(strings.TrimPrefix(strconv.FormatInt(bits, 10), "-"))
		}
		t.Coercibility = max(t.Coercibility, Coercible)
		return t
	case expression.Tuple, *expression.Interval:
		for _, child := range e.Children() {
			t.Constancy = max(t.Constancy, min(TraitsOf(ctx, child).Constancy, PerRow))
		}
		return t
	}
	if _, isParameter := e.(*session.Param); !isParameter {
		t.Column, t.Constancy = true, PerRow
		return t
	}
	t.Constancy, t.Coercibility = PerRun, max(t.Coercibility, Coercible)
	return t
}

// CollationCoercibility implements sql.CollationCoercible.
func (n *Node) CollationCoercibility(*sql.Context) (sql.CollationID, byte) {
	return n.Collation, byte(n.Coercibility)
}

// Derive returns the collation in which an operation takes its operands as strings.
func Derive(ctx *sql.Context, operation string, args ...sql.Expression) (Derivation, error) {
	result := Derivation{sql.Collation_binary, Ignorable}
	for _, arg := range args {
		next := TraitsOf(ctx, arg).Derivation
		if next.Coercibility == Numeric {
			next.Collation = ConnectionCollation(ctx)
		}
		merged, ok := merge(result, next)
		if !ok {
			return merged, errMix(result, next, operation)
		}
		result = merged
	}
	if result.Coercibility == Numeric {
		result.Coercibility = Coercible
	}
	return result, nil
}

// DeriveOrder is Derive for an operation that compares, and so cannot do
// without one collation.
func DeriveOrder(ctx *sql.Context, operation string, args ...sql.Expression) (Derivation, error) {
	d, err := Derive(ctx, operation, args...)
	if err == nil && d.Coercibility == Conflicting {
		err = errMix(TraitsOf(ctx, args[0]).Derivation, TraitsOf(ctx, args[len(args)-1]).Derivation, operation)
	}
	return d, err
}

func errMix(a, b Derivation, operation string) error {
	return sqlerr.CollationMix.New(a.Collation, a.Coercibility, b.Collation, b.Coercibility, operation)
}

func merge(a, b Derivation) (Derivation, bool) {
	if b.Coercibility < a.Coercibility {
		a, b = b, a
	}
	aSet, bSet := a.Collation.CharacterSet(), b.Collation.CharacterSet()
	switch {
	case a.Coercibility < b.Coercibility || a.Collation == b.Collation:
		return a, true
	case aSet != bSet && breadth(bSet) > breadth(aSet):
		return b, true
	case aSet != bSet:
		return a, breadth(aSet) > breadth(bSet)
	case a.Coercibility == Explicit:
		return a, false
	case isBinaryOrder(a.Collation) != isBinaryOrder(b.Collation):
		if isBinaryOrder(a.Collation) {
			return a, true
		}
		return b, true
	}
	return Derivation{aSet.BinaryCollation(), Conflicting}, true
}

func isBinaryOrder(id sql.CollationID) bool { return strings.HasSuffix(id.Name(), "_bin") }

// breadth ranks character sets so that a broader one can hold a narrower one's text.
func breadth(charset sql.CharacterSetID) int {
	switch charset {
	case sql.CharacterSet_binary:
		return utf8.UTFMax + 2
	case sql.CharacterSet_utf8mb4:
		return utf8.UTFMax + 1
	case sql.CharacterSet_ascii:
		return 0
	}
	return int(charset.MaxLength())
}
