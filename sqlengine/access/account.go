// Package access keeps accounts, roles and grants, checks logins, and derives
// the authority under which a statement runs.
//
// Invariants:
//   - Each account is one record of the catalog, so changes are transactional
//     and reach every node.
//   - Only salted or one-way hashes of passwords are stored.
//   - No account without a password logs in from beyond loopback.
//   - An authority never changes. New grants make a new one, and so new plans.
package access

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/percodb/percodb/sqlengine/catalog"
)

const section = "accounts"

// account is a user or a role. Its JSON form is the stored format.
type account struct {
	catalog.Account
	Plugin string
	// Hash is the plugin's authentication string, or empty for no password.
	Hash            []byte
	PasswordChanged time.Time
	Locked          bool
	RequireTLS      bool
	MaxConnections  int
	Comment         string
	Grants          []grant
	// Dynamic holds each dynamic privilege, and whether it may be passed on.
	Dynamic      map[string]bool
	Roles        []roleGrant
	DefaultRoles []catalog.Account
}

type level uint8

const (
	globalLevel level = iota
	databaseLevel
	tableLevel
	columnLevel
	procedureLevel
	functionLevel
)

// object is what a grant is on. At databaseLevel, Database is a LIKE pattern.
// Column and routine names are in lower case.
type object struct {
	Level                  level
	Database, Name, Column string
}

func routineObject(kind catalog.RoutineKind, db, name string) object {
	return object{Level: procedureLevel + level(kind), Database: db, Name: strings.ToLower(name)}
}

func (o object) isRoutine() bool { return o.Level >= procedureLevel }

func (o object) routineKind() catalog.RoutineKind {
	return catalog.RoutineKind(o.Level - procedureLevel)
}

// withColumn returns a column of a table.
func (o object) withColumn(column string) object {
	o.Level, o.Column = columnLevel, strings.ToLower(column)
	return o
}

// whole returns the table of a column, and any other object itself.
func (o object) whole() object {
	if o.Level == columnLevel {
		o.Level, o.Column = tableLevel, ""
	}
	return o
}

type grant struct {
	object
	Privileges privileges
}

type roleGrant struct {
	catalog.Account
	Admin bool
}

// quoted is how messages and information_schema spell an account.
func quoted(id catalog.Account) string { return "'" + id.User + "'@'" + id.Host + "'" }

func (a *account) clone() *account {
	c := *a
	c.Grants, c.Roles, c.DefaultRoles = slices.Clone(a.Grants), slices.Clone(a.Roles), slices.Clone(a.DefaultRoles)
	c.Dynamic = map[string]bool{}
	maps.Copy(c.Dynamic, a.Dynamic)
	return &c
}

func (a *account) on(o object) privileges {
	for _, g := range a.Grants {
		if g.object == o {
			return g.Privileges
		}
	}
	return 0
}

func (a *account) set(o object, p privileges) {
	a.Grants = slices.DeleteFunc(a.Grants, func(g grant) bool { return g.object == o })
	if p != 0 {
		a.Grants = append(a.Grants, grant{o, p})
	}
}

func (a *account) role(id catalog.Account) int {
	return slices.IndexFunc(a.Roles, func(r roleGrant) bool { return r.Account == id })
}

func (a *account) dropRole(id catalog.Account) {
	a.Roles = slices.DeleteFunc(a.Roles, func(r roleGrant) bool { return r.Account == id })
	a.DefaultRoles = slices.DeleteFunc(a.DefaultRoles, func(r catalog.Account) bool { return r == id })
}

func (a *account) grantedRoles() []catalog.Account {
	var roles []catalog.Account
	for _, r := range a.Roles {
		roles = append(roles, r.Account)
	}
	return roles
}
