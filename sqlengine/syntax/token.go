// Package syntax reads SQL text as MySQL does. The Lexer and Cursor serve
// statements that are recognised or parsed by hand; Parse gives vitess's tree
// for the rest.
//
// vitess never sees a user's text. It sees tokens that this package has read,
// bounded in depth, rewritten where its grammar has gaps, and printed in a form
// that its own lexer cannot misread.
package syntax

import "strings"

// Mode holds the parts of sql_mode that change how text is read.
type Mode struct{ AnsiQuotes, PipesAsConcat, NoBackslashEscapes bool }

// TokenKind classifies a token.
type TokenKind uint8

// The kinds of token.
const (
	EOF  TokenKind = iota
	Word           // A keyword or a bare name.
	// QuotedName is a name that cannot be a keyword: it is in quotes, or it
	// directly follows a qualifier's dot.
	QuotedName
	String    // 'a', "a" or N'a'
	Integer   // 12
	Decimal   // 1.2
	Float     // 1e2
	Hex       // 0x1F or x'1F'
	Bit       // 0b1 or b'1'
	Param     // ?
	UserVar   // @a or @'a'; also the host of an account
	SystemVar // @@a or @@scope.a
	Symbol
	Invalid // An unterminated quote or comment, or a malformed literal.
)

// Token is a piece of the source text.
type Token struct {
	Kind TokenKind
	// span is the length of the source that a rewritten token stands for. It is
	// zero in a token that is the source.
	span int32
	Text string
	Pos  int
}

// End is the offset in the source just past the token.
func (t Token) End() int {
	if t.span > 0 {
		return t.Pos + int(t.span)
	}
	return t.Pos + len(t.Text)
}

// Is reports whether the token is the given keyword, in any case, or symbol.
func (t Token) Is(keywordOrSymbol string) bool {
	if len(t.Text) != len(keywordOrSymbol) {
		return false
	}
	if t.Kind == Word {
		return strings.EqualFold(t.Text, keywordOrSymbol)
	}
	return t.Kind == Symbol && t.Text == keywordOrSymbol
}

// IsAny reports whether the token Is one of words.
func (t Token) IsAny(words ...string) bool {
	for _, word := range words {
		if t.Is(word) {
			return true
		}
	}
	return false
}

// IsName reports whether the token may stand as an identifier.
func (t Token) IsName() bool {
	return t.Kind == QuotedName || t.Kind == Word && !Reserved(t.Text)
}

// Value is what a string, name or variable denotes: no quotes, escapes or
// leading @. For other tokens it is the text.
func (t Token) Value(mode Mode) string {
	switch t.Kind {
	case String:
		text := t.Text
		if !isQuote(text[0]) {
			text = text[1:]
		}
		return unquote(text, !mode.NoBackslashEscapes)
	case QuotedName:
		return unquote(t.Text, false)
	case UserVar:
		text := t.Text[1:]
		return unquote(text, text != "" && mode.escapesIn(text[0]))
	case SystemVar:
		return strings.ReplaceAll(t.Text[2:], "`", "")
	}
	return t.Text
}

func isQuote(b byte) bool { return b == '\'' || b == '"' || b == '`' }

func (m Mode) quotesName(quote byte) bool { return quote == '`' || quote == '"' && m.AnsiQuotes }

func (m Mode) escapesIn(quote byte) bool { return !m.NoBackslashEscapes && !m.quotesName(quote) }

// unquote returns a slice of text unless it holds an escape.
func unquote(text string, escapes bool) string {
	if len(text) < 2 || !isQuote(text[0]) {
		return text
	}
	quote, body := text[0], text[1:len(text)-1]
	if strings.IndexByte(body, quote) < 0 && (!escapes || strings.IndexByte(body, '\\') < 0) {
		return body
	}
	var out strings.Builder
	out.Grow(len(body))
	for i := 0; i < len(body); i++ {
		b := body[i]
		switch {
		case b == quote:
			i++
		case b == '\\' && escapes:
			i++
			b = body[i]
			if b == '%' || b == '_' {
				out.WriteByte('\\') // Kept for LIKE.
			} else if at := strings.IndexByte("0bnrtZ", b); at >= 0 {
				b = "\x00\b\n\r\t\x1a"[at]
			}
		}
		out.WriteByte(b)
	}
	return out.String()
}

// Quote makes an identifier of any name.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

var stringEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\0`, "\n", `\n`, "\r", `\r`)

// QuoteString makes a string literal of any text, to be read with backslash
// escapes on.
func QuoteString(text string) string { return "'" + stringEscaper.Replace(text) + "'" }
