// Package dump tests that MySQL's and MariaDB's dump tools carry a database
// between percodb and MySQL unchanged. It needs the tools, so it runs only when
// asked: see `make dumps`.
package dump

import (
	"bytes"
	"database/sql"
	"flag"
	"fmt"
	"iter"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

var (
	tools = flag.String("tools", "", "the dump tools to test, separated by commas")
	peer  = flag.String("mysql", "", "host:port of a MySQL server whose root has no password")
)

// The databases that the test creates and drops, on MySQL too.
const original, restored = "percodb_dump_original", "percodb_dump_restored"

// eachTool yields the dump tools, or skips the test if none was named.
func eachTool(t *testing.T) iter.Seq[string] {
	if *tools == "" {
		t.Skip("needs -tools")
	}
	return strings.SplitSeq(*tools, ",")
}

// loaderOf returns the client that comes with a dump tool.
func loaderOf(tool string) string { return strings.TrimSuffix(strings.TrimSuffix(tool, "dump"), "-") }

func command(t *testing.T, tool string, at harness.Endpoint, args ...string) *exec.Cmd {
	host, port, err := net.SplitHostPort(at.Addr)
	require.NoError(t, err)
	return exec.CommandContext(t.Context(), tool, append([]string{"--no-defaults", "-uroot", "-h", host, "-P", port}, args...)...)
}

// client runs a command-line tool against a server, and returns its output.
func client(t *testing.T, tool string, at harness.Endpoint, input []byte, args ...string) []byte {
	command := command(t, tool, at, args...)
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaints
	output, err := command.Output()
	require.NoError(t, err, "%s: %s", tool, &complaints)
	require.NotContains(t, strings.ToLower(complaints.String()), "error", tool)
	return output
}

func load(t *testing.T, tool string, at harness.Endpoint, name string, script []byte) *sql.DB {
	admin := harness.Connect(t, at.DSN(""))
	harness.Exec(t, admin, "DROP DATABASE IF EXISTS "+name, "CREATE DATABASE "+name+" COLLATE utf8mb4_0900_ai_ci")
	t.Cleanup(func() {
		_, err := admin.Exec("DROP DATABASE " + name)
		require.NoError(t, err)
	})
	client(t, tool, at, script, name)
	db := harness.Connect(t, at.DSN(name))
	db.SetMaxOpenConns(1)
	return db
}

func answer(t *testing.T, db *sql.DB, query string) (lines []string) {
	rows, err := db.Query(query)
	require.NoError(t, err, query)
	columns, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		require.NoError(t, rows.Scan(targets...))
		lines = append(lines, fmt.Sprint(values))
	}
	require.NoError(t, rows.Err())
	slices.Sort(lines)
	return lines
}

// portrait describes a database by its definitions, its rows and what it does.
func portrait(t *testing.T, db *sql.DB, withPrograms bool) map[string][]string {
	queries := []string{
		"SHOW FULL TABLES", "SHOW FULL COLUMNS FROM customer", "SHOW CREATE TABLE `an order`",
		"SELECT index_name, seq_in_index, column_name, sub_part, collation, index_type, expression FROM information_schema.statistics WHERE table_schema = DATABASE()",
		"SELECT *, secret FROM customer", "SELECT * FROM `an order`", "SELECT * FROM totals", "SELECT who, amount FROM best", "SELECT * FROM pros",
		"SELECT table_name, check_option, security_type FROM information_schema.views WHERE table_schema = DATABASE()",
		"SELECT constraint_name, constraint_type FROM information_schema.table_constraints WHERE table_schema = DATABASE()",
		"INSERT INTO trail VALUES ('x')",
	}
	if withPrograms {
		queries = append(queries, "CALL note('y', @total)", "SELECT @total, doubled(1.25)",
			"SELECT event_name, interval_value, interval_field, starts, status FROM information_schema.events WHERE event_schema = DATABASE()")
	}
	answers := map[string][]string{}
	for _, query := range append(queries, "SELECT * FROM trail") {
		answers[query] = answer(t, db, query)
	}
	return answers
}

