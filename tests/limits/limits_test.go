// Package limits_test sends the real binary statements that would exhaust a
// careless server. Each must end in a result or a clear error, with the server
// still answering and its memory under a cap.
package limits_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

const (
	memoryCap = 1 << 30
	// hang is far more than any statement here needs, even on a busy machine.
	hang = 3 * time.Minute
)

func launch(t *testing.T, args ...string) (*harness.Process, *sql.DB) {
	binary, err := harness.Build(t.TempDir())
	require.NoError(t, err)
	server, err := harness.Launch(binary, append([]string{"--data", t.TempDir()}, args...)...)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	db := server.Database(t, "limits", "")
	db.SetMaxOpenConns(1)
	harness.Exec(t, db, "CREATE TABLE n (i INT PRIMARY KEY)",
		"INSERT INTO n WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 1000) SELECT i FROM r")
	return server, db
}

// peakMemory is the most that a process has had resident.
func peakMemory(t *testing.T, pid int) int {
	if runtime.GOOS != "linux" {
		t.Skip("peak memory is read from /proc")
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	kibibytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	require.NoError(t, err)
	return kibibytes << 10
}

// outcome returns the last value of a statement's last row, and its count of rows, or its error number.
func outcome(db *sql.DB, statement string) string {
	ctx, cancel := context.WithTimeout(context.Background(), hang)
	defer cancel()
	rows, err := db.QueryContext(ctx, statement)
	var last sql.NullString
	count := 0
	if err == nil {
		for ; rows.Next() && err == nil; count++ {
			err = rows.Scan(&last)
		}
		err = errors.Join(err, rows.Err(), rows.Close())
	}
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return fmt.Sprint("error ", refusal.Number)
	} else if err != nil {
		return err.Error()
	}
	if !last.Valid {
		last.String = "NULL"
	}
	return fmt.Sprintf("%d rows to %.20s", count, last.String)
}

