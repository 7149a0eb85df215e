package resultset

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/sqlengine/value"
)

// ArgumentType is what a client says of an argument of a prepared statement.
type ArgumentType struct {
	Code     byte
	Unsigned bool
}

// Read decodes an argument that is not NULL. A value that its type cannot hold, such as the 30th
// of February, becomes text, which the statement then judges as it would a literal.
func (t ArgumentType) Read(f *packet.Fields, charset sql.CharacterSetID) any {
	if size := integerSize(t.Code); size > 0 {
		n, spare := f.Uint(size), 64-8*size
		if t.Unsigned {
			return n
		}
		return int64(n) << spare >> spare
	}
	switch t.Code {
	case mysql.TypeNull:
		return nil
	case mysql.TypeFloat:
		return finite(float64(math.Float32frombits(uint32(f.Uint(4)))))
	case mysql.TypeDouble:
		return finite(math.Float64frombits(f.Uint(8)))
	case mysql.TypeDate, mysql.TypeDateTime, mysql.TypeTimestamp:
		return readDatetime(packet.NewFields(f.Counted()))
	case mysql.TypeTime:
		return readTime(packet.NewFields(f.Counted()))
	}
	return t.FromBytes(f.Counted(), charset)
}

// FromBytes decodes an argument that was sent as a string. The result does not share data's memory.
func (t ArgumentType) FromBytes(data []byte, charset sql.CharacterSetID) any {
	switch t.Code {
	case mysql.TypeDecimal, mysql.TypeNewDecimal:
		if d, ok := readDecimal(data); ok {
			return d
		}
	case mysql.TypeTinyBlob, mysql.TypeMediumBlob, mysql.TypeLongBlob, mysql.TypeBlob, mysql.TypeGeometry, mysql.TypeBit:
		return binaryValue(data)
	}
	// Drivers send binary data as strings too.
	if text, bad := value.Decode(charset, string(data)); bad < 0 && charset != sql.CharacterSet_binary {
		return text
	}
	return binaryValue(data)
}

func binaryValue(data []byte) []byte { return append([]byte{}, data...) }

func finite(f float64) any {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return fmt.Sprint(f)
	}
	return f
}

func readDecimal(data []byte) (*apd.Decimal, bool) {
	if len(data) > value.MaxDigits || len(bytes.Trim(data, "+-.0123456789")) > 0 {
		return nil, false
	}
	d, _, err := apd.NewFromString(string(data))
	return d, err == nil && -d.Exponent <= value.MaxScale
}

// readDatetime relies on absent fields reading as zero.
func readDatetime(f packet.Fields) any {
	year, month, day := int(f.Uint(2)), int(f.Uint(1)), int(f.Uint(1))
	hour, minute, second, micros := int(f.Uint(1)), int(f.Uint(1)), int(f.Uint(1)), f.Uint(4)
	t := time.Date(year, time.Month(month), day, hour, minute, second, int(micros)*1000, time.UTC)
	if y, m, d := t.Date(); y == year && int(m) == month && d == day && year <= 9999 && max(minute, second) < 60 && micros < 1e6 {
		return t
	}
	return fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d.%06d", year, month, day, hour, minute, second, micros)
}

func readTime(f packet.Fields) any {
	const maxHours = 838
	sign := [2]string{"", "-"}[min(f.Uint(1), 1)]
	hours := f.Uint(4)*24 + f.Uint(1)
	minute, second, micros := f.Uint(1), f.Uint(1), f.Uint(4)
	if hours > maxHours || max(minute, second) >= 60 || micros >= 1e6 {
		return fmt.Sprintf("%s%d:%02d:%02d.%06d", sign, hours, minute, second, micros)
	}
	t := types.Timespan((hours*3600+minute*60+second)*1e6 + micros)
	if sign != "" {
		return -t
	}
	return t
}
