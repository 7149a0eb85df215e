// Package operations tests backup, restore, check and monitoring, as an operator uses them.
package operations

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb"
	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/tests/harness"
	"github.com/percodb/percodb/txn"
)

var ctx = context.Background()

func inDir(dir string) harness.Option { return func(o *percodb.Options) { o.Dir = dir } }

// command runs the real binary.
type command struct {
	*testing.T
	binary string
}

func (c command) succeeds(args ...string) string {
	c.Helper()
	output, err := exec.Command(c.binary, args...).CombinedOutput()
	require.NoError(c, err, "%s", output)
	return string(output)
}

func (c command) fails(complaint string, args ...string) {
	c.Helper()
	output, err := exec.Command(c.binary, args...).CombinedOutput()
	require.Error(c, err, "%s", output)
	require.Contains(c, string(output), complaint)
}

const accounts = 200

func createBank(t *testing.T, db *sql.DB) {
	harness.Exec(t, db,
		"CREATE TABLE account(id INT PRIMARY KEY, coins INT NOT NULL, KEY by_coins(coins))",
		"CREATE TABLE transfer(id INT AUTO_INCREMENT PRIMARY KEY, payer INT, CONSTRAINT paid_by FOREIGN KEY(payer) REFERENCES account(id))",
		"CREATE TABLE tally(n INT)", "INSERT INTO tally VALUES (0)",
		"CREATE TRIGGER count_transfers ASYNC AFTER INSERT ON transfer FOR EACH ROW UPDATE tally SET n = n + 1",
		fmt.Sprintf("INSERT INTO account WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %d) SELECT i, 100 FROM n", accounts),
		"CREATE USER teller IDENTIFIED BY 'secret'", "GRANT SELECT ON bank.account TO teller")
}

func transfer(db *sql.DB) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	payer := rand.IntN(accounts - 1)
	_, first := tx.Exec("UPDATE account SET coins = coins - 1 WHERE id = ?", payer)
	_, second := tx.Exec("UPDATE account SET coins = coins + 1 WHERE id = ?", payer+1)
	_, third := tx.Exec("INSERT INTO transfer(payer) VALUES (?)", payer)
	return errors.Join(first, second, third, tx.Commit())
}

// requireSoundBank returns how many transfers there have been.
func requireSoundBank(t *testing.T, server *harness.Server) int {
	db := server.Database(t, "bank", "")
	teller := harness.Connect(t, "teller:secret@tcp("+server.Addr+")/bank")
	require.Equal(t, 100*accounts, harness.Value[int](t, teller, "SELECT SUM(coins) FROM account FORCE INDEX (by_coins)"))
	_, err := teller.Exec("DELETE FROM account")
	require.ErrorContains(t, err, "denied")
	before := harness.Value[int](t, db, "SELECT COUNT(*) FROM transfer")
	require.NoError(t, transfer(db))
	require.Zero(t, harness.Value[int](t, db, "SELECT WAIT_FOR_TRIGGERS(60)"))
	require.Equal(t, before+1, harness.Value[int](t, db, "SELECT n FROM tally"))
	return before
}

func TestCommands(t *testing.T) {
	dir := t.TempDir()
	binary, err := harness.Build(dir)
	require.NoError(t, err)
	c, at := command{t, binary}, func(name string) string { return filepath.Join(dir, name) }
	server := harness.Start(t, inDir(at("original")))
	db := server.Database(t, "bank", "")
	createBank(t, db)
	harness.Exec(t, db, "SET GLOBAL percodb_observer_workers = 0")
	require.NoError(t, transfer(db))

	var stop atomic.Bool
	var load sync.WaitGroup
	for range 4 {
		load.Go(func() {
			for !stop.Load() && assert.NoError(t, transfer(db)) {
			}
		})
	}
	c.succeeds("backup", "--dsn", server.DSN(""), at("backup"))
	stop.Store(true)
	load.Wait()
	c.fails("must be a new file", "backup", "--dsn", server.DSN(""), at("backup"))
	c.fails("Access denied", "backup", "--dsn", "teller:secret@tcp("+server.Addr+")/", at("forbidden"))
	c.fails("in use", "check", "--data", at("original"))
	require.NoError(t, server.Close())
	c.fails("already holds a database", "restore", "--data", at("original"), at("backup"))
	c.fails("holds no store", "check", "--data", at("missing"))

	whole, err := os.ReadFile(at("backup"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(at("cut"), whole[:len(whole)-1], 0o600))
	c.fails("truncated or damaged", "restore", "--data", at("missing"), at("cut"))
	left, err := filepath.Glob(at("[fm]*"))
	require.NoError(t, err)
	require.Empty(t, left, "a command that failed left files")

	c.succeeds("restore", "--data", at("copy"), at("backup"))
	require.Contains(t, c.succeeds("check", "--data", at("copy")), "no faults")
	server = harness.Start(t, inDir(at("copy")))
	require.Positive(t, requireSoundBank(t, server))
	harness.Exec(t, server.Database(t, "bank", "foreign_key_checks=0"), "INSERT INTO transfer(payer) VALUES (-7)")
	require.NoError(t, server.Close())
	c.fails("foreign key `paid_by` finds no parent in `account` for 1 of the rows, the first with [-7]", "check", "--data", at("copy"))

	removeIndexEntry(t, at("original"))
	c.fails("table `bank`.`account`: index by_coins lacks the entry", "check", "--data", at("original"))
	c.fails(flipByte(t, at("original"))+" is damaged", "check", "--data", at("original"))
}

func removeIndexEntry(t *testing.T, dir string) {
	store, err := pebble.Open(pebble.Options{Dir: dir})
	require.NoError(t, err)
	db, err := txn.Open(store, txn.Config{})
	require.NoError(t, err)
	require.NoError(t, db.Update(ctx, func(tx *txn.Txn) error {
		definitions, err := catalog.NewCache().At(ctx, tx.View())
		require.NoError(t, err)
		def, _ := definitions.Table("bank", "account")
		entries := tx.View().Scan(ctx, table.Prefix(def.Index("by_coins")), nil, false)
		require.True(t, entries.Next())
		return tx.DeleteBlind(entries.Key())
	}))
	require.NoError(t, db.Close())
}

// flipByte damages the largest table file, and returns its path.
func flipByte(t *testing.T, dir string) (path string) {
	files, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	require.NoError(t, err)
	var largest []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		if len(content) > len(largest) {
			path, largest = file, content
		}
	}
	largest[len(largest)/3] ^= 4
	require.NoError(t, os.WriteFile(path, largest, 0o600))
	return path
}
