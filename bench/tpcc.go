package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// tpccSuite has TPC-C's tables, transactions and mix, without its think times.
// Its figures are not comparable with published TPC-C results.
type tpccSuite struct {
	threads    int
	warehouses int
	items      int
	customers  int // In each district.
	levels     []string
}

const districts = 10 // In each warehouse.

func (s *tpccSuite) flags(flags *pflag.FlagSet) {
	flags.IntVar(&s.threads, "threads", 8, "the number of terminals")
	flags.IntVar(&s.warehouses, "warehouses", 2, "the number of warehouses")
	flags.IntVar(&s.items, "items", 100_000, "the number of items")
	flags.IntVar(&s.customers, "customers", 3000, "the customers in each district")
	flags.StringSliceVar(&s.levels, "levels", []string{"READ-COMMITTED", "REPEATABLE-READ"}, "the isolation levels")
}

func (s *tpccSuite) run(ctx context.Context, c *contest) error {
	if min(s.warehouses, s.items, s.customers) < 1 {
		return errors.New("--warehouses, --items and --customers must be at least 1")
	}
	if err := c.each("prepare", s.prepare); err != nil {
		return err
	}
	for _, level := range s.levels {
		if err := c.takeTurns(func(t *target) error { return s.round(ctx, c, t, level) }); err != nil {
			return err
		}
		if err := c.each("check consistency", s.check); err != nil {
			return err
		}
	}
	return nil
}

func (s *tpccSuite) round(ctx context.Context, c *contest, t *target, level string) (err error) {
	terminals := make([]*terminal, s.threads)
	for i := range terminals {
		if terminals[i], err = newTerminal(s, t.db, i%s.warehouses+1, level); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, terminals[i].close()) }()
	}
	var done, retries int64
	name := "transactions, " + strings.ReplaceAll(level, "-", " ")
	err = c.rate(t, name, func() (_ int64, elapsed time.Duration, err error) {
		done, elapsed, err = c.repeat(ctx, s.threads, func(thread int, r *rand.Rand) error { return terminals[thread].transact(r) })
		return done, elapsed, err
	})
	if err != nil {
		return err
	}
	for _, terminal := range terminals {
		retries += terminal.retries
	}
	c.record(t, "retries of "+name, percent, 100*float64(retries)/float64(done))
	return nil
}

// invariants are queries that count violations.
var invariants = map[string]string{
	"a warehouse's takings are its districts'": `SELECT COUNT(*) FROM warehouse
		WHERE ytd <> (SELECT SUM(ytd) FROM district WHERE district.w = warehouse.w)`,
	"a district's takings are its history's": `SELECT COUNT(*) FROM district
		JOIN (SELECT w, d, SUM(amount) AS paid FROM history GROUP BY w, d) h USING (w, d) WHERE ytd <> paid`,
	"a district's orders are numbered without gaps": `SELECT COUNT(*) FROM district
		JOIN (SELECT w, d, COUNT(*) AS n, MAX(o) AS top FROM orders GROUP BY w, d) o USING (w, d) WHERE next_order - 1 <> top OR n <> top`,
	"new orders are consecutive": `SELECT COUNT(*) FROM
		(SELECT MAX(o) - MIN(o) + 1 - COUNT(*) AS missing FROM new_order GROUP BY w, d) n WHERE missing <> 0`,
	"every order has its lines": `SELECT COUNT(*) FROM (SELECT w, d, SUM(line_count) AS declared FROM orders GROUP BY w, d) o
		JOIN (SELECT w, d, COUNT(*) AS present FROM order_line GROUP BY w, d) l USING (w, d) WHERE declared <> present`,
	"an order has a carrier unless it is new": `SELECT COUNT(*) FROM orders
		LEFT JOIN new_order n USING (w, d, o) WHERE (carrier IS NULL) = (n.o IS NULL)`,
	"customers owe what was delivered, less what they paid": `SELECT
		(SELECT SUM(balance + paid) FROM customer) <> (SELECT COALESCE(SUM(amount), 0) FROM order_line WHERE delivered IS NOT NULL)`,
	"stock has given what was ordered": `SELECT
		(SELECT SUM(sold) FROM stock) <> (SELECT COALESCE(SUM(quantity), 0) FROM order_line WHERE district_info <> '')`,
}

func (s *tpccSuite) check(t *target) (err error) {
	for invariant, query := range invariants {
		var violations int
		if err := t.db.QueryRow(query).Scan(&violations); err != nil {
			return fmt.Errorf("%s: %w", invariant, err)
		}
		if violations != 0 {
			err = errors.Join(err, fmt.Errorf("it is not true that %s", invariant))
		}
	}
	return err
}
