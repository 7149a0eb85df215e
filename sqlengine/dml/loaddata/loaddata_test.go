package loaddata_test

import (
	"bytes"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/dml/loaddata"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

const csv = `FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"'`

func parse(t testing.TB, clauses string) *loaddata.Statement {
	s, err := loaddata.Parse("LOAD DATA INFILE 'f' INTO TABLE t "+clauses, syntax.Mode{})
	require.NoError(t, err)
	return s
}

// split reads lines of three fields. A line that had more ends in "+".
func split(t testing.TB, s *loaddata.Statement, file io.Reader) (lines [][]string) {
	r := loaddata.NewReader(file, s.Format)
	for r.Skip(s.IgnoreLines, 3); ; {
		fields, extra, err := r.Next(3)
		if errors.Is(err, io.EOF) {
			return lines
		}
		require.NoError(t, err)
		var line []string
		for _, f := range fields {
			if line = append(line, f.Text); f.Null {
				line[len(line)-1] = "<null>"
			}
		}
		if extra {
			line = append(line, "+")
		}
		lines = append(lines, line)
	}
}

func TestParse(t *testing.T) {
	s, err := loaddata.Parse("load data concurrent local infile 'a''b' replace into table d.t character set Latin1 "+
		"columns escaped by '' optionally enclosed by 0x22 terminated by b'111011' lines terminated by x'0d0a' starting by '>' "+
		"ignore 2 rows (t.a, @`b c`) set b = concat(@x, ','), c := DEFAULT;", syntax.Mode{})
	require.NoError(t, err)
	require.Equal(t, &loaddata.Statement{
		Local: true, File: "a'b", Replace: true, Table: syntax.ObjectName{Database: "d", Name: "t"}, IgnoreLines: 2,
		Format:  loaddata.Format{Charset: "latin1", FieldEnd: ";", Enclosure: `"`, LineStart: ">", LineEnd: "\r\n"},
		Targets: []loaddata.Target{{Name: "a"}, {Name: "b c", Variable: true}},
		Set:     []loaddata.Assignment{{Column: "b", Expression: "concat(@x, ',')"}, {Column: "c", Expression: "DEFAULT"}},
	}, s)
	for clauses, code := range map[string]sqlerr.Code{
		"FIELDS": sqlerr.Parse, "SET a =": sqlerr.Parse, "(a,)": sqlerr.Parse, "IGNORE 1": sqlerr.Parse,
		"FIELDS ENCLOSED BY 'ab'": sqlerr.WrongFieldTerminators, "FIELDS TERMINATED BY ''": sqlerr.NotSupportedYet,
	} {
		_, err := loaddata.Parse("LOAD DATA INFILE 'f' INTO TABLE t "+clauses, syntax.Mode{})
		require.True(t, code.Is(err), "%s: %v", clauses, err)
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct{ clauses, file, want string }{
		{"", "a\t\\N\tNULL\nb\\tc\t\\\n\t\\0\\Z\\q\n", `[["a" "<null>" "NULL"] ["b\tc" "\n" "\x00\x1aq"]]`},
		{"", "a\n\nb\tc\td\te\nf\t", `[["a"] [""] ["b" "c" "d" "+"] ["f"]]`},
		{"", "a\tb\tc\r\n", `[["a" "b" "c\r"]]`},
		{csv, "\"a,\nb\",\"say \"\"hi\"\"\",NULL\n\"NULL\",,\"x\"y\"", `[["a,\nb" "say \"hi\"" "<null>"] ["NULL" "" "x\"y"]]`},
		{csv, "a\"b,\"open,\nc", `[["a\"b" "\"open,\nc"]]`},
		{csv + ` ESCAPED BY '"'`, `"a""b",c\n,""` + "\n", `[["a\"b" "c\\n" ""]]`},
		{csv + ` LINES TERMINATED BY '\r\n' IGNORE 1 LINES`, "\ufefft\r\n\"a\r\nb\",c\n,\"d\"\r\n", `[["a\r\nb" "c\n" "d"]]`},
		{`FIELDS TERMINATED BY '||' LINES STARTING BY 'xx'`, "no\nxxa|b||c\nso xxd\nno\n", `[["a|b" "c"] ["d"]]`},
		{`FIELDS TERMINATED BY '\n' LINES TERMINATED BY '' IGNORE 1 LINES`, "a\nb\nc\nd\ne\nf\ng\n", `[["d" "e" "f"] ["g"]]`},
	} {
		for _, file := range []io.Reader{strings.NewReader(c.file), iotest.OneByteReader(strings.NewReader(c.file))} {
			require.Equal(t, c.want, fmt.Sprintf("%q", split(t, parse(t, c.clauses), file)), "%q", c.file)
		}
	}
}

func TestBrokenFileIsNotCutShort(t *testing.T) {
	format, broken := parse(t, csv).Format, errors.New("broken")
	_, _, err := loaddata.NewReader(io.MultiReader(strings.NewReader("a,b"), iotest.ErrReader(broken)), format).Next(2)
	require.ErrorIs(t, err, broken)
	_, _, err = loaddata.NewReader(strings.NewReader(`"`+strings.Repeat("a", loaddata.MaxLineSize+1)), format).Next(2)
	require.ErrorContains(t, err, "64 MiB")
}

// FuzzSplit requires that where the pieces of a file arrive does not matter.
func FuzzSplit(f *testing.F) {
	f.Add([]byte("a,\"b\"\"\r\n\"\r\n>\\N,NULL\t\\"))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, clauses := range []string{"", csv, csv + ` ESCAPED BY '"' LINES STARTING BY '>' TERMINATED BY '\r\n'`} {
			s := parse(t, clauses)
			require.Equal(t, split(t, s, bytes.NewReader(file)), split(t, s, iotest.OneByteReader(bytes.NewReader(file))))
		}
	})
}

