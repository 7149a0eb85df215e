package admin

import (
	"context"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/txn"
)

// Check compares, in one snapshot, every table's rows with its indexes and its foreign keys, and
// describes each fault. It calls progress before each table.
func Check(ctx context.Context, db *txn.DB, progress func(done, tables int)) (faults []string, err error) {
	t := db.Begin(txn.Options{ReadOnly: true})
	defer t.Rollback()
	view := t.View().Untracked()
	definitions, err := catalog.NewCache().At(ctx, view)
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	var tables []*catalog.Table
	for _, database := range definitions.Databases() {
		tables = append(tables, definitions.Tables(database.Name)...)
	}
	for i, def := range tables {
		progress(i, len(tables))
		found, err := table.Verify(ctx, view, def)
		for _, fk := range def.ForeignKeys {
			var fault string
			if err == nil {
				fault, err = checkReferences(ctx, view, definitions, def, fk)
			}
			if fault != "" {
				found = append(found, fmt.Sprintf("foreign key %s %s", syntax.Quote(fk.Name), fault))
			}
		}
		if ctx.Err() != nil {
			return faults, ctx.Err()
		} else if err != nil {
			found = append(found, fmt.Sprintf("cannot be read: %v", err))
		}
		for _, fault := range found {
			faults = append(faults, fmt.Sprintf("table %s: %s", syntax.ObjectName{Database: def.Database, Name: def.Name}.Quoted(), fault))
		}
	}
	return faults, nil
}

// checkReferences describes the rows that have no parent, or returns "".
func checkReferences(ctx context.Context, view txn.Reader, definitions *catalog.Catalog, child *catalog.Table, fk *catalog.ForeignKey) (string, error) {
	parent, _ := definitions.Table(fk.ParentDatabase, fk.ParentTable)
	index := referencedIndex(parent, fk)
	var orphans int
	var example, values []any
	err := table.EachRow(ctx, view, child, func(_ []byte, row sql.Row) (err error) {
		values = values[:0]
		for _, name := range fk.Columns {
			values = append(values, row[child.ColumnIndex(name)])
		}
		found := slices.Contains(values, nil)
		if !found && index != nil {
			found, err = hasKey(ctx, view, parent, index, values)
		}
		if !found {
			if orphans++; orphans == 1 {
				example = slices.Clone(values)
			}
		}
		return err
	})
	if orphans == 0 || err != nil {
		return "", err
	}
	return fmt.Sprintf("finds no parent in %s for %d of the rows, the first with %v", syntax.Quote(fk.ParentTable), orphans, example), nil
}

// referencedIndex returns nil if the parent, or its index, is missing, as foreign_key_checks=0 allows.
func referencedIndex(parent *catalog.Table, fk *catalog.ForeignKey) *catalog.Index {
	if parent == nil {
		return nil
	}
	for _, index := range parent.AllIndexes() {
		leading := index.Parts[:min(len(index.Parts), len(fk.ParentColumns))]
		if index.Kind == catalog.Ordered && slices.EqualFunc(leading, fk.ParentColumns, func(part catalog.Part, name string) bool {
			return part.Prefix == 0 && part.Column == parent.ColumnIndex(name)
		}) {
			return index
		}
	}
	return nil
}

func hasKey(ctx context.Context, view txn.Reader, def *catalog.Table, index *catalog.Index, values []any) (bool, error) {
	key := table.Prefix(index)
	for i, v := range values {
		key = table.LayoutOf(def).AppendPart(key, index.Parts[i], v)
	}
	it := view.Scan(ctx, key, table.PrefixEnd(key), false)
	defer it.Close()
	return it.Next(), it.Err()
}
