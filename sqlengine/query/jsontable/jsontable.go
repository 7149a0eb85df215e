// Package jsontable turns a JSON document into rows, as JSON_TABLE does.
package jsontable

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// Table is one call, whose columns have the slots of a frame from First on.
type Table struct {
	Document sql.Expression
	Root     *Level
	First    int
}

// Level is a COLUMNS clause, which has a row for each match of its path.
type Level struct {
	Path    jsondoc.Path
	Columns []*Column
	Nested  []*Level
}

// Column is one column of a level.
type Column struct {
	Name     string
	Type     sql.Type
	Position int
	// Ordinal is set for FOR ORDINALITY, and Exists for EXISTS PATH.
	Ordinal, Exists  bool
	Path             jsondoc.Path
	OnEmpty, OnError Fallback
	Assign           func(*sql.Context, any, corrections.Place) (any, error)
}

// Fallback is an ON EMPTY or ON ERROR clause. Its zero value gives NULL.
type Fallback struct {
	Fails   bool
	Default sql.Expression
}

// Rows puts each row into the frame and calls emit.
func (t *Table) Rows(ctx *sql.Context, frame sql.Row, emit func() error) error {
	v, err := t.Document.Eval(ctx, frame)
	if v == nil || err != nil {
		return err
	}
	var root any
	switch v := v.(type) {
	case types.JSONDocument:
		root = v.Val
	case string:
		root, err = jsondoc.Parse(v)
	}
	if failure, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return sqlerr.InvalidJSONArgument.New(1, "json_table", failure.Reason, failure.Position, "")
	}
	if err != nil {
		return err
	}
	row := frame[t.First:]
	t.Root.setNull(row)
	_, err = t.Root.rows(ctx, root, row, emit)
	return err
}

func (l *Level) setNull(row sql.Row) {
	for _, c := range l.Columns {
		row[c.Position] = nil
	}
	for _, nested := range l.Nested {
		nested.setNull(row)
	}
}

// rows gives the level's rows, and reports whether there were any. Sibling levels
// take turns, with the others NULL. It leaves its own columns NULL.
func (l *Level) rows(ctx *sql.Context, parent any, row sql.Row, emit func() error) (_ bool, err error) {
	matches := l.Path.Find(parent)
	for i, match := range matches {
		for _, c := range l.Columns {
			if row[c.Position], err = c.value(ctx, match.Node, i+1); err != nil {
				return false, err
			}
		}
		emitted := false
		for _, nested := range l.Nested {
			some, err := nested.rows(ctx, match.Node, row, emit)
			if err != nil {
				return false, err
			}
			emitted = emitted || some
		}
		if !emitted {
			if err := emit(); err != nil {
				return false, err
			}
		}
	}
	l.setNull(row)
	return len(matches) > 0, nil
}

func (c *Column) value(ctx *sql.Context, parent any, ordinal int) (any, error) {
	if c.Ordinal {
		return uint32(ordinal), nil
	}
	matches := c.Path.Find(parent)
	switch {
	case c.Exists:
		return c.store(ctx, int64(min(len(matches), 1)))
	case len(matches) == 0:
		return c.fallBack(ctx, c.OnEmpty, sqlerr.MissingJSONTableValue.New(c.Name))
	}
	v, err := c.convert(ctx, matches)
	if err != nil {
		return c.fallBack(ctx, c.OnError, err)
	}
	return v, nil
}

func (c *Column) store(ctx *sql.Context, v any) (any, error) {
	return c.Assign(ctx, v, corrections.Place{Column: c.Name, Row: 1})
}

func (c *Column) convert(ctx *sql.Context, matches []jsondoc.Match) (any, error) {
	node, class := matches[0].Node, value.ClassOf(c.Type)
	if len(matches) > 1 {
		all := make([]any, len(matches))
		for i, match := range matches {
			all[i] = match.Node
		}
		node = all
	}
	if class == value.JSON && node != nil {
		return types.JSONDocument{Val: node}, nil
	}
	switch node := node.(type) {
	case nil:
		return nil, nil
	case []any, map[string]any:
		return nil, sqlerr.WrongJSONTableValue.New(c.Name)
	case bool, int64, uint64, float64:
		if class.IsNumber() {
			return c.store(ctx, types.JSONDocument{Val: node})
		}
	}
	return c.store(ctx, jsondoc.Unquoted(node))
}

func (c *Column) fallBack(ctx *sql.Context, fallback Fallback, failure error) (any, error) {
	if fallback.Fails {
		return nil, failure
	}
	if fallback.Default == nil {
		return nil, nil
	}
	v, err := fallback.Default.Eval(ctx, nil)
	if v == nil || err != nil {
		return nil, err
	}
	// A default is JSON text, though MySQL takes any string for a text column.
	if text, ok := v.(string); ok {
		if node, err := jsondoc.Parse(text); err == nil {
			return c.convert(ctx, []jsondoc.Match{{Node: node}})
		}
	}
	return c.store(ctx, v)
}
