package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	wire "github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// TypeSpec is a data type as declared. It is what the store keeps, and it
// holds what a sql.Type forgets.
type TypeSpec struct {
	// Name is the type's name in information_schema, such as "mediumtext".
	Name string
	// Length is the number in parentheses: characters, digits, bits or
	// fractional seconds. An integer keeps one only as ZEROFILL or TINYINT(1).
	Length   int      `cbor:",omitempty"`
	Scale    int      `cbor:",omitempty"`
	Unsigned bool     `cbor:",omitempty"`
	Zerofill bool     `cbor:",omitempty"`
	Members  []string `cbor:",omitempty"`
	// Collation is set for strings, ENUM and SET. Its numbers are MySQL's.
	Collation sql.CollationID `cbor:",omitempty"`
	// OwnCollation says that the collation was named, and not inherited.
	OwnCollation bool    `cbor:",omitempty"`
	SRID         *uint32 `cbor:",omitempty"`

	// binaryOrder is the BINARY attribute, until Resolve applies it.
	binaryOrder bool
}

// Family groups the types that are declared and stored alike.
type Family uint8

// The families of types.
const (
	IntegerFamily Family = iota
	FloatFamily
	DecimalFamily
	BitFamily
	CharFamily // CHAR, VARCHAR, BINARY and VARBINARY
	TextFamily // the TEXT and BLOB types
	EnumFamily // ENUM and SET
	TemporalFamily
	JSONFamily
	GeometryFamily
)

type typeInfo struct {
	family Family
	// plain is the type, if it has no parameters; unsigned is its twin.
	plain, unsigned sql.Type
	base            wire.Type
	// size is the most bytes that a value takes in MySQL, where that is fixed.
	size int
	// digits is the precision of an integer.
	digits int
}

var typeInfos = map[string]typeInfo{
	"tinyint":         {family: IntegerFamily, plain: types.Int8, unsigned: types.Uint8, size: 1, digits: 3},
	"smallint":        {family: IntegerFamily, plain: types.Int16, unsigned: types.Uint16, size: 2, digits: 5},
	"mediumint":       {family: IntegerFamily, plain: types.Int24, unsigned: types.Uint24, size: 3, digits: 7},
	"int":             {family: IntegerFamily, plain: types.Int32, unsigned: types.Uint32, size: 4, digits: 10},
	"bigint":          {family: IntegerFamily, plain: types.Int64, unsigned: types.Uint64, size: 8, digits: 19},
	"float":           {family: FloatFamily, plain: types.Float32, size: 4, digits: 12},
	"double":          {family: FloatFamily, plain: types.Float64, size: 8, digits: 22},
	"decimal":         {family: DecimalFamily},
	"bit":             {family: BitFamily},
	"char":            {family: CharFamily, base: sqltypes.Char},
	"varchar":         {family: CharFamily, base: sqltypes.VarChar},
	"binary":          {family: CharFamily, base: sqltypes.Binary},
	"varbinary":       {family: CharFamily, base: sqltypes.VarBinary},
	"tinytext":        {family: TextFamily, base: sqltypes.Text, size: 1<<8 - 1},
	"text":            {family: TextFamily, base: sqltypes.Text, size: 1<<16 - 1},
	"mediumtext":      {family: TextFamily, base: sqltypes.Text, size: 1<<24 - 1},
	"longtext":        {family: TextFamily, base: sqltypes.Text, size: 1<<32 - 1},
	"tinyblob":        {family: TextFamily, base: sqltypes.Blob, size: 1<<8 - 1},
	"blob":            {family: TextFamily, base: sqltypes.Blob, size: 1<<16 - 1},
	"mediumblob":      {family: TextFamily, base: sqltypes.Blob, size: 1<<24 - 1},
	"longblob":        {family: TextFamily, base: sqltypes.Blob, size: 1<<32 - 1},
	"enum":            {family: EnumFamily, size: 2},
	"set":             {family: EnumFamily, size: 8},
	"date":            {family: TemporalFamily, plain: types.Date, size: 3},
	"time":            {family: TemporalFamily, size: 3},
	"datetime":        {family: TemporalFamily, base: sqltypes.Datetime, size: 5},
	"timestamp":       {family: TemporalFamily, base: sqltypes.Timestamp, size: 4},
	"year":            {family: TemporalFamily, plain: types.Year, size: 1},
	"json":            {family: JSONFamily, plain: types.JSON},
	"geometry":        {family: GeometryFamily, plain: types.GeometryType{}},
	"point":           {family: GeometryFamily, plain: types.PointType{}},
	"linestring":      {family: GeometryFamily, plain: types.LineStringType{}},
	"polygon":         {family: GeometryFamily, plain: types.PolygonType{}},
	"multipoint":      {family: GeometryFamily, plain: types.MultiPointType{}},
	"multilinestring": {family: GeometryFamily, plain: types.MultiLineStringType{}},
	"multipolygon":    {family: GeometryFamily, plain: types.MultiPolygonType{}},
	"geomcollection":  {family: GeometryFamily, plain: types.GeomCollType{}},
}

