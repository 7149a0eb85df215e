package jsondoc

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

type legKind uint8

const (
	memberLeg   legKind = iota // .name
	cellLeg                    // [n]
	membersLeg                 // .*
	cellsLeg                   // [*]
	rangeLeg                   // [m to n]
	ellipsisLeg                // **
)

// index is a position in an array, counted from its start or back from its last.
type index struct {
	n        int
	fromLast bool
}

func (i index) in(length int) int {
	if i.fromLast {
		return length - 1 - i.n
	}
	return i.n
}

type leg struct {
	kind     legKind
	name     string
	from, to index
}

// Path selects nodes of a document.
type Path struct{ legs []leg }

// IsRoot reports whether the path is just $.
func (p Path) IsRoot() bool { return len(p.legs) == 0 }

// Plural reports whether the path has a wildcard or a range.
func (p Path) Plural() bool {
	return slices.ContainsFunc(p.legs, func(l leg) bool { return l.kind > cellLeg })
}

// EndsInCell reports whether the path's last leg is a position in an array.
func (p Path) EndsInCell() bool { return !p.IsRoot() && p.legs[len(p.legs)-1].kind == cellLeg }

// maxLegs is more than a path to the deepest node needs.
const maxLegs = 2 * MaxDepth

// ParsePath reads a path expression.
func ParsePath(text string) (Path, error) {
	p := parser{text: text}
	var legs []leg
	ok := p.next("$")
	for p.skipSpace(); ok && p.at < len(text); p.skipSpace() {
		var l leg
		switch {
		case p.accept("."):
			l, ok = p.member()
		case p.accept("["):
			l, ok = p.cell()
		default:
			l = leg{kind: ellipsisLeg}
			ok = p.accept("**") && !p.next("*") && p.at < len(text)
		}
		legs = append(legs, l)
		ok = ok && len(legs) <= maxLegs
	}
	if !ok {
		return Path{}, sqlerr.InvalidJSONPath.New(max(p.at, 1))
	}
	return Path{legs}, nil
}

func (p *parser) member() (leg, bool) {
	if p.next("*") {
		return leg{kind: membersLeg}, true
	}
	if p.accept(`"`) {
		name, err := p.string()
		return leg{name: name}, err == nil
	}
	start := p.at
	for p.at < len(p.text) && !strings.ContainsRune(".[* \t\n\r", rune(p.text[p.at])) {
		p.at++
	}
	return leg{name: p.text[start:p.at]}, isIdentifier(p.text[start:p.at])
}

func isIdentifier(name string) bool {
	for at, r := range name {
		if r != '_' && r != '$' && !unicode.IsLetter(r) && (at == 0 || !unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)) {
			return false
		}
	}
	return name != ""
}

func (p *parser) cell() (leg, bool) {
	if p.next("*") {
		return leg{kind: cellsLeg}, p.next("]")
	}
	from, ok := p.index()
	l := leg{kind: cellLeg, from: from, to: from}
	if ok && p.next("to ") {
		l.kind = rangeLeg
		l.to, ok = p.index()
		ok = ok && (l.from.fromLast != l.to.fromLast || l.from.in(0) <= l.to.in(0))
	}
	return l, ok && p.next("]")
}

func (p *parser) index() (index, bool) {
	i := index{fromLast: p.next("last")}
	if i.fromLast && !p.next("-") {
		return i, true
	}
	p.skipSpace()
	start := p.at
	p.digits()
	n, err := strconv.Atoi(p.text[start:p.at])
	i.n = n
	return i, err == nil && n <= math.MaxUint32
}

// Match is a node and, if that was asked for, where it is.
type Match struct {
	Node any
	At   *Location
}

// Location is a place in a document. Within one search, equal places have equal
// pointers. The root is nil.
type Location struct {
	parent *Location
	name   string
	cell   int // Or -1 for a member.
}

// String returns the path that selects only the place.
func (l *Location) String() string {
	switch {
	case l == nil:
		return "$"
	case l.cell >= 0:
		return l.parent.String() + "[" + strconv.Itoa(l.cell) + "]"
	case isIdentifier(l.name):
		return l.parent.String() + "." + l.name
	}
	return l.parent.String() + "." + string(AppendQuoted(nil, l.name))
}

// Find returns the nodes that the path selects, each once.
func (p Path) Find(root any) []Match {
	s := search{}
	if slices.ContainsFunc(p.legs, func(l leg) bool { return l.kind == ellipsisLeg }) {
		s.places = map[Location]*Location{}
	}
	return s.followAll([]Match{{Node: root}}, p.legs)
}

// Descend returns the nodes that the paths select and all inside them, each
// once and with its location.
func Descend(root any, paths []Path, stop func() error) ([]Match, error) {
	s := search{places: map[Location]*Location{}}
	var starts []Match
	seen := map[*Location]bool{}
	for _, p := range paths {
		for _, m := range s.followAll([]Match{{Node: root}}, p.legs) {
			if !seen[m.At] {
				starts, seen[m.At] = append(starts, m), true
			}
		}
		if err := stop(); err != nil {
			return nil, err
		}
	}
	return s.followAll(starts, []leg{{kind: ellipsisLeg}}), nil
}

// search follows legs. With places, it keeps locations and finds no node twice.
type search struct {
	places map[Location]*Location
	found  []Match
	seen   map[*Location]bool
}

func (s *search) followAll(matches []Match, legs []leg) []Match {
	for _, l := range legs {
		if s.found = nil; s.places != nil {
			s.seen = map[*Location]bool{}
		}
		for _, m := range matches {
			s.follow(m, l)
		}
		matches = s.found
	}
	return matches
}

func (s *search) add(m Match) bool {
	if s.seen[m.At] {
		return false
	}
	if s.found = append(s.found, m); s.seen != nil {
		s.seen[m.At] = true
	}
	return true
}

func (s *search) child(at Location, node any) Match {
	if s.places != nil && s.places[at] == nil {
		s.places[at] = new(at)
	}
	return Match{node, s.places[at]}
}

func (s *search) follow(m Match, l leg) {
	if l.kind == ellipsisLeg && !s.add(m) {
		return
	}
	visit := func(child Match) {
		if l.kind == ellipsisLeg {
			s.follow(child, l)
		} else {
			s.add(child)
		}
	}
	object, _ := m.Node.(map[string]any)
	array, isArray := m.Node.([]any)
	if node, ok := object[l.name]; ok && l.kind == memberLeg {
		visit(s.child(Location{m.At, l.name, -1}, node))
	}
	if l.kind == membersLeg || l.kind == ellipsisLeg {
		for _, name := range Keys(object) {
			visit(s.child(Location{m.At, name, -1}, object[name]))
		}
	}
	switch l.kind {
	case cellsLeg, ellipsisLeg:
		for i, node := range array {
			visit(s.child(Location{m.At, "", i}, node))
		}
	case cellLeg, rangeLeg:
		// What is no array counts as an array of itself.
		if !isArray && l.from.in(1) <= 0 && l.to.in(1) >= 0 {
			visit(m)
		}
		for i := max(l.from.in(len(array)), 0); i <= l.to.in(len(array)) && i < len(array); i++ {
			visit(s.child(Location{m.At, "", i}, array[i]))
		}
	}
}
