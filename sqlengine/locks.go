package sqlengine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

func recognizeLocks(c *syntax.Cursor) (session.Handler, bool) {
	switch {
	case c.At("LOCK", "TABLES"), c.At("LOCK", "TABLE"):
		return parsed(session.Control, c, parseLockTables)
	case c.At("UNLOCK", "TABLES"), c.At("UNLOCK", "TABLE"):
		return parsed(session.TransactionControl, c, parseUnlockTables)
	case flushesWithLock(*c):
		return parsed(session.Control, c, parseFlushWithLock)
	}
	return session.Handler{}, false
}

type tableLock struct {
	syntax.ObjectName
	alias string
	write bool
}

func parseLockTables(r *syntax.Reader) action {
	r.Need("LOCK")
	r.Next()
	var locks []tableLock
	r.List(func() {
		name := r.NeedObject()
		r.Accept("AS")
		alias := name.Name
		if r.Peek().IsName() {
			alias = r.NeedName()
		}
		r.Accept("LOW_PRIORITY")
		locks = append(locks, tableLock{name, alias, r.NeedAny("READ", "WRITE") == "WRITE"})
		r.Accept("LOCAL")
	})
	return takeTableLocks(locks)
}

func takeTableLocks(locks []tableLock) action {
	return outsideFunctions(func(ctx *sql.Context, s *session.Session) error {
		wanted, err := resolveTableLocks(s, locks)
		if err == nil {
			err = commit(ctx, s)
		}
		if err != nil {
			return err
		}
		s.UnlockTables()
		if err := lockTables(ctx, s, wanted); err != nil {
			return err
		}
		for _, lock := range locks {
			s.LockedNames = append(s.LockedNames, session.TableUse{Database: cmp.Or(lock.Database, s.Database), Name: lock.Name, Alias: lock.alias})
		}
		return nil
	})
}

// resolveTableLocks returns the guard keys to lock, and whether each is for writing.
func resolveTableLocks(s *session.Session, locks []tableLock) (map[string]bool, error) {
	wanted := map[string]bool{}
	for _, lock := range locks {
		db, err := s.Qualify(lock.Database)
		if err != nil {
			return nil, err
		}
		if def, ok := s.Table(db, lock.Name); ok && def.Temporary {
			continue
		}
		if err := s.Authority.Require(sql.PrivilegeType_LockTables, db, "", ""); err != nil {
			return nil, err
		}
		if err := s.Authority.Require(sql.PrivilegeType_Select, db, lock.Name, ""); err != nil {
			return nil, err
		}
		if !s.Catalog.HasRelation(db, lock.Name) {
			return nil, sqlerr.NoSuchTable.New(db, lock.Name)
		}
		if lock.write && s.ReadLocked != nil {
			return nil, sqlerr.ConflictingReadLock.New()
		}
		key := string(catalog.GuardKey(db, lock.Name))
		wanted[key] = wanted[key] || lock.write
	}
	return wanted, nil
}

// lockTables takes its locks in key order, so that two such statements cannot deadlock.
func lockTables(ctx *sql.Context, s *session.Session, wanted map[string]bool) error {
	s.LockedTables = map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if err := s.LockTable(ctx, key, wanted[key]); err != nil {
			s.UnlockTables()
			return err
		}
	}
	return nil
}

func parseUnlockTables(r *syntax.Reader) action {
	r.Need("UNLOCK")
	r.Next()
	return outsideFunctions(func(ctx *sql.Context, s *session.Session) error {
		defer s.EndReadLock()
		if s.LockedTables == nil {
			return nil
		}
		defer s.UnlockTables()
		return commit(ctx, s)
	})
}

const (
	namedLockSpace    = "n"
	maxLockNameLength = 64
	// longestLockWait keeps a timeout within time.Duration.
	longestLockWait = 1e9
)

// namedLockFunctions are GET_LOCK and its kin.
var namedLockFunctions = map[string]session.Function{
	"get_lock":          withLockKey(2, getLock),
	"release_lock":      withLockKey(1, releaseLock),
	"is_used_lock":      withLockKey(1, lockHolder),
	"is_free_lock":      withLockKey(1, isFreeLock),
	"release_all_locks": {Type: types.Int64, Call: releaseAllLocks},
}

func withLockKey(arity int, call func(ctx *sql.Context, key string, args []*string) (any, error)) session.Function {
	return session.Function{MinArgs: arity, MaxArgs: arity, Type: types.Int64, Call: func(ctx *sql.Context, args []*string) (any, error) {
		name := args[0]
		if name == nil {
			return nil, sqlerr.WrongLockName.New("NULL")
		}
		if *name == "" || utf8.RuneCountInString(*name) > maxLockNameLength {
			return nil, sqlerr.WrongLockName.New(*name)
		}
		return call(ctx, namedLockSpace+strings.ToLower(*name), args[1:])
	}}
}

func getLock(ctx *sql.Context, key string, args []*string) (any, error) {
	s := session.Of(ctx)
	var seconds float64
	if args[0] != nil {
		seconds, _ = strconv.ParseFloat(*args[0], 64)
	}
	if s.NamedLocks[key] == 0 {
		wait := time.Duration(max(-1, min(seconds, longestLockWait)) * float64(time.Second))
		switch err := s.Owner.Lock(ctx, []byte(key), txn.Exclusive, wait); {
		case errors.Is(err, txn.ErrLockTimeout), errors.Is(err, txn.ErrLocked):
			return int64(0), nil
		case errors.Is(err, txn.ErrDeadlock):
			return nil, sqlerr.NamedLockDeadlock.New()
		case err != nil:
			return nil, err
		}
	}
	if s.NamedLocks == nil {
		s.NamedLocks = map[string]int{}
	}
	s.NamedLocks[key]++
	return int64(1), nil
}

func releaseLock(ctx *sql.Context, key string, _ []*string) (any, error) {
	s := session.Of(ctx)
	if s.NamedLocks[key] == 0 {
		if holder, err := lockHolder(ctx, key, nil); holder == nil {
			return nil, err
		}
		return int64(0), nil
	}
	if s.NamedLocks[key]--; s.NamedLocks[key] == 0 {
		delete(s.NamedLocks, key)
		s.Owner.Unlock([]byte(key))
	}
	return int64(1), nil
}

func lockHolder(ctx *sql.Context, key string, _ []*string) (any, error) {
	connection, held, err := session.Of(ctx).Services.DB.Holder(ctx, []byte(key))
	if !held {
		return nil, err
	}
	return int64(connection), nil
}

func isFreeLock(ctx *sql.Context, key string, _ []*string) (any, error) {
	holder, err := lockHolder(ctx, key, nil)
	if holder == nil {
		return int64(1), err
	}
	return int64(0), nil
}

func releaseAllLocks(ctx *sql.Context, _ []*string) (any, error) {
	s, released := session.Of(ctx), 0
	for key, count := range s.NamedLocks {
		s.Owner.Unlock([]byte(key))
		released += count
	}
	s.NamedLocks = nil
	return int64(released), nil
}
