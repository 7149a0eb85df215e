package show

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// programHeaders follow the definition of a stored program. A + stands for a space.
const programHeaders = " character_set_client collation_connection Database+Collation"

func parseShowCreate(r *syntax.Reader, _ bool) statement {
	kind := r.NeedAny("TABLE", "VIEW", "DATABASE", "SCHEMA", "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT")
	if kind == "DATABASE" || kind == "SCHEMA" {
		ifNotExists, name := r.Accept("IF", "NOT", "EXISTS"), r.NeedName()
		return func(v *viewer) error { return v.showDatabase(name, ifNotExists) }
	}
	name := r.NeedObject()
	return func(v *viewer) (err error) {
		if kind == "TABLE" || kind == "VIEW" {
			return v.showRelation(name, kind == "VIEW")
		}
		if v.database, err = v.databaseOr(name.Database); err != nil {
			return err
		}
		switch kind {
		case "TRIGGER":
			return v.showTrigger(name.Name)
		case "PROCEDURE":
			return v.showRoutine(catalog.Procedure, name.Name, "Procedure")
		case "FUNCTION":
			return v.showRoutine(catalog.Function, name.Name, "Function")
		}
		return v.showEvent(name.Name)
	}
}

// answerSource answers with a row whose text column is a definition. A dump takes that column's
// bytes unconverted and loads them as charset, so the column must be in it, and lose no character.
func (v *viewer) answerSource(charset sql.CharacterSetID, columns string, row []any) error {
	if !value.Recodes(charset) {
		charset = sql.CharacterSet_utf8mb4
	}
	err := v.answer(columns, row)
	for i, c := range v.columns {
		if types.IsTextBlob(c.Type) {
			v.columns[i].Type = types.CreateLongText(charset.DefaultCollation())
		}
	}
	return err
}

func (v *viewer) showDatabase(name string, ifNotExists bool) error {
	if err := v.enterDatabase(name); err != nil {
		return err
	}
	c := v.databases()[0].Collation
	return v.answer("Database Create+Database:text", []any{v.database,
		"CREATE DATABASE " + when(ifNotExists, "/*!32312 IF NOT EXISTS*/ ") + v.requoted(syntax.Quote(v.database)) + " /*!40100 DEFAULT CHARACTER SET " +
			c.CharacterSet().Name() + when(namesCollation(c), " COLLATE "+c.Name()) + " */ /*!80016 DEFAULT ENCRYPTION='N' */"})
}

func (v *viewer) showRelation(name syntax.ObjectName, onlyView bool) error {
	if err := v.enterTable(name); err != nil {
		return err
	}
	if views := v.views(); len(views) > 0 {
		return v.showView(views[0])
	}
	if onlyView {
		return sqlerr.WrongObject.New(v.database, v.table, "VIEW")
	}
	t := append(v.tables(), v.systemTables()...)[0]
	if !t.Temporary && !v.seesWhole(t) {
		return v.denied("SHOW")
	}
	next, err := v.nextAutoIncrement(t)
	if err != nil {
		return err
	}
	return v.answerSource(sql.CharacterSet_utf8mb4, "Table Create+Table:text", []any{t.Name, v.requoted(createTable(t, next, v.session.Settings.Zone))})
}

// requoted puts a definition's names in double quotes under ANSI_QUOTES, where tools that parse it expect them.
func (v *viewer) requoted(definition string) string {
	if !v.session.Settings.SQLMode.Has(session.AnsiQuotes) {
		return definition
	}
	var text strings.Builder
	lexer, end := syntax.NewLexer(definition, syntax.Mode{}), 0
	for t := lexer.Next(); t.Kind != syntax.EOF; t = lexer.Next() {
		if t.Kind == syntax.QuotedName {
			text.WriteString(definition[end:t.Pos] + `"` + strings.ReplaceAll(t.Value(syntax.Mode{}), `"`, `""`) + `"`)
			end = t.End()
		}
	}
	return text.String() + definition[end:]
}

func (v *viewer) showView(view *catalog.View) error {
	for _, privilege := range []sql.PrivilegeType{sql.PrivilegeType_Select, sql.PrivilegeType_ShowView} {
		if err := v.session.Authority.Require(privilege, view.Database, view.Name, ""); err != nil {
			return err
		}
	}
	name, text := syntax.Quote(view.Name), view.Select
	if v.session.Database != view.Database {
		name, text = syntax.Quote(view.Database)+"."+name, v.qualifiedQuery(view)
	}
	text = "CREATE ALGORITHM=" + view.Algorithm + " DEFINER=" + view.Definer.Quoted() + " SQL SECURITY " + security(view.Origin) + " VIEW " + name +
		when(view.ColumnsListed, " ("+quoteAll(view.Columns)+")") + " AS " + text + when(view.CheckOption != "", " WITH "+view.CheckOption+" CHECK OPTION")
	return v.answerSource(view.Charset(), "View Create+View:text character_set_client collation_connection", []any{view.Name, v.requoted(text), view.ClientCharset, view.Collation.Name()})
}

// qualifiedQuery returns a view's query so that it reads the same from any database.
func (v *viewer) qualifiedQuery(view *catalog.View) string {
	stored := func(function string) bool { return query.IsStoredFunction(v.ctx, view.Database, function) }
	return syntax.Spell(view.Select, syntax.Mode{}).Qualify(view.Database, stored).String()
}

func (v *viewer) showTrigger(name string) error {
	t, trigger, ok := v.session.Catalog.Trigger(v.database, name)
	if !ok {
		return sqlerr.NoSuchTrigger.New()
	}
	if !v.may(sql.PrivilegeType_Trigger, t.Database, t.Name, "") {
		return sqlerr.SpecificAccessDenied.New("TRIGGER")
	}
	row := append([]any{trigger.Name, trigger.SQLMode, createTrigger(t, trigger)}, v.originFacts(t.Database, trigger.Origin)...)
	return v.answerSource(trigger.Charset(), "Trigger sql_mode SQL+Original+Statement:text"+programHeaders+" Created:moment", append(row, trigger.Created))
}

func (v *viewer) showRoutine(kind catalog.RoutineKind, name, title string) error {
	r, ok := v.session.Catalog.Routine(kind, v.database, name)
	if !ok || !v.seesRoutine(r) {
		return sqlerr.DoesNotExist.New(kind.String(), name)
	}
	row := append([]any{r.Name, r.SQLMode, only(v.mayRead(r), createRoutine(r))}, v.originFacts(r.Database, r.Origin)...)
	return v.answerSource(r.Charset(), title+" sql_mode Create+"+title+":text"+programHeaders, row)
}

func (v *viewer) showEvent(name string) error {
	if err := v.session.Authority.Require(sql.PrivilegeType_Event, v.database, "", ""); err != nil {
		return err
	}
	e, ok := v.session.Catalog.Event(v.database, name)
	if !ok {
		return sqlerr.NoSuchEvent.New(name)
	}
	row := append([]any{e.Name, e.SQLMode, e.TimeZone, createEvent(e)}, v.originFacts(e.Database, e.Origin)...)
	return v.answerSource(e.Charset(), "Event sql_mode time_zone Create+Event:text"+programHeaders, row)
}
