package kv

import (
	"encoding/binary"
	"errors"
)

// Stores share these encodings of column values. Numbers are big-endian.
//
//	write   flags [start:8] value
//	lock    flags start:8 node:8 expires:8 minCommit:8 len(primary):4 primary value

const (
	flagDeleted = 1 << iota
	flagStart
	flagFirm
)

const lockHeaderSize = 1 + 4*8 + 4

// ErrCorrupt means that the store holds bytes that no version of this package wrote.
var ErrCorrupt = errors.New("the store is corrupt")

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

// AppendWrite encodes all of w but its commit timestamp.
func AppendWrite(dst []byte, w *Write) []byte {
	dst = append(dst, flagIf(w.Deleted, flagDeleted)|flagIf(w.Start != 0, flagStart))
	if w.Start != 0 {
		dst = binary.BigEndian.AppendUint64(dst, uint64(w.Start))
	}
	return append(dst, w.Value...)
}

// DecodeWrite reverses AppendWrite. The value aliases src.
func DecodeWrite(src []byte, commit Timestamp) (Write, error) {
	if len(src) == 0 || src[0]&flagStart != 0 && len(src) < 9 {
		return Write{}, ErrCorrupt
	}
	w := Write{Commit: commit, Deleted: src[0]&flagDeleted != 0, Value: src[1:]}
	if src[0]&flagStart != 0 {
		w.Start, w.Value = Timestamp(binary.BigEndian.Uint64(src[1:])), src[9:]
	}
	return w, nil
}

// AppendLock encodes l.
func AppendLock(dst []byte, l *Lock) []byte {
	dst = append(dst, flagIf(l.Deleted, flagDeleted)|flagIf(l.Firm, flagFirm))
	for _, n := range [...]uint64{uint64(l.Start), l.Node, uint64(l.Expires), uint64(l.MinCommit)} {
		dst = binary.BigEndian.AppendUint64(dst, n)
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(l.Primary)))
	return append(append(dst, l.Primary...), l.Value...)
}

// DecodeLock reverses AppendLock. The primary and the value alias src.
func DecodeLock(src []byte) (*Lock, error) {
	if len(src) < lockHeaderSize {
		return nil, ErrCorrupt
	}
	rest, n := src[lockHeaderSize:], int(binary.BigEndian.Uint32(src[lockHeaderSize-4:]))
	if n < 0 || n > len(rest) {
		return nil, ErrCorrupt
	}
	return &Lock{
		Deleted:   src[0]&flagDeleted != 0,
		Firm:      src[0]&flagFirm != 0,
		Start:     Timestamp(binary.BigEndian.Uint64(src[1:])),
		Node:      binary.BigEndian.Uint64(src[9:]),
		Expires:   Timestamp(binary.BigEndian.Uint64(src[17:])),
		MinCommit: Timestamp(binary.BigEndian.Uint64(src[25:])),
		Primary:   rest[:n:n],
		Value:     rest[n:],
	}, nil
}

// EncodeNumber encodes a stamp, or a record that holds one number.
func EncodeNumber[N ~uint64](n N) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

// DecodeNumber reverses EncodeNumber. A missing value is zero.
func DecodeNumber[N ~uint64](src []byte) (N, error) {
	switch len(src) {
	case 0:
		return 0, nil
	case 8:
		return N(binary.BigEndian.Uint64(src)), nil
	}
	return 0, ErrCorrupt
}
