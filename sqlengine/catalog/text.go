package catalog

import (
	"fmt"
	"strings"

	"github.com/percodb/percodb/sqlengine/syntax"
)

// Quoted returns the account as it stands in a DEFINER clause.
func (a Account) Quoted() string { return syntax.Quote(a.User) + "@" + syntax.Quote(a.Host) }

// Now returns CURRENT_TIMESTAMP with the precision of the type.
func (s TypeSpec) Now() string {
	if s.Length == 0 {
		return "CURRENT_TIMESTAMP"
	}
	return fmt.Sprintf("CURRENT_TIMESTAMP(%d)", s.Length)
}

// Definition returns the foreign key as SHOW CREATE TABLE prints it for a table in db.
func (fk *ForeignKey) Definition(db string) string {
	parent := syntax.Quote(fk.ParentTable)
	if fk.ParentDatabase != db {
		parent = syntax.Quote(fk.ParentDatabase) + "." + parent
	}
	names := func(columns []string) string { return strings.Join(mapEach(columns, syntax.Quote), ", ") }
	text := fmt.Sprintf("CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s)", syntax.Quote(fk.Name), names(fk.Columns), parent, names(fk.ParentColumns))
	if fk.OnDelete != NoAction {
		text += " ON DELETE " + fk.OnDelete.String()
	}
	if fk.OnUpdate != NoAction {
		text += " ON UPDATE " + fk.OnUpdate.String()
	}
	return text
}
