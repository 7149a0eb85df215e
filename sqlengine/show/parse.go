package show

import (
	"cmp"
	"math"
	"strings"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// form is one SHOW statement: the words that begin it, and how to read the rest.
type form struct {
	words string
	parse func(r *syntax.Reader, full bool) statement
}

const originHeaders = ",character_set_client,collation_connection,Database Collation=DATABASE_COLLATION"

var (
	charsets = listing{table: characterSetsTable, columns: "Charset=CHARACTER_SET_NAME,Description,Default collation=DEFAULT_COLLATE_NAME,Maxlen"}

	collations = listing{table: collationsTable, columns: `Collation=COLLATION_NAME,Charset=CHARACTER_SET_NAME,Id,Default=IS_DEFAULT,
		Compiled=IS_COMPILED,Sortlen,Pad_attribute`}

	engines = listing{table: enginesTable, columns: "Engine,Support,Comment,Transactions,XA,Savepoints"}

	tableStatus = listing{table: tablesTable, columns: `Name=TABLE_NAME,Engine,Version,Row_format,Rows=TABLE_ROWS,Avg_row_length,Data_length,
		Max_data_length,Index_length,Data_free,Auto_increment,Create_time,Update_time,Check_time,Collation=TABLE_COLLATION,Checksum,
		Create_options,Comment=TABLE_COMMENT`}

	briefColumns = listing{table: columnsTable, columns: "Field=COLUMN_NAME,Type=COLUMN_TYPE,Null=IS_NULLABLE,Key=COLUMN_KEY,Default=COLUMN_DEFAULT,Extra"}

	fullColumns = listing{table: columnsTable, columns: `Field=COLUMN_NAME,Type=COLUMN_TYPE,Collation=COLLATION_NAME,Null=IS_NULLABLE,Key=COLUMN_KEY,
		Default=COLUMN_DEFAULT,Extra,Privileges,Comment=COLUMN_COMMENT`}

	indexes = listing{table: statisticsTable, columns: `Table=TABLE_NAME,Non_unique,Key_name=INDEX_NAME,Seq_in_index,Column_name,Collation,Cardinality,
		Sub_part,Packed,Null=NULLABLE,Index_type,Comment,Index_comment,Visible=IS_VISIBLE,Expression`}

	triggers = listing{table: triggersTable, like: 2, columns: `Trigger=TRIGGER_NAME,Event=EVENT_MANIPULATION,Table=EVENT_OBJECT_TABLE,
		Statement=ACTION_STATEMENT,Timing=ACTION_TIMING,Created,sql_mode,Definer` + originHeaders}

	eventStatus = listing{table: eventsTable, like: 1, columns: `Db=EVENT_SCHEMA,Name=EVENT_NAME,Definer,Time zone=TIME_ZONE,Type=EVENT_TYPE,
		Execute at=EXECUTE_AT,Interval value=INTERVAL_VALUE,Interval field=INTERVAL_FIELD,Starts,Ends,Status,Originator` + originHeaders}

	routineStatus = listing{table: routinesTable, like: 1, columns: `Db=ROUTINE_SCHEMA,Name=ROUTINE_NAME,Type=ROUTINE_TYPE,Language=EXTERNAL_LANGUAGE,
		Definer,Modified=LAST_ALTERED,Created,Security_type,Comment=ROUTINE_COMMENT` + originHeaders}
)

var forms = []form{
	{"DATABASES", parseDatabases},
	{"SCHEMAS", parseDatabases},
	{"TABLES", parseTables},
	{"TABLE STATUS", inDatabase(tableStatus)},
	{"COLUMNS", parseColumns},
	{"FIELDS", parseColumns},
	{"INDEX", parseIndexes},
	{"INDEXES", parseIndexes},
	{"KEYS", parseIndexes},
	{"TRIGGERS", inDatabase(triggers)},
	{"EVENTS", inDatabase(eventStatus)},
	{"PROCEDURE STATUS", routinesOf("PROCEDURE")},
	{"FUNCTION STATUS", routinesOf("FUNCTION")},
	{"CHARACTER SET", everywhere(charsets)},
	{"CHAR SET", everywhere(charsets)},
	{"CHARSET", everywhere(charsets)},
	{"COLLATION", everywhere(collations)},
	{"ENGINES", everywhere(engines)},
	{"STORAGE ENGINES", everywhere(engines)},
	{"PLUGINS", everywhere(listing{table: pluginsTable, columns: "Name=PLUGIN_NAME,Status=PLUGIN_STATUS,Type=PLUGIN_TYPE,Library=PLUGIN_LIBRARY,License=PLUGIN_LICENSE"})},
	{"VARIABLES", settings(sessionVariablesTable)},
	{"SESSION VARIABLES", settings(sessionVariablesTable)},
	{"LOCAL VARIABLES", settings(sessionVariablesTable)},
	{"GLOBAL VARIABLES", settings(globalVariablesTable)},
	{"STATUS", settings(sessionStatusTable)},
	{"SESSION STATUS", settings(sessionStatusTable)},
	{"LOCAL STATUS", settings(sessionStatusTable)},
	{"GLOBAL STATUS", settings(globalStatusTable)},
	{"PROCESSLIST", parseProcesses},
	{"WARNINGS", conditions(false)},
	{"ERRORS", conditions(true)},
	{"COUNT ( * ) WARNINGS", conditionCount("@@session.warning_count", false)},
	{"COUNT ( * ) ERRORS", conditionCount("@@session.error_count", true)},
	{"CREATE", parseShowCreate},
	// There is no table cache, no profiler, no binary log and no replication.
	{"OPEN TABLES", nothing("Database Table In_use:int Name_locked:int")},
	{"PROFILES", nothing("Query_ID:int Duration Query")},
	{"MASTER STATUS", nothing(logStatusColumns)},
	{"BINARY LOG STATUS", nothing(logStatusColumns)},
	{"SLAVE STATUS", nothing("Slave_IO_State Master_Host Master_User Master_Port:int")},
	{"REPLICA STATUS", nothing("Replica_IO_State Source_Host Source_User Source_Port:int")},
	{"REPLICAS", nothing("Server_Id:int Host Port:int Source_Id:int Replica_UUID")},
	{"BINARY LOGS", refused(sqlerr.NoBinaryLog.New())},
	{"MASTER LOGS", refused(sqlerr.NoBinaryLog.New())},
	{"BINLOG EVENTS", refused(sqlerr.NoBinaryLog.New())},
	{"ENGINE", refused(sqlerr.Unsupported("SHOW ENGINE"))},
	{"PROFILE", refused(sqlerr.Unsupported("SHOW PROFILE"))},
	{"PRIVILEGES", refused(sqlerr.Unsupported("SHOW PRIVILEGES"))},
}

const logStatusColumns = "File Position:int Binlog_Do_DB Binlog_Ignore_DB Executed_Gtid_Set"

func parseShow(r *syntax.Reader) statement {
	r.Need("SHOW")
	r.Accept("EXTENDED")
	full := r.Accept("FULL")
	for _, form := range forms {
		if r.Accept(strings.Fields(form.words)...) {
			return form.parse(r, full)
		}
	}
	r.Fail()
	return nil
}

func parseFrom(r *syntax.Reader) string {
	if r.AcceptAny("FROM", "IN") == "" {
		return ""
	}
	return r.NeedName()
}

func everywhere(l listing) func(*syntax.Reader, bool) statement {
	return func(r *syntax.Reader, _ bool) statement {
		f := parseFilter(r)
		return func(v *viewer) error { return v.list(l, f) }
	}
}

func settings(table *systemTable) func(*syntax.Reader, bool) statement {
	return everywhere(listing{table: table, columns: "Variable_name,Value=VARIABLE_VALUE"})
}

func inDatabase(l listing) func(*syntax.Reader, bool) statement {
	return func(r *syntax.Reader, _ bool) statement {
		db, f := parseFrom(r), parseFilter(r)
		return func(v *viewer) error {
			if err := v.enterDatabase(db); err != nil {
				return err
			}
			// A dump asks for each table in turn, by a pattern that matches only it.
			if v.table = f.exactName(); l.table == eventsTable {
				v.table = ""
			}
			return v.list(l, f)
		}
	}
}

func routinesOf(kind string) func(*syntax.Reader, bool) statement {
	return func(r *syntax.Reader, _ bool) statement {
		f := parseFilter(r)
		return func(v *viewer) error {
			if err := v.list(routineStatus, f); err != nil {
				return err
			}
			return v.keep(filter{pattern: &kind}, 2)
		}
	}
}

func nothing(columns string) func(*syntax.Reader, bool) statement {
	return func(r *syntax.Reader, _ bool) statement {
		parseFrom(r)
		parseFilter(r)
		return func(v *viewer) error { return v.answer(columns) }
	}
}

func refused(err error) func(*syntax.Reader, bool) statement {
	return func(r *syntax.Reader, _ bool) statement {
		r.Check(err)
		return nil
	}
}

func parseDatabases(r *syntax.Reader, _ bool) statement {
	f := parseFilter(r)
	return func(v *viewer) error {
		return v.list(listing{table: schemataTable, columns: "=SCHEMA_NAME"}, f, "Database"+f.suffix())
	}
}

func parseTables(r *syntax.Reader, full bool) statement {
	db, f := parseFrom(r), parseFilter(r)
	l := listing{table: tablesTable, columns: "=TABLE_NAME" + when(full, ",Table_type")}
	return func(v *viewer) error {
		if err := v.enterDatabase(db); err != nil {
			return err
		}
		v.table = f.exactName()
		return v.list(l, f, "Tables_in_"+v.database+f.suffix())
	}
}

func parseColumns(r *syntax.Reader, full bool) statement {
	if full {
		return ofTable(fullColumns, parseTableFrom(r), parseFilter(r))
	}
	return ofTable(briefColumns, parseTableFrom(r), parseFilter(r))
}

func parseIndexes(r *syntax.Reader, _ bool) statement {
	return ofTable(indexes, parseTableFrom(r), parseFilter(r))
}

func parseTableFrom(r *syntax.Reader) syntax.ObjectName {
	r.NeedAny("FROM", "IN")
	name := r.NeedObject()
	name.Database = cmp.Or(parseFrom(r), name.Database)
	return name
}

func parseDescribe(r *syntax.Reader) statement {
	r.Next()
	name, f := r.NeedObject(), filter{}
	if !r.AtEnd() {
		pattern, err := r.NameOrString()
		r.Check(err)
		f.pattern = &pattern
	}
	return ofTable(briefColumns, name, f)
}

func ofTable(l listing, name syntax.ObjectName, f filter) statement {
	return func(v *viewer) error {
		if err := v.enterTable(name); err != nil {
			return err
		}
		return v.list(l, f)
	}
}

func conditions(onlyErrors bool) func(*syntax.Reader, bool) statement {
	return func(r *syntax.Reader, _ bool) statement {
		offset, limit := uint64(0), uint64(math.MaxUint64)
		if r.Accept("LIMIT") {
			if limit = r.NeedNumber(); r.Accept(",") {
				offset, limit = limit, r.NeedNumber()
			} else if r.Accept("OFFSET") {
				offset = r.NeedNumber()
			}
		}
		return func(v *viewer) error {
			rows := v.conditions(onlyErrors)
			rows = rows[min(offset, uint64(len(rows))):]
			return v.answer("Level Code:int Message", rows[:min(limit, uint64(len(rows)))]...)
		}
	}
}

func conditionCount(header string, onlyErrors bool) func(*syntax.Reader, bool) statement {
	return func(*syntax.Reader, bool) statement {
		return func(v *viewer) error { return v.answer(header+":int", []any{len(v.conditions(onlyErrors))}) }
	}
}
