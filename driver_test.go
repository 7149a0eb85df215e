package percodb_test

import (
	"database/sql"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb"
	"github.com/percodb/percodb/tests/harness"
)

func open(t testing.TB, name string) *sql.DB {
	db, err := sql.Open("percodb", name)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func TestDirectoryKeepsCommitsAndTriggers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	db := open(t, dir+"?database=my+shop&password=a%26b")
	harness.Exec(t, db, "CREATE TABLE sale (amount INT)", "CREATE TABLE total (amount INT, at DATETIME)", "INSERT INTO total VALUES (0, NOW())",
		"CREATE TRIGGER keep ASYNC AFTER INSERT ON sale FOR EACH ROW UPDATE total SET amount = amount + NEW.amount", "INSERT INTO sale VALUES (5)")
	unfinished, err := db.Begin()
	require.NoError(t, err)
	_, err = unfinished.Exec("INSERT INTO sale VALUES (100)")
	require.NoError(t, err)

	_, err = sql.Open("percodb", dir)
	require.ErrorContains(t, err, "in use")
	require.NoError(t, db.Close())
	_, err = sql.Open("percodb", dir)
	require.ErrorContains(t, err, "Access denied")

	db = open(t, dir+"?database=my+shop&password=a%26b&parseTime=true")
	harness.Exec(t, db, "INSERT INTO sale VALUES (2)", "DO WAIT_FOR_TRIGGERS(30)")
	require.Equal(t, 7, harness.Value[int](t, db, "SELECT amount FROM total"))
	require.NotZero(t, harness.Value[time.Time](t, db, "SELECT at FROM total"))
}

func TestInstancesShareNothing(t *testing.T) {
	a, b := open(t, percodb.Memory), open(t, percodb.Memory)
	harness.Exec(t, a, "CREATE TABLE t (v INT)", "INSERT INTO t VALUES (1)", "SET GLOBAL max_connections = 7", "CREATE USER u", "DO GET_LOCK('l', 0)")
	harness.Exec(t, b, "CREATE TABLE t (v TEXT)", "INSERT INTO t VALUES ('other')", "CREATE USER u")
	require.Equal(t, "1", harness.Value[string](t, a, "SELECT v FROM t"))
	require.NoError(t, a.Close())
	require.Equal(t, "other", harness.Value[string](t, b, "SELECT v FROM t"))
	require.NotEqual(t, 7, harness.Value[int](t, b, "SELECT @@max_connections"))
	require.Equal(t, 1, harness.Value[int](t, b, "SELECT IS_FREE_LOCK('l')"))
}

func TestBadNamesAreRefused(t *testing.T) {
	for name, message := range map[string]string{
		"": "name a data directory", ":memory:?parseTime=maybe": "maybe", ":memory:?listen=nowhere": "missing port", ":memory:?password=%": "escaped",
	} {
		_, err := sql.Open("percodb", name)
		require.ErrorContains(t, err, message, name)
	}
}

func TestOnlyAnAbandonedSocketIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	require.NoError(t, os.WriteFile(path, []byte("precious"), 0o600))
	_, err := percodb.Open(percodb.Options{Socket: path})
	require.ErrorContains(t, err, "in use")
	require.NoError(t, os.Remove(path))

	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	require.NoError(t, err)
	_, err = percodb.Open(percodb.Options{Socket: path})
	require.ErrorContains(t, err, "in use")
	listener.SetUnlinkOnClose(false)
	require.NoError(t, listener.Close())

	harness.Exec(t, open(t, ":memory:?socket="+path), "CREATE TABLE t (v INT)")
	require.Zero(t, harness.Value[int](t, harness.Connect(t, "root@unix("+path+")/main"), "SELECT COUNT(*) FROM t"))
}

func BenchmarkOpenInMemory(b *testing.B) {
	for b.Loop() {
		db, err := sql.Open("percodb", percodb.Memory)
		require.NoError(b, err)
		harness.Exec(b, db, "CREATE TABLE t (v INT)")
		require.NoError(b, db.Close())
	}
}

func BenchmarkEmbeddedPointRead(b *testing.B) {
	db := open(b, percodb.Memory)
	harness.Exec(b, db, "CREATE TABLE t (id INT PRIMARY KEY, v TEXT)", "INSERT INTO t VALUES (1, 'one')")
	statement, err := db.Prepare("SELECT v FROM t WHERE id = ?")
	require.NoError(b, err)
	for b.Loop() {
		var v string
		if err := statement.QueryRow(1).Scan(&v); err != nil {
			b.Fatal(err)
		}
	}
}
