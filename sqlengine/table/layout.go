package table

import (
	"slices"
	"sync/atomic"

	"github.com/percodb/percodb/sqlengine/catalog"
)

// Layout is what follows from one definition of a table. It is safe to share.
type Layout struct {
	Table *catalog.Table
	// GuardKey is locked by whoever depends on the definition staying as it is.
	GuardKey []byte
	// Statistics caches the planner's estimates.
	Statistics atomic.Value

	prefix []byte
	// slots gives the column in each slot of a record, or -1 for a dropped one.
	slots   []int
	indexes []indexLayout
}

type indexLayout struct {
	*catalog.Index
	prefix []byte
	// carried are the columns that an entry holds.
	carried []int
}

// LayoutOf returns the layout of a definition, which must not change afterwards.
func LayoutOf(def *catalog.Table) *Layout {
	if l, ok := def.Layout.Load().(*Layout); ok && l.Table == def {
		return l
	}
	l := &Layout{
		Table:    def,
		GuardKey: catalog.GuardKey(def.Database, def.Name),
		prefix:   Prefix(def.Primary),
		slots:    slices.Repeat([]int{-1}, def.Slots),
	}
	for i, column := range def.Columns {
		l.slots[column.Slot] = i
	}
	for _, index := range def.Indexes {
		l.indexes = append(l.indexes, indexLayout{index, Prefix(index), l.EntryColumns(index)})
	}
	def.Layout.Store(l)
	return l
}

// EntryColumns returns the columns that can be read from a secondary index alone.
func (l *Layout) EntryColumns(index *catalog.Index) (columns []int) {
	if index.Kind != catalog.Ordered {
		return nil
	}
	for _, part := range slices.Concat(index.Parts, l.Table.Primary.Parts) {
		if part.Prefix == 0 && !slices.Contains(columns, part.Column) {
			columns = append(columns, part.Column)
		}
	}
	return columns
}

// KeyParts returns the parts that every key of an index begins with.
func (l *Layout) KeyParts(index *catalog.Index) []catalog.Part {
	if index == l.Table.Primary || index.Unique {
		return index.Parts
	}
	return slices.Concat(index.Parts, l.Table.Primary.Parts)
}

// PartsAreWholeKey reports whether nothing follows an index's KeyParts in a
// key. For a unique index that holds only while none of them is NULL.
func (l *Layout) PartsAreWholeKey(index *catalog.Index) bool {
	return len(l.Table.Primary.Parts) > 0 || index != l.Table.Primary && index.Unique
}

// Keyless reports whether rows are keyed by a hidden row id.
func (l *Layout) Keyless() bool { return len(l.Table.Primary.Parts) == 0 }
