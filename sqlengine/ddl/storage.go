package ddl

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/txn"
)

// freshStorage gives a definition empty indexes, and a record without gaps.
func (j *job) freshStorage(def *catalog.Table) error {
	def.Slots = len(def.Columns)
	for i, column := range def.Columns {
		column.Slot, column.Fill = i, nil
	}
	return j.freshIndexes(def)
}

func (j *job) freshIndexes(def *catalog.Table) (err error) {
	for _, ix := range def.AllIndexes() {
		if ix.ID, err = j.editor.NewID(j.ctx); err != nil {
			return err
		}
	}
	return nil
}

// startCounter gives a definition a new AUTO_INCREMENT sequence. Sequences are
// not transactional, so the old one must stay as it is in case the statement fails.
func (j *job) startCounter(def *catalog.Table, next uint64) (err error) {
	if def.Counter, err = j.editor.NewID(j.ctx); err != nil || next <= 1 || def.AutoIncrementColumn() < 0 {
		return err
	}
	return j.counter(def).Observe(j.ctx, next-1)
}

func (j *job) counter(def *catalog.Table) *txn.Sequence {
	return j.session.Services.DB.Sequence(table.AutoIncrementKey(def))
}

// nextAbove returns the least AUTO_INCREMENT value after v.
func nextAbove(v any) uint64 {
	n, unsigned, _ := value.Integer(v)
	if n < 0 && !unsigned {
		return 1
	}
	return min(uint64(n), math.MaxUint64-1) + 1
}

// prefixesOf returns the prefixes of all that the store holds for a table.
func prefixesOf(def *catalog.Table) [][]byte {
	prefixes := [][]byte{table.AutoIncrementKey(def)}
	for _, ix := range def.AllIndexes() {
		prefixes = append(prefixes, table.Prefix(ix))
	}
	return prefixes
}

// dropStorage leaves to GC whatever of old its successor, which may be nil, does not use.
func dropStorage(t *txn.Txn, old, successor *catalog.Table) error {
	kept := map[string]bool{}
	if successor != nil {
		for _, prefix := range prefixesOf(successor) {
			kept[string(prefix)] = true
		}
	}
	for _, prefix := range prefixesOf(old) {
		if kept[string(prefix)] {
			continue
		}
		if err := t.DropRange(prefix, table.PrefixEnd(prefix)); err != nil {
			return err
		}
	}
	return nil
}

// publish replaces a table's definition, and drops the storage that only the old one uses.
func (j *job) publish(old, def *catalog.Table) error {
	if err := dropStorage(j.session.Txn, old, def); err != nil {
		return err
	}
	if old.Temporary {
		return j.replaceTemporary(old, def)
	}
	if err := j.editor.PutTable(j.ctx, def); err != nil {
		return err
	}
	return j.reload()
}

func (j *job) truncate(old *catalog.Table) error {
	if old.Observed() {
		if err := j.session.Services.Observers.Truncating(j.ctx, old); err != nil {
			return err
		}
	}
	// The slots stay as they are: ASYNC triggers have yet to read the deleted records.
	def := old.Clone()
	if err := j.freshIndexes(def); err != nil {
		return err
	}
	if err := j.startCounter(def, 1); err != nil {
		return err
	}
	return j.publish(old, def)
}

// eachRow visits the rows of a guarded table. Nobody can change them, so the reads need no tracking.
func (j *job) eachRow(def *catalog.Table, visit func(key []byte, row sql.Row) error) error {
	return table.EachRow(j.ctx, j.session.Txn.View().Untracked(), def, visit)
}
