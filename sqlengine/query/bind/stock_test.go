package bind

import (
	"context"
	"fmt"
	"testing"

	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	_ "github.com/dolthub/go-mysql-server/sql/variables"
	"github.com/dolthub/go-mysql-server/test"
	"github.com/stretchr/testify/require"
)

// TestStockBinderResolvesNamesWrongly records why this package resolves names
// itself. If an upgrade makes it fail, the planbuilder has been mended.
// tests/cases/testdata/query_joins.case has the right answers.
func TestStockBinderResolvesNamesWrongly(t *testing.T) {
	d, e := memory.NewDatabase("d"), memory.NewDatabase("e")
	provider := memory.NewDBProvider(d, e)
	ctx := sql.NewContext(context.Background(), sql.WithSession(memory.NewSession(sql.NewBaseSession(), provider)))
	ctx.SetCurrentDatabase("d")
	for _, db := range []*memory.Database{d, e} {
		for _, name := range []string{"a", "b", "c"} {
			schema := sql.Schema{{Name: "x", Type: types.Int32, Source: name}, {Name: "id", Type: types.Int32, Source: name}}
			db.AddTable(name, memory.NewTable(ctx, db, name, sql.NewPrimaryKeySchema(schema), nil))
		}
	}
	bind := func(text string) (sql.Node, error) {
		node, _, _, _, err := planbuilder.New(ctx, test.NewCatalog(provider), nil).Parse(text, nil, false)
		return node, err
	}
	for text, wrong := range map[string]string{
		"SELECT * FROM a JOIN b USING (id) JOIN c ON TRUE":  "[id x x x]", // It drops c.id.
		"SELECT id FROM a JOIN b USING (id) JOIN c ON TRUE": "[id]",       // The name is ambiguous.
		"SELECT * FROM a JOIN b USING (ID)":                 "[x id x]",   // id comes first.
		"WITH a AS (SELECT 1 AS y) SELECT * FROM d.a":       "[y]",        // d.a is the table.
	} {
		node, err := bind(text)
		require.NoError(t, err, text)
		var names []string
		for _, column := range node.Schema(ctx) {
			names = append(names, column.Name)
		}
		require.Equal(t, wrong, fmt.Sprint(names), text)
	}

	node, err := bind("SELECT d.a.x, e.a.x FROM d.a, e.a")
	require.NoError(t, err)
	fields := node.(sql.Expressioner).Expressions()
	require.Equal(t, fields[0].(*expression.GetField).Index(), fields[1].(*expression.GetField).Index(), "it reads one column twice")

	for _, valid := range []string{"SELECT t.x, T.x FROM a t, b T", "SELECT (SELECT 1 FROM (SELECT 1 AS id, id AS k) s) FROM a"} {
		_, err := bind(valid)
		require.Error(t, err, valid)
	}
}
