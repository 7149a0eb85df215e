package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
)

type sysbenchSuite struct {
	loads     []string
	threads   []int
	protocols []string
	tables    int
	rows      int
	age       time.Duration
}

func (s *sysbenchSuite) flags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&s.loads, "loads", []string{"point_select", "read_only", "read_write", "write_only", "update_index", "insert"},
		"the loads, without their oltp_ prefix")
	flags.IntSliceVar(&s.threads, "threads", []int{8}, "the numbers of clients")
	flags.StringSliceVar(&s.protocols, "protocols", []string{"prepared"}, "prepared, text or both")
	flags.IntVar(&s.tables, "tables", 4, "the number of tables")
	flags.IntVar(&s.rows, "rows", 100_000, "the rows in each table")
	flags.DurationVar(&s.age, "age", 0, "first run write_only on every server at once for this long, so that old versions pile up")
}

var (
	preparedModes    = map[string]string{"prepared": "auto", "text": "disable"}
	transactionsLine = regexp.MustCompile(`transactions:\s+(\d+)\s+\(([\d.]+) per sec`)
)

func (s *sysbenchSuite) run(ctx context.Context, c *contest) error {
	for _, protocol := range s.protocols {
		if preparedModes[protocol] == "" {
			return fmt.Errorf("--protocols: %q is neither prepared nor text", protocol)
		}
	}
	if err := c.each("prepare", func(t *target) error { return s.prepare(ctx, t) }); err != nil {
		return err
	}
	if s.age >= time.Second {
		log.Printf("every server at once: write_only for %v", s.age)
		var aging errgroup.Group
		for _, t := range c.targets {
			aging.Go(func() error {
				count, _, err := s.time(ctx, t, "write_only", "prepared", 8, s.age)
				log.Printf("%s: aged by %d transactions", t.name, count)
				return err
			})
		}
		if err := aging.Wait(); err != nil {
			return err
		}
	}
	for _, load := range s.loads {
		for _, protocol := range s.protocols {
			for _, threads := range s.threads {
				name := fmt.Sprintf("%s, %s, %d threads", load, protocol, threads)
				err := c.takeTurns(func(t *target) error {
					return c.rate(t, name, func() (int64, time.Duration, error) {
						return s.time(ctx, t, load, protocol, threads, c.duration)
					})
				})
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// prepare fills the tables and reads them once, so that no server starts with a cold cache.
func (s *sysbenchSuite) prepare(ctx context.Context, t *target) error {
	if _, err := s.sysbench(ctx, t, "read_write", "prepare", "--threads=2"); err != nil {
		return err
	}
	for i := 1; i <= s.tables; i++ {
		if err := execAll(t.db, fmt.Sprintf("SELECT SUM(LENGTH(c)) FROM sbtest%d", i)); err != nil {
			return err
		}
	}
	return nil
}

func (s *sysbenchSuite) time(ctx context.Context, t *target, load, protocol string, threads int, length time.Duration) (int64, time.Duration, error) {
	output, err := s.sysbench(ctx, t, load, "run", "--db-ps-mode="+preparedModes[protocol],
		fmt.Sprint("--threads=", threads), fmt.Sprint("--time=", int(length.Seconds())))
	if err != nil {
		return 0, 0, err
	}
	found := transactionsLine.FindStringSubmatch(output)
	if found == nil {
		return 0, 0, fmt.Errorf("sysbench printed no result:\n%s", output)
	}
	count, _ := strconv.ParseInt(found[1], 10, 64)
	rate, err := strconv.ParseFloat(found[2], 64)
	return count, time.Duration(float64(count) / rate * float64(time.Second)), err
}

func (s *sysbenchSuite) sysbench(ctx context.Context, t *target, load, verb string, extra ...string) (string, error) {
	host, port := t.hostAndPort()
	args := []string{"oltp_" + load, "--db-driver=mysql", "--mysql-host=" + host, "--mysql-port=" + port,
		"--mysql-user=" + t.config.User, "--mysql-password=" + t.config.Passwd, "--mysql-db=" + t.database,
		"--rand-type=uniform", fmt.Sprint("--tables=", s.tables), fmt.Sprint("--table-size=", s.rows)}
	return runCommand(exec.CommandContext(ctx, "sysbench", append(append(args, extra...), verb)...))
}
