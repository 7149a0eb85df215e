package show

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/table"
)

// viewer gathers one answer, from what a session may see.
type viewer struct {
	ctx     *sql.Context
	session *session.Session
	source  session.Source
	// database and table narrow what is looked at, unless they are empty.
	database, table string
	// single says that the statement names its table, which may then be temporary.
	single bool
	// wanted names the columns that will be read, or is nil for all.
	wanted []string

	columns []session.Column
	rows    []sql.Row
}

func newViewer(ctx *sql.Context) *viewer { return &viewer{ctx: ctx, session: session.Of(ctx)} }

// wants reports whether any of these columns, which are costly to fill, will be read.
func (v *viewer) wants(columns ...string) bool {
	return v.wanted == nil || slices.ContainsFunc(columns, func(name string) bool { return slices.Contains(v.wanted, name) })
}

// wallTime is a time to show as it is, in whatever zone it has.
type wallTime time.Time

func eventTime(e *catalog.Event, t time.Time) wallTime {
	if zone, err := session.ParseZone(e.TimeZone); err == nil {
		t = t.In(zone)
	}
	return wallTime(t)
}

func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second).Truncate(time.Second)
}

// add adds a row. Instants are shown in the session's zone.
func (v *viewer) add(values ...any) {
	for i, field := range values {
		switch field := field.(type) {
		case int:
			values[i] = int64(field)
		case time.Time:
			values[i] = wallClock(field.In(v.session.Settings.Zone))
		case wallTime:
			values[i] = wallClock(time.Time(field))
		}
	}
	v.rows = append(v.rows, values)
}

// answer sets the whole answer. Its columns are written as for parseColumnList.
func (v *viewer) answer(columns string, rows ...[]any) error {
	v.columns = parseColumnList(columns)
	for _, row := range rows {
		v.add(row...)
	}
	return nil
}

func (v *viewer) sortByFirstColumn() {
	slices.SortFunc(v.rows, func(a, b sql.Row) int { return strings.Compare(a[0].(string), b[0].(string)) })
}

// only returns field if a condition holds, and else NULL.
func only(condition bool, field any) any {
	if condition {
		return field
	}
	return nil
}

func yesNo(yes bool) string {
	if yes {
		return "YES"
	}
	return "NO"
}

// enterDatabase narrows the viewer to a database, or to the session's if name is empty.
func (v *viewer) enterDatabase(name string) (err error) {
	if v.database, err = v.databaseOr(name); err != nil {
		return err
	}
	if !v.seesDatabase(v.database) {
		account := v.session.Authority.Account()
		return sqlerr.DatabaseAccessDenied.New(account.User, account.Host, v.database)
	}
	if len(v.databases()) == 0 {
		return sqlerr.BadDatabase.New(v.database)
	}
	return nil
}

func (v *viewer) databaseOr(name string) (string, error) {
	name, err := v.session.Qualify(name)
	if strings.EqualFold(name, informationSchema) {
		name = informationSchema
	}
	return name, err
}

// enterTable narrows the viewer to a table or view that the session may see.
func (v *viewer) enterTable(name syntax.ObjectName) (err error) {
	if v.database, err = v.databaseOr(name.Database); err != nil {
		return err
	}
	if v.table, v.single = name.Name, true; v.table == "" {
		return sqlerr.WrongTableName.New("")
	}
	if len(v.tables())+len(v.views())+len(v.systemTables()) > 0 {
		return nil
	}
	if !v.sees(v.database, v.table) {
		return v.denied("SELECT")
	}
	if len(v.databases()) == 0 {
		return sqlerr.BadDatabase.New(v.database)
	}
	return sqlerr.NoSuchTable.New(v.database, v.table)
}

func (v *viewer) denied(command string) error {
	account := v.session.Authority.Account()
	return sqlerr.TableAccessDenied.New(command, account.User, account.Host, v.table)
}

// dumping reports whether the client is a dump tool. It is shown no system table: it would
// write those out as stored ones, and loading that would replace a MySQL server's own.
func (v *viewer) dumping() bool {
	return v.session.Client.Program == "mysqldump" || v.session.Client.Program == "mariadb-dump"
}

