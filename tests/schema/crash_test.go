package schema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	gms "github.com/dolthub/go-mysql-server/sql"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/sqlengine"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/txn"
)

// node is an engine on a file system that can lose what was not synced.
type node struct {
	t      *testing.T
	db     *txn.DB
	conn   *sqlengine.Conn
	answer strings.Builder
	close  func()
}

var starts atomic.Int64

func boot(t *testing.T, files vfs.FS) *node {
	store, err := pebble.Open(pebble.Options{Dir: "data", FS: files, CacheSize: 1 << 20})
	require.NoError(t, err)
	// Each start comes an hour after the last, so the locks that a crash left have expired.
	ahead := time.Duration(starts.Add(1)) * time.Hour
	clock := func() time.Time { return time.Now().Add(ahead) }
	// A small buffer makes the rewrite spill, and commit in several steps.
	db, err := txn.Open(store, txn.Config{SpillSize: 16 << 10, ManualGC: true, Clock: clock})
	require.NoError(t, err)
	engine, err := sqlengine.Open(db, sqlengine.Options{})
	require.NoError(t, err)
	n := &node{t: t, db: db}
	n.conn, err = engine.Connect(session.Client{ID: engine.NewConnID(), Account: catalog.Account{User: "root", Host: "localhost"}})
	require.NoError(t, err)
	n.close = sync.OnceFunc(func() {
		n.conn.Close()
		require.NoError(t, engine.Close())
		require.NoError(t, db.Close())
	})
	t.Cleanup(n.close)
	return n
}

func (n *node) Columns([]session.Column) error { return nil }
func (n *node) EndRows() error                 { return nil }

func (n *node) Row(row gms.Row) error {
	_, err := fmt.Fprintln(&n.answer, row...)
	return err
}

// run returns the rows of some statements as text.
func (n *node) run(statements ...string) string {
	n.answer.Reset()
	for _, statement := range statements {
		_, err := n.conn.Query(statement, n)
		require.NoError(n.t, err, statement)
	}
	return n.answer.String()
}

// storedKeys counts the rows and index entries of all tables that GC leaves.
func (n *node) storedKeys() (count int) {
	n.db.SetGCLifeTime(-time.Second) // So that even this millisecond is collected.
	require.NoError(n.t, n.db.CollectGarbage(n.t.Context()))
	tx := n.db.Begin(txn.Options{ReadOnly: true})
	defer tx.Rollback()
	keys := tx.View().Scan(n.t.Context(), []byte("t"), []byte("u"), false)
	defer keys.Close()
	for keys.Next() {
		count++
	}
	require.NoError(n.t, keys.Err())
	return count
}

func (n *node) state() string {
	return n.run("SHOW CREATE TABLE d.t", "CHECKSUM TABLE d.t", "CHECK TABLE d.t") + fmt.Sprint(n.storedKeys())
}

const numbers = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900) "

func TestCrashInAlterLeavesOldTableOrNew(t *testing.T) {
	for _, alter := range []string{
		"ALTER TABLE d.t MODIFY a VARCHAR(9), ADD UNIQUE (a, id), ADD b INT AS (id * 2)",
		"ALTER TABLE d.t ADD UNIQUE (a, id), ADD c INT DEFAULT 1, DROP INDEX a",
	} {
		var mu sync.Mutex // Guards what follows.
		var crashes []*vfs.MemFS
		recording, r, files := false, rand.New(rand.NewPCG(1, 0)), vfs.NewCrashableMem()
		record := func(on bool) {
			mu.Lock()
			defer mu.Unlock()
			recording = on
		}
		n := boot(t, errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
			mu.Lock()
			defer mu.Unlock()
			if recording && op.Kind.ReadOrWrite() == errorfs.OpIsWrite && strings.HasSuffix(op.Path, ".log") && len(crashes) < 30 {
				crashes = append(crashes, files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * r.IntN(3), RNG: r}))
			}
			return nil
		})))
		n.run("CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY, a INT, KEY (a)) "+numbers+"SELECT i AS id, i % 7 AS a FROM n")
		before := n.state()
		record(true)
		n.run(alter)
		record(false)
		acknowledged := files.CrashClone(vfs.CrashCloneCfg{})
		after := n.state()
		require.NotEqual(t, before, after)
		require.Equal(t, after, boot(t, acknowledged).state())

		undone := 0
		for _, crash := range crashes {
			survivor := boot(t, crash)
			if survivor.state() == before {
				undone++
				survivor.run(alter)
			}
			require.Equal(t, after, survivor.state())
			survivor.close()
		}
		require.Positive(t, undone)
		t.Logf("%d of %d crashes undid the statement", undone, len(crashes))
	}
}

func TestNothingDroppedIsKept(t *testing.T) {
	files := vfs.NewCrashableMem()
	n := boot(t, files)
	n.run("CREATE DATABASE d", "CREATE TEMPORARY TABLE d.tmp (KEY (i)) "+numbers+"SELECT i FROM n", "ALTER TABLE d.tmp ADD PRIMARY KEY (i)")
	require.Equal(t, 1800, n.storedKeys())
	require.Zero(t, boot(t, files.CrashClone(vfs.CrashCloneCfg{})).storedKeys(), "after a crash")

	n.run("CREATE TABLE d.a SELECT * FROM d.tmp", "CREATE TABLE d.b (KEY (i)) SELECT * FROM d.tmp", "TRUNCATE d.a", "DROP INDEX i ON d.b")
	_, err := n.conn.Query("ALTER TABLE d.b ADD KEY (i), ADD CHECK (i < 900)", n)
	require.ErrorContains(t, err, "3819")
	require.Equal(t, 2700, n.storedKeys())

	n.run("BEGIN", "INSERT INTO d.tmp VALUES (0)", "DROP TEMPORARY TABLE d.tmp")
	n.storedKeys()
	n.run("COMMIT", "CREATE TEMPORARY TABLE d.tmp SELECT 1", "DROP DATABASE d")
	require.NoError(t, n.conn.Reset())
	require.Zero(t, n.storedKeys())
}
