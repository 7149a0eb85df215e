package access

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

var statements = []struct {
	words []string
	kind  session.Kind
	parse func(parser) session.Plan
}{
	{[]string{"CREATE", "USER"}, session.Definition, func(p parser) session.Plan { return p.create("USER") }},
	{[]string{"CREATE", "ROLE"}, session.Definition, func(p parser) session.Plan { return p.create("ROLE") }},
	{[]string{"DROP", "USER"}, session.Definition, func(p parser) session.Plan { return p.drop("USER") }},
	{[]string{"DROP", "ROLE"}, session.Definition, func(p parser) session.Plan { return p.drop("ROLE") }},
	{[]string{"ALTER", "USER"}, session.Definition, func(p parser) session.Plan { return p.alterUser() }},
	{[]string{"RENAME", "USER"}, session.Definition, func(p parser) session.Plan { return p.renameUser() }},
	{[]string{"SET", "PASSWORD"}, session.Definition, func(p parser) session.Plan { return p.setPassword() }},
	{[]string{"GRANT"}, session.Definition, func(p parser) session.Plan { return p.grant() }},
	{[]string{"REVOKE"}, session.Definition, func(p parser) session.Plan { return p.revoke() }},
	{[]string{"SET", "DEFAULT", "ROLE"}, session.Definition, parser.setDefaultRole},
	{[]string{"SET", "ROLE"}, session.Control, parser.setRole},
	{[]string{"SHOW", "GRANTS"}, session.Query, parser.showGrants},
	{[]string{"SHOW", "CREATE", "USER"}, session.Query, parser.showCreateUser},
	{[]string{"SHOW", "PRIVILEGES"}, session.Query, parser.showPrivileges},
}

// Recognize claims the statements about accounts. It must be asked before the
// handlers of SET and SHOW.
func Recognize(c *syntax.Cursor) (session.Handler, bool) {
	for _, statement := range statements {
		if !c.At(statement.words...) {
			continue
		}
		return session.Handler{Kind: statement.kind, Compile: func(ctx *sql.Context, src session.Source) (session.Plan, error) {
			s := session.Of(ctx)
			p := parser{syntax.NewReader(src.Text, src.Mode), s.Authority.Account(), s.Database}
			p.Need(statement.words...)
			plan := statement.parse(p)
			return plan, p.Finish()
		}}, true
	}
	return session.Handler{}, false
}

// Run implements session.Plan.
func (c change) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	return session.Result{}, c.apply(ctx)
}

func (p parser) setDefaultRole() session.Plan {
	choose := p.roleChoice()
	p.Need("TO")
	return setDefaultRoles(choose, p.accounts())
}

func (p parser) setRole() session.Plan {
	choose := roleChoice(func(a *account) ([]catalog.Account, error) { return a.DefaultRoles, nil })
	if !p.Accept("DEFAULT") {
		choose = p.roleChoice()
	}
	return session.PlanFunc(func(ctx *sql.Context, _ session.Sink) (session.Result, error) {
		s := session.Of(ctx)
		if s.Frame != nil {
			return session.Result{}, sqlerr.Unsupported("SET ROLE in a stored program")
		}
		self := rightsOf(s).directory.find(p.self)
		if self == nil {
			return session.Result{}, sqlerr.UnknownAuthorizationID.New(p.self.Quoted())
		}
		roles, err := choose(self)
		if err == nil {
			s.Roles = append([]catalog.Account{}, roles...)
		}
		return session.Result{}, err
	})
}

// CurrentRole answers CURRENT_ROLE().
func CurrentRole(ctx *sql.Context, _ []*string) (any, error) {
	active := rightsOf(session.Of(ctx)).active
	return either(len(active) > 0, quoteAll(active), "NONE"), nil
}

// listing is the plan of a SHOW statement.
type listing struct {
	columns []session.Column
	rows    func(actor *rights) ([]sql.Row, error)
}

func textColumns(names ...string) (columns []session.Column) {
	for _, name := range names {
		columns = append(columns, session.Column{Name: name, Type: types.Text})
	}
	return columns
}

func (l listing) Columns() []session.Column { return l.columns }

func (l listing) Run(ctx *sql.Context, out session.Sink) (session.Result, error) {
	rows, err := l.rows(rightsOf(session.Of(ctx)))
	if err == nil {
		err = out.Columns(l.columns)
	}
	for ; err == nil && len(rows) > 0; rows = rows[1:] {
		err = out.Row(rows[0])
	}
	return session.Result{}, err
}

// inspect returns an account that the actor may look at, or nil if there is none.
func (r *rights) inspect(id catalog.Account) (*account, error) {
	if id != r.id && !r.readsAccounts() {
		return nil, r.deny(setOf(sql.PrivilegeType_Select), objectOf(systemDatabase, "user", ""))
	}
	return r.directory.find(id), nil
}

func (p parser) showGrants() session.Plan {
	id, named := p.self, p.Accept("FOR")
	var using roleChoice
	if named {
		if id = p.account(); p.Accept("USING") {
			using = p.roleChoice()
		}
	}
	return listing{textColumns("Grants for " + id.User + "@" + id.Host), func(actor *rights) ([]sql.Row, error) {
		a, err := actor.inspect(id)
		var roles []catalog.Account
		switch {
		case err != nil:
		case a == nil:
			err = sqlerr.NoSuchGrant.New(id.User, id.Host)
		case using != nil:
			roles, err = using(a)
		case !named:
			roles = slices.Clone(actor.active)
		}
		if err != nil {
			return nil, err
		}
		return actor.directory.showGrants(a, roles), nil
	}}
}

func (p parser) showCreateUser() session.Plan {
	id := p.account()
	return listing{textColumns("CREATE USER for " + id.User + "@" + id.Host), func(actor *rights) ([]sql.Row, error) {
		a, err := actor.inspect(id)
		if err != nil {
			return nil, actor.denyDatabase(systemDatabase)
		}
		if a == nil {
			return nil, sqlerr.AccountOperationFailed.New("SHOW CREATE USER", quoted(id))
		}
		return []sql.Row{{a.createStatement(actor.readsAccounts())}}, nil
	}}
}

func (parser) showPrivileges() session.Plan {
	return listing{textColumns("Privilege", "Context", "Comment"), func(*rights) (rows []sql.Row, _ error) {
		for _, p := range globalPrivileges.list() {
			context := either(tablePrivileges.has(p), "Tables", either(databasePrivileges.has(p), "Databases", "Server Admin"))
			rows = append(rows, sql.Row{staticPrivileges[p].name, context, ""})
		}
		for _, name := range dynamicPrivileges {
			rows = append(rows, sql.Row{name, "Server Admin", ""})
		}
		return rows, nil
	}}
}
