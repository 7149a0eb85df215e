package show

import (
	"slices"
	"strings"

	"github.com/percodb/percodb/sqlengine/catalog"
)

// keys returns the indexes that were declared.
func keys(t *catalog.Table) []*catalog.Index {
	if len(t.Primary.Parts) == 0 {
		return t.Indexes
	}
	return t.AllIndexes()
}

// perTable makes a system table's rows from those of each base table.
func perTable(add func(*viewer, *catalog.Table)) func(*viewer) error {
	return func(v *viewer) error {
		for _, t := range v.tables() {
			add(v, t)
		}
		return nil
	}
}

var statisticsTable = define("STATISTICS", `TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name NON_UNIQUE:int INDEX_SCHEMA:name INDEX_NAME
	SEQ_IN_INDEX:int COLUMN_NAME COLLATION CARDINALITY:int SUB_PART:int PACKED NULLABLE INDEX_TYPE COMMENT INDEX_COMMENT
	IS_VISIBLE EXPRESSION:text`, func(v *viewer) error {
	for _, t := range v.tables() {
		for _, ix := range keys(t) {
			distinct, err := v.cardinalities(t, ix)
			if err != nil {
				return err
			}
			for i, part := range ix.Parts {
				c := t.Columns[part.Column]
				order, nonUnique := "A", 1
				if part.Descending {
					order = "D"
				}
				if ix.Unique {
					nonUnique = 0
				}
				v.add(catalogName, t.Database, t.Name, nonUnique, t.Database, ix.Name, i+1, only(!c.Hidden, c.Name),
					only(ix.Kind != catalog.Fulltext, order), distinct[i], only(part.Prefix > 0, part.Prefix), nil, when(c.Nullable, "YES"),
					indexTypes[ix.Kind], "", ix.Comment, yesNo(!ix.Invisible), only(c.Hidden, escapeQuotes(c.Generated)))
			}
		}
	}
	return nil
})

const constraintColumns = "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA:name CONSTRAINT_NAME "

var tableConstraintsTable = define("TABLE_CONSTRAINTS", constraintColumns+"TABLE_SCHEMA:name TABLE_NAME:name CONSTRAINT_TYPE ENFORCED",
	perTable(func(v *viewer, t *catalog.Table) {
		add := func(name, kind string, enforced bool) {
			v.add(catalogName, t.Database, name, t.Database, t.Name, kind, yesNo(enforced))
		}
		for _, ix := range uniqueKeys(t) {
			if ix == t.Primary {
				add(ix.Name, "PRIMARY KEY", true)
			} else {
				add(ix.Name, "UNIQUE", true)
			}
		}
		for _, fk := range t.ForeignKeys {
			add(fk.Name, "FOREIGN KEY", true)
		}
		for _, check := range t.Checks {
			add(check.Name, "CHECK", check.Enforced)
		}
	}))

// uniqueKeys returns the keys that are constraints, by name.
func uniqueKeys(t *catalog.Table) []*catalog.Index {
	unique := slices.DeleteFunc(slices.Clone(keys(t)), func(ix *catalog.Index) bool { return !ix.Unique })
	slices.SortFunc(unique, func(a, b *catalog.Index) int {
		return strings.Compare(strings.ToUpper(a.Name), strings.ToUpper(b.Name))
	})
	return unique
}

var keyColumnUsageTable = define("KEY_COLUMN_USAGE", constraintColumns+`TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name COLUMN_NAME
	ORDINAL_POSITION:int POSITION_IN_UNIQUE_CONSTRAINT:int REFERENCED_TABLE_SCHEMA:name REFERENCED_TABLE_NAME:name REFERENCED_COLUMN_NAME`,
	perTable(func(v *viewer, t *catalog.Table) {
		for _, ix := range uniqueKeys(t) {
			for i, part := range ix.Parts {
				if c := t.Columns[part.Column]; !c.Hidden {
					v.add(catalogName, t.Database, ix.Name, catalogName, t.Database, t.Name, c.Name, i+1, nil, nil, nil, nil)
				}
			}
		}
		for _, fk := range t.ForeignKeys {
			for i, column := range fk.Columns {
				v.add(catalogName, t.Database, fk.Name, catalogName, t.Database, t.Name, column, i+1, i+1, fk.ParentDatabase, fk.ParentTable, fk.ParentColumns[i])
			}
		}
	}))

var referentialConstraintsTable = define("REFERENTIAL_CONSTRAINTS", constraintColumns+`UNIQUE_CONSTRAINT_CATALOG UNIQUE_CONSTRAINT_SCHEMA:name
	UNIQUE_CONSTRAINT_NAME MATCH_OPTION UPDATE_RULE DELETE_RULE TABLE_NAME:name REFERENCED_TABLE_NAME:name`,
	perTable(func(v *viewer, t *catalog.Table) {
		for _, fk := range t.ForeignKeys {
			v.add(catalogName, t.Database, fk.Name, catalogName, fk.ParentDatabase, v.parentKey(fk), "NONE",
				fk.OnUpdate.String(), fk.OnDelete.String(), t.Name, fk.ParentTable)
		}
	}))

// parentKey returns the name of the key that fk points at, or nil if its parent is missing.
func (v *viewer) parentKey(fk *catalog.ForeignKey) any {
	parent, ok := v.session.Catalog.Table(fk.ParentDatabase, fk.ParentTable)
	if !ok {
		return nil
	}
	same := func(part catalog.Part, name string) bool { return part.Column == parent.ColumnIndex(name) }
	for _, ix := range keys(parent) {
		if ix.Unique && slices.EqualFunc(ix.Parts, fk.ParentColumns, same) {
			return ix.Name
		}
	}
	return nil
}

var checkConstraintsTable = define("CHECK_CONSTRAINTS", constraintColumns+"CHECK_CLAUSE:text", perTable(func(v *viewer, t *catalog.Table) {
	for _, check := range t.Checks {
		v.add(catalogName, t.Database, check.Name, escapeQuotes(check.Expression))
	}
}))
