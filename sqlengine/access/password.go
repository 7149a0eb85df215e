package access

import (
	"crypto/rand"
	"crypto/sha1"
	"crypto/subtle"
	"fmt"
	"regexp"
	"time"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// The authentication plugins.
const (
	NativePassword = "mysql_native_password"
	CachingSHA2    = "caching_sha2_password"
)

const (
	// maxPassword is MySQL's limit. Hashing takes time quadratic in the length.
	maxPassword = 256
	// sha2Rounds is in thousands.
	sha2Rounds   = 5
	saltLength   = 20
	digestLength = 43
)

var hashFormats = map[string]*regexp.Regexp{
	NativePassword: regexp.MustCompile(`^\*[0-9A-F]{40}$`),
	CachingSHA2:    regexp.MustCompile(`^\$A\$0[0-9A-F]{2}\$[\x00-\x7f]{20}[./0-9A-Za-z]{43}$`),
}

func nativeHash(password string) []byte {
	once := sha1.Sum([]byte(password))
	return fmt.Appendf(nil, "*%X", sha1.Sum(once[:]))
}

func (a *account) setPassword(password string) (err error) {
	switch {
	case len(password) > maxPassword:
		return sqlerr.StringTooLong.New("<secret>", "password", maxPassword)
	case password == "":
		a.Hash = nil
	case a.Plugin == NativePassword:
		a.Hash = nativeHash(password)
	default:
		a.Hash, err = mysql.SerializeCachingSha2PasswordAuthString(password, []byte(rand.Text()[:saltLength]), sha2Rounds)
	}
	a.PasswordChanged = time.Now()
	return err
}

// setHash takes an authentication string as SHOW CREATE USER prints it.
func (a *account) setHash(hash string) error {
	if hash != "" && !hashFormats[a.Plugin].MatchString(hash) {
		return sqlerr.PasswordHashFormat.New()
	}
	a.Hash, a.PasswordChanged = []byte(hash), time.Now()
	return nil
}

func (a *account) checkPassword(password string) bool {
	if len(a.Hash) == 0 || password == "" || len(password) > maxPassword {
		return len(a.Hash) == 0 && password == ""
	}
	if a.Plugin == NativePassword {
		return subtle.ConstantTimeCompare(nativeHash(password), a.Hash) == 1
	}
	_, rounds, salt, _, err := mysql.DeserializeCachingSha2PasswordAuthString(a.Hash)
	if err != nil {
		return false
	}
	hash, err := mysql.SerializeCachingSha2PasswordAuthString(password, salt, rounds)
	return err == nil && subtle.ConstantTimeCompare(hash, a.Hash) == 1
}
