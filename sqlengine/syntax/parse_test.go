package syntax

import (
	"strings"
	"testing"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

func TestResultColumnsKeepTheUsersText(t *testing.T) {
	items := []string{"1+1", "NOT  a", "count( * )", "@x:=@x+1", "@y", "@@session.a", "1 MEMBER OF ('[1]')", "?",
		"'a' = \"b\"", "CASE WHEN a THEN 1 END", "0b1", "(select 1,2)", "-plan", "x'41'"}
	for _, prefix := range []string{"SELECT ", "select/**/DISTINCT\n"} {
		for _, first := range items {
			statement, err := Parse(prefix+first+", 'it''s',"+strings.Join(items, ",")+" FROM t", Mode{})
			require.NoError(t, err)
			var names []string
			for _, item := range statement.(*ast.Select).SelectExprs {
				names = append(names, item.(*ast.AliasedExpr).InputExpression)
			}
			require.Equal(t, append([]string{first, "it's"}, items...), names)
		}
	}
}

func TestParseAgreesWithMySQL(t *testing.T) {
	for text, want := range map[string]string{
		"1--1":                      "1 - -1",
		`'a\%' "b"`:                 `'a\\%b'`,
		"plan + copy.next + é + 1a": "`plan` + `copy`.`next` + `é` + `1a`",
		"@a := b := 1":              "",
		"@a := @b := 1 + 2":         "`:=`('a', `:=`('b', 1 + 2))",
		"a = b + 1 MEMBER OF (c)":   "a = `member of`(b + 1, c)",
		"1 /*!80000 + 2 */ /*!99999 + 3 */ /*M! + 4 */": "1 + 2",
		"a = b = c < d":                          "((a = b) = c) < d",
		"x OR a NOT LIKE b = 1":                  "x or (a not like b) = 1",
		"a IS NOT NULL <> b + 1 BETWEEN 1 AND 2": "(a is not null) != (b + 1 between 1 and 2)",
		"x AND a BETWEEN 1 AND 2 = b NOT IN (1)": "x and (a between 1 and 2) = (b not in (1))",
		"1 + EXISTS (SELECT 1)":                  "1 + (exists (select 1))",
		"ROW(1, 2) = ROW(a, b) IS UNKNOWN":       "(1, 2) = (a, b) is null",
		"a SOUNDS LIKE f(b) OR c":                "SOUNDEX(a) = SOUNDEX(f(b)) or c",
		"a = = b":                                "",
		"1, 2":                                   "",
		"1 FROM t":                               "",
		"1 x":                                    "",
		"'open":                                  "",
	} {
		e, err := ParseExpr(text, Mode{})
		if want == "" {
			require.True(t, sqlerr.Parse.Is(err), text)
			continue
		}
		require.NoError(t, err, text)
		require.Equal(t, strings.ReplaceAll(want, "`", ""), strings.ReplaceAll(ast.String(e), "`", ""), text)
	}
}

func TestUnreservedWordsAreNames(t *testing.T) {
	for word := range strings.FieldsSeq(`plan copy next account format status event count position comment password
		first full escape now offset cast trim substring std vector yes shared view end date extract returning cube`) {
		for _, text := range []string{
			"CREATE TABLE # (# INT, b INT, KEY # (#), CONSTRAINT # FOREIGN KEY (#) REFERENCES # (#))",
			"SELECT #, #.#, 1 #, 2 AS #, max(#) FROM # # JOIN # AS # USING (#) WHERE # = 1 GROUP BY # ORDER BY # DESC",
			"INSERT INTO # (#) VALUES (1) ON DUPLICATE KEY UPDATE # = VALUES(#)",
			"UPDATE # SET # = # + 1 WHERE #",
			"ALTER TABLE # ADD COLUMN # INT AFTER #, CHANGE # # INT",
		} {
			_, err := Parse(strings.ReplaceAll(text, "#", word), Mode{})
			require.NoError(t, err, word)
		}
	}
	for _, text := range []string{"CREATE TABLE t (rank INT)", "SELECT 1 AS order", "CREATE TABLE groups (a INT)"} {
		_, err := Parse(text, Mode{})
		require.True(t, sqlerr.Parse.Is(err), text)
	}
}

func TestDepthIsBounded(t *testing.T) {
	for _, text := range []string{
		"SELECT 1" + strings.Repeat("+1", MaxDepth),
		"SELECT " + strings.Repeat("NOT ", MaxDepth) + "1",
		"SELECT " + strings.Repeat("(", 300) + "1" + strings.Repeat(")", 300),
		"SELECT 1,2" + strings.Repeat(" UNION SELECT 1,2", MaxDepth),
		"SELECT ((1" + strings.Repeat(strings.Repeat("+1", MaxDepth/2)+")", 2),
	} {
		_, err := Parse(text, Mode{})
		require.True(t, sqlerr.StackOverrun.Is(err), "%.40s: %v", text, err)
	}
	for _, text := range []string{
		"SELECT 1 FROM t WHERE a=0" + strings.Repeat(" OR (a=1 AND b=2) OR c=3", 5000),
		"SELECT 1" + strings.Repeat(" UNION SELECT a+1 FROM t WHERE b=2", 2000),
		"SELECT " + strings.Repeat("(", 3000) + "a=1" + strings.Repeat(" OR (b=1 AND c=2))", 3000),
		"SELECT " + strings.Repeat("(a=1 AND ", 3000) + "b" + strings.Repeat(")", 3000),
		"SELECT CASE" + strings.Repeat(" WHEN a=1 THEN 2", MaxDepth) + " END",
		"SELECT " + strings.Repeat("(", MaxNesting) + "1" + strings.Repeat(")", MaxNesting),
	} {
		_, err := Parse(text, Mode{})
		require.NoError(t, err, "%.40s", text)
	}
}

func TestSplit(t *testing.T) {
	for _, first := range []string{
		"SELECT ';' /* ; */ -- ;\n",
		"BEGIN",
		"CREATE FUNCTION f() RETURNS CHAR(1) CHARACTER SET ascii RETURN IF(1, CASE WHEN 1 THEN 2 END, 3)",
		"CREATE DEFINER=a@b PROCEDURE p(begin INT) l:BEGIN DECLARE EXIT HANDLER FOR NOT FOUND, 1 BEGIN DO 1; END; " +
			"REPEAT SELECT end; UNTIL end END REPEAT; CASE a WHEN 1 THEN DO 1; ELSE DO 2; END CASE; END l",
		"/*!50003 CREATE*/ /*!50003 TRIGGER t BEFORE INSERT ON t FOR EACH ROW IF (1) THEN SET NEW.end=1; END IF */",
		"CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO WHILE 0 DO DO 1; END WHILE",
	} {
		got, rest := Split(first+"; SELECT 2;", Mode{})
		require.Equal(t, []string{first, " SELECT 2;"}, []string{got, rest})
	}
}

func TestLexerDoesNotAllocate(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() {
		lexer := NewLexer("SELECT c, `d` /* x */ FROM t WHERE id <= 1.5 AND s = 'a\\'b' AND v = @v", Mode{})
		for token := lexer.Next(); token.Kind != EOF; token = lexer.Next() {
			token.IsName()
		}
	}))
}

func FuzzParse(f *testing.F) {
	f.Add("SELECT @a := 1 MEMBER OF (b), N'x' 'y', t.5 FROM t /*!50000 WHERE ? */", false)
	f.Add("CREATE PROCEDURE p() BEGIN IF \"a\" THEN DO '\\'; END IF; END; DO 1", true)
	f.Fuzz(func(t *testing.T, text string, ansi bool) {
		mode := Mode{AnsiQuotes: ansi, PipesAsConcat: ansi, NoBackslashEscapes: ansi}
		first, rest := Split(text, mode)
		require.True(t, strings.HasPrefix(text, first) && strings.HasSuffix(text, rest))
		statement, err := Parse(first, mode)
		require.True(t, err != nil || statement != nil)
		require.Equal(t, text, NewCursor(QuoteString(text), Mode{}).Peek().Value(Mode{}))
	})
}
