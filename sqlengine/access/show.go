package access

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
)

func compareObjects(a, b object) int {
	return cmp.Or(cmp.Compare(a.whole().Level, b.whole().Level), strings.Compare(a.Database, b.Database),
		strings.Compare(a.Name, b.Name), strings.Compare(a.Column, b.Column))
}

func (o object) String() string {
	switch o.Level {
	case globalLevel:
		return "*.*"
	case databaseLevel:
		return syntax.Quote(o.Database) + ".*"
	}
	name := syntax.Quote(o.Database) + "." + syntax.Quote(o.Name)
	if o.isRoutine() {
		return o.routineKind().String() + " " + name
	}
	return name
}

func quoteAll(ids []catalog.Account) string {
	var names []string
	for _, id := range ids {
		names = append(names, id.Quoted())
	}
	slices.Sort(names)
	return strings.Join(names, ",")
}

// statements returns the GRANTs that would give an account these rights, and
// the roles granted to it.
func (r *rights) statements(roles []roleGrant) []string {
	to := " TO " + r.id.Quoted()
	option := func(on bool) string { return either(on, " WITH GRANT OPTION", "") }
	objects := slices.SortedFunc(maps.Keys(r.objects), compareObjects)
	if r.global() == 0 {
		objects = slices.Insert(objects, 0, object{})
	}
	var lines []string
	for len(objects) > 0 {
		on, n := objects[0].whole(), 1
		for n < len(objects) && objects[n].whole() == on {
			n++
		}
		lines = append(lines, "GRANT "+r.describe(on, objects[:n])+" ON "+on.String()+to+option(r.objects[on]&grantOption != 0))
		objects = objects[n:]
	}
	for _, passOn := range []bool{true, false} {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.dynamic)), func(name string) bool { return r.dynamic[name] != passOn })
		if len(names) > 0 {
			lines = slices.Insert(lines, 1, "GRANT "+strings.Join(names, ",")+" ON *.*"+to+option(passOn))
		}
	}
	byAdmin := map[bool][]catalog.Account{}
	for _, role := range roles {
		byAdmin[role.Admin] = append(byAdmin[role.Admin], role.Account)
	}
	if ids := byAdmin[false]; ids != nil {
		lines = append(lines, "GRANT "+quoteAll(ids)+to)
	}
	if ids := byAdmin[true]; ids != nil {
		lines = append(lines, "GRANT "+quoteAll(ids)+to+" WITH ADMIN OPTION")
	}
	return lines
}

// describe lists the privileges on an object, and on those of parts that are
// its columns.
func (r *rights) describe(on object, parts []object) string {
	held := r.objects[on] &^ grantOption
	if (on.Level == databaseLevel || on.Level == tableLevel) && held|grantOption == on.Level.allowed() {
		return "ALL PRIVILEGES"
	}
	var list []string
	for _, p := range globalPrivileges.list() {
		if held.has(p) {
			list = append(list, staticPrivileges[p].name)
		}
		var columns []string
		for _, part := range parts {
			if part.Level == columnLevel && r.objects[part].has(p) {
				columns = append(columns, syntax.Quote(part.Column))
			}
		}
		if columns != nil {
			list = append(list, staticPrivileges[p].name+" ("+strings.Join(columns, ", ")+")")
		}
	}
	return cmp.Or(strings.Join(list, ", "), "USAGE")
}

// showGrants answers SHOW GRANTS, with the privileges of the roles in using.
func (d *directory) showGrants(a *account, using []catalog.Account) (rows []sql.Row) {
	for _, line := range d.derive(a.Account, using).statements(a.Roles) {
		rows = append(rows, sql.Row{line})
	}
	return rows
}

// createStatement answers SHOW CREATE USER.
func (a *account) createStatement(withHash bool) string {
	text := fmt.Sprintf("CREATE USER %s IDENTIFIED WITH '%s'", a.Quoted(), a.Plugin)
	if len(a.Hash) > 0 && withHash {
		text += " AS " + syntax.QuoteString(string(a.Hash))
	} else if len(a.Hash) > 0 {
		text += " AS " + secret
	}
	if len(a.DefaultRoles) > 0 {
		text += " DEFAULT ROLE " + quoteAll(a.DefaultRoles)
	}
	text += " REQUIRE " + either(a.RequireTLS, "SSL", "NONE")
	if a.MaxConnections > 0 {
		text += fmt.Sprint(" WITH MAX_USER_CONNECTIONS ", a.MaxConnections)
	}
	text += " PASSWORD EXPIRE DEFAULT ACCOUNT " + either(a.Locked, "LOCK", "UNLOCK") +
		" PASSWORD HISTORY DEFAULT PASSWORD REUSE INTERVAL DEFAULT PASSWORD REQUIRE CURRENT DEFAULT"
	if a.Comment != "" {
		text += " COMMENT " + syntax.QuoteString(a.Comment)
	}
	return text
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
