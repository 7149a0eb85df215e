// Package loaddata tests LOAD DATA and the server's file access, over the wire.
package loaddata

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

var peer = flag.String("dsn", "", "a database of MySQL to run testdata in; with -rewrite, its answers become the expected ones")

func code(err error) uint16 {
	if failure, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return failure.Number
	}
	return 0
}

func serve(name, content string) {
	mysql.RegisterReaderHandler(name, func() io.Reader { return strings.NewReader(content) })
}

// TestLocalFiles runs the blocks of testdata/local. Each has statements that make a table t, then a
// file as a Go string, and then the end of the statement that loads it.
func TestLocalFiles(t *testing.T) {
	var db *sql.DB
	if *peer != "" {
		db = harness.Connect(t, *peer)
	} else {
		db = harness.Start(t).Database(t, "test", "")
	}
	db.SetMaxOpenConns(1)
	datadriven.RunTest(t, "testdata/local", func(t *testing.T, d *datadriven.TestData) string {
		lines := strings.Split(d.Input, "\n")
		n := len(lines) - 2
		harness.Exec(t, db, append([]string{"DROP TABLE IF EXISTS t"}, lines[:n]...)...)
		file, err := strconv.Unquote(lines[n])
		require.NoError(t, err)
		serve("file", file)
		result, err := db.Exec("LOAD DATA LOCAL INFILE 'Reader::file' " + lines[n+1])
		if err != nil {
			return fmt.Sprintf("error %d\n%s", code(err), show(t, db, "SELECT * FROM t ORDER BY 1"))
		}
		affected, err := result.RowsAffected()
		require.NoError(t, err)
		return fmt.Sprintf("%d affected\n%s%s", affected, show(t, db, "SHOW WARNINGS"), show(t, db, "SELECT * FROM t ORDER BY 1"))
	})
}

func show(t *testing.T, db *sql.DB, query string) (text string) {
	rows, err := db.Query(query)
	require.NoError(t, err)
	columns, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		values := make([]any, len(columns))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		require.NoError(t, rows.Scan(values...))
		var shown []string
		for _, v := range values {
			if v := v.(*sql.NullString); v.Valid {
				shown = append(shown, strconv.Quote(v.String))
			} else {
				shown = append(shown, "NULL")
			}
		}
		text += strings.Join(shown, " ") + "\n"
	}
	require.NoError(t, rows.Err())
	return text
}

func TestLoadRunsAgainAfterAConflict(t *testing.T) {
	db := harness.Start(t).Database(t, "test", "")
	harness.Exec(t, db, "CREATE TABLE t(id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (2, 10)")
	rival, err := db.Begin()
	require.NoError(t, err)
	_, err = rival.Exec("UPDATE t SET v = 20")
	require.NoError(t, err)
	serve("again", "1\n2\n3\n")
	done := make(chan error)
	go func() {
		_, err := db.Exec("LOAD DATA LOCAL INFILE 'Reader::again' REPLACE INTO TABLE t (id) SET v = (SELECT MAX(v) FROM (SELECT v FROM t) AS old)")
		done <- err
	}()
	require.Eventually(t, func() bool {
		return harness.Value[int](t, db, "SELECT COUNT(*) FROM percodb.locks WHERE blocked_by IS NOT NULL") > 0
	}, 20*time.Second, time.Millisecond)
	require.NoError(t, rival.Commit())
	require.NoError(t, <-done)
	require.Equal(t, 60, harness.Value[int](t, db, "SELECT SUM(v) FROM t"))
}

func TestServerFilesNeedADirectoryAndThePrivilege(t *testing.T) {
	base := t.TempDir()
	dir := filepath.Join(base, "files")
	require.NoError(t, errors.Join(
		os.Mkdir(dir, 0o700), os.Mkdir(dir+"-other", 0o700),
		os.WriteFile(filepath.Join(dir, "good"), []byte("1\n2\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "bad"), []byte("3\nx\n"), 0o600),
		os.WriteFile(filepath.Join(dir+"-other", "secret"), []byte("9\n"), 0o600),
		os.Symlink(filepath.Join(dir+"-other", "secret"), filepath.Join(dir, "link"))))
	server := harness.Start(t, harness.WithVariable("secure_file_priv", dir))
	root, closed := server.Database(t, "test", ""), harness.Start(t).Database(t, "test", "")
	harness.Exec(t, closed, "CREATE TABLE t(id INT)")
	harness.Exec(t, root, "CREATE TABLE t(id INT)", "CREATE USER clerk", "GRANT ALL ON test.* TO clerk")
	clerk := harness.Connect(t, "clerk@tcp("+server.Addr+")/test")
	for _, c := range []struct {
		db   *sql.DB
		file string
		code uint16
	}{
		{closed, "/good", 1290}, {clerk, "/good", 1045},
		{root, "-other/secret", 1290}, {root, "/../files-other/secret", 1290}, {root, "/link", 29}, {root, "/missing", 29}, {root, "/.", 1085},
	} {
		_, err := c.db.Exec(fmt.Sprintf("LOAD DATA INFILE '%s' INTO TABLE t", dir+c.file))
		require.Equal(t, c.code, code(err), "%s: %v", c.file, err)
		require.True(t, harness.Value[bool](t, c.db, "SELECT LOAD_FILE(?) IS NULL", dir+c.file), c.file)
	}
	require.Equal(t, "1\n2\n", harness.Value[string](t, root, "SELECT LOAD_FILE(?)", dir+"/good"))
	_, err := root.Exec(fmt.Sprintf("LOAD DATA INFILE '%s/bad' INTO TABLE t", dir))
	require.ErrorContains(t, err, "at row 2")

	const format = `FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' LINES TERMINATED BY '\r\n'`
	harness.Exec(t, root, fmt.Sprintf("LOAD DATA INFILE '%s/good' INTO TABLE t", dir),
		`CREATE TABLE a AS SELECT id, IF(id = 1, 'say "a,b"\r\n\\N\0', NULL) AS s FROM t`, "CREATE TABLE b LIKE a",
		fmt.Sprintf("SELECT * FROM a INTO OUTFILE '%s/out' %s", dir, format), fmt.Sprintf("LOAD DATA INFILE '%s/out' INTO TABLE b %s", dir, format))
	require.Equal(t, "\"1\" \"say \\\"a,b\\\"\\r\\n\\\\N\\x00\"\n\"2\" NULL\n", show(t, root, "SELECT * FROM b ORDER BY id"))
}