var peer = flag.String("mysql", "", "the DSN of a MySQL database, with local_infile on, to compare with")

func TestRandomFilesSplitAsInMySQL(t *testing.T) {
	if *peer == "" {
		t.Skip("needs -mysql")
	}
	db, err := sql.Open("mysql", *peer)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	db.SetMaxOpenConns(1)
	exec := func(statement string) {
		_, err := db.Exec(statement)
		require.NoError(t, err)
	}
	exec("CREATE TEMPORARY TABLE t(n SERIAL, a BLOB, b BLOB, c BLOB)")
	var file string
	mysql.RegisterReaderHandler("random", func() io.Reader { return strings.NewReader(file) })
	r := rand.New(rand.NewPCG(0, 0))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 5000 {
		clauses := fmt.Sprintf(`FIELDS TERMINATED BY '%s' ENCLOSED BY '%s' ESCAPED BY '%s' LINES STARTING BY '%s' TERMINATED BY '%s' IGNORE %s LINES`,
			pick(",", ",", ",,", `\n`, ",a"), pick(`"`, `"`, ""), pick(`\\`, `\\`, `"`, ""), pick("", "", "", "a", "aN"), pick(`\n`, `\n`, `\r\n`, `,\n`, ""), pick("0", "0", "1"))
		if strings.HasSuffix(clauses, "'' IGNORE 1 LINES") && !strings.Contains(clauses, "STARTING BY ''") {
			continue // MySQL forgets the prefix of the line after the skipped one.
		}
		for file = ""; r.IntN(20) > 0; {
			file += pick(",", ",", `"`, `"`, `\`, "\n", "\r\n", "a", "N", "n", "NULL", "é")
		}
		exec("DELETE FROM t")
		exec("LOAD DATA LOCAL INFILE 'Reader::random' INTO TABLE t " + clauses + " (a, b, c)")
		var want sql.NullString
		require.NoError(t, db.QueryRow(`SELECT GROUP_CONCAT(CONCAT_WS('|', IFNULL(a, '<null>'), IFNULL(b, '<null>'), IFNULL(c, '<null>')) ORDER BY n SEPARATOR ';') FROM t`).Scan(&want))
		var got []string
		for _, line := range split(t, parse(t, clauses), strings.NewReader(file)) {
			got = append(got, strings.Join(append(line, "<null>", "<null>")[:3], "|"))
		}
		require.Equal(t, want.String, strings.Join(got, ";"), "%s: %q", clauses, file)
	}
}
