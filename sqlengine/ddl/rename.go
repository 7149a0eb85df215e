package ddl

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

func parseRename(r *syntax.Reader) statement {
	r.Need("RENAME")
	r.NeedAny("TABLE", "TABLES")
	var pairs []syntax.ObjectName
	r.List(func() {
		from := r.NeedObject()
		r.Need("TO")
		pairs = append(pairs, from, r.NeedObject())
	})
	return func(j *job) (err error) {
		names := slices.Clone(pairs)
		for pair := range slices.Chunk(names, 2) {
			if pair[0], err = j.target(pair[0], sql.PrivilegeType_Alter, sql.PrivilegeType_Drop); err != nil {
				return err
			}
			if pair[1], err = j.target(pair[1], sql.PrivilegeType_Create, sql.PrivilegeType_Insert); err != nil {
				return err
			}
		}
		if err := j.guard(names...); err != nil {
			return err
		}
		for pair := range slices.Chunk(names, 2) {
			if err := j.rename(pair[0], pair[1]); err != nil {
				return err
			}
		}
		return nil
	}
}

// rename moves a table or view, both of whose names are guarded.
func (j *job) rename(from, to syntax.ObjectName) error {
	c := j.session.Catalog
	if _, err := j.database(to.Database); err != nil {
		return err
	}
	if c.HasRelation(to.Database, to.Name) {
		return sqlerr.TableExists.New(to.Name)
	}
	var err error
	if view, ok := c.View(from.Database, from.Name); ok {
		err = j.renameView(*view, to)
	} else {
		err = j.renameTable(from, to)
	}
	if err != nil {
		return err
	}
	if err := j.editor.DeleteRelation(j.ctx, from.Database, from.Name); err != nil {
		return err
	}
	j.session.FollowRename(from, to)
	return j.reload()
}

func (j *job) renameView(view catalog.View, to syntax.ObjectName) error {
	if view.Database != to.Database {
		return sqlerr.ViewChangesSchema.New(view.Database, to.Database)
	}
	view.Name = to.Name
	return j.editor.PutView(j.ctx, &view)
}

func (j *job) renameTable(from, to syntax.ObjectName) error {
	old, err := j.baseTable(from)
	if err != nil {
		return err
	}
	if len(old.Triggers) > 0 && from.Database != to.Database {
		return sqlerr.TriggerChangesSchema.New()
	}
	def, c := old.Clone(), j.session.Catalog
	def.Database, def.Name = to.Database, to.Name
	for _, fk := range def.ForeignKeys {
		fk.Name = carryName(fk.Name, from.Name, to.Name, foreignKeyInfix)
		if owner, taken := c.ForeignKeyOwner(to.Database, fk.Name); taken && owner.ID != def.ID {
			return sqlerr.DuplicateForeignKey.New(fk.Name)
		}
	}
	for _, check := range def.Checks {
		check.Name = carryName(check.Name, from.Name, to.Name, checkInfix)
		if owner, taken := c.CheckOwner(to.Database, check.Name); taken && owner.ID != def.ID {
			return sqlerr.DuplicateCheck.New(check.Name)
		}
	}
	// Foreign keys that waited for a parent of the new name now have one.
	for _, ref := range c.Referencing(def) {
		if err := checkReference(ref.Child, ref.Key, def); err != nil {
			return err
		}
	}
	changed := []*catalog.Table{def}
	for _, child := range childrenOf(c, old) {
		changed = append(changed, child.Clone())
	}
	for _, t := range changed {
		for _, fk := range t.ForeignKeys {
			if parentOf(fk) == from {
				fk.ParentDatabase, fk.ParentTable = to.Database, to.Name
			}
		}
		if err := j.editor.PutTable(j.ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// carryName renames a constraint whose name was made from its table's.
func carryName(name, from, to, infix string) string {
	if number, ok := strings.CutPrefix(name, from+infix); ok {
		return to + infix + number
	}
	return name
}
