package value

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// Attributes are what MySQL's numeric types have and the library's lack.
type Attributes struct {
	// Digits and Scale are M and D of FLOAT(M,D) and DOUBLE(M,D), which keep and
	// show D digits after the point. Digits is 0 for any other type.
	Digits, Scale int
	// Unsigned forbids a negative decimal or float.
	Unsigned bool
	// Zerofill is the width that text is padded to with zeros.
	Zerofill int
}

func (a Attributes) attributes() Attributes { return a }

type attributedNumber struct {
	sql.NumberType
	Attributes
}

func (t attributedNumber) Equals(other sql.Type) bool {
	return t.Type() == other.Type() && t.Attributes == AttributesOf(other)
}

type attributedDecimal struct {
	sql.DecimalType
	of Attributes
}

func (t attributedDecimal) attributes() Attributes { return t.of }

// WithAttributes returns the numeric type typ with the given attributes.
func WithAttributes(typ sql.Type, a Attributes) sql.Type {
	switch t := typ.(type) {
	case attributedNumber:
		return WithAttributes(t.NumberType, a)
	case attributedDecimal:
		return WithAttributes(t.DecimalType, a)
	}
	if a == (Attributes{}) {
		return typ
	}
	if t, ok := typ.(sql.DecimalType); ok {
		return attributedDecimal{t, a}
	}
	return attributedNumber{typ.(sql.NumberType), a}
}

// AttributesOf returns a type's attributes.
func AttributesOf(typ sql.Type) Attributes {
	if t, ok := typ.(interface{ attributes() Attributes }); ok {
		return t.attributes()
	}
	return Attributes{}
}

// FixedDouble returns the DOUBLE that shows scale digits after the point, or as
// many as it needs if that is more than MaxScale.
func FixedDouble(scale int) sql.Type {
	const mostDigits = 255
	if scale > MaxScale {
		return types.Float64
	}
	return WithAttributes(types.Float64, Attributes{Digits: mostDigits, Scale: scale})
}
