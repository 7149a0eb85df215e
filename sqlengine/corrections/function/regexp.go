package function

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
	"github.com/dlclark/regexp2/syntax"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// MySQL's dialect is ICU's. Go's regexp lacks its look-around, back-references
// and Unicode classes; regexp2 has them, and needs only the respelling below.
var regexps = family{
	"regexp_like": matcher("tt|s", 2, integer, func(c *call, re *regexp2.Regexp) any {
		matches, err := re.MatchString(c.text(0))
		c.matched(err)
		return matches
	}).predicate(),
	"regexp_instr": matcher("tt|iiis", 5, integer, func(c *call, re *regexp2.Regexp) any {
		wantsEnd := c.intOr(4, 0)
		if wantsEnd != 0 && wantsEnd != 1 {
			return c.fail(sqlerr.WrongArguments.New("regexp_instr: return_option must be 1 or 0."))
		}
		_, offset, m := c.occurrence(re, 2)
		if m == nil {
			return 0
		}
		return offset + m.Index + wantsEnd*m.Length + 1
	}),
	"regexp_substr": matcher("tt|iis", 4, sameWidth, func(c *call, re *regexp2.Regexp) any {
		if _, _, m := c.occurrence(re, 2); m != nil {
			return m.String()
		}
		return nil
	}),
	"regexp_replace": matcher("ttc|iis", 5, derived(unbounded), replaceMatches),
}

// Limits of one match, as backtracking can take exponential time.
const (
	matchTimeout     = time.Second
	maxPatternLength = 1 << 16
	maxPatternDepth  = 200
)

// matcher defines a function of a text and a pattern, with flags as argument
// flagsAt. It keeps the pattern that it compiled last.
func matcher(letters string, flagsAt int, typeOf result, evaluate func(*call, *regexp2.Regexp) any) definition {
	return prepare(letters, func(c *call) (sql.Type, body) {
		c.err = requireOneKind(c)
		var re *regexp2.Regexp
		var pattern, flags string
		return typeOf(c), func(c *call) any {
			newFlags := ""
			if c.has(flagsAt) {
				newFlags = c.text(flagsAt)
			}
			if re == nil || pattern != c.text(1) || flags != newFlags {
				pattern, flags = strings.Clone(c.text(1)), strings.Clone(newFlags)
				if re, c.err = c.compile(pattern, flags); c.err != nil {
					return nil
				}
			}
			return evaluate(c, re)
		}
	})
}

// requireOneKind refuses to match text with bytes.
func requireOneKind(c *call) error {
	a, b := eval.TraitsOf(c.ctx, c.exprs[0]), eval.TraitsOf(c.ctx, c.exprs[1])
	if c.class(0).IsString() && c.class(1).IsString() && (c.class(0) == value.Binary) != (c.class(1) == value.Binary) {
		return sqlerr.CharsetMismatch.New(a.Collation, b.Collation, c.name)
	}
	return nil
}

func (c *call) compile(pattern, flags string) (*regexp2.Regexp, error) {
	var options regexp2.RegexOptions
	if strings.HasSuffix(c.derivation.Collation.Name(), "_ci") {
		options = regexp2.IgnoreCase
	}
	for _, flag := range flags {
		switch flag {
		case 'c':
			options &^= regexp2.IgnoreCase
		case 'i':
			options |= regexp2.IgnoreCase
		case 'm':
			options |= regexp2.Multiline
		case 'n':
			options |= regexp2.Singleline
		case 'u':
		default:
			return nil, sqlerr.WrongArguments.New(c.name)
		}
	}
	respelled, err := respell(pattern)
	if err != nil {
		return nil, err
	}
	re, err := regexp2.Compile(respelled, options)
	if err != nil {
		return nil, patternError(err)
	}
	re.MatchTimeout = matchTimeout
	return re, nil
}

func patternError(err error) error {
	wrong, _ := errors.AsType[*syntax.Error](err)
	switch wrong.Code {
	case syntax.ErrMissingParen, syntax.ErrUnexpectedParen:
		return sqlerr.RegexpParenthesis.New()
	case syntax.ErrUnterminatedBracket:
		return sqlerr.RegexpBracket.New()
	case syntax.ErrInvalidRepeatSize:
		return sqlerr.RegexpInterval.New()
	case syntax.ErrMissingRepeatArgument:
		return sqlerr.RegexpSyntax.New()
	}
	return sqlerr.Unsupported("the regular expression: " + eval.Excerpt(err.Error()))
}

var posixClasses = map[string]string{
	"alpha": `\p{L}\p{Nl}`, "digit": `\p{Nd}`, "alnum": `\p{L}\p{Nl}\p{Nd}`, "upper": `\p{Lu}`, "lower": `\p{Ll}`,
	"space": `\s`, "blank": `\t\p{Zs}`, "punct": `\p{P}`, "cntrl": `\p{Cc}`, "xdigit": `\p{Nd}a-fA-F`, "word": `\w`,
	"graph": `\p{L}\p{M}\p{N}\p{P}\p{S}`, "print": `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`,
}

