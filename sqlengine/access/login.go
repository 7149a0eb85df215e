package access

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// Login is the account that a client claims to be, before it has proved it.
type Login struct {
	catalog.Account
	// Plugin is NativePassword or CachingSHA2.
	Plugin      string
	HasPassword bool
	RequireTLS  bool
	// MaxConnections bounds the account's open connections, unless it is zero.
	MaxConnections int

	accounts *Accounts
	account  *account
}

// Find returns the account for a user at host, which is an IP address, or
// "localhost" for a Unix socket. If none may log in from there, it returns one
// whose every check fails, so that a client cannot tell which users exist.
func (a *Accounts) Find(ctx context.Context, user, host string) (*Login, error) {
	d, err := a.current(ctx)
	if err != nil {
		return nil, err
	}
	found := d.match(user, host)
	if found == nil {
		found = a.nobody
	}
	return &Login{
		Account: found.Account, Plugin: found.Plugin, HasPassword: len(found.Hash) > 0,
		RequireTLS: found.RequireTLS, MaxConnections: found.MaxConnections, accounts: a, account: found,
	}, nil
}

// CheckPassword checks a password in clear. Success enables CheckCachedSHA2.
func (l *Login) CheckPassword(password []byte) bool {
	if !l.account.checkPassword(string(password)) {
		return false
	}
	if l.HasPassword {
		once := sha256.Sum256(password)
		l.accounts.verified.Add(string(l.account.Hash), sha256.Sum256(once[:]))
	}
	return true
}

// CheckNative checks a mysql_native_password scramble.
func (l *Login) CheckNative(salt, scramble []byte) bool {
	if !l.HasPassword {
		return len(scramble) == 0
	}
	hash, err := mysql.DecodeMysqlNativePasswordHex(string(l.account.Hash))
	return err == nil && len(scramble) == sha1.Size && mysql.VerifyHashedMysqlNativePassword(scramble, salt, hash)
}

// CheckCachedSHA2 checks a caching_sha2_password scramble. If it fails, the
// client must still be asked for its password.
func (l *Login) CheckCachedSHA2(salt, scramble []byte) bool {
	if !l.HasPassword {
		return len(scramble) == 0
	}
	digest, ok := l.accounts.verified.Get(string(l.account.Hash))
	return ok && len(scramble) == sha256.Size && mysql.VerifyHashedCachingSha2Password(scramble, salt, digest[:])
}

// Admit is the last step of a login whose password was right.
func (l *Login) Admit() error {
	if l.account.Locked {
		return sqlerr.AccountLocked.New(l.User, l.Host)
	}
	return nil
}
