package concurrency_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

func TestReadOnlyServerRefusesOtherSessionsWrites(t *testing.T) {
	server := harness.Start(t)
	root := server.Database(t, "d", "")
	harness.Exec(t, root, "CREATE TABLE t (id INT)", "CREATE USER app", "GRANT ALL ON d.* TO app")
	app := harness.Connect(t, "app@tcp("+server.Addr+")/d")
	harness.Exec(t, app, "INSERT INTO t VALUES (1)")

	harness.Exec(t, root, "SET GLOBAL read_only = ON", "INSERT INTO t VALUES (2)")
	for _, statement := range []string{"INSERT INTO t VALUES (1)", "DROP TABLE t"} {
		_, err := app.Exec(statement)
		require.ErrorContains(t, err, "1290")
	}
	harness.Exec(t, root, "SET GLOBAL super_read_only = ON")
	_, err := root.Exec("DELETE FROM t")
	require.ErrorContains(t, err, "1290")
	require.Equal(t, 2, harness.Value[int](t, app, "SELECT COUNT(*) FROM t"))
}
