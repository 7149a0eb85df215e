package eval

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// Values reads e's values as they are.
func Values(e sql.Expression) Reader[any] {
	return func(ctx *sql.Context, row sql.Row) (any, bool, error) {
		v, err := e.Eval(ctx, row)
		return v, v != nil && err == nil, err
	}
}

// Map reads what convert makes of each value that is not NULL.
func Map[A, R any](read Reader[A], convert func(*sql.Context, A) (R, bool, error)) Reader[R] {
	return func(ctx *sql.Context, row sql.Row) (r R, ok bool, err error) {
		a, ok, err := read(ctx, row)
		if !ok {
			return r, false, err
		}
		return convert(ctx, a)
	}
}

// Pure is Map for a conversion that cannot fail.
func Pure[A, R any](read Reader[A], convert func(A) R) Reader[R] {
	return func(ctx *sql.Context, row sql.Row) (r R, ok bool, err error) {
		a, ok, err := read(ctx, row)
		if !ok {
			return r, false, err
		}
		return convert(a), true, nil
	}
}

// Map2 reads what combine makes of two values, unless either is NULL.
func Map2[A, B, R any](left Reader[A], right Reader[B], combine func(*sql.Context, A, B) (R, bool, error)) Reader[R] {
	return func(ctx *sql.Context, row sql.Row) (r R, ok bool, err error) {
		a, ok, err := left(ctx, row)
		if !ok {
			return r, false, err
		}
		b, ok, err := right(ctx, row)
		if !ok {
			return r, false, err
		}
		return combine(ctx, a, b)
	}
}

// Once returns a reader that calls read once a run, if e is a constant.
func Once[T any](ctx *sql.Context, e sql.Expression, read Reader[T]) Reader[T] {
	if traits := TraitsOf(ctx, e); !traits.Constant() || traits.Unshared {
		return read
	}
	return Memo(read)
}

// unboxed returns the reader under e, if it has one of type T.
func unboxed[T any](ctx *sql.Context, e sql.Expression) (Reader[T], bool) {
	if n, ok := e.(*Node); ok {
		if read, ok := n.typed.(Reader[T]); ok {
			return Once(ctx, e, read), true
		}
	}
	return nil, false
}

// NumericClass returns the class that e has in arithmetic: Signed, Unsigned,
// Decimal or Float.
func NumericClass(ctx *sql.Context, e sql.Expression) value.Class {
	switch class := ClassOf(ctx, e); {
	case class == value.Signed || class == value.Decimal:
		return class
	case TraitsOf(ctx, e).Signed:
		return value.Signed
	case class.IsInteger() || TraitsOf(ctx, e).Hex:
		return value.Unsigned
	case class.IsTemporal() && value.ScaleOf(e.Type(ctx)) > 0:
		return value.Decimal
	case class.IsTemporal():
		return value.Signed
	}
	return value.Float
}

// numbers reads e as a Go number, or as a string to take one from.
func numbers(ctx *sql.Context, e sql.Expression, target string) Reader[any] {
	if n, ok := e.(*Node); ok && n.Held != nil {
		return n.Held
	}
	typ := e.Type(ctx)
	if class := value.ClassOf(typ); class.IsNumber() || class == value.Text {
		return Values(e)
	}
	return Map(Values(e), func(ctx *sql.Context, v any) (any, bool, error) {
		if n, ok := NumberOf(typ, v); ok {
			return n, true, nil
		}
		err := Warn(ctx, sqlerr.InvalidJSONCast.New(target, e.String(), 1))
		return int64(0), err == nil, err
	})
}

// Ints reads e as 64 bits, which are unsigned if e is. It rounds fractions.
func Ints(ctx *sql.Context, e sql.Expression) Reader[int64] {
	if read, ok := unboxed[int64](ctx, e); ok {
		return read
	}
	if read, ok := unboxed[bool](ctx, e); ok {
		return Pure(read, Bit)
	}
	if !ClassOf(ctx, e).IsInteger() {
		return Once(ctx, e, Map(numbers(ctx, e, "INTEGER"), toInt))
	}
	return func(ctx *sql.Context, row sql.Row) (int64, bool, error) {
		v, err := e.Eval(ctx, row)
		bits, _, ok := value.Integer(v)
		return bits, ok && err == nil, err
	}
}

