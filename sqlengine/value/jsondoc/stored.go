package jsondoc

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// A stored node is a tag and a varint: a number, or the length of what
// follows, in bytes or in elements. An object's members are in key order, so
// that equal documents have equal bytes.
const (
	nullTag = iota
	boolTag
	intTag
	uintTag
	floatTag
	decimalTag
	stringTag
	dateTag
	datetimeTag
	timeTag
	opaqueTag
	arrayTag
	objectTag
)

// AppendStored appends the stored form of node.
func AppendStored(dst []byte, node any) ([]byte, error) {
	w := writer{out: dst}
	if w.node(node, 0); w.tooDeep {
		return dst, errTooDeep()
	}
	return w.out, nil
}

type writer struct {
	out     []byte
	tooDeep bool
}

func (w *writer) head(tag byte, n int64) { w.out = binary.AppendVarint(append(w.out, tag), n) }

func (w *writer) bytes(tag byte, data string) {
	w.head(tag, int64(len(data)))
	w.out = append(w.out, data...)
}

func (w *writer) node(node any, depth int) {
	switch node := node.(type) {
	case nil:
		w.head(nullTag, 0)
	case bool:
		if node {
			w.head(boolTag, 1)
		} else {
			w.head(boolTag, 0)
		}
	case int64:
		w.head(intTag, node)
	case uint64:
		w.head(uintTag, int64(node))
	case float64:
		w.head(floatTag, int64(math.Float64bits(node)))
	case *apd.Decimal:
		w.bytes(decimalTag, string(scalar.AppendStoredDecimal(nil, node)))
	case string:
		w.bytes(stringTag, node)
	case Date:
		w.head(dateTag, node.UnixMicro())
	case time.Time:
		w.head(datetimeTag, node.UnixMicro())
	case types.Timespan:
		w.head(timeTag, int64(node))
	case Opaque:
		w.bytes(opaqueTag, string([]byte{node.FieldType})+node.Data)
	case []any:
		w.head(arrayTag, int64(len(node)))
		w.tooDeep = w.tooDeep || depth >= MaxDepth
		for _, child := range node {
			w.node(child, depth+1)
		}
	default:
		object := node.(map[string]any)
		w.head(objectTag, int64(len(object)))
		w.tooDeep = w.tooDeep || depth >= MaxDepth
		for _, key := range Keys(object) {
			w.bytes(stringTag, key)
			w.node(object[key], depth+1)
		}
	}
}

// Decode reverses AppendStored. Strings share memory with stored.
func Decode(stored []byte) (any, bool) {
	r := reader{rest: stored}
	node := r.node(0)
	return node, !r.corrupt && len(r.rest) == 0
}

type reader struct {
	rest    []byte
	corrupt bool
}

func (r *reader) require(sound bool) bool {
	r.corrupt = r.corrupt || !sound
	return !r.corrupt
}

func (r *reader) node(depth int) any {
	if !r.require(len(r.rest) >= 2) {
		return nil
	}
	tag := r.rest[0]
	n, size := binary.Varint(r.rest[1:])
	if !r.require(size > 0) {
		return nil
	}
	r.rest = r.rest[1+size:]
	switch tag {
	case nullTag:
		return nil
	case boolTag:
		return n != 0
	case intTag:
		return n
	case uintTag:
		return uint64(n)
	case floatTag:
		return math.Float64frombits(uint64(n))
	case dateTag:
		return Date{time.UnixMicro(n).UTC()}
	case datetimeTag:
		return time.UnixMicro(n).UTC()
	case timeTag:
		return types.Timespan(n)
	}
	if !r.require(n >= 0 && n <= int64(len(r.rest))) {
		return nil
	}
	if tag == arrayTag || tag == objectTag {
		return r.container(tag, int(n), depth+1)
	}
	data := r.rest[:n]
	r.rest = r.rest[n:]
	switch {
	case tag == stringTag:
		return encodings.BytesToString(data)
	case tag == opaqueTag && n > 0:
		return Opaque{data[0], encodings.BytesToString(data[1:])}
	}
	d, ok := scalar.DecodeDecimal(data)
	r.require(ok && tag == decimalTag)
	return d
}

func (r *reader) container(tag byte, n, depth int) any {
	if !r.require(depth <= MaxDepth) {
		return nil
	}
	if tag == arrayTag {
		array := make([]any, n)
		for i := 0; i < n && !r.corrupt; i++ {
			array[i] = r.node(depth)
		}
		return array
	}
	object := make(map[string]any, n)
	for ; n > 0 && !r.corrupt; n-- {
		key, ok := r.node(depth).(string)
		r.require(ok)
		object[key] = r.node(depth)
	}
	return object
}
