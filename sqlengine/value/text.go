package value

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/value/jsondoc"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// floatDigits is how many digits of a FLOAT are shown.
const floatDigits = 6

// AppendText appends v, a value of typ that is not NULL, as a client reads it
// and as a string function sees it. Text comes out as UTF-8.
func AppendText(dst []byte, typ sql.Type, v any) ([]byte, error) {
	switch typ.(type) {
	case attributedNumber, attributedDecimal:
		return appendAttributed(dst, typ, v)
	}
	switch v := v.(type) {
	case string:
		return append(dst, v...), nil
	case int32:
		return strconv.AppendInt(dst, int64(v), 10), nil
	case []byte:
		return append(dst, v...), nil
	case *apd.Decimal:
		return scalar.AppendDecimal(dst, v), nil
	case float64:
		return scalar.AppendFloat(dst, v, -1), nil
	case float32:
		return scalar.AppendFloat(dst, float64(v), floatDigits), nil
	case time.Time:
		if typ.Type() == sqltypes.Date {
			return scalar.AppendDate(dst, v), nil
		}
		return scalar.AppendDatetime(dst, v, ScaleOf(typ)), nil
	case types.Timespan:
		return scalar.AppendTime(dst, v, ScaleOf(typ)), nil
	case types.JSONDocument:
		return jsondoc.AppendText(dst, v.Val), nil
	case types.GeometryValue:
		return append(dst, v.Serialize()...), nil
	}
	bits, unsigned, ok := Integer(v)
	if !ok {
		return dst, errNotOfType(typ, v)
	}
	return appendIntegerText(dst, typ, bits, unsigned)
}

func appendAttributed(dst []byte, typ sql.Type, v any) (text []byte, err error) {
	a := AttributesOf(typ)
	if f, single := v.(float32); single && a.Digits > 0 {
		v = float64(f)
	}
	if f, ok := v.(float64); ok && a.Digits > 0 {
		text = scalar.AppendFixedFloat(dst, f, a.Scale)
	} else if text, err = AppendText(dst, WithAttributes(typ, Attributes{}), v); err != nil {
		return dst, err
	}
	return slices.Insert(text, len(dst), bytes.Repeat([]byte("0"), max(a.Zerofill-len(text)+len(dst), 0))...), nil
}

func appendIntegerText(dst []byte, typ sql.Type, bits int64, unsigned bool) ([]byte, error) {
	switch t := typ.(type) {
	case types.NumberTypeImpl_:
	case sql.EnumType:
		label, ok := t.At(int(bits))
		if !ok {
			return dst, errNotOfType(typ, bits)
		}
		return append(dst, label...), nil
	case sql.SetType:
		labels, err := t.BitsToString(uint64(bits))
		return append(dst, labels...), err
	case types.BitType:
		for shift := int(t.NumberOfBits()-1) &^ 7; shift >= 0; shift -= 8 {
			dst = append(dst, byte(bits>>shift))
		}
		return dst, nil
	case types.YearType_:
		return scalar.AppendPadded(dst, int(bits), 4), nil
	}
	if unsigned {
		return strconv.AppendUint(dst, uint64(bits), 10), nil
	}
	return strconv.AppendInt(dst, bits, 10), nil
}

// String returns what AppendText appends.
func String(typ sql.Type, v any) (string, error) {
	if s, ok := v.(string); ok {
		return s, nil
	}
	var buffer [32]byte
	text, err := AppendText(buffer[:0], typ, v)
	return string(text), err
}
