package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/dml"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// createSpec is CREATE TABLE.
type createSpec struct {
	name               syntax.ObjectName
	temporary, excused bool
	change             change
	like               *syntax.ObjectName
	// query is the text of AS SELECT, and insert the verb that stores its rows.
	query, insert string
	mode          syntax.Mode
}

func parseCreateTable(r *syntax.Reader) statement {
	r.Need("CREATE")
	spec := createSpec{temporary: r.Accept("TEMPORARY"), mode: r.Mode()}
	r.Need("TABLE")
	spec.excused, spec.name = r.Accept("IF", "NOT", "EXISTS"), r.NeedObject()
	run := func(j *job) error { return j.createTable(spec) }
	if parenthesized := r.Accept("(", "LIKE"); parenthesized || r.Accept("LIKE") {
		if spec.like = new(r.NeedObject()); parenthesized {
			r.Need(")")
		}
		return run
	}
	p := tableParser{Reader: r}
	if !atQuery(*r.Cursor) && r.Accept("(") {
		r.List(p.element)
		r.Need(")")
	}
	for p.tableOption() {
		if r.Accept(",") && r.AtEnd() {
			r.Fail()
		}
	}
	spec.change = p.change
	spec.insert = map[string]string{"": "INSERT", "IGNORE": "INSERT IGNORE", "REPLACE": "REPLACE"}[r.AcceptAny("IGNORE", "REPLACE")]
	if r.Accept("AS") || atQuery(*r.Cursor) {
		spec.query = r.Until()
		_, err := parseQuery(spec.query, r.Mode())
		r.Check(err)
	}
	return run
}

func atQuery(c syntax.Cursor) bool {
	for c.Accept("(") {
	}
	return c.Peek().IsAny("SELECT", "WITH", "TABLE", "VALUES")
}

func (j *job) createTable(spec createSpec) error {
	if spec.temporary {
		return j.createTemporary(spec)
	}
	def, selected, err := j.draftTable(spec)
	if err != nil || def == nil {
		return err
	}
	if err := j.editor.PutTable(j.ctx, def); err != nil || spec.query == "" {
		return err
	}
	if err := j.reload(); err != nil {
		return err
	}
	return j.fill(def, selected, spec)
}

// draftTable returns a new table's definition, or nil if IF NOT EXISTS found
// one, and the columns that AS SELECT fills.
func (j *job) draftTable(spec createSpec) (def *catalog.Table, selected []string, err error) {
	bare, err := j.bareTable(spec)
	if err != nil {
		return nil, nil, err
	}
	c := spec.change
	if spec.like != nil {
		if err := j.copyDefinition(bare, *spec.like, &c); err != nil {
			return nil, nil, err
		}
	}
	if spec.temporary && j.temporary(nameOf(bare)) != nil || !spec.temporary && j.session.Catalog.HasRelation(bare.Database, bare.Name) {
		return nil, nil, j.excuse(spec.excused, sqlerr.TableExists.New(bare.Name))
	}
	if spec.query != "" {
		if selected, err = j.addSelected(&c, spec); err != nil {
			return nil, nil, err
		}
	}
	d, err := j.newDraft(bare, &c, true)
	if err != nil {
		return nil, nil, err
	}
	return d.def, selected, d.allocate()
}

// bareTable guards the name of a new table, and returns a definition with nothing in it.
func (j *job) bareTable(spec createSpec) (*catalog.Table, error) {
	name, err := j.qualify(spec.name)
	if err != nil {
		return nil, err
	}
	if spec.temporary {
		err = j.require(syntax.ObjectName{Database: name.Database}, sql.PrivilegeType_CreateTempTable)
	} else if err = j.require(name, sql.PrivilegeType_Create); err == nil && !j.session.Catalog.HasRelation(name.Database, name.Name) {
		err = j.guardChange(name, &spec.change)
	}
	if err != nil {
		return nil, err
	}
	db, err := j.database(name.Database)
	if err != nil {
		return nil, err
	}
	return &catalog.Table{
		Database: name.Database, Name: name.Name, Primary: &catalog.Index{Name: primaryName, Unique: true},
		Collation: db.Collation, Temporary: spec.temporary, Created: j.session.Now,
	}, nil
}

