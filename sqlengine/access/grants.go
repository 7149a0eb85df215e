package access

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// request is the privileges of a GRANT or REVOKE, and what they are on.
type request struct {
	on      object
	static  privileges
	columns []grant
	dynamic []string
	all     bool
}

// namesRoles tells GRANT role TO from GRANT privilege ON.
func (p parser) namesRoles() bool {
	ahead := *p.Cursor
	ahead.Until("ON", "TO", "FROM")
	return !ahead.At("ON")
}

func (p parser) request() (r request) {
	if r.all = p.Accept("ALL"); r.all {
		p.Accept("PRIVILEGES")
	} else {
		p.List(func() { p.privilege(&r) })
	}
	p.Need("ON")
	r.on = p.object()
	allowed := r.on.Level.allowed()
	switch {
	case r.all:
		if r.static = allowed &^ grantOption; r.on.Level == globalLevel {
			r.dynamic = dynamicPrivileges
		}
	case r.dynamic != nil && r.on.Level != globalLevel:
		p.Check(sqlerr.IllegalPrivilegeLevel.New(r.dynamic[0]))
	case r.static&^allowed != 0 && r.on.Level == databaseLevel:
		p.Check(sqlerr.WrongUsage.New("DB GRANT", "GLOBAL PRIVILEGES"))
	case r.static&^allowed != 0, r.columns != nil && r.on.Level != tableLevel:
		p.Check(sqlerr.IllegalGrant.New())
	}
	for i, column := range r.columns {
		r.columns[i].object = r.on.withColumn(column.Column)
	}
	return r
}

func (p parser) privilege(r *request) {
	var words []string
	for p.Peek().Kind == syntax.Word && !p.At("ON") {
		words = append(words, strings.ToUpper(p.Next().Text))
	}
	name := strings.Join(words, " ")
	static := slices.Index(globalPrivileges.names(), name)
	switch {
	case name == "USAGE":
	case name == "PROXY":
		p.Check(sqlerr.Unsupported("proxy users"))
	case slices.Contains(dynamicPrivileges, name):
		r.dynamic = append(r.dynamic, name)
	case static < 0 && len(words) == 1:
		p.Check(sqlerr.UnknownPrivilege.New())
	case static < 0:
		p.Fail()
	case p.At("(") && columnPrivileges.has(sql.PrivilegeType(static)):
		for _, column := range p.NeedNames() {
			r.columns = append(r.columns, grant{object{Column: column}, setOf(sql.PrivilegeType(static))})
		}
	default:
		r.static |= setOf(sql.PrivilegeType(static))
	}
}

func (p parser) object() object {
	kind := p.AcceptAny("TABLE", "PROCEDURE", "FUNCTION")
	on := object{Level: databaseLevel, Database: p.database}
	switch {
	case p.Accept("*", ".", "*"):
		on = object{}
	case p.Accept("*"):
	default:
		if on.Level, on.Name = tableLevel, p.NeedName(); !p.Accept(".") {
			break
		}
		if on.Database = on.Name; p.Accept("*") {
			on.Level, on.Name = databaseLevel, ""
		} else {
			on.Name = p.NeedName()
		}
	}
	switch {
	case on.Level != globalLevel && on.Database == "":
		p.Check(sqlerr.NoDatabase.New())
	case kind == "" || kind == "TABLE":
	case on.Level != tableLevel:
		p.Check(sqlerr.IllegalGrant.New())
	case kind == "PROCEDURE":
		return routineObject(catalog.Procedure, on.Database, on.Name)
	default:
		return routineObject(catalog.Function, on.Database, on.Name)
	}
	return on
}

func (r request) grants() []grant { return append([]grant{{r.on, r.static}}, r.columns...) }

// authorize requires that actor hold, and may pass on, all that is requested.
func (r request) authorize(actor *rights) error {
	if strings.EqualFold(r.on.Database, informationSchema) {
		return actor.denyDatabase(r.on.Database)
	}
	for _, name := range r.dynamic {
		if !actor.dynamic[name] && (!actor.global().has(sql.PrivilegeType_Super) || actor.global()&grantOption == 0) {
			return sqlerr.SpecificAccessDenied.New("GRANT OPTION")
		}
	}
	if r.dynamic != nil && r.static&^grantOption == 0 {
		return nil
	}
	for _, g := range r.grants() {
		held := actor.on(g.object)
		if g.Level == databaseLevel {
			held = actor.onPattern(g.Database)
		}
		if missing := (g.Privileges | grantOption) &^ held; missing != 0 {
			if g.Level == globalLevel {
				return sqlerr.AccessDenied.New(actor.id.User, actor.id.Host, "YES")
			}
			return actor.deny(missing, g.whole())
		}
	}
	return nil
}

