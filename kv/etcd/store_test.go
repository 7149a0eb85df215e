package etcd_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/etcd"
	"github.com/percodb/percodb/kv/etcd/etcdtest"
	"github.com/percodb/percodb/kv/kvtest"
	"github.com/percodb/percodb/kv/pebble"
)

var (
	ctx    = context.Background()
	newest = kv.Window{At: kv.MaxTimestamp}
)

func put(s kv.Store, key string, value []byte) error {
	return s.Update(ctx, [][]byte{[]byte(key)}, kv.Synced, func(_ int, row *kv.Row, b *kv.Batch) error {
		b.PutWrite(row.Key, kv.Write{Commit: row.Commit + 1, Value: value})
		return nil
	})
}

func TestConformance(t *testing.T) {
	cluster := etcdtest.Start(t, 1)
	kvtest.Run(t, 700, func(t *testing.T) kv.Store { return etcdtest.Join(t, cluster.NewDatabase()) })
}

func TestNodesShareRowsAndNotices(t *testing.T) {
	cluster := etcdtest.Start(t, 1)
	opts := cluster.NewDatabase()
	first, neighbour := etcdtest.Join(t, opts), etcdtest.Join(t, cluster.NewDatabase())
	const rows = 500 // Several pages of the first load.
	for i := range rows {
		require.NoError(t, put(first, fmt.Sprint("\x00", i), []byte("v")))
	}
	require.NoError(t, first.Post(ctx, []kv.Notice{{ID: 9, Value: []byte("a")}}))
	require.NoError(t, first.Post(ctx, []kv.Notice{{ID: 1, Value: []byte("b")}}))

	second, told := etcdtest.Join(t, opts), make(chan string, 10)
	second.Follow(func(n kv.Notice) { told <- fmt.Sprint(n.Node == first.Node(), n.ID, " ", string(n.Value)) })
	require.Equal(t, []string{"true 9 a", "true 1 b"}, []string{<-told, <-told})
	for store, want := range map[kv.Store]int{second: rows, neighbour: 0} {
		for _, err := range kv.Rows(store.Scan(ctx, kv.Range{Hi: []byte("z"), Window: newest})) {
			require.NoError(t, err)
			want--
		}
		require.Zero(t, want)
	}
	for range 50 { // Each builds on the other's write, which its copy may not show yet.
		require.NoError(t, put(first, "n", nil))
		require.NoError(t, put(second, "n", nil))
	}
	row, err := second.Get(ctx, []byte("n"), newest)
	require.NoError(t, err)
	require.EqualValues(t, 100, row.Commit)

	require.NoError(t, first.Close())
	require.ElementsMatch(t, []string{"true 9 ", "true 1 "}, []string{<-told, <-told})
}

func TestWriteOfAnExpelledNodeHasNoEffect(t *testing.T) {
	cluster := etcdtest.Start(t, 1)
	opts := cluster.NewDatabase()
	paused, witness := etcdtest.Join(t, opts), etcdtest.Join(t, opts)
	relay := cluster.NewRelay(t)
	opts.Endpoints = relay.Endpoints
	cutOff := etcdtest.Join(t, opts)
	revoke := func(s *etcd.Store) {
		_, err := cluster.Client().Revoke(ctx, clientv3.LeaseID(s.Node()))
		require.NoError(t, err)
	}

	require.ErrorIs(t, paused.Update(ctx, [][]byte{[]byte("a")}, kv.Synced, func(_ int, row *kv.Row, b *kv.Batch) error {
		revoke(paused)
		b.PutWrite(row.Key, kv.Write{Commit: 1})
		return nil
	}), kv.ErrExpelled)
	_, err := paused.Get(ctx, []byte("a"), newest)
	require.ErrorIs(t, err, kv.ErrExpelled)

	// This write is already on its way when the lease ends.
	relay.Cut()
	done := make(chan error)
	go func() { done <- put(cutOff, "a", nil) }()
	time.Sleep(50 * time.Millisecond)
	revoke(cutOff)
	relay.Mend()
	require.Error(t, <-done)
	<-cutOff.Expelled()

	time.Sleep(50 * time.Millisecond)
	require.NoError(t, witness.Sync(ctx))
	row, err := witness.Get(ctx, []byte("a"), newest)
	require.NoError(t, err)
	require.False(t, row.Live())
}

