package show

import (
	"cmp"
	"slices"
	"strings"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// perViewUse makes a system table's rows from the objects that each readable view names.
// Used returns those among the view's tokens that the session may see.
func perViewUse(used func(v *viewer, text syntax.Spelled) []syntax.ObjectName) func(*viewer) error {
	return func(v *viewer) error {
		v.database, v.table = "", "" // A filter may be about either end of a use.
		for _, view := range v.views() {
			if !v.mayReadView(view) {
				continue
			}
			names := used(v, syntax.Spell(v.qualifiedQuery(view), syntax.Mode{}))
			slices.SortFunc(names, func(a, b syntax.ObjectName) int {
				return cmp.Or(strings.Compare(a.Database, b.Database), strings.Compare(a.Name, b.Name))
			})
			for _, name := range slices.Compact(names) {
				v.add(catalogName, view.Database, view.Name, catalogName, name.Database, name.Name)
			}
		}
		return nil
	}
}

func nameAt(text syntax.Spelled, i int) syntax.ObjectName {
	return syntax.ObjectName{Database: text.At(i).Value(syntax.Mode{}), Name: text.At(i + 2).Value(syntax.Mode{})}
}

var viewTableUsageTable = define("VIEW_TABLE_USAGE", "VIEW_CATALOG VIEW_SCHEMA:name VIEW_NAME:name TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name",
	perViewUse(func(v *viewer, text syntax.Spelled) (names []syntax.ObjectName) {
		for _, i := range text.Tables() {
			if name := nameAt(text, i); v.sees(name.Database, name.Name) {
				names = append(names, name)
			}
		}
		return names
	}))

var viewRoutineUsageTable = define("VIEW_ROUTINE_USAGE", "TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name SPECIFIC_CATALOG SPECIFIC_SCHEMA:name SPECIFIC_NAME",
	perViewUse(func(v *viewer, text syntax.Spelled) (names []syntax.ObjectName) {
		for i := range text {
			if !text.At(i+1).Is(".") || !text.At(i+3).Is("(") {
				continue
			}
			name := nameAt(text, i)
			if r, ok := v.session.Catalog.Routine(catalog.Function, name.Database, name.Name); ok && v.seesRoutine(r) {
				names = append(names, syntax.ObjectName{Database: r.Database, Name: r.Name})
			}
		}
		return names
	}))
