package catalog

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// MySQL's limits on types.
const (
	maxWidth        = 255
	maxVarcharBytes = 65535
)

var typeAliases = map[string]string{
	"int1": "tinyint", "int2": "smallint", "int3": "mediumint", "middleint": "mediumint", "integer": "int", "int4": "int", "int8": "bigint",
	"float4": "float", "float8": "double", "real": "double", "dec": "decimal", "numeric": "decimal", "fixed": "decimal",
	"character": "char", "nchar": "char", "nvarchar": "varchar", "varcharacter": "varchar", "long": "mediumtext",
	"geometrycollection": "geomcollection",
}

// ParseType reads the data type of the named column or variable, with its
// CHARACTER SET and COLLATE. The result needs Resolve.
func ParseType(c *syntax.Cursor, column string) (TypeSpec, error) {
	if c.Accept("BOOL") || c.Accept("BOOLEAN") {
		return TypeSpec{Name: "tinyint", Length: 1}, nil
	}
	s, err := parseTypeName(c)
	if err != nil {
		return s, err
	}
	if s.Family() == EnumFamily {
		s.Members, err = parseMembers(c)
	} else {
		err = s.parseSize(c, column)
	}
	if err != nil {
		return s, err
	}
	switch s.Family() {
	case IntegerFamily, FloatFamily, DecimalFamily:
		s.parseSign(c)
	case CharFamily, TextFamily, EnumFamily:
		err = s.parseCharset(c)
	}
	return s, err
}

func parseTypeName(c *syntax.Cursor) (TypeSpec, error) {
	national := c.Accept("NATIONAL")
	word := strings.ToLower(c.Peek().Text)
	s := TypeSpec{Name: cmp.Or(typeAliases[word], word)}
	if word == "vector" {
		return s, sqlerr.Unsupported("VECTOR columns")
	}
	if _, known := typeInfos[s.Name]; !known || national && s.Family() != CharFamily {
		return s, c.SyntaxError()
	}
	c.Next()
	switch {
	case word == "double":
		c.Accept("PRECISION")
	case s.Name == "char" && (c.Accept("VARYING") || word == "nchar" && c.Accept("VARCHAR")):
		s.Name = "varchar"
	case word == "long" && c.Accept("VARBINARY"):
		s.Name = "mediumblob"
	case word == "long":
		_ = c.Accept("VARCHAR") || c.Accept("CHAR", "VARYING")
	}
	if national || word == "nchar" || word == "nvarchar" {
		s.Collation, s.OwnCollation = sql.Collation_utf8mb3_general_ci, true
	}
	if strings.HasSuffix(s.Name, "binary") || strings.HasSuffix(s.Name, "blob") {
		s.Collation = sql.Collation_binary
	}
	return s, nil
}

