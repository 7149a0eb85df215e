package eval

import (
	"errors"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// JSONValues reads e as a node of a document, in which text is a JSON string.
func JSONValues(ctx *sql.Context, e sql.Expression) Reader[any] {
	typ := e.Type(ctx)
	if TraitsOf(ctx, e).Boolean {
		return Pure(Truths(ctx, e), func(holds bool) any { return holds })
	}
	return Map(Values(e), func(_ *sql.Context, v any) (any, bool, error) {
		node, err := nodeOf(typ, v)
		return node, err == nil, err
	})
}

func nodeOf(typ sql.Type, v any) (any, error) {
	switch v := v.(type) {
	case types.JSONDocument:
		return v.Val, nil
	case *apd.Decimal, types.Timespan:
		return v, nil
	case float32, float64:
		return FloatOf(v), nil
	case time.Time:
		if value.ClassOf(typ) == value.Date {
			return jsondoc.Date{Time: v}, nil
		}
		return v, nil
	case types.GeometryValue:
		return nil, sqlerr.Unsupported("geometry in a JSON document")
	}
	bits, _, _ := value.Integer(v)
	switch value.ClassOf(typ) {
	case value.Signed:
		return bits, nil
	case value.Unsigned, value.Year:
		return uint64(bits), nil
	}
	text, err := value.String(typ, v)
	switch typ.Type() {
	case sqltypes.Bit:
		return jsondoc.Opaque{FieldType: jsondoc.BitField, Data: text}, err
	case sqltypes.Blob:
		return jsondoc.Opaque{FieldType: jsondoc.BlobField, Data: text}, err
	case sqltypes.Binary, sqltypes.VarBinary, sqltypes.Vector:
		return jsondoc.Opaque{FieldType: jsondoc.VarbinaryField, Data: text}, err
	}
	return text, err
}

// Documents reads e, the argument of a function at a position counted from 1,
// as a whole document: text is parsed.
func Documents(ctx *sql.Context, e sql.Expression, function string, position int) Reader[any] {
	class := ClassOf(ctx, e)
	if class == value.JSON {
		return JSONValues(ctx, e)
	}
	return Once(ctx, e, Map(Strings(ctx, e), func(_ *sql.Context, text string) (any, bool, error) {
		switch class {
		case value.Text, value.Enum, value.Set:
		case value.Binary:
			return nil, false, sqlerr.InvalidJSONCharset.New()
		default:
			return nil, false, sqlerr.InvalidJSONType.New(position, function)
		}
		node, err := jsondoc.Parse(text)
		if wrong, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
			err = sqlerr.InvalidJSONArgument.New(position, function, wrong.Reason, wrong.Position)
		}
		return node, err == nil, err
	}))
}

// NewJSON returns a node whose documents read gives.
func NewJSON(read Reader[any]) *Node {
	return New(types.JSON, Pure(read, func(node any) types.JSONDocument { return types.JSONDocument{Val: node} }))
}

// JSONKeys reads e as the name of an object's member, which NULL cannot be.
func JSONKeys(ctx *sql.Context, e sql.Expression) Reader[string] {
	read, binary := Strings(ctx, e), ClassOf(ctx, e) == value.Binary
	return func(ctx *sql.Context, row sql.Row) (string, bool, error) {
		key, ok, err := read(ctx, row)
		switch {
		case err != nil:
		case !ok:
			err = sqlerr.JSONNullKey.New()
		case binary:
			err = sqlerr.InvalidJSONCharset.New()
		}
		return key, err == nil, err
	}
}