// allocate gives a new table its ids.
func (d *draft) allocate() (err error) {
	if d.def.ID, err = d.editor.NewID(d.ctx); err != nil {
		return err
	}
	if err := d.freshStorage(d.def); err != nil {
		return err
	}
	if _, err := dml.NewRules(d.ctx, d.def); err != nil {
		return err
	}
	return d.startCounter(d.def, *cmp.Or(d.change.autoIncrement, new(uint64)))
}

// copyDefinition does LIKE: it gives bare the columns, indexes and options of
// another table, and adds its checks to c, to be named anew.
func (j *job) copyDefinition(bare *catalog.Table, like syntax.ObjectName, c *change) error {
	like, err := j.qualify(like)
	if err != nil {
		return err
	}
	if like == nameOf(bare) {
		return sqlerr.NonUniqueTable.New(like.Name)
	}
	model := j.temporary(like)
	if model == nil {
		if err := j.session.Authority.Require(sql.PrivilegeType_Select, like.Database, like.Name, ""); err != nil {
			return err
		}
		if model, err = j.baseTable(like); err != nil {
			return err
		}
	}
	model = model.Clone()
	bare.Columns, bare.Primary, bare.Indexes, bare.Collation, bare.Comment = model.Columns, model.Primary, model.Indexes, model.Collation, model.Comment
	for _, check := range model.Checks {
		condition, err := storedExpression(check.Expression)
		if err != nil {
			return err
		}
		c.checks = append(c.checks, checkSpec{condition: condition, enforced: check.Enforced})
	}
	return nil
}

// addSelected puts the columns of AS SELECT after those that only the
// definition has, and returns their names.
func (j *job) addSelected(c *change, spec createSpec) (names []string, err error) {
	columns, err := j.describe(spec.query, spec.mode)
	if err != nil {
		return nil, err
	}
	defined := slices.Clone(c.columns)
	var selected []columnSpec
	for _, column := range columns {
		names = append(names, column.Name)
		if i := slices.IndexFunc(defined, func(d columnSpec) bool { return strings.EqualFold(d.name, column.Name) }); i >= 0 {
			selected, defined = append(selected, defined[i]), slices.Delete(defined, i, i+1)
			continue
		}
		inferred, err := j.inferColumn(column)
		if err != nil {
			return nil, err
		}
		selected = append(selected, inferred)
	}
	c.columns = append(defined, selected...)
	return names, nil
}

// inferColumn defines a column for one of a query. A table's column passes on
// its type, default and comment.
func (j *job) inferColumn(column session.Column) (spec columnSpec, err error) {
	spec = columnSpec{name: column.Name, declared: catalog.SpecOf(column.Type), notNull: !column.Nullable}
	t, ok := j.session.Table(column.Database, column.OrgTable)
	if !ok || t.ColumnIndex(column.OrgName) < 0 {
		return spec, nil
	}
	source := t.Columns[t.ColumnIndex(column.OrgName)]
	spec.declared, spec.comment = source.Declared, source.Comment
	switch {
	case source.OnUpdateNow:
		spec.onUpdate = &source.Declared.Length
	case source.AutoIncrement:
		spec.initial = defaultSpec{kind: catalog.LiteralDefault, settled: "'0'"}
	}
	if source.DefaultKind == catalog.ExpressionDefault {
		// An expression over other columns might name ones that the query left out.
		if e, err := storedExpression(source.Default); err != nil || len(e.columns) > 0 {
			return spec, err
		}
	}
	if source.DefaultKind != catalog.NoDefault {
		spec.initial = defaultSpec{kind: source.DefaultKind, settled: source.Default}
	}
	return spec, nil
}

// fill publishes a new table with the rows of AS SELECT.
func (j *job) fill(def *catalog.Table, columns []string, spec createSpec) (err error) {
	for i, name := range columns {
		columns[i] = syntax.Quote(name)
	}
	text := fmt.Sprintf("%s INTO %s (%s) %s", spec.insert, nameOf(def).Quoted(), strings.Join(columns, ","), spec.query)
	j.result, err = j.session.Run(j.ctx, session.NewStatement(text, spec.mode, nil), nil)
	return err
}
