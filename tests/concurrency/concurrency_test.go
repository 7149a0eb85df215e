// Package concurrency_test races real clients against each other, under both commit protocols.
package concurrency_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/percodb/percodb/tests/harness"
)

func underEachProtocol(t *testing.T, test func(t *testing.T, db *sql.DB)) {
	for _, protocol := range []string{harness.OnePhase, harness.TwoPhase} {
		t.Run(protocol, func(t *testing.T) {
			db := harness.Start(t, harness.WithProtocol(protocol)).Database(t, "race", "")
			db.SetMaxIdleConns(64)
			test(t, db)
		})
	}
}

// race runs step so many times in each of some clients, whose random numbers are seeded by their position.
func race(clients, steps int, step func(random *rand.Rand) error) error {
	var group errgroup.Group
	for client := range clients {
		group.Go(func() (err error) {
			random := rand.New(rand.NewPCG(1, uint64(client)))
			for i := 0; i < steps && err == nil; i++ {
				err = step(random)
			}
			return err
		})
	}
	return group.Wait()
}

func transact(db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// unless drops the errors with the given numbers.
func unless(err error, numbers ...uint16) error {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok && slices.Contains(numbers, e.Number) {
		return nil
	}
	return err
}

func TestIncrementsQueue(t *testing.T) {
	underEachProtocol(t, func(t *testing.T, db *sql.DB) {
		harness.Exec(t, db, "CREATE TABLE tally (id INT PRIMARY KEY, n INT)", "INSERT INTO tally VALUES (1, 0)")
		require.NoError(t, race(64, 20, func(*rand.Rand) error {
			return transact(db, func(tx *sql.Tx) error {
				_, err := tx.Exec("UPDATE tally SET n = n + 1 WHERE id = 1")
				return err
			})
		}))
		require.Equal(t, 64*20, harness.Value[int](t, db, "SELECT n FROM tally"))
	})
}

func TestUpsertsQueue(t *testing.T) {
	underEachProtocol(t, func(t *testing.T, db *sql.DB) {
		harness.Exec(t, db, "CREATE TABLE hits (id INT AUTO_INCREMENT PRIMARY KEY, page INT UNIQUE, n INT)")
		require.NoError(t, race(16, 50, func(random *rand.Rand) error {
			_, err := db.Exec("INSERT INTO hits (page, n) VALUES (?, 1) ON DUPLICATE KEY UPDATE n = n + 1", random.IntN(5))
			return err
		}))
		require.Equal(t, "5 800", harness.Value[string](t, db, "SELECT CONCAT(COUNT(*), ' ', SUM(n)) FROM hits"))
	})
}

func TestSkipLockedHandsOutEachJobOnce(t *testing.T) {
	const workers, jobs = 16, 800
	underEachProtocol(t, func(t *testing.T, db *sql.DB) {
		harness.Exec(t, db, "CREATE TABLE job (id INT PRIMARY KEY, state VARCHAR(9), KEY (state))",
			fmt.Sprintf("INSERT INTO job WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i + 1 < %d) SELECT i, 'new' FROM r", jobs))
		var taken [jobs]atomic.Int32
		require.NoError(t, race(workers, jobs/workers, func(*rand.Rand) error {
			return transact(db, func(tx *sql.Tx) error {
				var id int
				if err := tx.QueryRow("SELECT id FROM job WHERE state = 'new' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED").Scan(&id); err != nil {
					return err
				}
				taken[id].Add(1)
				_, err := tx.Exec("UPDATE job SET state = 'done' WHERE id = ?", id)
				return err
			})
		}))
		for id := range taken {
			require.EqualValues(t, 1, taken[id].Load(), "job %d", id)
		}
	})
}

func TestNoOrphanCommits(t *testing.T) {
	underEachProtocol(t, func(t *testing.T, db *sql.DB) {
		harness.Exec(t, db, "CREATE TABLE parent (id INT PRIMARY KEY, code INT UNIQUE)",
			`CREATE TABLE child (id INT PRIMARY KEY, parent INT, code INT, FOREIGN KEY (parent) REFERENCES parent (id),
				FOREIGN KEY (code) REFERENCES parent (code) ON DELETE CASCADE ON UPDATE CASCADE)`)
		statements := []string{
			"INSERT INTO parent VALUES (%d, %d)", "DELETE FROM parent WHERE id IN (%d, %d)", "UPDATE parent SET code = %d WHERE id = %d",
			"REPLACE INTO child VALUES (%d, %d, NULL)", "REPLACE INTO child VALUES (%d, NULL, %d)", "DELETE FROM child WHERE id IN (%d, %d)",
		}
		require.NoError(t, race(8, 300, func(random *rand.Rand) error {
			_, err := db.Exec(fmt.Sprintf(statements[random.IntN(len(statements))], random.IntN(4), random.IntN(4)))
			if err := unless(err, 1062, 1213, 1451, 1452); err != nil {
				return err
			}
			var orphans int
			err = db.QueryRow(`SELECT COUNT(*) FROM child WHERE parent IS NOT NULL AND parent NOT IN (SELECT id FROM parent)
				OR code IS NOT NULL AND code NOT IN (SELECT code FROM parent)`).Scan(&orphans)
			if err == nil && orphans > 0 {
				err = fmt.Errorf("%d orphans", orphans)
			}
			return err
		}))
	})
}

func TestWritersBesideDDLMissNoIndex(t *testing.T) {
	underEachProtocol(t, func(t *testing.T, db *sql.DB) {
		harness.Exec(t, db, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT)", "CREATE TABLE other (id INT PRIMARY KEY, n INT)", "INSERT INTO other VALUES (1, 0)",
			"CREATE TRIGGER copy AFTER UPDATE ON other FOR EACH ROW INSERT INTO t (v) VALUES (NEW.n)")
		var group errgroup.Group
		group.Go(func() error {
			return race(4, 150, func(random *rand.Rand) error {
				_, err := db.Exec([]string{"INSERT INTO t (v) VALUES (1)", "UPDATE other SET n = n + 1 WHERE id = 1"}[random.IntN(2)])
				return err
			})
		})
		for i := range 6 {
			harness.Exec(t, db, fmt.Sprintf("CREATE INDEX i%d ON t (v, id)", i), "ALTER TABLE t MODIFY v "+[]string{"VARCHAR(9)", "INT"}[i%2])
		}
		require.NoError(t, group.Wait())
		for i := range 6 {
			require.Equal(t, 600, harness.Value[int](t, db, fmt.Sprintf("SELECT COUNT(*) FROM t FORCE INDEX (i%d) WHERE v > 0", i)))
		}
	})
}

