package loaddata

import "strings"

// AppendField appends the i-th field of a line, with what precedes it. A nil value is NULL.
// A number is not enclosed if the enclosure is optional.
func (f *Format) AppendField(dst []byte, i int, value []byte, number bool) []byte {
	if i == 0 {
		dst = append(dst, f.LineStart...)
	} else {
		dst = append(dst, f.FieldEnd...)
	}
	switch {
	case value == nil && f.Escape == "":
		return append(dst, "NULL"...)
	case value == nil:
		return append(dst, f.Escape[0], 'N')
	case f.Enclosure == "" || number && f.OptionallyEnclosed:
		return f.appendEscaped(dst, value, firstByte(f.FieldEnd), false)
	}
	dst = f.appendEscaped(append(dst, f.Enclosure...), value, firstByte(f.Enclosure), true)
	return append(dst, f.Enclosure...)
}

// appendEscaped protects the bytes that would end the value, of which delimiter is one.
func (f *Format) appendEscaped(dst, value []byte, delimiter int, enclosed bool) []byte {
	if f.Escape == "" {
		return append(dst, value...)
	}
	// After the escape character, such a delimiter would be read as something else.
	ambiguous := delimiter != none && strings.IndexByte(escapeLetters+"N", byte(delimiter)) >= 0
	for _, c := range value {
		switch {
		case c == 0:
			dst, c = append(dst, f.Escape[0]), '0'
		case int(c) == delimiter && ambiguous && enclosed:
			dst = append(dst, c)
		case int(c) == delimiter && ambiguous:
		case int(c) == delimiter || c == f.Escape[0] || int(c) == firstByte(f.LineEnd):
			dst = append(dst, f.Escape[0])
		}
		dst = append(dst, c)
	}
	return dst
}
