package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/spf13/pflag"

	"github.com/percodb/percodb/tests/harness"
)

type footprintSuite struct{ connections int }

func (s *footprintSuite) flags(flags *pflag.FlagSet) {
	flags.IntVar(&s.connections, "connections", 1000, "the number of connections to hold open")
}

// run measures memory once: a server keeps what it took in an earlier round. For the same
// reason, peers should be freshly started.
func (s *footprintSuite) run(ctx context.Context, c *contest) error {
	if err := c.each("measure memory", func(t *target) error { return s.memory(ctx, c, t) }); err != nil {
		return err
	}
	own := c.targets[0]
	if own.process == nil {
		return nil
	}
	if err := own.close(); err != nil {
		return err
	}
	for range c.rounds {
		start := time.Now()
		process, err := harness.Launch(own.binary, own.args...)
		if err != nil {
			return err
		}
		c.record(own, "start on an existing store", milliseconds, time.Since(start).Seconds()*1000)
		if err := process.Stop(); err != nil {
			return err
		}
	}
	return nil
}

func (s *footprintSuite) memory(ctx context.Context, c *contest, t *target) (err error) {
	if t.pid == 0 {
		log.Printf("%s is not a process on this machine", t.name)
		return nil
	}
	if err := execAll(t.db, "CREATE TABLE note (id INT PRIMARY KEY, body TEXT)", "INSERT INTO note VALUES (1, 'text')"); err != nil {
		return err
	}
	measure := func(load string) error {
		_, resident, err := t.usage()
		if err == nil {
			c.record(t, load, mebibytes, float64(resident)/(1<<20))
		}
		return err
	}
	if err := measure("resident when idle"); err != nil {
		return err
	}
	for range s.connections {
		conn, connErr := t.db.Conn(ctx)
		if connErr != nil {
			return connErr
		}
		defer func() { err = errors.Join(err, conn.Close()) }()
		if err := drain(conn.QueryContext(ctx, "SELECT body FROM note WHERE id = ?", 1)); err != nil {
			return err
		}
	}
	return measure(fmt.Sprintf("resident with %d connections", s.connections))
}
