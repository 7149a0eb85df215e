package value

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// ErrCorrupt is the error of a decoder given bytes that AppendStored did not make.
var ErrCorrupt = errors.New("corrupt stored value")

// AppendStored appends the stored form of v, a value of typ that is not NULL.
// Its length is for the caller to keep.
//
//	integers, YEAR, BIT, ENUM, SET   two's complement, big-endian, in the fewest bytes
//	TIME, DATE, DATETIME             likewise: microseconds, since 1970 for dates
//	FLOAT, DOUBLE                    IEEE 754 in 4 or 8 bytes
//	DECIMAL                          scale and sign, then the coefficient
//	strings, VECTOR                  the bytes, which are UTF-8 for text
//	JSON                             a tagged tree
//	geometry                         SRID and well-known binary
//
// So widening a column within one line changes no stored value.
func AppendStored(dst []byte, typ sql.Type, v any) ([]byte, error) {
	switch v := v.(type) {
	case string:
		return append(dst, v...), nil
	case []byte:
		return append(dst, v...), nil
	case *apd.Decimal:
		return scalar.AppendStoredDecimal(dst, v), nil
	case float64:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v)), nil
	case float32:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(v)), nil
	case time.Time:
		return appendSigned(dst, v.UnixMicro()), nil
	case types.Timespan:
		return appendSigned(dst, int64(v)), nil
	case types.JSONDocument:
		return jsondoc.AppendStored(dst, v.Val)
	case types.GeometryValue:
		return append(dst, v.Serialize()...), nil
	}
	if n, _, ok := Integer(v); ok {
		return appendSigned(dst, n), nil
	}
	return dst, errNotOfType(typ, v)
}

func errNotOfType(typ sql.Type, v any) error {
	return sqlerr.Internal.New(sql.ErrConvertToSQL.New(v, typ))
}

func appendSigned(dst []byte, v int64) []byte {
	for shift := bits.Len64(uint64(v^v>>63)) &^ 7; shift >= 0; shift -= 8 {
		dst = append(dst, byte(v>>shift))
	}
	return dst
}

// Decoder returns the inverse of AppendStored for typ. The values that it makes
// may share memory with its input, which must then never change.
func Decoder(typ sql.Type) func(stored []byte) (any, error) {
	switch ClassOf(typ) {
	case Text:
		return func(stored []byte) (any, error) { return encodings.BytesToString(stored), nil }
	case Binary, Vector:
		return func(stored []byte) (any, error) { return stored[:len(stored):len(stored)], nil }
	case Decimal:
		return decodeDecimal
	case Float:
		if typ.Type() == sqltypes.Float32 {
			return decodeFloat
		}
		return decodeDouble
	case Date, Datetime:
		return signedDecoder(func(n int64) any { return time.UnixMicro(n).UTC() })
	case Time:
		return signedDecoder(func(n int64) any { return types.Timespan(n) })
	case JSON:
		return decodeJSON
	case Geometry:
		return func(stored []byte) (any, error) {
			if g, ok := ParseGeometry(stored); ok {
				return g, nil
			}
			return nil, ErrCorrupt
		}
	}
	return signedDecoder(Boxer(typ))
}

func signedDecoder(box func(int64) any) func([]byte) (any, error) {
	return func(stored []byte) (any, error) {
		if len(stored) == 0 || len(stored) > 8 {
			return nil, ErrCorrupt
		}
		n := int64(int8(stored[0]))
		for _, b := range stored[1:] {
			n = n<<8 | int64(b)
		}
		return box(n), nil
	}
}

func decodeDecimal(stored []byte) (any, error) {
	if d, ok := scalar.DecodeDecimal(stored); ok {
		return d, nil
	}
	return nil, ErrCorrupt
}

func decodeFloat(stored []byte) (any, error) {
	if len(stored) != 4 {
		return nil, ErrCorrupt
	}
	return math.Float32frombits(binary.BigEndian.Uint32(stored)), nil
}

func decodeDouble(stored []byte) (any, error) {
	if len(stored) != 8 {
		f, err := decodeFloat(stored)
		if err != nil {
			return nil, err
		}
		return float64(f.(float32)), nil
	}
	return math.Float64frombits(binary.BigEndian.Uint64(stored)), nil
}

func decodeJSON(stored []byte) (any, error) {
	if node, ok := jsondoc.Decode(stored); ok {
		return types.JSONDocument{Val: node}, nil
	}
	return nil, ErrCorrupt
}