func TestLimits(t *testing.T) {
	cluster := etcdtest.Start(t, 1, "--quota-backend-bytes=8000000", "--backend-batch-interval=1ms")
	s := etcdtest.Join(t, cluster.NewDatabase())
	require.ErrorIs(t, put(s, "a", make([]byte, 1401<<10)), kv.ErrTooLarge)
	err := put(s, "a", make([]byte, 1399<<10))
	require.NoError(t, err)
	for i := 0; err == nil && i < 50; i++ {
		err = put(s, "a", make([]byte, 1<<20))
	}
	require.ErrorIs(t, err, kv.ErrFull)
	row, err := s.Get(ctx, []byte("a"), newest)
	require.NoError(t, err)
	require.True(t, row.Live())
}

func TestUnknownFormatIsRefused(t *testing.T) {
	cluster := etcdtest.Start(t, 1)
	opts := cluster.NewDatabase()
	_, err := cluster.Client().Put(ctx, "/"+opts.Name+"/f", "percodb format 2")
	require.NoError(t, err)
	_, err = etcd.Open(ctx, opts)
	require.ErrorIs(t, err, pebble.ErrFormat)
}

func TestTLSAndCredentials(t *testing.T) {
	dir := t.TempDir()
	files, err := transport.SelfCert(zap.NewNop(), dir, []string{"127.0.0.1:0"}, 1)
	require.NoError(t, err)
	cluster := etcdtest.Start(t, 1, "--cert-file="+files.CertFile, "--key-file="+files.KeyFile, "--bcrypt-cost=4")
	address := fmt.Sprintf("etcds://%s/db?ca=%s", cluster.Endpoints[0], files.CertFile)
	anonymous, err := etcd.ParseURL(address)
	require.NoError(t, err)

	admin, err := clientv3.New(clientv3.Config{Endpoints: cluster.Endpoints, TLS: anonymous.TLS, Logger: zap.NewNop()})
	require.NoError(t, err)
	defer func() { require.NoError(t, admin.Close()) }()
	succeed := func(_ any, err error) { require.NoError(t, err) }
	for _, name := range []string{"root", "node"} {
		succeed(admin.UserAdd(ctx, name, "secret"))
		succeed(admin.RoleAdd(ctx, name))
		succeed(admin.UserGrantRole(ctx, name, name))
	}
	succeed(admin.RoleGrantPermission(ctx, "node", "/db/", "/db0", clientv3.PermissionType(clientv3.PermReadWrite)))
	succeed(admin.AuthEnable(ctx))

	as := func(password string) etcd.Options {
		file := filepath.Join(dir, "password")
		require.NoError(t, os.WriteFile(file, []byte(password+"\n"), 0o600))
		opts, err := etcd.ParseURL(address + "&user=node&password-file=" + file)
		require.NoError(t, err)
		return opts
	}
	require.NoError(t, put(etcdtest.Join(t, as("secret")), "a", nil))
	_, err = etcd.Open(ctx, as("wrong"))
	require.ErrorContains(t, err, "authentication failed")
	_, err = etcd.Open(ctx, anonymous)
	require.ErrorContains(t, err, "user name is empty")
}

func TestParseURL(t *testing.T) {
	opts, err := etcd.ParseURL("etcd://127.0.0.1:1,[::1]:2/shop?lease=9s")
	require.NoError(t, err)
	require.Equal(t, etcd.Options{Endpoints: []string{"127.0.0.1:1", "[::1]:2"}, Name: "shop", LeaseTTL: 9 * time.Second}, opts)
	for address, complaint := range map[string]string{
		"127.0.0.1:1":                         "etcd://",
		"etcd://":                             "HOST:PORT",
		"etcd://127.0.0.1:1,127.0.0.1":        "HOST:PORT",
		"etcd://me:hunter2@127.0.0.1:1":       "password-file",
		"etcd://127.0.0.1:1?user=me":          "go together",
		"etcd://127.0.0.1:1?ca=ca.pem":        "etcds://",
		"etcd://127.0.0.1:1?lease=1s":         "less than",
		"etcd://127.0.0.1:1?password=hunter2": "not one of",
	} {
		_, err := etcd.ParseURL(address)
		require.ErrorContains(t, err, complaint, address)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
