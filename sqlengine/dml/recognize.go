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
	text, alias := withoutDeleteAlias(text, src.Mode)
	text, row := withoutRowAlias(text, src.Mode)
	statement, err := syntax.Parse(text, src.Mode)
	if err != nil {
		return nil, err
	}
	switch node := statement.(type) {
	case *ast.Insert:
		if list, ok := node.Rows.(*ast.AliasedValues); ok && row != nil {
			list.As, list.Columns = row.As, row.Columns
		}
		if node.Returning == nil && node.With == nil {
			return compileInsert(ctx, node, ignore, src)
		}
	case *ast.Update:
		return compileUpdate(ctx, node, ignore || node.Ignore != "", src)
	case *ast.Delete:
		if table, ok := node.TableExprs[0].(*ast.AliasedTableExpr); ok && alias != "" {
			table.As = ast.NewTableIdent(alias)
		}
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
		text = blank(text, word.Pos, word.End())
	}
	return text, ignore
}

// withoutDeleteAlias takes out the alias of a single-table DELETE, which vitess does not know.
func withoutDeleteAlias(text string, mode syntax.Mode) (_, alias string) {
	c := syntax.NewCursor(text, mode)
	if c.At("WITH") {
		c.Until("DELETE")
	}
	if !c.Accept("DELETE", "FROM") {
		return text, ""
	}
	_, _, err := c.QualifiedName()
	start := c.Peek().Pos
	if c.Accept("AS"); err != nil || !c.Peek().IsName() {
		return text, ""
	}
	name := c.Next()
	return blank(text, start, name.End()), name.Value(mode)
}

// withoutRowAlias takes out the alias of INSERT ... SET, which vitess knows only after VALUES.
func withoutRowAlias(text string, mode syntax.Mode) (string, *ast.AliasedValues) {
	c := syntax.NewCursor(text, mode)
	if !c.Accept("INSERT") {
		return text, nil
	}
	if c.Until("SET", "VALUES", "SELECT"); !c.At("SET") {
		return text, nil
	}
	c.Until("AS", "ON")
	start := c.Peek().Pos
	if !c.Accept("AS") || !c.Peek().IsName() {
		return text, nil
	}
	row := &ast.AliasedValues{As: ast.NewTableIdent(c.Next().Value(mode))}
	for more := c.Accept("("); more; more = c.Accept(",") {
		row.Columns = append(row.Columns, ast.NewColIdent(c.Next().Value(mode)))
	}
	if row.Columns != nil && !c.Accept(")") {
		return text, nil
	}
	return blank(text, start, c.Last().End()), row
}

func blank(text string, start, end int) string {
	return text[:start] + strings.Repeat(" ", end-start) + text[end:]
}
