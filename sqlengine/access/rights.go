package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

const (
	systemDatabase    = "mysql"
	informationSchema = "information_schema"
)

var virtualDatabases = []string{systemDatabase, "performance_schema", "percodb"}

// rights is the privileges of an account together with its active roles. It is
// the one implementation of session.Authority.
type rights struct {
	directory *directory
	id        catalog.Account
	active    []catalog.Account
	objects   map[object]privileges
	// patterns holds each contributing account's grants on databases, the more
	// specific first. As in MySQL, only an account's first match counts.
	patterns    [][]grant
	dynamic     map[string]bool
	administers map[catalog.Account]bool
}

func rightsOf(s *session.Session) *rights { return s.Authority.(*rights) }

// derive ignores those of roles that the account no longer holds.
func (d *directory) derive(id catalog.Account, roles []catalog.Account) *rights {
	r := &rights{directory: d, id: id, objects: map[object]privileges{}, dynamic: map[string]bool{}, administers: map[catalog.Account]bool{}}
	self := d.find(id)
	if self == nil {
		return r
	}
	r.active = slices.DeleteFunc(slices.Clone(roles), func(role catalog.Account) bool { return self.role(role) < 0 })
	for _, a := range append(reachable(d.find, r.active...), self) {
		var patterns []grant
		for _, g := range a.Grants {
			if r.objects[g.object] |= g.Privileges; g.Level == databaseLevel {
				patterns = append(patterns, g)
			}
		}
		slices.SortFunc(patterns, func(a, b grant) int { return cmp.Compare(specificity(b.Database), specificity(a.Database)) })
		r.patterns = append(r.patterns, patterns)
		for name, passOn := range a.Dynamic {
			r.dynamic[name] = r.dynamic[name] || passOn
		}
		for _, role := range a.Roles {
			r.administers[role.Account] = r.administers[role.Account] || role.Admin
		}
	}
	return r
}

func (r *rights) global() privileges { return r.objects[object{}] }

// onDatabases returns the privileges on the databases whose pattern is accepted.
func (r *rights) onDatabases(accept func(pattern string) bool) privileges {
	held := r.global()
	for _, patterns := range r.patterns {
		if i := slices.IndexFunc(patterns, func(g grant) bool { return accept(g.Database) }); i >= 0 {
			held |= patterns[i].Privileges
		}
	}
	return held
}

// onPattern returns the privileges held on every database that target matches.
func (r *rights) onPattern(target string) privileges {
	return r.onDatabases(func(pattern string) bool { return covers(pattern, target) })
}

// on returns the privileges that apply to an object, from any level.
func (r *rights) on(o object) privileges {
	switch {
	case o.Level == globalLevel:
		return r.global()
	case strings.EqualFold(o.Database, informationSchema):
		return setOf(sql.PrivilegeType_Select)
	}
	held := r.onDatabases(func(pattern string) bool { return like(pattern, o.Database) })
	if o.Level != databaseLevel {
		held |= r.objects[o] | r.objects[o.whole()]
	}
	return held
}

// within returns the privileges on an object or any part of it.
func (r *rights) within(o object) privileges {
	held := r.on(o) & o.Level.allowed()
	for part, privileges := range r.objects {
		if part.Level > databaseLevel && part.Database == o.Database && (o.Level == databaseLevel || part.whole() == o) {
			held |= privileges
		}
	}
	return held
}

func objectOf(db, table, column string) object {
	switch {
	case db == "":
		return object{}
	case table == "":
		return object{Level: databaseLevel, Database: db}
	case column == "" || column == session.AnyColumn:
		return object{Level: tableLevel, Database: db, Name: table}
	}
	return object{Database: db, Name: table}.withColumn(column)
}

// Account implements session.Authority, as do the exported methods below.
func (r *rights) Account() catalog.Account { return r.id }

func (r *rights) Require(privilege sql.PrivilegeType, db, table, column string) error {
	o := objectOf(db, table, column)
	if r.on(o).has(privilege) {
		return nil
	}
	// The column is named only to someone who may use the table in some way.
	switch some := r.within(o.whole()); {
	case column == session.AnyColumn && some.has(privilege):
		return nil
	case o.Level != columnLevel, some == 0, privilege != sql.PrivilegeType_Select && !some.has(privilege):
		return r.deny(setOf(privilege), o.whole())
	}
	return sqlerr.ColumnAccessDenied.New(staticPrivileges[privilege].name, r.id.User, r.id.Host, column, table)
}

func (r *rights) RequireRoutine(privilege sql.PrivilegeType, kind catalog.RoutineKind, db, name string) error {
	if o := routineObject(kind, db, name); !r.on(o).has(privilege) {
		return r.deny(setOf(privilege), o)
	}
	return nil
}

func (r *rights) RequireDynamic(name string) error {
	if !r.hasDynamic(name) {
		return sqlerr.SpecificAccessDenied.New("SUPER or " + name)
	}
	return nil
}

func (r *rights) Sees(db, table, column string) bool {
	return r.within(objectOf(db, table, column))&^grantOption != 0
}

// hasDynamic also accepts SUPER, of which the dynamic privileges are pieces.
func (r *rights) hasDynamic(name string) bool {
	_, held := r.dynamic[name]
	return held || r.global().has(sql.PrivilegeType_Super)
}

func (r *rights) deny(missing privileges, o object) error {
	names := strings.ReplaceAll(strings.Join(missing.names(), ", "), "GRANT OPTION", "GRANT")
	switch {
	case o.Level == globalLevel:
		return sqlerr.SpecificAccessDenied.New(names)
	case o.Level == databaseLevel, strings.EqualFold(o.Database, informationSchema):
		return r.denyDatabase(o.Database)
	case o.isRoutine():
		return sqlerr.RoutineAccessDenied.New(strings.ToLower(names), r.id.User, r.id.Host, o.Database+"."+o.Name)
	}
	return sqlerr.TableAccessDenied.New(names, r.id.User, r.id.Host, o.Name)
}

func (r *rights) denyDatabase(db string) error {
	return sqlerr.DatabaseAccessDenied.New(r.id.User, r.id.Host, db)
}

// requireAdministrator requires CREATE USER, or the privilege on the mysql
// database that the change would take there.
func (r *rights) requireAdministrator(onSystemDatabase sql.PrivilegeType) error {
	if r.on(objectOf(systemDatabase, "", "")).has(onSystemDatabase) {
		return nil
	}
	return r.Require(sql.PrivilegeType_CreateUser, "", "", "")
}

// readsAccounts reports whether other accounts' grants may be shown.
func (r *rights) readsAccounts() bool {
	return r.on(objectOf(systemDatabase, "", "")).has(sql.PrivilegeType_Select)
}

// checkSystemUser keeps an account that has SYSTEM_USER from those that lack it.
func (r *rights) checkSystemUser(a *account) error {
	_, protected := a.Dynamic["SYSTEM_USER"]
	if _, held := r.dynamic["SYSTEM_USER"]; protected && !held {
		return sqlerr.SpecificAccessDenied.New("SYSTEM_USER")
	}
	return nil
}
