package rowcache

import (
	"encoding/binary"

	"github.com/percodb/percodb/kv"
)

// record is one version of one row, at the start of the slice:
//
//	flags:1 older:4 len(key):4 len(value):2 commit:8 key value [start:8] [sharedAt:8 exclusiveAt:8]
//
// Numbers are little-endian. A record never changes once written.
type record []byte

const (
	headerSize = 19
	// maxValueSize is the longest value cached. Longer ones are read from the source.
	maxValueSize = 16 << 10
)

const (
	flagDeleted = 1 << iota
	flagLocked  // The source has a lock on the row.
	flagLarge   // Only the source has the value.
	flagStart
	flagStamps
)

// link is the offset of the version before a record's, or one of these.
type link uint32

const (
	olderUnknown link = 1<<32 - 1 - iota
	olderAbsent       // At the page's floor, the row did not exist.
)

// version is a record, decoded.
type version struct {
	kv.Write
	stamps        kv.Stamps
	older         link
	locked, large bool
}

// newest returns the last time at which anything happened to the row.
func (v *version) newest() kv.Timestamp {
	return max(v.Commit, v.stamps[kv.SharedAt], v.stamps[kv.ExclusiveAt])
}

// vacant reports whether a reader after v.newest can do without the record.
func (v *version) vacant() bool { return !v.Live() && !v.locked }

func (v *version) setWrite(w kv.Write) {
	if v.Write, v.large = w, len(w.Value) > maxValueSize; v.large {
		v.Value = nil
	}
}

func (v *version) flags() (flags byte) {
	stamped := v.stamps[kv.SharedAt]|v.stamps[kv.ExclusiveAt] != 0
	for bit, set := range [...]bool{v.Deleted, v.locked, v.large, v.Start != 0, stamped} {
		if set {
			flags |= 1 << bit
		}
	}
	return flags
}

// maxRecordSize bounds the size of a version's record.
func maxRecordSize(key []byte, v *version) int { return headerSize + len(key) + len(v.Value) + 24 }

func appendRecord(dst, key []byte, v *version) []byte {
	le, flags := binary.LittleEndian, v.flags()
	dst = le.AppendUint32(le.AppendUint32(append(dst, flags), uint32(v.older)), uint32(len(key)))
	dst = le.AppendUint64(le.AppendUint16(dst, uint16(len(v.Value))), uint64(v.Commit))
	dst = append(append(dst, key...), v.Value...)
	if flags&flagStart != 0 {
		dst = le.AppendUint64(dst, uint64(v.Start))
	}
	if flags&flagStamps != 0 {
		dst = le.AppendUint64(le.AppendUint64(dst, uint64(v.stamps[kv.SharedAt])), uint64(v.stamps[kv.ExclusiveAt]))
	}
	return dst
}

func (r record) older() link          { return link(binary.LittleEndian.Uint32(r[1:])) }
func (r record) commit() kv.Timestamp { return kv.Timestamp(binary.LittleEndian.Uint64(r[11:])) }
func (r record) keyEnd() int          { return headerSize + int(binary.LittleEndian.Uint32(r[5:])) }
func (r record) valueEnd() int        { return r.keyEnd() + int(binary.LittleEndian.Uint16(r[9:])) }
func (r record) key() []byte          { return r[headerSize:r.keyEnd():r.keyEnd()] }

func (r record) size() int {
	size := r.valueEnd()
	if r[0]&flagStart != 0 {
		size += 8
	}
	if r[0]&flagStamps != 0 {
		size += 16
	}
	return size
}

func (r record) readWrite(w *kv.Write) {
	end := r.valueEnd()
	w.Commit, w.Start, w.Deleted, w.Value = r.commit(), 0, r[0]&flagDeleted != 0, r[r.keyEnd():end:end]
	if r[0]&flagStart != 0 {
		w.Start = kv.Timestamp(binary.LittleEndian.Uint64(r[end:]))
	}
}

func (r record) stamps() (s kv.Stamps) {
	if r[0]&flagStamps != 0 {
		tail := r[r.size()-16:]
		s[kv.SharedAt] = kv.Timestamp(binary.LittleEndian.Uint64(tail))
		s[kv.ExclusiveAt] = kv.Timestamp(binary.LittleEndian.Uint64(tail[8:]))
	}
	return s
}

func (r record) decode() version {
	v := version{stamps: r.stamps(), older: r.older(), locked: r[0]&flagLocked != 0, large: r[0]&flagLarge != 0}
	r.readWrite(&v.Write)
	return v
}

// readAt finds the newest write at or before a time, starting from a row's newest record in data.
// It returns false if only the source knows.
func (r record) readAt(data []byte, at kv.Timestamp, w *kv.Write) bool {
	if r[0]&flagLocked != 0 {
		return false
	}
	for r.commit() > at {
		older := r.older()
		if older >= olderAbsent {
			*w = kv.Write{}
			return older == olderAbsent
		}
		r = data[older:]
	}
	r.readWrite(w)
	return r[0]&flagLarge == 0
}
