// Command sqllogic runs scripts in SQLite's sqllogictest format against percodb or any MySQL server.
package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/percodb/percodb/tests/harness"
)

type options struct {
	dsn         string
	engine      string
	parallel    int
	repeat      int
	maxFailures int
	timeout     time.Duration
	quiet       bool
}

func main() {
	if newCommand().Execute() != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:          "sqllogic PATH...",
		Short:        "Run sqllogictest scripts: the named files, and every .test or .slt file in the named directories",
		Args:         cobra.MinimumNArgs(1),
		SilenceUsage: true,
		RunE:         func(c *cobra.Command, paths []string) error { return o.run(paths, c.OutOrStdout(), c.ErrOrStderr()) },
	}
	flags := command.Flags()
	flags.StringVar(&o.dsn, "dsn", "", "the server, as in 'root@tcp(127.0.0.1:3306)/' (default: a new percodb in memory)")
	flags.StringVar(&o.engine, "engine", "mysql", "the name that skipif and onlyif match")
	flags.IntVarP(&o.parallel, "parallel", "j", runtime.GOMAXPROCS(0), "files to run at once")
	flags.IntVar(&o.repeat, "repeat", 1, "times to run each query; the later runs test the server's cache of plans")
	flags.IntVar(&o.maxFailures, "max-failures", 10, "failures to print for each file; all are counted")
	flags.DurationVar(&o.timeout, "timeout", time.Minute, "how long one record may take")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "show no progress bar")
	return command
}

// findScripts also returns their total size.
func findScripts(roots []string) (paths []string, size int64, err error) {
	for _, root := range roots {
		err = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || path != root && !slices.Contains([]string{".test", ".slt"}, filepath.Ext(path)) {
				return err
			}
			info, err := os.Stat(path)
			if err == nil && !info.IsDir() {
				paths, size = append(paths, path), size+info.Size()
			}
			return err
		})
		if err != nil {
			return nil, 0, err
		}
	}
	return paths, size, nil
}

func (o options) run(roots []string, out, progress io.Writer) (err error) {
	paths, size, err := findScripts(roots)
	if err != nil {
		return err
	}
	if o.dsn == "" {
		server, openErr := harness.Open()
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		o.dsn = server.DSN("")
	}
	r, err := newRunner(o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.db.Close()) }()

	bar := progressbar.NewOptions64(max(size, 1), progressbar.OptionSetWriter(progress), progressbar.OptionSetVisibility(!o.quiet),
		progressbar.OptionThrottle(time.Second), progressbar.OptionClearOnFinish())
	var (
		files errgroup.Group
		mu    sync.Mutex // Guards total and out.
		total tally
	)
	files.SetLimit(max(o.parallel, 1))
	for _, path := range paths {
		files.Go(func() error {
			count, report := o.runFile(r, path, bar)
			mu.Lock()
			defer mu.Unlock()
			total.add(count)
			if report == "" {
				return nil
			}
			_, err := io.WriteString(out, report)
			return errors.Join(err, bar.Clear())
		})
	}
	if err := errors.Join(files.Wait(), bar.Finish()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%d files: %d passed, %d failed, %d skipped\n", len(paths), total.passed, total.failed, total.skipped)
	if total.failed > 0 || total.passed == 0 {
		return errors.New("the scripts did not pass")
	}
	return err
}

// runFile returns a report of the file's failures, which is empty if it has none.
func (o options) runFile(r *runner, path string, progress io.Writer) (tally, string) {
	file, err := os.Open(path)
	if err != nil {
		return tally{failed: 1}, fmt.Sprintln(err)
	}
	defer func() { _ = file.Close() }()
	var report strings.Builder
	shown := 0
	count, err := r.run(io.TeeReader(file, progress), func(line int, problem string) {
		if shown++; shown <= o.maxFailures {
			fmt.Fprintf(&report, "%s:%d: %s\n\n", path, line, problem)
		}
	})
	if err != nil {
		count.failed = max(count.failed, 1)
		fmt.Fprintf(&report, "%s: stopped: %v\n", path, err)
	}
	if count.failed > 0 {
		fmt.Fprintf(&report, "%s: %d passed, %d failed\n\n", path, count.passed, count.failed)
	}
	return count, report.String()
}
