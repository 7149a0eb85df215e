package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// viewSpec is CREATE VIEW or ALTER VIEW.
type viewSpec struct {
	name           syntax.ObjectName
	alter, replace bool
	// algorithm, security and definer are empty if they were not said.
	algorithm, security string
	definer             *catalog.Account
	columns             []string
	query               syntax.Spelled
	pipesAsConcat       bool
	checkOption         string
}

// parseViewHeader reads what may come between CREATE and VIEW.
func parseViewHeader(r *syntax.Reader) (v viewSpec) {
	v.replace = r.Accept("OR", "REPLACE")
	if r.Accept("ALGORITHM", "=") {
		v.algorithm = r.NeedAny("UNDEFINED", "MERGE", "TEMPTABLE")
	}
	if r.Accept("DEFINER", "=") {
		user, host, current, err := r.Account()
		if r.Check(err); !current {
			v.definer = &catalog.Account{User: user, Host: host}
		}
	}
	if r.Accept("SQL", "SECURITY") {
		v.security = r.NeedAny("DEFINER", "INVOKER")
	}
	return v
}

func parseView(r *syntax.Reader) statement {
	alter := r.NeedAny("CREATE", "ALTER") == "ALTER"
	v := parseViewHeader(r)
	r.Need("VIEW")
	excused := !alter && !v.replace && r.Accept("IF", "NOT", "EXISTS")
	v.alter, v.name, v.pipesAsConcat = alter, r.NeedObject(), r.Mode().PipesAsConcat
	if r.At("(") {
		v.columns = r.NeedNames()
	}
	r.Need("AS")
	start := *r.Cursor
	for !r.AtEnd() && !r.At("WITH", "CHECK") && !r.At("WITH", "LOCAL", "CHECK") && !r.At("WITH", "CASCADED", "CHECK") {
		r.Next()
	}
	text := r.Since(start)
	if r.Accept("WITH") {
		if v.checkOption = r.AcceptAny("LOCAL", "CASCADED"); v.checkOption == "" {
			v.checkOption = "CASCADED"
		}
		r.Need("CHECK", "OPTION")
	}
	if _, err := parseQuery(text, r.Mode()); text == "" {
		r.Fail()
	} else {
		r.Check(err)
	}
	v.query = syntax.Spell(text, r.Mode())
	for _, t := range v.query {
		if t.Is("INTO") {
			r.Check(sqlerr.ViewHasClause.New("INTO"))
		} else if t.Kind == syntax.Param || t.Kind == syntax.UserVar || t.Kind == syntax.SystemVar {
			r.Check(sqlerr.ViewHasVariable.New())
		}
	}
	return func(j *job) error { return j.defineView(v, excused) }
}

func parseQuery(text string, mode syntax.Mode) (ast.SelectStatement, error) {
	tree, err := syntax.Parse(text, mode)
	if err != nil {
		return nil, err
	}
	if selection, ok := tree.(ast.SelectStatement); ok {
		return selection, nil
	}
	return nil, syntax.NewCursor(text, mode).SyntaxError()
}

// describe returns the columns of a query.
func (j *job) describe(text string, mode syntax.Mode) ([]session.Column, error) {
	tree, err := parseQuery(text, mode)
	if err != nil {
		return nil, err
	}
	return j.columnsOf(tree, mode)
}

func (j *job) columnsOf(tree ast.SelectStatement, mode syntax.Mode) ([]session.Column, error) {
	compiled, err := query.Compile(j.ctx, tree, session.Source{Mode: mode})
	if err != nil {
		return nil, err
	}
	return compiled.Columns(), nil
}

