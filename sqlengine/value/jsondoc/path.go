package jsondoc

import (
	"maps"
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

// Match is a node and, if asked for, the path that selects only it.
type Match struct {
	Node any
	Path string
}

// Find returns the nodes that the path selects, each once.
func (p Path) Find(root any) []Match {
	repeats := slices.ContainsFunc(p.legs, func(l leg) bool { return l.kind == ellipsisLeg })
	return p.find(root, repeats)
}

// Descend returns the nodes that the path selects and all inside them, with their paths.
func (p Path) Descend(root any) []Match {
	return Path{append(slices.Clip(p.legs), leg{kind: ellipsisLeg})}.find(root, true)
}

func (p Path) find(root any, withPaths bool) []Match {
	matches := []Match{{root, "$"}}
	for _, l := range p.legs {
		s := search{}
		if withPaths {
			s.seen = map[string]bool{}
		}
		for _, m := range matches {
			s.follow(m, l)
		}
		matches = s.found
	}
	return matches
}

// search follows one leg. With seen, it keeps paths and finds no node twice.
type search struct {
	found []Match
	seen  map[string]bool
}

func (s *search) add(m Match) bool {
	if s.seen[m.Path] {
		return false
	}
	if s.found = append(s.found, m); s.seen != nil {
		s.seen[m.Path] = true
	}
	return true
}

func (s *search) member(parent Match, name string, node any) Match {
	if s.seen == nil {
		return Match{Node: node}
	}
	if !isIdentifier(name) {
		name = string(AppendQuoted(nil, name))
	}
	return Match{node, parent.Path + "." + name}
}

func (s *search) cell(parent Match, i int, node any) Match {
	if s.seen == nil {
		return Match{Node: node}
	}
	return Match{node, parent.Path + "[" + strconv.Itoa(i) + "]"}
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
		visit(s.member(m, l.name, node))
	}
	if l.kind == membersLeg || l.kind == ellipsisLeg {
		for _, name := range Keys(object) {
			visit(s.member(m, name, object[name]))
		}
	}
	switch l.kind {
	case cellsLeg, ellipsisLeg:
		for i, node := range array {
			visit(s.cell(m, i, node))
		}
	case cellLeg, rangeLeg:
		// What is no array counts as an array of itself.
		if !isArray && l.from.in(1) <= 0 && l.to.in(1) >= 0 {
			visit(m)
		}
		for i := max(l.from.in(len(array)), 0); i <= l.to.in(len(array)) && i < len(array); i++ {
			visit(s.cell(m, i, array[i]))
		}
	}
}

// update returns root with what change makes of the node that legs select, if any.
func update(root any, legs []leg, change func(node any) any) any {
	array, isArray := root.([]any)
	for !isArray && len(legs) > 0 && legs[0].kind == cellLeg && legs[0].from.in(1) == 0 {
		legs = legs[1:]
	}
	if len(legs) == 0 {
		return change(root)
	}
	l := legs[0]
	object, _ := root.(map[string]any)
	if node, ok := object[l.name]; ok && l.kind == memberLeg {
		object = maps.Clone(object)
		object[l.name] = update(node, legs[1:], change)
		return object
	}
	if i := l.from.in(len(array)); l.kind == cellLeg && i >= 0 && i < len(array) {
		array = slices.Clone(array)
		array[i] = update(array[i], legs[1:], change)
		return array
	}
	return root
}

// The edits take a path that is not plural, and return the new document.

// Replace puts node in the place of the one that the path selects.
func (p Path) Replace(root, node any) any {
	return update(root, p.legs, func(any) any { return node })
}

// Insert adds node where the path selects none, if its parent exists.
func (p Path) Insert(root, node any) any {
	if len(p.Find(root)) > 0 {
		return root
	}
	return p.updateParent(root, func(parent any, last leg) any {
		if last.kind == cellLeg {
			return insertCell(Wrap(parent), last.from, node)
		}
		object, ok := parent.(map[string]any)
		if !ok {
			return parent
		}
		object = maps.Clone(object)
		object[last.name] = node
		return object
	})
}

// Set replaces or inserts.
func (p Path) Set(root, node any) any {
	if len(p.Find(root)) > 0 {
		return p.Replace(root, node)
	}
	return p.Insert(root, node)
}

// Append adds node to the end of the array that the path selects, or makes one.
func (p Path) Append(root, node any) any {
	return update(root, p.legs, func(old any) any { return append(slices.Clip(Wrap(old)), node) })
}

// InsertCell adds node to an array, before the cell in which the path ends.
func (p Path) InsertCell(root, node any) any {
	return p.updateParent(root, func(parent any, last leg) any {
		if array, ok := parent.([]any); ok {
			return insertCell(array, last.from, node)
		}
		return parent
	})
}

// Remove drops the node that the path, which is not the root, selects.
func (p Path) Remove(root any) any {
	return p.updateParent(root, func(parent any, last leg) any {
		if object, ok := parent.(map[string]any); ok && last.kind == memberLeg {
			object = maps.Clone(object)
			delete(object, last.name)
			return object
		}
		array, _ := parent.([]any)
		if i := last.from.in(len(array)); last.kind == cellLeg && i >= 0 && i < len(array) {
			return slices.Delete(slices.Clone(array), i, i+1)
		}
		return parent
	})
}

func (p Path) updateParent(root any, change func(parent any, last leg) any) any {
	last := len(p.legs) - 1
	return update(root, p.legs[:last], func(parent any) any { return change(parent, p.legs[last]) })
}

func insertCell(array []any, at index, node any) []any {
	return slices.Insert(slices.Clip(array), min(max(at.in(len(array)), 0), len(array)), node)
}

// Wrap returns node if it is an array, and else an array of it.
func Wrap(node any) []any {
	if array, ok := node.([]any); ok {
		return array
	}
	return []any{node}
}
