package function

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/operator"
	"github.com/percodb/percodb/sqlengine/value"
)

var choices = family{
	"if":        built(3, 3, operator.SearchedCase),
	"ifnull":    built(2, 2, operator.Coalesce),
	"coalesce":  built(1, many, operator.Coalesce),
	"nullif":    built(2, 2, operator.NullIf),
	"isnull":    built(1, 1, operator.IsNull),
	"greatest":  built(2, many, operator.Extreme("greatest", 1)),
	"least":     built(2, many, operator.Extreme("least", -1)),
	"any_value": built(1, 1, operator.Coalesce),
	"name_const": built(2, 2, func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		return operator.Coalesce(ctx, args[1:])
	}),
	"elt": define("it?*t?", derived(allTogether), func(c *call) any {
		if n := c.int(0); n >= 1 && c.has(n) && !c.args[n].null {
			return c.text(n)
		}
		return nil
	}),
}

var sameWidth = derived(timesFirst(1))

// Positions and lengths count characters, or bytes in a binary string.
var texts = family{
	"length, octet_length":          define("b", integer, func(c *call) any { return len(c.text(0)) }),
	"bit_length":                    define("b", integer, func(c *call) any { return 8 * len(c.text(0)) }),
	"char_length, character_length": define("t", integer, func(c *call) any { return c.count(c.text(0)) }),
	"concat":                        define("t*t", derived(allTogether), func(c *call) any { return c.join("", c.args) }),
	"concat_ws": define("tt?*t?", derived(func(c *call) int {
		return min(allTogether(c)+timesFirst(len(c.exprs))(c), eval.Unbounded)
	}), func(c *call) any { return c.join(c.text(0), c.args[1:]) }),
	"left":                   define("ti", sameWidth, func(c *call) any { return c.prefix(c.text(0), c.int(1)) }),
	"right":                  define("ti", sameWidth, func(c *call) any { return c.skip(c.text(0), c.count(c.text(0))-c.int(1)) }),
	"substring, substr, mid": define("ti|i", sameWidth, substring),
	"substring_index":        define("tci", sameWidth, substringIndex),
	"insert":                 define("tiic", derived(allTogether), insert),
	"replace":                define("tcc", derived(unbounded), replace),
	"lpad":                   define("tic", derived(counted(1)), pad(true)),
	"rpad":                   define("tic", derived(counted(1)), pad(false)),
	"repeat":                 define("ti", derived(unbounded), func(c *call) any { return c.repeat(c.text(0), c.int(1)) }),
	"space":                  define("i", plain(counted(0)), func(c *call) any { return c.repeat(" ", c.int(0)) }),
	"ltrim":                  define("t", sameWidth, func(c *call) any { return strings.TrimLeft(c.text(0), " ") }),
	"rtrim":                  define("t", sameWidth, func(c *call) any { return strings.TrimRight(c.text(0), " ") }),
	"lower, lcase":           define("t", sameWidth, recase(strings.ToLower, encodings.Encoder.Lowercase)),
	"upper, ucase":           define("t", sameWidth, recase(strings.ToUpper, encodings.Encoder.Uppercase)),
	"reverse":                define("t", sameWidth, reverse),
	"quote":                  define("t?", derived(unbounded), quote),
	"make_set":               define("ut?*t?", derived(func(c *call) int { return allTogether(c) + len(c.exprs) }), makeSet),
	"export_set":             define("utt|ti", derived(unbounded), exportSet),
}

// counted is the width that argument i gives, if it is fixed.
func counted(i int) width {
	return func(c *call) int {
		if n, known := eval.FixedInt(c.ctx, c.exprs[i]); known {
			return int(min(n, eval.Unbounded))
		}
		return eval.Unbounded
	}
}