// Family returns the type's family.
func (s TypeSpec) Family() Family { return typeInfos[s.Name].family }

// IsString reports whether values are strings of characters or bytes.
func (s TypeSpec) IsString() bool { return s.Family() == CharFamily || s.Family() == TextFamily }

// IsLarge reports whether the type is TEXT, BLOB, JSON or a geometry.
func (s TypeSpec) IsLarge() bool {
	return s.Family() == TextFamily || s.Family() == JSONFamily || s.Family() == GeometryFamily
}

// HasCharset reports whether values are text in a character set.
func (s TypeSpec) HasCharset() bool {
	return s.Collation != sql.Collation_Unspecified && s.Collation != sql.Collation_binary
}

// Digits returns the precision of a numeric type.
func (s TypeSpec) Digits() int {
	switch {
	case s.Name == "bigint" && s.Unsigned:
		return 20
	case s.Family() != IntegerFamily && s.Length > 0:
		return s.Length
	}
	return typeInfos[s.Name].digits
}

// Size returns the most bytes that a value takes in MySQL, which is what
// MySQL's limits on rows and keys count.
func (s TypeSpec) Size() int {
	info := typeInfos[s.Name]
	switch info.family {
	case CharFamily:
		return s.Length * int(s.Collation.CharacterSet().MaxLength())
	case DecimalFamily:
		packed := func(digits int) int { return digits/9*4 + (digits%9+1)/2 }
		return packed(s.Length-s.Scale) + packed(s.Scale)
	case BitFamily:
		return (s.Length + 7) / 8
	case TemporalFamily:
		return info.size + (s.Length+1)/2
	}
	return info.size
}

// Type builds the engine's type from a resolved spec.
func (s TypeSpec) Type() (sql.Type, error) {
	typ, err := s.plainType()
	if err != nil || s.Family() > DecimalFamily {
		return typ, err
	}
	a := value.Attributes{Unsigned: s.Unsigned && s.Family() != IntegerFamily}
	if s.Family() == FloatFamily {
		a.Digits, a.Scale = s.Length, s.Scale
	}
	if s.Zerofill {
		a.Zerofill = cmp.Or(s.Length, s.Digits())
		if s.Family() == DecimalFamily && s.Scale > 0 {
			a.Zerofill++
		}
	}
	return value.WithAttributes(typ, a), nil
}

func (s TypeSpec) plainType() (sql.Type, error) {
	info, known := typeInfos[s.Name]
	switch {
	case !known:
		return nil, fmt.Errorf("unknown data type %q", s.Name)
	case s.Name == "tinyint" && s.Length == 1 && !s.Unsigned:
		return types.Boolean, nil
	case info.family == IntegerFamily && s.Unsigned:
		return info.unsigned, nil
	case s.SRID != nil:
		return info.plain.(sql.SpatialColumnType).SetSRID(*s.SRID), nil
	case info.plain != nil:
		return info.plain, nil
	case info.family == DecimalFamily:
		return types.CreateColumnDecimalType(uint8(s.Length), uint8(s.Scale))
	case info.family == BitFamily:
		return types.CreateBitType(uint8(s.Length))
	case info.family == CharFamily:
		return types.CreateString(info.base, int64(s.Length), s.Collation)
	case info.family == TextFamily:
		return types.CreateString(info.base, int64(info.size), s.Collation)
	case s.Name == "enum":
		return types.CreateEnumType(slices.Clone(s.Members), s.Collation)
	case s.Name == "set":
		return types.CreateSetType(s.Members, s.Collation)
	case s.Name == "time":
		return value.TimeType(s.Length), nil
	}
	return types.CreateDatetimeType(info.base, s.Length)
}

