package syntax

import (
	"fmt"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

const (
	// MaxNesting bounds parentheses, CASE expressions and compound statements
	// inside one another. It is what vitess's grammar allows.
	MaxNesting = 199
	// MaxDepth bounds the height of a statement's tree, and so the stack of all
	// that walks it. Each operator of a chain, and each UNION, adds one.
	MaxDepth = 20_000
	// MaxTokens bounds the memory of a statement's tree and plan, which is some hundred bytes a token.
	MaxTokens = 1 << 21
)

// CheckLength refuses text that passes MaxTokens.
func CheckLength(text string, mode Mode) error {
	if len(text) <= MaxTokens {
		return nil
	}
	lexer := NewLexer(text, mode)
	for range MaxTokens + 1 {
		if kind := lexer.Next().Kind; kind == EOF || kind == Invalid {
			return nil
		}
	}
	return sqlerr.TooManyTokens.New(MaxTokens)
}

// ErrNesting refuses text that passes MaxNesting.
func ErrNesting() error {
	return sqlerr.StackOverrun.New(fmt.Sprintf("the statement nests more than %d levels", MaxNesting))
}

// level measures the text inside one pair of parentheses or CASE..END. Looser
// operators stand above tighter ones in the tree, so the heights add up.
type level struct {
	isCase bool
	// sets counts UNION and JOIN, above a list of items. An item is terms joined
	// by AND and OR. A term is operators above a nested level.
	sets, tallestItem    int
	logical, tallestTerm int
	operators, nested    int
}

func (l *level) endTerm() {
	l.tallestTerm = max(l.tallestTerm, l.operators+l.nested)
	l.operators, l.nested = 0, 0
}

func (l *level) endItem() {
	l.endTerm()
	l.tallestItem = max(l.tallestItem, l.logical+l.tallestTerm)
	l.logical, l.tallestTerm = 0, 0
}

func (l *level) height() int {
	l.endItem()
	return 1 + l.sets + l.tallestItem
}

var setWords = wordSet("union intersect except join straight_join")

// checkDepth refuses tokens whose tree would be too tall, without building it.
func checkDepth(tokens []Token) error {
	levels := make([]level, 1, 8)
	leave := func() {
		inner := levels[len(levels)-1].height()
		levels = levels[:len(levels)-1]
		outer := &levels[len(levels)-1]
		outer.nested = max(outer.nested, inner)
	}
	between := false
	for i, t := range tokens {
		switch top := &levels[len(levels)-1]; {
		case t.Kind != Symbol && t.Kind != Word, t.Is("."):
		case t.Is(","), top.isCase && t.Is("WHEN"):
			top.endItem()
		case t.Is("("), t.Is("CASE"):
			if len(levels) > MaxNesting {
				return ErrNesting()
			}
			levels = append(levels, level{isCase: t.Kind == Word})
		case t.Is(")"), top.isCase && t.Is("END") && endsOperand(tokens[i-1]):
			if len(levels) > 1 {
				leave()
			}
		case t.Is("BETWEEN"):
			between = true
			top.operators++
		case t.Is("AND") && between:
			between = false
		case t.IsAny("AND", "OR", "XOR", "&&"):
			top.endTerm()
			top.logical++
		case t.IsAny("SELECT", "ON"):
			top.endItem()
		case setWords.holds(t):
			top.sets++
		case t.Kind == Symbol, operatorWords.holds(t), t.Text[0] == '_':
			top.operators++
		}
	}
	for len(levels) > 1 {
		leave()
	}
	if levels[0].height() > MaxDepth {
		return sqlerr.StackOverrun.New(fmt.Sprintf("the statement chains more than %d operators", MaxDepth))
	}
	return nil
}
