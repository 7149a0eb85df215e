package corrections_test

import (
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/syntax"
)

// faults has an expression for each file of corrections, and MySQL's answer.
var faults = []struct{ file, expression, want string }{
	{"eval/traits.go", `CONCAT(_utf8mb4'a' COLLATE utf8mb4_0900_ai_ci, '') <=> 'A'`, "1"},
	{"eval/types.go", `COALESCE(CAST('2024-01-31' AS DATE), 'open')`, "2024-01-31"},
	{"eval/temporal.go", `CAST('99.1.2 3.4.5' AS DATETIME)`, "1999-01-02 03:04:05"},
	{"eval/json.go", `CAST('1234567890123456789' AS JSON)`, "1234567890123456789"},
	{"compare/domain.go", `BINARY 'a' = _utf8mb4'a ' COLLATE utf8mb4_bin`, "1"},
	{"compare/in.go", `_utf8mb4'ß' COLLATE utf8mb4_0900_ai_ci IN ('x', 'ss')`, "1"},
	{"compare/like.go", `'10%' LIKE '10§%' ESCAPE '§' AND 'a\\' LIKE 'a\\'`, "1"},
	{"operator/arithmetic.go", `9223372036854775807 + 1`, "error"},
	{"operator/bits.go", `HEX(_binary'ab' | _binary'  ')`, "6162"},
	{"operator/cast.go", `CAST('10:11:12.5' AS TIME)`, "10:11:13"},
	{"operator/choice.go", `GREATEST(2, '10')`, "2"},
	{"function/text.go", `RPAD('ü', 3, '.')`, "ü.."},
	{"function/search.go", `LOCATE(',', 'Müller, Jörg')`, "7"},
	{"function/code.go", `HEX(2.5e0)`, "2"},
	{"function/packing.go", `SOUNDEX('12')`, ""},
	{"function/address.go", `INET_NTOA(3355509251)`, "200.1.2.3"},
	{"function/math.go", `ROUND(2.5e0)`, "2"},
	{"function/precise/precise.go", `LOG10(5)`, "0.6989700043360189"},
	{"function/date.go", `SEC_TO_TIME(3661)`, "01:01:01"},
	{"function/interval.go", `ADDTIME('10:00:00', '1:30')`, "11:30:00"},
	{"function/date_text.go", `STR_TO_DATE('200442 Monday', '%X%V %W')`, "2004-10-18"},
	{"function/json.go", `JSON_VALUE('{"a": "x"}', '$.a')`, "x"},
	{"function/regexp.go", `'Müller' REGEXP '^\\w+(?=r)'`, "1"},
}

func answer(ctx *sql.Context, build func() sql.Expression) (text string) {
	defer func() {
		if recover() != nil { // The library's builder reports errors so.
			text = "error"
		}
	}()
	e := build()
	v, err := e.Eval(ctx, nil)
	if err != nil {
		return "error"
	}
	shown, err := e.Type(ctx).SQL(ctx, nil, v)
	if err != nil {
		return "error"
	}
	return shown.ToString()
}

// When an upgrade of the library fails this test, see whether the file can go.
// The same expressions are in tests/cases/testdata/expressions.case.
func TestLibraryStillNeedsCorrecting(t *testing.T) {
	ctx := sql.NewEmptyContext()
	builder := planbuilder.New(ctx, sql.MapCatalog{Funcs: function.NewRegistry()}, nil)
	for _, fault := range faults {
		node, err := syntax.ParseExpr(fault.expression, syntax.Mode{})
		require.NoError(t, err)
		got := answer(ctx, func() sql.Expression { return builder.BuildScalarWithTable(node, nil) })
		assert.NotEqual(t, fault.want, got, "%s: the library now answers %s rightly", fault.file, fault.expression)
	}
}