// Counts reads e as a signed integer, which stops at the largest there is.
func Counts(ctx *sql.Context, e sql.Expression) Reader[int64] {
	if NumericClass(ctx, e) != value.Unsigned {
		return Ints(ctx, e)
	}
	return Pure(Ints(ctx, e), func(bits int64) int64 { return int64(min(uint64(bits), math.MaxInt64)) })
}

// Floats reads e as a DOUBLE.
func Floats(ctx *sql.Context, e sql.Expression) Reader[float64] {
	if read, ok := unboxed[float64](ctx, e); ok {
		return read
	}
	return Once(ctx, e, Map(numbers(ctx, e, "DOUBLE"), toFloat))
}

// Decimals reads e as a DECIMAL.
func Decimals(ctx *sql.Context, e sql.Expression) Reader[*apd.Decimal] {
	if read, ok := unboxed[*apd.Decimal](ctx, e); ok {
		return read
	}
	return Once(ctx, e, Map(numbers(ctx, e, "DECIMAL"), toDecimal))
}

// Operands is Decimals for arithmetic, whose result is then given its own scale.
func Operands(ctx *sql.Context, e sql.Expression) Reader[*apd.Decimal] {
	if n, ok := e.(*Node); ok && n.Unpadded != nil {
		return Once(ctx, e, n.Unpadded)
	}
	return Decimals(ctx, e)
}

// Truths reads e as a condition.
func Truths(ctx *sql.Context, e sql.Expression) Reader[bool] {
	if read, ok := unboxed[bool](ctx, e); ok {
		return read
	}
	if ClassOf(ctx, e).IsInteger() {
		return Pure(Ints(ctx, e), func(n int64) bool { return n != 0 })
	}
	if ClassOf(ctx, e) == value.JSON {
		return Pure(JSONValues(ctx, e), func(node any) bool { return jsondoc.Compare(node, int64(0)) != 0 })
	}
	return Pure(Floats(ctx, e), func(f float64) bool { return f != 0 })
}

// slowLength is that of a string long enough for one row's many operations on it
// to hold up KILL.
const slowLength = 16 << 10

// Strings reads e's text, or its bytes if it is binary.
func Strings(ctx *sql.Context, e sql.Expression) Reader[string] {
	if read, ok := unboxed[string](ctx, e); ok {
		return read
	}
	typ := e.Type(ctx)
	read := func(ctx *sql.Context, row sql.Row) (string, bool, error) {
		v, err := e.Eval(ctx, row)
		if v == nil || err != nil {
			return "", false, err
		}
		var s string
		if data, ok := v.([]byte); ok {
			s = encodings.BytesToString(data)
		} else {
			s, err = value.String(typ, v)
		}
		if len(s) > slowLength {
			err = Interrupted(ctx)
		}
		return s, err == nil, err
	}
	if value.ClassOf(typ) == value.Text {
		return read
	}
	return Once(ctx, e, read)
}

// StringsIn reads e as an operation in the given collation sees it: text as its
// character set's bytes if that is binary, and bytes as text if it is not.
func StringsIn(ctx *sql.Context, e sql.Expression, collation sql.CollationID) Reader[string] {
	read, own := Strings(ctx, e), TraitsOf(ctx, e)
	from, to := own.Collation.CharacterSet(), collation.CharacterSet()
	switch {
	case from == to || own.Coercibility >= Numeric:
		return read
	case to == sql.CharacterSet_binary && from != sql.CharacterSet_utf8mb4:
		return Once(ctx, e, Pure(read, func(s string) string {
			return encodings.BytesToString(value.Spelling(from, Bytes(s)))
		}))
	case from == sql.CharacterSet_binary:
		return Once(ctx, e, Map(read, func(_ *sql.Context, s string) (string, bool, error) {
			text, bad := value.Decode(to, s)
			if bad >= 0 {
				return "", false, sqlerr.CannotConvertString.New(Printable(s), from, to)
			}
			return text, true, nil
		}))
	}
	return read
}

