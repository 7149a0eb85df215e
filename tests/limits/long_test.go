package limits_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

var long = flag.Bool("long", false, "also run the tests that take minutes")

func requireLong(t *testing.T) {
	if !*long {
		t.Skip("run with make limits")
	}
}

func TestLargeResultStreams(t *testing.T) {
	requireLong(t)
	server, db := launch(t)
	require.Equal(t, "10000000 rows to xxxxxxxxxxxxxxxxxxxx", outcome(db, "SELECT REPEAT('x', 100 + a.i % 2) FROM n a, n b, n c WHERE c.i <= 10"))
	t.Logf("peak memory %d MiB", peakMemory(t, server.PID())>>20)
	require.Less(t, peakMemory(t, server.PID()), memoryCap/4)
}

func TestClosedStatementsAreForgotten(t *testing.T) {
	requireLong(t)
	server, db := launch(t)
	for i := range 200_000 {
		require.Equal(t, i+1, harness.Value[int](t, db, fmt.Sprintf("SELECT i + %d FROM n WHERE i = ?", i), 1))
	}
	t.Logf("peak memory %d MiB", peakMemory(t, server.PID())>>20)
	require.Less(t, peakMemory(t, server.PID()), memoryCap/4)
}

// TestLargeTransaction writes 2 GB in one transaction, and then indexes and rewrites it.
func TestLargeTransaction(t *testing.T) {
	requireLong(t)
	server, db := launch(t, "--cache-size", "256MiB")
	reader := server.Database(t, "limits", "")
	harness.Exec(t, db, "CREATE TABLE big (id INT PRIMARY KEY, k INT, filler VARBINARY(1000))", "BEGIN")
	for half := range 2 {
		harness.Exec(t, db, fmt.Sprintf("INSERT INTO big SELECT (a.i * 1000 + b.i) + %d, b.i, RANDOM_BYTES(1000) FROM n a, n b", half*1_000_000))
	}
	committed := make(chan error)
	go func() {
		_, err := db.Exec("COMMIT")
		committed <- err
	}()
	readsDuringCommit := 0
	for harness.Value[int](t, reader, "SELECT COUNT(*) FROM big WHERE id IN (1001, 2001000)") == 0 {
		readsDuringCommit++
		harness.Exec(t, reader, "DO SLEEP(0.05)")
	}
	require.NoError(t, <-committed)
	require.Greater(t, readsDuringCommit, 2, "the reader waited for the commit")
	harness.Exec(t, db, "CREATE INDEX by_k ON big (k)", "ALTER TABLE big MODIFY k VARCHAR(10)")
	require.Equal(t, 2000, harness.Value[int](t, reader, "SELECT COUNT(*) FROM big WHERE k = '7'"))
	t.Logf("peak memory %d MiB, %d reads during the commit", peakMemory(t, server.PID())>>20, readsDuringCommit)
	require.Less(t, peakMemory(t, server.PID()), 1536<<20)
}
