package aggregate

import (
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// collection is the state of JSON_ARRAYAGG, or with keys of JSON_OBJECTAGG.
// Unlike the other aggregates it keeps NULL, as JSON's null.
type collection struct {
	name   string
	keys   eval.Reader[string]
	values eval.Reader[any]

	array  []any
	object map[string]any
	length int
}

func newJSONArray(ctx *sql.Context, args []sql.Expression) (*Func, error) {
	values := eval.JSONValues(ctx, args[0])
	return &Func{types.JSON, func() State { return &collection{name: "json_arrayagg", values: values} }}, nil
}

func newJSONObject(ctx *sql.Context, args []sql.Expression) (*Func, error) {
	keys, values := eval.JSONKeys(ctx, args[0]), eval.JSONValues(ctx, args[1])
	return &Func{types.JSON, func() State {
		return &collection{name: "json_objectagg", keys: keys, values: values, object: map[string]any{}}
	}}, nil
}

func (c *collection) Add(ctx *sql.Context, row sql.Row) error {
	node, _, err := c.values(ctx, row)
	if err != nil {
		return err
	}
	limit := eval.MaxLength(ctx)
	depth, length := jsondoc.Measure(node, limit)
	if depth >= jsondoc.MaxDepth {
		return sqlerr.JSONTooDeep.New()
	}
	if c.keys == nil {
		c.array = append(c.array, node)
	} else {
		key, _, err := c.keys(ctx, row)
		if err != nil {
			return err
		}
		if _, replaces := c.object[key]; replaces {
			_, replaced := jsondoc.Measure(c.object[key], limit)
			length -= replaced + len(key) + 1
		}
		c.object[key], length = node, length+len(key)
	}
	if c.length += length + 1; c.length > limit {
		return sqlerr.ResultTooLarge.New(c.name, limit)
	}
	return nil
}

func (c *collection) Result(*sql.Context) (any, error) {
	switch {
	case len(c.array) > 0:
		return types.JSONDocument{Val: slices.Clip(c.array)}, nil
	case len(c.object) > 0:
		return types.JSONDocument{Val: maps.Clone(c.object)}, nil
	}
	return nil, nil
}
