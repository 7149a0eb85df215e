package sqlengine

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
)

func TestLift(t *testing.T) {
	for _, c := range []struct{ source, text, params, tuples string }{
		{"SELECT a FROM t WHERE id=7 AND s='it''s'", "SELECT a FROM t WHERE id=? AND s=?", "[7 it's]", "[]"},
		{"select 1.50, (select 2 from u where x=3) from t order by 1 limit 4, 5", "select 1.50, (select 2 from u where x=3) from t order by 1 limit ?, ?", "[4 5]", "[]"},
		{"SELECT a FROM (SELECT 1 a FROM t WHERE b IN (2,3)) d GROUP BY 1", "SELECT a FROM (SELECT 1 a FROM t WHERE b IN (?,?)) d GROUP BY 1", "[2 3]", "[]"},
		{"UPDATE t SET a=ROUND(b,2), c=CAST(d AS CHAR(3)), e=1.5 WHERE f=1e2", "UPDATE t SET a=ROUND(b,2), c=CAST(d AS CHAR(3)), e=? WHERE f=?", "[1.5 100]", "[]"},
		{"DELETE FROM t WHERE a=DATE '2020-01-01' OR j->'$.a'=_latin1'x' OR s='a' 'b' OR s=N'n' OR x=0x1F", "", "[]", "[]"},
		{"SELECT a FROM t WHERE a=18446744073709551615 OR s LIKE b ESCAPE '|' OR d>e-INTERVAL 1 DAY", "", "[]", "[]"},
		{"INSERT INTO t (a,b) VALUES (1,'x'),(-2,NULL) ON DUPLICATE KEY UPDATE a=a+3", "INSERT INTO t (a,b) VALUES (NULL,NULL) ON DUPLICATE KEY UPDATE a=a+?", "[3]", "[1 x -2 <nil>]"},
		{"INSERT INTO t VALUES (1,2),(3,NOW())", "INSERT INTO t VALUES (?,?),(?,NOW())", "[1 2 3]", "[]"},
		{"INSERT INTO t VALUES (1,2),(3)", "INSERT INTO t VALUES (?,?),(?)", "[1 2 3]", "[]"},
		{"INSERT INTO t VALUES (1),(2),(3,4)", "INSERT INTO t VALUES (?),(?),(?,?)", "[1 2 3 4]", "[]"},
		{"CREATE TABLE t (a INT DEFAULT 1) SELECT a FROM u WHERE a=2", "", "[]", "[]"},
	} {
		var l lifter
		require.True(t, l.lift(c.source, syntax.Mode{}), c.source)
		if c.text == "" {
			c.text = c.source
		}
		require.Equal(t, []string{c.text, c.params, c.tuples}, []string{string(l.text), fmt.Sprint(l.params), fmt.Sprint(l.tuples)})
	}
	require.False(t, new(lifter).lift("SELECT a FROM t WHERE a=1 AND b=?", syntax.Mode{}))
}

// FuzzLift checks that the lifted text has exactly one placeholder for each parameter.
func FuzzLift(f *testing.F) {
	f.Add("SELECT a FROM t WHERE id=7 /* 8 */ AND s IN ('x', \"y\") LIMIT 1", false)
	f.Add("INSERT INTO t VALUES (1,'\\''),(/*!50000 2*/,_binary 'x')", true)
	f.Fuzz(func(t *testing.T, source string, noEscapes bool) {
		var l lifter
		mode := syntax.Mode{NoBackslashEscapes: noEscapes}
		if session.NewStatement(source, mode, nil).Placeholders() == 0 && l.lift(source, mode) {
			require.Equal(t, len(l.params), session.NewStatement(string(l.text), mode, nil).Placeholders(), string(l.text))
		}
	})
}
