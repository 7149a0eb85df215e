package show

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/value"
)

const (
	informationSchema = "information_schema"
	performanceSchema = "performance_schema"
	catalogName       = "def"
)

// systemTable is a table whose rows are computed.
type systemTable struct {
	name    string
	columns []session.Column
	rows    func(*viewer) error
}

// columnTypes are the types that parseColumnList knows. Names of databases and tables are case-sensitive.
var columnTypes = map[string]sql.Type{
	"":         types.MustCreateString(sqltypes.VarChar, 2048, sql.Collation_utf8mb3_general_ci),
	"name":     types.MustCreateString(sqltypes.VarChar, 64, sql.Collation_utf8mb3_bin),
	"text":     types.CreateLongText(sql.Collation_utf8mb3_general_ci),
	"int":      types.Int64,
	"unsigned": types.Uint64,
	"time":     value.DatetimeType(0),
	"moment":   value.DatetimeType(2),
}

// parseColumnList reads columns written as NAME or NAME:type. A + in a name stands for a space.
func parseColumnList(list string) (columns []session.Column) {
	for column := range strings.FieldsSeq(list) {
		name, typ, _ := strings.Cut(column, ":")
		columns = append(columns, session.Column{Name: strings.ReplaceAll(name, "+", " "), Type: columnTypes[typ], Nullable: true})
	}
	return columns
}

func define(name, columns string, rows func(*viewer) error) *systemTable {
	return &systemTable{name, parseColumnList(columns), rows}
}

// SystemTables returns information_schema, and the tables of performance_schema that list variables and connections.
func SystemTables() (tables []*session.SystemTable) {
	for _, t := range append([]*systemTable{
		schemataTable, tablesTable, columnsTable, statisticsTable, viewsTable, partitionsTable,
		tableConstraintsTable, keyColumnUsageTable, referentialConstraintsTable, checkConstraintsTable,
		triggersTable, routinesTable, parametersTable, eventsTable,
		viewTableUsageTable, viewRoutineUsageTable, geometryColumnsTable, keywordsTable,
		processesTable, enginesTable, characterSetsTable, collationsTable, applicabilityTable,
	}, emptyTables...) {
		tables = append(tables, t.in(informationSchema))
	}
	processes := &systemTable{"processlist", processesTable.columns, processesTable.rows}
	for _, t := range []*systemTable{sessionVariablesTable, globalVariablesTable, sessionStatusTable, globalStatusTable, processes} {
		tables = append(tables, t.in(performanceSchema))
	}
	return tables
}

// The columns that hold the database and the table of whatever a row describes.
var (
	databaseColumns = []string{
		"SCHEMA_NAME", "TABLE_SCHEMA", "CONSTRAINT_SCHEMA", "TRIGGER_SCHEMA", "EVENT_OBJECT_SCHEMA", "ROUTINE_SCHEMA", "SPECIFIC_SCHEMA", "EVENT_SCHEMA",
	}
	tableColumns = []string{"TABLE_NAME", "EVENT_OBJECT_TABLE"}
)

func (t *systemTable) in(database string) *session.SystemTable {
	rows := func(ctx *sql.Context, equal map[int]any, emit func(sql.Row) error) error {
		v := newViewer(ctx)
		for position, wanted := range equal {
			name, _ := wanted.(string)
			// The columns' collation ignores trailing spaces, and no name has any.
			if name = strings.TrimRight(name, " "); slices.Contains(databaseColumns, t.columns[position].Name) {
				v.database = name
			} else if slices.Contains(tableColumns, t.columns[position].Name) {
				v.table = name
			}
		}
		err := t.rows(v)
		for i := 0; i < len(v.rows) && err == nil; i++ {
			err = emit(v.rows[i])
		}
		return err
	}
	return &session.SystemTable{Database: database, Name: t.name, Columns: t.columns, Rows: rows}
}

// tableOf describes the columns of a view, a system table or an answer as a table.
func tableOf(database, name string, columns []session.Column) *catalog.Table {
	t := &catalog.Table{Database: database, Name: name, Primary: &catalog.Index{}, Slots: len(columns), Collation: sql.Collation_utf8mb3_general_ci}
	for i, c := range columns {
		t.Columns = append(t.Columns, &catalog.Column{Name: c.Name, Declared: catalog.SpecOf(c.Type), Type: c.Type, Nullable: c.Nullable, Slot: i})
	}
	return t
}
