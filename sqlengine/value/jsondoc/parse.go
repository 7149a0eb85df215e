package jsondoc

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// SyntaxError says where and why text is not JSON, in the words of MySQL's errors.
type SyntaxError struct {
	Reason   string
	Position int
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%q at position %d", e.Reason, e.Position) }

// Parse reads a document. Its error is a *SyntaxError, unless the document is
// too deep. Unlike encoding/json it keeps 64-bit integers, refuses broken
// UTF-8 and gives the reasons and positions that clients are shown.
func Parse(text string) (any, error) {
	p := parser{text: text}
	if p.skipSpace(); p.at == len(text) {
		return nil, p.fail("The document is empty.")
	}
	node, err := p.node(0)
	if p.skipSpace(); err == nil && p.at < len(text) {
		return nil, p.fail("The document root must not be followed by other values.")
	}
	return node, err
}

type parser struct {
	text string
	at   int
}

func (p *parser) fail(reason string) error { return &SyntaxError{reason, p.at} }

func (p *parser) skipSpace() {
	for p.accept(" ") || p.accept("\n") || p.accept("\t") || p.accept("\r") {
	}
}

func (p *parser) accept(token string) bool {
	found := strings.HasPrefix(p.text[p.at:], token)
	if found {
		p.at += len(token)
	}
	return found
}

// next accepts a token after any white space.
func (p *parser) next(token string) bool {
	p.skipSpace()
	return p.accept(token)
}

func (p *parser) node(depth int) (any, error) {
	switch {
	case p.next(`"`):
		return p.string()
	case p.accept("{"):
		return p.object(depth + 1)
	case p.accept("["):
		return p.array(depth + 1)
	case p.accept("null"):
		return nil, nil
	case p.accept("true"):
		return true, nil
	case p.accept("false"):
		return false, nil
	}
	return p.number()
}

func (p *parser) array(depth int) (any, error) {
	if depth > MaxDepth {
		return nil, errTooDeep()
	}
	array := []any{}
	for !p.next("]") {
		if len(array) > 0 && !p.accept(",") {
			return nil, p.fail("Missing a comma or ']' after an array element.")
		}
		element, err := p.node(depth)
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	return array, nil
}

func (p *parser) object(depth int) (any, error) {
	if depth > MaxDepth {
		return nil, errTooDeep()
	}
	object := map[string]any{}
	for !p.next("}") {
		if len(object) > 0 && !p.accept(",") {
			return nil, p.fail("Missing a comma or '}' after an object member.")
		}
		if !p.next(`"`) {
			return nil, p.fail("Missing a name for object member.")
		}
		key, err := p.string()
		if err != nil {
			return nil, err
		}
		if !p.next(":") {
			return nil, p.fail("Missing a colon after a name of object member.")
		}
		if object[key], err = p.node(depth); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func (p *parser) digits() bool {
	start := p.at
	for p.at < len(p.text) && p.text[p.at]-'0' <= 9 {
		p.at++
	}
	return p.at > start
}

func (p *parser) number() (any, error) {
	start := p.at
	p.accept("-")
	if !p.accept("0") && !p.digits() {
		return nil, p.fail("Invalid value.")
	}
	whole := p.at
	if p.accept(".") && !p.digits() {
		return nil, p.fail("Miss fraction part in number.")
	}
	if p.accept("e") || p.accept("E") {
		if !p.accept("-") {
			p.accept("+")
		}
		if !p.digits() {
			return nil, p.fail("Miss exponent in number.")
		}
	}
	text := p.text[start:p.at]
	if p.at == whole {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && n <= math.MaxUint32 {
			return n, nil
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return n, nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, &SyntaxError{"Number too big to be stored in double.", start}
	}
	return f, nil
}

// string reads from after the opening quote.
func (p *parser) string() (string, error) {
	var unescaped []byte
	for start := p.at; p.at < len(p.text); {
		switch r, size := utf8.DecodeRuneInString(p.text[p.at:]); {
		case r == '"':
			p.at++
			if unescaped == nil {
				return p.text[start : p.at-1], nil
			}
			return string(append(unescaped, p.text[start:p.at-1]...)), nil
		case r == '\\':
			unescaped = append(unescaped, p.text[start:p.at]...)
			r, err := p.escape()
			if err != nil {
				return "", err
			}
			unescaped, start = utf8.AppendRune(unescaped, r), p.at
		case r < ' ' || r == utf8.RuneError && size == 1:
			return "", p.fail("Invalid encoding in string.")
		default:
			p.at += size
		}
	}
	return "", p.fail("Missing a closing quotation mark in string.")
}

func (p *parser) escape() (rune, error) {
	start := p.at
	if p.accept(`\u`) {
		r, ok := p.hex()
		if !ok {
			return 0, &SyntaxError{`Incorrect hex digit after \u escape in string.`, start}
		}
		if !utf16.IsSurrogate(r) {
			return r, nil
		}
		if p.accept(`\u`) {
			if low, ok := p.hex(); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
				return utf16.DecodeRune(r, low), nil
			}
		}
		return 0, &SyntaxError{"The surrogate pair in string is invalid.", start}
	}
	if p.accept(`\/`) {
		return '/', nil
	}
	if p.at+1 < len(p.text) {
		if i := strings.IndexByte(escapes, p.text[p.at+1]); i >= 0 {
			p.at += 2
			return rune(escapable[i]), nil
		}
	}
	return 0, p.fail("Invalid escape character in string.")
}

func (p *parser) hex() (rune, bool) {
	if p.at+4 > len(p.text) {
		return 0, false
	}
	n, err := strconv.ParseUint(p.text[p.at:p.at+4], 16, 16)
	p.at += 4
	return rune(n), err == nil
}
