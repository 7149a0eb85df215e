package jsondoc

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

func TestDepthIsBounded(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	deepest, err := Parse(nested(MaxDepth))
	require.NoError(t, err)
	stored, err := AppendStored(nil, deepest)
	require.NoError(t, err)

	_, err = Parse(nested(1_000_000))
	require.True(t, sqlerr.JSONTooDeep.Is(err), err)
	_, err = AppendStored(nil, []any{deepest})
	require.True(t, sqlerr.JSONTooDeep.Is(err), err)
	_, ok := Decode(append([]byte{arrayTag, 2}, stored...))
	require.False(t, ok)
}

func TestMeasureStopsInSharedSubtrees(t *testing.T) {
	var node any
	for range 90 {
		node = []any{node, node}
	}
	_, length := Measure(node, 1000)
	require.Greater(t, length, 1000)
}

// FuzzDocument checks that only JSON is accepted, and that a document survives
// printing, storing and being edited.
func FuzzDocument(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, 18446744073709551615, "\ud83d\ude00\n"], "bb": {"c": null}}`, "$.a[last-1]")
	f.Add(`[[true], {}]`, `$**."c"[0 to 2]`)
	f.Fuzz(func(t *testing.T, text, pathText string) {
		node, err := Parse(text)
		if err != nil {
			return
		}
		require.True(t, json.Valid([]byte(text)))
		printed := string(AppendText(nil, node))
		reparsed, err := Parse(printed)
		require.NoError(t, err)
		require.Zero(t, Compare(node, reparsed))

		stored, err := AppendStored(nil, node)
		require.NoError(t, err)
		decoded, ok := Decode(stored)
		require.True(t, ok)
		require.Equal(t, node, decoded)

		path, err := ParsePath(pathText)
		if err != nil {
			return
		}
		if found := path.Find(node); !path.Plural() && !path.IsRoot() {
			path.Remove(node)
			path.Append(node, "x")
			if edited := path.Set(node, "x"); len(found) > 0 {
				require.Equal(t, "x", path.Find(edited)[0].Node)
			}
		}
		require.Equal(t, printed, string(AppendText(nil, node)), "an edit changed its input")
	})
}
