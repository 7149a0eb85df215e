// Package harness starts percodb for tests and benchmarks: in the same process, or as the real binary.
package harness

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb"
)

const anyPort = "127.0.0.1:0"

// The values of percodb_commit_protocol.
const (
	OnePhase = "one_phase"
	TwoPhase = "two_phase"
)

// Endpoint is where a server listens.
type Endpoint struct{ Addr string }

// DSN logs in as root. The path is a database and parameters, as in "shop?parseTime=true", or empty.
func (e Endpoint) DSN(path string) string { return fmt.Sprintf("root@tcp(%s)/%s", e.Addr, path) }

// Database creates a database unless it exists, and returns a pool on it that closes with the test.
// The parameters, which may be empty, are go-sql-driver's.
func (e Endpoint) Database(t testing.TB, name, parameters string) *sql.DB {
	t.Helper()
	Exec(t, Connect(t, e.DSN("")), "CREATE DATABASE IF NOT EXISTS "+name)
	return Connect(t, e.DSN(name+"?"+parameters))
}

// Connect returns a pool that closes with the test.
func Connect(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() }) // The server may have gone first.
	return db
}

// Exec runs statements that must succeed.
func Exec(t testing.TB, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.Exec(statement)
		require.NoError(t, err, "%.200s", statement)
	}
}

// Value returns the single value that a query gives.
func Value[T any](t testing.TB, db *sql.DB, query string, args ...any) (v T) {
	t.Helper()
	require.NoError(t, db.QueryRow(query, args...).Scan(&v), "%.200s", query)
	return v
}

// Server is percodb in this process, listening on loopback. By default its store is in memory.
type Server struct {
	Endpoint
	Instance *percodb.Instance
}

// Option changes how a Server starts.
type Option func(*percodb.Options)

// WithVariable sets a global system variable.
func WithVariable(name string, value any) Option {
	return func(o *percodb.Options) { o.Variables[name] = value }
}

// WithProtocol chooses OnePhase or TwoPhase commits.
func WithProtocol(protocol string) Option { return WithVariable("percodb_commit_protocol", protocol) }

// Open starts a server that the caller closes.
func Open(options ...Option) (*Server, error) {
	opts := percodb.Options{Listen: anyPort, CacheSize: 32 << 20, Variables: map[string]any{}}
	for _, option := range options {
		option(&opts)
	}
	instance, err := percodb.Open(opts)
	if err != nil {
		return nil, err
	}
	return &Server{Endpoint{instance.Addr().String()}, instance}, nil
}

// Start starts a server that closes with the test.
func Start(t testing.TB, options ...Option) *Server {
	t.Helper()
	server, err := Open(options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}

// Close stops the server.
func (s *Server) Close() error { return s.Instance.Close() }
