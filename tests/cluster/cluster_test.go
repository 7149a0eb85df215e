// Package cluster tests real percodb processes over real etcd members.
package cluster

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv/etcd/etcdtest"
	"github.com/percodb/percodb/tests/cases"
	"github.com/percodb/percodb/tests/harness"
)

var caseFiles = flag.String("cases", "transactions,isolation,hermitage,observers,cluster", "the files of tests/cases/testdata that TestCases runs")

// scratch holds the binary, and the copies that killed nodes leave.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "percodb-cluster-"); err == nil {
		err = os.Setenv("TMPDIR", scratch)
	}
	if err == nil {
		m.Run()
		err = os.RemoveAll(scratch)
	}
	if err != nil {
		log.Fatal(err)
	}
}

var buildOnce = sync.OnceValues(func() (string, error) { return harness.Build(scratch) })

func build(t *testing.T) string {
	binary, err := buildOnce()
	require.NoError(t, err)
	return binary
}

func address(endpoints []string, name string) string {
	return "etcd://" + strings.Join(endpoints, ",") + "/" + name
}

func launch(t *testing.T, binary string, args ...string) *harness.Process {
	node, err := harness.Launch(binary, append(args, "--cache-size=64MiB")...)
	require.NoError(t, err)
	t.Cleanup(func() {
		if node.Kill(); t.Failed() {
			t.Logf("the log of %s:\n%s", node.Addr, node.Log())
		}
	})
	return node
}

// TestCases gives each case's connections to the nodes in turn.
func TestCases(t *testing.T) {
	t.Parallel()
	store := address(etcdtest.Start(t, 3).Endpoints, "cases")
	binary := build(t)
	var dsns []string
	for range 3 {
		dsns = append(dsns, launch(t, binary, "--store", store).DSN(""))
	}
	for name := range strings.SplitSeq(*caseFiles, ",") {
		text, err := os.ReadFile(filepath.Join("../cases/testdata", name+".case"))
		require.NoError(t, err)
		all, err := cases.Parse(string(text))
		require.NoError(t, err)
		var running sync.WaitGroup
		slots := make(chan struct{}, 8)
		for _, c := range all {
			if c.ServerWide() {
				running.Wait()
			}
			slots <- struct{}{}
			running.Go(func() {
				t.Run(name+"/"+c.Name, func(t *testing.T) {
					if err := c.Run(dsns...); err != nil {
						t.Error(err)
					}
				})
				<-slots
			})
			if c.ServerWide() {
				running.Wait()
			}
		}
		running.Wait()
	}
}