func parseMembers(c *syntax.Cursor) ([]string, error) {
	if err := c.Expect("("); err != nil {
		return nil, err
	}
	var members []string
	for more := true; more; more = c.Accept(",") {
		member, err := c.StringLiteral()
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return members, c.Expect(")")
}

// parseNumbers reads an optional list of up to limit numbers in parentheses.
func parseNumbers(c *syntax.Cursor, limit int) ([]int, error) {
	if limit == 0 || !c.Accept("(") {
		return nil, nil
	}
	var numbers []int
	for more := true; more; more = len(numbers) < limit && c.Accept(",") {
		if c.Peek().Kind != syntax.Integer {
			return nil, c.SyntaxError()
		}
		// A number out of range comes back as the largest, which every limit refuses.
		n, _ := strconv.ParseInt(c.Next().Text, 10, 40)
		numbers = append(numbers, int(n))
	}
	return numbers, c.Expect(")")
}

func (s *TypeSpec) parseSize(c *syntax.Cursor, column string) error {
	family, limit := s.Family(), 1
	switch {
	case family == FloatFamily, family == DecimalFamily:
		limit = 2
	case s.Name == "date", s.IsLarge() && s.Name != "text" && s.Name != "blob":
		limit = 0
	}
	numbers, err := parseNumbers(c, limit)
	switch {
	case err != nil:
		return err
	case len(numbers) == 0 && strings.HasPrefix(s.Name, "var"), len(numbers) == 1 && s.Name == "double":
		return c.SyntaxError()
	case len(numbers) == 0 && (family == CharFamily || family == BitFamily):
		s.Length = 1
	case len(numbers) == 1 && s.Name == "float":
		if numbers[0] > 53 {
			return sqlerr.WrongColumnSpecifier.New(column)
		} else if numbers[0] > 24 {
			s.Name = "double"
		}
	case len(numbers) == 1 && s.Name == "year":
		if numbers[0] != 4 {
			return sqlerr.InvalidYearLength.New()
		}
	case len(numbers) == 1:
		s.Length = numbers[0]
	case len(numbers) == 2:
		s.Length, s.Scale = numbers[0], numbers[1]
	}
	if family == DecimalFamily && s.Length == 0 && s.Scale == 0 {
		s.Length = 10
	}
	return s.checkSize(column)
}

func (s TypeSpec) checkSize(column string) error {
	switch family := s.Family(); {
	case s.Scale > value.MaxScale:
		return sqlerr.ScaleTooLarge.New(s.Scale, column, value.MaxScale)
	case family == DecimalFamily && s.Length > value.MaxDigits:
		return sqlerr.PrecisionTooLarge.New(s.Length, column, value.MaxDigits)
	case family == TemporalFamily && s.Length > value.MaxPrecision:
		return sqlerr.PrecisionTooLarge.New(s.Length, column, value.MaxPrecision)
	case s.Scale > s.Length:
		return sqlerr.ScaleAbovePrecision.New(column)
	case (family == IntegerFamily || family == FloatFamily) && s.Length > maxWidth:
		return sqlerr.DisplayWidthTooLarge.New(column, maxWidth)
	case family == BitFamily && s.Length > types.BitTypeMaxBits:
		return sqlerr.DisplayWidthTooLarge.New(column, types.BitTypeMaxBits)
	case family == BitFamily && s.Length == 0:
		return sqlerr.InvalidColumnSize.New(column)
	case s.Length > math.MaxUint32:
		return sqlerr.DisplayWidthTooLarge.New(column, math.MaxUint32)
	}
	return nil
}

func (s *TypeSpec) parseSign(c *syntax.Cursor) {
	for c.At("SIGNED") || c.At("UNSIGNED") || c.At("ZEROFILL") {
		word := c.Next()
		s.Zerofill = s.Zerofill || word.Is("ZEROFILL")
		s.Unsigned = s.Unsigned || !word.Is("SIGNED")
	}
	switch {
	case s.Family() != IntegerFamily:
	case s.Zerofill && s.Length == 0 && s.Name == "mediumint":
		s.Length = 8
	case s.Zerofill:
		s.Length = cmp.Or(s.Length, s.Digits())
	case s.Name != "tinyint" || s.Length != 1 || s.Unsigned:
		s.Length = 0
	}
}

func (s *TypeSpec) parseCharset(c *syntax.Cursor) (err error) {
	for err == nil {
		switch {
		case c.Accept("BINARY"):
			s.binaryOrder, s.OwnCollation = true, true
		case c.Accept("BYTE"):
			s.Collation = sql.Collation_binary
		case c.Accept("ASCII"):
			s.Collation, s.OwnCollation = sql.Collation_latin1_swedish_ci, true
		case AcceptCharset(c):
			s.Collation, err = ParseCharset(c)
			s.OwnCollation = true
		case c.Accept("COLLATE"):
			err = s.ParseCollate(c)
		default:
			return nil
		}
	}
	return err
}

// ParseCollate reads the name after COLLATE and applies it.
func (s *TypeSpec) ParseCollate(c *syntax.Cursor) error {
	collation, err := ParseCollation(c, s.Collation)
	if err == nil && (s.IsString() || s.Family() == EnumFamily) {
		s.Collation, s.OwnCollation, s.binaryOrder = collation, true, false
	}
	return err
}

// AcceptCharset passes CHARACTER SET, however it is spelled.
func AcceptCharset(c *syntax.Cursor) bool {
	return c.Accept("CHARACTER", "SET") || c.Accept("CHAR", "SET") || c.Accept("CHARSET")
}

func parseWord(c *syntax.Cursor) (string, error) {
	if kind := c.Peek().Kind; kind != syntax.Word && kind != syntax.QuotedName && kind != syntax.String {
		return "", c.SyntaxError()
	}
	return c.Next().Value(c.Mode()), nil
}

// ParseCharset reads a character set's name, and returns its default collation.
func ParseCharset(c *syntax.Cursor) (sql.CollationID, error) {
	name, err := parseWord(c)
	if err != nil {
		return 0, err
	}
	charset, err := sql.ParseCharacterSet(name)
	if err != nil || name == "" {
		return 0, sqlerr.UnknownCharacterSet.New(name)
	}
	return charset.DefaultCollation(), checkSupported(charset.DefaultCollation())
}

// ParseCollation reads a collation's name. If a character set was named before
// it, sibling is any collation of that set, and the two must agree.
func ParseCollation(c *syntax.Cursor, sibling sql.CollationID) (sql.CollationID, error) {
	name, err := parseWord(c)
	if err != nil {
		return 0, err
	}
	collation, err := sql.ParseCollation("", name, false)
	if err != nil || name == "" {
		return 0, sqlerr.UnknownCollation.New(name)
	}
	if sibling != sql.Collation_Unspecified && sibling.CharacterSet() != collation.CharacterSet() {
		return 0, sqlerr.CollationCharsetMismatch.New(collation.Name(), sibling.CharacterSet().Name())
	}
	return collation, checkSupported(collation)
}

// Supported reports whether columns may have this collation.
func Supported(collation sql.CollationID) bool {
	return collation.Sorter() != nil && collation.CharacterSet().Encoder() != nil
}

func checkSupported(collation sql.CollationID) error {
	if !Supported(collation) {
		return sqlerr.Unsupported("collation " + collation.Name())
	}
	return nil
}

var binaryTwins = map[string]string{"char": "binary", "varchar": "varbinary"}

// Resolve settles what depends on the collation, which a type that names none
// inherits from its table or database.
func (s TypeSpec) Resolve(column string, inherited sql.CollationID) (TypeSpec, error) {
	if !s.IsString() && s.Family() != EnumFamily {
		return s, nil
	}
	s.Collation = cmp.Or(s.Collation, inherited)
	if s.binaryOrder {
		s.Collation, s.binaryOrder = s.Collation.CharacterSet().BinaryCollation(), false
	}
	width := int(s.Collation.CharacterSet().MaxLength())
	switch {
	case s.Family() == EnumFamily:
		return s.resolveMembers(column)
	case s.Family() == TextFamily:
		s.Name, s.Length = largeName(cmp.Or(s.Length*width, s.Size()), s.Collation), 0
	case !strings.HasPrefix(s.Name, "var") && s.Length > maxWidth:
		return s, sqlerr.ColumnTooLong.New(column, maxWidth)
	case s.Size() > maxVarcharBytes:
		return s, sqlerr.ColumnTooLong.New(column, maxVarcharBytes/width)
	case s.Collation == sql.Collation_binary:
		s.Name = cmp.Or(binaryTwins[s.Name], s.Name)
	}
	return s, nil
}

func (s TypeSpec) resolveMembers(column string) (TypeSpec, error) {
	if s.Name == "set" && len(s.Members) > types.SetTypeMaxElements || len(s.Members) > types.EnumTypeMaxElements {
		return s, sqlerr.SetTooLarge.New(column)
	}
	s.Members = slices.Clone(s.Members)
	seen := map[uint64]bool{}
	for i, member := range s.Members {
		if s.HasCharset() {
			member = strings.TrimRight(member, " ")
		}
		hash, err := s.Collation.HashToUint(member)
		if err != nil || s.Name == "set" && strings.Contains(member, ",") {
			return s, sqlerr.IllegalMember.New(s.Name, member)
		}
		if seen[hash] {
			return s, sqlerr.DuplicateMember.New(column, member, strings.ToUpper(s.Name))
		}
		s.Members[i], seen[hash] = member, true
	}
	return s, nil
}
