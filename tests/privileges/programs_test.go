package privileges

import (
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

func TestKillStopsAProgramThatHandlesEverything(t *testing.T) {
	const spin = "BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, 1317 BEGIN END; LOOP SET @a = 1; END LOOP; "
	s := newSetting(t, "GRANT EXECUTE ON * TO u", "CREATE PROCEDURE p() "+spin+"END", "CREATE FUNCTION f() RETURNS INT "+spin+"RETURN 1; END")
	id := s.value(s.user, "SELECT CONNECTION_ID()")
	for _, statement := range []string{"CALL p", "SELECT f()"} {
		ended := make(chan error, 1)
		go func() {
			_, err := s.user.ExecContext(t.Context(), statement)
			ended <- err
		}()
		require.Eventually(t, func() bool {
			return s.value(s.root, "SELECT info FROM information_schema.processlist WHERE id = "+id) == statement
		}, 10*time.Second, time.Millisecond)
		s.asRoot("KILL QUERY " + id)
		require.ErrorIs(t, <-ended, &mysql.MySQLError{Number: 1317})
	}
	s.expect("3024", "SET max_execution_time = 10; SELECT f()")
}

func TestAPreparedCallReturnsItsOutParameters(t *testing.T) {
	s := newSetting(t, "CREATE PROCEDURE p(a INT, INOUT b INT) SET b = a + b")
	var b int
	require.NoError(t, s.root.QueryRowContext(t.Context(), "CALL p(?, ?)", 2, 3).Scan(&b))
	require.Equal(t, 5, b)
}

func TestAViewLendsNoMoreThanItsDefinerHas(t *testing.T) {
	s := newSetting(t, "CREATE USER owner", "GRANT SELECT (id) ON t TO owner",
		"CREATE DEFINER = owner VIEW v AS SELECT id FROM t", "GRANT ALL ON v TO u", "GRANT CREATE VIEW ON * TO u",
		"CREATE FUNCTION f() RETURNS INT SQL SECURITY INVOKER RETURN (SELECT a FROM t)", "GRANT EXECUTE ON * TO owner",
		"CREATE DEFINER = owner VIEW w AS SELECT f()", "GRANT SELECT ON w TO u")
	s.expect("ok", "TABLE v")
	for _, statement := range []string{"DELETE FROM v", "UPDATE v SET id = 2", "INSERT INTO v VALUES (2)", "REPLACE INTO v VALUES (1)", "TABLE w"} {
		require.Contains(t, []string{"1142", "1143", "1356"}, outcome(t, s.user, statement), statement)
	}
	s.asRoot("REVOKE SELECT ON t FROM owner")
	s.expect("1356", "TABLE v")
}

func TestUpsertThroughAViewNeedsTheDefinersUpdate(t *testing.T) {
	s := newSetting(t, "CREATE USER owner", "GRANT SELECT, INSERT ON t TO owner",
		"CREATE DEFINER = owner VIEW v AS SELECT id, a FROM t", "GRANT ALL ON v TO u",
		"CREATE VIEW narrow AS SELECT id FROM t", "GRANT ALL ON narrow TO u")
	s.expect("ok", "INSERT INTO v VALUES (2, 2)")
	for _, statement := range []string{
		"INSERT INTO v VALUES (1, 2) ON DUPLICATE KEY UPDATE a = 9",
		"INSERT INTO narrow VALUES (1) ON DUPLICATE KEY UPDATE a = 9",
		"INSERT INTO narrow VALUES (1) ON DUPLICATE KEY UPDATE id = a + 10",
	} {
		require.NotEqual(t, "ok", outcome(t, s.user, statement), statement)
	}
	require.Equal(t, "1", s.value(s.root, "SELECT a FROM t WHERE id = 1"))
}
