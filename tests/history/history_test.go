package history_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/history"
)

func TestCheckerTellsAnomaliesApart(t *testing.T) {
	type ops = []history.Op
	read := func(key int, list ...int) history.Op { return history.Op{Key: key, List: list} }
	add := func(key, value int) history.Op { return history.Op{Key: key, Value: value} }
	for name, c := range map[string]struct {
		first, second, final   ops
		firstOutcome           history.Outcome
		inTurn                 bool
		isolated, serializable bool
	}{
		"serial":        {ops{add(0, 1)}, ops{read(0, 1), add(0, 2)}, ops{read(0, 1, 2)}, history.Committed, true, true, true},
		"unknown":       {ops{add(0, 1)}, ops{read(0)}, ops{read(0)}, history.Unknown, true, true, true},
		"write skew":    {ops{read(0), add(1, 1)}, ops{read(1), add(0, 2)}, ops{read(0, 2), read(1, 1)}, history.Committed, false, true, false},
		"lost update":   {ops{read(0), add(0, 1)}, ops{read(0), add(0, 2)}, ops{read(0, 1, 2)}, history.Committed, false, false, false},
		"read skew":     {ops{add(0, 1), add(1, 2)}, ops{read(0), read(1, 2)}, ops{read(0, 1), read(1, 2)}, history.Committed, false, false, false},
		"stale read":    {ops{add(0, 1)}, ops{read(0)}, ops{read(0, 1)}, history.Committed, true, false, false},
		"dirty read":    {ops{add(0, 1)}, ops{read(0, 1)}, ops{read(0)}, history.Aborted, false, false, false},
		"lost commit":   {ops{add(0, 1)}, nil, ops{read(0)}, history.Committed, false, false, false},
		"torn commit":   {ops{add(0, 1), add(1, 2)}, nil, ops{read(0, 1), read(1)}, history.Unknown, false, false, false},
		"undone append": {nil, nil, ops{read(0, 1)}, history.Committed, false, false, false},
	} {
		var h history.History
		first, second := h.Begin(), h.Begin()
		first.Ops = c.first
		if h.End(first, c.firstOutcome); c.inTurn {
			second = h.Begin()
		}
		second.Ops = c.second
		h.End(second, history.Committed)
		final := h.Begin()
		final.Ops = c.final
		h.End(final, history.Committed)
		require.Equal(t, c.isolated, h.Check(false) == nil, name)
		require.Equal(t, c.serializable, h.Check(true) == nil, name)
	}
}
