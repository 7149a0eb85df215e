package loaddata

import (
	"bufio"
	"errors"
	"io"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// MaxLineSize bounds the fields of one line, which a quote that is never closed could make endless.
const MaxLineSize = 64 << 20

const (
	none = -1 // In place of a byte: the end of the file, or a separator that the format lacks.

	// escapeLetters stand, after the escape character, for escapedBytes.
	escapeLetters = "0bnrtZ"
	escapedBytes  = "\x00\b\n\r\t\x1a"
)

// Field is one value of a line, in the file's character set.
type Field struct {
	Text string
	Null bool
}

// Reader splits a file into lines and fields.
type Reader struct {
	in                *bufio.Reader
	format            Format
	sameEnds          bool
	enclosure, escape int
	special           [256]bool // The bytes that may not stand for themselves.
	err               error

	text   []byte // The fields of the current line, end to end.
	ends   []int
	fields []Field
}

// NewReader starts at the beginning of a file.
func NewReader(in io.Reader, f Format) *Reader {
	sameEnds := f.LineEnd != "" && f.LineEnd == f.FieldEnd
	if sameEnds {
		f.LineEnd = "" // A line ends when it has enough fields.
	}
	size := 64<<10 + len(f.FieldEnd) + len(f.LineStart) + len(f.LineEnd)
	r := &Reader{in: bufio.NewReaderSize(in, size), format: f, sameEnds: sameEnds, enclosure: firstByte(f.Enclosure), escape: firstByte(f.Escape)}
	for _, separator := range []string{f.FieldEnd, f.Enclosure, f.Escape, f.LineEnd} {
		if separator != "" {
			r.special[separator[0]] = true
		}
	}
	return r
}

func firstByte(s string) int {
	if s == "" {
		return none
	}
	return int(s[0])
}

// Skip passes n lines of the given number of fields. As in MySQL, a quote does not hide a line's end here,
// and nothing is skipped if lines and fields have the same terminator.
func (r *Reader) Skip(n uint64, fields int) {
	for ; n > 0 && !r.sameEnds && !r.atEnd(); n-- {
		if r.format.LineEnd == "" {
			_, _, _ = r.Next(fields) // The next call reports any error.
		} else {
			r.skipLine()
		}
	}
}

// Next returns up to want fields of the next line, and whether the line held more. The slice is
// valid until the next call, and its strings for good. After the last line it returns io.EOF.
func (r *Reader) Next(want int) (fields []Field, extra bool, err error) {
	r.text, r.ends, r.fields = r.text[:0], r.ends[:0], r.fields[:0]
	for !r.accept(r.format.LineStart) && r.format.LineStart != "" && r.next() != none {
	}
	ended := false
	for len(r.fields) < want && !ended && !r.atEnd() {
		var null bool
		null, ended = r.readField()
		r.fields, r.ends = append(r.fields, Field{Null: null}), append(r.ends, len(r.text))
	}
	if !ended && r.format.LineEnd != "" {
		extra = r.skipLine()
	}
	if r.err != nil && (len(r.fields) == 0 || !errors.Is(r.err, io.EOF)) {
		return nil, false, r.err
	}
	line, start := string(r.text), 0
	for i, end := range r.ends {
		if !r.fields[i].Null {
			r.fields[i].Text = line[start:end]
		}
		start = end
	}
	return r.fields, extra, nil
}

// readField adds a field to text.
func (r *Reader) readField() (null, endsLine bool) {
	start, quoted, sawN := len(r.text), r.accept(r.format.Enclosure), false
	isNull := func(enclosed bool) bool {
		field := r.text[start:]
		return sawN && len(field) == 1 || !enclosed && r.enclosure != none && string(field) == "NULL"
	}
	for {
		r.copyPlain()
		if r.escape == r.enclosure || r.peek() != r.escape {
			if ends, endsLine := r.acceptEnd(!quoted); ends {
				return isNull(false), endsLine
			}
		}
		switch c := r.next(); {
		case c == none && quoted: // The quote was never closed, so it is part of the text.
			r.text = append(r.text[:start], r.format.Enclosure+string(r.text[start:])...)
			fallthrough
		case c == none:
			return isNull(false), true
		case c == r.escape && r.peek() == none:
			r.text = append(r.text, byte(c))
		case c == r.escape && (c != r.enclosure || r.peek() == c):
			c = r.next()
			sawN = sawN || c == 'N'
			r.text = append(r.text, unescape(byte(c)))
		case c == r.enclosure && quoted && !r.accept(r.format.Enclosure):
			if ends, endsLine := r.acceptEnd(true); ends || r.atEnd() {
				return isNull(true), endsLine || !ends
			}
			fallthrough
		default:
			r.text = append(r.text, byte(c))
		}
	}
}

func unescape(c byte) byte {
	for i := range len(escapeLetters) {
		if c == escapeLetters[i] {
			return escapedBytes[i]
		}
	}
	return c
}

// acceptEnd takes the end of a line or of a field, if one is allowed here and comes next.
func (r *Reader) acceptEnd(allowed bool) (ends, endsLine bool) {
	endsLine = allowed && r.accept(r.format.LineEnd)
	return endsLine || allowed && r.accept(r.format.FieldEnd), endsLine
}

// copyPlain adds the bytes up to the next special one, or as many of them as are buffered.
func (r *Reader) copyPlain() {
	buffered, _ := r.in.Peek(r.in.Buffered()) // Neither call can fail within the buffer.
	n := 0
	for n < len(buffered) && !r.special[buffered[n]] {
		n++
	}
	r.text = append(r.text, buffered[:n]...)
	_, _ = r.in.Discard(n)
	if len(r.text) > MaxLineSize {
		r.err = sqlerr.Unknown.New("A line of the file is longer than 64 MiB; check its quotes, and LINES TERMINATED BY")
	}
}

// skipLine passes the rest of a line, and reports whether that held anything.
func (r *Reader) skipLine() (extra bool) {
	for ; !r.accept(r.format.LineEnd); extra = true {
		if c := r.next(); c == none {
			return false // MySQL does not complain of a last line that has no end.
		} else if c == r.escape {
			r.next()
		}
	}
	return extra
}

// ahead returns the next n bytes, or fewer at the end of the file or after an error.
func (r *Reader) ahead(n int) []byte {
	if r.err != nil {
		if !errors.Is(r.err, io.EOF) {
			return nil
		}
		n = min(n, r.in.Buffered())
	}
	bytes, err := r.in.Peek(n)
	if err != nil {
		r.err = err
	}
	return bytes
}

func (r *Reader) peek() int {
	if next := r.ahead(1); len(next) > 0 {
		return int(next[0])
	}
	return none
}

func (r *Reader) atEnd() bool { return r.peek() == none }

func (r *Reader) next() int {
	c := r.peek()
	if c != none {
		_, _ = r.in.Discard(1)
	}
	return c
}

// accept takes a separator, unless it is empty, if it comes next.
func (r *Reader) accept(separator string) bool {
	if separator == "" || r.peek() != int(separator[0]) || len(separator) > 1 && string(r.ahead(len(separator))) != separator {
		return false
	}
	_, _ = r.in.Discard(len(separator))
	return true
}
