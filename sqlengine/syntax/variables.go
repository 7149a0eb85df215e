package syntax

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// vitess gives the variable @a and the column `@a` the same node. In a statement
// that has such a column, variables are printed with a prefix that no name can
// have. It is then taken off, and the columns are marked instead.
const variablePrefix = "\x00"

// IsVariable reports whether a node is @name or @@name, and not a column.
func IsVariable(node *ast.ColName) bool {
	return node.StoredProcVal == nil && node.Qualifier.IsEmpty() && strings.HasPrefix(node.Name.String(), "@")
}

func hasNameLikeVariable(tokens []Token) bool {
	return slices.ContainsFunc(tokens, func(t Token) bool { return t.Kind == QuotedName && strings.HasPrefix(t.Text, "`@") })
}

func markColumns(statement ast.Statement) {
	Visit(statement, func(node any) {
		switch node := node.(type) {
		case *ast.ColName:
			if IsVariable(node) {
				node.StoredProcVal = ast.BoolVal(true)
			}
		case *ast.ColIdent:
			if name, ok := strings.CutPrefix(node.String(), variablePrefix); ok {
				*node = ast.NewColIdent(name)
			}
		}
	})
}
