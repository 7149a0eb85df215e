package ddl

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// editColumns drops, redefines and adds columns, and has everything that names
// a column follow. Clauses find a column by the name it had before the
// statement, and AFTER by the name it has afterwards.
func (d *draft) editColumns() error {
	if err := d.dropColumns(); err != nil {
		return err
	}
	if err := d.convertColumns(); err != nil {
		return err
	}
	for _, tweak := range d.change.tweaks {
		if err := d.tweakColumn(tweak); err != nil {
			return err
		}
	}
	built := make([]*catalog.Column, len(d.change.columns))
	for i, spec := range d.change.columns {
		column, err := d.buildColumn(spec)
		if err != nil {
			return err
		}
		if built[i] = column; spec.replaces != "" {
			if built[i], err = d.redefine(spec.replaces, column); err != nil {
				return err
			}
		}
	}
	for i, spec := range d.change.columns {
		if err := d.place(built[i], spec); err != nil {
			return err
		}
	}
	for _, tweak := range d.change.tweaks {
		// ALTER COLUMN may also name a column that this statement adds.
		if i := d.def.ColumnIndex(tweak.name); i >= 0 && tweak.initial != nil {
			if err := d.setDefault(d.def.Columns[i], *tweak.initial); err != nil {
				return err
			}
		} else if tweak.initial != nil {
			return sqlerr.BadField.New(tweak.name, d.def.Name)
		}
	}
	slices.SortStableFunc(d.def.Columns, func(a, b *catalog.Column) int { return compareBools(a.Hidden, b.Hidden) })
	d.remapKeys()
	return d.followColumns()
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// existing returns the column of def that had this name before the statement.
func (d *draft) existing(name string) (*catalog.Column, error) {
	if i := d.old.ColumnIndex(name); i >= 0 && d.continued[i] != nil && !d.old.Columns[i].Hidden {
		return d.continued[i], nil
	}
	return nil, sqlerr.BadField.New(name, d.old.Name)
}

// source returns the position in old of a column of def, or -1 if it is new.
func (d *draft) source(column *catalog.Column) int { return slices.Index(d.continued, column) }

func (d *draft) dropColumns() error {
	for _, name := range d.change.dropColumns {
		column, err := d.existing(name)
		if err != nil {
			return sqlerr.NothingToDrop.New(name)
		}
		d.continued[d.source(column)] = nil
	}
	for i, column := range d.old.Columns {
		indexed := func(ix *catalog.Index) bool { return hasColumn(ix, i) }
		if column.Hidden && !slices.ContainsFunc(d.def.Indexes, indexed) {
			d.continued[i] = nil
		}
	}
	d.def.Columns = slices.DeleteFunc(d.def.Columns, func(c *catalog.Column) bool { return d.source(c) < 0 })
	return nil
}

// convertColumns does CONVERT TO CHARACTER SET. A TEXT column grows if it must,
// to hold as many characters as before.
func (d *draft) convertColumns() error {
	if !d.change.convert {
		return nil
	}
	for _, column := range d.def.Columns {
		spec := column.Declared
		if !spec.HasCharset() {
			continue
		}
		if spec.Family() == catalog.TextFamily {
			spec.Length = spec.Size() / int(spec.Collation.CharacterSet().MaxLength())
		}
		spec.Collation, spec.OwnCollation = sql.Collation_Unspecified, false
		if err := d.setType(column, spec); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) setType(column *catalog.Column, spec catalog.TypeSpec) (err error) {
	if column.Declared, err = spec.Resolve(column.Name, d.def.Collation); err != nil {
		return err
	}
	column.Type, err = column.Declared.Type()
	return err
}

func (d *draft) tweakColumn(tweak columnTweak) error {
	if tweak.initial != nil {
		return nil
	}
	column, err := d.existing(tweak.name)
	if err != nil {
		return err
	}
	if tweak.renameTo != nil {
		column.Name = *tweak.renameTo
	} else {
		column.Invisible = *tweak.invisible
	}
	return nil
}

func (d *draft) buildColumn(spec columnSpec) (*catalog.Column, error) {
	column := &catalog.Column{
		Name: spec.name, Nullable: !spec.notNull, OnUpdateNow: spec.onUpdate != nil,
		AutoIncrement: spec.autoIncrement, Invisible: spec.invisible, Comment: spec.comment,
	}
	if err := d.setType(column, spec.declared); err != nil {
		return nil, err
	}
	if spec.generated != nil {
		column.Generated, column.Virtual = spec.generated.text, !spec.stored
	}
	switch {
	case spec.generated != nil && spec.initial.kind != catalog.NoDefault:
		return nil, sqlerr.WrongUsage.New("DEFAULT", "generated column")
	case spec.generated != nil && spec.autoIncrement:
		return nil, sqlerr.WrongUsage.New("AUTO_INCREMENT", "generated column")
	case spec.generated != nil && spec.onUpdate != nil:
		return nil, sqlerr.WrongUsage.New("ON UPDATE", "generated column")
	case spec.autoIncrement && column.Declared.Family() != catalog.IntegerFamily:
		return nil, sqlerr.WrongColumnSpecifier.New(column.Name)
	case spec.onUpdate != nil && !takesNow(column, *spec.onUpdate):
		return nil, sqlerr.InvalidOnUpdate.New(column.Name)
	}
	return column, d.setDefault(column, spec.initial)
}

// redefine gives an existing column a new definition, and returns it.
func (d *draft) redefine(name string, definition *catalog.Column) (*catalog.Column, error) {
	column, err := d.existing(name)
	if err != nil {
		return nil, err
	}
	if column.Virtual != definition.Virtual {
		return nil, sqlerr.NotForGenerated.New("Changing the STORED status")
	}
	definition.Slot, definition.Fill = column.Slot, column.Fill
	*column = *definition
	return column, nil
}

func (d *draft) place(column *catalog.Column, spec columnSpec) error {
	if spec.replaces != "" && !spec.first && spec.after == "" {
		return nil
	}
	d.def.Columns = slices.DeleteFunc(d.def.Columns, func(c *catalog.Column) bool { return c == column })
	at := len(d.def.Columns)
	if spec.first {
		at = 0
	} else if spec.after != "" {
		if at = d.def.ColumnIndex(spec.after) + 1; at == 0 {
			return sqlerr.BadField.New(spec.after, d.def.Name)
		}
	}
	d.def.Columns = slices.Insert(d.def.Columns, at, column)
	return nil
}

// renamed returns the name that a column of old has now. It is not ok if the
// column is dropped and no other takes its name.
func (d *draft) renamed(name string) (now string, ok bool) {
	if column, err := d.existing(name); err == nil {
		return column.Name, true
	}
	return name, false
}

// followColumns has foreign keys and triggers follow renamed columns, and
// refuses to drop or rename one that an expression needs.
func (d *draft) followColumns() error {
	for _, fk := range d.def.ForeignKeys {
		for i, name := range fk.Columns {
			var kept bool
			if fk.Columns[i], kept = d.renamed(name); !kept {
				return sqlerr.ChildColumnNeeded.New(name, fk.Name)
			}
		}
	}
	if err := d.followAsParent(d.def); err != nil {
		return err
	}
	for i, trigger := range d.def.Triggers {
		followed := *trigger
		followed.UpdateOf = nil
		for _, name := range trigger.UpdateOf {
			now, _ := d.renamed(name)
			followed.UpdateOf = append(followed.UpdateOf, now)
		}
		d.def.Triggers[i] = &followed
	}
	for _, column := range d.old.Columns {
		if now, kept := d.renamed(column.Name); !column.Hidden && (!kept || !strings.EqualFold(now, column.Name)) {
			if err := d.release(column.Name, !kept); err != nil {
				return err
			}
		}
	}
	return nil
}

// release makes sure that no expression that stays uses a column that goes. A
// check of that column alone is dropped with it.
func (d *draft) release(name string, dropped bool) error {
	for i, column := range d.continued {
		if column == nil {
			continue
		}
		text := expressionOf(column)
		if text == "" || text != expressionOf(d.old.Columns[i]) {
			continue
		}
		switch e, err := storedExpression(text); {
		case err != nil:
			return err
		case !e.uses(name):
		case column.Hidden:
			return sqlerr.FunctionalDependency.New(name)
		case column.Generated != "":
			return sqlerr.GeneratedDependency.New(name)
		default:
			return sqlerr.DefaultDependency.New(name, d.def.Name)
		}
	}
	for _, check := range slices.Clone(d.def.Checks) {
		other := func(column string) bool { return !strings.EqualFold(column, name) }
		switch e, err := storedExpression(check.Expression); {
		case err != nil:
			return err
		case !e.uses(name):
		case dropped && !slices.ContainsFunc(e.columns, other):
			remove(&d.def.Checks, check.Name, checkConstraintName)
		default:
			return sqlerr.CheckColumnDependency.New(check.Name, name)
		}
	}
	return nil
}

// expressionOf returns the expression that generates a column or its default, if any.
func expressionOf(column *catalog.Column) string {
	if column.DefaultKind == catalog.ExpressionDefault {
		return cmp.Or(column.Generated, column.Default)
	}
	return column.Generated
}

func (d *draft) checkColumns() error {
	if len(d.def.Columns) > maxColumns {
		return sqlerr.TooManyColumns.New()
	}
	visible, rowBytes, nullable := 0, 0, 0
	for i, column := range d.def.Columns {
		if column.Hidden {
			continue
		}
		if err := checkName(column.Name, sqlerr.WrongColumnName); err != nil {
			return err
		}
		if d.def.ColumnIndex(column.Name) != i {
			return sqlerr.DuplicateColumn.New(column.Name)
		}
		if utf8.RuneCountInString(column.Comment) > maxComment {
			return sqlerr.ColumnCommentTooLong.New(column.Name, maxComment)
		}
		if !column.Invisible {
			visible++
		}
		if column.Nullable {
			nullable++
		}
		rowBytes += bytesInRow(column.Declared)
	}
	switch {
	case len(d.def.Columns) == 0 && !d.creating:
		return sqlerr.DropsAllColumns.New()
	case visible == 0:
		return sqlerr.TableNeedsVisible.New()
	case rowBytes+(nullable+7)/8 > maxRowBytes:
		return sqlerr.RowTooLarge.New()
	}
	return nil
}

// bytesInRow is what a column counts towards MySQL's limit on a row. The limit
// is kept so that a dump always loads into MySQL.
func bytesInRow(spec catalog.TypeSpec) int {
	switch size := spec.Size(); {
	case spec.IsLarge():
		return bytesOfLargeType
	case !strings.HasPrefix(spec.Name, "var"):
		return size
	case size < 256:
		return size + 1
	default:
		return size + 2
	}
}
