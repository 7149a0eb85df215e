package syntax

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// Parse reads one statement. The nth ? becomes :vN. InputExpression of a select
// list's items, and the SubStatement positions of a DDL, refer to text.
func Parse(text string, mode Mode) (ast.Statement, error) {
	return parse(nil, text, mode)
}

// ParseExpr reads one expression.
func ParseExpr(text string, mode Mode) (ast.Expr, error) {
	statement, err := parse(made("SELECT"), text, mode)
	if err != nil {
		return nil, err
	}
	c := NewCursor(text, mode)
	c.Until(",", "FROM", "INTO", "WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "FOR", "LOCK", "AS")
	if selection, ok := statement.(*ast.Select); ok && c.AtEnd() {
		if item, ok := selection.SelectExprs[0].(*ast.AliasedExpr); ok && item.As.IsEmpty() {
			return item.Expr, nil
		}
	}
	return nil, c.SyntaxError()
}

func parse(tokens []Token, text string, mode Mode) (ast.Statement, error) {
	tokens, err := appendTokens(tokens, text, mode)
	if err != nil {
		return nil, err
	}
	if len(tokens) == 0 {
		return nil, sqlerr.EmptyQuery.New()
	}
	if checkDepth(tokens) != nil {
		tokens = flattenLogic(tokens)
		if err := checkDepth(tokens); err != nil {
			return nil, err
		}
	}
	for _, rewrite := range rewrites {
		if tokens, err = rewrite(tokens, Mode{PipesAsConcat: mode.PipesAsConcat}); err != nil {
			return nil, err
		}
	}
	p := parser{source: text, tokens: tokens, options: ast.ParserOptions{PipesAsConcat: mode.PipesAsConcat}}
	if hasNameLikeVariable(tokens) {
		p.prefix = variablePrefix
	}
	return p.parse()
}

// appendTokens lexes text, without its final semicolons. Strings and names are
// respelled so that the rewrites and vitess can read them in the default mode.
func appendTokens(tokens []Token, text string, mode Mode) ([]Token, error) {
	tokens = slices.Grow(tokens, min(len(text)/3, 1024)+1)
	lexer := NewLexer(text, mode)
	params := 0
	for t := lexer.Next(); t.Kind != EOF; t = lexer.Next() {
		spelling := t.Text
		switch t.Kind {
		case Invalid:
			return nil, errorAt(text, t.Pos)
		case Param:
			params++
			spelling = ":v" + strconv.Itoa(params)
		case String:
			if t.Text[0] != '\'' || strings.IndexByte(t.Text, '\\') >= 0 {
				spelling = QuoteString(t.Value(mode))
			}
		case QuotedName:
			if t.Text[0] != '`' {
				spelling = Quote(t.Value(mode))
			}
		case UserVar:
			if !plainWord(t.Text[1:]) {
				spelling = "@" + Quote(t.Value(mode))
			}
		case Word:
			if !plainWord(t.Text) || lexer.at(t.End()) == '.' && classes[lexer.at(t.End()+1)]&digit == 0 {
				t.Kind, spelling = QuotedName, Quote(t.Text)
			}
		}
		t.span, t.Text = int32(len(t.Text)), spelling
		tokens = append(tokens, t)
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].Is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	return tokens, nil
}

// plainWord reports whether vitess's lexer reads all of text as one word.
func plainWord(text string) bool {
	for i := range len(text) {
		if b := text[i]; b >= 0x80 || b == '$' || classes[b]&(letter|digit) == 0 {
			return false
		}
	}
	return text != "" && classes[text[0]]&digit == 0
}

// parser hands rewritten tokens to vitess.
type parser struct {
	source  string
	tokens  []Token
	options ast.ParserOptions
	// prefix is variablePrefix or empty.
	prefix string
	// offsets holds where each token begins in the text last given to vitess.
	offsets []int
}

// maxRetriedTokens bounds the work of trying repairs.
const maxRetriedTokens = 20_000_000

// parse runs vitess. Where it fails, each repair is tried in turn, and the
// first with which it gets further is kept.
func (p *parser) parse() (ast.Statement, error) {
	statement, failed := p.attempt()
	for work := 0; statement == nil; {
		tokens, stuck, further := p.tokens, failed, false
		for repaired := range repairs(tokens, stuck) {
			if work += len(tokens); work > maxRetriedTokens {
				break
			}
			p.tokens = repaired
			statement, failed = p.attempt()
			if further = failed > stuck+len(repaired)-len(tokens); further {
				break
			}
		}
		if !further {
			p.tokens = tokens
			return nil, p.errorAt(stuck)
		}
	}
	if p.prefix != "" {
		markColumns(statement)
	}
	p.restoreText(statement)
	return statement, p.checkNames(statement)
}

// repairs yields copies of tokens that may get past index stuck. vitess
// reserves many more words than MySQL, so most quote a word as a name.
func repairs(tokens []Token, stuck int) iter.Seq[[]Token] {
	return func(yield func([]Token) bool) {
		if stuck > 0 {
			if bracketed := bracketPredicate(tokens, stuck); bracketed != nil && !yield(bracketed) {
				return
			}
		}
		for i := min(stuck, len(tokens)-1); i >= max(stuck-2, 1); i-- {
			if word := tokens[i]; word.Kind == Word && word.IsName() {
				quoted := slices.Clone(tokens)
				quoted[i].Kind, quoted[i].Text = QuotedName, Quote(word.Text)
				if !yield(quoted) {
					return
				}
			}
		}
	}
}

func (p *parser) errorAt(index int) error {
	for _, t := range p.tokens[index:] {
		if t.Pos >= 0 {
			return errorAt(p.source, t.Pos)
		}
	}
	return errorAt(p.source, len(p.source))
}

// attempt returns the statement, or nil and the index of the token that vitess
// refused. Success counts as further than any failure.
func (p *parser) attempt() (statement ast.Statement, failed int) {
	text := p.print()
	statement, err := ast.ParseWithOptions(context.Background(), text, p.options)
	if err == nil {
		return statement, len(p.tokens) + 1
	}
	failure, ok := vterrors.AsSyntaxError(err)
	if !ok || errors.Is(err, ast.ErrEmpty) || failure.Position > len(text) {
		return nil, len(p.tokens)
	}
	return nil, max(p.tokensBefore(failure.Position-1)-1, 0)
}

// tokensBefore counts the tokens that begin before an offset of the printed text.
func (p *parser) tokensBefore(offset int) int {
	n, _ := slices.BinarySearch(p.offsets, offset)
	return n
}

func (p *parser) print() string {
	var text strings.Builder
	text.Grow(len(p.source) + len(p.tokens) + 16)
	p.offsets = slices.Grow(p.offsets[:0], len(p.tokens))
	for i, t := range p.tokens {
		isHost := t.Kind == UserVar && matches(p.tokens, i-3, "DEFINER", "=")
		if i > 0 && !isHost {
			text.WriteByte(' ')
		}
		p.offsets = append(p.offsets, text.Len())
		switch {
		case isHost:
			text.WriteString("@" + Quote(t.Value(Mode{})))
		case t.Kind == UserVar:
			text.WriteString(Quote(p.prefix + "@" + t.Value(Mode{})))
		case t.Kind == SystemVar:
			text.WriteString(Quote(p.prefix + "@@" + t.Value(Mode{})))
		default:
			text.WriteString(t.Text)
		}
	}
	// The padding tells a failure at the end from one at the last token.
	text.WriteString("   ")
	return text.String()
}
