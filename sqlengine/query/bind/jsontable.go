package bind

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/query/jsontable"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// JSONTable is a call of JSON_TABLE.
type JSONTable struct{ jsontable.Table }

func (b *Binder) jsonTable(at position, node *ast.JSONTableExpr) (joined, error) {
	s := at.seeing(at.left, "a table function argument")
	data, err := b.scalar(s, node.Data)
	if err != nil {
		return joined{}, err
	}
	if class := value.ClassOf(data.Type); class != value.JSON && class != value.Text && class != value.Null {
		return joined{}, sqlerr.InvalidJSONType.New(1, "json_table")
	}
	source := &JSONTable{jsontable.Table{Document: data.Value}}
	var columns []session.Column
	if source.Root, err = b.jsonLevel(s, node.Spec, &columns); err != nil {
		return joined{}, err
	}
	table := &namedTable{alias: node.Alias.String()}
	if columns, err = renamed(columns, table, nil); err != nil {
		return joined{}, err
	}
	r, result := b.relation(at.scope, source, table, columns)
	r.Needs, source.First = data.Reads, r.First
	return result, nil
}

func (b *Binder) jsonLevel(s *scope, spec *ast.JSONTableSpec, columns *[]session.Column) (level *jsontable.Level, err error) {
	level = &jsontable.Level{}
	if level.Path, err = jsondoc.ParsePath(spec.Path); err != nil {
		return nil, err
	}
	for _, definition := range spec.Columns {
		if definition.Spec != nil {
			nested, err := b.jsonLevel(s, definition.Spec, columns)
			if err != nil {
				return nil, err
			}
			level.Nested = append(level.Nested, nested)
			continue
		}
		c, err := b.jsonColumn(s, definition)
		if err != nil {
			return nil, err
		}
		c.Position, level.Columns = len(*columns), append(level.Columns, c)
		*columns = append(*columns, session.Column{Name: c.Name, Type: c.Type, Nullable: true})
	}
	return level, nil
}

func (b *Binder) jsonColumn(s *scope, definition *ast.JSONTableColDef) (*jsontable.Column, error) {
	options := definition.Opts
	c := &jsontable.Column{Name: definition.Name.String(), Type: types.Uint32, Exists: options.Exists}
	if c.Ordinal = bool(definition.Type.Autoincrement); c.Ordinal {
		return c, nil
	}
	typ, path := syntax.JSONColumn(definition)
	spec, err := catalog.ParseType(syntax.NewCursor(typ, syntax.Mode{}), c.Name)
	if err == nil {
		spec, err = spec.Resolve(c.Name, sql.Collation_utf8mb4_0900_ai_ci)
	}
	if err == nil {
		c.Type, err = spec.Type()
	}
	if err == nil {
		c.Path, err = jsondoc.ParsePath(path)
	}
	if err == nil {
		c.OnEmpty, err = b.jsonFallback(s, options.ValOnEmpty, options.ErrorOnEmpty)
	}
	if err == nil {
		c.OnError, err = b.jsonFallback(s, options.ValOnError, options.ErrorOnError)
	}
	c.Assign = corrections.Assigner(nil, c.Type)
	return c, err
}

func (b *Binder) jsonFallback(s *scope, node ast.Expr, fails bool) (jsontable.Fallback, error) {
	if node == nil {
		return jsontable.Fallback{Fails: fails}, nil
	}
	e, err := b.scalar(s, node)
	if err != nil {
		return jsontable.Fallback{}, err
	}
	return jsontable.Fallback{Default: e.Value}, nil
}
