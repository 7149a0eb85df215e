package server

import (
	"bytes"
	"context"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"encoding/pem"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// requestPublicKey is what a caching_sha2_password client sends in place of its password, to ask for the RSA key.
const requestPublicKey = 2

// logIn checks a claim, and starts its session.
func (c *conn) logIn(claimed claim, adminOnly bool) error {
	login, err := c.server.engine.Accounts().Find(context.Background(), claimed.user, c.host)
	if err != nil {
		return sqlerr.From(err)
	}
	if claimed.plugin != login.Plugin {
		if err := c.switchPlugin(&claimed, login.Plugin); err != nil {
			return err
		}
	}
	// Some clients spell an empty password as one zero byte.
	if bytes.Equal(claimed.proof, []byte{0}) {
		claimed.proof = nil
	}
	usedPassword := [2]string{"NO", "YES"}[min(len(claimed.proof), 1)]
	proved, err := c.checkProof(login, claimed)
	if err != nil {
		return err
	}
	if !proved || login.RequireTLS && c.tls == nil {
		return sqlerr.AccessDenied.New(claimed.user, c.host, usedPassword)
	}
	if err := login.Admit(); err != nil {
		return err
	}
	if err := c.openSession(login, claimed, adminOnly); err != nil {
		return err
	}
	c.loginDeadline.Store(nil)
	c.writeOK(session.Result{}, 0)
	return c.stream.Flush()
}

// switchPlugin asks the client for a proof by the account's plugin.
func (c *conn) switchPlugin(claimed *claim, plugin string) (err error) {
	if !c.can(mysql.CapabilityClientPluginAuth) {
		return sqlerr.AuthModeNotSupported.New()
	}
	if claimed.salt, err = mysql.NewSalt(); err != nil {
		return err
	}
	p := packet.AppendTerminated(append(c.stream.Begin(), mysql.AuthSwitchRequestPacket), plugin)
	c.stream.End(packet.AppendTerminated(p, claimed.salt))
	claimed.proof, err = c.exchange()
	return err
}

func (c *conn) checkProof(login *access.Login, claimed claim) (bool, error) {
	switch {
	case login.Plugin == access.NativePassword:
		return login.CheckNative(claimed.salt, claimed.proof), nil
	case !login.HasPassword || len(claimed.proof) == 0:
		return login.CheckCachedSHA2(claimed.salt, claimed.proof), nil
	case login.CheckCachedSHA2(claimed.salt, claimed.proof):
		c.stream.Write(mysql.AuthMoreDataPacket, mysql.CachingSha2FastAuth)
		return true, nil
	}
	c.stream.Write(mysql.AuthMoreDataPacket, mysql.CachingSha2FullAuth)
	password, err := c.readPassword(claimed.salt)
	if err != nil {
		return false, err
	}
	password, terminated := bytes.CutSuffix(password, []byte{0})
	return terminated && login.CheckPassword(password), nil
}

// readPassword reads a password in clear on a secure connection, and otherwise under RSA.
func (c *conn) readPassword(salt []byte) ([]byte, error) {
	sent, err := c.exchange()
	asksForKey := bytes.Equal(sent, []byte{requestPublicKey})
	if err != nil || c.secure() && !asksForKey {
		return sent, err
	}
	key, err := c.server.rsaKey()
	if err != nil {
		return nil, err
	}
	if asksForKey {
		public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
		if err != nil {
			return nil, err
		}
		c.stream.End(append(append(c.stream.Begin(), mysql.AuthMoreDataPacket), pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})...))
		if sent, err = c.exchange(); err != nil {
			return nil, err
		}
	}
	// What cannot be decrypted is an empty answer, and so a wrong password.
	password, _ := rsa.DecryptOAEP(sha1.New(), nil, key, sent, nil)
	for i := range password {
		password[i] ^= salt[i%len(salt)]
	}
	return password, nil
}