func (c *call) count(s string) int {
	if c.binary() {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

func (c *call) prefix(s string, n int) string {
	if n = max(n, 0); c.binary() {
		return s[:min(n, len(s))]
	}
	return value.Prefix(s, n)
}

func (c *call) skip(s string, n int) string { return s[len(c.prefix(s, n)):] }

// join joins those of parts that are not NULL.
func (c *call) join(separator string, parts []argument) any {
	length := 0
	for i := range parts {
		length += len(parts[i].text) + len(separator)
	}
	if !c.room(length - len(separator)) {
		return nil
	}
	var joined strings.Builder
	joined.Grow(length)
	gap := ""
	for i := range parts {
		if !parts[i].null {
			joined.WriteString(gap)
			joined.WriteString(parts[i].text)
			gap = separator
		}
	}
	return joined.String()
}

func (c *call) repeat(s string, n int) any {
	if s == "" || n <= 0 {
		return ""
	}
	if !c.room(min(n, eval.Unbounded) * len(s)) {
		return nil
	}
	return strings.Repeat(s, n)
}

func substring(c *call) any {
	s, position := c.text(0), c.int(1)
	if position < 0 {
		position += c.count(s) + 1
	}
	if position <= 0 {
		return ""
	}
	return c.prefix(c.skip(s, position-1), c.intOr(2, len(s)))
}

func substringIndex(c *call) any {
	s, delimiter, n := c.text(0), c.text(1), c.int(2)
	if delimiter == "" || n == 0 {
		return ""
	}
	parts := strings.Count(s, delimiter) + 1
	if n >= parts || -n >= parts {
		return s
	}
	rest := s
	for range (n + parts) % parts {
		_, rest, _ = strings.Cut(rest, delimiter)
	}
	if n < 0 {
		return rest
	}
	return s[:len(s)-len(rest)-len(delimiter)]
}

func insert(c *call) any {
	s, position, length := c.text(0), c.int(1), c.int(2)
	if position < 1 || position > c.count(s) {
		return s
	}
	if length < 0 {
		length = len(s)
	}
	return c.prefix(s, position-1) + c.text(3) + c.skip(s, position-1+length)
}

func replace(c *call) any {
	s, from, to := c.text(0), c.text(1), c.text(2)
	if from == "" {
		return s
	}
	if !c.room(len(s) + strings.Count(s, from)*(len(to)-len(from))) {
		return nil
	}
	return strings.ReplaceAll(s, from, to)
}

func pad(left bool) body {
	return func(c *call) any {
		s, length, filler := c.text(0), c.int(1), c.text(2)
		missing := length - c.count(s)
		switch {
		case length < 0:
			return nil
		case missing <= 0:
			return c.prefix(s, length)
		case filler == "":
			return s
		}
		padding, ok := c.repeat(filler, missing/c.count(filler)).(string)
		if !ok {
			return nil
		}
		if padding += c.prefix(filler, missing%c.count(filler)); left {
			return padding + s
		}
		return s + padding
	}
}

// Trim builds TRIM of what is to be removed from s, at either end or both.
func Trim(ctx *sql.Context, leading, trailing bool, s, removed sql.Expression) (sql.Expression, error) {
	return define("tc", sameWidth, func(c *call) any {
		s, removed := c.text(0), c.text(1)
		for found := leading && removed != ""; found; {
			s, found = strings.CutPrefix(s, removed)
		}
		for found := trailing && removed != ""; found; {
			s, found = strings.CutSuffix(s, removed)
		}
		return s
	}).apply(ctx, "trim", fmt.Sprintf("trim(%%s,%%s,%t,%t)", leading, trailing), s, removed)
}

func recase(ascii func(string) string, other func(encodings.Encoder, string) string) body {
	return func(c *call) any {
		switch s := c.text(0); {
		case c.binary():
			return s
		case value.IsASCII(s):
			return ascii(s)
		default:
			return other(c.charset().Encoder(), s)
		}
	}
}

func reverse(c *call) any {
	if c.binary() {
		data := []byte(c.text(0))
		slices.Reverse(data)
		return data
	}
	runes := []rune(c.text(0))
	slices.Reverse(runes)
	return string(runes)
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\x1a", `\Z`)

func quote(c *call) any {
	if c.args[0].null {
		return "NULL"
	}
	return "'" + quoteEscapes.Replace(c.text(0)) + "'"
}

func makeSet(c *call) any {
	members := c.args[1:]
	for i := range members {
		if uint64(c.args[0].n)>>i&1 == 0 {
			members[i] = argument{null: true}
		}
	}
	return c.join(",", members)
}

func exportSet(c *call) any {
	separator, n := ",", c.intOr(4, 64)
	if c.has(3) {
		separator = c.text(3)
	}
	if n < 0 || n > 64 {
		n = 64
	}
	parts := make([]argument, n)
	for i := range parts {
		parts[i] = c.args[2-c.args[0].n>>i&1]
	}
	return c.join(separator, parts)
}