// Printable returns the start of s for a message, with \xNN for each byte
// outside printable ASCII.
func Printable(s string) string {
	const shown = 6
	var text strings.Builder
	for _, b := range []byte(s[:min(len(s), shown)]) {
		if b >= ' ' && b < 0x7F {
			text.WriteByte(b)
		} else {
			fmt.Fprintf(&text, `\x%02X`, b)
		}
	}
	if len(s) > shown {
		text.WriteString("...")
	}
	return text.String()
}

// Excerpt returns as much of s as a message shows.
func Excerpt(s string) string { return strings.ToValidUTF8(s[:min(len(s), 128)], "?") }

// Truncated warns that s is not wholly a value of the named type.
func Truncated(ctx *sql.Context, typeName, s string) error {
	return Warn(ctx, sqlerr.TruncatedWrongValue.New(typeName, Excerpt(s)))
}

func toFloat(ctx *sql.Context, number any) (f float64, ok bool, err error) {
	s, isString := number.(string)
	if !isString {
		return FloatOf(number), true, nil
	}
	numeral := value.ScanNumeral(s)
	if f, ok = numeral.Float(); !ok || numeral.Trailing {
		err = Truncated(ctx, "DOUBLE", s)
	}
	return f, err == nil, err
}

func toDecimal(ctx *sql.Context, number any) (d *apd.Decimal, ok bool, err error) {
	s, isString := number.(string)
	if !isString {
		return DecimalOf(number), true, nil
	}
	numeral := value.ScanNumeral(s)
	if numeral.Trailing || numeral.Text == "" {
		err = Truncated(ctx, "DECIMAL", s)
	}
	return numeral.Decimal(), err == nil, err
}

func toInt(ctx *sql.Context, number any) (bits int64, ok bool, err error) {
	switch number := number.(type) {
	case string:
		numeral := value.ScanNumeral(number)
		bits, ok = parseBits(numeral.Whole)
		if !ok || numeral.Trailing || numeral.Whole != numeral.Text {
			err = Truncated(ctx, "INTEGER", number)
		}
	case *apd.Decimal:
		if bits, ok = RoundToInteger(number, false); !ok {
			err = Truncated(ctx, "DECIMAL", number.Text('f'))
		}
	case float32, float64:
		bits, _ = RoundToInteger(number, false)
	default:
		bits, _, _ = value.Integer(number)
	}
	return bits, err == nil, err
}

// parseBits reads a signed or unsigned integer, or the nearest one.
func parseBits(whole string) (int64, bool) {
	if strings.HasPrefix(whole, "-") {
		n, err := strconv.ParseInt(whole, 10, 64)
		return n, err == nil
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(whole, "+"), 10, 64)
	return int64(n), err == nil
}

// Unsigneds reads e as an unsigned integer, in which negative numbers wrap.
func Unsigneds(ctx *sql.Context, e sql.Expression) Reader[int64] {
	if class := ClassOf(ctx, e); class != value.Decimal && class != value.Float {
		return Ints(ctx, e)
	}
	return Map(Values(e), func(ctx *sql.Context, number any) (bits int64, ok bool, err error) {
		bits, ok = RoundToInteger(number, FloatOf(number) > 0)
		if !ok {
			text, _ := value.String(types.Float64, number)
			err = Truncated(ctx, "DECIMAL", text)
		}
		return bits, err == nil, err
	})
}

// Rescaled reads decimals rounded to the scale of typ.
func Rescaled(read Reader[*apd.Decimal], typ sql.Type) Reader[*apd.Decimal] {
	scale := value.ScaleOf(typ)
	return Pure(read, func(d *apd.Decimal) *apd.Decimal { return scalar.Rescale(d, scale, scalar.HalfAway) })
}

// Decode returns bytes in a character set as text, or NULL with a warning if
// they are none.
func Decode(ctx *sql.Context, charset sql.CharacterSetID, data string) (string, bool, error) {
	text, bad := value.Decode(charset, data)
	if bad < 0 {
		return text, true, nil
	}
	return "", false, Warn(ctx, InvalidText(charset, data[bad:]))
}

// InvalidText returns the error for bytes that begin with no character.
func InvalidText(charset sql.CharacterSetID, data string) *sqlerr.Error {
	return sqlerr.InvalidCharacterString.New(charset, fmt.Sprintf("%.3X", data))
}
