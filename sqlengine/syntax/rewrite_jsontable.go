package syntax

import (
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// charsetMarker parts a JSON_TABLE column's path from the character set and
// collation, which vitess's grammar lacks and which are therefore carried after it.
const charsetMarker = "\x00charset "

// rewriteJSONColumns moves CHARACTER SET and COLLATE into the path of a JSON_TABLE column.
func rewriteJSONColumns(tokens []Token, _ Mode) ([]Token, error) {
	for i := 0; i < len(tokens); i++ {
		if !tokens[i].Is("PATH") || tokenAt(tokens, i+1).Kind != String {
			continue
		}
		end := i
		if tokenAt(tokens, i-1).Is("EXISTS") {
			end--
		}
		start := end
		if tokenAt(tokens, start-2).Is("COLLATE") {
			start -= 2
		}
		if tokenAt(tokens, start-2).Is("CHARSET") {
			start -= 2
		} else if matches(tokens, start-3, "CHARACTER", "SET") {
			start -= 3
		}
		if start == end {
			continue
		}
		path := tokens[i+1].Value(Mode{}) + charsetMarker
		for _, t := range tokens[start:end] {
			path += " " + t.Text
		}
		tokens, i = splice(splice(tokens, i+1, i+2, QuoteString(path)), start, end, ""), start+1
	}
	return tokens, nil
}

// JSONColumn returns the type, as text, and the path of a JSON_TABLE column.
func JSONColumn(column *ast.JSONTableColDef) (typ, path string) {
	path, charset, _ := strings.Cut(column.Opts.Path, charsetMarker)
	return ast.String(&column.Type) + charset, path
}
