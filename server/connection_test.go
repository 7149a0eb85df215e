package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	protocol "github.com/dolthub/vitess/go/mysql"
	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb"
	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/tests/harness"
)

// withTLS borrows the standard library's test certificate, which clients trust under the name "trusted".
func withTLS(t *testing.T) harness.Option {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	require.NoError(t, mysql.RegisterTLSConfig("trusted", &tls.Config{RootCAs: roots}))
	return func(o *percodb.Options) { o.TLS = &tls.Config{Certificates: lender.TLS.Certificates} }
}

func withSocket(path string) harness.Option { return func(o *percodb.Options) { o.Socket = path } }

func TestPasswords(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	server := harness.Start(t, withTLS(t), withSocket(socket))
	root := harness.Connect(t, server.DSN(""))
	const password = "longer than the twenty bytes of a salt"
	for i, way := range []string{"tcp(" + server.Addr + ")/", "tcp(" + server.Addr + ")/?tls=trusted", "unix(" + socket + ")/"} {
		for _, plugin := range []string{"caching_sha2_password", "mysql_native_password"} {
			user := fmt.Sprint(plugin, i)
			harness.Exec(t, root, fmt.Sprintf("CREATE USER %s IDENTIFIED WITH %s BY '%s'", user, plugin, password))
			// The second round finds the password cached.
			for range 2 {
				for _, wrong := range []string{user, user + ":wrong", "nobody:" + password, "root:" + password} {
					requireCode(t, 1045, harness.Connect(t, wrong+"@"+way).Ping())
				}
				require.Equal(t, user+"@%", harness.Value[string](t, harness.Connect(t, user+":"+password+"@"+way), "SELECT CURRENT_USER()"))
			}
		}
	}
}

func TestTLSIsOfferedWithoutACertificate(t *testing.T) {
	db := harness.Connect(t, harness.Start(t).DSN("?tls=skip-verify"))
	require.Equal(t, "TLSv1.3", harness.Value[string](t, db, "SELECT variable_value FROM performance_schema.session_status WHERE variable_name = 'Ssl_version'"))
}

func TestPlaintextIsRefused(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	server := harness.Start(t, withTLS(t), withSocket(socket))
	encrypted := harness.Connect(t, server.DSN("?tls=trusted"))
	var name, cipher string
	require.NoError(t, encrypted.QueryRow("SHOW STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher))
	require.Contains(t, cipher, "TLS_")

	harness.Exec(t, encrypted, "CREATE USER careful IDENTIFIED BY 'p' REQUIRE SSL")
	requireCode(t, 1045, harness.Connect(t, "careful:p@tcp("+server.Addr+")/").Ping())
	require.NoError(t, harness.Connect(t, "careful:p@tcp("+server.Addr+")/?tls=trusted").Ping())

	harness.Exec(t, encrypted, "SET GLOBAL require_secure_transport = ON")
	require.NoError(t, harness.Connect(t, "root@unix("+socket+")/").Ping())
	c := greet(t, server)
	c.requireError(3159, c.exchange(loginAsRoot))
	c.requireClosed()
}

func TestConnectionLimits(t *testing.T) {
	server := harness.Start(t, harness.WithVariable("max_connections", 3))
	root := harness.Connect(t, server.DSN(""))
	harness.Exec(t, root, "CREATE USER solo WITH MAX_USER_CONNECTIONS 1", "CREATE USER guest")
	as := func(user string) *sql.DB { return harness.Connect(t, user+"@tcp("+server.Addr+")/") }
	// A refused connection counts until the server has closed it.
	admit := func(user string) *sql.DB {
		db := as(user)
		require.Eventually(t, func() bool { return db.Ping() == nil }, 10*time.Second, 5*time.Millisecond)
		return db
	}
	solo := admit("solo")
	requireCode(t, 1226, as("solo").Ping())
	admit("guest")
	requireCode(t, 1040, as("guest").Ping())
	spare := admit("root")
	requireCode(t, 1040, as("root").Ping())
	require.NoError(t, spare.Close())
	require.NoError(t, solo.Close())
	admit("solo")
}

func TestPacketLimit(t *testing.T) {
	server := harness.Start(t, harness.WithVariable("max_allowed_packet", 1<<20))
	db := harness.Connect(t, server.DSN(""))
	harness.Exec(t, db, "DO '"+strings.Repeat("x", 1<<20-100)+"'")
	_, err := db.Exec("DO '" + strings.Repeat("x", 2<<20) + "'")
	requireCode(t, 1153, err)

	_, err = harness.Connect(t, server.DSN("?maxAllowedPacket=100000")).Exec("DO ?", make([]byte, 2<<20))
	require.ErrorContains(t, err, "max_allowed_packet")

	c := greet(t, server)
	c.requireError(1153, c.exchange(loginAsRoot+strings.Repeat("x", 200_000)))
	c.requireClosed()
}

func TestSilentClientsTimeOut(t *testing.T) {
	for name, stall := range map[string]func(*rawClient){
		"wait_timeout":     func(*rawClient) {},
		"net_read_timeout": func(c *rawClient) { _, _ = c.socket.Write([]byte{9, 0, 0, 0, protocol.ComQuery}) },
		"net_write_timeout": func(c *rawClient) {
			c.stream.Restart()
			c.stream.Write([]byte("\x03SELECT REPEAT('x', 30000000)")...)
			_ = c.stream.Flush()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t)
			db := server.Database(t, "d", "")
			harness.Exec(t, db, "CREATE TABLE t (id INT PRIMARY KEY)")
			c := logIn(t, server)
			c.run("BEGIN", "INSERT INTO d.t VALUES (1)", "SET "+name+" = 1")
			stall(c)
			harness.Exec(t, db, "SET innodb_lock_wait_timeout = 20", "INSERT INTO t VALUES (1)")
		})
	}
	t.Run("connect_timeout", func(t *testing.T) {
		t.Parallel()
		greet(t, harness.Start(t, harness.WithVariable("connect_timeout", 2))).requireClosed()
	})
}

