package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
)

// triggersSuite times percodb's ASYNC triggers. Where a peer takes part, it has ordinary ones.
type triggersSuite struct {
	experiments []string
	threads     int
	backlogs    []int
	staleness   stalenessExperiment
}

var microseconds = unit{"µs", -1}

func (s *triggersSuite) flags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&s.experiments, "experiments", []string{"latency", "total", "idle", "backlog", "staleness"}, "the experiments to run")
	flags.IntVar(&s.threads, "threads", 8, "the number of clients that insert")
	flags.IntSliceVar(&s.backlogs, "backlogs", []int{100_000, 1_000_000}, "the sizes of the backlogs to drain")
	s.staleness.flags(flags)
}

func (s *triggersSuite) run(ctx context.Context, c *contest) error {
	experiments := map[string]func(context.Context, *contest) error{
		"latency": s.latency, "total": s.total, "idle": s.idle, "backlog": s.backlog, "staleness": s.staleness.run,
	}
	for _, name := range s.experiments {
		if experiments[name] == nil {
			return fmt.Errorf("--experiments: there is none called %q", name)
		}
	}
	for _, name := range s.experiments {
		if err := experiments[name](ctx, c); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (c *contest) own() *target { return c.targets[0] }

// keepTotal makes an empty table like sysbench's, whose trigger keeps the sum of k in one row.
func keepTotal(c *contest, t *target) error {
	timing := "AFTER"
	if t == c.own() {
		timing = "ASYNC AFTER"
	}
	return execAll(t.db, "DROP TABLE IF EXISTS sbtest1, other, total", createInsertTable, "CREATE TABLE total (id INT PRIMARY KEY, amount BIGINT NOT NULL)",
		"INSERT INTO total VALUES (1, 0)",
		"CREATE TRIGGER keep_total "+timing+" INSERT ON sbtest1 FOR EACH ROW UPDATE total SET amount = amount + NEW.k WHERE id = 1")
}

const createInsertTable = `CREATE TABLE sbtest1 (id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, k INT NOT NULL DEFAULT 0,
	c CHAR(120) NOT NULL DEFAULT '', pad CHAR(60) NOT NULL DEFAULT '', KEY (k))`

func expect(db *sql.DB, condition string) error {
	var holds bool
	err := db.QueryRow("SELECT " + condition).Scan(&holds)
	if err == nil && !holds {
		return fmt.Errorf("it is not true that %s", condition)
	}
	return err
}

const (
	triggersDone = "WAIT_FOR_TRIGGERS(600) = 0"
	totalIsExact = "(SELECT amount FROM total) = (SELECT SUM(k) FROM sbtest1)"
)

// latency is the time until a query shows an INSERT's effect, with the server idle before it. The
// clock starts as the INSERT is sent, since its trigger may start before its answer arrives.
func (s *triggersSuite) latency(ctx context.Context, c *contest) error {
	t := c.own()
	if err := keepTotal(c, t); err != nil {
		return err
	}
	var samples []time.Duration
	for start := time.Now(); time.Since(start) < c.duration && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		sent := time.Now()
		if err := execAll(t.db, "INSERT INTO sbtest1 (k) VALUES (1)"); err != nil {
			return err
		}
		took, err := pollUntil(ctx, t.db, sent, fmt.Sprint("SELECT amount > ", len(samples), " FROM total"))
		if err != nil {
			return err
		}
		samples = append(samples, took)
	}
	c.record(t, "INSERT sent to effect seen, median", milliseconds, percentile(samples, 50))
	c.record(t, "INSERT sent to effect seen, 99th percentile", milliseconds, percentile(samples, 99))
	return ctx.Err()
}

// pollUntil returns how long after a moment a query first gave true. It overstates that by at most a
// tenth, or by one query.
func pollUntil(ctx context.Context, db *sql.DB, since time.Time, query string) (time.Duration, error) {
	for ctx.Err() == nil {
		var holds bool
		if err := db.QueryRow(query).Scan(&holds); err != nil || holds {
			return time.Since(since), err
		}
		// An idle Go program sleeps for a millisecond at least.
		if pause := time.Since(since) / 10; pause > time.Millisecond {
			time.Sleep(pause)
		}
	}
	return 0, ctx.Err()
}

// percentile is in milliseconds, and 0 if there are no samples.
func percentile(samples []time.Duration, p int) float64 {
	if len(samples) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100].Seconds() * 1000
}

