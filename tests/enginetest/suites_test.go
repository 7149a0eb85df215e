package enginetest

import (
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
}

// script is steps that run on a fresh copy of their suite's tables.
type script []step

type suite struct {
	name    string
	tables  [][]setup.SetupScript
	scripts []script
}

// foreign matches what means nothing on a server reached over the wire, or would outlast a script:
// the library's plans, statistics and versioned tables, files, accounts and global settings.
var foreign = regexp.MustCompile(`(?i)^\s*(explain|analyze)\b|^\s*desc\w* +(plan|select|format)|\bas of\b|\b(global|persist\w*|outfile|dumpfile|infile|load_file|grant|user|sleep|event)\b|\bmysql\.`)

func (s step) foreign() bool { return foreign.MatchString(s.sql) }

// counted returns the affected rows that a step expects, if it does.
func (s step) counted() (uint64, bool) {
	if len(s.rows) != 1 || len(s.rows[0]) != 1 {
		return 0, false
	}
	result, ok := s.rows[0][0].(types.OkResult)
	return result.RowsAffected, ok
}

func forMySQL(dialect string) bool { return dialect == "" || dialect == "mysql" }

func fromQueries(lists ...[]queries.QueryTest) []script {
	var steps script
	for _, q := range slices.Concat(lists...) {
		if s := (step{q.Query, q.Expected, true, q.ExpectedErr != nil || q.ExpectedErrStr != ""}); !q.Skip && q.Bindings == nil && forMySQL(q.Dialect) && !s.foreign() {
			steps = append(steps, s)
		}
	}
	return []script{steps}
}

func fromWrites(lists ...[]queries.WriteQueryTest) (scripts []script) {
	for _, w := range slices.Concat(lists...) {
		if !w.Skip && w.Bindings == nil && forMySQL(w.Dialect) {
			scripts = append(scripts, script{{w.WriteQuery, w.ExpectedWriteResult, true, false}, {w.SelectQuery, w.ExpectedSelect, true, false}})
		}
	}
	return scripts
}

func fromScripts(lists ...[]queries.ScriptTest) (scripts []script) {
	for _, test := range slices.Concat(lists...) {
		var steps script
		for _, statement := range test.SetUpScript {
			steps = append(steps, step{sql: statement})
		}
		if test.Query != "" {
			steps = append(steps, step{test.Query, test.Expected, true, test.ExpectedErr != nil})
		}
		for _, a := range test.Assertions {
			if !a.Skip && a.Bindings == nil && forMySQL(a.Dialect) {
				checked := !a.SkipResultsCheck && !a.SkipResultCheckOnServerEngine && (a.ExpectedWarning == 0 || a.Expected != nil)
				steps = append(steps, step{a.Query, a.Expected, checked, a.ExpectedErr != nil || a.ExpectedErrStr != ""})
			}
		}
		if !test.Skip && forMySQL(test.Dialect) {
			scripts = append(scripts, slices.DeleteFunc(steps, step.foreign))
		}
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
	{"procedures", nil, fromScripts(queries.ProcedureLogicTests, queries.ProcedureCallTests, queries.ProcedureDropTests)},
}
