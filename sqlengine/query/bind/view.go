package bind

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// view binds a view's query as its definer, and puts it into the FROM clause.
func (b *Binder) view(at position, table *namedTable, asOf *AsOf) (joined, error) {
	view := table.view
	if slices.Contains(b.views, view) || len(b.views) == maxViewDepth {
		return joined{}, sqlerr.ViewRecursive.New(b.views[0].Database, b.views[0].Name)
	}
	block, err := b.viewBlock(view, asOf)
	if err == nil && len(view.Columns) > 0 && len(view.Columns) != len(block.Outputs) {
		err = sqlerr.ViewInvalid.New(view.Database, view.Name)
	}
	if err != nil {
		return joined{}, cmp.Or(table.admit(at), hidden(err, view))
	}
	if table.require(sql.PrivilegeType_ShowView, "") != nil {
		b.ViewsAreOpaque = true
	}
	result, err := b.derived(at, &Derived{Block: block}, table, view.Columns, view.Algorithm != "TEMPTABLE")
	return result, cmp.Or(table.admit(at), err)
}

func (b *Binder) viewBlock(view *catalog.View, asOf *AsOf) (*Block, error) {
	statement, err := syntax.Parse(view.Select, syntax.Mode{})
	if err != nil {
		return nil, err
	}
	node, ok := statement.(ast.SelectStatement)
	if !ok {
		return nil, sqlerr.ViewInvalid.New(view.Database, view.Name)
	}
	s := b.session
	defer s.Settings.ReadAs(view.Charset())()
	outer, invoker, collation := b.setting, s.Authority, s.Settings.Collation
	defer func() { b.setting, s.Authority, s.Settings.Collation = outer, invoker, collation }()
	if s.Settings.Collation = cmp.Or(view.Collation, collation); !view.Invoker {
		if s.Authority, err = s.Services.Definer(b.ctx, view.Definer); err != nil {
			return nil, err
		}
	}
	b.setting = setting{database: view.DefaultDatabase, asOf: asOf, views: append(slices.Clip(b.views), view), expanding: true}
	return b.query(nil, node, false)
}

// hidden replaces an error that would tell what a view reads.
func hidden(err error, view *catalog.View) error {
	for _, code := range []sqlerr.Code{
		sqlerr.BadField, sqlerr.NoSuchTable, sqlerr.BadDatabase, sqlerr.DoesNotExist, sqlerr.ViewInvalid,
		sqlerr.TableAccessDenied, sqlerr.ColumnAccessDenied, sqlerr.RoutineAccessDenied,
	} {
		if code.Is(err) {
			return sqlerr.ViewInvalid.New(view.Database, view.Name)
		}
	}
	return err
}

// addLayer notes that a view was merged, so that its tables can be changed through it.
func (t *namedTable) addLayer(block *Block) {
	t.conditions = block.From.Conditions
	for _, relation := range t.relations {
		table, ok := relation.Source.(*Table)
		if !ok {
			continue
		}
		for _, inner := range table.layers {
			t.conditions = slices.DeleteFunc(slices.Clone(t.conditions), func(e *Expr) bool { return slices.Contains(inner.conditions, e) })
		}
		table.layers = append(table.layers, t)
	}
}
