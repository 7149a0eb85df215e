package dml

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// destination is where new rows go: a table, named directly or through a view.
type destination struct {
	def *catalog.Table
	// shown is def with the names by which an upsert knows its columns.
	shown *catalog.Table
	// database and name are as the statement has them.
	database, name string
	// columns are the positions in def of those that the statement gives values for.
	columns []int
	view    viewCheck
	viaView bool
}

// resolveDestination finds a table and some of its columns, or all that are visible,
// and checks the privilege to insert into them, and to delete if replace is set.
func resolveDestination(ctx *sql.Context, name ast.TableName, columns []string, replace bool, src session.Source) (d *destination, err error) {
	s := session.Of(ctx)
	d = &destination{name: name.Name.String()}
	if d.database, err = s.Qualify(name.DbQualifier.String()); err != nil {
		return nil, err
	}
	if err := d.require(s, sql.PrivilegeType_Insert, session.AnyColumn); err != nil {
		return nil, err
	}
	if replace {
		if err := d.require(s, sql.PrivilegeType_Delete, ""); err != nil {
			return nil, err
		}
	}
	var found bool
	if d.def, found = s.Table(d.database, d.name); found {
		err = d.findColumns(s, columns)
	} else if _, d.viaView = s.Catalog.View(d.database, d.name); d.viaView {
		err = d.findThroughView(ctx, name, columns, replace, src)
	} else if _, exists := s.Catalog.Database(d.database); !exists {
		err = sqlerr.BadDatabase.New(d.database)
	} else {
		err = sqlerr.NoSuchTable.New(d.database, d.name)
	}
	for i := 0; i < len(d.columns) && err == nil; i++ {
		if slices.Contains(d.columns[:i], d.columns[i]) {
			err = sqlerr.FieldSpecifiedTwice.New(d.def.Columns[d.columns[i]].Name)
		}
	}
	return d, err
}

func (d *destination) require(s *session.Session, privilege sql.PrivilegeType, column string) error {
	if def, ok := s.Table(d.database, d.name); ok && def.Temporary {
		return nil
	}
	return s.Authority.Require(privilege, d.database, d.name, column)
}

func (d *destination) findColumns(s *session.Session, names []string) error {
	for _, name := range names {
		i := d.def.ColumnIndex(name)
		if i < 0 || d.def.Columns[i].Hidden {
			return sqlerr.BadField.New(name, "field list")
		}
		d.columns = append(d.columns, i)
	}
	for i, column := range d.def.Columns {
		if len(names) == 0 && !column.Invisible && !column.Hidden {
			d.columns = append(d.columns, i)
		}
	}
	for _, i := range d.columns {
		if err := d.require(s, sql.PrivilegeType_Insert, d.def.Columns[i].Name); err != nil && len(names) == 0 {
			return d.require(s, sql.PrivilegeType_Insert, "")
		} else if err != nil {
			return err
		}
	}
	return nil
}

// describer may also read a destination, in a query that is compiled only to list its columns.
type describer struct {
	session.Authority
	of *destination
}

func (d describer) Require(privilege sql.PrivilegeType, db, table, column string) error {
	if privilege == sql.PrivilegeType_Select && db == d.of.database && table == d.of.name {
		return nil
	}
	return d.Authority.Require(privilege, db, table, column)
}

func only(name ast.TableName) ast.TableExprs {
	return ast.TableExprs{&ast.AliasedTableExpr{Expr: name}}
}

func (d *destination) viewColumns(ctx *sql.Context, name ast.TableName, src session.Source) (columns []string, err error) {
	s := session.Of(ctx)
	inserter := s.Authority
	s.Authority = describer{inserter, d}
	all, err := query.Compile(ctx, &ast.Select{SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: only(name)}, src)
	s.Authority = inserter
	if err != nil {
		return nil, err
	}
	for _, column := range all.Columns() {
		columns = append(columns, column.Name)
	}
	return columns, nil
}

// showColumns sets shown. Through a view, a column gets its name only once the user and each
// definer are known to have the privilege for what the upsert does with it.
func (d *destination) showColumns(ctx *sql.Context, node *ast.Insert, src session.Source) error {
	if d.shown = d.def; !d.viaView || node.OnDup == nil {
		return nil
	}
	columns, err := d.viewColumns(ctx, node.Table, src)
	if err != nil {
		return err
	}
	d.shown = d.def.Clone()
	for i, column := range d.shown.Columns {
		hidden := *column
		hidden.Name = strconv.Itoa(i) + " " // No name ends in a space.
		d.shown.Columns[i] = &hidden
	}
	show := func(column *ast.ColName, privilege sql.PrivilegeType) {
		name := column.Name.String()
		if err != nil || !slices.ContainsFunc(columns, func(c string) bool { return strings.EqualFold(c, name) }) {
			return
		}
		var selection *query.Selection
		if selection, err = query.CompileChange(ctx, query.Change{From: only(node.Table), Privilege: &privilege, Assigned: []*ast.ColName{ast.NewColName(name)}}, src); err != nil {
			return
		} else if selection.Targets[0].Table != d.def {
			err = sqlerr.ViewChangesSeveralTables.New(d.database, d.name)
			return
		}
		d.shown.Columns[selection.Assigned[0].Column].Name = name
	}
	for _, a := range node.OnDup {
		show(a.Name, sql.PrivilegeType_Update)
		syntax.Visit(a.Expr, func(node any) {
			if column, ok := node.(*ast.ColName); ok && (column.Qualifier.IsEmpty() || column.Qualifier.Name.String() == d.name) {
				show(column, sql.PrivilegeType_Select)
			} else if ok {
				show(column, sql.PrivilegeType_Insert)
			}
		})
	}
	return err
}

func (d *destination) findThroughView(ctx *sql.Context, name ast.TableName, columns []string, replace bool, src session.Source) (err error) {
	if len(columns) == 0 {
		if columns, err = d.viewColumns(ctx, name, src); err != nil {
			return err
		}
	}
	if replace {
		if _, err := query.CompileChange(ctx, query.Change{From: only(name)}, src); err != nil {
			return err
		}
	}
	change := query.Change{From: only(name), Privilege: new(sql.PrivilegeType_Insert)}
	for _, column := range columns {
		change.Assigned = append(change.Assigned, ast.NewColName(column))
	}
	selection, err := query.CompileChange(ctx, change, src)
	if sqlerr.NotUpdatable.Is(err) {
		return sqlerr.NotInsertable.New(d.name)
	} else if err != nil {
		return err
	}
	target := selection.Targets[0]
	if len(target.Checks) > 0 && len(selection.Subqueries) > 0 {
		return sqlerr.Unsupported("INSERT into a view WITH CHECK OPTION that has a subquery")
	}
	d.def, d.view = target.Table, viewCheck{target, make(sql.Row, selection.Slots)}
	for _, assigned := range selection.Assigned {
		d.columns = append(d.columns, assigned.Column)
	}
	return nil
}

// viewCheck is the WITH CHECK OPTION of a view that rows are written through. Its zero value passes every row.
type viewCheck struct {
	query.Target
	frame sql.Row
}

func (v *viewCheck) check(ctx *sql.Context, row sql.Row) error {
	if len(v.Checks) == 0 {
		return nil
	}
	copy(v.frame[v.First:], row)
	for _, condition := range v.Checks {
		result, err := condition.Eval(ctx, v.frame)
		holds := result != nil
		if err == nil && holds {
			holds, err = value.Truth(ctx, result)
		}
		if err != nil {
			return err
		}
		if !holds {
			return sqlerr.ViewCheckFailed.New(v.Database, v.View)
		}
	}
	return nil
}
