package server

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value/collation"
)

const (
	protocolVersion = 10
	// maxLoginPacket has room for the 64 KiB of attributes that a client may send.
	maxLoginPacket = 128 << 10

	capabilityPreparedMultiResults = 1 << 18

	serverCapabilities = mysql.CapabilityClientLongPassword | mysql.CapabilityClientFoundRows | mysql.CapabilityClientLongFlag |
		mysql.CapabilityClientConnectWithDB | mysql.CapabilityClientLocalFiles | mysql.CapabilityClientProtocol41 |
		mysql.CapabilityClientTransactions | mysql.CapabilityClientSecureConnection | mysql.CapabilityClientMultiStatements |
		mysql.CapabilityClientMultiResults | capabilityPreparedMultiResults | mysql.CapabilityClientPluginAuth |
		mysql.CapabilityClientConnAttr | mysql.CapabilityClientPluginAuthLenencClientData | mysql.CapabilityClientDeprecateEOF
)

// claim is what a client says when it logs in or changes its user.
type claim struct {
	user, database   string
	program, library string
	collation        sql.CollationID
	plugin           string // Empty if the client must be asked for its proof.
	salt, proof      []byte
}

func (c *conn) startLoginClock() {
	deadline := time.Now().Add(c.server.connectTimeout())
	c.loginDeadline.Store(&deadline)
}

func (c *conn) handshake(open int) error {
	// One connection past the limit is kept for an administrator.
	spare := c.server.global("max_connections") - open
	if spare < -1 {
		return sqlerr.TooManyConnections.New()
	}
	salt, err := mysql.NewSalt()
	if err != nil {
		return err
	}
	const offered uint32 = serverCapabilities | mysql.CapabilityClientSSL
	c.writeGreeting(offered, salt)
	response, err := c.exchange()
	if err != nil {
		return err
	}
	if fields := packet.NewFields(response); uint32(fields.Uint(4))&offered&mysql.CapabilityClientSSL != 0 {
		if err := c.startTLS(); err != nil {
			return err
		}
		if response, err = c.exchange(); err != nil {
			return err
		}
	}
	claimed, err := c.readResponse(response, offered)
	if err != nil {
		return err
	}
	if !c.secure() && c.server.global("require_secure_transport") != 0 {
		return sqlerr.InsecureTransport.New()
	}
	claimed.salt = salt
	return c.logIn(claimed, spare < 0)
}

// exchange sends what has been written, and reads the next packet of a login.
func (c *conn) exchange() ([]byte, error) {
	if err := c.stream.Flush(); err != nil {
		return nil, err
	}
	return c.stream.Read(maxLoginPacket)
}

func (c *conn) writeGreeting(capabilities uint32, salt []byte) {
	const saltHead, reserved = 8, 10
	p := packet.AppendTerminated(append(c.stream.Begin(), protocolVersion), session.Version)
	p = packet.AppendTerminated(packet.AppendUint(p, uint64(c.id), 4), salt[:saltHead])
	p = append(packet.AppendUint(p, uint64(capabilities), 2), byte(collation.Default))
	p = packet.AppendUint(packet.AppendUint(p, mysql.ServerStatusAutocommit, 2), uint64(capabilities>>16), 2)
	p = append(append(p, byte(len(salt)+1)), make([]byte, reserved)...)
	c.stream.End(packet.AppendTerminated(packet.AppendTerminated(p, salt[saltHead:]), string(mysql.CachingSha2Password)))
}

// resumedConn gives back bytes that were read too early.
type resumedConn struct {
	net.Conn
	input io.Reader
}

func (r resumedConn) Read(p []byte) (int, error) { return r.input.Read(p) }

func (c *conn) startTLS() error {
	var encrypted *tls.Conn
	c.stream.Upgrade(func(unread []byte) io.ReadWriter {
		encrypted = tls.Server(resumedConn{c.transport, io.MultiReader(bytes.NewReader(unread), c.transport)}, c.server.opts.TLS)
		return watchedSocket{encrypted, c}
	})
	c.transport = encrypted
	if err := encrypted.Handshake(); err != nil {
		return err
	}
	c.tls = new(encrypted.ConnectionState())
	return nil
}

func (c *conn) readResponse(response []byte, offered uint32) (claimed claim, err error) {
	const maxPacketField, filler = 4, 23
	f := packet.NewFields(response)
	c.capabilities = uint32(f.Uint(4)) & offered
	f.Bytes(maxPacketField)
	claimed.collation = sql.CollationID(f.Uint(1))
	f.Bytes(filler)
	claimed.user = string(f.Terminated())
	if c.can(mysql.CapabilityClientPluginAuthLenencClientData) {
		claimed.proof = f.Counted()
	} else {
		claimed.proof = f.Bytes(f.Uint(1))
	}
	if c.can(mysql.CapabilityClientConnectWithDB) {
		claimed.database = string(f.Terminated())
	}
	if claimed.plugin = string(mysql.MysqlNativePassword); c.can(mysql.CapabilityClientPluginAuth) {
		claimed.plugin = string(f.Terminated())
	}
	if f.Malformed() || !c.can(mysql.CapabilityClientProtocol41) {
		return claimed, sqlerr.BadHandshake.New()
	}
	if c.can(mysql.CapabilityClientConnAttr) {
		claimed.readAttributes(packet.NewFields(f.Counted()))
	}
	return claimed, nil
}

// readAttributes keeps the two attributes that say what the client is.
func (claimed *claim) readAttributes(attributes packet.Fields) {
	for !attributes.Empty() && !attributes.Malformed() {
		switch name, text := attributes.Counted(), attributes.Counted(); string(name) {
		case "program_name":
			claimed.program = string(text)
		case "_client_name":
			claimed.library = string(text)
		}
	}
}

// changeUser ends the session and starts another. If that fails, the connection closes.
func (c *conn) changeUser(f *packet.Fields) error {
	var claimed claim
	claimed.user = string(f.Terminated())
	f.Bytes(f.Uint(1)) // This proof used an old salt.
	claimed.database = string(f.Terminated())
	if !f.Empty() {
		claimed.collation = sql.CollationID(f.Uint(2))
	}
	if f.Malformed() {
		return sqlerr.BadHandshake.New()
	}
	c.logOut()
	c.startLoginClock()
	return c.logIn(claimed, false)
}
