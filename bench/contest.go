package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// contest is a set of servers, percodb first, and what has been measured of them.
type contest struct {
	targets  []*target
	rounds   int
	duration time.Duration
	scratch  string
	table    table
}

func (c *contest) enter(o *options) error {
	own := &target{name: "percodb", database: o.database}
	c.targets = []*target{own}
	var err error
	if o.running != "" {
		err = own.connect(o.running)
	} else {
		own.binary, own.args = o.binary, append([]string{"--data", filepath.Join(c.scratch, "data")}, o.serveFlags...)
		err = own.start(c.scratch)
	}
	if err != nil {
		return fmt.Errorf("percodb: %w", err)
	}
	for _, peer := range o.peers {
		name, address, ok := strings.Cut(peer, "=")
		if !ok {
			return fmt.Errorf("--peer %s: want NAME=HOST:PORT or NAME=DSN", peer)
		}
		t := &target{name: name, database: o.database}
		c.targets = append(c.targets, t)
		if err := t.connect(address); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, t := range c.targets {
		c.table.servers = append(c.table.servers, t.name)
	}
	return nil
}

func (c *contest) close() (err error) {
	for _, t := range c.targets {
		err = errors.Join(err, t.close())
	}
	return errors.Join(err, os.RemoveAll(c.scratch))
}

// each runs an untimed step on every server.
func (c *contest) each(step string, fn func(*target) error) error {
	for _, t := range c.targets {
		log.Printf("%s: %s", t.name, step)
		if err := fn(t); err != nil {
			return fmt.Errorf("%s: %s: %w", t.name, step, err)
		}
	}
	return nil
}

// takeTurns runs fn for every round on every server. Each round starts with another server.
func (c *contest) takeTurns(fn func(*target) error) error {
	for round := range c.rounds {
		for i := range c.targets {
			t := c.targets[(round+i)%len(c.targets)]
			if err := fn(t); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
		}
	}
	return nil
}

func (c *contest) record(t *target, load string, u unit, value float64) {
	log.Printf("%s: %s: %s %s", t.name, load, format(value), u.name)
	c.table.add(load, u, t.name, value)
}

// rate times a load on t, and logs the server's CPU time for each operation where that can be read.
func (c *contest) rate(t *target, load string, fn func() (operations int64, elapsed time.Duration, err error)) error {
	before, _, statErr := t.usage()
	operations, elapsed, err := fn()
	if err != nil {
		return fmt.Errorf("%s: %w", load, err)
	}
	if operations == 0 {
		return fmt.Errorf("%s: nothing completed", load)
	}
	c.record(t, load, perSecond, float64(operations)/elapsed.Seconds())
	if after, _, err := t.usage(); err == nil && statErr == nil {
		log.Printf("%s: %s: %v of server CPU each", t.name, load, (after-before)/time.Duration(operations))
	}
	return nil
}

// repeat calls step on each of several threads until the contest's time is up.
func (c *contest) repeat(ctx context.Context, threads int, step func(thread int, r *rand.Rand) error) (int64, time.Duration, error) {
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for thread := range threads {
		group.Go(func() error {
			r := rand.New(rand.NewPCG(uint64(start.UnixNano()), uint64(thread)))
			for ctx.Err() == nil && time.Since(start) < c.duration {
				if err := step(thread, r); err != nil {
					return err
				}
				done.Add(1)
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return done.Load(), time.Since(start), err
}
