package ddl

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// MySQL's limits on a table.
const (
	maxNameLength    = 64
	maxColumns       = 1017
	maxRowBytes      = 65535
	maxComment       = 1024
	maxTableComment  = 2048
	maxKeys          = 64
	maxKeyParts      = 16
	maxKeyBytes      = 3072
	bytesOfLargeType = 12
)

// draft works out the definition that a change gives, and checks it. It
// touches no rows and assigns no ids or slots.
type draft struct {
	*job
	change   *change
	creating bool
	// old is the definition before the change: a bare one for CREATE TABLE.
	old, def *catalog.Table
	// continued holds, for each column of old, its column in def, or nil if it is dropped.
	continued []*catalog.Column
	// addedKeys and addsCheck say what the existing rows have yet to pass.
	addedKeys []*catalog.ForeignKey
	addsCheck bool
	// children are the other tables whose definitions change too.
	children []*catalog.Table
}

func (j *job) newDraft(old *catalog.Table, c *change, creating bool) (*draft, error) {
	d := &draft{job: j, change: c, creating: creating, old: old, def: old.Clone()}
	d.continued = slices.Clone(d.def.Columns)
	steps := []func() error{
		d.applyOptions, d.dropConstraints, d.editIndexes, d.editColumns, d.addKeys, d.addChecks, d.addForeignKeys,
		d.checkColumns, d.checkKeys, d.checkExpressions, d.checkForeignKeys,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// checkName refuses what MySQL does not allow as the name of a database,
// table, column or index.
func checkName(name string, wrong sqlerr.Code) error {
	if utf8.RuneCountInString(name) > maxNameLength {
		return sqlerr.NameTooLong.New(name)
	}
	outsideBMP := func(r rune) bool { return r == 0 || r == utf8.RuneError || r > 0xFFFF }
	if name == "" || strings.HasSuffix(name, " ") || strings.ContainsFunc(name, outsideBMP) {
		return wrong.New(name)
	}
	return nil
}

func (d *draft) applyOptions() error {
	d.def.Collation = cmp.Or(d.change.collation, d.def.Collation)
	if d.change.comment != nil {
		d.def.Comment = *d.change.comment
	}
	if utf8.RuneCountInString(d.def.Comment) > maxTableComment {
		return sqlerr.TableCommentTooLong.New(d.def.Name, maxTableComment)
	}
	if d.change.partitioned {
		d.session.Warn(sqlerr.PartitioningIsIgnored.New())
	}
	return nil
}

// named finds the item with a name, in any case.
func named[T any](items []*T, name string, nameOf func(*T) string) int {
	return slices.IndexFunc(items, func(item *T) bool { return strings.EqualFold(nameOf(item), name) })
}

func indexName(ix *catalog.Index) string           { return ix.Name }
func checkConstraintName(c *catalog.Check) string  { return c.Name }
func foreignKeyName(fk *catalog.ForeignKey) string { return fk.Name }

// remove takes the named item out of a list, and reports whether it was there.
func remove[T any](items *[]*T, name string, nameOf func(*T) string) bool {
	i := named(*items, name, nameOf)
	if i >= 0 {
		*items = slices.Delete(*items, i, i+1)
	}
	return i >= 0
}

func (d *draft) dropIndex(name string) bool {
	if strings.EqualFold(name, primaryName) && len(d.def.Primary.Parts) > 0 {
		d.def.Primary = &catalog.Index{Name: primaryName, Unique: true}
		return true
	}
	return remove(&d.def.Indexes, name, indexName)
}

func (d *draft) dropConstraints() error {
	for _, name := range d.change.dropIndexes {
		if !d.dropIndex(name) {
			return sqlerr.NothingToDrop.New(name)
		}
	}
	for _, name := range d.change.dropForeignKeys {
		if !remove(&d.def.ForeignKeys, name, foreignKeyName) {
			return sqlerr.NothingToDrop.New(name)
		}
	}
	for _, name := range d.change.dropChecks {
		if !remove(&d.def.Checks, name, checkConstraintName) {
			return sqlerr.CheckMissing.New(name)
		}
	}
	for _, name := range d.change.dropConstraints {
		ix := d.def.Index(name)
		dropped := []bool{
			ix != nil && ix.Unique && d.dropIndex(name),
			remove(&d.def.ForeignKeys, name, foreignKeyName),
			remove(&d.def.Checks, name, checkConstraintName),
		}
		if first := slices.Index(dropped, true); first < 0 {
			return sqlerr.ConstraintMissing.New(name)
		} else if slices.Contains(dropped[first+1:], true) {
			return sqlerr.AmbiguousConstraint.New(name, "DROP")
		}
	}
	return nil
}
