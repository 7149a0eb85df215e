package privileges

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb"
	"github.com/percodb/percodb/tests/harness"
)

// setting is a server with a database d, a table t of one row, and a user u.
type setting struct {
	*testing.T
	address    string
	root, user *sql.Conn
}

func newSetting(t *testing.T, statements ...string) setting {
	address := harness.Start(t).Addr
	root := connect(t, address, "root", "")
	mustRun(t, root, "CREATE DATABASE d", "USE d", "CREATE TABLE t (id INT PRIMARY KEY, a INT)", "INSERT INTO t VALUES (1,1)",
		"CREATE USER u", "GRANT CREATE ON absent TO u")
	mustRun(t, root, statements...)
	return setting{t, address, root, connect(t, address, "u", "d")}
}

func (s setting) asRoot(statements ...string) { s.Helper(); mustRun(s.T, s.root, statements...) }

func (s setting) expect(want, statement string) {
	s.Helper()
	require.Equal(s, want, outcome(s.T, s.user, statement), statement)
}

func (s setting) value(conn *sql.Conn, query string) string {
	s.Helper()
	var v sql.NullString
	require.NoError(s, conn.QueryRowContext(s.Context(), query).Scan(&v), query)
	return v.String
}

func TestCachedPlansFollowGrants(t *testing.T) {
	s := newSetting(t)
	const query = "SELECT a FROM t WHERE id = 1"
	s.asRoot(query)
	s.expect("1142", query)
	s.asRoot("GRANT SELECT ON t TO u")
	prepared, err := s.user.PrepareContext(t.Context(), query)
	require.NoError(t, err)
	_, err = prepared.Exec()
	require.NoError(t, err)
	s.expect("ok", "BEGIN; "+query)
	s.asRoot("REVOKE SELECT ON t FROM u")
	s.expect("1142", query)
	_, err = prepared.Exec()
	require.ErrorIs(t, err, &mysql.MySQLError{Number: 1142})
	s.asRoot("GRANT SELECT ON t TO u", "DROP USER u")
	s.expect("1142", query)
}

func TestRoles(t *testing.T) {
	s := newSetting(t, "CREATE ROLE reader, staff", "GRANT SELECT ON t TO reader", "GRANT reader TO staff", "GRANT staff TO u")
	s.expect("1142", "TABLE t")
	s.expect("3530", "SET ROLE reader")
	s.expect("ok", "SET ROLE staff; TABLE t")
	require.Equal(t, "`staff`@`%`", s.value(s.user, "SELECT CURRENT_ROLE()"))
	s.expect("1227", "GRANT staff TO root@localhost")
	s.expect("1142", "SET ROLE NONE; TABLE t")
	s.expect("ok", "SET DEFAULT ROLE ALL TO u; SET ROLE DEFAULT; TABLE t")
	s.asRoot("REVOKE staff FROM u")
	s.expect("1142", "TABLE t")
}

func TestNobodyGivesMoreThanTheyHold(t *testing.T) {
	s := newSetting(t, "CREATE USER v", "GRANT CREATE USER ON *.* TO u", "GRANT SELECT ON `a_c`.* TO u WITH GRANT OPTION")
	s.expect("ok", "GRANT SELECT ON abc.* TO v")
	s.expect("1044", "GRANT SELECT ON `a%c`.* TO v")
	s.expect("1044", "GRANT INSERT ON abc.* TO v")
	s.expect("1227", "ALTER USER root@localhost IDENTIFIED BY 'x'")
	s.expect("1227", "DROP USER root@localhost")
	s.expect("1227", "CREATE USER w DEFAULT ROLE root@localhost")
}

func TestProgramsRunAsTheirDefiner(t *testing.T) {
	s := newSetting(t, "CREATE TABLE log (who TEXT)", "GRANT TRIGGER, INSERT ON t TO u", "GRANT EVENT, CREATE ROUTINE ON * TO u")
	const note = "INSERT INTO log VALUES (CURRENT_USER())"
	s.expect("ok", "CREATE TRIGGER now AFTER INSERT ON t FOR EACH ROW "+note)
	require.Equal(t, "1142", outcome(t, s.root, "INSERT INTO t VALUES (2,2)"))
	s.expect("ok", "DROP TRIGGER now; CREATE TRIGGER later ASYNC AFTER INSERT ON t FOR EACH ROW "+note)
	s.asRoot("INSERT INTO t VALUES (2,2)")
	require.Eventually(t, func() bool {
		return s.value(s.root, "SELECT COUNT(*) FROM percodb.observer_failures") == "1"
	}, 10*time.Second, 10*time.Millisecond)
	s.asRoot("GRANT INSERT ON log TO u", "UPDATE t SET a = 3", "DO WAIT_FOR_TRIGGERS(10)")
	require.Equal(t, "u@%", s.value(s.root, "SELECT who FROM log"))

	s.expect("ok", "CREATE TRIGGER peek BEFORE DELETE ON t FOR EACH ROW SET @a = OLD.a")
	require.Equal(t, "1143", outcome(t, s.root, "DELETE FROM t"))
	s.expect("ok", "CREATE PROCEDURE p() BEGIN PREPARE s FROM 'TABLE t';EXECUTE s;END")
	require.Equal(t, "1142", outcome(t, s.root, "CALL p"))
	s.asRoot("DROP USER u")
	require.Equal(t, "1449", outcome(t, s.root, "CALL p"))
}

