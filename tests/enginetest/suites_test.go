package enginetest

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/dolthub/go-mysql-server/enginetest/queries"
	"github.com/dolthub/go-mysql-server/enginetest/scriptgen/setup"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// step is a statement and what the suite expects of it.
type step struct {
	sql  string
	rows []sql.Row
	// checked is unset if any rows will do.
	checked, fails bool
	unfit          string
}

// script is steps that run on a fresh copy of their suite's tables.
type script []step

type suite struct {
	name    string
	tables  [][]setup.SetupScript
	scripts []script
}

// skips are the statements that mean nothing on a server reached over the wire, or would outlast a script.
var skips = []struct {
	reason  string
	pattern *regexp.Regexp
}{
	{"shows the library's plan or statistics", regexp.MustCompile(`(?i)^\s*(explain|analyze)\b|^\s*desc\w* +(plan|select|format)`)},
	{"reads the library's versioned tables", regexp.MustCompile(`(?i)\bas of\b`)},
	{"sets a global variable", regexp.MustCompile(`(?is)^\s*set\b.*\b(global|persist\w*)\b`)},
	{"uses the server's files", regexp.MustCompile(`(?i)\b(outfile|dumpfile|infile|load_file)\b`)},
	{"changes accounts", regexp.MustCompile(`(?i)^\s*(grant|revoke|(create|alter|drop) +(user|role))\b|\bmysql\.`)},
	{"waits", regexp.MustCompile(`(?i)\bsleep\b`)},
}

// skipped returns why a step is not run, or "".
func (s step) skipped() string {
	for _, skip := range skips {
		if skip.pattern.MatchString(s.sql) {
			return skip.reason
		}
	}
	return s.unfit
}

// unfitness returns why the suite's own marks rule a step out, or "".
func unfitness(skip, bindings bool, dialect string) string {
	switch {
	case dialect != "" && dialect != "mysql":
		return "is in another dialect"
	case skip:
		return "is skipped by the library"
	case bindings:
		return "binds the library's expressions"
	}
	return ""
}

// counted returns the affected rows that a step expects, if it does.
func (s step) counted() (uint64, bool) {
	if len(s.rows) != 1 || len(s.rows[0]) != 1 {
		return 0, false
	}
	result, ok := s.rows[0][0].(types.OkResult)
	return result.RowsAffected, ok
}

func fromQueries(lists ...[]queries.QueryTest) []script {
	var steps script
	for _, q := range slices.Concat(lists...) {
		steps = append(steps, step{q.Query, q.Expected, true, q.ExpectedErr != nil || q.ExpectedErrStr != "", unfitness(q.Skip, q.Bindings != nil, q.Dialect)})
	}
	return []script{steps}
}

func fromErrors(generic []queries.GenericErrorQueryTest, lists ...[]queries.QueryErrorTest) []script {
	var steps script
	for _, q := range generic {
		steps = append(steps, step{sql: q.Query, fails: true, unfit: unfitness(false, q.Bindings != nil, "")})
	}
	for _, q := range slices.Concat(lists...) {
		steps = append(steps, step{sql: q.Query, fails: true, unfit: unfitness(false, q.Bindings != nil, "")})
	}
	return []script{steps}
}

func fromWrites(lists ...[]queries.WriteQueryTest) (scripts []script) {
	for _, w := range slices.Concat(lists...) {
		unfit := unfitness(w.Skip, w.Bindings != nil, w.Dialect)
		scripts = append(scripts, script{{w.WriteQuery, w.ExpectedWriteResult, true, false, unfit}, {w.SelectQuery, w.ExpectedSelect, true, false, unfit}})
	}
	return scripts
}

func fromScripts(lists ...[]queries.ScriptTest) (scripts []script) {
	for _, test := range slices.Concat(lists...) {
		var steps script
		unfit := unfitness(test.Skip, false, test.Dialect)
		for _, statement := range test.SetUpScript {
			steps = append(steps, step{sql: statement, unfit: unfit})
		}
		if test.Query != "" {
			steps = append(steps, step{test.Query, test.Expected, true, test.ExpectedErr != nil, unfit})
		}
		for _, a := range test.Assertions {
			checked := !a.SkipResultsCheck && !a.SkipResultCheckOnServerEngine && (a.ExpectedWarning == 0 || a.Expected != nil)
			steps = append(steps, step{a.Query, a.Expected, checked, a.ExpectedErr != nil || a.ExpectedErrStr != "", cmp.Or(unfit, unfitness(a.Skip, a.Bindings != nil, a.Dialect))})
		}
		scripts = append(scripts, steps)
	}
	return scripts
}

func fromTypes(tests []queries.TypeWireTest) (scripts []script) {
	for _, test := range tests {
		var steps script
		for _, statement := range test.SetUpScript {
			steps = append(steps, step{sql: statement})
		}
		for i, query := range test.Queries {
			steps = append(steps, step{sql: query, rows: test.Results[i], checked: true})
		}
		scripts = append(scripts, steps)
	}
	return scripts
}

func tables(data ...[]setup.SetupScript) [][]setup.SetupScript { return data }

var (
	mytable      = tables(setup.MytableData)
	writeTargets = tables(setup.MytableData, setup.Mytable_del_idxData, setup.NiltableData, setup.TypestableData, setup.OthertableData)
)

