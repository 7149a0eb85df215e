package access

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
)

func TestWhoAClientIs(t *testing.T) {
	d := &directory{byID: map[catalog.Account]*account{}}
	var records []*catalog.Record
	for _, host := range []string{"%", "10.%", "10.1.0.0/16", "10.1.2.3", "192.168.0.0/255.255.0.0", "localhost"} {
		records = append(records, &catalog.Record{Value: []byte(`{"User":"u","Host":"` + host + `","Hash":"eA=="}`)})
	}
	require.NoError(t, d.load(append(records, &catalog.Record{Value: []byte(`{"User":"open","Host":"%"}`)})))
	for host, want := range map[string]string{
		"8.8.8.8": "%", "10.9.9.9": "10.%", "10.1.9.9": "10.1.0.0/16", "10.1.2.3": "10.1.2.3",
		"192.168.3.4": "192.168.0.0/255.255.0.0", "::1": "localhost", "localhost": "localhost",
	} {
		require.Equal(t, want, d.match("u", host).Host, host)
	}
	require.NotNil(t, d.match("open", "127.0.0.1"))
	require.Nil(t, d.match("open", "10.1.2.3"), "an account without a password is for loopback only")
}

func TestRedact(t *testing.T) {
	for _, text := range []string{
		"CREATE USER a IDENTIFIED BY 'hunter2'",
		"alter user a identified with x by hunter2",
		"/*!50000 SET PASSWORD */ FOR a = 'x' REPLACE \"hunter2\"",
		"PREPARE s FROM 'CREATE USER a IDENTIFIED BY ''hunter2'''",
		"CREATE USER 'a\\' IDENTIFIED BY 'hunter2'",
		"CREATE PROCEDURE p() BEGIN SET PASSWORD = 'hunter2'; END",
	} {
		require.NotContains(t, Redact(text), "hunter2")
	}
	const harmless = "SELECT password FROM account WHERE note = 'password reset'"
	require.Equal(t, harmless, Redact(harmless))
}

func FuzzStatements(f *testing.F) {
	f.Add("CREATE USER a@b IDENTIFIED WITH caching_sha2_password AS 0x41 DEFAULT ROLE r REQUIRE SSL ACCOUNT LOCK")
	f.Add("GRANT SELECT (a), BACKUP_ADMIN ON FUNCTION d.f TO a WITH GRANT OPTION")
	f.Add("REVOKE IF EXISTS r FROM a IGNORE UNKNOWN USER")
	f.Fuzz(func(t *testing.T, text string) {
		require.True(t, strings.HasPrefix(text, strings.TrimSuffix(Redact(text), " "+secret)) || Redact(text) == text)
		for _, statement := range statements {
			p := parser{Reader: syntax.NewReader(text, syntax.Mode{})}
			if p.Accept(statement.words...) {
				require.NotNil(t, statement.parse(p))
			}
		}
	})
}
