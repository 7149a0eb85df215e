package history_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var mutate = flag.Bool("mutate", false, "rebuild with each safety check removed, and expect a simulation to fail")

// TestRemovedChecksAreCaught shows that the simulation can fail.
func TestRemovedChecksAreCaught(t *testing.T) {
	for name, m := range map[string]struct{ file, check, without string }{
		"write conflict":  {"lock.go", "\treturn latest\n", "\treturn 0 * latest\n"},
		"rollback record": {"resolve.go", "b.PutStamp(primary, kv.RolledBack, start)", ""},
		"refresh":         {"refresh.go", "return row.Commit > window.Since, err", "return false, err"},
		"validation":      {"commit.go", "t.opts.Isolation == Serializable &&", "false &&"},
		"reader's push":   {"twophase.go", "commit < row.Lock.MinCommit", "false"},
	} {
		t.Run(name, func(t *testing.T) {
			requireCaught(t, "TestSimulation", "-seeds", edit{"txn/" + m.file, m.check, m.without})
		})
	}
}

// TestRemovedAckIsCaught lets batches of triggers neither lock their lane's ack cell nor conflict over it.
func TestRemovedAckIsCaught(t *testing.T) {
	requireCaught(t, "TestTriggers", "-trigger-seeds",
		edit{"observer/gather.go", "err := t.Lock(ctx, key, txn.Exclusive, txn.NoWait)", "var err error"},
		edit{"observer/batch.go", "t.Put(ctx, c.key(acks), ", "t.PutBlind(c.key(acks), "})
}

type edit struct{ file, check, without string }

// requireCaught runs a simulation on edited copies of source files, which the build takes as an overlay.
func requireCaught(t *testing.T, test, seedsFlag string, edits ...edit) {
	copies := map[string]string{}
	for _, e := range edits {
		original, err := filepath.Abs(filepath.Join("../..", e.file))
		require.NoError(t, err)
		source, err := os.ReadFile(original)
		require.NoError(t, err)
		require.Equal(t, 1, strings.Count(string(source), e.check), "the check has moved")
		copies[original] = filepath.Join(t.TempDir(), filepath.Base(e.file))
		require.NoError(t, os.WriteFile(copies[original], []byte(strings.Replace(string(source), e.check, e.without, 1)), 0o600))
	}
	if !*mutate {
		t.Skip("needs -mutate")
	}
	overlay := filepath.Join(t.TempDir(), "overlay.json")
	replacements, err := json.Marshal(map[string]any{"Replace": copies})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlay, replacements, 0o600))

	out, err := exec.Command("go", "test", "-tags", "gms_pure_go", "-overlay", overlay, "-vet=off", "-failfast", "-run", test, ".", seedsFlag, "1000").CombinedOutput()
	require.Error(t, err, "no seed failed")
	caught := regexp.MustCompile(`(?s)FAIL: ` + test + `/(\w+).*?(anomaly: [^\n]{0,60})`).FindSubmatch(out)
	require.NotNil(t, caught, "%s", out)
	t.Logf("%s: %s", caught[1], caught[2])
}
