package history_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
)

var triggerSeeds = flag.Uint64("trigger-seeds", 8, "how many seeds TestTriggers runs")

// Each trigger adds up differences, so one run too many or too few is wrong for good. The serial
// number keeps REPLACE, which resets doubled, from restoring an earlier row and so making no net change.
var triggerSchema = []string{
	"CREATE TABLE sale (id INT PRIMARY KEY, shop INT NOT NULL, amount INT NOT NULL, doubled INT NOT NULL DEFAULT 0, serial INT AUTO_INCREMENT UNIQUE)",
	"CREATE TABLE shop (id INT PRIMARY KEY, amount INT NOT NULL)",
	"CREATE TABLE total (name CHAR(9) PRIMARY KEY, amount INT NOT NULL)",
	"INSERT INTO total VALUES ('amount', 0), ('doubled', 0), ('sales', 0)",
	`CREATE TRIGGER by_shop ASYNC AFTER INSERT OR UPDATE OF shop, amount OR DELETE ON sale FOR EACH ROW BEGIN
		UPDATE shop SET amount = amount - OLD.amount WHERE id = OLD.shop;
		IF NEW.id IS NOT NULL THEN
			INSERT INTO shop VALUES (NEW.shop, NEW.amount) ON DUPLICATE KEY UPDATE amount = amount + NEW.amount;
		END IF;
	END`,
	`CREATE TRIGGER cascading ASYNC AFTER INSERT OR UPDATE ON shop FOR EACH ROW
		UPDATE total SET amount = amount + NEW.amount - IFNULL(OLD.amount, 0) WHERE name = 'amount'`,
	`CREATE TRIGGER own_table ASYNC AFTER INSERT OR UPDATE ON sale FOR EACH ROW
		UPDATE sale SET doubled = 2 * amount WHERE id = NEW.id`,
	`CREATE TRIGGER after_own_table ASYNC AFTER INSERT OR UPDATE OF doubled OR DELETE ON sale FOR EACH ROW
		UPDATE total SET amount = amount + IFNULL(NEW.doubled, 0) - IFNULL(OLD.doubled, 0) WHERE name = 'doubled'`,
}

const backfilledTrigger = `CREATE TRIGGER IF NOT EXISTS backfilled ASYNC WITH BACKFILL AFTER INSERT OR DELETE ON sale FOR EACH ROW
	UPDATE total SET amount = amount + (OLD.id IS NULL) - (NEW.id IS NULL) WHERE name = 'sales'`

// recounts pairs what the triggers keep with what it should be.
var recounts = [][2]string{
	{"SELECT id, amount FROM shop WHERE amount <> 0 ORDER BY id", "SELECT shop, SUM(amount) FROM sale GROUP BY shop ORDER BY shop"},
	{"SELECT id, doubled FROM sale ORDER BY id", "SELECT id, 2 * amount FROM sale ORDER BY id"},
	{"SELECT amount FROM total ORDER BY name", `SELECT IFNULL(SUM(amount), 0) FROM sale
		UNION ALL SELECT IFNULL(SUM(2 * amount), 0) FROM sale UNION ALL SELECT COUNT(*) FROM sale`},
}

// TestTriggers runs ASYNC triggers under the faults and crashes of TestSimulation, with DDL on their
// table. Two engines share the database, so that their workers race as those of two nodes do.
func TestTriggers(t *testing.T) {
	for seed := range *triggerSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &simulation{t: t, seed: seed, files: vfs.NewCrashableMem(), dice: &dice{rand: rand.New(rand.NewPCG(seed, 0))}}
				s.quietly(func(c client) {
					for _, statement := range triggerSchema {
						c.must(statement)
					}
				})
				for range lives {
					s.liveWithTriggers()
				}
				s.quietly(func(c client) {
					c.must("DROP TRIGGER IF EXISTS fleeting")
					c.must(backfilledTrigger)
					require.Equal(t, "0", c.must("SELECT WAIT_FOR_TRIGGERS(600)"), c.must("SELECT error FROM percodb.observer_failures"))
					for _, pair := range recounts {
						require.Equal(t, c.must(pair[1]), c.must(pair[0]), "anomaly: a recount differs from %s", pair[0])
					}
					require.Equal(t, "0 1", c.must("SELECT SUM(pending_rows), MIN(runs) > 0 FROM percodb.observers"))
				})
			})
		})
	}
}

type client struct {
	t    *testing.T
	conn *sqlengine.Conn
}

// textSink gathers a result's values.
type textSink []string

func (*textSink) Columns([]session.Column) error { return nil }
func (*textSink) EndRows() error                 { return nil }

func (s *textSink) Row(row sql.Row) error {
	for _, v := range row {
		*s = append(*s, fmt.Sprint(v))
	}
	return nil
}

func (c client) must(statement string) string {
	var values textSink
	_, err := c.conn.Query(statement, &values)
	require.NoError(c.t, err, statement)
	return strings.Join(values, " ")
}

