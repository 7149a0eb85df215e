//go:build unix

package cluster

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/percodb/percodb/kv/etcd/etcdtest"
	"github.com/percodb/percodb/tests/harness"
	"github.com/percodb/percodb/tests/history"
)

var rounds = flag.Int("rounds", 1, "how often TestFaults goes through its faults")

const (
	lists = 24
	// recoveryLimit is the promise of docs/cluster.md.
	recoveryLimit = 10 * time.Second
)

var schema = []string{
	"CREATE TABLE list(id INT PRIMARY KEY, items MEDIUMTEXT NOT NULL, size INT NOT NULL, probes INT NOT NULL, KEY(size))",
	"CREATE TABLE total(id INT PRIMARY KEY, size BIGINT NOT NULL)",
	"INSERT INTO total VALUES (0, 0)",
	`CREATE TRIGGER keep_total ASYNC AFTER INSERT OR UPDATE OR DELETE ON list FOR EACH ROW
		UPDATE total SET size = size + COALESCE(NEW.size, 0) - COALESCE(OLD.size, 0) WHERE id = 0`,
}

// ordeal is three nodes under load. Faults strike the first, which reaches etcd through a relay.
type ordeal struct {
	*testing.T
	binary  string
	etcd    *etcdtest.Cluster
	relay   *etcdtest.Relay
	victim  *harness.Process
	pools   [3]atomic.Pointer[sql.DB]
	history history.History
}

// TestFaults checks the history that clients saw, and a total that a trigger keeps, while nodes and etcd fail.
func TestFaults(t *testing.T) {
	require.NoError(t, mysql.SetLogger(log.New(io.Discard, "", 0)))
	o := &ordeal{T: t, etcd: etcdtest.Start(t, 3), binary: build(t)}
	o.relay = o.etcd.NewRelay(t)
	o.startVictim()
	for i := range o.pools[1:] {
		o.pools[1+i].Store(launch(t, o.binary, "--store", address(o.etcd.Endpoints, "faults")).Database(t, "faults", "interpolateParams=true"))
	}
	db := o.pools[1].Load()
	harness.Exec(t, db, schema...)
	for id := range lists {
		harness.Exec(t, db, fmt.Sprintf("INSERT INTO list VALUES (%d, '', 0, 0)", id))
	}
	stop := o.startClients()
	defer stop()
	for range *rounds {
		o.survive("a node killed", o.victim.Kill, o.startVictim)
		o.survive("a node paused past its lease", o.signal(syscall.SIGSTOP), o.signal(syscall.SIGCONT))
		leader := o.etcd.Leader()
		o.survive("etcd's leader killed", func() { o.etcd.Kill(leader) }, func() { o.etcd.Restart(leader) })
		o.survive("a node cut off from etcd", o.relay.Cut, o.relay.Mend)
		harness.Exec(t, db, "CREATE INDEX by_probes ON list(probes)", "DROP INDEX by_probes ON list")
	}
	stop()

	last := o.history.Begin()
	var err error
	last.Ops, err = read(context.Background(), db, 0, lists)
	require.NoError(t, err)
	o.history.End(last, history.Committed)
	require.NoError(t, o.history.Check(true))
	t.Logf("%d transactions committed, %d aborted, and %d had an unknown outcome",
		o.history.Count(history.Committed), o.history.Count(history.Aborted), o.history.Count(history.Unknown))

	appends := 0
	for _, op := range last.Ops {
		appends += len(op.List)
	}
	require.Positive(t, appends)
	require.Zero(t, harness.Value[int](t, db, "SELECT WAIT_FOR_TRIGGERS(60)"))
	require.Equal(t, appends, harness.Value[int](t, db, "SELECT size FROM total"))
	run(t, o.binary, "check", "--store", address(o.etcd.Endpoints, "faults"))
}

func (o *ordeal) startVictim() {
	o.victim = launch(o.T, o.binary, "--store", address(o.relay.Endpoints, "faults"))
	o.pools[0].Store(o.victim.Database(o, "faults", "interpolateParams=true"))
}

