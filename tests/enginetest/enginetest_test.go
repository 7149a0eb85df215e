// Package enginetest runs go-mysql-server's own query and script suites on percodb, over the wire.
//
// Where percodb does not give the suite's answer, testdata/SUITE.txt has a line with the reason:
//
//	mysql    MySQL contradicts the suite, and percodb must give MySQL's answer
//	refused  percodb refuses the statement, and must do so with the same error
//	varies   the answer changes from run to run, or the order of its ties is open
//	differs  percodb and MySQL give different answers, for a reason that is written by hand
//
// With -mysql DSN the lists are written anew. That server must be a scratch one: the suites
// create and drop databases such as mydb.
package enginetest

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
	"github.com/percodb/percodb/tests/probe"
)

var (
	all   = flag.Bool("all", false, "run the long suites too")
	mysql = flag.String("mysql", "", "rewrite the lists of exceptions by asking the scratch MySQL server at this DSN")
)

// unexplained stands in a list where a reason is yet to be written.
const unexplained = "-"

// exception is a line of a suite's list.
type exception struct{ reason, answer string }

func TestSuites(t *testing.T) {
	suites := quickSuites
	if *all {
		suites = slices.Concat(quickSuites, longSuites)
	}
	counts := map[string]int{}
	for _, s := range suites {
		t.Run(s.name, func(t *testing.T) {
			if dsn := harness.Start(t).DSN(""); *mysql == "" {
				s.check(t, dsn, counts)
			} else {
				s.record(t, dsn)
			}
		})
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[outcome], outcome)
	}
}

func (s suite) path() string { return "testdata/" + s.name + ".txt" }

// keys name each step by its script's text, so that they outlast changes elsewhere in the suite.
func (steps script) keys() (keys []string) {
	var texts []string
	for _, step := range steps {
		texts = append(texts, step.sql)
	}
	whole := digest(texts)
	for i := range steps {
		keys = append(keys, digest([]any{whole, i}))
	}
	return keys
}

// run returns a server's answer to each step, and leaves it with the databases that it had.
func (s suite) run(t *testing.T, dsn string, steps script) (answers []probe.Answer) {
	session, err := probe.Connect(dsn)
	require.NoError(t, err)
	databases := session.Rows("SHOW DATABASES")
	session.Must("CREATE DATABASE mydb", "USE mydb", "SET time_zone = '+00:00'")
	for _, data := range slices.Concat(s.tables...) {
		for _, statement := range data {
			// MySQL refuses some of these, and then it is the steps that tell.
			session.Exec(statement)
		}
	}
	session.Must("USE mydb")
	for _, step := range steps {
		ask := session.Query
		if _, ok := step.counted(); ok {
			ask = session.Exec
		}
		answers = append(answers, ask(step.sql))
	}
	session.Must("ROLLBACK", "UNLOCK TABLES", "SET foreign_key_checks = 0, sql_select_limit = DEFAULT, NAMES utf8mb4, SESSION transaction_read_only = 0")
	for _, database := range session.Rows("SHOW DATABASES") {
		if !slices.Contains(databases, database) {
			session.Must("DROP DATABASE `" + strings.ReplaceAll(database, "`", "``") + "`")
		}
	}
	require.NoError(t, session.Close())
	return answers
}

// exceptions reads the suite's list, which a new suite lacks.
func (s suite) exceptions(t *testing.T) map[string]exception {
	text, err := os.ReadFile(s.path())
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	exceptions := map[string]exception{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(line, "\t")
		exceptions[fields[0]] = exception{fields[1], fields[2]}
	}
	return exceptions
}

// check counts each step by what became of it.
func (s suite) check(t *testing.T, dsn string, counts map[string]int) {
	exceptions := s.exceptions(t)
	for _, steps := range s.runnable(counts) {
		keys := steps.keys()
		for i, got := range s.run(t, dsn, steps) {
			step := steps[i]
			e, listed := exceptions[keys[i]]
			counts[cmp.Or(e.reason, "as expected")]++
			switch {
			case !listed:
				assert.True(t, step.expects(got), "%s\ngot %+v\nwant %v", step.sql, got, step.rows)
			case e.reason == "differs":
				assert.NotEqual(t, unexplained, e.answer, step.sql)
			case e.reason == "varies":
				assert.Zero(t, got.Code, step.sql)
			default:
				assert.Equal(t, e.answer, step.summary(got), "%s\ngot %+v", step.sql, got)
			}
		}
	}
}

// runnable returns the scripts without their skipped steps, which it counts by reason.
func (s suite) runnable(counts map[string]int) (scripts []script) {
	for _, steps := range s.scripts {
		steps = slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
			reason := s.skipped()
			if reason != "" {
				counts["skipped: "+reason]++
			}
			return reason != ""
		})
		if len(steps) > 0 {
			scripts = append(scripts, steps)
		}
	}
	return scripts
}

// record writes the suite's list, and logs each step on which percodb and MySQL part.
func (s suite) record(t *testing.T, dsn string) {
	var list []byte
	before := s.exceptions(t)
	for _, steps := range s.runnable(map[string]int{}) {
		keys, reference := steps.keys(), s.run(t, *mysql, steps)
		for i, got := range s.run(t, dsn, steps) {
			step, want := steps[i], reference[i]
			e := step.classify(got, want)
			if old := before[keys[i]]; e.reason == "differs" && old.reason == "differs" {
				e = old
			}
			if e.reason == "refused" || e.answer == unexplained {
				t.Logf("%s, as the suite expects %t: %.400s\n  percodb %.1000s\n  mysql   %.1000s", e.reason, step.expects(got), oneLine(step.sql), oneLine(fmt.Sprint(got)), oneLine(fmt.Sprint(want)))
			}
			if !step.expects(got) {
				list = fmt.Appendf(list, "%s\t%s\t%s\t%.70s\n", keys[i], e.reason, e.answer, oneLine(step.sql))
			}
		}
	}
	require.NoError(t, os.WriteFile(s.path(), list, 0o644))
}

var volatile = regexp.MustCompile(`(?i)\b(now|sysdate|uuid|uuid_short|rand|connection_id|current_time|current_timestamp|curtime|curdate|current_date)\b`)

// classify says how percodb's answer stands to MySQL's.
func (s step) classify(got, want probe.Answer) exception {
	sameRows := len(got.Rows) > 0 && slices.Equal(slices.Sorted(slices.Values(got.Rows)), slices.Sorted(slices.Values(want.Rows)))
	switch {
	case len(got.Rows) > 0 && len(got.Rows) == len(want.Rows) && volatile.MatchString(s.sql):
		return exception{"varies", "clock or chance"}
	case s.summary(got) == s.summary(want):
		return exception{"mysql", s.summary(got)}
	case got.Code != 0:
		return exception{"refused", s.summary(got)}
	case sameRows:
		return exception{"varies", "order of ties"}
	}
	return exception{"differs", unexplained}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
