package ddl

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

func (s defaultSpec) isNull() bool {
	return s.kind == catalog.LiteralDefault && s.value != nil && s.value.text == "NULL"
}

// takesNow reports whether CURRENT_TIMESTAMP of this precision suits a column.
func takesNow(column *catalog.Column, precision int) bool {
	spec := column.Declared
	return (spec.Name == "datetime" || spec.Name == "timestamp") && spec.Length == precision
}

func (d *draft) setDefault(column *catalog.Column, spec defaultSpec) (err error) {
	column.Default, column.DefaultKind = spec.settled, spec.kind
	switch {
	case spec.kind == catalog.NoDefault, spec.settled != "":
	case spec.isNull():
		if column.DefaultKind = catalog.NoDefault; !column.Nullable && !column.AutoIncrement {
			return sqlerr.InvalidDefault.New(column.Name)
		}
	case column.AutoIncrement, column.Generated != "", spec.kind == catalog.NowDefault && !takesNow(column, spec.precision):
		return sqlerr.InvalidDefault.New(column.Name)
	case spec.kind == catalog.NowDefault:
		column.Default = column.Declared.Now()
	case spec.kind == catalog.ExpressionDefault:
		column.Default = spec.value.text
	case !column.Declared.IsLarge():
		column.Default, err = d.literal(column, spec.value)
	case d.session.Settings.SQLMode.Strict() || spec.value.text != "_utf8mb4''":
		return sqlerr.BlobDefault.New(column.Name)
	default:
		column.DefaultKind = catalog.NoDefault
		d.session.Warn(sqlerr.BlobDefault.New(column.Name))
	}
	return err
}

// compile compiles an expression over the rows of tables.
func (j *job) compile(e *expression, over ...query.RowSource) (*query.Scalars, error) {
	tree, err := syntax.ParseExpr(e.text, syntax.Mode{})
	if err != nil {
		return nil, err
	}
	defer j.session.Settings.ReadAs(sql.CharacterSet_utf8mb4)()
	return query.CompileScalars(j.ctx, []ast.Expr{tree}, session.Source{Text: e.text}, over...)
}

func (d *draft) typeOf(e *expression) (sql.Type, error) {
	compiled, err := d.compile(e, query.RowSource{Name: d.def.Name, Table: d.def})
	if err != nil {
		return nil, err
	}
	return compiled.Type(0), nil
}

// literal converts a constant to a column's type, and prints it as SHOW CREATE TABLE does.
func (d *draft) literal(column *catalog.Column, constant *expression) (string, error) {
	compiled, err := d.compile(constant)
	if err != nil {
		return "", err
	}
	compiled.Begin(d.ctx)
	v, err := compiled.Eval(d.ctx, 0, nil)
	if err == nil {
		v, err = corrections.Assigner(compiled.Type(0), column.Type)(d.ctx, v, corrections.Place{Column: column.Name, Row: 1})
	}
	if err != nil {
		return "", sqlerr.InvalidDefault.New(column.Name)
	}
	text, err := value.String(column.Type, v)
	switch spec := column.Declared; {
	case err != nil:
		return "", err
	case spec.Family() == catalog.BitFamily:
		return fmt.Sprintf("b'%b'", v), nil
	case !utf8.ValidString(text):
		return fmt.Sprintf("0x%X", text), nil
	case spec.Name == "float" && spec.Length == 0:
		// The usual six digits would change the value.
		if shown, _ := strconv.ParseFloat(text, 32); float32(shown) != v {
			text = fmt.Sprint(v)
		}
	}
	return syntax.QuoteString(text), nil
}
