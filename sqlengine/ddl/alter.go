package ddl

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
)

func parseAlterTable(r *syntax.Reader) statement {
	r.Need("ALTER", "TABLE")
	name, p := r.NeedObject(), tableParser{Reader: r}
	if !r.AtEnd() {
		r.List(p.alteration)
	}
	if r.At("PARTITION", "BY") {
		p.tableOption()
	}
	privileges := []sql.PrivilegeType{sql.PrivilegeType_Alter}
	if p.change.renameTo != nil {
		privileges = append(privileges, sql.PrivilegeType_Drop)
	}
	return func(j *job) error { return j.alterTable(name, &p.change, privileges...) }
}

// parseIndexStatement reads CREATE INDEX or DROP INDEX.
func parseIndexStatement(r *syntax.Reader) statement {
	p := tableParser{Reader: r}
	drop := r.NeedAny("CREATE", "DROP") == "DROP"
	var key keySpec
	if !drop {
		key = p.keyKind()
	}
	r.Need("INDEX")
	key.Name = p.indexName()
	p.keyOptions(&key)
	r.Need("ON")
	name := r.NeedObject()
	if drop {
		p.change.dropIndexes = []string{key.Name}
	} else {
		p.keyBody(key)
	}
	for p.method() {
	}
	return func(j *job) error { return j.alterTable(name, &p.change, sql.PrivilegeType_Index) }
}

// open returns the table that a statement changes, guarded unless it is temporary.
func (j *job) open(name syntax.ObjectName, c *change, privileges ...sql.PrivilegeType) (*catalog.Table, error) {
	name, err := j.qualify(name)
	if err != nil {
		return nil, err
	}
	if t := j.temporary(name); t != nil {
		return t, nil
	}
	if err := j.require(name, privileges...); err != nil {
		return nil, err
	}
	var others []syntax.ObjectName
	if c.renameTo != nil {
		to, err := j.target(*c.renameTo, sql.PrivilegeType_Create, sql.PrivilegeType_Insert)
		if err != nil {
			return nil, err
		}
		others = append(others, to)
	}
	if err := j.guardChange(name, c, others...); err != nil {
		return nil, err
	}
	return j.baseTable(name)
}

func (j *job) alterTable(name syntax.ObjectName, c *change, privileges ...sql.PrivilegeType) error {
	old, err := j.open(name, c, privileges...)
	if err != nil {
		return err
	}
	to := nameOf(old)
	if c.renameTo != nil {
		if to, err = j.qualify(*c.renameTo); err != nil {
			return err
		}
	}
	d, err := j.newDraft(old, c, false)
	if err != nil {
		return err
	}
	if old.Temporary {
		d.def.Database, d.def.Name = to.Database, to.Name
	}
	if err := d.migrate(); err != nil {
		return err
	}
	j.result.Info = fmt.Sprintf("Records: %d  Duplicates: 0  Warnings: %d", j.result.Affected, j.session.ConditionCount)
	for _, child := range d.children {
		if err := j.editor.PutTable(j.ctx, child); err != nil {
			return err
		}
	}
	if err := j.publish(old, d.def); err != nil || old.Temporary {
		return err
	}
	if err := d.checkAddedKeys(); err != nil || to == nameOf(old) {
		return err
	}
	return j.rename(nameOf(old), to)
}

// holdsAsStored reports whether every value of one type is a value of another,
// with the same stored form and the same key.
func holdsAsStored(from, to catalog.TypeSpec) bool {
	if from.Collation != to.Collation {
		return false
	}
	switch from.Family() {
	case catalog.IntegerFamily:
		return to.Family() == catalog.IntegerFamily &&
			(from.Unsigned == to.Unsigned && to.Size() >= from.Size() || from.Unsigned && to.Size() > from.Size())
	case catalog.CharFamily:
		// BINARY is padded to its length, and CHAR keeps no trailing spaces.
		return from.Name == to.Name && (to.Length == from.Length || to.Length > from.Length && to.Name != "binary")
	case catalog.TextFamily:
		return to.Family() == catalog.TextFamily && to.Size() >= from.Size()
	case catalog.EnumFamily:
		return from.Name == to.Name && len(to.Members) >= len(from.Members) && slices.Equal(from.Members, to.Members[:len(from.Members)])
	case catalog.GeometryFamily:
		return from.Name == to.Name && (to.SRID == nil || from.SRID != nil && *from.SRID == *to.SRID)
	}
	widens := to.Length == from.Length || to.Length > from.Length && from.Family() != catalog.FloatFamily
	return from.Name == to.Name && widens && from.Scale == to.Scale && (from.Unsigned || !to.Unsigned)
}