func TestRoundTrips(t *testing.T) {
	named := eachTool(t)
	script, err := os.ReadFile("testdata/shop.sql")
	require.NoError(t, err)
	percodb, mysql := harness.Start(t).Endpoint, harness.Endpoint{Addr: *peer}
	routes := map[string][2]harness.Endpoint{"percodb to percodb": {percodb, percodb}}
	if *peer != "" {
		routes["MySQL to percodb"], routes["percodb to MySQL"] = [2]harness.Endpoint{mysql, percodb}, [2]harness.Endpoint{percodb, mysql}
	}
	for tool := range named {
		loader := loaderOf(tool)
		isMariaDB := bytes.Contains(client(t, tool, percodb, nil, "--version"), []byte("MariaDB"))
		for route, ends := range routes {
			for _, flags := range [][]string{nil, {"--single-transaction", "--routines", "--events"}} {
				t.Run(fmt.Sprint(filepath.Base(tool), " ", route, " ", flags), func(t *testing.T) {
					from := load(t, loader, ends[0], original, script)
					if isMariaDB && ends[1] == mysql {
						// This tool dumps the values of generated columns, which MySQL refuses to load.
						harness.Exec(t, from, "ALTER TABLE customer DROP initial")
					}
					to := load(t, loader, ends[1], restored, client(t, tool, ends[0], nil, append(flags, original)...))
					require.Equal(t, portrait(t, from, flags != nil), portrait(t, to, flags != nil))
				})
			}
		}
	}
}

func TestAllDatabases(t *testing.T) {
	for tool := range eachTool(t) {
		for _, locking := range []string{"--lock-tables", "--single-transaction"} {
			from, to := harness.Start(t), harness.Start(t)
			harness.Exec(t, from.Database(t, "a", ""), "CREATE TABLE t AS SELECT 1 AS n", "CREATE DATABASE b", "CREATE VIEW b.v AS SELECT n + 1 AS m FROM a.t")
			dump := client(t, tool, from.Endpoint, nil, "--all-databases", "--routines", "--events", locking)
			require.NotContains(t, string(dump), "`tables_priv`")
			client(t, loaderOf(tool), to.Endpoint, dump)
			require.Equal(t, 2, harness.Value[int](t, harness.Connect(t, to.DSN("b")), "SELECT m FROM v"))
		}
	}
}

func TestAsyncTriggers(t *testing.T) {
	for tool := range eachTool(t) {
		for _, locking := range []string{"--lock-tables", "--single-transaction"} {
			from := harness.Start(t, harness.WithVariable("percodb_observer_workers", int64(0)))
			db := from.Database(t, original, "")
			harness.Exec(t, db, "CREATE TABLE sale (amount INT)", "CREATE TABLE total AS SELECT 0 AS amount",
				"CREATE TRIGGER keep ASYNC AFTER INSERT ON sale FOR EACH ROW UPDATE total SET amount = amount + NEW.amount", "INSERT INTO sale VALUES (5)")
			complaint, err := command(t, tool, from.Endpoint, locking, original).CombinedOutput()
			require.Error(t, err)
			require.Contains(t, string(complaint), "WAIT_FOR_TRIGGERS")

			harness.Exec(t, db, "SET GLOBAL percodb_observer_workers = 1", "DO WAIT_FOR_TRIGGERS(30)")
			to := load(t, loaderOf(tool), from.Endpoint, restored, client(t, tool, from.Endpoint, nil, locking, original))
			harness.Exec(t, to, "INSERT INTO sale VALUES (2)", "DO WAIT_FOR_TRIGGERS(30)")
			require.Equal(t, 7, harness.Value[int](t, to, "SELECT amount FROM total"))
		}
	}
}

func TestDefinitionsKeepTheirCharacters(t *testing.T) {
	for tool := range eachTool(t) {
		server := harness.Start(t).Endpoint
		load(t, loaderOf(tool), server, original, []byte("SET NAMES utf8mb4; CREATE TABLE t (e ENUM('😀')); INSERT INTO t VALUES (1);"+
			"CREATE VIEW v AS SELECT '😀' AS c; SET NAMES latin1; CREATE FUNCTION f() RETURNS TEXT DETERMINISTIC RETURN '\xe9'"))
		to := load(t, loaderOf(tool), server, restored, client(t, tool, server, nil, "--routines", original))
		require.Equal(t, "😀😀é", harness.Value[string](t, to, "SELECT CONCAT(e, c, f()) FROM t, v"))
	}
}
