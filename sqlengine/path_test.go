package sqlengine

import (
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

func TestPanicUndoesOnlyItsStatement(t *testing.T) {
	store, err := pebble.OpenMemory()
	require.NoError(t, err)
	db, err := txn.Open(store, txn.Config{})
	require.NoError(t, err)
	log, logged := logtest.NewNullLogger()
	engine, err := Open(db, Options{Log: log})
	require.NoError(t, err)
	engine.services.Functions["faulty"] = session.Function{Type: types.Int64, Call: func(*sql.Context, []*string) (any, error) { panic("a bug") }}
	conn, err := engine.Connect(Client{Account: catalog.Account{User: "root", Host: "localhost"}})
	require.NoError(t, err)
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

	_, err = conn.Query("INSERT INTO t VALUES (2), (3)", nil)
	require.True(t, sqlerr.Internal.Is(err), "%v", err)
	require.Contains(t, logged.LastEntry().Message, "a bug")
	affected("COMMIT")
	require.EqualValues(t, 1, affected("DELETE FROM t"))

	conn.Close()
	require.NoError(t, engine.Close())
	require.NoError(t, db.Close())
}
