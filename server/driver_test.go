package server_test

import (
	"bytes"
	"context"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

var external = flag.String("addr", "", "run the TestDriver tests against this server, such as a real MySQL, as root")

func init() { _ = mysql.SetLogger(&mysql.NopLogger{}) }

// open returns a pool on an empty database.
func open(t *testing.T, parameters string) *sql.DB {
	endpoint := harness.Endpoint{Addr: *external}
	if *external == "" {
		endpoint = harness.Start(t).Endpoint
	}
	name := fmt.Sprint("driver_", rand.Uint32())
	db := endpoint.Database(t, name, parameters)
	t.Cleanup(func() { harness.Exec(t, db, "DROP DATABASE "+name) })
	return db
}

func requireCode(t *testing.T, want uint16, err error) {
	t.Helper()
	var got *mysql.MySQLError
	require.ErrorAs(t, err, &got)
	require.Equal(t, want, got.Number, got.Message)
}

func TestDriverTypes(t *testing.T) {
	db := open(t, "parseTime=true")
	moment := time.Date(2024, 2, 29, 23, 59, 58, 123456000, time.UTC)
	for i, c := range []struct {
		declared, reported string
		in, out            any // A string that comes out is bytes.
	}{
		{"TINYINT", "TINYINT", -128, int64(-128)},
		{"BOOL", "TINYINT", true, int64(1)},
		{"SMALLINT UNSIGNED", "UNSIGNED SMALLINT", 65535, int64(65535)},
		{"MEDIUMINT", "MEDIUMINT", -8388608, int64(-8388608)},
		{"INT UNSIGNED", "UNSIGNED INT", uint32(math.MaxUint32), int64(math.MaxUint32)},
		{"BIGINT", "BIGINT", math.MinInt64, int64(math.MinInt64)},
		{"FLOAT", "FLOAT", float32(1.25), float32(1.25)},
		{"DOUBLE", "DOUBLE", -1e-300, -1e-300},
		{"DECIMAL(30,10)", "DECIMAL", "12345678901234567890.5", "12345678901234567890.5000000000"},
		{"CHAR(3)", "CHAR", "añ", "añ"},
		{"VARCHAR(300)", "VARCHAR", strings.Repeat("🎈", 300), strings.Repeat("🎈", 300)},
		{"TEXT", "TEXT", "", ""},
		{"BINARY(3)", "BINARY", []byte{0xff, 0}, "\xff\x00\x00"},
		{"VARBINARY(9)", "VARBINARY", []byte{0xc3, '\'', 0}, "\xc3'\x00"},
		{"BLOB", "BLOB", []byte("text"), "text"},
		{"DATE", "DATE", moment.Truncate(24 * time.Hour), moment.Truncate(24 * time.Hour)},
		{"DATETIME", "DATETIME", moment, moment.Truncate(time.Second)},
		{"DATETIME(6)", "DATETIME", moment, moment},
		{"TIMESTAMP(3)", "TIMESTAMP", moment, moment.Truncate(time.Millisecond)},
		{"TIME(2)", "TIME", "-838:59:58.5", "-838:59:58.50"},
		{"TIME", "TIME", "0:0:0", "00:00:00"},
		{"YEAR", "YEAR", 2155, int64(2155)},
		{"BIT(12)", "BIT", 0x0a01, "\x0a\x01"},
		{"ENUM('s','m')", "ENUM", "m", "m"},
		{"SET('a','b')", "SET", "b,a", "a,b"},
		{"JSON", "JSON", `{"b":9007199254740993,"a":[]}`, `{"a": [], "b": 9007199254740993}`},
	} {
		t.Run(c.declared, func(t *testing.T) {
			if text, ok := c.out.(string); ok {
				c.out = []byte(text)
			}
			table := fmt.Sprint("t", i)
			harness.Exec(t, db, "CREATE TABLE "+table+" (id INT PRIMARY KEY, v "+c.declared+")")
			_, err := db.Exec("INSERT INTO "+table+" VALUES (1, ?), (2, ?)", c.in, nil)
			require.NoError(t, err)
			for id, want := range map[int]any{1: c.out, 2: nil} {
				require.Equal(t, want, harness.Value[any](t, db, fmt.Sprint("SELECT v FROM ", table, " WHERE id = ", id)), "as text")
				require.Equal(t, want, harness.Value[any](t, db, "SELECT v FROM "+table+" WHERE id = ?", id), "prepared")
			}
			require.Equal(t, c.reported, columnTypes(t, db, "SELECT v FROM "+table)[0].DatabaseTypeName())
		})
	}
	require.Equal(t, uint64(math.MaxUint64), harness.Value[uint64](t, db, "SELECT ?", uint64(math.MaxUint64)))
}

func columnTypes(t *testing.T, db *sql.DB, query string) []*sql.ColumnType {
	rows, err := db.Query(query)
	require.NoError(t, err)
	columns, err := rows.ColumnTypes()
	require.NoError(t, err)
	require.NoError(t, rows.Close())
	return columns
}

func TestDriverMetadata(t *testing.T) {
	db := open(t, "columnsWithAlias=true")
	harness.Exec(t, db, "CREATE TABLE item (id TINYINT PRIMARY KEY, price DECIMAL(8,2))")
	var described []string
	for _, c := range columnTypes(t, db, "SELECT i.id AS n, price, COUNT(*), SUM(id), id + 1, 'x', NULL FROM item i GROUP BY id") {
		described = append(described, c.Name()+" "+c.DatabaseTypeName())
	}
	require.Equal(t, []string{"i.n TINYINT", "i.price DECIMAL", "COUNT(*) BIGINT", "SUM(id) DECIMAL", "id + 1 BIGINT", "x VARCHAR", "NULL NULL"}, described)

	columns := columnTypes(t, db, "SELECT * FROM item")
	idNullable, _ := columns[0].Nullable()
	priceNullable, _ := columns[1].Nullable()
	precision, scale, _ := columns[1].DecimalSize()
	require.Equal(t, []any{false, true, int64(8), int64(2)}, []any{idNullable, priceNullable, precision, scale})
}

func TestDriverCounts(t *testing.T) {
	for parameters, matched := range map[string]int64{"": 1, "clientFoundRows=true": 2} {
		db := open(t, parameters)
		harness.Exec(t, db, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT) AUTO_INCREMENT = 300")
		outcome := func(statement string, args ...any) [2]int64 {
			result, err := db.Exec(statement, args...)
			require.NoError(t, err)
			id, _ := result.LastInsertId()
			affected, _ := result.RowsAffected()
			return [2]int64{id, affected}
		}
		require.Equal(t, [2]int64{300, 2}, outcome("INSERT INTO t (v) VALUES (?), (?)", 1, 2))
		require.Equal(t, [2]int64{0, matched}, outcome("UPDATE t SET v = ?", 2))
		require.Equal(t, [2]int64{70000, 1}, outcome("INSERT INTO t VALUES (70000, 0)"))
	}
}

func TestDriverTransactionOptions(t *testing.T) {
	db := open(t, "")
	harness.Exec(t, db, "CREATE TABLE t (v INT)", "INSERT INTO t VALUES (0)")
	for level, seen := range map[sql.IsolationLevel]int{sql.LevelReadCommitted: 1, sql.LevelRepeatableRead: 0} {
		tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: level, ReadOnly: true})
		require.NoError(t, err)
		var before, after int
		require.NoError(t, tx.QueryRow("SELECT v FROM t").Scan(&before))
		harness.Exec(t, db, "UPDATE t SET v = v + 1")
		require.NoError(t, tx.QueryRow("SELECT v FROM t").Scan(&after))
		require.Equal(t, seen, after-before, level)
		_, err = tx.Exec("DELETE FROM t")
		requireCode(t, 1792, err)
		require.NoError(t, tx.Commit())
	}
}

