package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// typeColumns are the columns that typeFacts fills.
const typeColumns = `DATA_TYPE CHARACTER_MAXIMUM_LENGTH:int CHARACTER_OCTET_LENGTH:int NUMERIC_PRECISION:int NUMERIC_SCALE:int
	DATETIME_PRECISION:int CHARACTER_SET_NAME COLLATION_NAME `

var columnsTable = define("COLUMNS", `TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name COLUMN_NAME ORDINAL_POSITION:int
	COLUMN_DEFAULT:text IS_NULLABLE `+typeColumns+`COLUMN_TYPE:text COLUMN_KEY EXTRA PRIVILEGES COLUMN_COMMENT:text
	GENERATION_EXPRESSION:text SRS_ID:int`, func(v *viewer) error {
	for _, t := range v.tables() {
		v.addColumns(t)
	}
	for _, t := range v.systemTables() {
		v.addColumns(t)
	}
	for _, view := range v.views() {
		t, err := v.asTable(view)
		if err != nil {
			// One broken view does not hide the others, unless it was asked for.
			if err := v.tolerate(err); err != nil {
				return err
			}
			continue
		}
		v.addColumns(t)
	}
	return nil
})

func (v *viewer) addColumns(t *catalog.Table) {
	for i, c := range t.Columns {
		privileges := v.columnPrivileges(t, c)
		if c.Hidden || privileges == "" {
			continue
		}
		v.add(slices.Concat(
			[]any{catalogName, t.Database, t.Name, c.Name, i + 1, v.plainDefault(c), yesNo(c.Nullable)},
			typeFacts(c.Declared),
			[]any{columnKey(t, i), extra(c), privileges, c.Comment, escapeQuotes(c.Generated), srid(c)},
		)...)
	}
}

var geometryColumnsTable = define("ST_GEOMETRY_COLUMNS", "TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name COLUMN_NAME SRS_NAME SRS_ID:int GEOMETRY_TYPE_NAME",
	perTable(func(v *viewer, t *catalog.Table) {
		for _, c := range t.Columns {
			if value.ClassOf(c.Type) == value.Geometry && !c.Hidden && v.columnPrivileges(t, c) != "" {
				v.add(catalogName, t.Database, t.Name, c.Name, nil, srid(c), c.Declared.Name)
			}
		}
	}))

func srid(c *catalog.Column) any {
	if c.Declared.SRID == nil {
		return nil
	}
	return int(*c.Declared.SRID)
}

var privilegesOnColumns = []sql.PrivilegeType{
	sql.PrivilegeType_Select, sql.PrivilegeType_Insert, sql.PrivilegeType_Update, sql.PrivilegeType_References,
}

func (v *viewer) columnPrivileges(t *catalog.Table, c *catalog.Column) string {
	if t.Database == informationSchema {
		return "select"
	}
	var held []string
	for _, privilege := range privilegesOnColumns {
		if t.Temporary || v.may(privilege, t.Database, t.Name, c.Name) {
			held = append(held, strings.ToLower(privilege.String()))
		}
	}
	return strings.Join(held, ",")
}

// typeFacts returns the values of typeColumns, and then the type's full text.
func typeFacts(spec catalog.TypeSpec) []any {
	var characters, bytes, precision, scale, fraction, charset, collation any
	switch spec.Family() {
	case catalog.CharFamily:
		characters, bytes = spec.Length, spec.Size()
	case catalog.TextFamily:
		characters, bytes = spec.Size(), spec.Size()
	case catalog.EnumFamily:
		longest := utf8.RuneCountInString(strings.Join(spec.Members, ","))
		if spec.Name == "enum" {
			byLength := func(a, b string) int { return cmp.Compare(utf8.RuneCountInString(a), utf8.RuneCountInString(b)) }
			longest = utf8.RuneCountInString(slices.MaxFunc(spec.Members, byLength))
		}
		characters, bytes = longest, longest*int(spec.Collation.CharacterSet().MaxLength())
	case catalog.IntegerFamily, catalog.DecimalFamily:
		precision, scale = spec.Digits(), spec.Scale
	case catalog.FloatFamily:
		if precision = spec.Digits(); spec.Length > 0 {
			scale = spec.Scale
		}
	case catalog.BitFamily:
		precision = spec.Length
	case catalog.TemporalFamily:
		if spec.Name != "date" && spec.Name != "year" {
			fraction = spec.Length
		}
	}
	if spec.HasCharset() {
		charset, collation = spec.Collation.CharacterSet().Name(), spec.Collation.Name()
	}
	return []any{spec.Name, characters, bytes, precision, scale, fraction, charset, collation, spec.String()}
}

// escapeQuotes spells an expression as MySQL's data dictionary does.
var escapeQuotes = strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace

// plainDefault returns a default as a value rather than as SQL.
func (v *viewer) plainDefault(c *catalog.Column) any {
	text := shownDefault(c, v.session.Settings.Zone)
	switch {
	case c.DefaultKind == catalog.NoDefault:
		return nil
	case c.DefaultKind == catalog.ExpressionDefault:
		return escapeQuotes(text)
	case strings.HasPrefix(text, "0x"):
		for strings.HasSuffix(text, "00") {
			text = text[:len(text)-2]
		}
		return text
	case text[0] != '\'':
		return text
	}
	text = syntax.Token{Kind: syntax.String, Text: text}.Value(syntax.Mode{})
	if c.Declared.IsString() && !c.Declared.HasCharset() && text != "" {
		return fmt.Sprintf("0x%X", strings.TrimRight(text, "\x00"))
	}
	return text
}

func extra(c *catalog.Column) string {
	return strings.TrimSpace(when(c.DefaultKind > catalog.LiteralDefault, " DEFAULT_GENERATED") +
		when(c.OnUpdateNow, " on update "+c.Declared.Now()) + when(c.AutoIncrement, " auto_increment") +
		when(c.Generated != "", " "+storage(c)+" GENERATED") + when(c.Invisible, " INVISIBLE"))
}

// columnKey says how a column is indexed. A table without a primary key shows
// its first unique key of whole NOT NULL columns as one.
func columnKey(t *catalog.Table, column int) string {
	primary := t.Primary
	if len(primary.Parts) == 0 && len(t.Indexes) > 0 && t.Indexes[0].Unique {
		partial := func(p catalog.Part) bool { return p.Prefix > 0 || t.Columns[p.Column].Nullable }
		if !slices.ContainsFunc(t.Indexes[0].Parts, partial) {
			primary = t.Indexes[0]
		}
	}
	if slices.ContainsFunc(primary.Parts, func(p catalog.Part) bool { return p.Column == column }) {
		return "PRI"
	}
	key := ""
	for _, ix := range t.Indexes {
		if ix.Parts[0].Column != column {
			continue
		}
		if ix.Unique && len(ix.Parts) == 1 {
			return "UNI"
		}
		key = "MUL"
	}
	return key
}