func TestWaitsAreShownAndEndOnKill(t *testing.T) {
	underEachProtocol(t, func(t *testing.T, db *sql.DB) {
		harness.Exec(t, db, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
		require.NoError(t, transact(db, func(holder *sql.Tx) error {
			var holderID int
			require.NoError(t, holder.QueryRow("SELECT CONNECTION_ID() FROM t FOR UPDATE").Scan(&holderID))
			ended := make(chan error)
			go func() {
				_, err := db.ExecContext(context.Background(), "DELETE FROM t")
				ended <- err
			}()
			const waiting = ` FROM percodb.locks l JOIN percodb.transactions x ON x.id = l.transaction_id
				WHERE l.state = 'WAITING' AND l.kind = 'ROW' AND l.table_name = 't' AND x.state = 'LOCK WAIT' AND x.statement = 'DELETE FROM t' AND l.blocked_by = ?`
			require.Eventually(t, func() bool { return harness.Value[int](t, db, "SELECT COUNT(*)"+waiting, holderID) == 1 }, time.Minute, 5*time.Millisecond)
			harness.Exec(t, db, "KILL QUERY "+harness.Value[string](t, db, "SELECT l.connection_id"+waiting, holderID))
			require.ErrorContains(t, <-ended, "1317")
			return nil
		}))
		require.Equal(t, 1, harness.Value[int](t, db, "SELECT COUNT(*) FROM t"))
	})
}
