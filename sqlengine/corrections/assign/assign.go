// Package assign converts a value for storing in a column or variable.
//
// What does not fit is an error, or when lenient the nearest value and a
// warning. The result is always a value of the target type.
package assign

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// Place is where a value is stored, for messages, and how strictly.
type Place struct {
	Column  string
	Row     int
	Lenient bool
}

// Func converts v, which is not NULL.
type Func func(ctx *sql.Context, v any, at Place) (any, error)

// A store converts v, a value of from.
type store func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error)

// New returns the conversion between two types. If from is nil, each value's
// Go type says what it is.
func New(from, to sql.Type) Func {
	convert := storeFor(to)
	if from == nil || value.ClassOf(from) == value.Null {
		return func(ctx *sql.Context, v any, at Place) (any, error) { return convert(ctx, value.TypeOf(v), v, at) }
	}
	return func(ctx *sql.Context, v any, at Place) (any, error) { return convert(ctx, from, v, at) }
}

func storeFor(to sql.Type) store {
	switch value.ClassOf(to) {
	case value.Signed, value.Unsigned:
		return integerStore(to)
	case value.Decimal:
		return decimalStore(to.(sql.DecimalType))
	case value.Float:
		return floatStore(to)
	case value.Year:
		return storeYear
	case value.Bit:
		return bitStore(to.(types.BitType))
	case value.Text:
		return textStore(to.(sql.StringType))
	case value.Binary:
		return binaryStore(to.(sql.StringType))
	case value.Enum:
		return newLabels(to.(sql.EnumType)).storeEnum
	case value.Set:
		return newLabels(to.(sql.SetType)).storeSet
	case value.Date, value.Datetime:
		return dateStore(to)
	case value.Time:
		return timeStore(value.ScaleOf(to))
	case value.JSON:
		return storeJSON
	case value.Geometry:
		return geometryStore(to)
	}
	return func(ctx *sql.Context, _ sql.Type, v any, _ Place) (any, error) {
		v, _, err := to.Convert(ctx, v)
		return v, err
	}
}

// adjusted returns problem, or when lenient, v and problem as a warning.
func (at Place) adjusted(ctx *sql.Context, v any, problem *sqlerr.Error) (any, error) {
	if !at.Lenient {
		return nil, problem
	}
	session.Of(ctx).Warn(problem)
	return v, nil
}

func (at Place) outOfRange(ctx *sql.Context, v any) (any, error) {
	return at.adjusted(ctx, v, sqlerr.OutOfRangeForColumn.New(at.Column, at.Row))
}

func (at Place) truncation() *sqlerr.Error { return sqlerr.DataTruncated.New(at.Column, at.Row) }

func (at Place) truncated(ctx *sql.Context, v any) (any, error) {
	return at.adjusted(ctx, v, at.truncation())
}

func (at Place) tooLong(ctx *sql.Context, v any) (any, error) {
	if at.Lenient {
		return at.truncated(ctx, v)
	}
	return nil, sqlerr.DataTooLong.New(at.Column, at.Row)
}

func (at Place) incorrect(typeName, shown string) *sqlerr.Error {
	return sqlerr.WrongValueForColumn.New(typeName, shown, at.Column, at.Row)
}

func storeJSON(_ *sql.Context, from sql.Type, v any, at Place) (any, error) {
	switch value.ClassOf(from) {
	case value.JSON:
		return v, nil
	case value.Binary:
		return nil, sqlerr.InvalidJSONCharset.New()
	case value.Text, value.Enum, value.Set:
	default:
		return nil, sqlerr.InvalidJSONText.New("not a JSON text, may need CAST", 0, at.Column)
	}
	text, err := value.String(from, v)
	if err != nil {
		return nil, err
	}
	node, err := jsondoc.Parse(text)
	if wrong, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		err = sqlerr.InvalidJSONText.New(wrong.Reason, wrong.Position, at.Column)
	}
	if err != nil {
		return nil, err
	}
	return types.JSONDocument{Val: node}, nil
}

func geometryStore(to sql.Type) store {
	return func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
		g, ok := v.(types.GeometryValue)
		if !ok && from.Type() != sqltypes.TypeJSON {
			data, _ := value.AppendText(nil, from, v)
			g, ok = value.ParseGeometry(data)
		}
		if !ok {
			return nil, sqlerr.NotGeometry.New()
		}
		converted, _, err := to.Convert(ctx, g)
		if err == nil {
			return converted, nil
		}
		if srid, fixed := to.(sql.SpatialColumnType).GetSpatialTypeSRID(); fixed && srid != g.GetSRID() {
			return nil, sqlerr.WrongSRIDForColumn.New(at.Column)
		}
		return nil, sqlerr.NotGeometry.New()
	}
}
