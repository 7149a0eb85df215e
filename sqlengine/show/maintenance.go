package show

import (
	"hash/crc32"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query/plan"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
)

// parseMaintenance reads ANALYZE, CHECK, CHECKSUM, OPTIMIZE or REPAIR TABLE.
func parseMaintenance(r *syntax.Reader) statement {
	operation := strings.ToLower(r.Next().Text)
	r.AcceptAny("NO_WRITE_TO_BINLOG", "LOCAL")
	r.NeedAny("TABLE", "TABLES")
	names := r.NeedObjects()
	if r.At("UPDATE", "HISTOGRAM") || r.At("DROP", "HISTOGRAM") {
		r.Check(sqlerr.Unsupported("histograms"))
	}
	for r.AcceptAny("QUICK", "FAST", "MEDIUM", "EXTENDED", "CHANGED", "USE_FRM") != "" || r.Accept("FOR", "UPGRADE") {
	}
	return func(v *viewer) error {
		var rows [][]any
		for _, name := range names {
			more, err := v.maintain(operation, name)
			if err != nil {
				return err
			}
			rows = append(rows, more...)
		}
		if operation == "checksum" {
			return v.answer("Table Checksum:int", rows...)
		}
		return v.answer("Table Op Msg_type Msg_text", rows...)
	}
}

// maintain returns the rows that report on one table.
func (v *viewer) maintain(operation string, name syntax.ObjectName) (rows [][]any, err error) {
	if name.Database, err = v.databaseOr(name.Database); err != nil {
		return nil, err
	}
	t, found := v.session.Table(name.Database, name.Name)
	if !found || !t.Temporary {
		if err := v.requireMaintenance(operation, name); err != nil {
			return nil, err
		}
	}
	say := func(kind, text string) { rows = append(rows, []any{name.String(), operation, kind, text}) }
	if _, computed := v.session.Services.SystemTable(name.Database, name.Name); computed && operation != "checksum" {
		say("note", "The storage engine for the table doesn't support "+operation)
		return rows, nil
	}
	problem := sqlerr.NoSuchTable.New(name.Database, name.Name)
	if view, ok := v.session.Catalog.View(name.Database, name.Name); ok && !found {
		if problem = sqlerr.WrongObject.New(name.Database, name.Name, "BASE TABLE"); operation == "check" {
			if _, err := v.asTable(view); err == nil {
				say("status", "OK")
				return rows, nil
			}
			problem = sqlerr.ViewInvalid.New(name.Database, name.Name)
		}
	}
	switch {
	case !found && operation == "checksum":
		v.session.Warn(problem)
		return [][]any{{name.String(), nil}}, nil
	case !found:
		say("Error", problem.Message)
		say("status", "Operation failed")
	case operation == "checksum":
		sum, err := v.checksum(t)
		return [][]any{{name.String(), int64(sum)}}, err
	case operation == "repair":
		say("note", "The storage engine for the table doesn't support repair")
	case operation == "check":
		faults, err := table.Verify(v.ctx, v.session.Txn.View().Untracked(), t)
		for _, fault := range faults {
			say("Warning", fault)
		}
		if len(faults) > 0 {
			say("error", "Corrupt")
		} else {
			say("status", "OK")
		}
		return rows, err
	default:
		// The store compacts itself, so all that there is to do is to count again.
		plan.ForgetEstimates(t)
		say("status", "OK")
	}
	return rows, nil
}

func (v *viewer) requireMaintenance(operation string, name syntax.ObjectName) error {
	err := v.session.Authority.Require(sql.PrivilegeType_Select, name.Database, name.Name, "")
	if err != nil || operation == "check" || operation == "checksum" {
		return err
	}
	return v.session.Authority.Require(sql.PrivilegeType_Insert, name.Database, name.Name, "")
}

// checksum adds up a CRC of each row's values as text, so it depends neither on
// the order of the rows nor on how they are stored.
func (v *viewer) checksum(t *catalog.Table) (sum uint32, err error) {
	var text []byte
	err = table.EachRow(v.ctx, v.session.Txn.View().Untracked(), t, func(_ []byte, row sql.Row) (err error) {
		text = text[:0]
		for i, field := range row {
			if field != nil && !t.Columns[i].Hidden {
				if text, err = value.AppendText(append(text, 1), t.Columns[i].Type, field); err != nil {
					return err
				}
			}
			text = append(text, when(!t.Columns[i].Hidden, "\x00")...)
		}
		sum += crc32.ChecksumIEEE(text)
		return nil
	})
	return sum, err
}

// flushTargets are MySQL's caches and logs. percodb has none that could be stale.
var flushTargets = []string{
	"PRIVILEGES", "STATUS", "HOSTS", "LOGS", "USER_RESOURCES", "OPTIMIZER_COSTS",
	"BINARY LOGS", "ENGINE LOGS", "ERROR LOGS", "GENERAL LOGS", "RELAY LOGS", "SLOW LOGS",
}

func parseFlush(r *syntax.Reader) statement {
	r.Need("FLUSH")
	r.AcceptAny("NO_WRITE_TO_BINLOG", "LOCAL")
	if r.AcceptAny("TABLES", "TABLE") == "" {
		r.List(func() {
			if !slices.ContainsFunc(flushTargets, func(words string) bool { return r.Accept(strings.Fields(words)...) }) {
				r.Fail()
			}
		})
	} else if r.Peek().IsName() {
		r.NeedObjects()
	}
	return func(v *viewer) error { return v.session.Authority.Require(sql.PrivilegeType_Reload, "", "", "") }
}