func TestKill(t *testing.T) {
	server := harness.Start(t)
	c := logIn(t, server)
	harness.Exec(t, harness.Connect(t, server.DSN("")), fmt.Sprint("KILL ", c.id))
	c.requireClosed()
}

func TestStatusFlagsAndReset(t *testing.T) {
	c := logIn(t, harness.Start(t))
	const autocommit, inTransaction, noBackslashes = 2, 1, 0x200
	require.EqualValues(t, autocommit|inTransaction, c.run("BEGIN"))
	require.EqualValues(t, autocommit, c.run("COMMIT"))
	require.EqualValues(t, noBackslashes, c.run("SET autocommit = 0, sql_mode = 'NO_BACKSLASH_ESCAPES'"))
	c.prepare("DO 1", 0)
	require.EqualValues(t, autocommit, c.status(c.command("\x1f")))
	c.requireError(1243, c.command("\x17\x01\x00\x00\x00\x00\x01\x00\x00\x00"))
}

func TestBadCommandsLeaveTheConnectionUsable(t *testing.T) {
	server := harness.Start(t)
	c := logIn(t, server)
	c.prepare("DO ?", 1)
	const execute = "\x17\x01\x00\x00\x00\x00\x01\x00\x00\x00"
	for _, bad := range []struct {
		command string
		code    uint64
	}{
		{"", 1047}, {"\x63", 1047}, {"\x03", 1065}, {"\x02nowhere", 1049}, {"\x04t\x00", 1046}, {"\x16SELECT FROM", 1064},
		{"\x17", 1243}, {"\x1a\x09\x00\x00\x00", 1243}, {"\x1c\x01\x00\x00\x00\x01\x00\x00\x00", 1421},
		{execute, 1835}, {execute + "\x00\x00", 1835}, {execute + "\x00\x01\xfe\x00\xfe\xff\xff\xff\xff\xff\xff\xff\xff", 1835},
	} {
		c.requireError(bad.code, c.command(bad.command))
	}
	c.status(c.command(execute + "\x00\x01\x01\x00\x07"))
	require.Regexp(t, `^Uptime: \d+  Threads: 1  Questions: \d+`, string(c.command("\x09")))

	for _, response := range []string{"", "\x00\x02\x00\x00", "GET / HTTP/1.1\r\n\r\n"} {
		c := greet(t, server)
		c.requireError(1043, c.exchange(response))
		c.requireClosed()
	}
}

// rawClient speaks the protocol by hand.
type rawClient struct {
	t      *testing.T
	socket net.Conn
	stream *packet.Stream
	id     uint64
}

// loginAsRoot asks for protocol 4.1 and nothing optional.
var loginAsRoot = "\x00\x82\x08\x00" + "\x00\x00\x00\x00" + "\xff" + strings.Repeat("\x00", 23) + "root\x00" + "\x00" + "caching_sha2_password\x00"

func greet(t *testing.T, server *harness.Server) *rawClient {
	socket, err := net.Dial("tcp", server.Addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	require.NoError(t, socket.SetDeadline(time.Now().Add(time.Minute)))
	c := &rawClient{t: t, socket: socket, stream: packet.NewStream(socket)}
	greeting := packet.NewFields(c.read())
	greeting.Terminated()
	c.id = greeting.Uint(4)
	return c
}

func logIn(t *testing.T, server *harness.Server) *rawClient {
	c := greet(t, server)
	c.status(c.exchange(loginAsRoot))
	return c
}

func (c *rawClient) read() []byte {
	payload, err := c.stream.Read(1 << 20)
	require.NoError(c.t, err)
	return payload
}

func (c *rawClient) exchange(payload string) []byte {
	c.stream.Write([]byte(payload)...)
	require.NoError(c.t, c.stream.Flush())
	return c.read()
}

func (c *rawClient) command(payload string) []byte {
	c.stream.Restart()
	return c.exchange(payload)
}

func (c *rawClient) prepare(text string, parameters int) {
	require.Zero(c.t, c.command("\x16" + text)[0])
	for range parameters + min(parameters, 1) {
		c.read()
	}
}

// status returns the flags of an OK packet.
func (c *rawClient) status(reply []byte) uint64 {
	f := packet.NewFields(reply)
	require.Zero(c.t, f.Uint(1), "%q", reply)
	f.Length()
	f.Length()
	return f.Uint(2)
}

func (c *rawClient) run(statements ...string) (status uint64) {
	for _, statement := range statements {
		status = c.status(c.command("\x03" + statement))
	}
	return status
}

func (c *rawClient) requireError(code uint64, reply []byte) {
	c.t.Helper()
	f := packet.NewFields(reply)
	require.Equal(c.t, []uint64{protocol.ErrPacket, code}, []uint64{f.Uint(1), f.Uint(2)}, "%q", reply)
}

func (c *rawClient) requireClosed() {
	c.t.Helper()
	_, err := c.stream.Read(1 << 20)
	require.ErrorIs(c.t, err, io.EOF)
}
