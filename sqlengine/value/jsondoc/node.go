// Package jsondoc holds JSON documents as MySQL understands them: their text,
// stored bytes, order and paths.
//
// A node is nil, a bool, int64, uint64, float64, *apd.Decimal, string, Date,
// time.Time, types.Timespan or Opaque, a []any or a map[string]any of nodes.
// Nodes are immutable: an edit copies the containers on its path. No document
// is deeper than MaxDepth, which bounds every recursion here.
package jsondoc

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value/collation"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// MaxDepth is the most containers that may enclose each other.
const MaxDepth = 100

// Date is a DATE inside a document.
type Date struct{ time.Time }

// Opaque is binary data inside a document, with MySQL's number for its type.
type Opaque struct {
	FieldType byte
	Data      string
}

// The field types of opaque values.
const (
	VarbinaryField = 15
	BitField       = 16
	BlobField      = 252
)

// TypeName returns what JSON_TYPE does.
func TypeName(node any) string {
	switch node := node.(type) {
	case nil:
		return "NULL"
	case bool:
		return "BOOLEAN"
	case int64:
		return "INTEGER"
	case uint64:
		return "UNSIGNED INTEGER"
	case float64:
		return "DOUBLE"
	case *apd.Decimal:
		return "DECIMAL"
	case string:
		return "STRING"
	case Date:
		return "DATE"
	case time.Time:
		return "DATETIME"
	case types.Timespan:
		return "TIME"
	case []any:
		return "ARRAY"
	case Opaque:
		if node.FieldType == BitField {
			return "BIT"
		}
		return "BLOB"
	}
	return "OBJECT"
}

// Keys returns an object's keys in MySQL's order: the shorter first.
func Keys(object map[string]any) []string {
	return slices.SortedFunc(maps.Keys(object), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
	})
}

// Measure returns a node's depth, which is 1 for a scalar or an empty
// container, and a lower bound of the length of its text. It stops early once
// the length passes limit: nodes that share subtrees may be vast.
func Measure(node any, limit int) (depth, length int) {
	length = 1
	add := func(child any) bool {
		d, n := Measure(child, limit-length)
		depth, length = max(depth, d), length+n+1
		return length <= limit
	}
	switch node := node.(type) {
	case string:
		length += len(node)
	case Opaque:
		length += len(node.Data)
	case []any:
		for _, child := range node {
			if !add(child) {
				break
			}
		}
	case map[string]any:
		for key, child := range node {
			if length += len(key); !add(child) {
				break
			}
		}
	}
	return depth + 1, length
}

func errTooDeep() error { return sqlerr.JSONTooDeep.New() }

// The first byte of a key, in MySQL's order of JSON types. Zero ends a container.
const (
	nullKey = 1 + iota
	numberKey
	stringKey
	objectKey
	arrayKey
	falseKey
	trueKey
	dateKey
	timeKey
	datetimeKey
	opaqueKey
)

// AppendKey appends a memcomparable, self-delimiting key of node.
func AppendKey(dst []byte, node any) []byte {
	switch node := node.(type) {
	case bool:
		if node {
			return append(dst, trueKey)
		}
		return append(dst, falseKey)
	case int64:
		return AppendKey(dst, scalar.DecimalOfInteger(node, false))
	case uint64:
		return AppendKey(dst, scalar.DecimalOfInteger(int64(node), true))
	case float64:
		return AppendKey(dst, scalar.DecimalOfFloat(node))
	case *apd.Decimal:
		return scalar.AppendDecimalKey(append(dst, numberKey), node)
	case string:
		return append(collation.AppendEscaped(append(dst, stringKey), node), 0)
	case Date:
		return scalar.AppendTimeKey(append(dst, dateKey), node.Time)
	case time.Time:
		return scalar.AppendTimeKey(append(dst, datetimeKey), node)
	case types.Timespan:
		return scalar.AppendIntKey(append(dst, timeKey), int64(node))
	case Opaque:
		return append(collation.AppendEscaped(append(dst, opaqueKey, node.FieldType), node.Data), 0)
	case []any:
		dst = append(dst, arrayKey)
		for _, child := range node {
			dst = AppendKey(dst, child)
		}
		return append(dst, 0)
	case map[string]any:
		dst = scalar.AppendIntKey(append(dst, objectKey), int64(len(node)))
		for _, key := range Keys(node) {
			dst = AppendKey(AppendKey(dst, key), node[key])
		}
		return dst
	}
	return append(dst, nullKey)
}

// Compare orders two nodes as their keys do.
func Compare(a, b any) int {
	var left, right [64]byte
	return slices.Compare(AppendKey(left[:0], a), AppendKey(right[:0], b))
}
