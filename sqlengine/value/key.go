package value

import (
	"fmt"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/value/collation"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// AppendKey appends the key of v, a value of typ that is not NULL. Keys of one
// type sort as ORDER BY does, are equal when the values are equal in SQL, and
// none is a prefix of another. All integer types have the same keys, as have
// all decimal types, both floating-point types, and DATE and DATETIME.
func AppendKey(dst []byte, typ sql.Type, v any) []byte {
	switch v := v.(type) {
	case int64:
		return scalar.AppendIntKey(dst, v)
	case int32:
		return scalar.AppendIntKey(dst, int64(v))
	case string:
		return collation.Of(CollationOf(typ)).AppendKey(dst, v)
	case []byte:
		return collation.Of(CollationOf(typ)).AppendKey(dst, encodings.BytesToString(v))
	case *apd.Decimal:
		return scalar.AppendDecimalKey(dst, v)
	case float64:
		return scalar.AppendFloatKey(dst, v)
	case float32:
		return scalar.AppendFloatKey(dst, float64(v))
	case time.Time:
		return scalar.AppendTimeKey(dst, v)
	case types.Timespan:
		return scalar.AppendIntKey(dst, int64(v))
	case types.JSONDocument:
		return jsondoc.AppendKey(dst, v.Val)
	case types.GeometryValue:
		return AppendKey(dst, types.LongBlob, v.Serialize())
	}
	bits, unsigned, ok := Integer(v)
	switch {
	case !ok:
		panic(fmt.Sprintf("value: a %T is no value of type %v", v, typ))
	case unsigned:
		return scalar.AppendUintKey(dst, uint64(bits))
	}
	return scalar.AppendIntKey(dst, bits)
}

// AppendPrefixKey appends bytes that begin the key of every value of the string
// type typ that matches LIKE 'prefix%'.
func AppendPrefixKey(dst []byte, typ sql.Type, prefix string) []byte {
	return collation.Of(CollationOf(typ)).AppendPrefixKey(dst, prefix)
}