func TestDriverMultipleStatements(t *testing.T) {
	_, err := open(t, "").Exec("DO 1; DO 2")
	requireCode(t, 1064, err)

	db := open(t, "multiStatements=true")
	db.SetMaxOpenConns(1)
	harness.Exec(t, db, "CREATE TABLE t (v INT PRIMARY KEY); CREATE PROCEDURE p() BEGIN SELECT 2; SELECT 3; END; ")
	_, err = db.Exec("BEGIN; INSERT INTO t VALUES (1); INSERT INTO t VALUES (1); COMMIT")
	requireCode(t, 1062, err)
	harness.Exec(t, db, "ROLLBACK")

	rows, err := db.Query("SELECT COUNT(*) FROM t; SELECT LENGTH(';'); CALL p(); DO 0; SELECT 4; SELECT missing; SELECT 5")
	require.NoError(t, err)
	var got []int
	for more := true; more; more = rows.NextResultSet() {
		for n := 0; rows.Next(); got = append(got, n) {
			require.NoError(t, rows.Scan(&n))
		}
	}
	require.Equal(t, []int{0, 1, 2, 3, 4}, got)
	requireCode(t, 1054, rows.Err())
}

func TestDriverLargeValues(t *testing.T) {
	// The first sends a packet of several frames, and the second sends the argument ahead in pieces.
	for _, parameters := range []string{"", "maxAllowedPacket=1000000"} {
		data := bytes.Repeat([]byte("\xff0123456789abcdef"), 1<<20)
		require.True(t, bytes.Equal(data, harness.Value[[]byte](t, open(t, parameters), "SELECT CAST(? AS BINARY)", data)))
	}
}

