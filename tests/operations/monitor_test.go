package operations

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb"
	"github.com/percodb/percodb/tests/harness"
)

func TestMetricsAndHealth(t *testing.T) {
	server := harness.Start(t, func(o *percodb.Options) { o.MetricsListen = "127.0.0.1:0" })
	get := func(path string) string {
		response, err := http.Get(fmt.Sprintf("http://%s%s", server.Instance.MetricsAddr(), path))
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		require.Equal(t, http.StatusOK, response.StatusCode)
		return string(body)
	}
	db := server.Database(t, "bank", "")
	createBank(t, db)
	harness.Exec(t, db, "SET GLOBAL percodb_observer_workers = 0")
	require.NoError(t, errors.Join(transfer(db), transfer(db)))
	_, err := db.Exec("INSERT INTO account VALUES (1, 1)")
	require.Error(t, err)

	require.Equal(t, "ok\n", get("/healthz"))
	metrics := get("/metrics")
	for _, line := range []string{
		`percodb_statement_seconds_count{verb="update"} 4`, `percodb_statement_errors_total{code="1062"} 1`,
		"percodb_trigger_pending_rows 2", "percodb_deadlocks_total 0",
	} {
		require.Contains(t, metrics, "\n"+line+"\n")
	}
	for _, name := range []string{"commits_total", "trigger_lag_seconds", "pebble_log_bytes_total"} {
		require.Regexp(t, "\npercodb_"+name+` [0.]*[1-9]`, metrics)
	}
}

func TestSlowLogHoldsNoValues(t *testing.T) {
	log, entries := logtest.NewNullLogger()
	db := harness.Start(t, func(o *percodb.Options) { o.Log = log }).Database(t, "test", "")
	db.SetMaxOpenConns(1)
	harness.Exec(t, db, "SET long_query_time = 0.02", "DO 1", "DO /* hunter2 */ SLEEP(0.03),\n 'hunter2', 0x68")
	require.Equal(t, "DO SLEEP(?), ?, ?", entries.LastEntry().Data["statement"])

	harness.Exec(t, db, "SET long_query_time = 0")
	for statement, logged := range map[string]string{
		"CREATE USER a IDENTIFIED BY 'hunter2'":     "CREATE USER a IDENTIFIED ...",
		"CREATE USER b IDENTIFIED BY hunter2":       "CREATE USER b IDENTIFIED ...",
		"SET PASSWORD FOR nobody = hunter2":         "SET PASSWORD ...",
		"SELECT password FROM t WHERE a = 'hunter2": "SELECT password FROM t WHERE a = ? ...",
	} {
		_, _ = db.Exec(statement) // Those that fail are logged too.
		require.Equal(t, logged, entries.LastEntry().Data["statement"])
		require.NotContains(t, fmt.Sprint(entries.LastEntry().Data), "hunter2")
	}
}