func (o *ordeal) signal(s syscall.Signal) func() {
	return func() { require.NoError(o, syscall.Kill(o.victim.PID(), s)) }
}

// survive strikes while the victim holds a lock, and requires another node to write every row soon
// after. The lock goes only with the victim's lease, unless the victim itself has survived.
func (o *ordeal) survive(name string, strike, mend func()) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	var held *sql.Conn
	require.Eventually(o, func() bool {
		var err error
		if held, err = o.pools[0].Load().Conn(ctx); err == nil {
			if _, err = held.ExecContext(ctx, "DO GET_LOCK('victim', 30)"); err != nil {
				_ = held.Close()
			}
		}
		return err == nil
	}, time.Minute, 100*time.Millisecond, "the victim did not join again")
	time.Sleep(time.Second + rand.N(100*time.Millisecond))

	strike()
	began := time.Now()
	if strings.HasPrefix(name, "a node") {
		require.Equal(o, 1, harness.Value[int](o, o.pools[2].Load(), "SELECT GET_LOCK('victim', 30) AND RELEASE_LOCK('victim')"))
	}
	// One statement for all the rows would also measure the deadlocks that it loses to the clients.
	var probes errgroup.Group
	for id := range lists {
		probes.Go(func() error {
			for {
				if _, err := o.pools[1].Load().ExecContext(ctx, "UPDATE list SET probes = probes + 1 WHERE id = ?", id); err == nil || ctx.Err() != nil {
					return err
				}
			}
		})
	}
	require.NoError(o, probes.Wait(), name)
	o.Logf("%s: all rows written again after %v", name, time.Since(began).Round(100*time.Millisecond))
	require.Less(o, time.Since(began), recoveryLimit, name)
	mend()
	// If the victim was expelled, it closes the connection.
	_, _ = held.ExecContext(ctx, "DO RELEASE_LOCK('victim')")
	_ = held.Close()
}

func (o *ordeal) startClients() (stop func()) {
	var stopping atomic.Bool
	var clients sync.WaitGroup
	for client := range 6 {
		clients.Go(func() {
			for r := rand.New(rand.NewPCG(uint64(client), 0)); !stopping.Load(); {
				record := o.history.Begin()
				outcome := o.transact(o.pools[client%len(o.pools)].Load(), r, record)
				if o.history.End(record, outcome); outcome != history.Committed {
					time.Sleep(20 * time.Millisecond)
				}
			}
		})
	}
	return func() {
		stopping.Store(true)
		clients.Wait()
	}
}

func (o *ordeal) transact(db *sql.DB, r *rand.Rand, record *history.Txn) history.Outcome {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
	if err != nil {
		return history.Aborted
	}
	for range 1 + r.IntN(3) {
		id := r.IntN(lists)
		ops := []history.Op{{Key: id, Value: o.history.NewValue()}}
		if r.IntN(3) == 0 {
			ops, err = read(ctx, tx, id, id+1+r.IntN(3))
		} else {
			_, err = tx.ExecContext(ctx, "UPDATE list SET items = CONCAT(items, ' ', ?), size = size + 1 WHERE id = ?", ops[0].Value, id)
		}
		if err != nil {
			_ = tx.Rollback() // The connection may have gone.
			return history.Aborted
		}
		record.Ops = append(record.Ops, ops...)
	}
	if err := tx.Commit(); errors.As(err, new(*mysql.MySQLError)) {
		return history.Aborted
	} else if err != nil {
		return history.Unknown
	}
	return history.Committed
}

type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

func read(ctx context.Context, from querier, lo, hi int) (ops []history.Op, err error) {
	rows, err := from.QueryContext(ctx, "SELECT id, items FROM list WHERE id >= ? AND id < ?", lo, hi)
	if err != nil {
		return nil, err
	}
	for rows.Next() && err == nil {
		var op history.Op
		var items string
		err = rows.Scan(&op.Key, &items)
		for item := range strings.FieldsSeq(items) {
			n, _ := strconv.Atoi(item) // The checker refuses a zero.
			op.List = append(op.List, n)
		}
		ops = append(ops, op)
	}
	return ops, errors.Join(err, rows.Close(), rows.Err())
}