func TestDriverErrorAfterRows(t *testing.T) {
	db := open(t, "")
	db.SetMaxOpenConns(1)
	harness.Exec(t, db, "CREATE TABLE t (id INT PRIMARY KEY)",
		"INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500) SELECT i FROM n")
	rows, err := db.Query("SELECT REPEAT('x', 1000), 9223372036854775407 + id FROM t ORDER BY id")
	require.NoError(t, err)
	count := 0
	for rows.Next() {
		count++
	}
	require.Equal(t, 400, count)
	requireCode(t, 1690, rows.Err())
	require.Equal(t, 1, harness.Value[int](t, db, "SELECT 1"))
}

func TestDriverLocalFile(t *testing.T) {
	db := open(t, "")
	db.SetMaxOpenConns(1)
	harness.Exec(t, db, "CREATE TABLE t (v INT)")
	lines := strings.Repeat("1\n", 20_000)
	mysql.RegisterReaderHandler("ones", func() io.Reader { return strings.NewReader(lines) })
	harness.Exec(t, db, "LOAD DATA LOCAL INFILE 'Reader::ones' INTO TABLE t")
	_, err := db.Exec("LOAD DATA LOCAL INFILE 'Reader::ones' INTO TABLE t (@v) SET v = (SELECT 1 UNION SELECT 2)")
	requireCode(t, 1242, err)
	require.Equal(t, 20_000, harness.Value[int](t, db, "SELECT SUM(v) FROM t"))
}

func TestDriverStatementOutlivesAlter(t *testing.T) {
	db := open(t, "")
	db.SetMaxOpenConns(1)
	harness.Exec(t, db, "CREATE TABLE t (a INT)", "INSERT INTO t VALUES (7)")
	statement, err := db.Prepare("SELECT * FROM t WHERE a > ?")
	require.NoError(t, err)
	var a, b string
	require.NoError(t, statement.QueryRow(1).Scan(&a))
	harness.Exec(t, db, "ALTER TABLE t MODIFY a DECIMAL(3,1), ADD b VARCHAR(5) DEFAULT 'new'")
	require.NoError(t, statement.QueryRow("1.5").Scan(&a, &b))
	require.Equal(t, "7.0 new", a+" "+b)
}

// MySQL lets the statement wait on, so this one is percodb's alone.
func TestCancellingFreesLocks(t *testing.T) {
	server := harness.Start(t)
	server.Database(t, "d", "")
	embedded, err := server.Instance.Connect("root@/d")
	require.NoError(t, err)
	for i, db := range []*sql.DB{harness.Connect(t, server.DSN("d")), embedded} {
		table := fmt.Sprint("t", i)
		harness.Exec(t, db, "CREATE TABLE "+table+" (id INT PRIMARY KEY)", "INSERT INTO "+table+" VALUES (1), (2)")
		lock := func(id int) *sql.Tx {
			tx, err := db.Begin()
			require.NoError(t, err)
			_, err = tx.Exec("DELETE FROM "+table+" WHERE id = ?", id)
			require.NoError(t, err)
			return tx
		}
		holder := lock(1)
		for _, slow := range []string{"DELETE FROM " + table + " WHERE id = 1", "DO SLEEP(600)"} {
			waiter := lock(2)
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				defer cancel()
				assert.Eventually(t, func() bool {
					return db.QueryRow("SELECT id FROM information_schema.processlist WHERE info = ?", slow).Scan(new(int)) == nil
				}, time.Minute, time.Millisecond)
			}()
			_, err = waiter.ExecContext(ctx, slow)
			require.ErrorIs(t, err, context.Canceled)
		}
		require.NoError(t, lock(2).Rollback())
		require.NoError(t, holder.Rollback())
	}
}
