package value

import (
	"context"
	"encoding/binary"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// maxGeometryDepth bounds collections within collections.
const maxGeometryDepth = 100

// ParseGeometry reads an SRID followed by well-known binary.
func ParseGeometry(stored []byte) (types.GeometryValue, bool) {
	if len(stored) < types.SRIDSize || !IsWellKnownBinary(stored[types.SRIDSize:]) {
		return nil, false
	}
	g, _, err := types.GeometryType{}.Convert(context.Background(), stored)
	if err != nil {
		return nil, false
	}
	return g.(types.GeometryValue), true
}

// IsWellKnownBinary reports whether wkb is exactly one geometry. The library's
// reader trusts the counts that it meets, and allocates by them.
func IsWellKnownBinary(wkb []byte) bool {
	r := wkbReader{rest: wkb}
	return r.geometry(0, 0) && len(r.rest) == 0
}

type wkbReader struct{ rest []byte }

func (r *wkbReader) skip(n int) bool {
	if n > len(r.rest) {
		return false
	}
	r.rest = r.rest[n:]
	return true
}

func (r *wkbReader) number(order binary.ByteOrder) (int, bool) {
	if len(r.rest) < 4 {
		return 0, false
	}
	return int(order.Uint32(r.rest)), r.skip(4)
}

// geometry skips a geometry of the wanted kind, or of any if that is 0.
func (r *wkbReader) geometry(want, depth int) bool {
	if len(r.rest) == 0 || r.rest[0] > 1 || depth > maxGeometryDepth {
		return false
	}
	order := [...]binary.ByteOrder{binary.BigEndian, binary.LittleEndian}[r.rest[0]]
	r.rest = r.rest[1:]
	kind, ok := r.number(order)
	if !ok || kind < types.WKBPointID || kind > types.WKBGeomCollID || want != 0 && kind != want {
		return false
	}
	if kind == types.WKBPointID {
		return r.skip(types.PointSize)
	}
	count, ok := r.number(order)
	if kind == types.WKBLineID {
		return ok && count >= 2 && r.skip(count*types.PointSize)
	}
	for ok = ok && (count > 0 || kind == types.WKBGeomCollID); ok && count > 0; count-- {
		switch kind {
		case types.WKBPolyID:
			points, found := r.number(order)
			ok = found && points >= 4 && r.skip(points*types.PointSize)
		case types.WKBGeomCollID:
			ok = r.geometry(0, depth+1)
		default:
			ok = r.geometry(kind-types.WKBMultiPointID+types.WKBPointID, depth+1)
		}
	}
	return ok
}