func TestWhatOnlyPercodbHas(t *testing.T) {
	s := newSetting(t, "GRANT SELECT ON t TO u")
	before := s.value(s.root, "SELECT NOW(6)")
	past := fmt.Sprintf("SELECT a FROM t AS OF TIMESTAMP '%s'", before)
	s.expect("ok", past)
	s.asRoot("REVOKE SELECT ON t FROM u")
	s.expect("1142", past)
	for _, table := range []string{"transactions", "locks", "observers", "observer_failures"} {
		s.asRoot("TABLE percodb." + table)
		s.expect("1142", "TABLE percodb."+table)
	}
	s.expect("1227", "SET GLOBAL percodb_observer_workers = 0")
	s.asRoot("GRANT SYSTEM_VARIABLES_ADMIN ON *.* TO u")
	s.expect("ok", "SET GLOBAL percodb_observer_workers = 0")
}

func TestOthersAreHidden(t *testing.T) {
	s := newSetting(t, "CREATE DATABASE other", "CREATE TABLE other.t (a INT)", "GRANT SELECT (id) ON t TO u",
		"CREATE PROCEDURE p() DO 'secret'", "GRANT EXECUTE ON PROCEDURE p TO u", "CREATE FUNCTION f() RETURNS INT RETURN 1",
		"CREATE VIEW v AS SELECT 'secret'", "GRANT SELECT ON v TO u", "CREATE TRIGGER x AFTER INSERT ON t FOR EACH ROW DO 1",
		"CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1")
	for query, want := range map[string]string{
		"schema_name) FROM information_schema.schemata WHERE schema_name NOT LIKE '%\\_schema'": "d",
		"table_name) FROM information_schema.tables WHERE table_schema NOT LIKE '%\\_schema'":   "t,v",
		"column_name) FROM information_schema.columns WHERE table_name = 't'":                   "id",
		"routine_name, COALESCE(routine_definition, '')) FROM information_schema.routines":      "p",
		"view_definition) FROM information_schema.views":                                        "",
		"trigger_name) FROM information_schema.triggers":                                        "",
		"event_name) FROM information_schema.events":                                            "",
		"user) FROM information_schema.processlist":                                             "u",
		"grantee) FROM information_schema.user_privileges":                                      "'u'@'%'",
	} {
		require.Equal(t, want, s.value(s.user, "SELECT GROUP_CONCAT("+query), query)
	}
	s.expect("1095", "KILL "+s.value(s.root, "SELECT CONNECTION_ID()"))
}

func TestPasswordsStayOutOfTheProcessList(t *testing.T) {
	s := newSetting(t, "GRANT PROCESS ON *.* TO u")
	shown := s.value(s.root, "SELECT info FROM information_schema.processlist WHERE id = CONNECTION_ID() AND 'CREATE USER x IDENTIFIED BY ''hunter2''' <> ''")
	require.True(t, strings.HasPrefix(shown, "SELECT info"))
	require.NotContains(t, shown, "hunter2")
}

func TestLoginsSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	open := func(rootPassword string) *harness.Server {
		server, err := harness.Open(func(o *percodb.Options) { o.Dir, o.RootPassword = dir, rootPassword })
		require.NoError(t, err)
		return server
	}
	server := open("first")
	mustRun(t, connect(t, server.Addr, "root:first", ""),
		"CREATE USER sha IDENTIFIED BY 'old', native IDENTIFIED WITH mysql_native_password BY 'pw'",
		"CREATE USER locked IDENTIFIED BY 'pw' ACCOUNT LOCK", "CREATE USER far@'10.0.0.0/8', sha@'127.0.1.%'")
	mustRun(t, connect(t, server.Addr, "sha:old", ""), "SET PASSWORD = 'new' REPLACE 'old'")
	require.NoError(t, server.Close())

	server = open("second")
	defer func() { require.NoError(t, server.Close()) }()
	for credentials, want := range map[string]uint16{
		"root:first": 0, "root:second": 1045, "root": 1045, "sha:new": 0, "sha:old": 1045, "native:pw": 0,
		"native:no": 1045, "native": 1045, "locked:pw": 3118, "locked:no": 1045, "far": 1045, "nobody:pw": 1045,
	} {
		for range 2 { // The second login may take caching_sha2_password's fast path.
			err := harness.Connect(t, credentials+"@tcp("+server.Addr+")/").Ping()
			if want == 0 {
				require.NoError(t, err, credentials)
			} else {
				require.ErrorIs(t, err, &mysql.MySQLError{Number: want}, credentials)
			}
		}
	}
}
