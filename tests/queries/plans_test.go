// Package queries tests that plans agree with each other, and their limits.
package queries

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 5, "how many sets of tables to try")
	peer      = flag.String("peer", "", "HOST:PORT of a MySQL (root, no password) that gives the expected rows")
)

// session returns a pool of one connection, so that variables last.
func session(t *testing.T, server harness.Endpoint, database string) *sql.DB {
	db := server.Database(t, database, "")
	db.SetMaxOpenConns(1)
	return db
}

func rowsOf(t *testing.T, db *sql.DB, query string, args ...any) (lines []string) {
	t.Helper()
	rows, err := db.Query(query, args...)
	require.NoError(t, err, "%.2000s", query)
	columns, err := rows.Columns()
	require.NoError(t, err)
	values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		require.NoError(t, rows.Scan(targets...))
		line := ""
		for _, v := range values {
			line += map[bool]string{true: v.String, false: "NULL"}[v.Valid] + "|"
		}
		lines = append(lines, line)
	}
	require.NoError(t, rows.Err(), "%.2000s", query)
	return lines
}

// TestIndexesChangeNoAnswer runs random queries on tables with indexes, twice so
// that the plan is reused, and on the same rows without any.
func TestIndexesChangeNoAnswer(t *testing.T) {
	server := harness.Start(t).Endpoint
	reference := server
	if *peer != "" {
		reference = harness.Endpoint{Addr: *peer}
	}
	indexed, plain := session(t, server, "indexed"), session(t, reference, "percodb_plain")
	if *peer != "" {
		// With these on, MySQL's answers depend on its plan, mostly under outer joins.
		harness.Exec(t, plain, "SET optimizer_switch = 'semijoin=off,materialization=off,derived_merge=off'")
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		var setup []string
		for i := range generatedTables {
			drop, create := fmt.Sprint("DROP TABLE IF EXISTS t", i), fmt.Sprintf("CREATE TABLE t%d (%s", i, columnDefinitions)
			keys, insert := g.indexes(), fmt.Sprintf("INSERT INTO t%d VALUES %s", i, g.rows())
			harness.Exec(t, indexed, drop, create+keys+")", insert)
			harness.Exec(t, plain, drop, create+")", insert)
			setup = append(setup, create+keys+")")
		}
		for range 150 {
			query, ordered := g.query()
			want := rowsOf(t, plain, query)
			for range 2 {
				got := rowsOf(t, indexed, query)
				if !ordered {
					slices.Sort(want)
					slices.Sort(got)
				}
				if !assert.True(t, slices.Equal(want, got), "seed %d %q\n%s\nwant %.300s\ngot  %.300s", seed, setup, query, fmt.Sprint(want), fmt.Sprint(got)) {
					break
				}
			}
		}
	}
}

func fillNumbers(t *testing.T, db *sql.DB, table, definition, values string, rows int) {
	harness.Exec(t, db, "SET cte_max_recursion_depth = 1000000", fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)", table, definition),
		fmt.Sprintf("INSERT INTO %s WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT %s FROM n", table, rows, values))
}

func TestExplainShowsTheIndexChosen(t *testing.T) {
	db := session(t, harness.Start(t).Endpoint, "d")
	fillNumbers(t, db, "t", "id INT PRIMARY KEY, a INT, b INT, c INT, s CHAR(8), KEY ab (a, b), KEY c (c), KEY s (s)", "i, i % 10, i, i, MD5(i) LIKE 'x'", 3000)
	for query, want := range map[string]string{
		"SELECT * FROM t WHERE id = 5":                                           "const PRIMARY ",
		"SELECT * FROM t WHERE a = 5 ORDER BY b DESC LIMIT 3":                    "ref ab Backward index scan",
		"SELECT * FROM t WHERE a > 5 OR (a = 5 AND b > 9) ORDER BY a, b LIMIT 3": "range ab Using where",
		"SELECT id FROM t WHERE a = 5 AND b < 9":                                 "range ab Using index",
		"SELECT * FROM t WHERE c = 5 OR (a = 1 AND b = 1)":                       "index_merge c,ab Using where",
		"SELECT * FROM t WHERE s LIKE 'q%'":                                      "range s Using where",
		"SELECT * FROM t WHERE c < 20":                                           "range c ",
		"SELECT * FROM t WHERE c < 2000":                                         "ALL  Using where",
		"SELECT * FROM t FORCE INDEX (c) WHERE c < 2000":                         "range c ",
		"SELECT * FROM t IGNORE INDEX (c) WHERE c = 2 ORDER BY b":                "ALL  Using where; Using filesort",
		"SELECT MAX(b) FROM t WHERE a = 5":                                       "  Select tables optimized away",
		"SELECT a, MIN(b) FROM t GROUP BY a":                                     "index ab Using index; Using index for group-by",
		"DELETE FROM t WHERE c = 5":                                              "ref c ",
	} {
		var skip any
		var kind, key, extra sql.NullString
		require.NoError(t, db.QueryRow("EXPLAIN "+query).Scan(&skip, &skip, &skip, &skip, &kind, &skip, &key, &skip, &skip, &skip, &skip, &extra), query)
		assert.Equal(t, want, kind.String+" "+key.String+" "+extra.String, query)
	}
	tree := harness.Value[string](t, db, "EXPLAIN FORMAT=TREE SELECT x.s FROM t x JOIN t y ON x.id = y.b WHERE y.c = 7")
	assert.Regexp(t, `(?s)Nested loop join.*lookup on y using c.*Single-row index lookup on x using PRIMARY`, tree)
	measured := harness.Value[string](t, db, "EXPLAIN ANALYZE SELECT x.s FROM t y STRAIGHT_JOIN t x ON x.id = y.b WHERE y.c < 7 LIMIT 4")
	assert.Regexp(t, `(?s)Limit: 4 row\(s\)  \(actual time=\S+ rows=4 loops=1\).*lookup on x using PRIMARY  \(actual time=\S+ rows=1 loops=4\)`, measured)
	document := harness.Value[string](t, db, "EXPLAIN FORMAT=JSON SELECT x.s FROM t x JOIN t y ON x.id = y.b WHERE y.c = 7")
	assert.Equal(t, `["c", "PRIMARY"]`, harness.Value[string](t, db, "SELECT JSON_EXTRACT(?, '$.query_block.nested_loop[*].table.key')", document))
}

// A join without ORDER BY gives its rows in the order of the table read first,
// which shows that a prepared statement has been planned again.
func TestCachedPlanFollowsTableSizes(t *testing.T) {
	db := session(t, harness.Start(t).Endpoint, "d")
	const definition = "id INT PRIMARY KEY, other INT, KEY (other)"
	fillNumbers(t, db, "p", definition, "i, 4 - i", 3)
	fillNumbers(t, db, "q", definition, "i, 0", 300)
	statement, err := db.Prepare("SELECT p.id FROM p JOIN q ON q.id = p.other WHERE p.id + q.id = 4 AND p.id + 0 > 0 LIMIT 1")
	require.NoError(t, err)
	first := func() (id int) {
		require.NoError(t, statement.QueryRow().Scan(&id))
		return id
	}
	require.Equal(t, 1, first())
	harness.Exec(t, db, "DELETE FROM q WHERE id > 3")
	fillNumbers(t, db, "p", definition, "i + 3, i + 3", 3000)
	require.Eventually(t, func() bool { return first() == 3 }, patience, poll)
}
