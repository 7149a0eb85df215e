package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"regexp"
	"time"

	"github.com/spf13/pflag"

	"github.com/percodb/percodb/bench/shapes"
)

// shapesSuite times single queries, on one connection.
type shapesSuite struct {
	rows int
	only string
}

func (s *shapesSuite) flags(flags *pflag.FlagSet) {
	flags.IntVar(&s.rows, "rows", 1_000_000, "the rows in the largest table")
	flags.StringVar(&s.only, "only", "", "a regular expression for the names of the shapes to time")
}

func (s *shapesSuite) run(ctx context.Context, c *contest) error {
	only, err := regexp.Compile(s.only)
	if err != nil {
		return err
	}
	if err := c.each("loading", s.load); err != nil {
		return err
	}
	for _, shape := range shapes.All(s.rows) {
		if !only.MatchString(shape.Name) {
			continue
		}
		err := c.takeTurns(func(t *target) error {
			each, err := timeQuery(ctx, t, shape.Query)
			if err != nil {
				return fmt.Errorf("%s: %w", shape.Name, err)
			}
			c.record(t, shape.Name, milliseconds, float64(each)/float64(time.Millisecond))
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, peer := range c.targets[1:] {
		sum := 0.0
		for _, r := range c.table.rows {
			ratio, _ := r.ratio(c.targets[0].name, peer.name)
			sum += math.Log(ratio)
		}
		log.Printf("geometric mean of percodb's time over %s's: %.2f", peer.name, math.Exp(-sum/float64(len(c.table.rows))))
	}
	return nil
}

func (s *shapesSuite) load(t *target) error {
	for _, table := range shapes.Tables(s.rows) {
		if err := execAll(t.db, "CREATE TABLE "+table.Name+" "+table.Definition); err != nil {
			return err
		}
		if err := fill(t.db, table.Name, table.Rows, table.Row); err != nil {
			return err
		}
		if err := execAll(t.db, "ANALYZE TABLE "+table.Name); err != nil {
			return err
		}
	}
	return nil
}

// timeQuery repeats a query for a quarter of a second, and returns its mean time.
func timeQuery(ctx context.Context, t *target, query string) (time.Duration, error) {
	start, runs := time.Now(), 0
	for ; time.Since(start) < time.Second/4; runs++ {
		if err := drain(t.db.QueryContext(ctx, query)); err != nil {
			return 0, err
		}
	}
	return time.Since(start) / time.Duration(runs), nil
}
