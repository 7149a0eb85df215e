package sqlengine

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

func flushesWithLock(c syntax.Cursor) bool {
	if !c.At("FLUSH") {
		return false
	}
	for ; !c.AtEnd(); c.Next() {
		if c.At("WITH", "READ", "LOCK") || c.At("FOR", "EXPORT") {
			return true
		}
	}
	return false
}

func parseFlushWithLock(r *syntax.Reader) action {
	r.Need("FLUSH")
	r.AcceptAny("NO_WRITE_TO_BINLOG", "LOCAL")
	r.NeedAny("TABLES", "TABLE")
	lock := outsideFunctions(lockEverything)
	if !r.Accept("WITH", "READ", "LOCK") {
		var locks []tableLock
		r.List(func() { locks = append(locks, tableLock{ObjectName: r.NeedObject()}) })
		if lock = takeTableLocks(locks); r.At("FOR", "EXPORT") {
			r.Check(sqlerr.Unsupported("FLUSH TABLES FOR EXPORT"))
		}
		r.Need("WITH", "READ", "LOCK")
	}
	return func(ctx *sql.Context, s *session.Session) error {
		if err := s.Authority.Require(sql.PrivilegeType_Reload, "", "", ""); err != nil {
			return err
		}
		if s.LockedTables != nil {
			return sqlerr.LockedTablesInUse.New()
		}
		return lock(ctx, s)
	}
}

// lockEverything stops DDL, which fixes the list of tables, and then the writers of each. So an
// ordinary write takes no lock for its sake.
func lockEverything(ctx *sql.Context, s *session.Session) (err error) {
	if err := commit(ctx, s); err != nil || s.ReadLocked != nil {
		return err
	}
	defer func() {
		if err != nil {
			s.EndReadLock()
		}
	}()
	if err := s.ReadLock(ctx, catalog.DefinitionsGuardKey); err != nil {
		return err
	}
	if err := loadNewestCatalog(ctx, s); err != nil {
		return err
	}
	for _, database := range s.Catalog.Databases() {
		for _, def := range s.Catalog.Tables(database.Name) {
			if err := s.ReadLock(ctx, catalog.GuardKey(def.Database, def.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}
