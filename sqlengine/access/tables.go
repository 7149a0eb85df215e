package access

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/session"
)

// describe gives an account's rows in one table.
type describe func(a *account) []sql.Row

// SystemTables returns the tables of mysql and information_schema that describe accounts.
func SystemTables() []*session.SystemTable {
	return []*session.SystemTable{
		accountTable(systemDatabase, "user", "Host User "+privilegeColumns(globalPrivileges)+
			" ssl_type ssl_cipher x509_issuer x509_subject max_questions# max_updates# max_connections# max_user_connections#"+
			" plugin authentication_string password_expired password_last_changed@ password_lifetime# account_locked", userRows),
		accountTable(systemDatabase, "db", "Host Db User "+privilegeColumns(databasePrivileges),
			eachGrant(func(a *account, g grant) []sql.Row {
				return []sql.Row{append(sql.Row{a.Host, g.Database, a.User}, flags(databasePrivileges, g.Privileges)...)}
			}, databaseLevel)),
		accountTable(systemDatabase, "tables_priv", "Host Db User Table_name Grantor Timestamp@ Table_priv Column_priv", tableRows),
		accountTable(systemDatabase, "columns_priv", "Host Db User Table_name Column_name Timestamp@ Column_priv",
			eachGrant(func(a *account, g grant) []sql.Row {
				return []sql.Row{{a.Host, g.Database, a.User, g.Name, g.Column, nil, g.Privileges.setText()}}
			}, columnLevel)),
		accountTable(systemDatabase, "procs_priv", "Host Db User Routine_name Routine_type Grantor Proc_priv Timestamp@",
			eachGrant(func(a *account, g grant) []sql.Row {
				return []sql.Row{{a.Host, g.Database, a.User, g.Name, g.routineKind().String(), "", g.Privileges.setText(), nil}}
			}, procedureLevel, functionLevel)),
		accountTable(systemDatabase, "global_grants", "USER HOST PRIV WITH_GRANT_OPTION", func(a *account) (rows []sql.Row) {
			for _, name := range slices.Sorted(maps.Keys(a.Dynamic)) {
				rows = append(rows, sql.Row{a.User, a.Host, name, either(a.Dynamic[name], "Y", "N")})
			}
			return rows
		}),
		accountTable(systemDatabase, "role_edges", "FROM_HOST FROM_USER TO_HOST TO_USER WITH_ADMIN_OPTION", func(a *account) (rows []sql.Row) {
			for _, role := range a.Roles {
				rows = append(rows, sql.Row{role.Host, role.User, a.Host, a.User, either(role.Admin, "Y", "N")})
			}
			return rows
		}),
		accountTable(systemDatabase, "default_roles", "HOST USER DEFAULT_ROLE_HOST DEFAULT_ROLE_USER", func(a *account) (rows []sql.Row) {
			for _, role := range a.DefaultRoles {
				rows = append(rows, sql.Row{a.Host, a.User, role.Host, role.User})
			}
			return rows
		}),
		privilegeTable("USER_PRIVILEGES", "", globalLevel),
		privilegeTable("SCHEMA_PRIVILEGES", "TABLE_SCHEMA", databaseLevel),
		privilegeTable("TABLE_PRIVILEGES", "TABLE_SCHEMA TABLE_NAME", tableLevel),
		privilegeTable("COLUMN_PRIVILEGES", "TABLE_SCHEMA TABLE_NAME COLUMN_NAME", columnLevel),
	}
}

var nameType = types.MustCreateString(sqltypes.VarChar, 255, sql.Collation_utf8mb4_bin)

