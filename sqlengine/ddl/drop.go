package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// qualifyAll qualifies a list of names that must all differ.
func (j *job) qualifyAll(names []syntax.ObjectName) ([]syntax.ObjectName, error) {
	var qualified []syntax.ObjectName
	for _, name := range names {
		name, err := j.qualify(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(qualified, name) {
			return nil, sqlerr.NonUniqueTable.New(name.Name)
		}
		qualified = append(qualified, name)
	}
	return qualified, nil
}

func (j *job) reportMissing(missing []syntax.ObjectName, excused bool) error {
	var names []string
	for _, name := range missing {
		if names = append(names, name.String()); excused {
			j.session.Note(sqlerr.BadTable.New(name))
		}
	}
	if excused || len(missing) == 0 {
		return nil
	}
	return sqlerr.BadTable.New(strings.Join(names, ","))
}

func parseDropTable(r *syntax.Reader) statement {
	r.Need("DROP")
	onlyTemporary := r.Accept("TEMPORARY")
	r.NeedAny("TABLE", "TABLES")
	excused, names := r.Accept("IF", "EXISTS"), r.NeedObjects()
	r.AcceptAny("RESTRICT", "CASCADE")
	return func(j *job) error {
		names, err := j.qualifyAll(names)
		if err != nil {
			return err
		}
		var temporary []*catalog.Table
		var others []syntax.ObjectName
		for _, name := range names {
			if t := j.temporary(name); t != nil {
				temporary = append(temporary, t)
			} else {
				others = append(others, name)
			}
		}
		if onlyTemporary {
			err = j.reportMissing(others, excused)
		} else {
			err = j.dropNamed(others, excused)
		}
		for i := 0; i < len(temporary) && err == nil; i++ {
			err = j.dropTemporary(temporary[i], onlyTemporary)
		}
		return err
	}
}

// dropTemporary drops a table at once, or else with the statement's transaction.
func (j *job) dropTemporary(def *catalog.Table, atOnce bool) error {
	if atOnce {
		return dropTemporary(j.session, def)
	}
	j.afterCommit(func() { forget(j.session, def) })
	return discard(j.session.Services.DB, j.session.Txn, def)
}

func (j *job) dropNamed(names []syntax.ObjectName, excused bool) error {
	for _, name := range names {
		if err := j.require(name, sql.PrivilegeType_Drop); err != nil {
			return err
		}
	}
	if err := j.guard(names...); err != nil {
		return err
	}
	var tables []*catalog.Table
	var missing []syntax.ObjectName
	for _, name := range names {
		if t, ok := j.session.Catalog.Table(name.Database, name.Name); ok {
			tables = append(tables, t)
		} else {
			missing = append(missing, name)
		}
	}
	if err := j.reportMissing(missing, excused); err != nil {
		return err
	}
	return j.dropTables(tables)
}

// dropTables drops guarded tables, in constant time each.
func (j *job) dropTables(tables []*catalog.Table) error {
	for _, t := range tables {
		for _, ref := range j.session.Catalog.Referencing(t) {
			if j.session.Settings.ForeignKeyChecks && !slices.Contains(tables, ref.Child) {
				return sqlerr.DropsParent.New(t.Name, ref.Key.Name, ref.Child.Name)
			}
		}
		if err := j.editor.DeleteRelation(j.ctx, t.Database, t.Name); err != nil {
			return err
		}
		if t.Observed() {
			if err := j.session.Services.Observers.TableDropped(j.ctx, t); err != nil {
				return err
			}
		}
		if err := dropStorage(j.session.Txn, t, nil); err != nil {
			return err
		}
	}
	return nil
}

func parseTruncate(r *syntax.Reader) statement {
	r.Need("TRUNCATE")
	r.Accept("TABLE")
	name := r.NeedObject()
	return func(j *job) error {
		old, err := j.open(name, &change{}, sql.PrivilegeType_Drop)
		if sqlerr.WrongObject.Is(err) {
			name, _ := j.qualify(name)
			return sqlerr.NoSuchTable.New(name.Database, name.Name)
		} else if err != nil {
			return err
		}
		for _, ref := range j.session.Catalog.Referencing(old) {
			if j.session.Settings.ForeignKeyChecks && ref.Child != old {
				return sqlerr.TruncatesParent.New(fmt.Sprintf("%s, CONSTRAINT %s", nameOf(ref.Child).Quoted(), syntax.Quote(ref.Key.Name)))
			}
		}
		return j.truncate(old)
	}
}
