package compare

import (
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/collation"
)

// The wildcards of a pattern, and the lack of an escape, which are no characters.
const (
	anyRun rune = -1 - iota
	anyOne
	noEscape
)

// Pattern is a compiled pattern of LIKE.
type Pattern struct {
	runes     []rune
	collation *collation.Collation
	binary    bool
}

// NewPattern compiles a pattern. An empty escape means none.
func NewPattern(text, escape string, id sql.CollationID) (*Pattern, error) {
	p := &Pattern{collation: collation.Of(id), binary: id == sql.Collation_binary}
	escapeRune := noEscape
	if escape != "" {
		var size int
		if escapeRune, size = p.next(escape); size < len(escape) {
			return nil, sqlerr.WrongArguments.New("ESCAPE")
		}
	}
	for text != "" {
		r, size := p.next(text)
		switch text = text[size:]; {
		case r == escapeRune && text != "":
			r, size = p.next(text)
			text = text[size:]
		case r == '%':
			r = anyRun
		case r == '_':
			r = anyOne
		}
		p.runes = append(p.runes, r)
	}
	return p, nil
}

func (p *Pattern) next(s string) (rune, int) {
	if s[0] < utf8.RuneSelf || p.binary {
		return rune(s[0]), 1
	}
	return utf8.DecodeRuneInString(s)
}

// Match reports whether all of s matches. On a mismatch it lets only the latest
// % take more, so it takes at most len(s) * len(pattern) steps; between those
// passes it heeds the end of the statement.
func (p *Pattern) Match(ctx *sql.Context, s string) (bool, error) {
	const stepsPerCheck = 1 << 20
	at, i, resumeAt, resumeI := 0, 0, 0, -1
	for steps := 1; at < len(s); steps++ {
		if steps%stepsPerCheck == 0 {
			if err := eval.Interrupted(ctx); err != nil {
				return false, err
			}
		}
		r, size := p.next(s[at:])
		switch more := i < len(p.runes); {
		case more && p.runes[i] == anyRun:
			if i++; i == len(p.runes) {
				return true, nil
			}
			resumeAt, resumeI = at, i
		case more && (p.runes[i] == r || p.runes[i] == anyOne || p.collation.EqualRunes(p.runes[i], r)):
			at, i = at+size, i+1
		case resumeI < 0:
			return false, nil
		default:
			_, size = p.next(s[resumeAt:])
			resumeAt = p.candidate(s, resumeAt+size, p.runes[resumeI])
			at, i = resumeAt, resumeI
		}
	}
	for i < len(p.runes) && p.runes[i] == anyRun {
		i++
	}
	return i == len(p.runes), nil
}

// candidate skips, from at, the ASCII characters of s that cannot match wanted.
func (p *Pattern) candidate(s string, at int, wanted rune) int {
	if wanted < 0 || wanted >= utf8.RuneSelf {
		return at
	}
	fold := &p.collation.Fold
	for at < len(s) && s[at] < utf8.RuneSelf && fold[s[at]] != fold[wanted] {
		at++
	}
	return at
}

// Like builds args[0] LIKE args[1], with args[2] as the escape if there is one.
var Like = eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	derivation, err := eval.DeriveOrder(ctx, "like", args[:2]...)
	if err != nil {
		return nil, err
	}
	escape := `\`
	if eval.HasMode(ctx, session.NoBackslashEscapes) {
		escape = ""
	}
	escapes := func(*sql.Context, sql.Row) (string, bool, error) { return escape, true, nil }
	if len(args) > 2 {
		if !eval.TraitsOf(ctx, args[2]).Constant() {
			return nil, sqlerr.WrongArguments.New("ESCAPE")
		}
		if eval.ClassOf(ctx, args[2]) != value.Null {
			escapes = eval.Strings(ctx, args[2])
		}
	}
	id := derivation.Collation
	patterns := eval.Once(ctx, args[1], eval.Map2(texts(ctx, args[1], id), escapes,
		func(_ *sql.Context, text, escape string) (*Pattern, bool, error) {
			p, err := NewPattern(text, escape, id)
			return p, err == nil, err
		}))
	return eval.NewPredicate(eval.Map2(texts(ctx, args[0], id), patterns,
		func(ctx *sql.Context, s string, p *Pattern) (bool, bool, error) {
			matches, err := p.Match(ctx, s)
			return matches, err == nil, err
		})), nil
})
