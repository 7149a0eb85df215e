package session

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/txn"
)

type relationName struct{ database, name string }

// Table finds a table. A temporary one hides any other of its name.
func (s *Session) Table(db, name string) (*catalog.Table, bool) {
	if def, ok := s.temporaries[relationName{db, name}]; ok {
		return def, true
	}
	return s.Catalog.Table(db, name)
}

// SystemTable finds a computed table. As in MySQL, case does not matter in information_schema.
func (s *Services) SystemTable(db, name string) (*SystemTable, bool) {
	anyCase := strings.EqualFold(db, "information_schema")
	for _, t := range s.SystemTables {
		if t.Database == db && t.Name == name || anyCase && strings.EqualFold(t.Database, db) && strings.EqualFold(t.Name, name) {
			return t, true
		}
	}
	return nil, false
}

// IsSystemDatabase reports whether db holds system tables.
func (s *Services) IsSystemDatabase(db string) bool {
	return slices.ContainsFunc(s.SystemTables, func(t *SystemTable) bool { return t.Database == db })
}

// Qualify returns db, or the current database if db is empty.
func (s *Session) Qualify(db string) (string, error) {
	switch {
	case db != "":
		return db, nil
	case s.Database == "":
		return "", sqlerr.NoDatabase.New()
	}
	return s.Database, nil
}

// SetTemporary defines a temporary table, or with a nil definition forgets it.
func (s *Session) SetTemporary(db, name string, def *catalog.Table) {
	if s.temporaries == nil {
		s.temporaries = map[relationName]*catalog.Table{}
	}
	if def == nil {
		delete(s.temporaries, relationName{db, name})
	} else {
		s.temporaries[relationName{db, name}] = def
	}
	s.temporaryVersion = 0
	if len(s.temporaries) > 0 {
		s.temporaryVersion = s.Services.temporaryVersions.Add(1)
	}
}

// Temporaries lists the session's temporary tables.
func (s *Session) Temporaries() []*catalog.Table { return slices.Collect(maps.Values(s.temporaries)) }

// GuardTable keeps a table's definition as it is until the transaction ends. It comes
// before any of the table's rows is locked, and checks that the session may write them.
func (s *Session) GuardTable(ctx *sql.Context, def *catalog.Table, write bool) error {
	if def.Temporary {
		return nil
	}
	if write && s.ReadOnly {
		return sqlerr.ReadOnlyTransaction.New()
	} else if write {
		if err := s.RequireWritableServer(); err != nil {
			return err
		}
	}
	key := table.LayoutOf(def).GuardKey
	if writable, locked := s.LockedTables[string(key)]; locked && write && !writable {
		return sqlerr.TableLockedForRead.New(def.Name)
	}
	return s.Txn.Guard(ctx, key, txn.Shared)
}

// RequireWritableServer refuses a write under the session's own read lock, read_only or super_read_only.
// Triggers and events go on.
func (s *Session) RequireWritableServer() error {
	switch global := &s.Services.Globals.current.Load().settings; {
	case s.ReadLocked != nil:
		return sqlerr.ConflictingReadLock.New()
	case s.Background:
	case global.SuperReadOnly:
		return sqlerr.OptionPreventsStatement.New("--super-read-only")
	case global.ReadOnlyServer && s.Authority.RequireDynamic("CONNECTION_ADMIN") != nil:
		return sqlerr.OptionPreventsStatement.New("--read-only")
	}
	return nil
}

// AwaitTables waits until no other session holds any of the tables by LOCK TABLES ... WRITE.
func (s *Session) AwaitTables(ctx *sql.Context, defs []*catalog.Table) error {
	for _, def := range defs {
		key := table.LayoutOf(def).GuardKey
		if !s.Services.DB.Reserved(key) || s.LockedTables[string(key)] || def.Temporary {
			continue
		}
		if err := s.Txn.Guard(ctx, key, txn.Shared); err != nil {
			return err
		}
		// A transaction that has read something else since changed keeps its snapshot.
		if err := s.Txn.Refresh(ctx); err != nil && !errors.Is(err, txn.ErrConflict) {
			return err
		}
		// The statement must be compiled again now, before it has sent a row.
		if now, err := s.Services.Catalogs.At(ctx, s.Txn.View()); err != nil {
			return err
		} else if now != s.Catalog {
			return txn.ErrStale
		}
	}
	return nil
}

// LockTable takes one of the locks of LOCK TABLES, on a table's guard key.
func (s *Session) LockTable(ctx *sql.Context, key string, write bool) (err error) {
	timeout := s.Settings.MetadataLockTimeout
	if !write {
		err = s.Owner.Lock(ctx, []byte(key), txn.Frozen, timeout)
	} else if err = s.Owner.Lock(ctx, catalog.DefinitionsGuardKey, txn.Shared, timeout); err == nil {
		// The holder may run DDL, which would deadlock with a waiting FLUSH TABLES WITH READ LOCK.
		s.LockedTables[string(catalog.DefinitionsGuardKey)] = true
		err = s.Owner.Reserve(ctx, []byte(key), timeout)
	}
	if err == nil {
		s.LockedTables[key] = write
	}
	return err
}

// TableUse is a table or view, and the name that a statement gives it.
type TableUse struct{ Database, Name, Alias string }

// RequireLocked refuses a table that LOCK TABLES left out. What views, triggers and functions use comes with them.
func (s *Session) RequireLocked(uses ...TableUse) error {
	if s.LockedNames == nil || s.Inside > 1 {
		return nil
	}
	for _, use := range uses {
		if _, temporary := s.temporaries[relationName{use.Database, use.Name}]; !temporary && !slices.Contains(s.LockedNames, use) {
			return sqlerr.TableNotLocked.New(use.Alias)
		}
	}
	return nil
}

// FollowRename lets a table under LOCK TABLES be used by its new name.
func (s *Session) FollowRename(from, to syntax.ObjectName) {
	if slices.ContainsFunc(s.LockedNames, func(use TableUse) bool { return use.Database == from.Database && use.Name == from.Name }) {
		s.LockedNames = append(s.LockedNames, TableUse{to.Database, to.Name, to.Name})
	}
}

// UnlockTables ends LOCK TABLES.
func (s *Session) UnlockTables() {
	for key := range s.LockedTables {
		if !s.ReadLocked[key] {
			s.Owner.Unlock([]byte(key))
		}
	}
	s.LockedTables, s.LockedNames = nil, nil
}

// ReadLock takes one of the locks of FLUSH TABLES WITH READ LOCK, which outlast BEGIN and LOCK TABLES.
func (s *Session) ReadLock(ctx *sql.Context, key []byte) error {
	if s.ReadLocked == nil {
		s.ReadLocked = map[string]bool{}
	}
	s.ReadLocked[string(key)] = true
	return s.Owner.Lock(ctx, key, txn.Frozen, s.Settings.MetadataLockTimeout)
}

// EndReadLock ends FLUSH TABLES WITH READ LOCK.
func (s *Session) EndReadLock() {
	for key := range s.ReadLocked {
		s.Owner.Unlock([]byte(key))
	}
	s.ReadLocked = nil
}
