package bind

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// require checks a privilege on a column, or with no name on the whole table.
func (t *namedTable) require(privilege sql.PrivilegeType, column string) error {
	if t.reader == nil {
		return nil
	}
	return t.reader.Require(privilege, t.database, t.name, column)
}

// admit checks that the table may be named at all: that some of it may be read,
// or, in the FROM clause of a change, changed. Without that, even whether it or
// a column of it exists is not to be learnt.
func (t *namedTable) admit(at position) error {
	needed := sql.PrivilegeType_Select
	if at.changes != nil {
		needed = *at.changes
	}
	denial := t.require(needed, session.AnyColumn)
	if denial != nil && at.changes != nil && t.require(sql.PrivilegeType_Select, session.AnyColumn) == nil {
		return nil
	}
	return denial
}

// starDenied returns the error for a * that includes a column that may not be read.
func (t *namedTable) starDenied() error { return t.require(sql.PrivilegeType_Select, "") }

// requireLock checks that the reader could change what it locks exclusively.
func (t *namedTable) requireLock(lock *Lock) error {
	if lock.Shared || t.reader == nil {
		return nil
	}
	for _, privilege := range []sql.PrivilegeType{sql.PrivilegeType_Update, sql.PrivilegeType_Delete, sql.PrivilegeType_LockTables} {
		if t.require(privilege, session.AnyColumn) == nil {
			return nil
		}
	}
	account := t.reader.Account()
	return sqlerr.TableAccessDenied.New("SELECT with locking clause", account.User, account.Host, t.name)
}
