// Package monitor tells an operator how a server is doing: Prometheus metrics, a health check, and
// a log of slow statements. Nothing that it reports holds a value from a row or a statement.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/txn"
)

// requestTimeout bounds the work for one request, and the wait for its header.
const requestTimeout = 5 * time.Second

// Server answers /metrics and /healthz.
type Server struct {
	http   http.Server
	served chan error
}

// Serve answers on a listener until Close.
func Serve(listener net.Listener, services *session.Services, statements *Statements) *Server {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		statements.durations, statements.failures, collector{services})
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, ErrorHandling: promhttp.ContinueOnError}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if err := probe(r.Context(), services.DB); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok") // The client may have gone.
	})
	s := &Server{http.Server{Handler: mux, ReadHeaderTimeout: requestTimeout, WriteTimeout: 3 * requestTimeout, IdleTimeout: time.Minute}, make(chan error, 1)}
	go func() { s.served <- s.http.Serve(listener) }()
	return s
}

// probe reads a row at a new snapshot, which in a cluster needs etcd's majority and this node's lease.
func probe(ctx context.Context, db *txn.DB) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	t := db.Begin(txn.Options{ReadOnly: true, Background: true})
	defer t.Rollback()
	_, _, err := t.Get(ctx, nil)
	return err
}

// Close waits for the requests in progress, which read the database.
func (s *Server) Close() error {
	err := s.http.Shutdown(context.Background())
	if served := <-s.served; !errors.Is(served, http.ErrServerClosed) {
		return errors.Join(err, served)
	}
	return err
}