var namesOnTheWire = map[wire.Type]string{
	sqltypes.Int8: "tinyint", sqltypes.Int16: "smallint", sqltypes.Int24: "mediumint", sqltypes.Int32: "int", sqltypes.Int64: "bigint",
	sqltypes.Uint8: "tinyint", sqltypes.Uint16: "smallint", sqltypes.Uint24: "mediumint", sqltypes.Uint32: "int", sqltypes.Uint64: "bigint",
	sqltypes.Float32: "float", sqltypes.Float64: "double", sqltypes.Decimal: "decimal", sqltypes.Bit: "bit",
	sqltypes.Char: "char", sqltypes.VarChar: "varchar", sqltypes.Binary: "binary", sqltypes.VarBinary: "varbinary",
	sqltypes.Text: "text", sqltypes.Blob: "blob", sqltypes.Enum: "enum", sqltypes.Set: "set",
	sqltypes.Date: "date", sqltypes.Time: "time", sqltypes.Datetime: "datetime", sqltypes.Timestamp: "timestamp",
	sqltypes.Year: "year", sqltypes.TypeJSON: "json", sqltypes.Geometry: "geometry",
}

// SpecOf returns the declaration of a column that holds the values of typ.
func SpecOf(typ sql.Type) TypeSpec {
	s := TypeSpec{Name: namesOnTheWire[typ.Type()], Unsigned: value.ClassOf(typ) == value.Unsigned}
	if s.Name == "" {
		return TypeSpec{Name: "varbinary", Collation: sql.Collation_binary}
	}
	switch t := typ.(type) {
	case sql.DecimalType:
		s.Scale = min(int(t.Scale()), value.MaxScale)
		s.Length = max(min(int(t.Precision()), value.MaxDigits), s.Scale, 1)
	case types.BitType:
		s.Length = int(t.NumberOfBits())
	case sql.NumberType:
		if s.Name == "tinyint" && t.DisplayWidth() == 1 {
			s.Length = 1
		}
	case sql.EnumType:
		s.Members, s.Collation = t.Values(), t.Collation()
	case sql.SetType:
		s.Members, s.Collation = t.Values(), t.Collation()
	case sql.StringType:
		s.Collation = t.Collation()
		s.Length = int(t.MaxCharacterLength())
		if s.Family() == TextFamily || s.Size() > maxVarcharBytes {
			s.Name, s.Length = largeName(int(t.MaxByteLength()), s.Collation), 0
		}
	case sql.DatetimeType, types.TimeType:
		s.Length = value.ScaleOf(typ)
	case sql.SpatialColumnType:
		s.Name = cmp.Or(typeAliases[typ.String()], typ.String())
	}
	return s
}

// largeName names the smallest TEXT or BLOB type that holds size bytes.
func largeName(size int, collation sql.CollationID) string {
	kind := "text"
	if collation == sql.Collation_binary {
		kind = "blob"
	}
	for _, prefix := range []string{"tiny", "", "medium"} {
		if size <= typeInfos[prefix+kind].size {
			return prefix + kind
		}
	}
	return "long" + kind
}

// String returns the type as SHOW COLUMNS prints it, without its collation.
func (s TypeSpec) String() string {
	text := s.Name
	switch family := s.Family(); {
	case family == EnumFamily:
		quoted := make([]string, len(s.Members))
		for i, member := range s.Members {
			quoted[i] = syntax.QuoteString(member)
		}
		text += "(" + strings.Join(quoted, ",") + ")"
	case family == DecimalFamily, family == FloatFamily && s.Length > 0:
		text += fmt.Sprintf("(%d,%d)", s.Length, s.Scale)
	case family == CharFamily, s.Length > 0:
		text += fmt.Sprintf("(%d)", s.Length)
	}
	if s.Unsigned {
		text += " unsigned"
	}
	if s.Zerofill {
		text += " zerofill"
	}
	return text
}
