package txn

import (
	"bytes"
	"encoding/binary"
	"unsafe"
)

// Rows from reservedStart on are this package's own:
//
//	ff ff 'd' len(lo):uvarint lo hi   a dropped range, waiting for GC
//	ff ff 's' id:8                    never stored: the lock that a large transaction holds until it ends
//
// It also keeps these records:
//
//	horizon          the time before which GC may have removed history
//	collected        the horizon of the last whole pass of GC
//	import           present while the store is being filled from a copy
//	sequence/<key>   a value above all that the sequence has issued
const (
	reservedStart = "\xff\xff"
	droppedPrefix = reservedStart + "d"
	droppedEnd    = reservedStart + "e"
	endLockPrefix = reservedStart + "s"
	reservedEnd   = reservedStart + "\xff"

	horizonRecord   = "horizon"
	collectedRecord = "collected"
	importRecord    = "import"
	sequencePrefix  = "sequence/"
)

func droppedKey(dropped span) string {
	key := binary.AppendUvarint([]byte(droppedPrefix), uint64(len(dropped.lo)))
	return string(append(append(key, dropped.lo...), dropped.hi...))
}

// droppedSpan reverses droppedKey. It returns false for any other key.
func droppedSpan(key []byte) (span, bool) {
	encoded, ok := bytes.CutPrefix(key, asBytes(droppedPrefix))
	size, n := binary.Uvarint(encoded)
	if !ok || n <= 0 || size > uint64(len(encoded)-n) {
		return span{}, false
	}
	return span{encoded[n:][:size], encoded[n:][size:]}, true
}

func isReserved(key []byte) bool { return len(key) >= 2 && key[0] == 0xff && key[1] == 0xff }

// clampEnd keeps the end of a caller's range, where nil means none, out of the reserved rows.
func clampEnd(hi []byte) []byte {
	if hi == nil || isReserved(hi) {
		return asBytes(reservedStart)
	}
	return hi
}

func before(a, b []byte) bool { return bytes.Compare(a, b) < 0 }

// asBytes views a string as bytes, which nobody may modify.
func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// asString views bytes as a string, for as long as they stay unchanged.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
