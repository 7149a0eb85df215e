package packet

import (
	"bytes"
	"encoding/binary"
)

// The first bytes of a length-encoded integer that does not fit in one.
const (
	maxShortLength = 250
	twoBytes       = 0xfc
	threeBytes     = 0xfd
	eightBytes     = 0xfe
)

// AppendUint appends the low size bytes of n.
func AppendUint(dst []byte, n uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, n)[:len(dst)+size]
}

// AppendLength appends a length-encoded integer.
func AppendLength(dst []byte, n uint64) []byte {
	switch {
	case n <= maxShortLength:
		return append(dst, byte(n))
	case n < 1<<16:
		return AppendUint(append(dst, twoBytes), n, 2)
	case n < 1<<24:
		return AppendUint(append(dst, threeBytes), n, 3)
	}
	return AppendUint(append(dst, eightBytes), n, 8)
}

// AppendString appends s after its length.
func AppendString[S string | []byte](dst []byte, s S) []byte {
	return append(AppendLength(dst, uint64(len(s))), s...)
}

// AppendTerminated appends s and a zero byte.
func AppendTerminated[S string | []byte](dst []byte, s S) []byte {
	return append(append(dst, s...), 0)
}

// EndString completes a string that was appended in place, after one spare byte at the given offset.
func EndString(buffer []byte, at int) []byte {
	size := len(buffer) - at - 1
	if size <= maxShortLength {
		buffer[at] = byte(size)
		return buffer
	}
	var space [9]byte
	length := AppendLength(space[:0], uint64(size))
	buffer = append(buffer, length[1:]...)
	copy(buffer[at+len(length):], buffer[at+1:])
	copy(buffer[at:], length)
	return buffer
}

// Fields reads the fields of a payload in order. Past its end they are all zero, and Malformed is true.
type Fields struct {
	rest      []byte
	malformed bool
}

// NewFields starts at the first byte of a payload.
func NewFields(payload []byte) Fields { return Fields{rest: payload} }

// Malformed reports whether any field ran past the end of the payload.
func (f *Fields) Malformed() bool { return f.malformed }

// Empty reports whether the payload has been read to its end.
func (f *Fields) Empty() bool { return len(f.rest) == 0 }

// Bytes reads n bytes.
func (f *Fields) Bytes(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.malformed = nil, true
		return nil
	}
	field := f.rest[:n:n]
	f.rest = f.rest[n:]
	return field
}

// Rest reads to the end of the payload.
func (f *Fields) Rest() []byte { return f.Bytes(uint64(len(f.rest))) }

// Uint reads an integer of size bytes.
func (f *Fields) Uint(size int) uint64 {
	var n uint64
	for i, b := range f.Bytes(uint64(size)) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// Length reads a length-encoded integer.
func (f *Fields) Length() uint64 {
	switch first := f.Uint(1); first {
	case twoBytes:
		return f.Uint(2)
	case threeBytes:
		return f.Uint(3)
	case eightBytes:
		return f.Uint(8)
	default:
		return first
	}
}

// Counted reads a string that follows its length.
func (f *Fields) Counted() []byte { return f.Bytes(f.Length()) }

// Terminated reads a string that ends at a zero byte, or at the end of the payload.
func (f *Fields) Terminated() (field []byte) {
	field, f.rest, _ = bytes.Cut(f.rest, []byte{0})
	return field
}
