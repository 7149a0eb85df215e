package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/cases"
	"github.com/percodb/percodb/tests/differential/gen"
	"github.com/percodb/percodb/tests/harness"
	"github.com/percodb/percodb/tests/probe"
)

// againstItself compares percodb with a second one that has no plan cache and reads through no index.
func againstItself(t *testing.T) (*scenario, *strings.Builder) {
	start := func() *probe.Session {
		s, err := probe.Connect(harness.Start(t).DSN(""))
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, s.Close()) })
		return s
	}
	report := &strings.Builder{}
	s := &scenario{subject: start(), reference: start(), tally: &tally{}, report: report}
	s.plainReference = true
	s.reference.Must("SET percodb_plan_cache = 0")
	return s, report
}

func TestIndexesAndCachedPlansChangeNoAnswer(t *testing.T) {
	s, report := againstItself(t)
	for s.seed = 1; s.seed <= 6; s.seed++ {
		require.NoError(t, s.run("differential", 600))
	}
	require.Empty(t, report.String())
	require.Less(t, s.tally.refused, s.tally.total()/4, "most statements must succeed, to be worth comparing")
}

func TestPredicateSplitsRowsInThree(t *testing.T) {
	s, _ := againstItself(t)
	for s.seed = 101; s.seed <= 106; s.seed++ {
		s.both(fmt.Sprint("CREATE DATABASE d", s.seed), fmt.Sprint("USE d", s.seed))
		s.setUp()
		for range 100 {
			whole, parts := s.generator.Partition()
			var rows []string
			for _, part := range parts {
				rows = append(rows, s.subject.Rows(part.Render(gen.Style{}).SQL)...)
			}
			require.True(t, sameRows(rows, s.subject.Rows(whole.Render(gen.Style{}).SQL), 0), "seed %d: %s", s.seed, parts[0].Render(gen.Style{}).SQL)
			require.NoError(t, s.err())
		}
	}
}

// A reference that divides to fewer digits stands in for a fault.
func TestDifferenceIsShrunkToACase(t *testing.T) {
	s, report := againstItself(t)
	s.reference.Must("SET div_precision_increment = 1")
	require.NoError(t, s.run("differential", 300))
	require.NotZero(t, s.tally.verdicts[silent])

	found, err := cases.Parse(report.String())
	require.NoError(t, err)
	require.Error(t, found[0].Run(harness.Start(t).DSN("")))
	require.NoError(t, found[0].Run(harness.Start(t, harness.WithVariable("div_precision_increment", 1)).DSN("")))
}
