package show

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// perCollation makes a system table's rows from the collations that columns may have.
func perCollation(add func(*viewer, sql.Collation)) func(*viewer) error {
	return func(v *viewer) error {
		all := sql.NewCollationsIterator()
		for c, ok := all.Next(); ok; c, ok = all.Next() {
			if c.ID != sql.Collation_Unspecified && catalog.Supported(c.ID) {
				add(v, c)
			}
		}
		v.sortByFirstColumn()
		return nil
	}
}

func isDefault(c sql.Collation) bool { return c.ID == c.CharacterSet.DefaultCollation() }

var characterSetsTable = define("CHARACTER_SETS", "CHARACTER_SET_NAME DEFAULT_COLLATE_NAME DESCRIPTION MAXLEN:int",
	perCollation(func(v *viewer, c sql.Collation) {
		if isDefault(c) {
			v.add(c.CharacterSet.Name(), c.Name, c.CharacterSet.Description(), c.CharacterSet.MaxLength())
		}
	}))

var collationsTable = define("COLLATIONS", "COLLATION_NAME CHARACTER_SET_NAME ID:int IS_DEFAULT IS_COMPILED SORTLEN:int PAD_ATTRIBUTE",
	perCollation(func(v *viewer, c sql.Collation) {
		v.add(c.Name, c.CharacterSet.Name(), int(c.ID), when(isDefault(c), "Yes"), "Yes", int(c.SortLength), c.PadAttribute)
	}))

var applicabilityTable = define("COLLATION_CHARACTER_SET_APPLICABILITY", "COLLATION_NAME CHARACTER_SET_NAME",
	perCollation(func(v *viewer, c sql.Collation) { v.add(c.Name, c.CharacterSet.Name()) }))

var enginesTable = define("ENGINES", "ENGINE SUPPORT COMMENT TRANSACTIONS XA SAVEPOINTS", func(v *viewer) error {
	v.add(engineName, "DEFAULT", "Percolator transactions, row-level locking and foreign keys", "YES", "NO", "YES")
	return nil
})

// keywordsTable has only the reserved words, which drivers read to know what to quote.
var keywordsTable = define("KEYWORDS", "WORD RESERVED:int", func(v *viewer) error {
	for word := range syntax.ReservedWords() {
		v.add(strings.ToUpper(word), 1)
	}
	v.sortByFirstColumn()
	return nil
})

// Tools ask for these, and percodb has nothing to put in them.
var (
	pluginsTable = define("PLUGINS", `PLUGIN_NAME PLUGIN_VERSION PLUGIN_STATUS PLUGIN_TYPE PLUGIN_TYPE_VERSION PLUGIN_LIBRARY
		PLUGIN_LIBRARY_VERSION PLUGIN_AUTHOR PLUGIN_DESCRIPTION PLUGIN_LICENSE LOAD_OPTION`, noRows)

	emptyTables = []*systemTable{
		pluginsTable,
		define("COLUMN_STATISTICS", "SCHEMA_NAME:name TABLE_NAME:name COLUMN_NAME HISTOGRAM:text", noRows),
		define("FILES", `FILE_ID:int FILE_NAME FILE_TYPE TABLESPACE_NAME TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name LOGFILE_GROUP_NAME
			LOGFILE_GROUP_NUMBER:int ENGINE FREE_EXTENTS:int TOTAL_EXTENTS:int EXTENT_SIZE:int INITIAL_SIZE:int MAXIMUM_SIZE:int
			AUTOEXTEND_SIZE:int VERSION:int ROW_FORMAT DATA_FREE:int STATUS EXTRA`, noRows),
		define("LIBRARIES", `LIBRARY_CATALOG LIBRARY_SCHEMA:name LIBRARY_NAME LIBRARY_DEFINITION:text LANGUAGE CREATED:time LAST_ALTERED:time
			SQL_MODE LIBRARY_COMMENT:text CREATOR`, noRows),
		define("OPTIMIZER_TRACE", "QUERY TRACE MISSING_BYTES_BEYOND_MAX_MEM_SIZE:int INSUFFICIENT_PRIVILEGES:int", noRows),
		define("PROFILING", "QUERY_ID:int SEQ:int STATE DURATION", noRows),
	}
)

func noRows(*viewer) error { return nil }