func (p *process) openEngine() *sqlengine.Engine {
	log := logrus.New()
	log.SetOutput(io.Discard)
	engine, err := sqlengine.Open(p.db, sqlengine.Options{Log: log, Variables: map[string]any{"percodb_observer_workers": int64(3)}})
	require.NoError(p.t, err)
	return engine
}

func (p *process) connect(engine *sqlengine.Engine) client {
	conn, err := engine.Connect(sqlengine.Client{User: "root", Host: "localhost", Account: catalog.Account{User: "root", Host: "localhost"}})
	require.NoError(p.t, err)
	c := client{p.t, conn}
	c.must("CREATE DATABASE IF NOT EXISTS simulation")
	c.must("USE simulation")
	return c
}

// quietly uses the database without faults.
func (s *simulation) quietly(use func(client)) {
	p := s.start()
	engine := p.openEngine()
	defer func() {
		require.NoError(s.t, engine.Close())
		require.NoError(s.t, p.db.Close())
	}()
	c := p.connect(engine)
	defer c.conn.Close()
	use(c)
}

func (s *simulation) liveWithTriggers() {
	p := s.start()
	engines := []*sqlengine.Engine{p.openEngine(), p.openEngine()}
	var all []client
	for i := range clients {
		all = append(all, p.connect(engines[i%2]))
	}
	p.faults.on.Store(true)
	ctx, stop := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	for i, c := range all {
		pause, choose := 60*time.Millisecond, s.chooseWrites
		if i == 0 {
			pause, choose = lifeLimit/2, s.chooseDefinition
		}
		wg.Go(func() {
			defer c.conn.Close()
			for p.faults.nap(ctx, pause); ctx.Err() == nil; p.faults.nap(ctx, pause) {
				for _, statement := range choose() {
					// Whether or not a statement takes effect, the triggers must agree with the table.
					_, err := c.conn.Query(statement, nil)
					if i == 0 {
						s.t.Logf("%s: %v", statement, err)
					}
					if err != nil {
						assert.NotRegexp(s.t, `^Error (1064|1235|1815)`, err.Error())
					}
				}
			}
		})
	}
	wg.Go(func() {
		for ; ctx.Err() == nil; p.faults.nap(ctx, 400*time.Millisecond) {
			_ = p.db.CollectGarbage(ctx) // Faults strike it too.
		}
	})
	p.crashSoon(ctx)
	stop()
	wg.Wait()
	for _, engine := range engines {
		require.NoError(s.t, engine.Close())
	}
	if err := p.db.Close(); !p.faults.failLog.Load() {
		require.NoError(s.t, err)
	}
}

func (s *simulation) chooseWrites() []string {
	write := func() string {
		id, shop, amount := s.intN(24), s.intN(4), 1+s.intN(9)
		return []string{
			fmt.Sprintf("REPLACE INTO sale (id, shop, amount) VALUES (%d, %d, %d)", id, shop, amount),
			fmt.Sprintf("INSERT INTO sale (id, shop, amount) VALUES (%d, %d, %d) ON DUPLICATE KEY UPDATE shop = %[2]d", id, shop, amount),
			fmt.Sprintf("UPDATE sale SET amount = amount + %d WHERE id BETWEEN %d AND %d", amount, id, id+2),
			fmt.Sprintf("UPDATE sale SET id = %d WHERE id = %d", s.intN(24), id),
			fmt.Sprintf("DELETE FROM sale WHERE id = %d", id),
		}[s.intN(5)]
	}
	if !s.oneIn(4) {
		return []string{write()}
	}
	return []string{"BEGIN", write(), write(), []string{"COMMIT", "COMMIT", "ROLLBACK"}[s.intN(3)]}
}

func (s *simulation) chooseDefinition() []string {
	choices := [][]string{
		{"ALTER TABLE sale MODIFY amount DECIMAL(9, 0) NOT NULL"},
		{"ALTER TABLE sale MODIFY amount INT NOT NULL FIRST"},
		{"ALTER TABLE sale DROP PRIMARY KEY, ADD PRIMARY KEY (id DESC)"},
		{"ALTER TABLE sale DROP PRIMARY KEY, ADD PRIMARY KEY (id)"},
		{"ALTER TABLE sale ADD COLUMN extra INT DEFAULT 7", "ALTER TABLE sale DROP COLUMN extra"},
		{"ALTER TABLE shop FORCE", "ALTER TABLE total FORCE"},
		{"RENAME TABLE sale TO away, away TO sale"},
		{"CREATE TRIGGER fleeting ASYNC WITH BACKFILL AFTER INSERT ON sale FOR EACH ROW SIGNAL SQLSTATE '45000'", "DROP TRIGGER fleeting"},
		{"TRUNCATE sale"},
		{backfilledTrigger},
	}
	return choices[s.intN(len(choices))]
}
