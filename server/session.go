package server

import (
	"crypto/tls"
	"fmt"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/sqlengine"
	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// openSession starts the session of a client that has proved who it is.
func (c *conn) openSession(login *access.Login, claimed claim, adminOnly bool) (err error) {
	if adminOnly && !c.server.isAdministrator(login) {
		return sqlerr.TooManyConnections.New()
	}
	if !c.server.enter(login.Account, login.MaxConnections) {
		return sqlerr.UserLimitReached.New(login.User, "max_user_connections", login.MaxConnections)
	}
	if c.session, err = c.server.engine.Connect(c.client(login, claimed)); err != nil {
		c.server.leave(login.Account)
		return err
	}
	c.account = login.Account
	if c.interruptible.Store(c.session); claimed.database == "" {
		return nil
	}
	return c.session.Use(c.decode([]byte(claimed.database)))
}

func (c *conn) client(login *access.Login, claimed claim) sqlengine.Client {
	client := sqlengine.Client{
		ID: c.id, Account: login.Account, User: claimed.user, Host: c.host, Address: c.host, Collation: claimed.collation,
		FoundRows: c.can(mysql.CapabilityClientFoundRows), Disconnect: c.abort, Program: claimed.program, Library: claimed.library,
	}
	if c.host != localhost {
		client.Address = c.socket.RemoteAddr().String()
	}
	if c.tls != nil {
		client.TLSCipher = tls.CipherSuiteName(c.tls.CipherSuite)
		client.TLSVersion = strings.Replace(tls.VersionName(c.tls.Version), " ", "v", 1)
	}
	if c.can(mysql.CapabilityClientLocalFiles) {
		client.LocalFile = c.requestFile
	}
	return client
}

func (s *Server) isAdministrator(login *access.Login) bool {
	authority, err := s.engine.Accounts().Authority(login.Account, nil)
	return err == nil && authority.Require(sql.PrivilegeType_Super, "", "", "") == nil
}

// beforeLogin has no timeouts, because connect_timeout bounds the whole of a login.
var beforeLogin session.Settings

func (c *conn) settings() *session.Settings {
	if c.loginDeadline.Load() != nil {
		return &beforeLogin
	}
	return c.session.Settings()
}

func (c *conn) maxPacket() int { return int(c.settings().MaxAllowedPacket) }

func (s *Server) global(name string) int {
	n, _, _ := value.Integer(s.engine.Global(name))
	return int(n)
}

func (s *Server) connectTimeout() time.Duration {
	return time.Duration(s.global("connect_timeout")) * time.Second
}

// statistics is the line that mysqladmin status prints.
func (s *Server) statistics() string {
	status := s.engine.Status()
	count := func(name string) int64 {
		n, _, _ := value.Integer(status[name])
		return n
	}
	return fmt.Sprintf("Uptime: %d  Threads: %d  Questions: %d  Queries per second avg: %.3f",
		count("Uptime"), count("Threads_connected"), count("Questions"), float64(count("Questions"))/float64(max(count("Uptime"), 1)))
}
