package ddl

import (
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/dml"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
)

// migration brings a table's rows in line with a draft, by the least work that does so.
type migration struct {
	*draft
	// rewrite says that every row is stored anew, under new ids.
	rewrite bool
	// built are the indexes to fill when the rows stay where they are.
	built []*catalog.Index
	// next is above every value of the AUTO_INCREMENT column that has been met.
	next uint64
}

func (d *draft) migrate() error {
	m := &migration{draft: d, rewrite: d.needsRewrite(), next: 1}
	var err error
	if m.rewrite {
		err = d.freshStorage(d.def)
	} else {
		err = m.extendStorage()
	}
	if err != nil {
		return err
	}
	rules, err := dml.NewRules(d.ctx, d.def)
	if err != nil {
		return err
	}
	d.session.Strict = d.session.Settings.SQLMode.Strict()
	rules.Lenient = !d.session.Strict
	restart, scan, err := m.planCounter()
	switch {
	case err != nil:
	case m.rewrite:
		err = m.copyRows(rules)
	case scan || len(m.built) > 0 || d.addsCheck || slices.ContainsFunc(d.def.Columns, d.losesNull):
		err = m.scanRows(rules)
	}
	if err != nil || !restart {
		return err
	}
	return d.startCounter(d.def, m.next)
}

// planCounter says whether the table needs a new AUTO_INCREMENT sequence, and
// whether its start depends on the rows.
func (m *migration) planCounter() (restart, scan bool, err error) {
	auto, asked := m.def.AutoIncrementColumn(), m.change.autoIncrement
	if auto < 0 {
		return false, false, nil
	}
	if asked != nil {
		m.next = max(*asked, 1)
	}
	if m.numbers(m.def.Columns[auto]) {
		return true, true, nil
	}
	present, err := m.counter(m.old).Peek(m.ctx)
	if asked == nil {
		m.next = present
	}
	return asked != nil, m.next < present, err
}

// numbers reports whether a column becomes the AUTO_INCREMENT column.
func (d *draft) numbers(column *catalog.Column) bool {
	i := d.source(column)
	return column.AutoIncrement && (i < 0 || !d.old.Columns[i].AutoIncrement)
}

func (d *draft) losesNull(column *catalog.Column) bool {
	i := d.source(column)
	return i >= 0 && d.old.Columns[i].Nullable && !column.Nullable
}

func (d *draft) needsRewrite() bool {
	if d.change.force || d.old.Slots > 2*maxColumns || !d.sameEntries(d.old.Primary, d.def.Primary) {
		return true
	}
	return slices.ContainsFunc(d.def.Columns, func(column *catalog.Column) bool {
		i := d.source(column)
		if i < 0 {
			return expressionOf(column) != "" || column.AutoIncrement || !d.canFill(column)
		}
		old := d.old.Columns[i]
		return !holdsAsStored(old.Declared, column.Declared) || d.numbers(column) ||
			column.Generated != "" && column.Generated != old.Generated ||
			d.losesNull(column) && !d.session.Settings.SQLMode.Strict()
	})
}

// sameEntries reports whether an index of old holds the entries that one of def needs.
func (d *draft) sameEntries(old, ix *catalog.Index) bool {
	return old.Kind == ix.Kind && old.Unique == ix.Unique && slices.EqualFunc(old.Parts, ix.Parts, func(was, is catalog.Part) bool {
		return d.continued[was.Column] == d.def.Columns[is.Column] && was.Prefix == is.Prefix && was.Descending == is.Descending
	})
}

// extendStorage keeps the rows as they are stored. An added column takes a new
// slot, and an index takes over the entries of any old one that is just like it.
func (m *migration) extendStorage() (err error) {
	var added []int
	for i, column := range m.def.Columns {
		if m.source(column) < 0 {
			column.Slot, added = m.def.Slots, append(added, i)
			m.def.Slots++
		}
	}
	m.def.Primary.ID = m.old.Primary.ID
	spare := slices.Clone(m.old.Indexes)
	for _, ix := range m.def.Indexes {
		if i := slices.IndexFunc(spare, func(old *catalog.Index) bool { return m.sameEntries(old, ix) }); i >= 0 {
			ix.ID = spare[i].ID
			spare = slices.Delete(spare, i, i+1)
		} else if ix.ID, err = m.editor.NewID(m.ctx); err != nil {
			return err
		} else {
			m.built = append(m.built, ix)
		}
	}
	return m.setFills(added)
}

// setFills stores, in the definition, the value that each added column has in the existing rows.
func (m *migration) setFills(added []int) error {
	rules, err := dml.NewRules(m.ctx, m.def)
	if err != nil {
		return err
	}
	for _, i := range added {
		column := m.def.Columns[i]
		v, err := m.initialValue(rules, i, nil)
		if err == nil && v != nil {
			column.Fill, err = value.AppendStored([]byte{}, column.Type, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scanRows reads the rows where they are, to check them and to fill new indexes.
func (m *migration) scanRows(rules *dml.Rules) error {
	var notNull []int
	for i, column := range m.def.Columns {
		if m.losesNull(column) {
			notNull = append(notNull, i)
		}
	}
	editor, auto := table.LayoutOf(m.def).NewEditor(m.session.Services.DB), m.def.AutoIncrementColumn()
	return table.EachPartialRow(m.ctx, m.session.Txn.View().Untracked(), m.def, m.scannedColumns(notNull), func(key []byte, row sql.Row) error {
		if slices.ContainsFunc(notNull, func(i int) bool { return row[i] == nil }) {
			return sqlerr.InvalidUseOfNull.New()
		}
		if auto >= 0 {
			m.next = max(m.next, nextAbove(row[auto]))
		}
		if m.addsCheck {
			if err := rules.Check(m.ctx, row); err != nil {
				return err
			}
		}
		for _, ix := range m.built {
			if err := editor.PutEntry(m.ctx, m.session.Txn, ix, key, row); err != nil {
				return m.explain(err, row)
			}
		}
		return nil
	})
}

// scannedColumns returns the columns that scanRows reads, or nil for all.
func (m *migration) scannedColumns(notNull []int) []int {
	if m.addsCheck {
		return nil
	}
	columns := slices.Clone(notNull)
	if auto := m.def.AutoIncrementColumn(); auto >= 0 {
		columns = append(columns, auto)
	}
	for _, ix := range append(slices.Clip(m.built), m.def.Primary) {
		for _, part := range ix.Parts {
			columns = append(columns, part.Column)
		}
	}
	return columns
}

func (m *migration) explain(err error, row sql.Row) error {
	if duplicate, ok := errors.AsType[*table.Duplicate](err); ok {
		return dml.DuplicateError(m.def, duplicate, row)
	}
	return err
}

// checkAddedKeys tests the rows against the new foreign keys. It comes after
// the definition is published, since a key may point at its own table.
func (d *draft) checkAddedKeys() error {
	for i := 0; i < len(d.addedKeys) && d.session.Settings.ForeignKeyChecks; i++ {
		check := dml.ReferenceCheck(d.ctx, d.def, d.addedKeys[i])
		if err := d.eachRow(d.def, func(_ []byte, row sql.Row) error { return check(row) }); err != nil {
			return err
		}
	}
	return nil
}
