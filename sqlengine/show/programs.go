package show

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/program"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// originColumns are the columns that originFacts fills.
const originColumns = " CHARACTER_SET_CLIENT COLLATION_CONNECTION DATABASE_COLLATION"

func (v *viewer) originFacts(db string, o catalog.Origin) []any {
	database, _ := v.session.Catalog.Database(db)
	return []any{o.ClientCharset, o.Collation.Name(), database.Collation.Name()}
}

func definer(o catalog.Origin) string { return o.Definer.User + "@" + o.Definer.Host }

func security(o catalog.Origin) string {
	if o.Invoker {
		return "INVOKER"
	}
	return "DEFINER"
}

var triggersTable = define("TRIGGERS", `TRIGGER_CATALOG TRIGGER_SCHEMA:name TRIGGER_NAME EVENT_MANIPULATION EVENT_OBJECT_CATALOG
	EVENT_OBJECT_SCHEMA:name EVENT_OBJECT_TABLE:name ACTION_ORDER:int ACTION_CONDITION ACTION_STATEMENT:text ACTION_ORIENTATION
	ACTION_TIMING ACTION_REFERENCE_OLD_TABLE ACTION_REFERENCE_NEW_TABLE ACTION_REFERENCE_OLD_ROW ACTION_REFERENCE_NEW_ROW
	CREATED:moment SQL_MODE DEFINER`+originColumns, perTable(func(v *viewer, t *catalog.Table) {
	if !v.may(sql.PrivilegeType_Trigger, t.Database, t.Name, "") {
		return
	}
	// A dump creates triggers in this order, so it must keep their firing order.
	byKind := func(a, b *catalog.Trigger) int {
		if a.Timing == catalog.Async || b.Timing == catalog.Async {
			return cmp.Compare(a.Timing, b.Timing)
		}
		return cmp.Or(cmp.Compare(a.Events, b.Events), cmp.Compare(a.Timing, b.Timing))
	}
	triggers, order := slices.SortedStableFunc(slices.Values(t.Triggers), byKind), 0
	for i, trigger := range triggers {
		if order++; i > 0 && byKind(triggers[i-1], trigger) != 0 {
			order = 1
		}
		v.add(append([]any{
			catalogName, t.Database, trigger.Name, strings.Join(events(trigger), ","), catalogName, t.Database, t.Name, order, nil, trigger.Body, "ROW",
			timing(trigger), nil, nil, "OLD", "NEW", trigger.Created, trigger.SQLMode, definer(trigger.Origin),
		}, v.originFacts(t.Database, trigger.Origin)...)...)
	}
}))

func timing(trigger *catalog.Trigger) string {
	if trigger.Timing == catalog.Before {
		return "BEFORE"
	}
	return "AFTER"
}

