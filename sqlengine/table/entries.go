package table

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/fulltext"
)

// eachEntryKey visits the keys of a row's entries in an index, each once.
func (e *Editor) eachEntryKey(index *indexLayout, rowKey []byte, row sql.Row, visit func(key []byte, unique bool) error) error {
	rowKey = rowKey[len(e.prefix):]
	switch index.Kind {
	case catalog.Spatial:
		return nil
	case catalog.Fulltext:
		return e.eachWordKey(index, rowKey, row, visit)
	}
	var null bool
	e.key, null = e.appendParts(append(e.key[:0], index.prefix...), index.Index, row)
	unique := index.Unique && !null
	if !unique {
		e.key = append(e.key, rowKey...)
	}
	return visit(e.key, unique)
}

func (e *Editor) eachWordKey(index *indexLayout, rowKey []byte, row sql.Row, visit func(key []byte, unique bool) error) error {
	typ, seen := WordType(e.Table, index.Index), map[string]bool{}
	for _, part := range index.Parts {
		text, _ := row[part.Column].(string)
		for word := range fulltext.Words(text) {
			e.key = append(value.AppendKey(append(e.key[:0], index.prefix...), typ, word), rowKey...)
			if !seen[string(e.key)] {
				seen[string(e.key)] = true
				if err := visit(e.key, false); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
