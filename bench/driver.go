package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spf13/pflag"
)

type driverSuite struct{ threads, rows int }

func (s *driverSuite) flags(flags *pflag.FlagSet) {
	flags.IntVar(&s.threads, "threads", 8, "the number of goroutines")
	flags.IntVar(&s.rows, "rows", 100_000, "the rows in the table")
}

const accountsPerTeam = 50

func (s *driverSuite) run(ctx context.Context, c *contest) error {
	if s.rows < 2 {
		return errors.New("--rows must be at least 2")
	}
	if err := c.each("prepare", s.prepare); err != nil {
		return err
	}
	loads := []struct {
		name string
		step func(*sql.DB, *rand.Rand) error
	}{
		{"one row by key", s.get}, {"a page of 20 by index", s.page},
		{"update one row", s.update}, {"a transfer in a transaction", s.transfer}, {"insert one row", s.insert},
	}
	for _, load := range loads {
		err := c.takeTurns(func(t *target) error {
			return c.rate(t, load.name, func() (int64, time.Duration, error) {
				return c.repeat(ctx, s.threads, func(_ int, r *rand.Rand) error { return load.step(t.db, r) })
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *driverSuite) prepare(t *target) error {
	err := execAll(t.db, `CREATE TABLE account (id BIGINT AUTO_INCREMENT PRIMARY KEY, team INT NOT NULL, name VARCHAR(40) NOT NULL,
		balance DECIMAL(12,2) NOT NULL, joined DATETIME NOT NULL, KEY (team, joined))`)
	if err != nil {
		return err
	}
	r := seeded()
	return fill(t.db, "account", s.rows, func(i int) string {
		joined := time.Unix(1_600_000_000+r.Int64N(100_000_000), 0).UTC().Format(time.DateTime)
		return fmt.Sprintf("%d,%d,'%s',1000,'%s'", i, s.team(r), letters(r, 20), joined)
	})
}

func (s *driverSuite) team(r *rand.Rand) int { return r.IntN(s.rows/accountsPerTeam + 1) }

func (s *driverSuite) get(db *sql.DB, r *rand.Rand) error {
	var name, balance, joined string
	return db.QueryRow("SELECT name, balance, joined FROM account WHERE id = ?", 1+r.IntN(s.rows)).Scan(&name, &balance, &joined)
}

func (s *driverSuite) page(db *sql.DB, r *rand.Rand) error {
	return drain(db.Query("SELECT id, name, balance FROM account WHERE team = ? ORDER BY joined DESC LIMIT ?", s.team(r), 20))
}

func (s *driverSuite) update(db *sql.DB, r *rand.Rand) error {
	_, err := db.Exec("UPDATE account SET name = ? WHERE id = ?", letters(r, 20), 1+r.IntN(s.rows))
	return err
}

func (s *driverSuite) insert(db *sql.DB, r *rand.Rand) error {
	_, err := db.Exec("INSERT INTO account (team, name, balance, joined) VALUES (?, ?, ?, ?)",
		s.team(r), letters(r, 20), "0.00", time.Now().Truncate(time.Second))
	return err
}

// transfer takes its rows in key order, so it cannot deadlock.
func (s *driverSuite) transfer(db *sql.DB, r *rand.Rand) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	a, b := 1+r.IntN(s.rows), 1+r.IntN(s.rows)
	for i, id := range []int{min(a, b), max(a, b)} {
		if _, err := tx.Exec("UPDATE account SET balance = balance + ? WHERE id = ?", 2*i-1, id); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}
