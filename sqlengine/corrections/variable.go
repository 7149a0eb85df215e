package corrections

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// variable builds @name or @@name, and returns nil for any other name.
func variable(ctx *sql.Context, column *ast.ColName) (sql.Expression, error) {
	text := column.Name.String()
	if !column.Qualifier.IsEmpty() {
		text = column.Qualifier.Name.String() + "." + text
	}
	if name, ok := strings.CutPrefix(text, "@@"); ok {
		return systemVariable(ctx, name)
	}
	if !strings.HasPrefix(text, "@") {
		return nil, nil
	}
	name, _, _, err := ast.VarScope(text)
	if err != nil {
		return nil, sqlerr.Parse.New(text, 1)
	}
	return userVariable(ctx, name).Named(text), nil
}

var scopes = map[string]session.VariableScope{"global": session.GlobalScope, "session": session.SessionScope, "local": session.SessionScope}

func systemVariable(ctx *sql.Context, text string) (sql.Expression, error) {
	name, scope := text, session.AnyScope
	if prefix, rest, ok := strings.Cut(text, "."); ok && scopes[strings.ToLower(prefix)] != session.AnyScope {
		name, scope = rest, scopes[strings.ToLower(prefix)]
	}
	d, err := session.LookupVariable(strings.Trim(name, "`"))
	if err == nil {
		_, err = session.Of(ctx).Variable(d.Name, scope)
	}
	if err != nil {
		return nil, err
	}
	typ := d.Type()
	if value.ClassOf(typ) == value.Text {
		typ = eval.StringType(sql.Collation_utf8mb3_general_ci, eval.Width(ctx, eval.Constant(typ, nil)))
	}
	n := changing(typ, func(ctx *sql.Context) (any, sql.Type, error) {
		v, err := session.Of(ctx).Variable(d.Name, scope)
		return v, value.TypeOf(v), err
	})
	n.Constancy, n.Coercibility = eval.PerRun, max(n.Coercibility, eval.System)
	return n.Named("@@" + text), nil
}

// userVariable has the type that the variable has now, so its plan serves once.
func userVariable(ctx *sql.Context, name string) *eval.Node {
	s := session.Of(ctx)
	s.PlanOnce()
	_, typ := s.UserVariable(name)
	if value.ClassOf(typ) == value.Decimal {
		typ = value.DecimalType(value.MaxDigits, value.MaxScale)
	}
	n := changing(eval.VariableType(ctx, typ), func(ctx *sql.Context) (any, sql.Type, error) {
		v, typ := session.Of(ctx).UserVariable(name)
		return v, typ, nil
	})
	n.Held = func(ctx *sql.Context, _ sql.Row) (any, bool, error) {
		v, typ := session.Of(ctx).UserVariable(name)
		if v == nil || value.ClassOf(typ).IsNumber() {
			return v, v != nil, nil
		}
		v, ok := eval.NumberOf(typ, v)
		return v, ok, nil
	}
	if n.Constancy = eval.PerRow; value.ClassOf(typ) == value.Null {
		n.Coercibility = eval.Coercible
	}
	return n
}

// changing returns a node of typ for a value whose own type may come to differ.
func changing(typ sql.Type, read func(*sql.Context) (any, sql.Type, error)) *eval.Node {
	class := value.ClassOf(typ)
	n := eval.NewBoxed(typ, func(ctx *sql.Context, _ sql.Row) (any, error) {
		v, actual, err := read(ctx)
		if v == nil || value.ClassOf(actual) == class && class != value.Float {
			return v, err
		}
		given := eval.NewBoxed(actual, func(*sql.Context, sql.Row) (any, error) { return v, nil })
		given.Constancy = eval.PerRow
		return eval.Coerce(ctx, given, typ).Eval(ctx, nil)
	})
	n.Nullable = true
	return n
}