func (j *job) defineView(spec viewSpec, excused bool) error {
	privileges := []sql.PrivilegeType{sql.PrivilegeType_CreateView}
	if spec.alter || spec.replace {
		privileges = append(privileges, sql.PrivilegeType_Drop)
	}
	name, err := j.qualify(spec.name)
	if err == nil {
		err = j.require(name, privileges...)
	}
	if err == nil {
		err = j.guard(name)
	}
	if err != nil {
		return err
	}
	if _, err := j.database(name.Database); err != nil {
		return err
	}
	old, isView := j.session.Catalog.View(name.Database, name.Name)
	if isView && spec.alter {
		if err := access.CheckOwner(j.ctx, old.Definer); err != nil {
			return err
		}
	}
	switch exists := j.session.Catalog.HasRelation(name.Database, name.Name); {
	case exists && !spec.alter && !spec.replace:
		return j.excuse(excused, sqlerr.TableExists.New(name.Name))
	case exists && !isView:
		return sqlerr.WrongObject.New(name.Database, name.Name, "VIEW")
	case !exists && spec.alter:
		return sqlerr.NoSuchTable.New(name.Database, name.Name)
	}
	view := &catalog.View{Database: name.Database, Name: name.Name, DefaultDatabase: name.Database, Algorithm: "UNDEFINED", CheckOption: spec.checkOption}
	if spec.alter && spec.definer == nil {
		spec.definer = &old.Definer
	}
	if view.Origin, err = access.NewOrigin(j.ctx, spec.definer); err != nil {
		return err
	}
	if spec.alter {
		view.Algorithm, view.Invoker = old.Algorithm, old.Invoker
	}
	if spec.algorithm != "" {
		view.Algorithm = spec.algorithm
	}
	if spec.security != "" {
		view.Invoker = spec.security == "INVOKER"
	}
	if err := j.setQuery(view, spec); err != nil {
		return err
	}
	if err := j.editor.PutView(j.ctx, view); err != nil || !isView {
		return err
	}
	// The query was good with the view's old definition, but may now lead back to itself.
	if err := j.reload(); err != nil {
		return err
	}
	_, err = j.describe(j.qualified(spec.query).String(), syntax.Mode{PipesAsConcat: spec.pipesAsConcat})
	return err
}

// qualified names the session's database in a query.
func (j *job) qualified(text syntax.Spelled) syntax.Spelled {
	if j.session.Database == "" {
		return text
	}
	return text.Qualify(j.session.Database, func(function string) bool { return query.IsStoredFunction(j.ctx, j.session.Database, function) })
}

// setQuery checks a view's query, and stores it so that it means the same later:
// with each * spelled out, and with names that do not depend on the session.
func (j *job) setQuery(view *catalog.View, spec viewSpec) error {
	mode, query := syntax.Mode{PipesAsConcat: spec.pipesAsConcat}, spec.query
	columns, err := j.describe(query.String(), mode)
	if err != nil {
		return err
	}
	qualified := j.qualified(query)
	for _, i := range qualified.Tables() {
		name := syntax.ObjectName{Database: qualified[i].Value(syntax.Mode{}), Name: qualified.At(i + 2).Value(syntax.Mode{})}
		if j.temporary(name) != nil {
			return sqlerr.ViewOfTemporary.New(name.Name)
		}
	}
	if view.Columns, view.ColumnsListed = spec.columns, spec.columns != nil; !view.ColumnsListed {
		for i, column := range columns {
			if checkName(column.Name, sqlerr.WrongColumnName) != nil {
				column.Name = fmt.Sprint("Name_exp_", i+1)
			} else if column.OrgName == "" && containsName(view.Columns, column.Name) {
				column.Name = unusedName("Name_exp_"+column.Name, func(name string) bool { return containsName(view.Columns, name) })
			}
			view.Columns = append(view.Columns, column.Name)
		}
	}
	if len(view.Columns) != len(columns) {
		return sqlerr.ViewColumnCount.New()
	}
	for i, name := range view.Columns {
		if containsName(view.Columns[:i], name) {
			return sqlerr.DuplicateColumn.New(name)
		}
	}
	if query, err = j.expandStars(query, mode); err != nil {
		return err
	}
	if j.session.Database != view.Database {
		query = j.qualified(query)
	}
	if mode.PipesAsConcat && slices.ContainsFunc(query, func(t syntax.SpelledToken) bool { return t.Is("||") }) {
		// The columns keep the names that the user's text gave them.
		query, view.ColumnsListed = query.PipesAsCalls(), true
	}
	view.Select = query.Unqualify(view.Database).String()
	tree, err := parseQuery(view.Select, syntax.Mode{})
	if err != nil {
		return err
	}
	view.Updatable = view.Algorithm != "TEMPTABLE" && updatable(tree)
	if view.CheckOption != "" && !view.Updatable {
		return sqlerr.CheckOnFixedView.New(view.Database, view.Name)
	}
	return nil
}