func events(trigger *catalog.Trigger) (names []string) {
	for i, name := range []string{"INSERT", "UPDATE", "DELETE"} {
		if trigger.Events&(catalog.Insert<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = syntax.Quote(name)
	}
	return strings.Join(quoted, ",")
}

func createTrigger(t *catalog.Table, trigger *catalog.Trigger) string {
	names := events(trigger)
	if len(trigger.UpdateOf) > 0 {
		names[slices.Index(names, "UPDATE")] += " OF " + quoteAll(trigger.UpdateOf)
	}
	return "CREATE DEFINER=" + trigger.Definer.Quoted() + " TRIGGER " + syntax.Quote(trigger.Name) + when(trigger.Timing == catalog.Async, " ASYNC") +
		" " + timing(trigger) + " " + strings.Join(names, " OR ") + " ON " + syntax.Quote(t.Name) + " FOR EACH ROW " + trigger.Body
}

var routinesTable = define("ROUTINES", `SPECIFIC_NAME ROUTINE_CATALOG ROUTINE_SCHEMA:name ROUTINE_NAME ROUTINE_TYPE `+typeColumns+`
	DTD_IDENTIFIER:text ROUTINE_BODY ROUTINE_DEFINITION:text EXTERNAL_NAME EXTERNAL_LANGUAGE PARAMETER_STYLE IS_DETERMINISTIC
	SQL_DATA_ACCESS SQL_PATH SECURITY_TYPE CREATED:time LAST_ALTERED:time SQL_MODE ROUTINE_COMMENT:text DEFINER`+originColumns,
	func(v *viewer) error {
		for _, r := range v.routines() {
			returns := []any{"", nil, nil, nil, nil, nil, nil, nil, nil}
			if r.Returns != nil {
				returns = typeFacts(catalog.SpecOf(r.Returns))
			}
			v.add(slices.Concat([]any{r.Name, catalogName, r.Database, r.Name, r.Kind.String()}, returns, []any{
				"SQL", only(v.mayRead(r), r.Body), nil, "SQL", "SQL", yesNo(r.Deterministic), cmp.Or(r.DataAccess, containsSQL), nil,
				security(r.Origin), r.Created, cmp.Or(r.Altered, r.Created), r.SQLMode, r.Comment, definer(r.Origin),
			}, v.originFacts(r.Database, r.Origin))...)
		}
		return nil
	})

const containsSQL = "CONTAINS SQL"

var parametersTable = define("PARAMETERS", `SPECIFIC_CATALOG SPECIFIC_SCHEMA:name SPECIFIC_NAME ORDINAL_POSITION:int PARAMETER_MODE
	PARAMETER_NAME `+typeColumns+`DTD_IDENTIFIER:text ROUTINE_TYPE`, func(v *viewer) error {
	for _, r := range v.routines() {
		add := func(position int, mode, name any, typ sql.Type) {
			v.add(slices.Concat([]any{catalogName, r.Database, r.Name, position, mode, name}, typeFacts(catalog.SpecOf(typ)), []any{r.Kind.String()})...)
		}
		if r.Returns != nil {
			add(0, nil, nil, r.Returns)
		}
		for i, p := range r.Parameters {
			add(i+1, when(p.In, "IN")+when(p.Out, "OUT"), p.Name, p.Type)
		}
	}
	return nil
})

func createRoutine(r *catalog.Routine) string {
	const indent = "\n    "
	text := "CREATE DEFINER=" + r.Definer.Quoted() + " " + r.Kind.String() + " " + syntax.Quote(r.Name) + "(" + r.ParameterText + ")"
	if r.Returns != nil {
		spec := catalog.SpecOf(r.Returns)
		if text += " RETURNS " + spec.String(); spec.HasCharset() {
			charset := spec.Collation.CharacterSet()
			text += " CHARSET " + charset.Name() + when(spec.Collation != charset.DefaultCollation(), " COLLATE "+spec.Collation.Name())
		}
	}
	return text + when(cmp.Or(r.DataAccess, containsSQL) != containsSQL, indent+r.DataAccess) + when(r.Deterministic, indent+"DETERMINISTIC") +
		when(r.Invoker, indent+"SQL SECURITY INVOKER") + when(r.Comment != "", indent+"COMMENT "+syntax.QuoteString(r.Comment)) + "\n" + r.Body
}

var eventsTable = define("EVENTS", `EVENT_CATALOG EVENT_SCHEMA:name EVENT_NAME DEFINER TIME_ZONE EVENT_BODY EVENT_DEFINITION:text
	EVENT_TYPE EXECUTE_AT:time INTERVAL_VALUE INTERVAL_FIELD SQL_MODE STARTS:time ENDS:time STATUS ON_COMPLETION CREATED:time
	LAST_ALTERED:time LAST_EXECUTED:time EVENT_COMMENT ORIGINATOR:int`+originColumns, func(v *viewer) error {
	for _, e := range v.session.Catalog.Events(v.database) {
		if !v.may(sql.PrivilegeType_Event, e.Database, "", "") {
			continue
		}
		kind, status, recurs := "ONE TIME", "DISABLED", e.Every != ""
		if recurs {
			kind = "RECURRING"
		}
		if e.Enabled {
			status = "ENABLED"
		}
		last, err := program.LastRun(v.ctx, e)
		if err != nil {
			return err
		}
		starts := eventTime(e, e.Starts)
		v.add(append([]any{
			catalogName, e.Database, e.Name, definer(e.Origin), e.TimeZone, "SQL", e.Body, kind, only(!recurs, starts), only(recurs, e.Every),
			only(recurs, e.Unit), e.SQLMode, only(recurs, starts), only(!e.Ends.IsZero(), eventTime(e, e.Ends)), status, completion(e), e.Created,
			cmp.Or(e.Altered, e.Created), only(!last.IsZero(), eventTime(e, last)), e.Comment, 1,
		}, v.originFacts(e.Database, e.Origin)...)...)
	}
	return nil
})

func completion(e *catalog.Event) string { return when(!e.Preserve, "NOT ") + "PRESERVE" }

func createEvent(e *catalog.Event) string {
	at := func(t time.Time) string { return syntax.QuoteString(time.Time(eventTime(e, t)).Format(time.DateTime)) }
	schedule, status := "AT "+at(e.Starts), "DISABLE"
	if e.Every != "" {
		schedule = "EVERY " + e.Every + " " + e.Unit + " STARTS " + at(e.Starts) + when(!e.Ends.IsZero(), " ENDS "+at(e.Ends))
	}
	if e.Enabled {
		status = "ENABLE"
	}
	return "CREATE DEFINER=" + e.Definer.Quoted() + " EVENT " + syntax.Quote(e.Name) + " ON SCHEDULE " + schedule + " ON COMPLETION " + completion(e) +
		" " + status + when(e.Comment != "", " COMMENT "+syntax.QuoteString(e.Comment)) + " DO " + e.Body
}
