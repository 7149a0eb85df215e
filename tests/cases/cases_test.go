package cases

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

var external = flag.String("dsn", "", "run the cases against this server, one at a time, instead of percodb")

// Many cases spend their time waiting, so more run at once than there are cores.
const casesAtOnce = 12

// servers lends each running case a server of its own.
type servers struct {
	option harness.Option
	idle   chan *harness.Server
}

func newServers(t *testing.T, option harness.Option) *servers {
	s := &servers{option, make(chan *harness.Server, casesAtOnce)}
	t.Cleanup(func() {
		for len(s.idle) > 0 {
			require.NoError(t, (<-s.idle).Close())
		}
	})
	return s
}

func (s *servers) run(t *testing.T, c Case) {
	var server *harness.Server
	select {
	case server = <-s.idle:
	default:
		var err error
		server, err = harness.Open(s.option)
		require.NoError(t, err)
	}
	if err := c.Run(server.DSN("")); err != nil {
		t.Error(err)
	}
	if t.Failed() || c.ServerWide() {
		require.NoError(t, server.Close())
	} else {
		s.idle <- server
	}
}

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.case")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	onePhase, twoPhase := newServers(t, harness.WithProtocol(harness.OnePhase)), newServers(t, harness.WithProtocol(harness.TwoPhase))
	uncached := newServers(t, harness.WithVariable("percodb_plan_cache", 0))
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".case"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			cases, err := Parse(string(text))
			require.NoError(t, err)

			var running sync.WaitGroup
			defer running.Wait()
			slots := make(chan struct{}, casesAtOnce)
			start := func(name string, c Case, on *servers) {
				slots <- struct{}{}
				running.Go(func() {
					t.Run(name, func(t *testing.T) { on.run(t, c) })
					<-slots
				})
			}
			for _, c := range cases {
				if *external != "" {
					t.Run(c.Name, func(t *testing.T) {
						if err := c.Run(*external); err != nil {
							t.Error(err)
						}
					})
					continue
				}
				start(c.Name, c.WithQueriesRepeated(), onePhase)
				start(c.Name+" (no plan cache)", c, uncached)
				if c.Transactional() {
					start(c.Name+" (two-phase)", c, twoPhase)
				}
			}
		})
	}
}

func TestWrongAnswersFail(t *testing.T) {
	dsn := harness.Start(t).DSN("")
	for _, script := range []string{
		"A> SELECT 1\n= 2",
		"A> SELECT 1\n= (none)",
		"A> SELECT 1\n= 1\n= 1",
		"A> SELECT 1\n! any",
		"A> SELECT nothing",
		"A> SELECT nothing\n! 1062",
		"A> DO 1\n+ 1",
		"A& SELECT 1\nA<",
		"A@ nobody",
	} {
		cases, err := Parse("## wrong\n" + script)
		require.NoError(t, err)
		require.ErrorContains(t, cases[0].Run(dsn), "line 2", script)
	}
}
