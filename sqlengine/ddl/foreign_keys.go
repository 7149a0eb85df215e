package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// What stands between a table's name and a number in the names that constraints get.
const (
	foreignKeyInfix = "_ibfk_"
	checkInfix      = "_chk_"
)

// nextName returns prefix and a number above that of every item so named.
func nextName[T any](items []*T, prefix string, nameOf func(*T) string) string {
	highest := 0
	for _, item := range items {
		if suffix, ok := strings.CutPrefix(nameOf(item), prefix); ok {
			n, _ := strconv.Atoi(suffix)
			highest = max(highest, n)
		}
	}
	return fmt.Sprint(prefix, highest+1)
}

func parentOf(fk *catalog.ForeignKey) syntax.ObjectName {
	return syntax.ObjectName{Database: fk.ParentDatabase, Name: fk.ParentTable}
}

func nameOf(t *catalog.Table) syntax.ObjectName {
	return syntax.ObjectName{Database: t.Database, Name: t.Name}
}

// parent returns the table that fk points at, as it will be after the change.
func (d *draft) parent(fk *catalog.ForeignKey) (*catalog.Table, bool) {
	if parentOf(fk) == nameOf(d.def) {
		return d.def, true
	}
	return d.session.Catalog.Table(fk.ParentDatabase, fk.ParentTable)
}

func (d *draft) addForeignKeys() error {
	for _, spec := range d.change.foreignKeys {
		fk := new(spec)
		fk.Name = cmp.Or(fk.Name, nextName(d.def.ForeignKeys, d.def.Name+foreignKeyInfix, foreignKeyName))
		fk.ParentDatabase = cmp.Or(fk.ParentDatabase, d.def.Database)
		fk.Columns = spellings(d.def, fk.Columns)
		parent, exists := d.parent(fk)
		if exists && fk.ParentColumns == nil {
			for _, part := range parent.Primary.Parts {
				fk.ParentColumns = append(fk.ParentColumns, parent.Columns[part.Column].Name)
			}
		} else if exists {
			fk.ParentColumns = spellings(parent, fk.ParentColumns)
		}
		owner, taken := d.session.Catalog.ForeignKeyOwner(d.def.Database, fk.Name)
		switch {
		case d.def.Temporary:
			return sqlerr.CannotAddForeignKey.New()
		case !exists && (d.session.Settings.ForeignKeyChecks || fk.ParentColumns == nil):
			return sqlerr.ParentMissing.New(fk.ParentTable)
		case len(fk.Columns) != len(fk.ParentColumns):
			return sqlerr.ForeignKeyMismatch.New(cmp.Or(spec.Name, "foreign key without name"))
		case taken && owner.ID != d.def.ID, named(d.def.ForeignKeys, fk.Name, foreignKeyName) >= 0:
			return sqlerr.DuplicateForeignKey.New(fk.Name)
		}
		if err := checkName(fk.Name, sqlerr.WrongIndexName); err != nil {
			return err
		}
		d.def.ForeignKeys, d.addedKeys = append(d.def.ForeignKeys, fk), append(d.addedKeys, fk)
	}
	slices.SortFunc(d.def.ForeignKeys, func(a, b *catalog.ForeignKey) int { return compareNames(a.Name, b.Name) })
	return nil
}

func compareNames(a, b string) int { return strings.Compare(strings.ToUpper(a), strings.ToUpper(b)) }

// spellings returns the names as the table spells them.
func spellings(t *catalog.Table, names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if column := t.ColumnIndex(name); column >= 0 {
			names[i] = t.Columns[column].Name
		}
	}
	return names
}

func positions(t *catalog.Table, names []string) []int {
	columns := make([]int, len(names))
	for i, name := range names {
		columns[i] = t.ColumnIndex(name)
	}
	return columns
}

// followAsParent has those foreign keys of child that point at the table
// follow its renamed columns. The caller owns child.
func (d *draft) followAsParent(child *catalog.Table) error {
	for _, fk := range child.ForeignKeys {
		if parentOf(fk) != nameOf(d.old) || d.creating {
			continue
		}
		for i, name := range fk.ParentColumns {
			var kept bool
			if fk.ParentColumns[i], kept = d.renamed(name); !kept {
				return sqlerr.ParentColumnNeeded.New(name, fk.Name, child.Name)
			}
		}
	}
	return nil
}

// checkForeignKeys checks both ends of every foreign key that touches the
// table, and drafts the children whose keys name a renamed column.
func (d *draft) checkForeignKeys() error {
	for _, fk := range d.def.ForeignKeys {
		if err := d.checkChildEnd(fk); err != nil {
			return err
		}
		if parent, ok := d.parent(fk); ok {
			if err := d.checkParentEnd(d.def, fk, parent); err != nil {
				return err
			}
		}
	}
	for _, old := range childrenOf(d.session.Catalog, d.old) {
		child := old.Clone()
		if err := d.followAsParent(child); err != nil {
			return err
		}
		changed := false
		for i, fk := range child.ForeignKeys {
			if parentOf(fk) != nameOf(d.def) {
				continue
			}
			if err := d.checkParentEnd(child, fk, d.def); err != nil {
				return err
			}
			changed = changed || !slices.Equal(fk.ParentColumns, old.ForeignKeys[i].ParentColumns)
		}
		if changed {
			d.children = append(d.children, child)
		}
	}
	return nil
}

