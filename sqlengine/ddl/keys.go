package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

func hasColumn(ix *catalog.Index, column int) bool {
	return slices.ContainsFunc(ix.Parts, func(p catalog.Part) bool { return p.Column == column })
}

// leadsWith reports whether ix can find rows by these whole columns.
func leadsWith(ix *catalog.Index, columns []int) bool {
	return ix.Kind == catalog.Ordered && len(ix.Parts) >= len(columns) &&
		slices.EqualFunc(ix.Parts[:len(columns)], columns, func(p catalog.Part, c int) bool { return p.Column == c && p.Prefix == 0 })
}

func columnsOf(ix *catalog.Index) []int {
	columns := make([]int, len(ix.Parts))
	for i, part := range ix.Parts {
		columns[i] = part.Column
	}
	return columns
}

// editIndexes renames indexes and sets their visibility.
func (d *draft) editIndexes() error {
	before := slices.Clone(d.def.Indexes)
	names := make([]string, len(before))
	for _, r := range d.change.indexRenames {
		i := named(before, r.from, indexName)
		if i < 0 || names[i] != "" {
			return sqlerr.IndexMissing.New(r.from, d.def.Name)
		}
		names[i] = r.to
	}
	for _, t := range d.change.indexVisibility {
		ix := d.def.Index(t.name)
		if ix == nil {
			return sqlerr.IndexMissing.New(t.name, d.def.Name)
		}
		ix.Invisible = !t.on
	}
	for i, name := range names {
		if name != "" {
			before[i].Name, before[i].Implicit = name, false
		}
	}
	return nil
}

// remapKeys points the existing indexes at the columns' new positions. An index
// loses the parts whose columns are dropped, and goes with the last of them.
func (d *draft) remapKeys() {
	for _, ix := range d.def.AllIndexes() {
		var parts []catalog.Part
		for _, part := range ix.Parts {
			column := d.continued[part.Column]
			if column == nil {
				continue
			}
			part.Column = slices.Index(d.def.Columns, column)
			if spec := column.Declared; !spec.IsString() || spec.Family() == catalog.CharFamily && part.Prefix >= spec.Length {
				part.Prefix = 0
			}
			parts = append(parts, part)
		}
		ix.Parts = parts
	}
	d.def.Indexes = slices.DeleteFunc(d.def.Indexes, func(ix *catalog.Index) bool { return len(ix.Parts) == 0 })
}

func (d *draft) addKeys() error {
	specs := slices.Clone(d.change.keys)
	functional := func(key keySpec) bool {
		return slices.ContainsFunc(key.parts, func(p partSpec) bool { return p.expression != nil })
	}
	slices.SortStableFunc(specs, func(a, b keySpec) int { return compareBools(functional(a), functional(b)) })
	for _, spec := range specs {
		ix := new(spec.Index)
		for _, part := range spec.parts {
			if err := d.addPart(ix, part); err != nil {
				return err
			}
		}
		switch {
		case !spec.primary:
			d.def.Indexes = append(d.def.Indexes, ix)
		case len(d.def.Primary.Parts) > 0:
			return sqlerr.MultiplePrimaryKeys.New()
		case functional(spec):
			return sqlerr.FunctionalPrimaryKey.New()
		default:
			ix.Name, d.def.Primary = primaryName, ix
		}
	}
	for _, part := range d.def.Primary.Parts {
		column := d.def.Columns[part.Column]
		for _, spec := range d.change.columns {
			if spec.name == column.Name && (spec.null || spec.initial.isNull()) {
				return sqlerr.NullInPrimaryKey.New()
			}
		}
		column.Nullable = false
	}
	d.dropRedundantKeys()
	d.nameKeys()
	slices.SortStableFunc(d.def.Indexes, func(a, b *catalog.Index) int { return cmp.Compare(d.rank(a), d.rank(b)) })
	return nil
}

