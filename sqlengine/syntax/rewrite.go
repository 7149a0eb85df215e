package syntax

import "slices"

// A rewrite turns a construct that vitess lacks into one that it has. It may
// change tokens in place, and should take linear time. Tokens that it makes
// come from made or standIn, so that result columns keep the user's text as
// their names.
type rewrite func(tokens []Token, mode Mode) ([]Token, error)

// rewrites run in this order, one a line.
var rewrites = []rewrite{
	rewriteLiterals,
	rewriteJSONValues,
	rewriteCalls,
	rewritePredicates,
	rewriteMemberOf,
	rewriteAssignments,
	rewriteInto,
	rewriteQueries,
	rewriteJSONColumns,
}

// made returns the tokens of text, which has no place in the source.
func made(text string) []Token {
	var tokens []Token
	lexer := NewLexer(text, Mode{})
	for t := lexer.Next(); t.Kind != EOF; t = lexer.Next() {
		t.Pos = -1
		tokens = append(tokens, t)
	}
	return tokens
}

// standIn returns the tokens of text, as a replacement for old.
func standIn(text string, old ...Token) []Token {
	tokens := made(text)
	if from, to, ok := sourceRange(old); ok {
		for i := range tokens {
			tokens[i].Pos, tokens[i].span = from, int32(to-from)
		}
	}
	return tokens
}

// splice replaces tokens[from:to] by the tokens of text.
func splice(tokens []Token, from, to int, text string) []Token {
	return slices.Replace(tokens, from, to, standIn(text, tokens[from:to]...)...)
}

// sourceRange returns the part of the source that tokens came from.
func sourceRange(tokens []Token) (from, to int, ok bool) {
	for _, t := range tokens {
		if t.Pos < 0 {
			continue
		}
		if !ok || t.Pos < from {
			from = t.Pos
		}
		to, ok = max(to, t.End()), true
	}
	return from, to, ok
}

// tokenAt is tokens[i], or EOF when i is out of range.
func tokenAt(tokens []Token, i int) Token {
	if i < 0 || i >= len(tokens) {
		return Token{}
	}
	return tokens[i]
}

// matches reports whether words begin at tokens[i].
func matches(tokens []Token, i int, words ...string) bool {
	for n, word := range words {
		if !tokenAt(tokens, i+n).Is(word) {
			return false
		}
	}
	return true
}

// partner returns the index of the parenthesis that pairs with the one at i,
// in either direction, or -1.
func partner(tokens []Token, i int) int {
	step := 1
	if tokens[i].Is(")") {
		step = -1
	}
	for depth := 0; i >= 0 && i < len(tokens); i += step {
		if tokens[i].Is("(") {
			depth++
		} else if tokens[i].Is(")") {
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return -1
}
