package sqlengine

import (
	"errors"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/txn"
)

func connectInMemory(t *testing.T, opts Options) *Conn {
	store, err := pebble.OpenMemory()
	require.NoError(t, err)
	db, err := txn.Open(store, txn.Config{})
	require.NoError(t, err)
	engine, err := Open(db, opts)
	require.NoError(t, err)
	conn, err := engine.Connect(Client{Account: catalog.Account{User: "root", Host: "localhost"}})
	require.NoError(t, err)
	t.Cleanup(func() {
		conn.Close()
		require.NoError(t, engine.Close())
		require.NoError(t, db.Close())
	})
	return conn
}

func TestSpillingStopsBeforeTheDiskIsFull(t *testing.T) {
	dir, room := t.TempDir(), error(nil)
	conn := connectInMemory(t, Options{TempDir: dir, Variables: map[string]any{"percodb_query_memory": 2 << 20}, RequireRoom: func(asked string) error {
		require.Equal(t, dir, asked)
		return room
	}})
	const spills = `DO (WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 1000)
		SELECT COUNT(*) FROM (SELECT DISTINCT CONCAT(i, REPEAT(_binary'x', 10000)) FROM r) d)`
	_, err := conn.Query(spills, nil)
	require.NoError(t, err)
	room = errors.New("no room")
	_, err = conn.Query(spills, nil)
	require.True(t, sqlerr.TempFileFailure.Is(err), "%v", err)
}

func TestPanicUndoesOnlyItsStatement(t *testing.T) {
	log, logged := logtest.NewNullLogger()
	conn := connectInMemory(t, Options{Log: log})
	conn.engine.services.Functions["faulty"] = session.Function{Type: types.Int64, Call: func(*sql.Context, []*string) (any, error) { panic("a bug") }}
	affected := func(statement string) uint64 {
		result, err := conn.Query(statement, nil)
		require.NoError(t, err, statement)
		return result.Affected
	}
	for _, statement := range []string{
		"CREATE DATABASE d", "USE d", "CREATE TABLE t (id INT PRIMARY KEY)",
		"CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW SET @x = IF(NEW.id = 3, faulty(), 0)",
		"BEGIN", "INSERT INTO t VALUES (1)",
	} {
		affected(statement)
	}

	_, err := conn.Query("INSERT INTO t VALUES (2), (3)", nil)
	require.True(t, sqlerr.Internal.Is(err), "%v", err)
	require.Contains(t, logged.LastEntry().Message, "a bug")
	affected("COMMIT")
	require.EqualValues(t, 1, affected("DELETE FROM t"))
}
