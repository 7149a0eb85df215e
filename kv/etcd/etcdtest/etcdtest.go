// Package etcdtest runs real etcd members on loopback, for tests.
package etcdtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/percodb/percodb/kv/etcd"
)

// BinaryVariable names the environment variable that holds the path of etcd. `make test-cluster`
// builds etcd and sets it. Without it, tests that need etcd are skipped.
const BinaryVariable = "PERCODB_TEST_ETCD"

// Cluster is a running etcd, which stops when its test ends.
type Cluster struct {
	Endpoints []string
	t         testing.TB
	members   []*member
}

type member struct {
	args    []string
	log     string
	process *exec.Cmd
}

// FreeAddress returns a loopback address that nothing was listening on.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

// Start runs a cluster of n members with extra flags, and waits until they listen. Clients use TLS
// if the flags include --cert-file.
func Start(t testing.TB, n int, flags ...string) *Cluster {
	if os.Getenv(BinaryVariable) == "" {
		t.Skip("needs etcd: run make test-cluster")
	}
	c, scheme := &Cluster{t: t}, "http://"
	if strings.Contains(strings.Join(flags, " "), "--cert-file") {
		scheme = "https://"
	}
	if n == 1 {
		flags = append(flags, "--heartbeat-interval=10", "--election-timeout=50") // It elects itself sooner.
	}
	var peers []string
	for i := range n {
		dir, client, peer := t.TempDir(), FreeAddress(t), "http://"+FreeAddress(t)
		c.Endpoints, peers = append(c.Endpoints, client), append(peers, fmt.Sprintf("m%d=%s", i, peer))
		c.members = append(c.members, &member{log: filepath.Join(dir, "log"), args: append([]string{
			fmt.Sprint("--name=m", i), "--data-dir=" + filepath.Join(dir, "data"),
			"--listen-client-urls=" + scheme + client, "--advertise-client-urls=" + scheme + client,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
		}, flags...)})
	}
	for i, m := range c.members {
		// Tests kill processes and not the machine, so a sync would only add the disk's delays.
		m.args = append(m.args, "--unsafe-no-fsync", "--initial-cluster="+strings.Join(peers, ","), "--log-level=warn", "--log-outputs="+m.log)
		c.Restart(i)
		t.Cleanup(func() { c.Kill(i) })
	}
	return c
}

// Restart starts a member that is not running.
func (c *Cluster) Restart(i int) {
	m := c.members[i]
	m.process = exec.Command(os.Getenv(BinaryVariable), m.args...)
	require.NoError(c.t, m.process.Start())
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", c.Endpoints[i]); err == nil {
			require.NoError(c.t, conn.Close())
			return
		}
		if time.Now().After(deadline) {
			c.Kill(i)
			log, _ := os.ReadFile(m.log)
			c.t.Fatalf("etcd did not start:\n%s", log)
		}
	}
}

// Kill stops a member at once.
func (c *Cluster) Kill(i int) {
	if m := c.members[i]; m.process != nil {
		_ = m.process.Process.Kill() // It may have exited.
		_ = m.process.Wait()         // It reports the signal.
		m.process = nil
	}
}

// Client returns a plain client of the members that are running.
func (c *Cluster) Client() *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: c.Endpoints, Logger: zap.NewNop()})
	require.NoError(c.t, err)
	c.t.Cleanup(func() { require.NoError(c.t, client.Close()) })
	return client
}

// Leader returns the member that leads.
func (c *Cluster) Leader() (leader int) {
	client := c.Client()
	require.Eventually(c.t, func() bool {
		for i, endpoint := range c.Endpoints {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			status, err := client.Status(ctx, endpoint)
			if cancel(); err == nil && status.Leader == status.Header.MemberId {
				leader = i
				return true
			}
		}
		return false
	}, 30*time.Second, 50*time.Millisecond)
	return leader
}

// NewDatabase returns the options of a database that nobody has used.
func (c *Cluster) NewDatabase() etcd.Options {
	return etcd.Options{Endpoints: c.Endpoints, Name: rand.Text()[:8]}
}

// Join opens a node, which is closed when the test ends.
func Join(t testing.TB, opts etcd.Options) *etcd.Store {
	store, err := etcd.Open(context.Background(), opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}
