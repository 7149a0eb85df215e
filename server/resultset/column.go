// Package resultset encodes column definitions and rows for the MySQL protocol, and decodes
// the arguments of prepared statements.
package resultset

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	querypb "github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/value"
)

// The flags of a column definition.
const (
	flagNotNull       = uint16(querypb.MySqlFlag_NOT_NULL_FLAG)
	flagPrimaryKey    = uint16(querypb.MySqlFlag_PRI_KEY_FLAG)
	flagUniqueKey     = uint16(querypb.MySqlFlag_UNIQUE_KEY_FLAG)
	flagIndexed       = uint16(querypb.MySqlFlag_MULTIPLE_KEY_FLAG)
	flagBlob          = uint16(querypb.MySqlFlag_BLOB_FLAG)
	flagUnsigned      = uint16(querypb.MySqlFlag_UNSIGNED_FLAG)
	flagZerofill      = uint16(querypb.MySqlFlag_ZEROFILL_FLAG)
	flagBinary        = uint16(querypb.MySqlFlag_BINARY_FLAG)
	flagAutoIncrement = uint16(querypb.MySqlFlag_AUTO_INCREMENT_FLAG)
)

// unfixedDecimals marks a column whose values have no fixed number of decimals.
const unfixedDecimals = 31

// column is a result column as the protocol describes it.
type column struct {
	typ       sql.Type
	code      byte
	flags     uint16
	length    uint64
	decimals  byte
	collation sql.CollationID
	recodeTo  sql.CharacterSetID // Unspecified if values are sent as they are.
}

// The display widths of the numeric types, signed and unsigned.
var displayWidths = map[byte][2]uint64{
	mysql.TypeTiny: {4, 3}, mysql.TypeShort: {6, 5}, mysql.TypeInt24: {9, 8}, mysql.TypeLong: {11, 10}, mysql.TypeLongLong: {20, 20},
	mysql.TypeFloat: {12, 12}, mysql.TypeDouble: {22, 22},
}

// describe works out how a column reaches a client that wants its text in charset.
func describe(c *session.Column, charset sql.CharacterSetID) column {
	code, flags := sqltypes.TypeToMySQL(c.Type.Type())
	d := column{typ: c.Type, code: byte(code), flags: uint16(flags) | keyFlags(c), collation: sql.Collation_binary}
	d.decimals = byte(value.ScaleOf(c.Type))
	computed := c.OrgName == ""
	switch value.ClassOf(c.Type) {
	case value.Signed, value.Unsigned, value.Decimal, value.Float:
		d.describeNumber(computed)
	case value.Year:
		d.length, d.flags = 4, d.flags|flagZerofill
	case value.Bit:
		d.length = uint64(c.Type.(interface{ NumberOfBits() uint8 }).NumberOfBits())
	case value.Date:
		d.length, d.decimals = uint64(len("2000-01-01")), 0
	case value.Datetime:
		d.flags |= flagBinary
		d.length = uint64(len("2000-01-01 00:00:00")) + uint64(min(d.decimals, 1)+d.decimals)
	case value.Time:
		d.length = uint64(len("-838:59:59")) + uint64(min(d.decimals, 1)+d.decimals)
	case value.Text, value.Binary, value.Enum, value.Set:
		if d.describeString(charset); computed {
			d.decimals = unfixedDecimals
		}
	case value.JSON, value.Geometry, value.Vector:
		d.length, d.flags = math.MaxUint32, d.flags|flagBlob|flagBinary
	default:
		d.code = mysql.TypeNull
	}
	if computed && d.collation == sql.Collation_binary {
		d.flags |= flagBinary
	}
	return d
}

func keyFlags(c *session.Column) (flags uint16) {
	switch {
	case c.PrimaryKey:
		flags = flagPrimaryKey
	case c.Unique:
		flags = flagUniqueKey
	case c.Indexed:
		flags = flagIndexed
	}
	if !c.Nullable {
		flags |= flagNotNull
	}
	if c.AutoIncrement {
		flags |= flagAutoIncrement
	}
	return flags
}

func (d *column) describeNumber(computed bool) {
	attributes := value.AttributesOf(d.typ)
	if attributes.Unsigned {
		d.flags |= flagUnsigned
	}
	unsigned := min(d.flags&flagUnsigned, 1)
	switch class := value.ClassOf(d.typ); {
	case class == value.Decimal:
		d.length = uint64(d.typ.(sql.DecimalType).Precision()+min(d.decimals, 1)) + uint64(1-unsigned)
	case class == value.Float && attributes.Digits > 0:
		d.length, d.decimals = uint64(attributes.Digits), byte(attributes.Scale)
	case class == value.Float:
		d.length, d.decimals = displayWidths[d.code][unsigned], unfixedDecimals
	case computed:
		d.code, d.length = mysql.TypeLongLong, displayWidths[mysql.TypeLongLong][unsigned]
	default:
		d.length = displayWidths[d.code][unsigned]
		// Drivers read TINYINT(1) as a boolean.
		if t, ok := d.typ.(sql.NumberType); ok && t.DisplayWidth() > 0 {
			d.length = uint64(t.DisplayWidth())
		}
	}
	if attributes.Zerofill > 0 {
		d.length, d.flags = uint64(attributes.Zerofill), d.flags|flagZerofill
	}
}

func (d *column) describeString(charset sql.CharacterSetID) {
	own := value.CollationOf(d.typ)
	if d.collation = own; own != sql.Collation_binary && charset != sql.CharacterSet_Unspecified && charset != sql.CharacterSet_binary {
		d.collation = charset.DefaultCollation()
	}
	if d.recodeTo = d.collation.CharacterSet(); d.recodeTo == sql.CharacterSet_utf8mb4 || d.recodeTo == sql.CharacterSet_binary {
		d.recodeTo = sql.CharacterSet_Unspecified
	}
	if own == own.CharacterSet().BinaryCollation() {
		d.flags |= flagBinary
	}
	if d.code == mysql.TypeBlob {
		d.flags |= flagBlob
	}
	d.length = min(d.characters()*uint64(d.collation.CharacterSet().MaxLength()), math.MaxUint32)
}

// characters returns the length of the longest value of a string column.
func (d *column) characters() uint64 {
	if t, ok := d.typ.(sql.StringType); ok {
		if d.code == mysql.TypeBlob {
			return uint64(t.MaxByteLength())
		}
		return uint64(t.MaxCharacterLength())
	}
	labels := d.typ.(interface{ Values() []string }).Values()
	longest, all := 0, len(labels)-1
	for _, label := range labels {
		n := len([]rune(label))
		longest, all = max(longest, n), all+n
	}
	if value.ClassOf(d.typ) == value.Set {
		return uint64(max(all, 0))
	}
	return uint64(longest)
}

func (d *column) appendDefinition(dst []byte, c *session.Column, charset sql.CharacterSetID) []byte {
	const fixedLength = 12
	for _, name := range []string{"def", c.Database, c.Table, c.OrgTable, c.Name, c.OrgName} {
		dst = packet.AppendString(dst, value.Encode(charset, []byte(name)))
	}
	dst = packet.AppendUint(append(dst, fixedLength), uint64(d.collation), 2)
	dst = append(packet.AppendUint(dst, d.length, 4), d.code)
	return append(packet.AppendUint(dst, uint64(d.flags), 2), d.decimals, 0, 0)
}
