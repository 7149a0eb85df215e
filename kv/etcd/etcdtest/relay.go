package etcdtest

import (
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Relay stands between one node and etcd's members, and can cut the node off.
type Relay struct {
	Endpoints []string
	gate      sync.RWMutex // Held exclusively while the node is cut off.
	cut       bool
}

// NewRelay returns a relay to the cluster, which stops when the test ends.
func (c *Cluster) NewRelay(t testing.TB) *Relay {
	r := new(Relay)
	for _, endpoint := range c.Endpoints {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() {
			r.Mend()
			require.NoError(t, listener.Close())
		})
		r.Endpoints = append(r.Endpoints, listener.Addr().String())
		go r.serve(listener, endpoint)
	}
	return r
}

// Cut holds back all bytes, as a broken network does. They arrive late, after Mend.
func (r *Relay) Cut() {
	r.gate.Lock()
	r.cut = true
}

// Mend ends a Cut.
func (r *Relay) Mend() {
	if r.cut {
		r.cut = false
		r.gate.Unlock()
	}
}

func (r *Relay) serve(listener net.Listener, endpoint string) {
	for {
		node, err := listener.Accept()
		if err != nil {
			return
		}
		member, err := net.Dial("tcp", endpoint)
		if err != nil {
			_ = node.Close()
			continue
		}
		go r.pipe(node, member)
		go r.pipe(member, node)
	}
}

func (r *Relay) pipe(from, to net.Conn) {
	defer func() { _, _ = from.Close(), to.Close() }()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		r.gate.RLock()
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if r.gate.RUnlock(); err != nil {
			return
		}
	}
}
