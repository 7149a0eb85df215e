package ddl

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/dml"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
)

// copyRows converts every row, and stores it under the new definition's ids.
func (m *migration) copyRows(rules *dml.Rules) (err error) {
	var observed session.Rewrite
	if m.old.Observed() {
		if observed, err = m.session.Services.Observers.Rewriting(m.ctx, m.old, m.def); err != nil {
			return err
		}
	}
	c, editor := m.newConverter(rules), table.LayoutOf(m.def).NewEditor(m.session.Services.DB)
	row := make(sql.Row, len(m.def.Columns))
	err = m.eachRow(m.old, func(oldKey []byte, old sql.Row) error {
		if err := c.convert(old, row); err != nil {
			return err
		}
		if err := rules.Check(m.ctx, row); err != nil {
			return err
		}
		key, err := editor.Insert(m.ctx, m.session.Txn, row)
		if err == nil && observed != nil {
			observed.Copied(oldKey, key)
		}
		return m.explain(err, row)
	})
	if c.converts {
		m.result.Affected = uint64(c.place.Row)
	}
	if err != nil || observed == nil {
		return err
	}
	return observed.Finish(c.convertEarlier)
}

// converter makes rows of the new definition from those of the old.
type converter struct {
	*migration
	rules  *dml.Rules
	fields []field
	// converts says that some column changes its type, which MySQL counts as changing the rows.
	converts bool
	place    corrections.Place
}

// field says where one column's value comes from.
type field struct {
	// source is a position in the old row, or -1.
	source int
	// read and assign are set if the value changes its type.
	read   sql.Expression
	assign func(*sql.Context, any, corrections.Place) (any, error)
}

func (m *migration) newConverter(rules *dml.Rules) *converter {
	c := &converter{migration: m, rules: rules, place: corrections.Place{Lenient: !m.session.Settings.SQLMode.Strict()}}
	for _, column := range m.def.Columns {
		f := field{source: m.source(column)}
		if f.source >= 0 {
			old := m.old.Columns[f.source]
			f.read, f.assign = corrections.TableField(f.source, old), corrections.Assigner(old.Type, column.Type)
			c.converts = c.converts || !holdsAsStored(old.Declared, column.Declared)
			if old.Declared.Name == column.Declared.Name && holdsAsStored(old.Declared, column.Declared) {
				f.assign = nil
			}
		}
		c.fields = append(c.fields, f)
	}
	return c
}

func (c *converter) convert(old, row sql.Row) (err error) {
	c.place.Row++
	clear(row)
	// Defaults may read the columns that are carried over, and those with a
	// constant default, so these are set first.
	for _, computed := range []bool{false, true} {
		for i, column := range c.def.Columns {
			switch f := c.fields[i]; {
			case column.Generated != "", computed != (f.source < 0 && column.DefaultKind == catalog.ExpressionDefault):
			case f.source >= 0:
				row[i], err = c.carry(f, column, old)
			case !column.AutoIncrement:
				row[i], err = c.initialValue(c.rules, i, row)
			}
			if err == nil && column.AutoIncrement && !computed {
				row[i], err = c.number(column, row[i])
			}
			if err != nil {
				return err
			}
		}
	}
	if err := c.rules.Generate(c.ctx, row); err != nil {
		return err
	}
	for i, column := range c.def.Columns {
		if row[i] == nil && !column.Nullable {
			return sqlerr.BadNull.New(column.Name)
		}
	}
	return nil
}

// convertEarlier converts a state that a row once had. Adjusting a value that does
// not fit would falsify what a trigger subtracts, so that is an error. NULL stays.
func (c *converter) convertEarlier(old, current sql.Row) (row sql.Row, err error) {
	diagnostics := c.session.Diagnostics
	defer func() { c.session.Diagnostics = diagnostics }()
	c.place.Lenient, row = false, make(sql.Row, len(c.def.Columns))
	for i, column := range c.def.Columns {
		switch f := c.fields[i]; {
		case f.source >= 0 && old[f.source] == nil:
		case f.source >= 0:
			row[i], err = c.carry(f, column, old)
		case current != nil:
			row[i] = current[i]
		case expressionOf(column) == "" && c.canFill(column):
			row[i], err = c.initialValue(c.rules, i, row)
		}
		if err != nil {
			return nil, err
		}
	}
	return row, c.rules.Generate(c.ctx, row)
}

func (c *converter) carry(f field, column *catalog.Column, old sql.Row) (any, error) {
	v := old[f.source]
	switch {
	case v == nil && (column.Nullable || column.AutoIncrement):
		return nil, nil
	case v == nil && !c.place.Lenient:
		return nil, sqlerr.InvalidUseOfNull.New()
	case v == nil:
		c.session.Warn(sqlerr.DataTruncated.New(column.Name, c.place.Row))
		return dml.InPlaceOfNull(c.ctx, column)
	case f.assign == nil:
		return v, nil
	}
	v, err := f.read.Eval(c.ctx, old)
	if err != nil {
		return nil, err
	}
	c.place.Column = column.Name
	if v, err = f.assign(c.ctx, v, c.place); sqlerr.DataTooLong.Is(err) && c.old.Columns[f.source].Declared.Name == column.Declared.Name {
		return nil, sqlerr.DataTruncated.New(column.Name, c.place.Row)
	}
	return v, err
}

// number gives the next AUTO_INCREMENT value to a row that has none.
func (c *converter) number(column *catalog.Column, v any) (_ any, err error) {
	n, _, _ := value.Integer(v)
	if v == nil || n == 0 && c.numbers(column) && !c.session.Settings.SQLMode.Has(session.NoAutoValueOnZero) {
		v, err = corrections.Assigner(nil, column.Type)(c.ctx, c.next, corrections.Place{Column: column.Name, Row: c.place.Row})
	}
	c.next = max(c.next, nextAbove(v))
	return v, err
}

// canFill reports whether existing rows may take an added column's initial value.
func (d *draft) canFill(column *catalog.Column) bool {
	if column.Nullable || column.DefaultKind != catalog.NoDefault {
		return true
	}
	mode, name := d.session.Settings.SQLMode, column.Declared.Name
	isDate := strings.HasPrefix(name, "date") || name == "timestamp"
	return column.Declared.Family() != catalog.GeometryFamily && (!isDate || !mode.Strict() || !mode.Has(session.NoZeroDate))
}

// initialValue returns what an added column holds in an existing row.
func (d *draft) initialValue(rules *dml.Rules, position int, row sql.Row) (any, error) {
	switch column := d.def.Columns[position]; {
	case column.DefaultKind != catalog.NoDefault:
		return rules.Default(d.ctx, position, row)
	case column.Nullable:
		return nil, nil
	case d.canFill(column):
		return dml.Zero(d.ctx, column)
	case column.Declared.Family() == catalog.GeometryFamily:
		return nil, sqlerr.InvalidUseOfNull.New()
	default:
		message := "Incorrect " + column.Declared.Name + " value: '0000-00-00' for column '" + column.Name + "' at row 1"
		return nil, sqlerr.TruncatedWrongValue.WithMessage(message)
	}
}
