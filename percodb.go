// Package percodb runs a MySQL-compatible database inside a Go program.
//
// The short way is the database/sql driver that this package registers:
//
//	db, err := sql.Open("percodb", "data")     // in a directory
//	db, err := sql.Open("percodb", ":memory:") // in memory
//
// Open gives more control. Instances share nothing, so a process may have many.
// Without cgo, build with -tags gms_pure_go.
package percodb

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"

	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/monitor"
	"github.com/percodb/percodb/server"
	"github.com/percodb/percodb/sqlengine"
	"github.com/percodb/percodb/txn"
)

// Options configures an Instance. The zero value is a database in memory, with no port.
type Options struct {
	// Dir is the data directory, which is created if need be. Empty keeps everything in memory.
	Dir string
	// Store, in place of Dir, makes the instance a node of the cluster at etcd://HOST:PORT,...
	Store string
	// CacheSize is the bytes of memory for caching data. Zero means 256 MiB.
	CacheSize int64
	// Listen is a TCP address for MySQL clients, and Socket the path of a Unix socket. Each may be empty.
	Listen, Socket string
	// MetricsListen is a TCP address for /metrics and /healthz, or empty for none.
	MetricsListen string
	// TLS is offered to those clients. Nil offers a self-signed certificate.
	TLS *tls.Config
	// RootPassword is given to root when the store is created.
	RootPassword string
	// Variables are the starting values of global system variables, by name.
	Variables map[string]any
	// OnShutdown is called when a client runs SHUTDOWN, as mysqladmin does. Nil refuses that statement.
	OnShutdown func()
	// Log receives the instance's messages. Nil sends errors to standard error.
	Log logrus.FieldLogger
}

func (o Options) withLog() Options {
	if o.Log == nil {
		log := logrus.New()
		log.SetLevel(logrus.ErrorLevel)
		o.Log = log
	}
	return o
}

// Instance is a running database.
type Instance struct {
	addr   net.Addr
	db     *txn.DB
	engine *sqlengine.Engine
	server *server.Server

	statements  *monitor.Statements
	metricsAddr net.Addr

	parts     []io.Closer // In the order of opening.
	closeOnce sync.Once
	closeErr  error
}

// Open starts an instance. One instance at a time may use a directory.
func Open(opts Options) (*Instance, error) { return OpenContext(context.Background(), opts) }

// OpenContext is Open with a context that can stop a node from loading its cluster's data.
func OpenContext(ctx context.Context, opts Options) (*Instance, error) {
	opts = opts.withLog()
	// Listening comes first, so that an address in use leaves no new store behind.
	listeners, err := listen(opts)
	i := &Instance{}
	if err == nil {
		if opts.Listen != "" {
			i.addr = listeners[0].Addr()
		}
		err = i.start(ctx, opts)
	}
	for _, listener := range listeners {
		if err != nil {
			_ = listener.Close() // It never served.
			continue
		}
		err = i.server.Serve(listener)
	}
	if err != nil {
		return nil, errors.Join(err, i.Close())
	}
	return i, nil
}

func (i *Instance) start(ctx context.Context, opts Options) error {
	store, err := openStore(ctx, opts, false)
	if err != nil {
		return err
	}
	if i.db, err = openDB(store, opts, false); err != nil {
		return err
	}
	i.parts = append(i.parts, i.db)
	var tempDir string
	if opts.Store == "" && opts.Dir != "" {
		if tempDir, err = pebble.MakeScratchDir(opts.Dir); err != nil {
			return err
		}
	}
	i.engine, err = sqlengine.Open(i.db, sqlengine.Options{
		TempDir: tempDir, RequireRoom: pebble.RequireRoom,
		RootPassword: opts.RootPassword, Variables: i.variables(opts), Log: opts.Log, OnStatement: i.watchStatements(opts),
		OnShutdown: opts.OnShutdown,
	})
	if err != nil {
		return err
	}
	i.server = server.New(i.engine, server.Options{TLS: opts.TLS, Log: opts.Log})
	i.parts = append(i.parts, i.engine, i.server)
	return i.serveMetrics(opts)
}

// variables adds the system variables that report the other options.
func (i *Instance) variables(opts Options) map[string]any {
	variables := map[string]any{"datadir": opts.Dir, "socket": opts.Socket, "port": int64(0)}
	if address, ok := i.addr.(*net.TCPAddr); ok {
		variables["port"], variables["bind_address"] = int64(address.Port), address.IP.String()
	}
	maps.Copy(variables, opts.Variables)
	return variables
}

// Addr returns the TCP address that the instance listens on, or nil.
func (i *Instance) Addr() net.Addr { return i.addr }

// Close ends every connection, rolls back their transactions, and closes the store.
func (i *Instance) Close() error {
	i.closeOnce.Do(func() {
		for _, part := range slices.Backward(i.parts) {
			i.closeErr = errors.Join(i.closeErr, part.Close())
		}
	})
	return i.closeErr
}