// accountTable lists columns by name. A number's ends in #, and a time's in @.
// Anyone may read information_schema, so there a user sees only their own rows.
func accountTable(db, name, columns string, rowsOf describe) *session.SystemTable {
	t := &session.SystemTable{Database: db, Name: name}
	for column := range strings.FieldsSeq(columns) {
		typ, ok := map[byte]sql.Type{'#': types.Int64, '@': types.Datetime}[column[len(column)-1]]
		if !ok {
			typ = nameType
		}
		t.Columns = append(t.Columns, session.Column{Name: strings.TrimRight(column, "#@"), Type: typ, Nullable: ok})
	}
	t.Rows = func(ctx *sql.Context, _ map[int]any, emit func(sql.Row) error) error {
		actor := rightsOf(session.Of(ctx))
		for _, a := range actor.directory.ordered {
			if db == informationSchema && a.Account != actor.id && !actor.readsAccounts() {
				continue
			}
			for _, row := range rowsOf(a) {
				if err := emit(row); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return t
}

func eachGrant(rowsOf func(*account, grant) []sql.Row, levels ...level) describe {
	return func(a *account) (rows []sql.Row) {
		for _, g := range a.Grants {
			if slices.Contains(levels, g.Level) {
				rows = append(rows, rowsOf(a, g)...)
			}
		}
		return rows
	}
}

func privilegeColumns(all privileges) (columns string) {
	for _, p := range all.list() {
		columns += staticPrivileges[p].column + "_priv "
	}
	return columns
}

func flags(all, held privileges) (row sql.Row) {
	for _, p := range all.list() {
		row = append(row, either(held.has(p), "Y", "N"))
	}
	return row
}

// setText spells privileges as the SET columns of the mysql database do.
func (s privileges) setText() string {
	var names []string
	for _, p := range s.list() {
		names = append(names, strings.NewReplacer("_v", " V", "_r", " R").Replace(staticPrivileges[p].column))
	}
	return strings.Join(names, ",")
}

func userRows(a *account) []sql.Row {
	return []sql.Row{slices.Concat(sql.Row{a.Host, a.User}, flags(globalPrivileges, a.on(object{})), sql.Row{
		either(a.RequireTLS, "ANY", ""), "", "", "", int64(0), int64(0), int64(0), int64(a.MaxConnections),
		a.Plugin, string(a.Hash), "N", a.PasswordChanged.UTC().Truncate(time.Second), nil, either(a.Locked, "Y", "N"),
	})}
}

func tableRows(a *account) (rows []sql.Row) {
	onColumns := map[object]privileges{}
	for _, g := range a.Grants {
		switch g.Level {
		case columnLevel:
			onColumns[g.whole()] |= g.Privileges
		case tableLevel:
			onColumns[g.object] |= 0
		}
	}
	for _, table := range slices.SortedFunc(maps.Keys(onColumns), compareObjects) {
		rows = append(rows, sql.Row{a.Host, table.Database, a.User, table.Name, "", nil, a.on(table).setText(), onColumns[table].setText()})
	}
	return rows
}

// privilegeTable has a row for each privilege granted at a level.
func privilegeTable(name, objectColumns string, at level) *session.SystemTable {
	row := func(a *account, on object, privilege string, passOn bool) sql.Row {
		names := sql.Row{quoted(a.Account), "def", on.Database, on.Name, on.Column}
		return append(names[:2+at], privilege, either(passOn, "YES", "NO"))
	}
	static := eachGrant(func(a *account, g grant) (rows []sql.Row) {
		for _, privilege := range (g.Privileges &^ grantOption).names() {
			rows = append(rows, row(a, g.object, privilege, a.on(g.whole())&grantOption != 0))
		}
		return rows
	}, at)
	columns := "GRANTEE TABLE_CATALOG " + objectColumns + " PRIVILEGE_TYPE IS_GRANTABLE"
	return accountTable(informationSchema, name, columns, func(a *account) []sql.Row {
		rows := static(a)
		if at != globalLevel {
			return rows
		}
		if rows == nil {
			rows = append(rows, row(a, object{}, "USAGE", false))
		}
		for _, privilege := range slices.Sorted(maps.Keys(a.Dynamic)) {
			rows = append(rows, row(a, object{}, privilege, a.Dynamic[privilege]))
		}
		return rows
	})
}
