package jsondoc

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// AppendText appends node as MySQL prints it.
func AppendText(dst []byte, node any) []byte { return appendNode(dst, node, "") }

// AppendPretty appends node with one element a line.
func AppendPretty(dst []byte, node any) []byte { return appendNode(dst, node, "\n") }

// Indentation returns how many spaces AppendPretty puts before node, at the
// given depth, and before all inside it.
func Indentation(node any, depth int) int {
	spaces := 2 * depth
	object, _ := node.(map[string]any)
	for _, child := range object {
		spaces += Indentation(child, depth+1)
	}
	array, _ := node.([]any)
	for _, child := range array {
		spaces += Indentation(child, depth+1)
	}
	return spaces
}

// appendNode begins each line with margin, or uses one line if that is empty.
func appendNode(dst []byte, node any, margin string) []byte {
	switch node := node.(type) {
	case []any:
		return appendContainer(dst, "[]", len(node), margin, func(dst []byte, i int, margin string) []byte {
			return appendNode(dst, node[i], margin)
		})
	case map[string]any:
		keys := Keys(node)
		return appendContainer(dst, "{}", len(keys), margin, func(dst []byte, i int, margin string) []byte {
			return appendNode(append(AppendQuoted(dst, keys[i]), ": "...), node[keys[i]], margin)
		})
	case string:
		return AppendQuoted(dst, node)
	case Date, time.Time, types.Timespan, Opaque:
		return AppendQuoted(dst, Unquoted(node))
	case bool:
		return strconv.AppendBool(dst, node)
	case int64:
		return strconv.AppendInt(dst, node, 10)
	case uint64:
		return strconv.AppendUint(dst, node, 10)
	case *apd.Decimal:
		return scalar.AppendDecimal(dst, node)
	case float64:
		start := len(dst)
		if dst = scalar.AppendFloat(dst, node, -1); !bytes.ContainsAny(dst[start:], ".e") {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	return append(dst, "null"...)
}

func appendContainer(dst []byte, brackets string, n int, margin string, element func([]byte, int, string) []byte) []byte {
	if n == 0 {
		return append(dst, brackets...)
	}
	inner, separator := "", ", "
	if margin != "" {
		inner = margin + "  "
		separator = "," + inner
	}
	dst = append(append(dst, brackets[0]), inner...)
	for i := range n {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = element(dst, i, inner)
	}
	return append(append(dst, margin...), brackets[1])
}

// Unquoted returns node's text, without quotes or escapes if it is a scalar.
func Unquoted(node any) string {
	switch node := node.(type) {
	case string:
		return node
	case Date:
		return string(scalar.AppendDate(nil, node.Time))
	case time.Time:
		return string(scalar.AppendDatetime(nil, node, 6))
	case types.Timespan:
		return string(scalar.AppendTime(nil, node, 6))
	case Opaque:
		return fmt.Sprintf("base64:type%d:%s", node.FieldType, base64.StdEncoding.EncodeToString([]byte(node.Data)))
	}
	return string(AppendText(nil, node))
}

// Each byte of escapable is written as a backslash and the same byte of escapes.
const escapable, escapes = "\"\\\b\f\n\r\t", `"\bfnrt`

// AppendQuoted appends s as a JSON string.
func AppendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for i := range len(s) {
		if b := s[i]; b >= ' ' && b != '"' && b != '\\' {
			dst = append(dst, b)
		} else if at := strings.IndexByte(escapable, b); at >= 0 {
			dst = append(dst, '\\', escapes[at])
		} else {
			dst = fmt.Appendf(dst, `\u%04x`, b)
		}
	}
	return append(dst, '"')
}
