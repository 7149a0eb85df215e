package collation

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"
)

// A key is the string's primary weights, each in an order-preserving code, and
// a terminator; then likewise its weights at any further levels.
//
//	anchor                   the weight of a printable ASCII character: one byte
//	gap  weight              any other weight below the last anchor: 1+2 bytes (1+4 for ranks)
//	page offset              a weight a little above the last anchor: two bytes
//	0xFF weight              the rest
//
// Under NO PAD the terminator is 0x00. Under PAD SPACE trailing spaces are
// dropped and the terminator stands for endless spaces: it is the space's own
// code, and an inner space takes the code below or above it, as the next other
// character sorts below or above a space.
type alphabet struct {
	anchors []uint32 // Ascending.
	codes   []byte   // Of each anchor. codes[i]-1 leads the gap below anchor i.
	pages   byte     // The first page's lead.
	space   uint32
	// padCode is the space's code under PAD SPACE.
	padCode byte
	wide    bool
}

const overflowLead = 0xFF

func (c *Collation) buildAlphabet() {
	_, c.wide = c.levels[0].(ranks)
	single := func(r rune) (uint32, bool) {
		if w := c.weigh(nil, 0, r); len(w) == 1 {
			return w[0], true
		}
		return 0, false
	}
	c.space, _ = single(' ')
	for r := ' '; r <= '~'; r++ {
		if w, ok := single(r); ok {
			c.anchors = append(c.anchors, w)
		}
	}
	slices.Sort(c.anchors)
	c.anchors = slices.Compact(c.anchors)
	next := byte(1)
	for _, w := range c.anchors {
		c.codes = append(c.codes, next+1)
		if c.PadSpace && w == c.space {
			c.padCode, next = next+2, next+2
		}
		next += 2
	}
	c.pages = next
	for r := range rune(utf8.RuneSelf) {
		w, ok := single(r)
		if i, found := slices.BinarySearch(c.anchors, w); ok && found && (!c.PadSpace || w != c.space) {
			c.ascii[r] = c.codes[i]
		}
	}
}

// AppendKey appends the key of s.
func (c *Collation) AppendKey(dst []byte, s string) []byte {
	switch {
	case c.Bytewise() && c.PadSpace:
		return appendPaddedBytes(dst, s)
	case c.Bytewise():
		return append(AppendEscaped(dst, s), 0)
	}
	dst = c.appendPrimary(dst, s)
	for level := 1; level < len(c.levels); level++ {
		dst = c.appendLevel(dst, level, s)
	}
	return dst
}

func (c *Collation) appendPrimary(dst []byte, s string) []byte {
	dst = slices.Grow(dst, len(s)+1)
	// Most text is all ASCII with one byte of weight each, which needs no state.
	i, plain, ascii := 0, dst[len(dst):][:len(s)], &c.ascii
	for ; i < len(s) && s[i] < utf8.RuneSelf && ascii[s[i]] != 0; i++ {
		plain[i] = ascii[s[i]]
	}
	dst = dst[:len(dst)+i]
	spaces := 0 // Held back until the next other weight is known.
	for i < len(s) {
		if b := s[i]; b < utf8.RuneSelf && spaces == 0 && c.ascii[b] != 0 {
			dst = append(dst, c.ascii[b])
			i++
			continue
		}
		if s[i] == ' ' && c.PadSpace {
			spaces++
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		i += size
		var weights [maxExpansion]uint32
		for _, w := range c.weigh(weights[:0], 0, r) {
			if c.PadSpace && w == c.space {
				spaces++
				continue
			}
			dst, spaces = appendSpaces(dst, spaces, c.padCode, w > c.space), 0
			dst = c.appendWeight(dst, w)
		}
	}
	return append(dst, c.padCode)
}

func appendSpaces(dst []byte, n int, padCode byte, above bool) []byte {
	code := padCode - 1
	if above {
		code = padCode + 1
	}
	for range n {
		dst = append(dst, code)
	}
	return dst
}

func (a *alphabet) appendWeight(dst []byte, w uint32) []byte {
	i, found := slices.BinarySearch(a.anchors, w)
	if found {
		return append(dst, a.codes[i])
	}
	if i < len(a.anchors) {
		dst = append(dst, a.codes[i]-1)
	} else if beyond := w - a.anchors[i-1]; beyond>>8 < uint32(overflowLead-a.pages) {
		return append(dst, a.pages+byte(beyond>>8), byte(beyond))
	} else {
		dst = append(dst, overflowLead)
	}
	if a.wide {
		return binary.BigEndian.AppendUint32(dst, w)
	}
	return binary.BigEndian.AppendUint16(dst, uint16(w))
}

func (c *Collation) appendLevel(dst []byte, level int, s string) []byte {
	for _, r := range s {
		var weights [maxExpansion]uint32
		for _, w := range c.weigh(weights[:0], level, r) {
			if w < overflowLead {
				dst = append(dst, byte(w))
			} else {
				dst = append(dst, overflowLead, byte(w>>8), byte(w))
			}
		}
	}
	return append(dst, 0)
}

// AppendEscaped appends s in a form that keeps its order and has no zero byte.
func AppendEscaped(dst []byte, s string) []byte {
	start := 0
	for i := range len(s) {
		if s[i] <= 1 {
			dst = append(append(dst, s[start:i]...), 1, s[i]+1)
			start = i + 1
		}
	}
	return append(dst, s[start:]...)
}

// appendPaddedBytes moves the bytes above a space up by two, to make room for
// the three codes of a space.
func appendPaddedBytes(dst []byte, s string) []byte {
	const padCode = ' ' + 1
	s = strings.TrimRight(s, " ")
	spaces := 0
	for i := range len(s) {
		b := s[i]
		if b == ' ' {
			spaces++
			continue
		}
		dst, spaces = appendSpaces(dst, spaces, padCode, b > ' '), 0
		switch {
		case b < ' ':
			dst = append(dst, b)
		case b < overflowLead-2:
			dst = append(dst, b+2)
		default:
			dst = append(dst, overflowLead, b)
		}
	}
	return append(dst, padCode)
}

// AppendPrefixKey appends bytes that begin the key of every string matching
// LIKE 'prefix%'.
func (c *Collation) AppendPrefixKey(dst []byte, prefix string) []byte {
	switch {
	case c.Bytewise() && !c.PadSpace:
		return AppendEscaped(dst, prefix)
	case c.Bytewise():
		dst = appendPaddedBytes(dst, prefix)
	default:
		dst = c.appendPrimary(dst, prefix)
	}
	return dst[:len(dst)-1]
}
