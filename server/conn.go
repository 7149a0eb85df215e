package server

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/sqlengine"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

const localhost = "localhost"

var longAgo = time.Unix(1, 0)

// conn is one client's connection.
type conn struct {
	// Other goroutines may use these.
	server        *Server
	id            uint32
	socket        net.Conn
	raw           syscall.RawConn // Nil within the process.
	host          string
	activity      activity
	aborted       atomic.Bool
	loginDeadline atomic.Pointer[time.Time] // Nil once logged in.
	interruptible atomic.Pointer[sqlengine.Conn]

	transport       net.Conn // The socket, or a faster or encrypted way to use it.
	tls             *tls.ConnectionState
	stream          *packet.Stream
	capabilities    uint32
	betweenCommands bool
	broken          error // Why the stream has lost its place, if it did so during a statement.

	session    *sqlengine.Conn // Nil unless logged in.
	account    catalog.Account
	reply      reply
	statements statements
}

func newConn(s *Server, socket net.Conn) *conn {
	c := &conn{server: s, id: s.engine.NewConnID(), socket: socket, transport: socket, host: localhost}
	if address, ok := socket.RemoteAddr().(*net.TCPAddr); ok {
		c.host = address.IP.String()
	}
	if system, ok := socket.(syscall.Conn); ok {
		c.raw, _ = system.SyscallConn() // It fails only for a socket that was never opened.
	}
	c.reply.conn = c
	c.startLoginClock()
	return c
}

func (c *conn) log() logrus.FieldLogger {
	return c.server.opts.Log.WithFields(logrus.Fields{"connection": c.id, "host": c.host})
}

func (c *conn) can(capability uint32) bool { return c.capabilities&capability != 0 }

// secure reports whether others cannot read what is sent.
func (c *conn) secure() bool { return c.tls != nil || c.host == localhost }

// abort makes the connection end soon. It may still send the reply that it is working on.
func (c *conn) abort() {
	c.aborted.Store(true)
	if session := c.interruptible.Load(); session != nil {
		session.Interrupt()
	}
	_ = c.socket.SetReadDeadline(longAgo) // It fails only once closed.
}

// serve runs the connection to its end. Open counts the server's connections, this one included.
func (c *conn) serve(open int) {
	if c.raw != nil {
		c.transport = direct(c.socket, c.raw)
	}
	c.stream = packet.NewStream(watchedSocket{c.transport, c})
	defer func() {
		if cause := recover(); cause != nil {
			c.log().Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		c.logOut()
		_ = c.transport.Close()
	}()
	err := c.handshake(open)
	for err == nil && !c.aborted.Load() {
		err = c.command()
	}
	c.explainEnd(err)
}

// explainEnd tells the client why its connection is closing, if the protocol allows.
func (c *conn) explainEnd(err error) {
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return
	case errors.Is(err, packet.ErrTooLarge):
		err = sqlerr.PacketTooLarge.New()
	case errors.Is(err, packet.ErrOutOfOrder):
		err = sqlerr.PacketsOutOfOrder.New()
	}
	refusal, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		c.log().WithError(err).Debug("connection lost")
		return
	}
	c.log().WithError(err).Warn("connection closed")
	if !refusal.Fatal {
		c.writeError(refusal)
		_ = c.stream.Flush() // The client may have gone.
	}
}

func (c *conn) logOut() {
	if c.session == nil {
		return
	}
	c.statements.closeAll()
	c.interruptible.Store(nil)
	c.session.Close()
	c.session = nil
	c.server.leave(c.account)
}