// starMarker stands for one * while its query is parsed, to find it in the tree.
const starMarker = "`!star`"

// expandStars spells out the stars that decide a query's columns, so that a
// view keeps its columns when its tables gain others.
func (j *job) expandStars(query syntax.Spelled, mode syntax.Mode) (syntax.Spelled, error) {
	expanded := slices.Clone(query)
	for i, t := range query {
		if !t.Is("*") || !query.At(i+1).IsAny(",", "FROM") {
			continue
		}
		marked := slices.Clone(query)
		marked[i].Text = starMarker
		tree, err := parseQuery(marked.String(), mode)
		if err != nil {
			return nil, err
		}
		probe := starProbe(tree, nil)
		if probe == nil {
			continue
		}
		columns, err := j.columnsOf(probe, mode)
		if err != nil {
			return nil, err
		}
		names := make([]string, len(columns))
		for n, column := range columns {
			if names[n] = syntax.Quote(column.Name); column.Table != "" {
				names[n] = syntax.Quote(column.Table) + "." + names[n]
			}
			names[n] += " AS " + syntax.Quote(column.Name)
		}
		first := i
		for ; query.At(first - 1).Is("."); first -= 2 {
			expanded[first].Text, expanded[first-1].Text = "", ""
		}
		expanded[first].Space, expanded[first].Text = " ", strings.Join(names, ",")
		expanded[i+1].Space = strings.Repeat(" ", len(query[i+1].Text)/len("FROM"))
	}
	return syntax.Spell(expanded.String(), syntax.Mode{}), nil
}

// starProbe returns a query that selects only the marked star, or nil if the
// star is in a subquery.
func starProbe(tree ast.SelectStatement, with *ast.With) *ast.Select {
	switch tree := tree.(type) {
	case *ast.ParenSelect:
		return starProbe(tree.Select, with)
	case *ast.SetOp:
		with = cmp.Or(tree.With, with)
		return cmp.Or(starProbe(tree.Left, with), starProbe(tree.Right, with))
	case *ast.Select:
		for _, item := range tree.SelectExprs {
			aliased, ok := item.(*ast.AliasedExpr)
			if !ok {
				continue
			}
			if column, ok := aliased.Expr.(*ast.ColName); ok && syntax.Quote(column.Name.String()) == starMarker {
				star := &ast.StarExpr{TableName: column.Qualifier}
				return &ast.Select{With: cmp.Or(tree.With, with), SelectExprs: ast.SelectExprs{star}, From: tree.From}
			}
		}
	}
	return nil
}

// updatable reports whether each row of a query stands for rows of its tables.
func updatable(tree ast.SelectStatement) bool {
	selection, ok := tree.(*ast.Select)
	if !ok || len(selection.From) == 0 || selection.QueryOpts.Distinct || selection.GroupBy != nil || selection.Having != nil || selection.Limit != nil {
		return false
	}
	syntax.Visit(selection.SelectExprs, func(node any) {
		switch node := node.(type) {
		case *ast.FuncExpr:
			ok = ok && !node.IsAggregate() && node.Over == nil
		case *ast.GroupConcatExpr:
			ok = false
		}
	})
	return ok
}

func parseDropView(r *syntax.Reader) statement {
	r.Need("DROP", "VIEW")
	excused, names := r.Accept("IF", "EXISTS"), r.NeedObjects()
	r.AcceptAny("RESTRICT", "CASCADE")
	return func(j *job) error {
		names, err := j.qualifyAll(names)
		if err != nil {
			return err
		}
		var missing []syntax.ObjectName
		for _, name := range names {
			if err := j.require(name, sql.PrivilegeType_Drop); err != nil {
				return err
			}
			if _, isTable := j.session.Catalog.Table(name.Database, name.Name); isTable {
				return sqlerr.WrongObject.New(name.Database, name.Name, "VIEW")
			}
			if view, ok := j.session.Catalog.View(name.Database, name.Name); !ok {
				missing = append(missing, name)
			} else if err := access.CheckOwner(j.ctx, view.Definer); err != nil {
				return err
			} else if err := j.editor.DeleteRelation(j.ctx, name.Database, name.Name); err != nil {
				return err
			}
		}
		return j.reportMissing(missing, excused)
	}
}
