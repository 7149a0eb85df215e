package limits_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/percodb/percodb"
	"github.com/percodb/percodb/tests/harness"
)

var soak = flag.Duration("soak", 0, "run the soak test for this long")

const (
	soakClients = 500
	soakSamples = 40
	// soakPause is a client's mean time between actions.
	soakPause = 500 * time.Millisecond
)

// soakAction is a read, a transfer, a queue's insert and delete, or a transaction that is given up.
func soakAction(db *sql.DB, random *rand.Rand) error {
	a, b, kind := 1+random.IntN(500), 501+random.IntN(500), random.IntN(5)
	if kind == 0 {
		var sum int
		return db.QueryRow("SELECT SUM(balance) FROM account WHERE id BETWEEN ? AND ?", a, a+50).Scan(&sum)
	}
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	exec := func(statement string, args ...any) {
		if err == nil {
			_, err = tx.Exec(statement, args...)
		}
	}
	if kind == 1 {
		exec("DELETE FROM message WHERE account = ?", a)
		exec("INSERT INTO message (account, body) VALUES (?, RANDOM_BYTES(500))", a)
	} else {
		exec("UPDATE account SET balance = balance - 1, note = RANDOM_BYTES(200) WHERE id = ?", a)
		exec("UPDATE account SET balance = balance + 1 WHERE id = ?", b)
	}
	if err != nil || kind == 2 {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func diskUse(t *testing.T, dir string) (total int) {
	require.NoError(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// A file may go between the listing and the look.
		if info, err := entry.Info(); err == nil {
			total += int(info.Size())
		}
		return nil
	}))
	return total
}

// TestSoak compares the last quarter of a steady load with the second.
func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("run with make soak")
	}
	dir := t.TempDir()
	server := harness.Start(t, harness.WithVariable("percodb_gc_life_time", int64(soak.Seconds()/20)), func(o *percodb.Options) { o.Dir = dir })
	db := server.Database(t, "soak", "")
	harness.Exec(t, db,
		"CREATE TABLE account (id INT PRIMARY KEY, balance INT, note BLOB, KEY (balance))",
		"CREATE TABLE message (id INT AUTO_INCREMENT PRIMARY KEY, account INT, body BLOB, KEY (account))",
		"CREATE TABLE total (messages INT)", "INSERT INTO total VALUES (0)",
		"INSERT INTO account WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 1000) SELECT i, 0, '' FROM r",
		"CREATE TRIGGER tally ASYNC AFTER INSERT OR DELETE ON message FOR EACH ROW UPDATE total SET messages = messages + IF(NEW.id IS NULL, -1, 1)")

	ctx, stop := context.WithCancel(t.Context())
	var clients errgroup.Group
	var actions atomic.Int64
	for client := range soakClients {
		own := server.Database(t, "soak", "")
		own.SetConnMaxLifetime(*soak / 10)
		clients.Go(func() (err error) {
			for random := rand.New(rand.NewPCG(1, uint64(client))); ctx.Err() == nil && err == nil; actions.Add(1) {
				time.Sleep(time.Duration(random.Int64N(int64(2 * soakPause))))
				err = soakAction(own, random)
			}
			return err
		})
	}
	series := map[string][]int{}
	for range soakSamples {
		time.Sleep(*soak / soakSamples)
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		series["heap KiB"] = append(series["heap KiB"], int(memory.HeapAlloc>>10))
		series["goroutines"] = append(series["goroutines"], runtime.NumGoroutine())
		series["disk KiB"] = append(series["disk KiB"], diskUse(t, dir)>>10)
	}
	stop()
	require.NoError(t, clients.Wait())

	t.Logf("%d actions", actions.Load())
	for name, samples := range series {
		t.Log(name, samples)
		early, late := samples[soakSamples/4:soakSamples/2], samples[3*soakSamples/4:]
		assert.LessOrEqual(t, slices.Max(late), slices.Max(early)*5/4, "the peaks of %s", name)
		assert.LessOrEqual(t, slices.Min(late), slices.Min(early)*5/4, "the troughs of %s", name)
	}
	require.Zero(t, harness.Value[int](t, db, "SELECT SUM(balance) FROM account"))
	require.Zero(t, harness.Value[int](t, db, "SELECT WAIT_FOR_TRIGGERS(60)"))
	require.Zero(t, harness.Value[int](t, db, "SELECT messages - (SELECT COUNT(*) FROM message) FROM total"))
}