func (d *draft) addPart(ix *catalog.Index, spec partSpec) error {
	part := catalog.Part{Column: d.def.ColumnIndex(spec.column), Prefix: spec.prefix, Descending: spec.descending}
	if spec.expression != nil {
		column, err := d.hiddenColumn(spec.expression)
		if err != nil {
			return err
		}
		part.Column, d.def.Columns = len(d.def.Columns), append(d.def.Columns, column)
	} else if part.Column < 0 {
		return sqlerr.KeyColumnMissing.New(spec.column)
	} else if hasColumn(ix, part.Column) {
		return sqlerr.DuplicateColumn.New(spec.column)
	}
	switch declared := d.def.Columns[part.Column].Declared; {
	case part.Prefix == 0:
	case ix.Kind == catalog.Fulltext, declared.Family() == catalog.CharFamily && part.Prefix == declared.Length:
		part.Prefix = 0
	case !declared.IsString(), declared.Family() == catalog.CharFamily && part.Prefix > declared.Length:
		return sqlerr.WrongPrefix.New()
	}
	ix.Parts = append(ix.Parts, part)
	return nil
}

// hiddenColumn makes the column that backs a functional key part.
func (d *draft) hiddenColumn(e *expression) (*catalog.Column, error) {
	if e.isColumn {
		return nil, sqlerr.FunctionalOnColumn.New()
	}
	for _, name := range e.columns {
		if d.def.ColumnIndex(name) < 0 {
			return nil, sqlerr.BadField.New(name, "functional index")
		}
	}
	if e.subquery || e.variable {
		return nil, sqlerr.FunctionalDisallowed.New("functional_index")
	}
	typ, err := d.typeOf(e)
	if err != nil {
		return nil, err
	}
	column := &catalog.Column{Nullable: true, Generated: e.text, Virtual: true, Hidden: true, Invisible: true}
	column.Name = unusedName("!hidden", func(name string) bool { return d.def.ColumnIndex(name) >= 0 })
	switch spec := catalog.SpecOf(typ); {
	case spec.Family() == catalog.TextFamily:
		return nil, sqlerr.FunctionalOnBlob.New()
	case spec.IsLarge():
		return nil, sqlerr.FunctionalOnJSON.New()
	default:
		return column, d.setType(column, spec)
	}
}

// dropRedundantKeys drops each index that was made for a foreign key which
// another index serves. Of two such indexes that are alike, the later stays.
func (d *draft) dropRedundantKeys() {
	for _, ix := range slices.Clone(d.def.Indexes) {
		serves := func(other *catalog.Index) bool {
			// As in MySQL, a descending index does not take its place, and so can be dropped again.
			return other != ix && leadsWith(other, columnsOf(ix)) &&
				!slices.ContainsFunc(other.Parts[:len(ix.Parts)], func(p catalog.Part) bool { return p.Descending })
		}
		if ix.Implicit && slices.ContainsFunc(d.def.AllIndexes(), serves) {
			d.def.Indexes = slices.DeleteFunc(d.def.Indexes, func(other *catalog.Index) bool { return other == ix })
		}
	}
}

func (d *draft) nameKeys() {
	taken := func(name string) bool { return strings.EqualFold(name, primaryName) || d.def.Index(name) != nil }
	for _, ix := range d.def.Indexes {
		if ix.Name != "" {
			continue
		}
		if first := d.def.Columns[ix.Parts[0].Column]; first.Hidden {
			ix.Name = unusedName("functional_index", taken)
		} else {
			ix.Name = unusedName(first.Name, taken)
		}
	}
}

// unusedName returns base, or else the first of base_2, base_3... that is not taken.
func unusedName(base string, taken func(string) bool) string {
	name := base
	for n := 2; taken(name); n++ {
		name = fmt.Sprintf("%.*s_%d", maxNameLength-4, base, n)
	}
	return name
}

// rank orders indexes as MySQL does. The order decides which duplicate is reported.
func (d *draft) rank(ix *catalog.Index) int {
	const prefixed, nullable, plain, fulltext = 1, 2, 4, 5
	if ix.Kind == catalog.Fulltext {
		return fulltext
	} else if !ix.Unique {
		return plain
	}
	rank := 0
	for _, part := range ix.Parts {
		if part.Prefix > 0 {
			rank |= prefixed
		}
		if d.def.Columns[part.Column].Nullable {
			rank |= nullable
		}
	}
	return rank
}

