package access

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// privileges is a set of static privileges. The bits are MySQL's order, which
// is also that of sql.PrivilegeType, and part of the stored format.
type privileges uint32

func setOf(list ...sql.PrivilegeType) (set privileges) {
	for _, p := range list {
		set |= 1 << p
	}
	return set
}

func (s privileges) has(p sql.PrivilegeType) bool { return s&setOf(p) != 0 }

// staticPrivileges gives each privilege's name in GRANT and in mysql.user.
var staticPrivileges = [...]struct{ name, column string }{
	{"SELECT", "Select"}, {"INSERT", "Insert"}, {"UPDATE", "Update"}, {"DELETE", "Delete"},
	{"CREATE", "Create"}, {"DROP", "Drop"}, {"RELOAD", "Reload"}, {"SHUTDOWN", "Shutdown"},
	{"PROCESS", "Process"}, {"FILE", "File"}, {"GRANT OPTION", "Grant"}, {"REFERENCES", "References"},
	{"INDEX", "Index"}, {"ALTER", "Alter"}, {"SHOW DATABASES", "Show_db"}, {"SUPER", "Super"},
	{"CREATE TEMPORARY TABLES", "Create_tmp_table"}, {"LOCK TABLES", "Lock_tables"}, {"EXECUTE", "Execute"},
	{"REPLICATION SLAVE", "Repl_slave"}, {"REPLICATION CLIENT", "Repl_client"},
	{"CREATE VIEW", "Create_view"}, {"SHOW VIEW", "Show_view"},
	{"CREATE ROUTINE", "Create_routine"}, {"ALTER ROUTINE", "Alter_routine"},
	{"CREATE USER", "Create_user"}, {"EVENT", "Event"}, {"TRIGGER", "Trigger"},
	{"CREATE TABLESPACE", "Create_tablespace"}, {"CREATE ROLE", "Create_role"}, {"DROP ROLE", "Drop_role"},
}

var (
	grantOption      = setOf(sql.PrivilegeType_GrantOption)
	columnPrivileges = setOf(sql.PrivilegeType_Select, sql.PrivilegeType_Insert, sql.PrivilegeType_Update,
		sql.PrivilegeType_References)
	tablePrivileges = columnPrivileges | grantOption | setOf(sql.PrivilegeType_Delete, sql.PrivilegeType_Create,
		sql.PrivilegeType_Drop, sql.PrivilegeType_Index, sql.PrivilegeType_Alter, sql.PrivilegeType_CreateView,
		sql.PrivilegeType_ShowView, sql.PrivilegeType_Trigger)
	routinePrivileges  = grantOption | setOf(sql.PrivilegeType_Execute, sql.PrivilegeType_AlterRoutine)
	databasePrivileges = tablePrivileges | routinePrivileges | setOf(sql.PrivilegeType_CreateTempTable,
		sql.PrivilegeType_LockTables, sql.PrivilegeType_CreateRoutine, sql.PrivilegeType_Event)
	globalPrivileges = privileges(1)<<len(staticPrivileges) - 1
)

// allowed returns the privileges that can be granted at the level.
func (l level) allowed() privileges {
	return [...]privileges{globalPrivileges, databasePrivileges, tablePrivileges, columnPrivileges,
		routinePrivileges, routinePrivileges}[l]
}

func (s privileges) list() (list []sql.PrivilegeType) {
	for p := range sql.PrivilegeType(len(staticPrivileges)) {
		if s.has(p) {
			list = append(list, p)
		}
	}
	return list
}

func (s privileges) names() (names []string) {
	for _, p := range s.list() {
		names = append(names, staticPrivileges[p].name)
	}
	return names
}

// dynamicPrivileges are MySQL's, in order. All can be granted, so that a
// script written for MySQL runs; those of features that percodb lacks do nothing.
var dynamicPrivileges = strings.Fields(`
	ALLOW_NONEXISTENT_DEFINER APPLICATION_PASSWORD_ADMIN AUDIT_ABORT_EXEMPT AUDIT_ADMIN AUTHENTICATION_POLICY_ADMIN
	BACKUP_ADMIN BINLOG_ADMIN BINLOG_ENCRYPTION_ADMIN CLONE_ADMIN CONNECTION_ADMIN ENCRYPTION_KEY_ADMIN
	FIREWALL_EXEMPT FLUSH_OPTIMIZER_COSTS FLUSH_PRIVILEGES FLUSH_STATUS FLUSH_TABLES FLUSH_USER_RESOURCES
	GROUP_REPLICATION_ADMIN GROUP_REPLICATION_STREAM INNODB_REDO_LOG_ARCHIVE INNODB_REDO_LOG_ENABLE
	OPTIMIZE_LOCAL_TABLE PASSWORDLESS_USER_ADMIN PERSIST_RO_VARIABLES_ADMIN REPLICATION_APPLIER
	REPLICATION_SLAVE_ADMIN RESOURCE_GROUP_ADMIN RESOURCE_GROUP_USER ROLE_ADMIN SENSITIVE_VARIABLES_OBSERVER
	SERVICE_CONNECTION_ADMIN SESSION_VARIABLES_ADMIN SET_ANY_DEFINER SET_USER_ID SHOW_ROUTINE SYSTEM_USER
	SYSTEM_VARIABLES_ADMIN TABLE_ENCRYPTION_ADMIN TELEMETRY_LOG_ADMIN TRANSACTION_GTID_TAG XA_RECOVER_ADMIN`)
