package dml

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// Recognize claims the statements that change rows. It must be asked after query's, which takes WITH ... SELECT.
func Recognize(c *syntax.Cursor) (session.Handler, bool) {
	return session.Handler{Kind: session.Write, Compile: compile}, c.Peek().IsAny("INSERT", "REPLACE", "UPDATE", "DELETE", "WITH")
}

func compile(ctx *sql.Context, src session.Source) (session.Plan, error) {
	text, ignore := withoutModifiers(nameProposedRow(src.Text, src.Mode), src.Mode)
	statement, err := syntax.Parse(text, src.Mode)
	if err != nil {
		return nil, err
	}
	switch node := statement.(type) {
	case *ast.Insert:
		if node.Returning == nil && node.With == nil {
			return compileInsert(ctx, node, ignore, src)
		}
	case *ast.Update:
		return compileUpdate(ctx, node, ignore || node.Ignore != "", src)
	case *ast.Delete:
		if node.Returning == nil {
			return compileDelete(ctx, node, ignore, src)
		}
	}
	return nil, syntax.NewCursor(src.Text, src.Mode).SyntaxError()
}

// withoutModifiers blanks the words after a statement's verb, which vitess knows only some of. Only IGNORE means anything here.
func withoutModifiers(text string, mode syntax.Mode) (_ string, ignore bool) {
	c := syntax.NewCursor(text, mode)
	for verb := c.Next(); c.Peek().IsAny("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE") || verb.Is("DELETE") && c.At("QUICK"); {
		word := c.Next()
		ignore = ignore || word.Is("IGNORE")
		text = text[:word.Pos] + strings.Repeat(" ", len(word.Text)) + text[word.End():]
	}
	return text, ignore
}