func (s *triggersSuite) insert(ctx context.Context, c *contest, t *target) (int64, time.Duration, error) {
	return (&sysbenchSuite{tables: 1, rows: 100_000}).time(ctx, t, "insert", "prepared", s.threads, c.duration)
}

// total counts the time to drain the backlog.
func (s *triggersSuite) total(ctx context.Context, c *contest) error {
	return c.takeTurns(func(t *target) error {
		if err := keepTotal(c, t); err != nil {
			return err
		}
		err := c.rate(t, fmt.Sprintf("insert keeping one total, %d threads", s.threads), func() (int64, time.Duration, error) {
			count, elapsed, err := s.insert(ctx, c, t)
			ended := time.Now()
			if err == nil && t == c.own() {
				err = expect(t.db, triggersDone)
			}
			return count, elapsed + time.Since(ended), err
		})
		return errors.Join(err, expect(t.db, totalIsExact))
	})
}

// idle compares a server that has no ASYNC trigger with one that has one on another table.
func (s *triggersSuite) idle(ctx context.Context, c *contest) error {
	t := c.own()
	for range c.rounds {
		for _, setting := range []string{"no ASYNC trigger", "an idle ASYNC trigger"} {
			err := keepTotal(c, t)
			if err == nil && setting == "no ASYNC trigger" {
				err = execAll(t.db, "DROP TRIGGER keep_total")
			}
			if err == nil {
				err = execAll(t.db, "RENAME TABLE sbtest1 TO other", createInsertTable)
			}
			if err == nil {
				err = c.rate(t, "insert beside "+setting, func() (int64, time.Duration, error) { return s.insert(ctx, c, t) })
			}
			if err != nil {
				return err
			}
		}
	}
	return execAll(t.db, "DROP TABLE other")
}

// drainAfter makes changes with the workers paused, and times their handling.
func drainAfter(t *target, change func() error) (elapsed time.Duration, err error) {
	var workers int
	if err := t.db.QueryRow("SELECT @@GLOBAL.percodb_observer_workers").Scan(&workers); err != nil {
		return 0, err
	}
	if err = execAll(t.db, "SET GLOBAL percodb_observer_workers = 0"); err == nil {
		err = change()
	}
	start := time.Now()
	if err = errors.Join(err, execAll(t.db, fmt.Sprint("SET GLOBAL percodb_observer_workers = ", workers))); err == nil {
		err = expect(t.db, triggersDone)
	}
	return time.Since(start), err
}

func (s *triggersSuite) backlog(_ context.Context, c *contest) error {
	t := c.own()
	for _, size := range s.backlogs {
		if err := keepTotal(c, t); err != nil {
			return err
		}
		var before int
		elapsed, err := drainAfter(t, func() error {
			err := fill(t.db, "sbtest1 (id, k)", size, func(i int) string { return fmt.Sprint(i, ",", i%1000) })
			_, before, _ = t.usage()
			return err
		})
		if err != nil {
			return err
		}
		name := "backlog of " + format(float64(size)) + " rows"
		c.record(t, name+", drained", perSecond, float64(size)/elapsed.Seconds())
		if _, after, err := t.usage(); err == nil {
			c.record(t, name+", memory before draining", mebibytes, float64(before>>20))
			c.record(t, name+", memory after", mebibytes, float64(after>>20))
		}
		if err := expect(t.db, totalIsExact); err != nil {
			return err
		}
	}
	return nil
}
