package value

import (
	"fmt"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/value/collation"
)

// Class groups the types whose values behave alike.
type Class uint8

// The classes. Datetime includes TIMESTAMP.
const (
	Null Class = iota
	Signed
	Unsigned
	Year
	Bit
	Decimal
	Float
	Text
	Binary
	Enum
	Set
	Date
	Datetime
	Time
	JSON
	Geometry
	Vector
	Tuple
)

// IsInteger reports whether the class's values are whole numbers.
func (c Class) IsInteger() bool { return c >= Signed && c <= Bit }

// IsNumber reports whether the class's values are numbers.
func (c Class) IsNumber() bool { return c >= Signed && c <= Float }

// IsString reports whether the class's values read as strings, with a collation.
func (c Class) IsString() bool { return c >= Text && c <= Set }

// IsTemporal reports whether the class's values are dates or times.
func (c Class) IsTemporal() bool { return c >= Date && c <= Time }

// ClassOf returns the class of a type.
func ClassOf(typ sql.Type) Class {
	switch typ.Type() {
	case sqltypes.Int8, sqltypes.Int16, sqltypes.Int24, sqltypes.Int32, sqltypes.Int64:
		return Signed
	case sqltypes.Uint8, sqltypes.Uint16, sqltypes.Uint24, sqltypes.Uint32, sqltypes.Uint64:
		return Unsigned
	case sqltypes.Char, sqltypes.VarChar, sqltypes.Text:
		return Text
	case sqltypes.Binary, sqltypes.VarBinary, sqltypes.Blob:
		return Binary
	case sqltypes.Decimal:
		return Decimal
	case sqltypes.Float32, sqltypes.Float64:
		return Float
	case sqltypes.Year:
		return Year
	case sqltypes.Bit:
		return Bit
	case sqltypes.Enum:
		return Enum
	case sqltypes.Set:
		return Set
	case sqltypes.Date:
		return Date
	case sqltypes.Datetime, sqltypes.Timestamp:
		return Datetime
	case sqltypes.Time:
		return Time
	case sqltypes.TypeJSON:
		return JSON
	case sqltypes.Geometry:
		return Geometry
	case sqltypes.Vector:
		return Vector
	}
	if types.IsTuple(typ) {
		return Tuple
	}
	return Null
}

// CollationOf returns the collation of a string type, and binary for others.
func CollationOf(typ sql.Type) sql.CollationID {
	if t, ok := typ.(interface{ Collation() sql.CollationID }); ok {
		return t.Collation()
	}
	return sql.Collation_binary
}

// ScaleOf returns the digits after the point in a decimal or temporal type.
func ScaleOf(typ sql.Type) int {
	switch t := typ.(type) {
	case sql.DecimalType:
		return int(t.Scale())
	case sql.DatetimeType:
		return t.Precision()
	case timeType:
		return t.precision
	case types.TimespanType_:
		return MaxPrecision
	}
	return 0
}

// Limits of types.
const (
	// MaxPrecision is the most digits in a fraction of a second.
	MaxPrecision = 6
	// MaxScale is the most digits after a decimal's point.
	MaxScale = 30
	// MaxDigits is the most digits in a decimal.
	MaxDigits = 65
)

// timeType is TIME(n). The library's type is always TIME(6).
type timeType struct {
	types.TimespanType_
	precision int
}

// TimeType returns TIME(precision).
func TimeType(precision int) sql.Type { return timeType{precision: precision} }

func (t timeType) Precision() int    { return t.precision }
func (t timeType) Promote() sql.Type { return t }

func (t timeType) Equals(other sql.Type) bool {
	return ClassOf(other) == Time && ScaleOf(other) == t.precision
}

func (t timeType) String() string {
	if t.precision == 0 {
		return "time"
	}
	return fmt.Sprintf("time(%d)", t.precision)
}

func (t timeType) MaxTextResponseByteLength(*sql.Context) uint32 {
	return uint32(len("-838:59:59") + min(t.precision, 1) + t.precision)
}

