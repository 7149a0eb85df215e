// Package schema tests DDL where scripts cannot: under load, and across a loss of power.
package schema

import (
	"database/sql"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

func requireSound(t *testing.T, db *sql.DB, table string) {
	var name, operation, kind, text string
	require.NoError(t, db.QueryRow("CHECK TABLE "+table).Scan(&name, &operation, &kind, &text))
	require.Equal(t, "OK", text)
}

// addOne counts one in a random row, and reports whether that committed.
func addOne(t *testing.T, db *sql.DB, r *rand.Rand) bool {
	tx, err := db.Begin()
	if !assert.NoError(t, err) {
		return false
	}
	id := r.IntN(200)
	if _, err = tx.Exec("INSERT INTO tally (id, n) VALUES (?, 1) ON DUPLICATE KEY UPDATE n = n + 1", id); err == nil {
		_, err = tx.Exec("INSERT INTO trail (tally) VALUES (?)", id)
	}
	if err == nil {
		return assert.NoError(t, tx.Commit())
	}
	const deadlock = 1213
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	assert.True(t, ok && refusal.Number == deadlock, "%v", err)
	assert.NoError(t, tx.Rollback())
	return false
}

func TestNoWriteIsLostToDDL(t *testing.T) {
	changes := []string{
		"CREATE INDEX by_n ON tally (n)",
		"ALTER TABLE tally ADD note VARCHAR(9) NOT NULL DEFAULT 'x' FIRST, ADD UNIQUE (note, id)",
		"ALTER TABLE trail ADD CONSTRAINT fk FOREIGN KEY (tally) REFERENCES tally (id)",
		"ALTER TABLE tally MODIFY n DECIMAL(9,0), ADD twice INT AS (n * 2), ADD KEY (twice)",
		"RENAME TABLE tally TO away, away TO tally",
		"ALTER TABLE trail ADD id INT AUTO_INCREMENT PRIMARY KEY",
		"ALTER TABLE trail DROP FOREIGN KEY fk, DROP id",
		"ALTER TABLE tally DROP twice, DROP INDEX note, DROP note, MODIFY n INT, DROP INDEX by_n",
	}
	for _, protocol := range []string{harness.OnePhase, harness.TwoPhase} {
		t.Run(protocol, func(t *testing.T) {
			db := harness.Start(t, harness.WithProtocol(protocol)).Database(t, "d", "")
			harness.Exec(t, db, "CREATE TABLE tally (id INT PRIMARY KEY, n INT)", "CREATE TABLE trail (tally INT)")
			var committed atomic.Int64
			var writers sync.WaitGroup
			turns := make(chan struct{}, 40)
			stop := sync.OnceFunc(func() { close(turns); writers.Wait() })
			defer stop()
			for seed := range uint64(4) {
				writers.Go(func() {
					r := rand.New(rand.NewPCG(seed, 0))
					for range turns {
						if addOne(t, db, r) {
							committed.Add(1)
						}
					}
				})
			}
			for i := range 3 * len(changes) {
				for range cap(turns) {
					turns <- struct{}{}
				}
				harness.Exec(t, db, changes[i%len(changes)])
				requireSound(t, db, "tally")
				requireSound(t, db, "trail")
			}
			stop()
			require.Positive(t, committed.Load())
			require.Equal(t, committed.Load(), harness.Value[int64](t, db, "SELECT SUM(n) FROM tally"))
			require.Equal(t, committed.Load(), harness.Value[int64](t, db, "SELECT COUNT(*) FROM trail"))
		})
	}
}
