package show

import (
	"fmt"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value/collation"
)

// engineName is the engine that every table reports. Tools take it to mean
// transactions, row locks and foreign keys.
const engineName = "InnoDB"

// when returns text if a condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// createTable prints a definition as MySQL does. Next is the next
// AUTO_INCREMENT value, and zone is where TIMESTAMP defaults are shown.
func createTable(t *catalog.Table, next uint64, zone *time.Location) string {
	var lines []string
	for _, column := range t.Columns {
		if !column.Hidden {
			lines = append(lines, columnDefinition(t, column, zone))
		}
	}
	for _, ix := range t.AllIndexes() {
		if len(ix.Parts) > 0 {
			lines = append(lines, indexDefinition(t, ix))
		}
	}
	for _, fk := range t.ForeignKeys {
		lines = append(lines, fk.Definition(t.Database))
	}
	for _, check := range t.Checks {
		lines = append(lines, "CONSTRAINT "+syntax.Quote(check.Name)+" CHECK ("+check.Expression+")"+when(!check.Enforced, " /*!80016 NOT ENFORCED */"))
	}
	return "CREATE " + when(t.Temporary, "TEMPORARY ") + "TABLE " + syntax.Quote(t.Name) + " (\n  " + strings.Join(lines, ",\n  ") + "\n) ENGINE=" + engineName +
		when(next > 1, fmt.Sprint(" AUTO_INCREMENT=", next)) +
		" DEFAULT CHARSET=" + t.Collation.CharacterSet().Name() + when(namesCollation(t.Collation), " COLLATE="+t.Collation.Name()) +
		when(t.Comment != "", " COMMENT="+syntax.QuoteString(t.Comment))
}

// namesCollation reports whether a definition names this collation after its
// character set. The default of utf8mb4 is named, because it has changed.
func namesCollation(c sql.CollationID) bool {
	return c == collation.Default || c != c.CharacterSet().DefaultCollation()
}

func columnDefinition(t *catalog.Table, c *catalog.Column, zone *time.Location) string {
	spec := c.Declared
	text := syntax.Quote(c.Name) + " " + spec.String()
	if spec.HasCharset() {
		own := spec.OwnCollation || spec.Collation != t.Collation
		text += when(own, " CHARACTER SET "+spec.Collation.CharacterSet().Name())
		text += when(own || spec.Collation != spec.Collation.CharacterSet().DefaultCollation(), " COLLATE "+spec.Collation.Name())
	}
	if c.Generated != "" {
		text += " GENERATED ALWAYS AS (" + c.Generated + ") " + storage(c)
	}
	text += when(!c.Nullable, " NOT NULL") + when(c.Nullable && spec.Name == "timestamp", " NULL")
	if spec.SRID != nil {
		text += fmt.Sprintf(" /*!80003 SRID %d */", *spec.SRID)
	}
	switch {
	case c.DefaultKind == catalog.ExpressionDefault:
		text += " DEFAULT (" + c.Default + ")"
	case c.DefaultKind != catalog.NoDefault:
		text += " DEFAULT " + shownDefault(c, zone)
	case c.Nullable && c.Generated == "" && !c.AutoIncrement && spec.Family() != catalog.TextFamily:
		text += " DEFAULT NULL"
	}
	return text + when(c.OnUpdateNow, " ON UPDATE "+spec.Now()) + when(c.AutoIncrement, " AUTO_INCREMENT") +
		when(c.Invisible, " /*!80023 INVISIBLE */") + when(c.Comment != "", " COMMENT "+syntax.QuoteString(c.Comment))
}

func storage(c *catalog.Column) string {
	if c.Virtual {
		return "VIRTUAL"
	}
	return "STORED"
}

// shownDefault returns a default as SQL, with a TIMESTAMP in the given zone.
func shownDefault(c *catalog.Column, zone *time.Location) string {
	const end = len("'" + time.DateTime)
	if c.DefaultKind != catalog.LiteralDefault || c.Declared.Name != "timestamp" {
		return c.Default
	}
	instant, err := time.Parse(time.DateTime, c.Default[1:end])
	if err != nil {
		return c.Default // The zero date is the same everywhere.
	}
	return "'" + instant.In(zone).Format(time.DateTime) + c.Default[end:]
}

func indexDefinition(t *catalog.Table, ix *catalog.Index) string {
	head := "KEY " + syntax.Quote(ix.Name)
	switch {
	case ix == t.Primary:
		head = "PRIMARY KEY"
	case ix.Unique:
		head = "UNIQUE " + head
	case ix.Kind != catalog.Ordered:
		head = indexTypes[ix.Kind] + " " + head
	}
	parts := make([]string, len(ix.Parts))
	for i, part := range ix.Parts {
		if column := t.Columns[part.Column]; column.Hidden {
			parts[i] = "(" + column.Generated + ")"
		} else {
			parts[i] = syntax.Quote(column.Name)
		}
		parts[i] += when(part.Prefix > 0, fmt.Sprintf("(%d)", part.Prefix)) + when(part.Descending, " DESC")
	}
	return head + " (" + strings.Join(parts, ",") + ")" + when(ix.Using != "", " USING "+ix.Using) +
		when(ix.Comment != "", " COMMENT "+syntax.QuoteString(ix.Comment)) + when(ix.Invisible, " /*!80000 INVISIBLE */")
}

var indexTypes = [...]string{catalog.Ordered: "BTREE", catalog.Fulltext: "FULLTEXT", catalog.Spatial: "SPATIAL"}
