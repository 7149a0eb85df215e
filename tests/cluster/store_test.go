//go:build unix

package cluster

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/percodb/percodb/kv/etcd/etcdtest"
	"github.com/percodb/percodb/tests/harness"
)

func run(t *testing.T, binary string, args ...string) {
	output, err := exec.Command(binary, args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestDatabaseMovesToEtcdAndBack(t *testing.T) {
	t.Parallel()
	store, binary, dir := address(etcdtest.Start(t, 1).Endpoints, "moved"), build(t), t.TempDir()
	server := launch(t, binary, "--data", filepath.Join(dir, "first"))
	harness.Exec(t, server.Database(t, "moved", ""), schema...)
	for move, place := range [][]string{{"--store", store}, {"--data", filepath.Join(dir, "second")}} {
		harness.Exec(t, server.Database(t, "moved", ""), "SET GLOBAL percodb_observer_workers = 0", fmt.Sprintf("INSERT INTO list VALUES (%d, '', 5, 0)", move))
		file := filepath.Join(dir, fmt.Sprint("backup", move))
		run(t, binary, "backup", "--dsn", server.DSN(""), file)
		require.NoError(t, server.Stop())
		run(t, binary, append([]string{"restore", file}, place...)...)
		require.Error(t, exec.Command(binary, append([]string{"restore", file}, place...)...).Run())
		run(t, binary, append([]string{"check"}, place...)...)

		server = launch(t, binary, place...)
		db := server.Database(t, "moved", "")
		require.Zero(t, harness.Value[int](t, db, "SELECT WAIT_FOR_TRIGGERS(30)"))
		require.Equal(t, 5*(move+1), harness.Value[int](t, db, "SELECT size FROM total"))
	}
}

// TestNodeKilledInMidCommit kills a node on each side of a long commit's commit point.
func TestNodeKilledInMidCommit(t *testing.T) {
	t.Parallel()
	const rows = 1000
	etcd := etcdtest.Start(t, 1)
	store, client := address(etcd.Endpoints, "torn")+"?lease=3s", etcd.Client()
	db := launch(t, build(t), "--store", store).Database(t, "torn", "")
	cells := func() int64 {
		found, err := client.Get(t.Context(), "/torn/r", clientv3.WithPrefix(), clientv3.WithCountOnly())
		require.NoError(t, err)
		return found.Count
	}
	for _, table := range []string{"undecided", "decided"} {
		harness.Exec(t, db, "CREATE TABLE "+table+" (id INT PRIMARY KEY, k INT, KEY (k))")
		victim := launch(t, build(t), "--store", store)
		doomed, before, ended := victim.Database(t, "torn", ""), cells(), make(chan error, 1)
		go func() {
			_, err := doomed.Exec(fmt.Sprintf("INSERT INTO %s WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < %d) SELECT i, i FROM r", table, rows))
			ended <- err
		}()
		require.Eventually(t, func() bool {
			if table == "decided" {
				return harness.Value[int](t, db, "SELECT COUNT(*) FROM decided WHERE id = 1") == 1
			}
			return cells() > before+100
		}, time.Minute, 5*time.Millisecond)
		victim.Kill()
		acknowledged := <-ended == nil

		changed, err := db.Exec("UPDATE " + table + " SET k = 0 WHERE id IN (1, 999)")
		require.NoError(t, err)
		n, err := changed.RowsAffected()
		require.NoError(t, err)
		t.Logf("%s: acknowledged %v, committed %v", table, acknowledged, n > 0)
		if acknowledged || table == "decided" {
			require.EqualValues(t, 2, n)
		}
		require.EqualValues(t, n*rows/2, harness.Value[int](t, db, "SELECT COUNT(*) FROM "+table))
	}
	run(t, build(t), "check", "--store", store)
}

func TestLargeRowsAndFullQuota(t *testing.T) {
	t.Parallel()
	// A megabyte apart, the quotas are passed by different steps of a commit.
	for _, quota := range []string{"20000000", "21000000"} {
		t.Run(quota, func(t *testing.T) { fillQuota(t, quota) })
	}
}

func fillQuota(t *testing.T, quota string) {
	etcd := etcdtest.Start(t, 1, "--quota-backend-bytes="+quota, "--backend-batch-interval=1ms")
	db := launch(t, build(t), "--store", address(etcd.Endpoints, "full")).Database(t, "quota", "")
	harness.Exec(t, db, "CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB)", "INSERT INTO t VALUES (1, SPACE(1400000)), (2, SPACE(1400000))")
	_, err := db.Exec("INSERT INTO t VALUES (3, ''), (4, SPACE(1500000))")
	require.ErrorContains(t, err, "the limit in a cluster is 1400 KiB")

	stored := 2
	for err = nil; err == nil && stored < 50; {
		if _, err = db.Exec("INSERT INTO t VALUES (?, SPACE(1000000))", stored+1); err == nil {
			stored++
		}
	}
	require.ErrorContains(t, err, "etcd has reached its quota")

	client := etcd.Client()
	status, err := client.Status(t.Context(), etcd.Endpoints[0])
	require.NoError(t, err)
	succeed := func(_ any, err error) { require.NoError(t, err) }
	succeed(client.Compact(t.Context(), status.Header.Revision-1, clientv3.WithCompactPhysical()))
	succeed(client.Defragment(t.Context(), etcd.Endpoints[0]))
	succeed(client.AlarmDisarm(t.Context(), &clientv3.AlarmMember{}))
	harness.Exec(t, db, "INSERT INTO t VALUES (0, '')")
	require.Equal(t, stored+1, harness.Value[int](t, db, "SELECT COUNT(*) FROM t"))
}
