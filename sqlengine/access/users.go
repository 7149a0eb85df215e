package access

import (
	"cmp"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

const (
	maxUserLength = 32
	maxHostLength = 255
)

// parser reads an account statement on behalf of self, who is CURRENT_USER.
type parser struct {
	*syntax.Reader
	self     catalog.Account
	database string
}

func (p parser) account() catalog.Account {
	if p.Accept("USER", "(", ")") {
		return p.self
	}
	user, host, current, err := p.Account()
	p.Check(err)
	switch {
	case current:
		return p.self
	case !utf8.ValidString(user + host):
		p.Check(sqlerr.InvalidCharacterString.New("utf8mb4", hex.EncodeToString([]byte(user+host))))
	case utf8.RuneCountInString(user) > maxUserLength:
		p.Check(sqlerr.StringTooLong.New(user, "user name", maxUserLength))
	case len(host) > maxHostLength:
		p.Check(sqlerr.StringTooLong.New(host, "host name", maxHostLength))
	}
	return catalog.Account{User: user, Host: host}
}

func (p parser) accounts() (list []catalog.Account) {
	p.List(func() { list = append(list, p.account()) })
	return list
}

// credentials is an account with its IDENTIFIED clause.
type credentials struct {
	id     catalog.Account
	plugin string
	// password is in clear, and hash is not. current is that of REPLACE.
	password, hash, current *string
}

func (p parser) credentials() credentials {
	c := credentials{id: p.account()}
	if !p.Accept("IDENTIFIED") {
		return c
	}
	if p.Accept("WITH") {
		plugin, err := p.NameOrString()
		p.Check(err)
		if c.plugin = strings.ToLower(plugin); hashFormats[c.plugin] == nil {
			p.Check(sqlerr.PluginNotLoaded.New(plugin))
		}
		if p.Accept("AS") {
			c.hash = new(p.bytes())
			return c
		}
		if !p.At("BY") {
			c.password = new("")
			return c
		}
	}
	p.Need("BY")
	p.password(&c)
	return c
}

func (p parser) password(c *credentials) {
	if p.At("RANDOM") {
		p.Check(sqlerr.Unsupported("random passwords"))
	}
	c.password = new(p.NeedString())
	if p.Accept("REPLACE") {
		c.current = new(p.NeedString())
	}
	if p.At("RETAIN") {
		p.Check(sqlerr.Unsupported("dual passwords"))
	}
}

// bytes reads a string or a hexadecimal literal.
func (p parser) bytes() string {
	if p.Peek().Kind != syntax.Hex {
		return p.NeedString()
	}
	decoded, err := hex.DecodeString(strings.TrimSuffix(p.Next().Text[2:], "'"))
	if err != nil {
		p.Check(sqlerr.PasswordHashFormat.New())
	}
	return string(decoded)
}

func (c credentials) apply(e *edit, a *account) error {
	if c.current != nil {
		if c.id != e.actor.id {
			return sqlerr.CurrentPasswordOfOther.New()
		}
		if !a.checkPassword(*c.current) {
			return sqlerr.WrongCurrentPassword.New()
		}
	}
	a.Plugin = cmp.Or(c.plugin, a.Plugin)
	switch {
	case c.hash != nil:
		return a.setHash(*c.hash)
	case c.password != nil:
		return a.setPassword(*c.password)
	}
	return nil
}

// options reads what follows the accounts of CREATE or ALTER USER. A policy
// that percodb would not enforce is refused, unless it asks for nothing.
func (p parser) options() (options []func(*account)) {
	for !p.AtEnd() {
		switch {
		case p.Accept("REQUIRE"):
			kind := p.AcceptAny("NONE", "SSL")
			if kind == "" {
				p.Check(sqlerr.Unsupported("client certificates"))
			}
			options = append(options, func(a *account) { a.RequireTLS = kind == "SSL" })
		case p.Accept("ACCOUNT"):
			locked := p.NeedAny("LOCK", "UNLOCK") == "LOCK"
			options = append(options, func(a *account) { a.Locked = locked })
		case p.Accept("MAX_USER_CONNECTIONS"):
			limit := int(min(p.NeedNumber(), 1<<31-1))
			options = append(options, func(a *account) { a.MaxConnections = limit })
		case p.AcceptAny("MAX_QUERIES_PER_HOUR", "MAX_UPDATES_PER_HOUR", "MAX_CONNECTIONS_PER_HOUR",
			"FAILED_LOGIN_ATTEMPTS", "PASSWORD_LOCK_TIME") != "":
			if name := p.Last().Text; !p.Accept("UNBOUNDED") && p.NeedNumber() != 0 {
				p.Check(sqlerr.Unsupported(strings.ToUpper(name)))
			}
		case p.Accept("PASSWORD"):
			if !p.Accept("EXPIRE", "DEFAULT") && !p.Accept("EXPIRE", "NEVER") && !p.Accept("HISTORY", "DEFAULT") &&
				!p.Accept("REUSE", "INTERVAL", "DEFAULT") && !p.Accept("REQUIRE", "CURRENT", "DEFAULT") &&
				!p.Accept("REQUIRE", "CURRENT", "OPTIONAL") {
				p.Check(sqlerr.Unsupported("password policies"))
			}
		case p.Accept("COMMENT"):
			comment := p.NeedString()
			options = append(options, func(a *account) { a.Comment = comment })
		case p.Accept("WITH"):
		case p.At("ATTRIBUTE"):
			p.Check(sqlerr.Unsupported("user attributes"))
		default:
			p.Fail()
		}
	}
	return options
}

// failures gathers the accounts on which a statement cannot act. Under IF
// EXISTS or IF NOT EXISTS they get a note instead.
type failures struct {
	operation string
	tolerated bool
	note      sqlerr.Code
	accounts  []string
}

func (f *failures) add(e *edit, id catalog.Account) {
	if f.tolerated {
		e.Note(f.note.New(quoted(id)))
	} else {
		f.accounts = append(f.accounts, quoted(id))
	}
}

func (f *failures) err() error {
	if f.accounts == nil {
		return nil
	}
	return sqlerr.AccountOperationFailed.New(f.operation, strings.Join(f.accounts, ","))
}

// create reads CREATE USER or CREATE ROLE, after those words.
func (p parser) create(kind string) change {
	failed := failures{operation: "CREATE " + kind, tolerated: p.Accept("IF", "NOT", "EXISTS"), note: sqlerr.AccountExists}
	var users []credentials
	var roles []catalog.Account
	options := []func(*account){func(a *account) { a.Locked = true }}
	if kind == "ROLE" {
		p.List(func() { users = append(users, credentials{id: p.account()}) })
	} else {
		p.List(func() { users = append(users, p.credentials()) })
		if p.Accept("DEFAULT", "ROLE") {
			roles = p.accounts()
		}
		options = p.options()
	}
	return func(e *edit) error {
		failed := failed
		if kind != "ROLE" || !e.actor.global().has(sql.PrivilegeType_CreateRole) {
			if err := e.actor.requireAdministrator(sql.PrivilegeType_Insert); err != nil {
				return err
			}
		}
		for _, user := range users {
			if user.id.User == "" {
				return sqlerr.Unsupported("anonymous accounts")
			}
			if e.exists(user.id) {
				failed.add(e, user.id)
			} else if err := e.add(user, options, roles); err != nil {
				return err
			}
		}
		return failed.err()
	}
}

func (e *edit) add(user credentials, options []func(*account), roles []catalog.Account) error {
	a := &account{Account: user.id, Plugin: CachingSHA2, DefaultRoles: roles}
	for _, option := range options {
		option(a)
	}
	e.changed[user.id] = a
	for _, role := range roles {
		if err := e.grantRole(a, role, false); err != nil {
			return err
		}
	}
	return user.apply(e, a)
}

func (p parser) alterUser() change {
	failed := failures{operation: "ALTER USER", tolerated: p.Accept("IF", "EXISTS"), note: sqlerr.AccountMissing}
	var users []credentials
	p.List(func() { users = append(users, p.credentials()) })
	if len(users) == 1 && p.Accept("DEFAULT", "ROLE") {
		return setDefaultRoles(p.roleChoice(), []catalog.Account{users[0].id})
	}
	options := p.options()
	return func(e *edit) error {
		failed := failed
		for _, user := range users {
			if user.id != e.actor.id || user.plugin != "" || options != nil {
				if err := e.actor.requireAdministrator(sql.PrivilegeType_Update); err != nil {
					return err
				}
			}
			a, err := e.open(user.id)
			if err != nil {
				return err
			}
			if a == nil {
				failed.add(e, user.id)
				continue
			}
			for _, option := range options {
				option(a)
			}
			if err := user.apply(e, a); err != nil {
				return err
			}
		}
		return failed.err()
	}
}

func (p parser) setPassword() change {
	user := credentials{id: p.self}
	if p.Accept("FOR") {
		user.id = p.account()
	}
	if !p.Accept("TO") {
		p.Need("=")
	}
	p.password(&user)
	return func(e *edit) error {
		if user.id != e.actor.id && e.actor.requireAdministrator(sql.PrivilegeType_Update) != nil {
			return e.actor.denyDatabase(systemDatabase)
		}
		a, err := e.open(user.id)
		if err != nil {
			return err
		}
		if a == nil {
			return sqlerr.NoMatchingUser.New()
		}
		return user.apply(e, a)
	}
}

// drop reads DROP USER or DROP ROLE, after those words.
func (p parser) drop(kind string) change {
	failed := failures{operation: "DROP " + kind, tolerated: p.Accept("IF", "EXISTS"), note: sqlerr.AccountMissing}
	ids := p.accounts()
	return func(e *edit) error {
		failed := failed
		denied := e.actor.requireAdministrator(sql.PrivilegeType_Delete)
		if denied != nil && (kind != "ROLE" || !e.actor.global().has(sql.PrivilegeType_DropRole)) {
			return denied
		}
		for _, id := range ids {
			a, err := e.open(id)
			switch {
			case err != nil:
				return err
			case a == nil:
				failed.add(e, id)
			case denied != nil && !a.Locked:
				return denied
			default:
				e.changed[id] = nil
				for _, holder := range e.holders(id) {
					holder.dropRole(id)
				}
			}
		}
		return failed.err()
	}
}

func (p parser) renameUser() change {
	var pairs [][2]catalog.Account
	p.List(func() {
		from := p.account()
		p.Need("TO")
		pairs = append(pairs, [2]catalog.Account{from, p.account()})
	})
	return func(e *edit) error {
		if err := e.actor.requireAdministrator(sql.PrivilegeType_Update); err != nil {
			return err
		}
		failed := failures{operation: "RENAME USER"}
		for _, pair := range pairs {
			from, to := pair[0], pair[1]
			a, err := e.open(from)
			if err != nil {
				return err
			}
			if a == nil || e.exists(to) || to.User == "" || e.holders(from) != nil {
				failed.add(e, from)
				continue
			}
			a.Account, e.changed[from], e.changed[to] = to, nil, a
		}
		return failed.err()
	}
}
