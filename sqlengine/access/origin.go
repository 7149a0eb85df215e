package access

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
)

// NewOrigin records the setting in which a view or stored program is defined.
// A nil definer is the session's account; another must pass CheckDefiner.
func NewOrigin(ctx *sql.Context, definer *catalog.Account) (catalog.Origin, error) {
	s := session.Of(ctx)
	if definer == nil {
		definer = new(s.Authority.Account())
	}
	return catalog.Origin{
		Definer: *definer, SQLMode: s.Settings.SQLMode.String(), ClientCharset: s.Settings.ClientCharset.Name(),
		Collation: s.Settings.Collation, Created: s.Now,
	}, CheckDefiner(ctx, *definer)
}
