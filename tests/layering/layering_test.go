// Package layering checks that imports point down the layers of docs/architecture.md.
package layering

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	module = "github.com/percodb/percodb"
	root   = "../.."
)

// layers lists packages from the top down. Each name covers its sub-packages, unless they are listed too.
// Packages on one line may import each other.
var layers = [][]string{
	{"tests", "bench", "examples"},
	{"cmd"},
	{"."},
	{"server", "monitor"},
	{"sqlengine"},
	{"sqlengine/async"},
	{"sqlengine/show", "sqlengine/ddl"},
	{"sqlengine/dml"},
	{"sqlengine/program", "sqlengine/access"},
	{"sqlengine/query"},
	{"sqlengine/corrections"},
	{"sqlengine/table", "sqlengine/session"},
	{"sqlengine/catalog"},
	{"sqlengine/syntax", "sqlengine/value"},
	{"sqlengine/sqlerr"},
	{"observer"},
	{"txn"},
	{"oracle"},
	{"kv"},
}

// confined names the only layers that may import a library.
var confined = map[string][]string{
	"github.com/cockroachdb/pebble": {"kv"},
	"go.etcd.io/":                   {"kv", "tests"},
	"github.com/dolthub/":           {"sqlengine", "server", "tests"},
}

// depth returns -1 for a package in no layer.
func depth(pkg string) int {
	for {
		found := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, pkg) })
		if found >= 0 || !strings.Contains(pkg, "/") {
			return found
		}
		pkg = path.Dir(pkg)
	}
}

func TestImportsPointDown(t *testing.T) {
	checked := 0
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || file != "." && entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), path.Join(root, file), nil, parser.ImportsOnly)
		require.NoError(t, err)
		pkg := path.Dir(file)
		require.GreaterOrEqual(t, depth(pkg), 0, "%s is in no layer", pkg)
		for _, spec := range parsed.Imports {
			checkImport(t, file, strings.Trim(spec.Path.Value, `"`))
			checked++
		}
		return nil
	}))
	require.NotZero(t, checked)
}

func checkImport(t *testing.T, file, imported string) {
	if own, ok := strings.CutPrefix(imported, module); ok && depth(path.Clean("."+own)) < depth(path.Dir(file)) {
		t.Errorf("%s imports %s, which is above it", file, imported)
	}
	top, _, _ := strings.Cut(file, "/")
	for library, allowed := range confined {
		if strings.HasPrefix(imported, library) && !slices.Contains(allowed, top) {
			t.Errorf("%s imports %s, which is for %s only", file, imported, strings.Join(allowed, ", "))
		}
	}
}
