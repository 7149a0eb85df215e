// Package privileges tests that grants are enforced, through real connections.
package privileges

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

var record = flag.String("record", "", "rewrite the table's outcomes from the MySQL at this address, as root without a password")

const (
	tablePath = "testdata/table.txt"
	database  = "programs_db"
)

var fixture = []string{
	"DROP DATABASE IF EXISTS " + database, "DROP DATABASE IF EXISTS programs_new", "DROP USER IF EXISTS programs_new",
	"CREATE DATABASE " + database, "USE " + database,
	"CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)", "INSERT INTO t VALUES (1,1,1)",
	"CREATE TABLE hidden (id INT PRIMARY KEY, a INT)",
	"CREATE TRIGGER audit AFTER DELETE ON t FOR EACH ROW INSERT INTO hidden VALUES (OLD.id, OLD.b)",
	"CREATE VIEW v AS SELECT id, a FROM t", "CREATE SQL SECURITY INVOKER VIEW vi AS SELECT id, a FROM t",
	"CREATE PROCEDURE p() DELETE FROM hidden", "CREATE PROCEDURE pi() SQL SECURITY INVOKER DELETE FROM hidden",
	"CREATE FUNCTION f() RETURNS INT READS SQL DATA RETURN (SELECT COUNT(*) FROM hidden)",
	"CREATE VIEW vf AS SELECT f() AS n",
	"CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1",
}

// holders are the table's columns: each is an account with these grants. All
// may also use the database, through a grant on a table that is never made.
var holders = []struct{ name, grants string }{
	{"none", ""},
	{"select", "SELECT ON t"},
	{"insert", "INSERT ON t"},
	{"update", "UPDATE ON t"},
	{"delete", "DELETE ON t"},
	{"rows", "SELECT, INSERT, UPDATE, DELETE ON t"},
	{"blind", "INSERT, UPDATE, DELETE ON t"},
	{"columns", "SELECT (id, a), INSERT (id, a), UPDATE (a) ON t"},
	{"views", "SELECT, INSERT, UPDATE, DELETE ON v; SELECT, INSERT, UPDATE, DELETE ON vi; SELECT ON vf"},
	{"show-view", "SELECT, SHOW VIEW ON v"},
	{"execute", "EXECUTE ON *"},
	{"create", "CREATE ON *"},
	{"drop", "DROP ON *"},
	{"alter", "ALTER ON *"},
	{"reshape", "ALTER, CREATE, INSERT, DROP ON *"},
	{"index", "INDEX ON t"},
	{"make-view", "CREATE VIEW ON *; SELECT ON t"},
	{"programs", "CREATE ROUTINE, ALTER ROUTINE, EVENT, TRIGGER ON *"},
	{"temporary", "CREATE TEMPORARY TABLES ON *"},
	{"lock", "LOCK TABLES ON *; SELECT ON t"},
	{"grantor", "SELECT, GRANT OPTION ON t"},
	{"database", "ALL ON *"},
}

func user(holder string) string { return "programs_" + holder }

// outcome is "ok", or the number of the error.
func outcome(t *testing.T, conn *sql.Conn, statement string) string {
	for part := range strings.SplitSeq(statement, "; ") {
		if _, err := conn.ExecContext(t.Context(), part); err != nil {
			refusal, ok := errors.AsType[*mysql.MySQLError](err)
			require.True(t, ok, "%s: %v", statement, err)
			return strconv.Itoa(int(refusal.Number))
		}
	}
	return "ok"
}

func connect(t *testing.T, address, user, path string) *sql.Conn {
	conn, err := harness.Connect(t, fmt.Sprintf("%s@tcp(%s)/%s", user, address, path)).Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() }) // The server may have gone first.
	return conn
}

func mustRun(t *testing.T, conn *sql.Conn, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := conn.ExecContext(context.WithoutCancel(t.Context()), statement)
		require.NoError(t, err, statement)
	}
}

func logInHolders(t *testing.T, root *sql.Conn, address string) (conns []*sql.Conn) {
	for _, holder := range holders {
		account := "'" + user(holder.name) + "'"
		mustRun(t, root, "DROP USER IF EXISTS "+account, "CREATE USER "+account, "GRANT CREATE ON absent TO "+account)
		t.Cleanup(func() { mustRun(t, root, "DROP USER "+account) })
		for grant := range strings.SplitSeq(holder.grants, ";") {
			if grant != "" {
				mustRun(t, root, "GRANT "+grant+" TO "+account)
			}
		}
		conns = append(conns, connect(t, address, user(holder.name), database))
	}
	return conns
}

// TestTable runs each statement of the table as each holder. A line of outcomes
// gives that of "none", and then those that differ from it.
func TestTable(t *testing.T) {
	address := *record
	if address == "" {
		address = harness.Start(t).Addr
	}
	root := connect(t, address, "root", "")
	mustRun(t, root, fixture...)
	t.Cleanup(func() { mustRun(t, root, fixture[:3]...) })
	conns := logInHolders(t, root, address)

	text, err := os.ReadFile(tablePath)
	require.NoError(t, err)
	lines := strings.Split(string(text), "\n")
	for n, statement := range lines {
		if statement == "" || statement[0] == '#' || statement[0] == '\t' {
			continue
		}
		var outcomes []string
		for i, conn := range conns {
			got := outcome(t, conn, statement)
			if i == 0 {
				outcomes = append(outcomes, got)
			} else if got != outcomes[0] {
				outcomes = append(outcomes, holders[i].name+"="+got)
			}
			if got == "ok" {
				mustRun(t, conn, "UNLOCK TABLES")
				restore(t, root, statement)
				mustRun(t, conn, "USE "+database)
			}
		}
		if got := "\t" + strings.Join(outcomes, " "); *record != "" {
			lines[n+1] = got
		} else if own, ok := strings.CutPrefix(lines[n+2], "\tpercodb: "); ok {
			assert.Equal(t, "\t"+own, got, statement)
		} else {
			assert.Equal(t, lines[n+1], got, statement)
		}
	}
	if *record != "" {
		require.NoError(t, os.WriteFile(tablePath, []byte(strings.Join(lines, "\n")), 0o644))
	}
}

// restore undoes what a statement may have changed.
func restore(t *testing.T, root *sql.Conn, statement string) {
	switch verb, _, _ := strings.Cut(statement, " "); verb {
	case "INSERT", "REPLACE", "UPDATE", "DELETE", "TRUNCATE":
		mustRun(t, root, "DELETE FROM hidden", "DELETE FROM t", "DELETE FROM hidden", "INSERT INTO t VALUES (1,1,1)")
	case "CREATE", "ALTER", "DROP", "RENAME":
		if !strings.Contains(statement, "TEMPORARY") {
			mustRun(t, root, fixture...)
		}
	}
}