func joined(n int, separator string, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

func chainOfJoins(tables int) string {
	return "SELECT COUNT(*) FROM n t0 " + joined(tables-1, " ", func(i int) string { return fmt.Sprintf("JOIN n t%d ON t%[1]d.i = t0.i", i+1) })
}

func TestHostileStatements(t *testing.T) {
	server, db := launch(t, "--set", "percodb_query_memory=16777216")
	harness.Exec(t, db,
		"CREATE VIEW a AS SELECT 1 AS x", "CREATE VIEW b AS SELECT x FROM a", "CREATE VIEW c AS SELECT 1 AS x",
		"DROP VIEW a", "RENAME TABLE c TO spare", "RENAME TABLE b TO a",
		"CREATE PROCEDURE forever() CALL forever()",
		"CREATE FUNCTION deep(n INT) RETURNS INT DETERMINISTIC RETURN deep(n + 1)",
		"CREATE PROCEDURE spin() l: LOOP ITERATE l; END LOOP")
	for _, c := range []struct{ name, statement, want string }{
		{"a long sum", "SELECT 1" + strings.Repeat("+1", 250_000), "error 1436"},
		{"a sum of generated size", "SELECT 1" + strings.Repeat("+1", 2_000), "1 rows to 2001"},
		{"many NOTs", "SELECT " + strings.Repeat("NOT ", 1_000_000) + "1", "error 1436"},
		{"many parentheses", "SELECT " + strings.Repeat("(", 1_000_000) + "1" + strings.Repeat(")", 1_000_000), "error 1436"},
		{"many ORs", "SELECT COUNT(*) FROM n WHERE " + joined(5_000, " OR ", func(i int) string { return fmt.Sprint("i = ", 2*i) }), "1 rows to 500"},
		{"a long IN list", "SELECT COUNT(*) FROM n WHERE i IN (" + joined(100_000, ",", strconv.Itoa) + ")", "1 rows to 1000"},
		{"an IN list that fills a packet", "SELECT COUNT(*) FROM n WHERE i IN (" + strings.Repeat("1,", 30_000_000) + "1)", "error 3170"},
		{"many sort keys", "SELECT i FROM n ORDER BY " + joined(50_000, ",", func(i int) string { return fmt.Sprint("i + ", i) }), "error 1117"},
		{"many CTEs", "WITH " + joined(50_000, ",", func(i int) string { return fmt.Sprintf("c%d AS (SELECT %[1]d)", i) }) + " TABLE c7", "1 rows to 7"},
		{"a view that reads itself", "SELECT * FROM a", "error 1462"},
		{"a huge REPEAT", "SELECT REPEAT(REPEAT('x',1000),2000000000)", "1 rows to NULL"},
		{"a huge SPACE", "SELECT SPACE(4000000000)", "1 rows to NULL"},
		{"a huge LPAD", "SELECT LPAD('x',2000000000,'y')", "1 rows to NULL"},
		{"a huge REPLACE", "SELECT REPLACE(REPEAT('x',1000000),'x',REPEAT('y',1000000))", "1 rows to NULL"},
		{"deep JSON", "SELECT JSON_DEPTH(REPEAT('[',100000))", "error 3157"},
		{"a procedure that calls itself", "CALL forever()", "error 1456"},
		{"a function that calls itself", "SELECT deep(1)", "error 1424"},
		{"an endless CTE", "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r) SELECT COUNT(*) FROM r", "error 3636"},
		{"a wide UNION", joined(2_000, " UNION ", func(i int) string { return fmt.Sprint("SELECT ", i) }), "2000 rows to 1999"},
		{"64 tables", chainOfJoins(64), "1 rows to 1000"},
		{"1000 tables", chainOfJoins(1000), "error 1116"},
		{"a sort larger than memory", "SELECT a.i FROM n a, n b ORDER BY a.i * b.i DESC, a.i DESC", "1000000 rows to 1"},
		{"groups larger than memory", "SELECT COUNT(*) FROM (SELECT COUNT(*) FROM n a, n b GROUP BY a.i * 1000 + b.i) g", "1 rows to 1000000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Equal(t, c.want, outcome(db, c.statement))
			require.Equal(t, 1000, harness.Value[int](t, db, "SELECT COUNT(*) FROM n"))
		})
	}
	for _, endless := range []string{"CALL spin()", "SELECT a.i FROM n a, n b, n c, n d ORDER BY a.i + d.i", "SELECT BENCHMARK(1000000000000, MD5('x'))"} {
		t.Run("KILL stops "+endless, func(t *testing.T) {
			killer, id := server.Database(t, "limits", ""), harness.Value[int](t, db, "SELECT CONNECTION_ID()")
			ended := make(chan string)
			go func() { ended <- outcome(db, endless) }()
			require.Eventually(t, func() bool {
				return harness.Value[int](t, killer, "SELECT COUNT(*) FROM information_schema.processlist WHERE id = ? AND info = ?", id, endless) == 1
			}, hang, 10*time.Millisecond)
			harness.Exec(t, killer, fmt.Sprint("KILL QUERY ", id))
			require.Equal(t, "error 1317", <-ended)
			require.Equal(t, id, harness.Value[int](t, db, "SELECT CONNECTION_ID()"))
		})
	}
	require.Less(t, peakMemory(t, server.PID()), memoryCap)
}

func TestWhatASessionKeepsIsBounded(t *testing.T) {
	db := harness.Start(t, harness.WithVariable("max_allowed_packet", 8<<20)).Database(t, "limits", "")
	db.SetMaxOpenConns(1)
	harness.Exec(t, db, `SET @text = CONCAT('DO "', SPACE(7000000), '"')`)
	for i := range 8 {
		harness.Exec(t, db, fmt.Sprintf("SET @v%d = 1", i), fmt.Sprintf("SET @v%d = SPACE(7000000)", i))
	}
	require.Equal(t, "error 3170", outcome(db, "SET @more = SPACE(7000000)"))
	require.Equal(t, "error 3170", outcome(db, "PREPARE a FROM @text"))
	harness.Exec(t, db, "SET @v0 = NULL", "PREPARE a FROM @text", "PREPARE a FROM @text")
	require.Equal(t, "error 3170", outcome(db, "PREPARE b FROM @text"))
	harness.Exec(t, db, "DEALLOCATE PREPARE a", "SET @more = SPACE(7000000)")
}
