package ddl

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/program"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

func parseDatabaseStatement(r *syntax.Reader) statement {
	verb := r.NeedAny("CREATE", "ALTER", "DROP")
	r.NeedAny("DATABASE", "SCHEMA")
	excused := verb == "CREATE" && r.Accept("IF", "NOT", "EXISTS") || verb == "DROP" && r.Accept("IF", "EXISTS")
	var name string
	if verb != "ALTER" || r.Peek().IsName() && !r.Peek().IsAny("CHARSET", "ENCRYPTION") {
		name = r.NeedName()
		r.Check(checkName(name, sqlerr.WrongDatabaseName))
	}
	if verb == "DROP" {
		return func(j *job) error { return j.dropDatabase(name, excused) }
	}
	var collation sql.CollationID
	for sharedOption(r, &collation) {
	}
	if verb == "CREATE" {
		return func(j *job) error { return j.createDatabase(name, collation, excused) }
	}
	if r.At("READ", "ONLY") {
		r.Check(sqlerr.Unsupported("ALTER DATABASE ... READ ONLY"))
	}
	return func(j *job) error { return j.alterDatabase(cmp.Or(name, j.session.Database), collation) }
}

// guardDatabase waits until nobody else is creating anything in a database.
func (j *job) guardDatabase(name string, privilege sql.PrivilegeType) error {
	if err := j.require(syntax.ObjectName{Database: name}, privilege); err != nil {
		return err
	}
	if err := j.session.Txn.Guard(j.ctx, catalog.DatabaseGuardKey(name), txn.Exclusive); err != nil {
		return err
	}
	return j.refresh()
}

func (j *job) createDatabase(name string, collation sql.CollationID, excused bool) error {
	if err := j.session.Authority.Require(sql.PrivilegeType_Create, name, "", ""); err != nil {
		return err
	}
	j.result.Affected = 1
	if _, exists := j.session.Catalog.Database(name); exists || j.refuseSystem(name) != nil {
		return j.excuse(excused, sqlerr.DatabaseExists.New(name))
	}
	setting, err := j.session.Variable("collation_server", session.AnyScope)
	if err != nil {
		return err
	}
	inherited, err := sql.ParseCollation("", setting.(string), false)
	if err != nil {
		return err
	}
	return j.editor.PutDatabase(j.ctx, &catalog.Database{Name: name, Collation: cmp.Or(collation, inherited)})
}

func (j *job) alterDatabase(name string, collation sql.CollationID) error {
	if name == "" {
		return sqlerr.NoDatabase.New()
	}
	if err := j.guardDatabase(name, sql.PrivilegeType_Alter); err != nil {
		return err
	}
	db, err := j.database(name)
	if err != nil {
		return err
	}
	j.result.Affected = 1
	return j.editor.PutDatabase(j.ctx, &catalog.Database{Name: name, Collation: cmp.Or(collation, db.Collation)})
}

func (j *job) dropDatabase(name string, excused bool) error {
	if err := j.guardDatabase(name, sql.PrivilegeType_Drop); err != nil {
		return err
	}
	if _, exists := j.session.Catalog.Database(name); !exists {
		return j.excuse(excused, sqlerr.NoDatabaseToDrop.New(name))
	}
	var names []syntax.ObjectName
	for _, t := range j.session.Catalog.Tables(name) {
		names = append(names, nameOf(t))
	}
	if err := j.guard(names...); err != nil {
		return err
	}
	c := j.session.Catalog
	if err := j.dropTables(c.Tables(name)); err != nil {
		return err
	}
	for _, view := range c.Views(name) {
		if err := j.editor.DeleteRelation(j.ctx, name, view.Name); err != nil {
			return err
		}
	}
	for _, routine := range c.Routines(name) {
		if err := j.editor.DeleteRoutine(j.ctx, routine.Kind, name, routine.Name); err != nil {
			return err
		}
	}
	if err := access.RevokeRoutines(j.ctx, c.Routines(name)...); err != nil {
		return err
	}
	for _, event := range c.Events(name) {
		if err := program.DeleteEvent(j.ctx, j.session.Txn, j.editor, event); err != nil {
			return err
		}
	}
	j.result.Affected = uint64(len(c.Tables(name)) + len(c.Views(name)))
	if j.session.Database == name {
		j.afterCommit(func() { j.session.Database = "" })
	}
	return j.editor.DeleteDatabase(j.ctx, name)
}
