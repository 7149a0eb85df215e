package ddl

import (
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

// job is one run of a statement.
type job struct {
	ctx     *sql.Context
	session *session.Session
	editor  catalog.Editor
	guarded map[syntax.ObjectName]bool
	result  session.Result
}

func newJob(ctx *sql.Context) *job {
	s := session.Of(ctx)
	return &job{ctx: ctx, session: s, editor: catalog.NewEditor(s.Services.DB, s.Txn), guarded: map[syntax.ObjectName]bool{}}
}

// qualify fills in the session's database.
func (j *job) qualify(name syntax.ObjectName) (syntax.ObjectName, error) {
	var err error
	if name.Database, err = j.session.Qualify(name.Database); err != nil {
		return name, err
	}
	return name, checkName(name.Name, sqlerr.WrongTableName)
}

// target qualifies the name of a table or view that the statement changes, and
// requires privileges on it.
func (j *job) target(name syntax.ObjectName, privileges ...sql.PrivilegeType) (syntax.ObjectName, error) {
	name, err := j.qualify(name)
	if err != nil {
		return name, err
	}
	return name, j.require(name, privileges...)
}

// require checks privileges on a table or, if its name is empty, a database.
func (j *job) require(name syntax.ObjectName, privileges ...sql.PrivilegeType) error {
	for _, privilege := range privileges {
		if err := j.session.Authority.Require(privilege, name.Database, name.Name, ""); err != nil {
			return err
		}
	}
	return j.refuseSystem(name.Database)
}

func (j *job) refuseSystem(db string) error {
	for _, t := range j.session.Services.SystemTables {
		switch account := j.session.Authority.Account(); {
		case !strings.EqualFold(t.Database, db):
		case t.Database == "information_schema":
			return sqlerr.DatabaseAccessDenied.New(account.User, account.Host, db)
		case t.Database == db:
			return sqlerr.SystemSchemaRejected.New(db)
		}
	}
	return nil
}

// reload reads the catalog again, with the statement's own edits.
func (j *job) reload() (err error) {
	j.session.Catalog, err = j.session.Services.Catalogs.At(j.ctx, j.session.Txn.View())
	return err
}

func (j *job) refresh() error {
	if err := j.session.Txn.Refresh(j.ctx); err != nil {
		return err
	}
	return j.reload()
}

// guard waits until nobody else writes to these tables or their foreign-key
// neighbours, and moves the snapshot and the catalog to that moment. It must
// come before any tracked read.
func (j *job) guard(names ...syntax.ObjectName) error {
	for {
		wanted := map[syntax.ObjectName]bool{}
		for _, name := range names {
			for _, neighbour := range j.neighbourhood(name) {
				if !j.guarded[neighbour] {
					wanted[neighbour] = true
				}
			}
		}
		if len(wanted) == 0 {
			return nil
		}
		inOrder := func(a, b syntax.ObjectName) int { return strings.Compare(a.String(), b.String()) }
		for _, name := range slices.SortedFunc(maps.Keys(wanted), inOrder) {
			key := catalog.GuardKey(name.Database, name.Name)
			if writable, locked := j.session.LockedTables[string(key)]; locked && !writable {
				return sqlerr.TableLockedForRead.New(name.Name)
			}
			// Unlike Guard, Lock leaves a stamp. A writer to a neighbour whose definition
			// stays the same must still come to see the new foreign keys.
			if err := j.session.Txn.Lock(j.ctx, key, txn.Exclusive, txn.Block); err != nil {
				return err
			}
			j.guarded[name] = true
		}
		if err := j.refresh(); err != nil {
			return err
		}
	}
}

// neighbourhood returns name, its parents and its children, whether or not they exist.
func (j *job) neighbourhood(name syntax.ObjectName) []syntax.ObjectName {
	names := []syntax.ObjectName{name}
	if t, ok := j.session.Catalog.Table(name.Database, name.Name); ok {
		for _, fk := range t.ForeignKeys {
			names = append(names, parentOf(fk))
		}
	}
	for _, child := range childrenOf(j.session.Catalog, &catalog.Table{Database: name.Database, Name: name.Name}) {
		names = append(names, nameOf(child))
	}
	return names
}

// guardChange guards a table, the parents that a change gives it, and others.
func (j *job) guardChange(name syntax.ObjectName, c *change, others ...syntax.ObjectName) error {
	names := append(others, name)
	for _, fk := range c.foreignKeys {
		parent := parentOf(&fk)
		if parent.Database == "" {
			parent.Database = name.Database
		}
		if err := j.require(parent, sql.PrivilegeType_References); err != nil {
			return err
		}
		names = append(names, parent)
	}
	return j.guard(names...)
}

// database returns the definition of a database.
func (j *job) database(name string) (*catalog.Database, error) {
	if db, ok := j.session.Catalog.Database(name); ok {
		return db, nil
	}
	return nil, sqlerr.BadDatabase.New(name)
}

// baseTable returns a table that is not temporary.
func (j *job) baseTable(name syntax.ObjectName) (*catalog.Table, error) {
	if t, ok := j.session.Catalog.Table(name.Database, name.Name); ok {
		return t, nil
	}
	if j.session.Catalog.HasRelation(name.Database, name.Name) {
		return nil, sqlerr.WrongObject.New(name.Database, name.Name, "BASE TABLE")
	}
	if _, err := j.database(name.Database); err != nil {
		return nil, err
	}
	return nil, sqlerr.NoSuchTable.New(name.Database, name.Name)
}

// excuse turns err into a note if the statement said IF EXISTS or IF NOT EXISTS.
func (j *job) excuse(excused bool, err *sqlerr.Error) error {
	if !excused {
		return err
	}
	j.session.Note(err)
	return nil
}
