package fulltext

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// Search is the argument of AGAINST, read for columns of one type.
type Search struct {
	// Terms are its distinct words. Before Rank, the caller sets their Rows.
	Terms []*Term
	typ   sql.Type
	root  clause
}

// Term is a word, or the beginning of words.
type Term struct {
	// Key is value.AppendKey of the word, or value.AppendPrefixKey of a prefix.
	Key    string
	Prefix bool
	// Rows is the number of its entries in the index.
	Rows int

	// count is how often the text being ranked has it, and counted whether it
	// has been added to the rank.
	count   int
	counted bool
	// first is the least word that a prefix has matched, the one that counts.
	first string
}

// clause is a term, a phrase or a group, with the operator before it.
type clause struct {
	operator byte
	// terms has one entry, or the indexed words of a phrase.
	terms []*Term
	// phrase has the keys of a phrase's words, from the first that is indexed.
	phrase []string
	group  []clause
}

// maxNesting bounds parentheses, as in InnoDB.
const maxNesting = 32

// Parse reads a search. Outside boolean mode only quotation marks are special.
func Parse(text string, typ sql.Type, boolean bool) (*Search, error) {
	p := parser{Search: &Search{typ: typ}, rest: text, boolean: boolean, known: map[Term]*Term{}}
	group, err := p.group(0)
	p.root.group = group
	return p.Search, err
}

type parser struct {
	*Search
	rest    string
	boolean bool
	known   map[Term]*Term
}

func syntaxError(unexpected string) error {
	return sqlerr.Parse.WithMessage("syntax error, unexpected " + unexpected)
}

func (p *parser) group(depth int) (group []clause, err error) {
	var operator byte
	for p.rest != "" {
		r, size := utf8.DecodeRuneInString(p.rest)
		next := clause{operator: operator}
		if inWord(r) {
			next.terms = p.word()
		} else if p.rest = p.rest[size:]; r == '"' && strings.Contains(p.rest, `"`) {
			next.terms, next.phrase = p.phrase()
		} else if !p.boolean || !strings.ContainsRune("+-<>()~@", r) {
			continue
		} else {
			switch {
			case r == '~' || r == '@':
				return nil, sqlerr.Unsupported("the full-text operator " + string(r))
			case r == '(' && depth == maxNesting:
				return nil, sqlerr.StackOverrun.New("the full-text search nests too deeply")
			case r == '(':
				if next.group, err = p.group(depth + 1); err != nil {
					return nil, err
				}
			case operator != 0 || r == ')' && depth == 0:
				return nil, syntaxError("'" + string(r) + "'")
			case r == ')':
				return group, nil
			default:
				operator = byte(r)
				continue
			}
		}
		if operator = 0; next.terms != nil || next.group != nil {
			group = append(group, next)
		}
	}
	if operator != 0 || depth > 0 {
		return nil, syntaxError("$end")
	}
	return group, nil
}

func (s *Search) key(word string) string { return string(value.AppendKey(nil, s.typ, word)) }

func (p *parser) term(key string, prefix bool) *Term {
	term := Term{Key: key, Prefix: prefix}
	if p.known[term] == nil {
		p.known[term], p.Terms = &term, append(p.Terms, &term)
	}
	return p.known[term]
}

func (p *parser) word() []*Term {
	rest := strings.TrimLeftFunc(p.rest, inWord)
	word := p.rest[:len(p.rest)-len(rest)]
	switch p.rest = rest; {
	case p.boolean && strings.HasPrefix(rest, "*"):
		return []*Term{p.term(string(value.AppendPrefixKey(nil, p.typ, word)), true)}
	case indexed(word):
		return []*Term{p.term(p.key(word), false)}
	}
	return nil
}

func (p *parser) phrase() (terms []*Term, keys []string) {
	var text string
	text, p.rest, _ = strings.Cut(p.rest, `"`)
	for word := range tokens(text) {
		if indexed(word) {
			terms = append(terms, p.term(p.key(word), false))
		}
		if terms != nil {
			keys = append(keys, p.key(word))
		}
	}
	return terms, keys
}

// Needed returns terms of which every matching text has at least one.
func (s *Search) Needed() []*Term { return s.root.needed() }

func (c *clause) needed() []*Term {
	if c.terms != nil {
		return []*Term{slices.MinFunc(c.terms, func(a, b *Term) int { return a.Rows - b.Rows })}
	}
	var optional, rarest []*Term
	required := false
	for _, member := range c.group {
		switch terms := member.needed(); {
		case member.operator == '+' && (!required || rowsOf(terms) < rowsOf(rarest)):
			rarest, required = terms, true
		case member.operator != '-':
			optional = append(optional, terms...)
		}
	}
	if required {
		return rarest
	}
	return optional
}

func rowsOf(terms []*Term) (rows int) {
	for _, term := range terms {
		rows += term.Rows
	}
	return rows
}

// Rank returns the relevance of a row with these texts, in a table of so many
// rows. It is zero if they do not match, and otherwise the sum, over the words
// found, of their frequency times the square of their rarity.
func (s *Search) Rank(texts []string, rows int) float32 {
	for _, term := range s.Terms {
		term.count, term.counted, term.first = 0, false, ""
	}
	var key []byte
	for _, text := range texts {
		for word := range Words(text) {
			key = value.AppendKey(key[:0], s.typ, word)
			for _, term := range s.Terms {
				term.see(key)
			}
		}
	}
	var found []*Term
	matches, bias := s.match(&s.root, texts, &found)
	if !matches {
		return 0
	}
	rank := bias
	for _, term := range found {
		if !term.counted {
			rarity := math.Log10(float64(rows) / float64(max(term.Rows, 1)))
			if rows == term.Rows {
				rarity = math.Log10(1.0001)
			}
			rank, term.counted = rank+float32(float64(term.count)*rarity*rarity), true
		}
	}
	return rank
}

func (t *Term) see(key []byte) {
	switch {
	case !t.Prefix:
		if string(key) == t.Key {
			t.count++
		}
	case len(key) < len(t.Key) || string(key[:len(t.Key)]) != t.Key:
	case t.count == 0 || string(key) < t.first:
		t.first, t.count = string(key), 1
	case string(key) == t.first:
		t.count++
	}
}

// match reports whether the texts match a clause, and adds the terms by which.
// The bias is what > and < add to the rank.
func (s *Search) match(c *clause, texts []string, found *[]*Term) (matches bool, bias float32) {
	if c.terms != nil {
		matches = !slices.ContainsFunc(c.terms, func(t *Term) bool { return t.count == 0 }) &&
			(len(c.phrase) < 2 || slices.ContainsFunc(texts, func(text string) bool { return s.hasPhrase(text, c.phrase) }))
		if matches {
			*found = append(*found, c.terms...)
		}
		return matches, 0
	}
	before := len(*found)
	for i := range c.group {
		member := &c.group[i]
		has, inner := s.match(member, texts, found)
		if has && member.operator == '-' || !has && member.operator == '+' {
			*found = (*found)[:before]
			return false, 0
		}
		if has {
			matches, bias = true, max(-1, min(1, bias+inner+map[byte]float32{'>': 1, '<': -1}[member.operator]))
		}
	}
	return matches, bias
}

func (s *Search) hasPhrase(text string, phrase []string) bool {
	var last []string
	for word := range tokens(text) {
		if last = append(last, s.key(word)); len(last) > len(phrase) {
			last = last[1:]
		}
		if slices.Equal(last, phrase) {
			return true
		}
	}
	return false
}