func (d *draft) checkKeys() error {
	if len(d.def.Indexes)+min(len(d.def.Primary.Parts), 1) > maxKeys {
		return sqlerr.TooManyKeys.New(maxKeys)
	}
	if d.def.Primary.Invisible {
		return sqlerr.InvisiblePrimaryKey.New()
	}
	for i, ix := range d.def.Indexes {
		if strings.EqualFold(ix.Name, primaryName) {
			return sqlerr.WrongIndexName.New(ix.Name)
		}
		if named(d.def.Indexes, ix.Name, indexName) != i {
			return sqlerr.DuplicateKeyName.New(ix.Name)
		}
	}
	for _, ix := range d.def.AllIndexes() {
		if err := d.checkKey(ix); err != nil {
			return err
		}
	}
	automatic := false
	for i, column := range d.def.Columns {
		leads := func(ix *catalog.Index) bool { return leadsWith(ix, []int{i}) }
		if column.AutoIncrement && (automatic || !slices.ContainsFunc(d.def.AllIndexes(), leads)) {
			return sqlerr.WrongAutoKey.New()
		}
		automatic = automatic || column.AutoIncrement
	}
	return nil
}

func (d *draft) checkKey(ix *catalog.Index) error {
	switch {
	case ix.Kind == catalog.Spatial && len(ix.Parts) > 1:
		return sqlerr.TooManyKeyParts.New(1)
	case len(ix.Parts) > maxKeyParts:
		return sqlerr.TooManyKeyParts.New(maxKeyParts)
	case utf8.RuneCountInString(ix.Comment) > maxComment:
		return sqlerr.IndexCommentTooLong.New(ix.Name, maxComment)
	}
	size := 0
	for _, part := range ix.Parts {
		column := d.def.Columns[part.Column]
		if err := d.checkPart(ix, part, column); err != nil {
			return err
		}
		if part.Prefix > 0 {
			size += part.Prefix * int(column.Declared.Collation.CharacterSet().MaxLength())
		} else {
			size += column.Declared.Size()
		}
	}
	if ix.Kind == catalog.Ordered && size > maxKeyBytes {
		return sqlerr.KeyTooLong.New(maxKeyBytes)
	}
	return nil
}

func (d *draft) checkPart(ix *catalog.Index, part catalog.Part, column *catalog.Column) error {
	spec := column.Declared
	if spec.Family() == catalog.GeometryFamily && !ix.Unique && len(ix.Parts) == 1 && ix.Kind == catalog.Ordered {
		ix.Kind = catalog.Spatial
	}
	switch first := d.def.Columns[ix.Parts[0].Column].Declared; {
	case spec.Family() == catalog.JSONFamily:
		return sqlerr.JSONKey.New(column.Name)
	case ix.Kind != catalog.Ordered && part.Descending:
		return sqlerr.WrongUsage.New("spatial/fulltext/hash index", "explicit index order")
	case ix.Kind == catalog.Fulltext && (!spec.IsString() || !spec.HasCharset() || column.Virtual || spec.Collation != first.Collation):
		return sqlerr.WrongFulltextColumn.New(column.Name)
	case ix.Kind == catalog.Spatial && spec.Family() != catalog.GeometryFamily:
		return sqlerr.SpatialNeedsGeometry.New()
	case ix.Kind == catalog.Spatial && column.Nullable:
		return sqlerr.NullInSpatialKey.New()
	case ix.Kind != catalog.Ordered:
	case spec.IsLarge() && part.Prefix == 0:
		return sqlerr.BlobKeyNeedsLength.New(column.Name)
	case spec.Size() == 0:
		return sqlerr.CannotIndexColumn.New(column.Name)
	case ix == d.def.Primary && column.Virtual:
		return sqlerr.NotForGenerated.New("Defining a virtual generated column as primary key")
	}
	return nil
}
