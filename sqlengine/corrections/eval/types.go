package eval

import (
	"math"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// Unbounded is the width of a string whose length is not known.
const Unbounded = math.MaxInt32

// StringType returns a type for strings of up to width characters.
func StringType(collation sql.CollationID, width int) sql.Type {
	const maxVarchar = 65535
	if int64(width)*collation.CharacterSet().MaxLength() > maxVarchar {
		return types.CreateLongText(collation)
	}
	return types.MustCreateString(sqltypes.VarChar, int64(max(width, 0)), collation)
}

// IntegerType returns BIGINT or BIGINT UNSIGNED.
func IntegerType(unsigned bool) sql.Type {
	if unsigned {
		return types.Uint64
	}
	return types.Int64
}

// Width returns the most characters in e's text.
func Width(ctx *sql.Context, e sql.Expression) int {
	typ := e.Type(ctx)
	if t, ok := typ.(sql.StringType); ok {
		return int(min(t.Length(), Unbounded))
	}
	fraction := value.ScaleOf(typ) + min(value.ScaleOf(typ), 1)
	switch class := value.ClassOf(typ); class {
	case value.Null:
		return 0
	case value.Date, value.Time:
		return len(time.DateOnly) + fraction
	case value.Datetime:
		return len(time.DateTime) + fraction
	case value.Float:
		return len("-1.2345678901234567e-308")
	case value.Enum, value.Set:
		longest, total := 0, 0
		for _, label := range typ.(interface{ Values() []string }).Values() {
			longest, total = max(longest, len(label)), total+len(label)+1
		}
		if class == value.Enum {
			return longest
		}
		return total
	case value.JSON, value.Geometry, value.Vector:
		return Unbounded
	}
	return 1 + max(WholeDigits(ctx, e), 1) + fraction
}

// WholeDigits returns the most digits before the point when e is a number.
func WholeDigits(ctx *sql.Context, e sql.Expression) int {
	if digits := TraitsOf(ctx, e).Digits; digits > 0 {
		return digits
	}
	typ := e.Type(ctx)
	switch typ.Type() {
	case sqltypes.Decimal:
		return int(typ.(sql.DecimalType).Precision()) - value.ScaleOf(typ)
	case sqltypes.Null:
		return 0
	case sqltypes.Int8, sqltypes.Uint8:
		return 3
	case sqltypes.Int16, sqltypes.Uint16, sqltypes.Year:
		return 5
	case sqltypes.Int24, sqltypes.Uint24, sqltypes.Date, sqltypes.Time:
		return 8
	case sqltypes.Int32, sqltypes.Uint32:
		return 10
	case sqltypes.Datetime, sqltypes.Timestamp:
		return 14
	case sqltypes.Int64:
		return 19
	}
	return 20
}

// DoubleType returns the type of a double computed from args. It shows a fixed
// number of places, extra more than they do, unless one of them has no such number.
func DoubleType(ctx *sql.Context, extra int, args ...sql.Expression) sql.Type {
	places := 0
	for _, e := range args {
		typ := e.Type(ctx)
		a := value.AttributesOf(typ)
		if a.Digits == 0 && NumericClass(ctx, e) == value.Float && value.ClassOf(typ) != value.Null {
			return types.Float64
		}
		places = max(places, a.Scale, value.ScaleOf(typ))
	}
	return value.FixedDouble(places + extra)
}

// Unify returns the type that holds the values of all of args, as the branches
// of CASE and UNION need, and its traits.
func Unify(ctx *sql.Context, operation string, args []sql.Expression) (sql.Type, Traits, error) {
	typed := slices.DeleteFunc(slices.Clone(args), func(e sql.Expression) bool { return ClassOf(ctx, e) == value.Null })
	all := func(holds func(value.Class) bool) bool {
		return !slices.ContainsFunc(typed, func(e sql.Expression) bool { return !holds(ClassOf(ctx, e)) })
	}
	var typ sql.Type
	switch {
	case len(typed) == 0:
		typ = types.Null
	case all(value.Class.IsNumber):
		typ = unifyNumbers(ctx, typed)
	case all(value.Class.IsTemporal):
		typ = UnifyTemporals(ctx, typed)
	case all(func(c value.Class) bool { return c == value.JSON }):
		typ = types.JSON
	case all(func(c value.Class) bool { return c == value.Geometry }):
		typ = types.GeometryType{}
	default:
		return unifyStrings(ctx, operation, typed)
	}
	traits := typeTraits(typ)
	if value.ClassOf(typ).IsInteger() {
		for _, e := range typed {
			traits.Digits = max(traits.Digits, WholeDigits(ctx, e))
		}
	}
	return typ, traits, nil
}

func unifyStrings(ctx *sql.Context, operation string, args []sql.Expression) (sql.Type, Traits, error) {
	derivation, err := Derive(ctx, operation, args...)
	if err != nil {
		return nil, Traits{}, err
	}
	width := 0
	for _, e := range args {
		size := Width(ctx, e)
		if derivation.Collation == sql.Collation_binary {
			size *= int(TraitsOf(ctx, e).Collation.CharacterSet().MaxLength())
		}
		width = max(width, size)
	}
	return StringType(derivation.Collation, width), Traits{Derivation: derivation}, nil
}

func unifyNumbers(ctx *sql.Context, args []sql.Expression) sql.Type {
	widest := args[0].Type(ctx)
	same := true
	var whole, scale int
	var signed, unsigned, hugeUnsigned, decimal, float, double bool
	for _, e := range args {
		typ := e.Type(ctx)
		class := value.ClassOf(typ)
		same = same && typ.Equals(widest)
		whole, scale = max(whole, WholeDigits(ctx, e)), max(scale, value.ScaleOf(typ))
		signed = signed || class == value.Signed
		unsigned = unsigned || class.IsInteger() && class != value.Signed
		hugeUnsigned = hugeUnsigned || typ.Type() == sqltypes.Uint64 || class == value.Bit
		decimal = decimal || class == value.Decimal
		float = float || class == value.Float
		double = double || typ.Type() == sqltypes.Float64 || class == value.Decimal ||
			// Of the integers, only an INT column widens a FLOAT in MySQL.
			(typ.Type() == sqltypes.Int32 || typ.Type() == sqltypes.Uint32) && TraitsOf(ctx, e).Column
	}
	switch {
	case float && double:
		return DoubleType(ctx, 0, args...)
	case float:
		return value.WithAttributes(types.Float32, value.AttributesOf(DoubleType(ctx, 0, args...)))
	case same:
		return value.WithAttributes(widest, value.Attributes{})
	case !decimal && !unsigned && slices.ContainsFunc(args, isInt(ctx)) && !slices.ContainsFunc(args, func(e sql.Expression) bool { return e.Type(ctx).Type() == sqltypes.Int64 }):
		// It stays an INT, which a FLOAT may yet meet.
		return types.Int32
	case decimal || signed && hugeUnsigned:
		return value.DecimalType(whole+scale, scale)
	}
	return IntegerType(unsigned && !signed)
}

func isInt(ctx *sql.Context) func(sql.Expression) bool {
	return func(e sql.Expression) bool { return e.Type(ctx).Type() == sqltypes.Int32 }
}

// UnifyTemporals returns the type that holds the dates and times among args.
func UnifyTemporals(ctx *sql.Context, args []sql.Expression) sql.Type {
	common, precision := value.Null, 0
	for _, e := range args {
		if class := ClassOf(ctx, e); class.IsTemporal() {
			if common != value.Null && common != class {
				class = value.Datetime
			}
			common, precision = class, max(precision, value.ScaleOf(e.Type(ctx)))
		}
	}
	return TemporalType(common, precision)
}

// TemporalType returns DATE, TIME(precision) or DATETIME(precision).
func TemporalType(class value.Class, precision int) sql.Type {
	switch class {
	case value.Date:
		return types.Date
	case value.Time:
		return value.TimeType(precision)
	}
	return value.DatetimeType(precision)
}

// Coerce returns a node with e's values as values of typ, which has room for them.
func Coerce(ctx *sql.Context, e sql.Expression, typ sql.Type) *Node {
	n := coerce(ctx, e, typ)
	n.Constancy = min(TraitsOf(ctx, e).Constancy, PerRow)
	return n
}

func coerce(ctx *sql.Context, e sql.Expression, typ sql.Type) *Node {
	if from := e.Type(ctx); from.Equals(typ) && value.ClassOf(typ) != value.Decimal || value.ClassOf(from) == value.Null {
		n := NewBoxed(typ, e.Eval)
		if inner, ok := e.(*Node); ok {
			n.typed = inner.typed
		}
		return n
	}
	precision := value.ScaleOf(typ)
	switch class := value.ClassOf(typ); {
	case class.IsInteger():
		return NewInteger(typ, Ints(ctx, e))
	case class == value.Decimal:
		return New(typ, Rescaled(Decimals(ctx, e), typ))
	case typ.Type() == sqltypes.Float32:
		return New(typ, Pure(Floats(ctx, e), func(f float64) float32 { return float32(f) }))
	case class == value.Float:
		return New(typ, Floats(ctx, e))
	case class == value.Text || class == value.Binary:
		return NewString(typ, StringsIn(ctx, e, value.CollationOf(typ)))
	case class == value.Date:
		return New(typ, Pure(Dates(ctx, e), temporal.Midnight))
	case class == value.Datetime:
		return New(typ, Map(Dates(ctx, e), func(_ *sql.Context, t time.Time) (time.Time, bool, error) {
			t = temporal.Round(t, precision)
			return t, t.Year() <= 9999, nil
		}))
	case class == value.Time:
		return New(typ, Pure(Times(ctx, e), func(t types.Timespan) types.Timespan { return temporal.RoundTime(t, precision) }))
	case class == value.JSON:
		return NewJSON(JSONValues(ctx, e))
	}
	return NewBoxed(typ, e.Eval)
}

// VariableType returns the type in which a user variable holds values of typ:
// a number or a string.
func VariableType(ctx *sql.Context, typ sql.Type) sql.Type {
	switch class := value.ClassOf(typ); {
	case class.IsInteger():
		return IntegerType(class != value.Signed)
	case class == value.Float:
		return types.Float64
	case class == value.Decimal:
		return value.DecimalType(value.MaxDigits, value.ScaleOf(typ))
	case class == value.Null || class.IsTemporal():
		return StringType(ConnectionCollation(ctx), Unbounded)
	}
	return StringType(CollationOf(ctx, typ), Unbounded)
}
