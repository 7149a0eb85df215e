package txn_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/kvtest"
	"github.com/percodb/percodb/txn"
)

// TestScripts runs the interleavings in testdata, on a store that changes one row at a time.
// Each line of a "run" block is a command:
//
//	T put k=v -k ...   T blind k=v   T get k   T scan   T serializable
//	T commit [N]       run or resume T's commit, and pause it before its N-th next row update
//	T doubt            apply the paused update, and pause before telling T that its outcome is unknown
//	T lose             tell T that the outcome of the paused update is unknown, without applying it
//	T abandon          make the store unreachable to T
//	expire             move the clock past every lock's TTL
//	restart            open the store again, as a new process
//	gc                 collect with no life time
//	rows               show the store
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		s := newScript(t)
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.Lines(d.Input) {
				if result := s.run(line); result != "" {
					fmt.Fprintf(&out, "%s: %s\n", strings.TrimSpace(line), result)
				}
			}
			return out.String()
		})
	})
}

// TestCommitIsAllOrNothing stops a commit before each of its row updates in turn.
func TestCommitIsAllOrNothing(t *testing.T) {
	const before, after = "a=0 b=0 c=0", "a=1 c=1 d=1"
	const prewrites, updates = 4, 8
	for _, recovery := range [][]string{{}, {"expire"}, {"restart"}, {"expire", "gc"}} {
		for done := range updates {
			t.Run(fmt.Sprint(recovery, " after ", done), func(t *testing.T) {
				s := newScript(t)
				for _, line := range []string{"setup put " + before, "setup commit", "t put a=1 -b c=1 d=1", fmt.Sprint("t commit ", done+1)} {
					s.run(line)
				}
				result := s.run("t abandon")
				for _, line := range recovery {
					s.run(line)
				}
				want := before
				if done > prewrites {
					want = after
				}
				require.Equal(t, want, s.run("r scan"))
				// The first secondaries travel with the primary, so a failure among them leaves the committer in doubt.
				require.Equal(t, done >= prewrites, strings.HasPrefix(result, txn.ErrOutcomeUnknown.Error()), result)

				for _, line := range []string{"expire", "w put a=2 b=2 c=2 d=2"} {
					require.Empty(t, s.run(line))
				}
				require.Equal(t, "ok", s.run("w commit"))
				require.NotContains(t, s.run("rows"), "lock")
			})
		}
	}
}

const scriptTTL = time.Hour

var errUnreachable = errors.New("the store is unreachable")

type script struct {
	fixture
	store  kv.Store
	clock  clock
	actors map[string]*actor
}

// actor is a transaction whose commit runs step by step.
type actor struct {
	tx      *txn.Txn
	orders  chan string
	events  chan string
	pauseIn int
	cutOff  bool
}

type actorKey struct{}

// sharedStore outlives the databases opened on it.
type sharedStore struct{ kv.Store }

func (sharedStore) Close() error { return nil }

func newScript(t *testing.T) *script {
	store := memoryStore(t)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	s := &script{fixture: fixture{T: t}, store: sharedStore{store}, actors: map[string]*actor{}}
	s.restart()
	return s
}

func (s *script) restart() {
	s.db = openOn(s, kvtest.RowAtomic{Store: s.store, Around: stepwise},
		txn.Config{Clock: s.clock.now, LockTTL: scriptTTL, ManualGC: true, OnError: func(error) {}})
}

func stepwise(ctx context.Context, key []byte, update func() error) error {
	a, _ := ctx.Value(actorKey{}).(*actor)
	if a == nil {
		return update()
	}
	if a.pauseIn--; a.pauseIn == 0 {
		a.events <- fmt.Sprintf("paused at %s", key)
		switch <-a.orders {
		case "doubt":
			a.events <- report(update())
			<-a.orders
			return kv.ErrOutcomeUnknown
		case "lose":
			return kv.ErrOutcomeUnknown
		}
	}
	if a.cutOff {
		return errUnreachable
	}
	return update()
}

func report(err error) string {
	if err != nil {
		return err.Error()
	}
	return "ok"
}

func (s *script) run(line string) string {
	words := strings.Fields(line)
	switch words[0] {
	case "expire":
		s.clock.advance(2 * scriptTTL)
	case "restart":
		s.restart()
	case "gc":
		s.clock.advance(time.Second)
		s.db.SetGCLifeTime(0)
		require.NoError(s, s.db.CollectGarbage(ctx))
	case "rows":
		return s.rows()
	default:
		if s.actors[words[0]] == nil {
			var opts txn.Options
			if words[1] == "serializable" {
				opts.Isolation = txn.Serializable
			}
			s.actors[words[0]] = &actor{tx: s.begin(opts)}
		}
		return s.act(s.actors[words[0]], words[1], words[2:])
	}
	return ""
}

func (s *script) act(a *actor, verb string, args []string) string {
	switch verb {
	case "serializable":
	case "put":
		if err := write(a.tx, args...); err != nil {
			return err.Error()
		}
	case "blind":
		key, value, _ := strings.Cut(args[0], "=")
		require.NoError(s, a.tx.PutBlind([]byte(key), []byte(value)))
	case "get":
		return strconv.Quote(s.get(a.tx.View(), args[0]))
	case "scan":
		return s.all(a.tx.View())
	default:
		a.pauseIn, _ = strconv.Atoi(strings.Join(args, ""))
		a.cutOff = verb == "abandon"
		if a.orders == nil {
			a.orders, a.events = make(chan string), make(chan string)
			go func() { a.events <- report(a.tx.Commit(context.WithValue(ctx, actorKey{}, a))) }()
		} else {
			a.orders <- verb
		}
		return <-a.events
	}
	return ""
}

func (s *script) rows() string {
	var out strings.Builder
	for row, err := range kv.Rows(s.store.Scan(ctx, kv.Range{Hi: []byte("\xff"), Filter: kv.All, Window: kv.Window{At: kv.MaxTimestamp}})) {
		require.NoError(s, err)
		fmt.Fprintf(&out, "\n  %s:", row.Key)
		if l := row.Lock; l != nil {
			fmt.Fprintf(&out, " lock(%s, primary %s%s%s)", l.Value, l.Primary, when(l.MinCommit != 0, ", pushed"), when(l.Firm, ", firm"))
		}
		require.NoError(s, s.store.History(ctx, row.Key, kv.Successor(row.Key), func(_ []byte, w kv.Write) bool {
			return s.appendVersion(&out, row.Key, w)
		}))
		out.WriteString(when(row.Stamps[kv.RolledBack] != 0, " rolled-back"))
	}
	return "the store has" + out.String()
}

func (s *script) appendVersion(out *strings.Builder, key []byte, w kv.Write) bool {
	row, err := s.store.Get(ctx, key, kv.AsOf(w.Commit))
	require.NoError(s, err)
	fmt.Fprintf(out, " %s%s", row.Value, when(w.Deleted, "deleted"))
	return true
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
