package query

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/session"
)

// IsStoredFunction reports whether a call of name, in db, is of a stored function.
func IsStoredFunction(ctx *sql.Context, db, name string) bool {
	_, stored := session.Of(ctx).Catalog.Routine(catalog.Function, db, name)
	return stored && !corrections.IsFunction(ctx, name)
}