// showsSystemDatabase hides them all from dump tools, but for one. Unless mysql is listed, MySQL's
// tool writes nothing for --all-databases, and reports success. If it is, MariaDB's fails.
func (v *viewer) showsSystemDatabase(name string) bool {
	return !v.dumping() || name == "mysql" && v.session.Client.Library != "libmariadb"
}

func (v *viewer) databases() []*catalog.Database {
	var all []*catalog.Database
	if v.database == "" {
		all = v.session.Catalog.Databases()
	} else if db, ok := v.session.Catalog.Database(v.database); ok {
		all = append(all, db)
	}
	for _, t := range v.session.Services.SystemTables {
		listed := slices.ContainsFunc(all, func(db *catalog.Database) bool { return db.Name == t.Database })
		if !listed && v.showsSystemDatabase(t.Database) && (v.database == "" || v.database == t.Database) {
			all = append(all, &catalog.Database{Name: t.Database, Collation: sql.Collation_utf8mb3_general_ci})
		}
	}
	slices.SortFunc(all, func(a, b *catalog.Database) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(all, func(db *catalog.Database) bool { return !v.seesDatabase(db.Name) })
}

// narrow returns the tables or views that the viewer looks at, by a look-up if it can.
func narrow[T any](v *viewer, find func(db, name string) (T, bool), list func(db string) []T, nameOf func(T) (db, name string)) []T {
	var found []T
	if v.database == "" || v.table == "" {
		found = list(v.database)
	} else if one, ok := find(v.database, v.table); ok {
		found = []T{one}
	}
	return slices.DeleteFunc(found, func(item T) bool {
		db, name := nameOf(item)
		return v.table != "" && name != v.table || !v.sees(db, name)
	})
}

// hidingTable returns the temporary table that the statement names, if it names one.
func (v *viewer) hidingTable() *catalog.Table {
	if t, ok := v.session.Table(v.database, v.table); ok && t.Temporary && v.single {
		return t
	}
	return nil
}

func (v *viewer) tables() []*catalog.Table {
	if t := v.hidingTable(); t != nil {
		return []*catalog.Table{t}
	}
	return narrow(v, v.session.Catalog.Table, v.session.Catalog.Tables, func(t *catalog.Table) (string, string) { return t.Database, t.Name })
}

func (v *viewer) views() []*catalog.View {
	if v.hidingTable() != nil {
		return nil
	}
	return narrow(v, v.session.Catalog.View, v.session.Catalog.Views, func(view *catalog.View) (string, string) { return view.Database, view.Name })
}

func (v *viewer) systemTables() (tables []*catalog.Table) {
	if v.dumping() {
		return nil
	}
	for _, t := range v.session.Services.SystemTables {
		named := v.table == "" || t.Name == v.table || t.Database == informationSchema && strings.EqualFold(t.Name, v.table)
		if (v.database == "" || t.Database == v.database) && named && v.sees(t.Database, t.Name) {
			tables = append(tables, tableOf(t.Database, t.Name, t.Columns))
		}
	}
	return tables
}

func (v *viewer) routines() []*catalog.Routine {
	return slices.DeleteFunc(v.session.Catalog.Routines(v.database), func(r *catalog.Routine) bool { return !v.seesRoutine(r) })
}

// asTable describes a view's columns.
func (v *viewer) asTable(view *catalog.View) (*catalog.Table, error) {
	name := syntax.ObjectName{Database: view.Database, Name: view.Name}
	tree, err := syntax.Parse("SELECT * FROM "+name.Quoted(), syntax.Mode{})
	if err != nil {
		return nil, err
	}
	q, err := query.Compile(v.ctx, tree.(ast.SelectStatement), session.Source{})
	if err != nil {
		return nil, err
	}
	return tableOf(view.Database, view.Name, q.Columns()), nil
}

// tolerate turns the failure of one view among many into a warning.
func (v *viewer) tolerate(err error) error {
	if v.single || v.ctx.Err() != nil {
		return err
	}
	v.session.Warn(sqlerr.From(err))
	return nil
}

// nextAutoIncrement returns zero for a table that has no such column.
func (v *viewer) nextAutoIncrement(t *catalog.Table) (uint64, error) {
	if t.AutoIncrementColumn() < 0 {
		return 0, nil
	}
	return v.session.Services.DB.Sequence(table.AutoIncrementKey(t)).Peek(v.ctx)
}
