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

var mutate = flag.Bool("mutate", false, "rebuild with each safety check removed, and expect TestSimulation to fail")

// TestRemovedChecksAreCaught shows that the simulation can fail. It edits a copy of one source file,
// which the build takes as an overlay.
func TestRemovedChecksAreCaught(t *testing.T) {
	for name, m := range map[string]struct{ file, check, without string }{
		"write conflict":  {"lock.go", "\treturn latest\n", "\treturn 0 * latest\n"},
		"rollback record": {"resolve.go", "b.PutStamp(primary, kv.RolledBack, start)", ""},
		"refresh":         {"refresh.go", "return row.Commit > window.Since, err", "return false, err"},
		"validation":      {"commit.go", "t.opts.Isolation == Serializable &&", "false &&"},
		"reader's push":   {"twophase.go", "commit < row.Lock.MinCommit", "false"},
	} {
		t.Run(name, func(t *testing.T) {
			original, err := filepath.Abs(filepath.Join("../../txn", m.file))
			require.NoError(t, err)
			source, err := os.ReadFile(original)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), m.check), "the check has moved")
			if !*mutate {
				t.Skip("needs -mutate")
			}
			edited, overlay := filepath.Join(t.TempDir(), m.file), filepath.Join(t.TempDir(), "overlay.json")
			require.NoError(t, os.WriteFile(edited, []byte(strings.Replace(string(source), m.check, m.without, 1)), 0o600))
			replacements, err := json.Marshal(map[string]any{"Replace": map[string]string{original: edited}})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(overlay, replacements, 0o600))

			out, err := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-failfast", "-run", "TestSimulation", ".", "-seeds", "1000").CombinedOutput()
			require.Error(t, err, "no seed failed")
			caught := regexp.MustCompile(`(?s)FAIL: TestSimulation/(\w+).*?(anomaly: [^\n]{0,60})`).FindSubmatch(out)
			require.NotNil(t, caught, "%s", out)
			t.Logf("%s: %s", caught[1], caught[2])
		})
	}
}
