package queries

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

const (
	patience = 20 * time.Second
	poll     = 5 * time.Millisecond
)

func requireError(t *testing.T, db *sql.DB, number uint16, statement string) {
	t.Helper()
	_, err := db.Exec(statement)
	var failure *mysql.MySQLError
	require.ErrorAs(t, err, &failure, "%.200s", statement)
	require.Equal(t, number, failure.Number, "%.200s: %v", statement, err)
}

func spillFiles(t *testing.T, db *sql.DB) (n int) {
	var name string
	require.NoError(t, db.QueryRow("SHOW GLOBAL STATUS LIKE 'Created_tmp_files'").Scan(&name, &n))
	return n
}

func TestSpillingChangesNoAnswer(t *testing.T) {
	db := session(t, harness.Start(t).Endpoint, "d")
	fillNumbers(t, db, "t", "id INT PRIMARY KEY, k INT, s VARCHAR(200), d DECIMAL(9,2), w DATETIME, j JSON",
		"i, i * 7919 % 5003, REPEAT(MD5(i % 7001), 4), IF(i % 9, i / 8, NULL), '2024-01-01' + INTERVAL i HOUR, JSON_ARRAY(i)", 12_000)
	for _, query := range []string{
		"SELECT * FROM t ORDER BY s DESC, k, id",
		"SELECT DISTINCT s FROM t ORDER BY s",
		"SELECT s, COUNT(*), SUM(d), GROUP_CONCAT(id ORDER BY k, id) FROM t GROUP BY s ORDER BY s",
		"SELECT COUNT(DISTINCT s), COUNT(DISTINCT s, k), SUM(DISTINCT d) FROM t",
		"SELECT id, LAG(s) OVER (ORDER BY k, id), SUM(d) OVER (ORDER BY id ROWS 2 PRECEDING) FROM t ORDER BY id",
		"SELECT x.id, y.s, y.w FROM t x JOIN t y ON x.k + 0 = y.k + 1 AND x.id < 50 ORDER BY 1, 3",
		"WITH c AS (SELECT * FROM t LIMIT 11000) SELECT MAX(s), MIN(w) FROM c UNION ALL SELECT MIN(s), MAX(w) FROM c",
	} {
		harness.Exec(t, db, "SET percodb_query_memory = DEFAULT")
		before := spillFiles(t, db)
		want := rowsOf(t, db, query)
		require.Equal(t, before, spillFiles(t, db), query)
		harness.Exec(t, db, "SET percodb_query_memory = 2097152")
		assert.True(t, slices.Equal(want, rowsOf(t, db, query)), query)
		assert.Greater(t, spillFiles(t, db), before, query)
	}
	const unspillable = "SELECT CONCAT(s, id) FROM t INTERSECT SELECT CONCAT(s, id, s) FROM t"
	requireError(t, db, 3170, unspillable)
	harness.Exec(t, db, "SET percodb_query_memory = DEFAULT", unspillable, "SET GLOBAL percodb_total_query_memory = 2097152")
	requireError(t, db, 3170, unspillable)
	// The failed query has given its memory back.
	assert.Len(t, rowsOf(t, db, "SELECT s FROM t ORDER BY s"), 12_000)
}

func TestLargeStatementsAreAnsweredOrRefused(t *testing.T) {
	db := session(t, harness.Start(t).Endpoint, "d")
	fillNumbers(t, db, "t", "id INT PRIMARY KEY, v INT", "i, i", 100)
	numbered := func(n int, format string) string {
		var text strings.Builder
		for i := 1; i < n; i++ {
			_, _ = fmt.Fprintf(&text, format, i, i-1)
		}
		return text.String()
	}
	join := func(n int) string {
		return "SELECT COUNT(*) FROM t t0" + numbered(n, " JOIN t t%[1]d ON t%[1]d.v = t%[2]d.id")
	}
	assert.Equal(t, 100, harness.Value[int](t, db, join(256)))
	requireError(t, db, 1116, join(257))
	assert.Len(t, rowsOf(t, db, "SELECT 0"+numbered(2000, " UNION SELECT %[1]d")), 2000)

	// Each layer reads the one below twice, but is computed once.
	layers := "WITH c0 AS (SELECT id FROM t)" + numbered(40, ", c%[1]d AS (SELECT a.id FROM c%[2]d a JOIN c%[2]d b ON a.id = b.id)")
	assert.Equal(t, 100, harness.Value[int](t, db, layers+" SELECT COUNT(*) FROM c39"))

	harness.Exec(t, db, "CREATE VIEW v AS SELECT 1 AS x", "CREATE VIEW w AS SELECT x FROM v", "DROP VIEW v", "RENAME TABLE w TO v")
	requireError(t, db, 1462, "SELECT * FROM v")

	harness.Exec(t, db, "SET max_execution_time = 20", "SET cte_max_recursion_depth = 4294967295")
	const product = " FROM t a, t b, t c, t d, t e"
	for _, endless := range []string{
		"SELECT COUNT(*)" + product,
		"SELECT a.v" + product + " ORDER BY e.v",
		"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n",
	} {
		requireError(t, db, 3024, endless)
	}
}

func TestAsOfReadsThePastDefinitionAndRows(t *testing.T) {
	db := session(t, harness.Start(t).Endpoint, "d")
	harness.Exec(t, db, "CREATE TABLE t (id INT PRIMARY KEY, gone INT, KEY (gone))", "INSERT INTO t VALUES (1, 10), (2, 20)",
		"CREATE VIEW v AS SELECT SUM(gone) FROM t", "DO SLEEP(0.01)", "SET time_zone = '+05:00'")
	then := harness.Value[string](t, db, "SELECT NOW(6)")
	harness.Exec(t, db, "DO SLEEP(0.01)", "DELETE FROM t WHERE id = 2", "ALTER TABLE t DROP COLUMN gone")
	assert.Equal(t, []string{"2|20|"}, rowsOf(t, db, "SELECT * FROM t AS OF ? WHERE gone = 20", then))
	assert.Equal(t, []string{"30|"}, rowsOf(t, db, "SELECT * FROM v AS OF ?", then))
	harness.Exec(t, db, "INSERT INTO t SELECT id FROM t AS OF '"+then+"' old WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.id = old.id)")
	assert.Equal(t, []string{"1|", "2|"}, rowsOf(t, db, "SELECT * FROM t"))
	requireError(t, db, 1221, "SELECT * FROM t AS OF '"+then+"' FOR UPDATE")
	_, err := db.Exec("SELECT * FROM t AS OF NOW() - INTERVAL 1 DAY")
	assert.ErrorContains(t, err, "before the oldest history")
}