// respell writes ICU's POSIX classes and quoting as regexp2 does, and refuses
// what regexp2 would take to mean something else.
func respell(pattern string) (string, error) {
	if pattern == "" || len(pattern) > maxPatternLength {
		return "", sqlerr.RegexpArgument.New()
	}
	var out strings.Builder
	depth, setStart := 0, -1 // The length of out where the open set's members begin.
	for rest := pattern; rest != ""; {
		inSet, size, text := setStart >= 0, 1, rest[:1]
		switch name, _, closed := strings.Cut(strings.TrimPrefix(rest[:min(len(rest), 12)], "[:"), ":]"); {
		case rest[0] == '\\' && len(rest) > 1:
			if size, text = respellEscape(rest, inSet); text == "" && size == 0 {
				return "", sqlerr.Unsupported(rest[:2] + " in a regular expression")
			}
		case strings.HasPrefix(rest, "[:") && closed:
			if size, text = len(name)+len("[::]"), posixClasses[name]; text == "" {
				return "", sqlerr.RegexpArgument.New()
			} else if !inSet {
				text = "[" + text + "]"
			}
		case inSet && (rest[0] == '[' || strings.HasPrefix(rest, "&&") || strings.HasPrefix(rest, "--")):
			return "", sqlerr.Unsupported("operations on sets in a regular expression")
		case inSet && rest[0] == ']' && out.Len() > setStart:
			setStart = -1
		case inSet:
		case rest[0] == '[':
			setStart = out.Len() + 1 + int(eval.Bit(strings.HasPrefix(rest, "[^")))
		case rest[0] == '(':
			if depth++; depth > maxPatternDepth {
				return "", sqlerr.RegexpArgument.New()
			}
		case rest[0] == ')':
			depth--
		}
		out.WriteString(text)
		rest = rest[size:]
	}
	return out.String(), nil
}

// respellEscape returns the length and the new text of the escape that begins
// rest, or nothing if there is no such text.
func respellEscape(rest string, inSet bool) (size int, text string) {
	switch letter := rest[1]; {
	case letter == 'Q':
		quoted, after, _ := strings.Cut(rest[2:], `\E`)
		return len(rest) - len(after), regexp2.Escape(quoted)
	case letter == 'h' && inSet:
		return 2, posixClasses["blank"]
	case letter == 'h':
		return 2, "[" + posixClasses["blank"] + "]"
	case letter == 'R' && !inSet:
		return 2, `(?>\r\n|[\n-\r\u0085\u2028\u2029])`
	case strings.IndexByte("HNRUVXv", letter) >= 0:
		return 0, ""
	case strings.IndexByte("AbBcdDeafGknpPrsStuwWxzZ0123456789", letter) >= 0:
		return 2, rest[:2]
	case letter < utf8.RuneSelf:
		return 2, fmt.Sprintf(`\x%02x`, letter)
	}
	return 1, "" // Any other character stands for itself.
}

func (c *call) matched(err error) {
	if err != nil {
		c.err = sqlerr.RegexpTimeout.New()
	}
}

// occurrence finds the match that a position and a count, arguments at and
// at+1, choose. It is within runes, which begin offset characters into the text.
func (c *call) occurrence(re *regexp2.Regexp, at int) (runes []rune, offset int, m *regexp2.Match) {
	runes, offset = []rune(c.text(0)), c.intOr(at, 1)-1
	if offset < 0 || offset > len(runes) || offset == len(runes) && offset > 0 && c.name == "regexp_instr" {
		c.err = sqlerr.RegexpIndex.New()
		return nil, 0, nil
	}
	m, err := re.FindRunesMatch(runes[offset:])
	for n := c.intOr(at+1, 1); n > 1 && m != nil && c.err == nil; n-- {
		m, err = c.nextMatch(re, m), nil
	}
	c.matched(err)
	return runes, offset, m
}

func (c *call) nextMatch(re *regexp2.Regexp, m *regexp2.Match) *regexp2.Match {
	if c.err = eval.Interrupted(c.ctx); c.err != nil {
		return nil
	}
	m, err := re.FindNextMatch(m)
	c.matched(err)
	return m
}

func replaceMatches(c *call, re *regexp2.Regexp) any {
	runes, offset, m := c.occurrence(re, 3)
	var replaced []byte
	done := 0
	for ; m != nil && c.err == nil && len(runes) > 0; m = c.nextMatch(re, m) {
		replaced = c.appendReplacement(append(replaced, string(runes[done:offset+m.Index])...), m)
		if done = offset + m.Index + m.Length; replaced == nil && c.err != nil || !c.room(len(replaced)) {
			return nil
		}
		if c.intOr(4, 0) != 0 {
			break
		}
	}
	return string(replaced) + string(runes[done:])
}

// appendReplacement expands $n and ${name} in the third argument, where a
// backslash quotes. It stops once the text is too long.
func (c *call) appendReplacement(dst []byte, m *regexp2.Match) []byte {
	limit := eval.MaxLength(c.ctx)
	for rest := c.text(2); rest != "" && len(dst) <= limit; {
		if rest[0] != '$' {
			rest = strings.TrimPrefix(rest, `\`)
			dst, rest = append(dst, rest[:min(1, len(rest))]...), rest[min(1, len(rest)):]
			continue
		}
		var group *regexp2.Group
		if name, after, closed := strings.Cut(rest, "}"); closed && strings.HasPrefix(name, "${") {
			group, rest = m.GroupByName(name[2:]), after
		} else {
			rest = rest[1:]
			for n := 0; rest != "" && rest[0]-'0' <= 9 && n*10+int(rest[0]-'0') < m.GroupCount(); rest = rest[1:] {
				n = n*10 + int(rest[0]-'0')
				group = m.GroupByNumber(n)
			}
		}
		if group == nil {
			c.err = sqlerr.RegexpIndex.New()
			return nil
		}
		dst = append(dst, group.String()...)
	}
	return dst
}