// DatetimeType returns DATETIME(precision).
func DatetimeType(precision int) sql.Type {
	return types.MustCreateDatetimeType(sqltypes.Datetime, precision)
}

// DecimalType returns the DECIMAL type nearest to the given sizes.
func DecimalType(precision, scale int) sql.Type {
	scale = min(max(scale, 0), MaxScale)
	return types.MustCreateDecimalType(uint8(min(max(precision, scale, 1), MaxDigits)), uint8(scale))
}

// ClientText is the type of a parameter's text. Its true collation is that of
// the connection.
type ClientText struct{ sql.StringType }

// HexLiteral is the type of a hexadecimal or bit literal: a binary string that
// is a number where one is needed.
type HexLiteral struct{ sql.StringType }

// The types of values that come with none. Each is one comparable value, so
// that it can key a cache.
var (
	textType     sql.Type = ClientText{types.MustCreateString(sqltypes.VarChar, 16383, collation.Default)}
	binaryType   sql.Type = types.MustCreateBinary(sqltypes.VarBinary, 65535)
	timeTypes             = [2]sql.Type{TimeType(0), TimeType(MaxPrecision)}
	dateTypes             = [2]sql.Type{DatetimeType(0), DatetimeType(MaxPrecision)}
	decimalTypes          = func() (byScale [MaxScale + 1]sql.Type) {
		for scale := range byScale {
			byScale[scale] = DecimalType(MaxDigits, scale)
		}
		return byScale
	}()
)

// TypeOf returns the type of a parameter or variable that holds v.
func TypeOf(v any) sql.Type {
	switch v := v.(type) {
	case int64, int32, int16, int8, int, bool:
		return types.Int64
	case string:
		return textType
	case uint64, uint32, uint16, uint8, uint:
		return types.Uint64
	case float64, float32:
		return types.Float64
	case *apd.Decimal:
		return decimalTypes[min(max(-v.Exponent, 0), MaxScale)]
	case []byte:
		return binaryType
	case time.Time:
		return dateTypes[min(v.Nanosecond(), 1)]
	case types.Timespan:
		if v%1e6 == 0 {
			return timeTypes[0]
		}
		return timeTypes[1]
	case sql.JSONWrapper:
		return types.JSON
	case types.GeometryValue:
		return types.GeometryType{}
	}
	return types.Null
}

// Integer returns the bits of any Go integer, and whether its type is unsigned.
func Integer(v any) (bits int64, unsigned, ok bool) {
	switch v := v.(type) {
	case int64:
		return v, false, true
	case int32:
		return int64(v), false, true
	case int8:
		return int64(v), false, true
	case int16:
		return int64(v), false, true
	case uint64:
		return int64(v), true, true
	case uint32:
		return int64(v), true, true
	case uint16:
		return int64(v), true, true
	case uint8:
		return int64(v), true, true
	case int:
		return int64(v), false, true
	case uint:
		return int64(v), true, true
	case bool:
		if v {
			return 1, false, true
		}
		return 0, false, true
	}
	return 0, false, false
}

// Boxer returns the function that makes a value of an integer, YEAR, BIT, ENUM
// or SET type from bits that are in its range.
func Boxer(typ sql.Type) func(bits int64) any {
	switch typ.Type() {
	case sqltypes.Int8:
		return box[int8]
	case sqltypes.Int16, sqltypes.Year:
		return box[int16]
	case sqltypes.Int24, sqltypes.Int32:
		return box[int32]
	case sqltypes.Int64:
		return box[int64]
	case sqltypes.Uint8:
		return box[uint8]
	case sqltypes.Uint16, sqltypes.Enum:
		return box[uint16]
	case sqltypes.Uint24, sqltypes.Uint32:
		return box[uint32]
	}
	return box[uint64]
}

func box[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](bits int64) any {
	return T(bits)
}
