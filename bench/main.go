// Command bench times percodb beside other MySQL servers, taking turns, and prints medians and ratios.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// options are the flags that every suite takes.
type options struct {
	peers      []string
	running    string
	database   string
	binary     string
	serveFlags []string
	rounds     int
	seconds    int
	svg        string
}

// suite measures the targets of a contest.
type suite interface {
	flags(*pflag.FlagSet)
	run(context.Context, *contest) error
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	if stop(); err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var o options
	root := &cobra.Command{
		Use:               "bench",
		Short:             "Time percodb beside other MySQL servers",
		Long:              "Times percodb beside other MySQL servers, taking turns, and prints a Markdown table of medians.",
		Example:           "  go run ./bench sysbench --peer MySQL=127.0.0.1:3306 --peer 'MariaDB=bench:secret@tcp(127.0.0.1:3307)/'",
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	flags := root.PersistentFlags()
	flags.StringArrayVar(&o.peers, "peer", nil, "a server to compare with, as NAME=HOST:PORT (root, no password) or NAME=DSN")
	flags.StringVar(&o.running, "percodb", "", "a running percodb, as HOST:PORT or a DSN (default: start one in a temporary directory)")
	flags.StringVar(&o.binary, "binary", "", "the percodb to start (default: build this checkout)")
	flags.StringArrayVar(&o.serveFlags, "serve-flag", nil, "a flag for the percodb that is started, as in --serve-flag=--cache-size=2GiB")
	flags.StringVar(&o.database, "database", "percodb_bench", "the database to drop and create on each server")
	flags.IntVar(&o.rounds, "rounds", 3, "runs of each load on each server")
	flags.IntVar(&o.seconds, "seconds", 10, "the length of a timed run")
	flags.StringVar(&o.svg, "svg", "", "also draw the table as a chart in this file")

	add := func(name, summary string, s suite) {
		command := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs,
			RunE: func(c *cobra.Command, _ []string) error { return o.run(c, s) }}
		s.flags(command.Flags())
		root.AddCommand(command)
	}
	add("sysbench", "sysbench's OLTP loads", &sysbenchSuite{})
	add("driver", "database/sql with arguments: a prepare, an execute and a close on every call", &driverSuite{})
	add("tpcc", "A TPC-C-shaped load with foreign keys, checked for consistency", &tpccSuite{})
	add("shapes", "Everyday query shapes, one query at a time", &shapesSuite{})
	add("bulk", "Loading, indexing, dumping, updating and deleting a large table", &bulkSuite{})
	add("triggers", "ASYNC triggers: their lag, a hot total, a backlog, and the staleness of a web index", &triggersSuite{})
	add("footprint", "Start-up time, and memory when idle and with many connections", &footprintSuite{})
	return root
}

func (o *options) run(command *cobra.Command, s suite) (err error) {
	if o.rounds < 1 || o.seconds < 1 {
		return errors.New("--rounds and --seconds must be at least 1")
	}
	c := &contest{rounds: o.rounds, duration: time.Duration(o.seconds) * time.Second}
	if c.scratch, err = os.MkdirTemp("", "percodb-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.close()) }()
	if err := c.enter(o); err != nil {
		return err
	}
	// What was measured before a failure is still printed.
	err = s.run(command.Context(), c)
	if len(c.table.rows) == 0 {
		return err
	}
	_, printErr := command.OutOrStdout().Write(c.table.markdown())
	if o.svg != "" {
		err = errors.Join(err, os.WriteFile(o.svg, c.table.chart(), 0o644))
	}
	return errors.Join(err, printErr)
}
