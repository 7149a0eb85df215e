// Package server speaks the MySQL protocol in front of a sqlengine.Engine.
//
// Each connection has one goroutine, which reads a command, runs it and writes its rows, with no
// hand-off. One more goroutine, the watchdog, enforces every timeout and notices clients that have
// left, so that a quick statement pays for neither.
//
// Invariants:
//   - Only a connection's own goroutine closes its socket and its session. Others call abort.
//   - A result takes bounded memory, whatever its length.
//   - Nothing is read without a limit on its size and on the wait for it.
package server

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/percodb/percodb/server/resultset"
	"github.com/percodb/percodb/sqlengine"
	"github.com/percodb/percodb/sqlengine/catalog"
)

// ErrClosed is returned by a server that has been closed.
var ErrClosed = errors.New("the server is closed")

// Options configures a Server.
type Options struct {
	TLS *tls.Config // Nil offers a self-signed certificate.
	Log logrus.FieldLogger
}

// Server serves any number of listeners and in-process clients.
type Server struct {
	engine  *sqlengine.Engine
	opts    Options
	formats resultset.Cache
	// rsaKey protects passwords on connections without TLS. It is made when first needed.
	rsaKey func() (*rsa.PrivateKey, error)

	mu        sync.Mutex // Guards the fields below.
	closed    bool
	listeners []net.Listener
	conns     map[*conn]struct{}
	logins    map[catalog.Account]int

	serving      sync.WaitGroup // Listeners and connections.
	stopWatchdog func()
}

// New returns a server that does not listen yet.
func New(engine *sqlengine.Engine, opts Options) *Server {
	if opts.TLS == nil {
		opts.TLS = selfSignedTLS()
	}
	s := &Server{engine: engine, opts: opts, conns: map[*conn]struct{}{}, logins: map[catalog.Account]int{}}
	s.rsaKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })
	s.stopWatchdog = s.startWatchdog()
	return s
}

// Serve accepts connections in the background until Close, which also closes the listener.
func (s *Server) Serve(listener net.Listener) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.Join(ErrClosed, listener.Close())
	}
	s.listeners = append(s.listeners, listener)
	s.serving.Go(func() { s.accept(listener) })
	return nil
}

func (s *Server) accept(listener net.Listener) {
	const pauseAfterFailure = 100 * time.Millisecond
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			err = s.start(newConn(s, socket))
		}
		if errors.Is(err, ErrClosed) {
			return
		}
		if err != nil {
			s.opts.Log.WithError(err).Error("cannot accept a connection")
			time.Sleep(pauseAfterFailure)
		}
	}
}

// Dial returns a connection from within the process. It counts as local and as secure.
func (s *Server) Dial() (net.Conn, error) {
	client, socket := net.Pipe()
	c := newConn(s, socket)
	if err := s.start(c); err != nil {
		return nil, err
	}
	return localClient{client, c}, nil
}

type localClient struct {
	net.Conn
	served *conn
}

func (l localClient) Close() error {
	l.served.abort()
	return l.Conn.Close()
}

func (s *Server) start(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.Join(ErrClosed, c.socket.Close())
	}
	s.conns[c] = struct{}{}
	open := len(s.conns)
	s.serving.Go(func() {
		c.serve(open)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
	return nil
}

// enter counts a connection of an account, unless the account has its limit already.
func (s *Server) enter(account catalog.Account, limit int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit > 0 && s.logins[account] >= limit {
		return false
	}
	s.logins[account]++
	return true
}

func (s *Server) leave(account catalog.Account) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.logins[account]--; s.logins[account] == 0 {
		delete(s.logins, account)
	}
}

// Close stops listening, interrupts every statement, and returns once every transaction has ended.
func (s *Server) Close() (err error) {
	s.mu.Lock()
	s.closed = true
	for _, listener := range s.listeners {
		err = errors.Join(err, listener.Close())
	}
	s.listeners = nil
	s.mu.Unlock()
	for _, c := range s.snapshot(nil) {
		c.abort()
	}
	s.serving.Wait()
	s.stopWatchdog()
	return err
}

// snapshot appends the open connections.
func (s *Server) snapshot(conns []*conn) []*conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		conns = append(conns, c)
	}
	return conns
}
