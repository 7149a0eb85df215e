package percodb

import (
	"fmt"
	"net"
	"time"

	"github.com/percodb/percodb/monitor"
	"github.com/percodb/percodb/sqlengine/session"
)

// watchStatements returns what the engine is to call after each statement.
func (i *Instance) watchStatements(opts Options) func(*session.Session, string, time.Duration, error) {
	if opts.MetricsListen == "" {
		return monitor.LogIfSlow
	}
	i.statements = monitor.NewStatements()
	return func(s *session.Session, text string, took time.Duration, err error) {
		i.statements.Count(text, took, err)
		monitor.LogIfSlow(s, text, took, err)
	}
}

func (i *Instance) serveMetrics(opts Options) error {
	if opts.MetricsListen == "" {
		return nil
	}
	listener, err := net.Listen("tcp", opts.MetricsListen)
	if err != nil {
		return fmt.Errorf("the address for metrics: %w", err)
	}
	i.metricsAddr = listener.Addr()
	i.parts = append(i.parts, monitor.Serve(listener, i.engine.Services(), i.statements))
	return nil
}

// MetricsAddr returns the address that serves /metrics and /healthz, or nil.
func (i *Instance) MetricsAddr() net.Addr { return i.metricsAddr }