// childrenOf returns the other tables with a foreign key that points at t.
func childrenOf(c *catalog.Catalog, t *catalog.Table) (children []*catalog.Table) {
	for _, ref := range c.Referencing(t) {
		if nameOf(ref.Child) != nameOf(t) && !slices.Contains(children, ref.Child) {
			children = append(children, ref.Child)
		}
	}
	return children
}

func (d *draft) checkChildEnd(fk *catalog.ForeignKey) error {
	columns := positions(d.def, fk.Columns)
	if leadingIndex(d.def, columns) == nil {
		return neededIndex(leadingIndex(d.old, positions(d.old, fk.Columns)), fk)
	}
	setsNull := fk.OnDelete == catalog.SetNull || fk.OnUpdate == catalog.SetNull
	for _, i := range columns {
		switch column := d.def.Columns[i]; {
		case setsNull && !column.Nullable:
			return sqlerr.SetNullOnNotNull.New(column.Name, fk.Name)
		case column.Virtual:
			return sqlerr.ForeignKeyOnVirtual.New(fk.Name, column.Name)
		case column.Generated != "" && fk.OnUpdate >= catalog.Cascade:
			return sqlerr.ActionOnGenerated.New("ON UPDATE " + fk.OnUpdate.String())
		case column.Generated != "" && fk.OnDelete > catalog.Cascade:
			return sqlerr.ActionOnGenerated.New("ON DELETE " + fk.OnDelete.String())
		}
	}
	return nil
}

func neededIndex(dropped *catalog.Index, fk *catalog.ForeignKey) error {
	if dropped == nil {
		return sqlerr.IndexNeededByKey.New(fk.Name)
	}
	return sqlerr.IndexNeededByKey.New(dropped.Name)
}

func leadingIndex(t *catalog.Table, columns []int) *catalog.Index {
	for _, ix := range t.AllIndexes() {
		if leadsWith(ix, columns) {
			return ix
		}
	}
	return nil
}

// checkParentEnd is checkReference for a table that is being changed.
func (d *draft) checkParentEnd(child *catalog.Table, fk *catalog.ForeignKey, parent *catalog.Table) error {
	err := checkReference(child, fk, parent)
	if err == nil && d.creating || slices.Contains(d.addedKeys, fk) {
		return err
	} else if d.creating {
		return sqlerr.CannotAddForeignKey.WithMessage("Cannot add foreign key constraint: " + sqlerr.From(err).Message)
	}
	if sqlerr.ParentUniqueKeyMissing.Is(err) {
		return neededIndex(leadingIndex(d.old, positions(d.old, fk.ParentColumns)), fk)
	}
	if !d.session.Settings.ForeignKeyChecks {
		// So that the two ends can be changed one after the other.
		if sqlerr.IncompatibleColumns.Is(err) && sameFamilies(child, fk, parent) {
			return nil
		}
		return err
	}
	for i := 0; i < len(fk.Columns) && err == nil; i++ {
		if name := fk.Columns[i]; child == d.def && d.valuesMayChange(name) {
			err = sqlerr.ChildColumnChanges.New(name, fk.Name)
		} else if name := fk.ParentColumns[i]; parent == d.def && d.valuesMayChange(name) {
			err = sqlerr.ParentColumnChanges.New(name, fk.Name, nameOf(child).String())
		}
	}
	return err
}

func sameFamilies(child *catalog.Table, fk *catalog.ForeignKey, parent *catalog.Table) bool {
	return slices.EqualFunc(positions(child, fk.Columns), positions(parent, fk.ParentColumns), func(c, p int) bool {
		return child.Columns[c].Declared.Family() == parent.Columns[p].Declared.Family()
	})
}

// valuesMayChange reports whether the change converts or renumbers the values of a column of def.
func (d *draft) valuesMayChange(name string) bool {
	column := d.def.Columns[d.def.ColumnIndex(name)]
	i := d.source(column)
	return i >= 0 && (!holdsAsStored(d.old.Columns[i].Declared, column.Declared) || column.AutoIncrement && !d.old.Columns[i].AutoIncrement)
}

// checkReference makes sure that parent has the unique key that fk points at.
func checkReference(child *catalog.Table, fk *catalog.ForeignKey, parent *catalog.Table) error {
	columns := positions(parent, fk.ParentColumns)
	if i := slices.Index(columns, -1); i >= 0 {
		return sqlerr.ParentColumnMissing.New(fk.ParentColumns[i], fk.Name, parent.Name)
	}
	isKey := func(ix *catalog.Index) bool {
		return (ix.Unique || ix == parent.Primary) && len(ix.Parts) == len(columns) && leadsWith(ix, columns)
	}
	for i, position := range positions(child, fk.Columns) {
		from, to := child.Columns[position], parent.Columns[columns[i]]
		if !compatible(from.Declared, to.Declared) {
			return sqlerr.IncompatibleColumns.New(from.Name, to.Name, fk.Name)
		}
		if to.Virtual {
			return sqlerr.ForeignKeyOnVirtual.New(fk.Name, to.Name)
		}
	}
	if !slices.ContainsFunc(parent.AllIndexes(), isKey) {
		return sqlerr.ParentUniqueKeyMissing.New(fk.Name, parent.Name)
	}
	return nil
}

func compatible(a, b catalog.TypeSpec) bool {
	if a.Family() == catalog.CharFamily {
		return b.Family() == catalog.CharFamily && a.Collation == b.Collation
	}
	return a.Name == b.Name && (a.Family() != catalog.IntegerFamily || a.Unsigned == b.Unsigned)
}
