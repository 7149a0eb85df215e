package syntax

import "strings"

// newestVersion is the highest N for which /*!N ... */ is read as code.
const newestVersion = 80499

// Lexer splits text into tokens without allocating. A copy continues from the
// same place.
type Lexer struct {
	text string
	pos  int
	// nameEnd is where the last name ended, so that the dot of t.5x is not taken
	// for the start of a number. memberAt is just past such a dot.
	nameEnd, memberAt int
	mode              Mode
	inVersionComment  bool
}

// NewLexer starts at the beginning of text.
func NewLexer(text string, mode Mode) Lexer {
	return Lexer{text: text, mode: mode, nameEnd: -1, memberAt: -1}
}

type class uint8

const (
	space class = 1 << iota
	letter
	digit
	hexDigit
	bitDigit
	variableOnly
)

var classes = func() (table [256]class) {
	mark := func(c class, members string) {
		for i := range len(members) {
			table[members[i]] |= c
		}
	}
	mark(space, " \t\n\r\f\v")
	mark(letter, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$")
	mark(digit, "0123456789")
	mark(hexDigit, "0123456789abcdefABCDEF")
	mark(bitDigit, "01")
	mark(variableOnly, ".")
	for b := 0x80; b < len(table); b++ {
		table[b] = letter
	}
	return table
}()

// at returns the byte at i, or zero past the end.
func (l *Lexer) at(i int) byte {
	if i < len(l.text) {
		return l.text[i]
	}
	return 0
}

// skip returns the end of the run of class c that starts at i.
func (l *Lexer) skip(i int, c class) int {
	text := l.text
	for i < len(text) && classes[text[i]]&c != 0 {
		i++
	}
	return i
}

func (l *Lexer) emit(kind TokenKind, start, end int) Token {
	l.pos = end
	return Token{Kind: kind, Text: l.text[start:end], Pos: start}
}

func (l *Lexer) name(kind TokenKind, start, end int) Token {
	l.nameEnd = end
	return l.emit(kind, start, end)
}

// Next returns the next token, and EOF for ever after the last.
func (l *Lexer) Next() Token {
	for {
		start := l.skip(l.pos, space)
		if start == len(l.text) {
			if l.inVersionComment {
				l.inVersionComment = false
				return l.emit(Invalid, start, start)
			}
			return l.emit(EOF, start, start)
		}
		b := l.text[start]
		switch c := classes[b]; {
		case c&(letter|digit) != 0 && start == l.memberAt:
			return l.name(QuotedName, start, l.skip(start, letter|digit))
		case c&letter != 0:
			end := l.skip(start+1, letter|digit)
			if end == start+1 && l.at(end) == '\'' {
				return l.prefixed(start)
			}
			return l.name(Word, start, end)
		case c&digit != 0:
			return l.number(start)
		}
		switch b {
		case ',', '(', ')', '=', '+', ';':
			return l.emit(Symbol, start, start+1)
		case '\'', '"', '`':
			if l.mode.quotesName(b) {
				token := l.quoted(QuotedName, start, start)
				l.nameEnd = l.pos
				return token
			}
			return l.quoted(String, start, start)
		case '#', '-', '/', '*':
			end := l.comment(start)
			if end < 0 {
				return l.emit(Invalid, start, len(l.text))
			}
			if end > start {
				l.pos = end
				continue
			}
		}
		return l.punctuation(start)
	}
}

// comment returns the end of the comment, or version comment's bracket, at
// start. That is start itself if there is none, and -1 if it is never closed.
func (l *Lexer) comment(start int) int {
	b, next := l.text[start], l.at(start+1)
	switch {
	case b == '#', b == '-' && next == '-' && l.at(start+2) <= ' ':
		if n := strings.IndexByte(l.text[start:], '\n'); n >= 0 {
			return start + n + 1
		}
		return len(l.text)
	case b == '*' && next == '/' && l.inVersionComment:
		l.inVersionComment = false
		return start + 2
	case b == '/' && next == '*':
		if l.at(start+2) == '!' {
			if end, runs := l.version(start + 3); runs {
				l.inVersionComment = true
				return end
			}
		}
		if n := strings.Index(l.text[start+2:], "*/"); n >= 0 {
			return start + n + 4
		}
		return -1
	}
	return start
}

// version reads the five or six digits that may open a version comment.
func (l *Lexer) version(start int) (end int, runs bool) {
	digits := l.skip(start, digit) - start
	if digits < 5 {
		return start, true
	}
	end = start + 5
	if digits == 6 {
		end++
	}
	version := 0
	for _, d := range l.text[start:end] {
		version = version*10 + int(d-'0')
	}
	return end, version <= newestVersion
}

// quoted reads a token that runs from start through the quote opened at open.
func (l *Lexer) quoted(kind TokenKind, start, open int) Token {
	text, quote := l.text, l.text[open]
	escapes := l.mode.escapesIn(quote)
	for i := open + 1; ; {
		n := strings.IndexByte(text[i:], quote)
		if n < 0 {
			return l.emit(Invalid, start, len(text))
		}
		backslashes := 0
		for escapes && backslashes < n && text[i+n-1-backslashes] == '\\' {
			backslashes++
		}
		i += n + 1
		if backslashes%2 == 1 {
			continue
		}
		if l.at(i) != quote {
			return l.emit(kind, start, i)
		}
		i++
	}
}

// prefixed reads a one-letter word that a quote follows.
func (l *Lexer) prefixed(start int) Token {
	kind, digits := Hex, hexDigit
	switch l.text[start] | 0x20 {
	case 'n':
		return l.quoted(String, start, start+1)
	case 'b':
		kind, digits = Bit, bitDigit
	case 'x':
	default:
		return l.name(Word, start, start+1)
	}
	end := l.skip(start+2, digits)
	if l.at(end) != '\'' || kind == Hex && (end-start)%2 == 1 {
		return l.emit(Invalid, start, len(l.text))
	}
	return l.emit(kind, start, end+1)
}

// number reads a numeric literal, or a name that begins with a digit.
func (l *Lexer) number(start int) Token {
	kind, end := Integer, l.skip(start, digit)
	if l.at(end) == '.' {
		kind, end = Decimal, l.skip(end+1, digit)
	}
	if classes[l.at(end)]&letter == 0 {
		return l.emit(kind, start, end)
	}
	if l.text[end]|0x20 == 'e' {
		exponent := end + 1
		if sign := l.at(exponent); sign == '+' || sign == '-' {
			exponent++
		}
		if last := l.skip(exponent, digit); last > exponent {
			return l.emit(Float, start, last)
		}
	}
	if kind == Decimal {
		return l.emit(kind, start, end)
	}
	end = l.skip(end, letter|digit)
	if end > start+2 && l.text[start] == '0' {
		if l.text[start+1] == 'x' && l.skip(start+2, hexDigit) == end {
			return l.emit(Hex, start, end)
		}
		if l.text[start+1] == 'b' && l.skip(start+2, bitDigit) == end {
			return l.emit(Bit, start, end)
		}
	}
	return l.name(Word, start, end)
}

var longSymbols = [...]string{"<=>", "<=", ">=", "<>", "!=", "<<", ">>", "&&", "||", ":=", "->>", "->"}

func (l *Lexer) punctuation(start int) Token {
	switch l.text[start] {
	case '?':
		return l.emit(Param, start, start+1)
	case '@':
		return l.variable(start)
	case '.':
		if start != l.nameEnd && classes[l.at(start+1)]&digit != 0 {
			return l.number(start)
		}
		l.memberAt = start + 1
	case '<', '>', '!', '&', '|', ':', '-':
		for _, symbol := range longSymbols {
			if strings.HasPrefix(l.text[start:], symbol) {
				return l.emit(Symbol, start, start+len(symbol))
			}
		}
	case '*', '/', '%', '^', '~', '{', '}':
	default:
		return l.emit(Invalid, start, start+1)
	}
	return l.emit(Symbol, start, start+1)
}

func (l *Lexer) variable(start int) Token {
	if isQuote(l.at(start + 1)) {
		return l.quoted(UserVar, start, start+1)
	}
	if l.at(start+1) != '@' {
		return l.emit(UserVar, start, l.skip(start+1, letter|digit|variableOnly))
	}
	end := l.skip(start+2, letter|digit|variableOnly)
	if l.at(end) == '`' && (end == start+2 || l.text[end-1] == '.') {
		return l.quoted(SystemVar, start, end)
	}
	return l.emit(SystemVar, start, end)
}