// quickSuites are part of go test.
var quickSuites = []suite{
	{"queries", setup.SimpleSetup, fromQueries(queries.QueryTests, queries.KeylessQueries, queries.FunctionQueryTests, queries.DateParseQueries, queries.JoinQueryTests, queries.JSONTableQueryTests)},
	{"indexes", setup.ComplexIndexSetup, fromQueries(queries.ComplexIndexQueries)},
	{"null-ranges", setup.NullsSetup, fromQueries(queries.NullRangeTests)},
	{"windows", mytable, fromScripts(queries.WindowFunctionsScriptTests, queries.WindowRowFramesScriptTests, queries.WindowRangeFramesScriptTests, queries.NamedWindowsScriptTests)},
}

var longSuites = []suite{
	{"scripts", nil, fromScripts(queries.ScriptTests, queries.NumericErrorQueries, queries.RowLimitTests, queries.TimeQueryTests, queries.PreparedScriptTests, queries.VariableQueries, queries.AnsiQuotesTests)},
	{"joins", nil, fromScripts(queries.JoinScriptTests, queries.LateralJoinScriptTests, queries.SQLLogicJoinTests, queries.SQLLogicSubqueryTests, queries.DerivedTableOuterScopeVisibilityQueries, queries.OrderByGroupByScriptTests)},
	{"aliases", mytable, fromScripts(queries.ColumnAliasQueries)},
	{"json", nil, fromScripts(queries.JsonScripts, queries.JSONTableScriptTests)},
	{"collations", nil, fromScripts(queries.CharsetCollationEngineTests)},
	{"insert", slices.Concat(writeTargets, tables(setup.KeylessData, setup.EmptytableData, setup.AutoincrementData)), fromWrites(queries.InsertQueries, queries.ReplaceQueries)},
	{"update", slices.Concat(writeTargets, tables(setup.FloattableData, setup.Pk_tablesData, setup.TabletestData)), fromWrites(queries.UpdateWriteQueryTests, queries.UpdateIgnoreTests)},
	{"delete", tables(setup.MytableData, setup.TabletestData), fromWrites(queries.DeleteTests, queries.DeleteJoinTests)},
	{"writes", nil, fromScripts(queries.InsertScripts, queries.InsertErrorScripts, queries.InsertIgnoreScripts, queries.InsertDuplicateKeyKeyless, queries.IgnoreWithDuplicateUniqueKeyKeylessScripts,
		queries.UpdateScriptTests, queries.UpdateIgnoreScripts, queries.UpdateErrorScripts, queries.OnUpdateExprScripts)},
	{"columns", nil, fromScripts(queries.ColumnDefaultTests, queries.GeneratedColumnTests, queries.ChecksOnInsertScripts, queries.ChecksOnUpdateScriptTests, queries.DropCheckConstraintsScripts, queries.DisallowedCheckConstraintsScripts)},
	{"keys", nil, fromScripts(queries.IndexQueries, queries.IndexPrefixQueries, queries.IndexedExpressionsScriptTests, queries.FulltextTests)},
	{"foreign-keys", tables(setup.Parent_childData), fromScripts(queries.ForeignKeyTests)},
	{"alter", tables(setup.MytableData), fromScripts(queries.AlterTableScripts, queries.AddColumnScripts, queries.ModifyColumnScripts, queries.DropColumnScripts, queries.RenameColumnScripts,
		queries.AddDropPrimaryKeyScripts, queries.AlterTableAddAutoIncrementScripts, queries.CreateTableScriptTests, queries.CreateTableAutoIncrementTests)},
	{"views", mytable, fromScripts(queries.ViewScripts)},
	{"triggers", tables(setup.FooData), fromScripts(queries.TriggerTests, queries.TriggerErrorTests, queries.RollbackTriggerTests)},
	{"procedures", nil, fromScripts(queries.ProcedureLogicTests, queries.ProcedureCallTests, queries.ProcedureDropTests, queries.ProcedureCreateInSubroutineTests)},
	{"tables", tables(setup.MytableData, setup.FooData), fromWrites(queries.CreateTableQueries, queries.OrdinalDDLWriteQueries)},
	{"definitions", tables(setup.MytableData, setup.OthertableData, setup.NiltableData, setup.EmptytableData), fromScripts(queries.RenameTableScripts, queries.DropColumnKeylessTablesScripts,
		queries.CreateDatabaseScripts, queries.DropDatabaseScripts, queries.CreateTableInSubroutineTests, queries.TriggerCreateInSubroutineTests, queries.ViewCreateInSubroutineTests)},
	{"constraints", tables(setup.MytableData), fromScripts(queries.CreateForeignKeyTests, queries.DropForeignKeyTests)},
	{"checks", setup.ChecksSetup, fromScripts(queries.CreateCheckConstraintsScripts)},
	{"blobs", tables(setup.BlobData, setup.MytableData), slices.Concat(fromQueries(queries.BlobQueries), fromWrites(queries.BlobWriteQueries), fromErrors(nil, queries.BlobErrors))},
	{"types", nil, fromTypes(queries.TypeWireTests)},
	{"spatial", setup.SpatialSetup, slices.Concat(fromQueries(queries.SpatialQueryTests), fromWrites(queries.SpatialInsertQueries, queries.SpatialUpdateTests, queries.SpatialDeleteTests),
		fromScripts(queries.SpatialScriptTests, queries.SpatialIndexScriptTests))},
	{"errors", slices.Concat(writeTargets, tables(setup.Pk_tablesData, setup.SpecialtableData, setup.DatetimetableData, setup.FloattableData, setup.KeylessData, setup.PeopleData, setup.TabletestData)),
		slices.Concat(fromScripts(queries.DeleteErrorTests), fromErrors(slices.Concat(queries.InsertErrorTests, queries.ReplaceErrorTests, queries.GenericUpdateErrorTests),
			queries.ErrorQueries, queries.UpdateErrorTests, queries.VariableErrorTests))},
}