// checkObject requires that a table or routine exist before a grant on it.
func (r request) checkObject(definitions *catalog.Catalog) error {
	on := r.on
	if on.isRoutine() {
		if _, ok := definitions.Routine(on.routineKind(), on.Database, on.Name); !ok {
			return sqlerr.DoesNotExist.New(on.routineKind(), on.Name)
		}
	}
	if on.Level != tableLevel || slices.Contains(virtualDatabases, on.Database) {
		return nil
	}
	if !definitions.HasRelation(on.Database, on.Name) && (r.columns != nil || !r.static.has(sql.PrivilegeType_Create)) {
		return sqlerr.NoSuchTable.New(on.Database, on.Name)
	}
	if table, ok := definitions.Table(on.Database, on.Name); ok {
		for _, g := range r.columns {
			if table.ColumnIndex(g.Column) < 0 {
				return sqlerr.BadField.New(g.Column, on.Name)
			}
		}
	}
	return nil
}

func (p parser) grant() change {
	if p.namesRoles() {
		return p.grantRoles()
	}
	r := p.request()
	p.Need("TO")
	grantees := p.accounts()
	passOn := p.Accept("WITH", "GRANT", "OPTION") || r.static&grantOption != 0
	if passOn && (r.dynamic == nil || r.static != 0) {
		r.static |= grantOption
	}
	return func(e *edit) error {
		if err := r.authorize(e.actor); err != nil {
			return err
		}
		if err := r.checkObject(e.Catalog); err != nil {
			return err
		}
		if slices.ContainsFunc(grantees, func(id catalog.Account) bool { return !e.exists(id) }) {
			return sqlerr.GrantToNobody.New()
		}
		return e.eachGrantee(grantees, func(a *account) error {
			for _, g := range r.grants() {
				a.set(g.object, a.on(g.object)|g.Privileges)
			}
			for _, name := range r.dynamic {
				a.Dynamic[name] = a.Dynamic[name] || passOn
			}
			return nil
		})
	}
}

// revokees is the FROM clause of a REVOKE.
type revokees struct {
	ids           []catalog.Account
	ignoreUnknown bool
}

func (p parser) revokees() revokees {
	p.Need("FROM")
	return revokees{p.accounts(), p.Accept("IGNORE", "UNKNOWN", "USER")}
}

// present leaves out the accounts that IGNORE UNKNOWN USER excuses.
func (r revokees) present(e *edit) []catalog.Account {
	return slices.DeleteFunc(slices.Clone(r.ids), func(id catalog.Account) bool {
		skip := r.ignoreUnknown && !e.exists(id)
		if skip {
			e.Note(sqlerr.AccountMissing.New(quoted(id)))
		}
		return skip
	})
}

func (p parser) revoke() change {
	ifExists := p.Accept("IF", "EXISTS")
	if p.Accept("ALL", ",", "GRANT", "OPTION") || p.Accept("ALL", "PRIVILEGES", ",", "GRANT", "OPTION") {
		return revokeEverything(p.revokees())
	}
	if p.namesRoles() {
		return p.revokeRoles(ifExists)
	}
	r, from := p.request(), p.revokees()
	return func(e *edit) error {
		if err := r.authorize(e.actor); err != nil {
			return err
		}
		for _, id := range from.present(e) {
			a, err := e.open(id)
			if err != nil {
				return err
			}
			if a == nil {
				return sqlerr.NoSuchGrant.New(id.User, id.Host)
			}
			if missing := r.revokeFrom(a); missing != nil && !ifExists {
				return missing
			} else if missing != nil {
				e.Note(missing)
			}
		}
		return nil
	}
}

// revokeFrom returns an error if the account has no grant on the object.
func (r request) revokeFrom(a *account) *sqlerr.Error {
	if r.on.Level == globalLevel && r.all {
		a.Grants = nil
	}
	held := slices.DeleteFunc(slices.Clone(a.Grants), func(g grant) bool { return g.whole() != r.on })
	lacksColumn := slices.ContainsFunc(r.columns, func(g grant) bool { return a.on(g.object) == 0 })
	switch {
	case len(held) > 0 && !lacksColumn, r.on.Level == globalLevel:
	case r.on.Level == databaseLevel:
		return sqlerr.NoSuchGrant.New(a.User, a.Host)
	case r.on.Level == tableLevel:
		return sqlerr.NoSuchTableGrant.New(a.User, a.Host, r.on.Name)
	default:
		return sqlerr.NoSuchRoutineGrant.New(a.User, a.Host, r.on.Name)
	}
	for _, g := range held {
		a.set(g.object, g.Privileges&^r.static)
	}
	for _, g := range r.columns {
		a.set(g.object, a.on(g.object)&^g.Privileges)
	}
	for _, name := range r.dynamic {
		delete(a.Dynamic, name)
	}
	if r.on.Level == globalLevel && r.static&grantOption != 0 {
		for name := range a.Dynamic {
			a.Dynamic[name] = false
		}
	}
	return nil
}

func revokeEverything(from revokees) change {
	return func(e *edit) error {
		if err := e.actor.requireAdministrator(sql.PrivilegeType_Update); err != nil {
			return err
		}
		err := e.eachGrantee(from.present(e), func(a *account) error {
			a.Grants, a.Dynamic = nil, nil
			return nil
		})
		if sqlerr.UnknownAuthorizationID.Is(err) {
			return sqlerr.CannotRevokeAll.New()
		}
		return err
	}
}
