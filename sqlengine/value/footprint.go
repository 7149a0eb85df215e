package value

import (
	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// Footprint estimates the memory that values keep alive. Slices grow by a quarter,
// hence the size of a slot.
func Footprint(values []any) int {
	const slotSize, boxSize = 20, 16
	size := slotSize * len(values)
	for _, v := range values {
		switch v := v.(type) {
		case nil:
		case string:
			size += boxSize + len(v)
		case []byte:
			size += 2*boxSize + len(v)
		case *apd.Decimal:
			size += int(v.Size())
		case types.JSONDocument:
			_, length := jsondoc.Measure(v.Val, 1<<30)
			size += boxSize + 4*length
		case types.GeometryValue:
			size += 2 * len(v.Serialize())
		default:
			size += boxSize
		}
	}
	return size
}
