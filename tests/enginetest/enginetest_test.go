// Package enginetest runs go-mysql-server's own query and script suites on percodb, over the wire.
//
// Where percodb does not give the suite's answer, testdata/SUITE.txt has a line with the reason:
//
//	mysql    MySQL contradicts the suite, and percodb must give MySQL's answer
//	refused  percodb refuses the statement, and must do so with the same error
//	differs  percodb and MySQL give different answers, or answers that vary
//
// With -mysql DSN the lists are written anew. That server must be a scratch one: the suites
// create and drop databases such as mydb.
package enginetest

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
	"github.com/percodb/percodb/tests/probe"
)

var (
	all   = flag.Bool("all", false, "run the long suites too")
	mysql = flag.String("mysql", "", "rewrite the lists of exceptions by asking the scratch MySQL server at this DSN")
)

// exception is a line of a suite's list.
type exception struct{ reason, answer string }

func TestSuites(t *testing.T) {
	suites := quickSuites
	if *all {
		suites = slices.Concat(quickSuites, longSuites)
	}
	for _, s := range suites {
		t.Run(s.name, func(t *testing.T) {
			if dsn := harness.Start(t).DSN(""); *mysql == "" {
				s.check(t, dsn)
			} else {
				s.record(t, dsn)
			}
		})
	}
}

func (s suite) path() string { return "testdata/" + s.name + ".txt" }

// key names a step by its text and the end of its script's, so that it outlasts changes elsewhere in the suite.
func (steps script) key(i int) string {
	return digest([]any{steps[0].sql, steps[len(steps)-1].sql, steps[max(i-1, 0)].sql, steps[i].sql, i})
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
	session.Must("ROLLBACK", "UNLOCK TABLES", "SET foreign_key_checks = 0, NAMES utf8mb4, SESSION transaction_read_only = 0")
	for _, database := range session.Rows("SHOW DATABASES") {
		if !slices.Contains(databases, database) {
			session.Must("DROP DATABASE `" + strings.ReplaceAll(database, "`", "``") + "`")
		}
	}
	require.NoError(t, session.Close())
	return answers
}

func (s suite) check(t *testing.T, dsn string) {
	text, err := os.ReadFile(s.path())
	require.NoError(t, err)
	exceptions, counts := map[string]exception{}, map[string]int{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(line, "\t")
		exceptions[fields[0]] = exception{fields[1], fields[2]}
	}
	for _, steps := range s.nonEmpty() {
		for i, got := range s.run(t, dsn, steps) {
			e, listed := exceptions[steps.key(i)]
			if counts[cmp.Or(e.reason, "as expected")]++; !listed && !steps[i].expects(got) {
				t.Errorf("%s\ngot %+v\nwant %v", steps[i].sql, got, steps[i].rows)
			} else if listed && e.reason != "differs" && steps[i].summary(got) != e.answer {
				t.Errorf("%s\ngot %+v\nwant %s (%s)", steps[i].sql, got, e.answer, e.reason)
			}
		}
	}
	t.Log(counts)
}

func (s suite) nonEmpty() []script {
	return slices.DeleteFunc(slices.Clone(s.scripts), func(steps script) bool { return len(steps) == 0 })
}

func (s suite) record(t *testing.T, dsn string) {
	var list []byte
	for _, steps := range s.nonEmpty() {
		var reference []probe.Answer
		for i, got := range s.run(t, dsn, steps) {
			step := steps[i]
			if step.expects(got) {
				continue
			}
			if reference == nil {
				reference = s.run(t, *mysql, steps)
			}
			e := exception{"mysql", step.summary(got)}
			if e.answer != step.summary(reference[i]) {
				if e.reason = "refused"; got.Code == 0 {
					e = exception{"differs", "-"}
				}
				t.Logf("%s: %.400s\n  percodb %.300s\n  mysql   %.300s", e.reason, oneLine(step.sql), oneLine(fmt.Sprint(got)), oneLine(fmt.Sprint(reference[i])))
			}
			list = fmt.Appendf(list, "%s\t%s\t%s\t%.70s\n", steps.key(i), e.reason, e.answer, oneLine(step.sql))
		}
	}
	require.NoError(t, os.WriteFile(s.path(), list, 0o644))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
