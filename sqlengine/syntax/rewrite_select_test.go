package syntax

import (
	"testing"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/stretchr/testify/require"
)

func parseSelect(t *testing.T, text string) *ast.Select {
	statement, err := Parse(text, Mode{})
	require.NoError(t, err, text)
	return statement.(*ast.Select)
}

func TestLockingClausesAreReadBack(t *testing.T) {
	table := ast.TableNames{{Name: ast.NewTableIdent("nowait")}}
	for text, want := range map[string]LockingClause{
		"FOR UPDATE NOWAIT":            {NoWait: true},
		"LOCK IN SHARE MODE":           {Shared: true},
		"FOR SHARE SKIP LOCKED":        {Shared: true, SkipLocked: true, Tables: table[1:]},
		"FOR UPDATE OF `nowait`":       {Tables: table},
		"FOR SHARE OF `nowait` NOWAIT": {Shared: true, NoWait: true, Tables: table},
	} {
		clause, ok := Locking(parseSelect(t, "SELECT 1 FROM t "+text).Lock)
		require.True(t, ok, text)
		require.Equal(t, want, clause, text)
	}
	_, ok := Locking(parseSelect(t, "SELECT 1 FROM t").Lock)
	require.False(t, ok)
}

func TestIndexHintsAreReadBack(t *testing.T) {
	from := parseSelect(t, "SELECT 1 FROM t FORCE KEY FOR JOIN (PRIMARY, a) IGNORE INDEX (b) USE INDEX FOR ORDER BY (c)").From
	require.Equal(t, IndexHints{
		Restricted: true, Force: true, Use: []string{"PRIMARY", "a"}, Ignore: []string{"b"}, Named: []string{"PRIMARY", "a", "b", "c"},
	}, Hints(from[0].(*ast.AliasedTableExpr).Hints))
}

func TestRewrittenItemsKeepTheirNames(t *testing.T) {
	item := parseSelect(t, "SELECT 1 > all (SELECT 2) FROM t").SelectExprs[0].(*ast.AliasedExpr)
	require.Equal(t, "1 > all (SELECT 2)", item.InputExpression)
	_, all, ok := Quantified(item.Expr.(*ast.ComparisonExpr).Right)
	require.True(t, all && ok)
}
