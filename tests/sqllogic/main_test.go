package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

func runCommand(args ...string) (string, error) {
	var out strings.Builder
	command := newCommand()
	command.SetOut(&out)
	command.SetErr(&out)
	command.SetArgs(append(args, "--quiet"))
	err := command.Execute()
	return out.String(), err
}

func TestOwnScripts(t *testing.T) {
	out, err := runCommand("--repeat=2", "testdata")
	require.NoError(t, err, out)
	out, err = runCommand("--dsn", harness.Start(t, harness.WithVariable("percodb_plan_cache", 0)).DSN(""), "testdata")
	require.NoError(t, err, out)
}

func TestFormat(t *testing.T) {
	dsn := harness.Start(t).DSN("")
	for _, c := range []struct{ name, script, summary, report string }{
		{"wrong value", "# note\n\nquery I\nSELECT 1\n----\n2\n", "0 passed, 1 failed", "x.test:3: SELECT 1\nexpected: 2\n     got: 1"},
		{"wrong hash", "query I\nSELECT 1\n----\n1 values hashing to " + strings.Repeat("0", 32), "0 passed, 1 failed", "b026324c6904b2a9cb4b88d6d61c81d1"},
		{"unexpected rows", "query I\nSELECT 1\n", "0 passed, 1 failed", ""},
		{"wrong width", "query II\nSELECT 1\n----\n1\n", "0 passed, 1 failed", "2 columns"},
		{"wrong order", "query I nosort\nSELECT 2 UNION ALL SELECT 1 ORDER BY 1\n----\n2\n1\n", "0 passed, 1 failed", ""},
		{"labels disagree", "query I nosort a\nSELECT 1\n\nquery I nosort a\nSELECT 2\n", "1 passed, 1 failed", "x.test:4"},
		{"missing error", "statement error\nDO 1\n", "0 passed, 1 failed", "expected: an error"},
		{"unexpected error", "statement ok\nnonsense\n\nstatement ok\nDO 1\n", "1 passed, 1 failed", "1064"},
		{"unknown record", "statment ok\nDO 1\n", "0 passed, 1 failed", "cannot read"},
		{"nothing to run", "# empty\n", "0 passed, 0 failed", "did not pass"},
		{"sorts as text", "query II valuesort\r\nSELECT 9, 10\r\n----\r\n10\r\n9\r\n", "1 passed, 0 failed", ""},
		{"rendering", "query IIRTT\nSELECT -2.9, '12 apples', 1/3, '', 'a\\tb'\n----\n-2\n12\n0.333\n(empty)\na@b\n", "1 passed, 0 failed", ""},
		{"conditions", "skipif mysql # why\nstatement ok\nnonsense\n\nonlyif mssql\nhalt\n\nonlyif mysql\nstatement ok\nDO 1\n\nhalt\n\nstatement ok\nnonsense\n",
			"1 passed, 0 failed, 1 skipped", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "x.test")
			require.NoError(t, os.WriteFile(path, []byte(c.script), 0o600))
			out, err := runCommand("--dsn", dsn, path)
			require.Contains(t, out, "1 files: "+c.summary)
			require.Contains(t, out, c.report)
			require.Equal(t, strings.HasPrefix(c.summary, "1 passed, 0 failed"), err == nil, out)
		})
	}
}
