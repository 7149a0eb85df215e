package show

import (
	"fmt"
	"maps"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
)

const variableColumns = "VARIABLE_NAME VARIABLE_VALUE"

var (
	sessionVariablesTable = define("session_variables", variableColumns, variablesIn(session.AnyScope))
	globalVariablesTable  = define("global_variables", variableColumns, variablesIn(session.GlobalScope))
	sessionStatusTable    = define("session_status", variableColumns, status)
	globalStatusTable     = define("global_status", variableColumns, status)
)

func variablesIn(scope session.VariableScope) func(*viewer) error {
	return func(v *viewer) error {
		for name, d := range session.Variables() {
			if scope == session.GlobalScope && !d.Global {
				continue
			}
			setting, err := v.session.Variable(name, scope)
			if err != nil {
				return err
			}
			text := when(setting != nil, fmt.Sprint(setting))
			if fraction, ok := setting.(float64); ok {
				text = fmt.Sprintf("%.6f", fraction)
			} else if d.Switch && text == "0" {
				text = "OFF"
			} else if d.Switch {
				text = "ON"
			}
			v.add(name, text)
		}
		v.sortByFirstColumn()
		return nil
	}
}

func status(v *viewer) error {
	counters := map[string]any{"Ssl_cipher": v.session.Client.TLSCipher, "Ssl_version": v.session.Client.TLSVersion}
	maps.Copy(counters, v.session.Services.Status())
	for name, counter := range counters {
		v.add(name, fmt.Sprint(counter))
	}
	v.sortByFirstColumn()
	return nil
}

var processesTable = define("PROCESSLIST", "ID:unsigned USER HOST DB:name COMMAND TIME:int STATE INFO:text", func(v *viewer) error {
	seesAll := v.may(sql.PrivilegeType_Process, "", "", "")
	for _, p := range v.session.Services.Processes() {
		if !seesAll && p.User != v.session.Client.User {
			continue
		}
		command, running := "Sleep", p.Statement != ""
		if running {
			command = "Query"
		}
		v.add(uint64(p.ID), p.User, p.Address, only(p.Database != "", p.Database), command, int(time.Since(p.Since)/time.Second),
			when(running, "executing"), only(running, p.Statement))
	}
	return nil
})

func parseProcesses(_ *syntax.Reader, full bool) statement {
	const info, brief = 7, 100
	return func(v *viewer) error {
		err := v.list(listing{table: processesTable, columns: "Id,User,Host,db,Command,Time,State,Info"}, filter{})
		for _, row := range v.rows {
			if !full && row[info] != nil {
				row[info] = fmt.Sprintf("%.*s", brief, row[info])
			}
		}
		return err
	}
}

func (v *viewer) conditions(onlyErrors bool) (rows [][]any) {
	for _, c := range v.session.Conditions {
		if !onlyErrors || c.Level == session.LevelError {
			rows = append(rows, []any{c.Level.String(), int(c.Number), c.Message})
		}
	}
	return rows
}
