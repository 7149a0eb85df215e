package operator

import (
	"math"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// Cast returns the builder of a cast to a type that is not a string's.
func Cast(typ sql.Type) eval.Builder {
	return eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (n *eval.Node, err error) {
		operand := args[0]
		switch class := value.ClassOf(typ); {
		case class == value.Unsigned:
			return eval.NewInteger(typ, eval.Unsigneds(ctx, operand)), nil
		case class == value.Decimal:
			return eval.New(typ, castDecimal(ctx, operand, typ.(sql.DecimalType))), nil
		case typ.Type() == sqltypes.Float32:
			n = eval.New(typ, eval.Map(eval.Floats(ctx, operand), func(ctx *sql.Context, f float64) (float32, bool, error) {
				if math.Abs(f) > math.MaxFloat32 {
					return 0, false, OutOfRange(ctx, n)
				}
				return float32(f), true, nil
			}))
			return n, nil
		case class == value.Year:
			n = eval.NewInteger(typ, castYear(ctx, operand))
		case class == value.JSON && eval.ClassOf(ctx, operand).IsString() && eval.ClassOf(ctx, operand) != value.Binary:
			n = eval.NewJSON(eval.Documents(ctx, operand, "cast_as_json", 1))
		default:
			n = eval.Coerce(ctx, operand, typ)
		}
		n.Nullable = !value.ClassOf(typ).IsNumber() || value.ClassOf(typ) == value.Year
		return n, nil
	})
}

func castDecimal(ctx *sql.Context, operand sql.Expression, typ sql.DecimalType) eval.Reader[*apd.Decimal] {
	precision, scale := int(typ.Precision()), int(typ.Scale())
	return eval.Map(eval.Rescaled(eval.Decimals(ctx, operand), typ), func(ctx *sql.Context, d *apd.Decimal) (*apd.Decimal, bool, error) {
		if scalar.Fits(d, precision-scale) {
			return d, true, nil
		}
		err := eval.Warn(ctx, sqlerr.OutOfRangeForColumn.New(eval.Excerpt(operand.String()), 1))
		return eval.Largest(precision, scale, d.Negative), err == nil, err
	})
}

func castYear(ctx *sql.Context, operand sql.Expression) eval.Reader[int64] {
	class := eval.ClassOf(ctx, operand)
	if class.IsTemporal() {
		return eval.Pure(eval.Dates(ctx, operand), func(t time.Time) int64 { return temporal.DateNumber(t) / 10000 })
	}
	valid := func(ctx *sql.Context, n int64) (int64, bool, error) {
		if year, ok := temporal.Year(n); ok {
			return year, true, nil
		}
		return 0, false, eval.Truncated(ctx, "YEAR", eval.Shown(types.Int64, n))
	}
	if class != value.Text && class != value.Binary {
		return eval.Map(eval.Counts(ctx, operand), valid)
	}
	return eval.Map(eval.Strings(ctx, operand), func(ctx *sql.Context, s string) (int64, bool, error) {
		numeral := value.ScanNumeral(s)
		if numeral.Whole == "" {
			return 0, false, eval.Warn(ctx, sqlerr.WrongValue.New("YEAR", eval.Excerpt(s)))
		}
		if numeral.Trailing || numeral.Whole != numeral.Text {
			if err := eval.Truncated(ctx, "YEAR", s); err != nil {
				return 0, false, err
			}
		}
		n, _ := eval.RoundToInteger(value.Numeral{Text: numeral.Whole}.Decimal(), false)
		if n == 0 {
			n = 2000
		}
		return valid(ctx, n)
	})
}

// NoLength is the length of a cast to a string that names none.
const NoLength = -1

// CastString returns the builder of a cast to CHAR or BINARY, and of CONVERT USING.
func CastString(collation sql.CollationID, length int) eval.Builder {
	return eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		read, width := recoded(ctx, args[0], collation), eval.Width(ctx, args[0])
		if collation == sql.Collation_binary {
			width *= int(eval.TraitsOf(ctx, args[0]).Collation.CharacterSet().MaxLength())
		}
		if length != NoLength {
			allowance := &eval.Allowance{Function: "cast_as_binary"}
			width, read = length, eval.Map(read, func(ctx *sql.Context, s string) (string, bool, error) {
				return resize(ctx, s, length, collation == sql.Collation_binary, allowance)
			})
		}
		n := eval.NewString(eval.StringType(collation, width), read)
		n.Nullable = true
		return n, nil
	})
}

// recoded reads e as text that the collation's character set can hold. Bytes
// that are no text in it become NULL.
func recoded(ctx *sql.Context, e sql.Expression, collation sql.CollationID) eval.Reader[string] {
	charset, own := collation.CharacterSet(), eval.TraitsOf(ctx, e)
	switch {
	case charset == sql.CharacterSet_binary || own.Coercibility >= eval.Numeric || own.Collation.CharacterSet() == charset:
		return eval.StringsIn(ctx, e, collation)
	case own.Collation == sql.Collation_binary:
		return eval.Map(eval.Strings(ctx, e), func(ctx *sql.Context, data string) (string, bool, error) {
			return eval.Decode(ctx, charset, value.PadToUnits(charset, data))
		})
	}
	return eval.Pure(eval.Strings(ctx, e), func(s string) string {
		kept, _ := value.Restrict(charset, s)
		return kept
	})
}

func resize(ctx *sql.Context, s string, length int, binary bool, allowance *eval.Allowance) (string, bool, error) {
	name, kept := "CHAR", value.Prefix(s, length)
	if binary {
		name, kept = "BINARY", s[:min(length, len(s))]
	}
	if len(kept) < len(s) {
		err := eval.Truncated(ctx, name+"("+eval.Shown(types.Int64, length)+")", s)
		return kept, err == nil, err
	}
	if !binary {
		return s, true, nil
	}
	if ok, err := allowance.Allows(ctx, length); !ok {
		return "", false, err
	}
	return s + strings.Repeat("\x00", length-len(s)), true, nil
}

// Collate returns the builder of COLLATE.
func Collate(collation sql.CollationID) eval.Builder {
	return eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		own := eval.TraitsOf(ctx, args[0])
		if charset := own.Collation.CharacterSet(); charset != collation.CharacterSet() && own.Coercibility != eval.Numeric {
			return nil, sqlerr.CollationCharsetMismatch.New(collation, charset)
		}
		n := eval.NewString(eval.StringType(collation, eval.Width(ctx, args[0])), eval.Strings(ctx, args[0]))
		n.Coercibility = eval.Explicit
		return n, nil
	})
}
