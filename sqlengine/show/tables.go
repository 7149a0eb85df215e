package show

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query/plan"
	"github.com/percodb/percodb/sqlengine/table"
)

var schemataTable = define("SCHEMATA", "CATALOG_NAME SCHEMA_NAME:name DEFAULT_CHARACTER_SET_NAME DEFAULT_COLLATION_NAME SQL_PATH DEFAULT_ENCRYPTION",
	func(v *viewer) error {
		for _, db := range v.databases() {
			v.add(catalogName, db.Name, db.Collation.CharacterSet().Name(), db.Collation.Name(), nil, "NO")
		}
		return nil
	})

// sizeColumns are the columns that sizes fills.
const sizeColumns = " TABLE_ROWS:unsigned AVG_ROW_LENGTH:unsigned DATA_LENGTH:unsigned MAX_DATA_LENGTH:unsigned INDEX_LENGTH:unsigned DATA_FREE:unsigned "

// dictionaryVersion is what MySQL reports as the version of every table.
const dictionaryVersion = 10

var tablesTable = define("TABLES", `TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name TABLE_TYPE ENGINE VERSION:int ROW_FORMAT`+sizeColumns+`
	AUTO_INCREMENT:unsigned CREATE_TIME:time UPDATE_TIME:time CHECK_TIME:time TABLE_COLLATION CHECKSUM:int CREATE_OPTIONS TABLE_COMMENT:text`,
	func(v *viewer) error {
		for _, t := range v.tables() {
			sizes, err := v.sizes(t)
			if err != nil {
				return err
			}
			var next uint64
			if v.wants("AUTO_INCREMENT") {
				if next, err = v.nextAutoIncrement(t); err != nil {
					return err
				}
			}
			v.add(slices.Concat([]any{catalogName, t.Database, t.Name, "BASE TABLE", engineName, dictionaryVersion, "Dynamic"}, sizes,
				[]any{only(next > 0, next), t.Created, nil, nil, t.Collation.Name(), nil, "", t.Comment})...)
		}
		unsized := make([]any, 10)
		for _, view := range v.views() {
			v.add(slices.Concat([]any{catalogName, view.Database, view.Name, "VIEW"}, unsized, []any{view.Created, nil, nil, nil, nil, nil, "VIEW"})...)
		}
		for _, t := range v.systemTables() {
			v.add(slices.Concat([]any{catalogName, t.Database, t.Name, "SYSTEM VIEW"}, unsized, []any{nil, nil, nil, nil, nil, "", ""})...)
		}
		slices.SortFunc(v.rows, func(a, b sql.Row) int {
			return cmp.Or(strings.Compare(a[1].(string), b[1].(string)), strings.Compare(a[2].(string), b[2].(string)))
		})
		return nil
	})

// sizes estimates a table's rows and the bytes that it takes in the store.
func (v *viewer) sizes(t *catalog.Table) ([]any, error) {
	var rows, data, index uint64
	if !v.wants("TABLE_ROWS", "AVG_ROW_LENGTH", "DATA_LENGTH", "INDEX_LENGTH") {
		return make([]any, len(strings.Fields(sizeColumns))), nil
	}
	rows, _, err := plan.Estimate(v.ctx, t, nil)
	for i := 0; i <= len(t.Indexes) && err == nil; i++ {
		var size uint64
		if size, err = v.indexSize(t.AllIndexes()[i], rows); i == 0 {
			data = size
		} else {
			index += size
		}
	}
	var average uint64
	if rows > 0 {
		average = data / rows
	}
	return []any{rows, average, data, uint64(0), index, uint64(0)}, err
}

// indexSize asks the store, which does not count rows that are still in memory.
// For an index that has no others, it extrapolates from the first entries.
func (v *viewer) indexSize(ix *catalog.Index, rows uint64) (uint64, error) {
	const sampled = 100
	prefix := table.Prefix(ix)
	if size, err := v.session.Services.DB.EstimateSize(prefix, table.PrefixEnd(prefix)); size > 0 || rows == 0 || err != nil {
		return size, err
	}
	entries := v.session.Txn.View().Untracked().Scan(v.ctx, prefix, table.PrefixEnd(prefix), false)
	defer entries.Close()
	var count, size uint64
	for ; count < sampled && entries.Next(); count++ {
		size += uint64(len(entries.Key()) + len(entries.Value()))
	}
	return size * rows / max(count, 1), entries.Err()
}

// cardinalities estimates the distinct values of an index's first 1, 2... parts.
func (v *viewer) cardinalities(t *catalog.Table, ix *catalog.Index) ([]uint64, error) {
	if !v.wants("CARDINALITY") {
		return make([]uint64, len(ix.Parts)), nil
	}
	_, distinct, err := plan.Estimate(v.ctx, t, ix)
	return distinct, err
}

var partitionsTable = define("PARTITIONS", `TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name PARTITION_NAME SUBPARTITION_NAME
	PARTITION_ORDINAL_POSITION:int SUBPARTITION_ORDINAL_POSITION:int PARTITION_METHOD SUBPARTITION_METHOD PARTITION_EXPRESSION
	SUBPARTITION_EXPRESSION PARTITION_DESCRIPTION`+sizeColumns+`CREATE_TIME:time UPDATE_TIME:time CHECK_TIME:time CHECKSUM:int
	PARTITION_COMMENT NODEGROUP TABLESPACE_NAME`, func(v *viewer) error {
	for _, t := range v.tables() {
		sizes, err := v.sizes(t)
		if err != nil {
			return err
		}
		v.add(slices.Concat([]any{catalogName, t.Database, t.Name}, make([]any, 9), sizes, []any{t.Created, nil, nil, nil, "", "", nil})...)
	}
	return nil
})

var viewsTable = define("VIEWS", `TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name VIEW_DEFINITION:text CHECK_OPTION IS_UPDATABLE DEFINER
	SECURITY_TYPE CHARACTER_SET_CLIENT COLLATION_CONNECTION`, func(v *viewer) error {
	for _, view := range v.views() {
		v.add(catalogName, view.Database, view.Name, when(v.mayReadView(view), v.qualifiedQuery(view)), cmp.Or(view.CheckOption, "NONE"), yesNo(view.Updatable),
			definer(view.Origin), security(view.Origin), view.ClientCharset, view.Collation.Name())
	}
	return nil
})
