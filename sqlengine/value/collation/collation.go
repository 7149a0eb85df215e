// Package collation orders text as MySQL's collations do.
//
// Text is UTF-8 whatever its character set. For any two strings, Compare
// agrees with the byte order of their keys, and no key is a prefix of another.
// Keys are stored in indexes, so their format is fixed.
package collation

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
)

// Default is the collation of a new database and of a new connection.
const Default = sql.Collation_utf8mb4_0900_ai_ci

// Collation is immutable and safe to share.
type Collation struct {
	// PadSpace means that the shorter string compares as if padded with spaces.
	PadSpace bool

	// Fold holds, for each ASCII character, the first that equals it.
	Fold [utf8.RuneSelf]byte

	levels []weigher // Empty when the order is that of the bytes.
	alphabet
	// ascii holds the one-byte code of each ASCII character that has one.
	ascii [utf8.RuneSelf]byte
}

var collations [1 << 9]atomic.Pointer[Collation]

// Of returns the collation with the given id, building it on first use.
func Of(id sql.CollationID) *Collation {
	if c := collations[id].Load(); c != nil {
		return c
	}
	c := &Collation{PadSpace: id.PadAttribute() == "PAD SPACE", levels: levelsOf(id)}
	if !c.Bytewise() {
		c.buildAlphabet()
	}
	for r := range rune(utf8.RuneSelf) {
		for !c.sameWeights(rune(c.Fold[r]), r) {
			c.Fold[r]++
		}
	}
	collations[id].Store(c)
	return c
}

// Bytewise reports whether characters are equal only to themselves.
func (c *Collation) Bytewise() bool { return len(c.levels) == 0 }

// Compare returns -1, 0 or 1 as a sorts before, with or after b.
func (c *Collation) Compare(a, b string) int {
	if c.Bytewise() && !c.PadSpace {
		return strings.Compare(a, b)
	}
	if a == b {
		return 0
	}
	for i := 0; i < len(a) && i < len(b) && a[i]|b[i] < utf8.RuneSelf; i++ {
		if a[i] == b[i] {
			continue
		}
		x, y := c.ascii[a[i]], c.ascii[b[i]]
		if c.Bytewise() && a[i] > ' ' && b[i] > ' ' {
			x, y = a[i], b[i]
		}
		if x == 0 || y == 0 {
			break
		}
		if x != y {
			return cmp.Compare(x, y)
		}
	}
	var left, right [128]byte
	return bytes.Compare(c.AppendKey(left[:0], a), c.AppendKey(right[:0], b))
}

// EqualRunes reports whether two characters match each other, as LIKE asks.
func (c *Collation) EqualRunes(a, b rune) bool {
	if uint32(a|b) < utf8.RuneSelf {
		return c.Fold[a] == c.Fold[b]
	}
	return c.sameWeights(a, b)
}

func (c *Collation) sameWeights(a, b rune) bool {
	if a == b || c.Bytewise() {
		return a == b
	}
	for level := range c.levels {
		var x, y [maxExpansion]uint32
		if !slices.Equal(c.weigh(x[:0], level, a), c.weigh(y[:0], level, b)) {
			return false
		}
	}
	return true
}

// maxExpansion is the most weights that one character has.
const maxExpansion = 18

// weigh calls the weigher by its concrete type, so that dst stays on the stack.
func (c *Collation) weigh(dst []uint32, level int, r rune) []uint32 {
	if t, ok := c.levels[level].(*table); ok {
		return t.weigh(dst, r)
	}
	return c.levels[level].(ranks).weigh(dst, r)
}
