package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

func execute(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	command := newRootCommand()
	command.SetOut(&out)
	command.SetErr(&out)
	command.SetArgs(args)
	err := command.ExecuteContext(ctx)
	return out.String(), err
}

func TestServeTakesFlagsOverVariables(t *testing.T) {
	dir := t.TempDir()
	socket, passwordFile := filepath.Join(dir, "s"), filepath.Join(dir, "password")
	require.NoError(t, os.WriteFile(passwordFile, []byte("open sesame\n"), 0o600))
	t.Setenv("PERCODB_DATA", filepath.Join(dir, "unused"))
	t.Setenv("PERCODB_LISTEN", "")
	t.Setenv("PERCODB_SOCKET", socket)
	t.Setenv("PERCODB_ROOT_PASSWORD_FILE", passwordFile)
	t.Setenv("PERCODB_SET", "max_connections=12,autocommit=OFF")
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() {
		_, err := execute(ctx, "serve", "--data", filepath.Join(dir, "data"), "--cache-size", "8MiB", "--log-level", "error")
		stopped <- err
	}()

	db := harness.Connect(t, "root:open sesame@unix("+socket+")/")
	require.Eventually(t, func() bool { return db.Ping() == nil }, time.Minute, 10*time.Millisecond)
	require.Equal(t, "12 0", harness.Value[string](t, db, "SELECT CONCAT(@@max_connections, ' ', @@autocommit)"))
	require.ErrorContains(t, harness.Connect(t, "root@unix("+socket+")/").Ping(), "Access denied")
	stop()
	require.NoError(t, <-stopped)
	require.DirExists(t, filepath.Join(dir, "data"))
	require.NoDirExists(t, filepath.Join(dir, "unused"))
	require.NoFileExists(t, socket)
}

func TestShutdownNeedsThePrivilege(t *testing.T) {
	dir := t.TempDir()
	socket, stopped := filepath.Join(dir, "s"), make(chan error)
	go func() {
		_, err := execute(t.Context(), "serve", "--data", filepath.Join(dir, "data"), "--listen=", "--socket", socket, "--log-level", "error")
		stopped <- err
	}()
	root := harness.Connect(t, "root@unix("+socket+")/")
	require.Eventually(t, func() bool { return root.Ping() == nil }, time.Minute, 10*time.Millisecond)
	harness.Exec(t, root, "CREATE USER guest")
	_, err := harness.Connect(t, "guest@unix("+socket+")/").Exec("SHUTDOWN")
	require.ErrorContains(t, err, "SHUTDOWN privilege")
	_, _ = root.Exec("SHUTDOWN") // On a stalled machine the server may close before it answers.
	require.NoError(t, <-stopped)
}

func TestServeRefusesBadFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PERCODB_LISTEN", "127.0.0.1:0")
	ended, end := context.WithCancel(t.Context())
	end()
	for flags, message := range map[string]string{
		"--cache-size lots":                  "--cache-size",
		"--data=":                            "--data",
		"--listen=":                          "--socket",
		"--listen 3306":                      "missing port",
		"--require-tls":                      "--tls-cert",
		"--tls-cert absent":                  "tls-key",
		"--tls-cert absent --tls-key absent": "no such file",
		"--root-password-file /dev/null":     "is empty",
		"--log-format xml":                   "--log-format",
		"--set no_such_variable=1":           "no_such_variable",
		"--set autocommit=perhaps":           "perhaps",
	} {
		_, err := execute(ended, append([]string{"serve"}, strings.Fields(flags)...)...)
		require.ErrorContains(t, err, message, flags)
	}
}

func TestVersion(t *testing.T) {
	out, err := execute(t.Context(), "version")
	require.NoError(t, err)
	require.Regexp(t, `^percodb \S+ \(go1\.`, out)
}
