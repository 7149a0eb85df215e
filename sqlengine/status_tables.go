package sqlengine

import (
	"bytes"
	"encoding/hex"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
)

// transactionTables show who holds locks and who waits.
func transactionTables() []*session.SystemTable {
	text, number, moment := value.TypeOf(""), types.Uint64, value.DatetimeType(3)
	column := func(name string, typ sql.Type) session.Column {
		return session.Column{Name: name, Type: typ, Nullable: true}
	}
	return []*session.SystemTable{{
		Database: "percodb", Name: "transactions", Rows: forOperators(transactionRows),
		Columns: []session.Column{
			column("id", number), column("connection_id", number), column("isolation_level", text), column("state", text),
			column("started", moment), column("snapshot", moment), column("writes", number), column("locks", number), column("statement", text),
		},
	}, {
		Database: "percodb", Name: "locks", Rows: forOperators(lockRows),
		Columns: []session.Column{
			column("connection_id", number), column("transaction_id", number), column("kind", text), column("table_schema", text),
			column("table_name", text), column("index_name", text), column("lock_key", text), column("mode", text),
			column("state", text), column("blocked_by", number),
		},
	}}
}

// forOperators shows rows only to accounts with PROCESS.
func forOperators(rows func(*session.Session) []sql.Row) func(*sql.Context, map[int]any, func(sql.Row) error) error {
	return func(ctx *sql.Context, _ map[int]any, emit func(sql.Row) error) error {
		s := session.Of(ctx)
		if err := s.Authority.Require(sql.PrivilegeType_Process, "", "", ""); err != nil {
			return err
		}
		for _, row := range rows(s) {
			if err := emit(row); err != nil {
				return err
			}
		}
		return nil
	}
}

// orNull turns a zero value into NULL.
func orNull[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}

func transactionRows(s *session.Session) (rows []sql.Row) {
	statements, waiting := map[uint64]string{}, map[uint64]bool{}
	for _, p := range s.Services.Processes() {
		statements[uint64(p.ID)] = p.Statement
	}
	for _, lock := range s.Services.DB.Locks() {
		waiting[lock.TxnID] = waiting[lock.TxnID] || !lock.Granted
	}
	local := func(t time.Time) any {
		_, offset := t.In(s.Settings.Zone).Zone()
		return t.UTC().Add(time.Duration(offset) * time.Second).Truncate(time.Millisecond)
	}
	for _, t := range s.Services.DB.Transactions() {
		state, snapshot := "RUNNING", any(nil)
		if waiting[t.ID] {
			state = "LOCK WAIT"
		}
		if t.Snapshot != 0 {
			snapshot = local(t.Snapshot.Time())
		}
		rows = append(rows, sql.Row{t.ID, orNull(t.ConnectionID), t.Isolation.String(), state, local(t.Started), snapshot, t.Writes, t.Locks, orNull(statements[t.ConnectionID])})
	}
	return rows
}

func lockRows(s *session.Session) (rows []sql.Row) {
	type owner struct {
		table *catalog.Table
		index *catalog.Index
	}
	byPrefix := map[string]owner{}
	for _, db := range s.Catalog.Databases() {
		for _, def := range s.Catalog.Tables(db.Name) {
			for _, index := range def.AllIndexes() {
				byPrefix[string(table.Prefix(index))] = owner{def, index}
			}
		}
	}
	describe := func(key []byte) sql.Row {
		if db, name, ok := catalog.GuardedRelation(key); ok {
			return sql.Row{"TABLE", db, orNull(name), nil, nil}
		}
		if name, ok := bytes.CutPrefix(key, []byte(namedLockSpace)); ok {
			return sql.Row{"NAMED", nil, nil, nil, string(name)}
		}
		for end := range min(len(key), maxIndexPrefix) {
			if o, ok := byPrefix[string(key[:end+1])]; ok {
				return sql.Row{"ROW", o.table.Database, o.table.Name, o.index.Name, hex.EncodeToString(key[end+1:])}
			}
		}
		return sql.Row{"INTERNAL", nil, nil, nil, hex.EncodeToString(key)}
	}
	for _, lock := range s.Services.DB.Locks() {
		state := "WAITING"
		if lock.Granted {
			state = "GRANTED"
		}
		row := append(sql.Row{orNull(lock.ConnectionID), orNull(lock.TxnID)}, describe(lock.Key)...)
		rows = append(rows, append(row, lock.Mode.String(), state, orNull(lock.BlockedBy)))
	}
	return rows
}

// maxIndexPrefix is the longest that table.Prefix can be.
const maxIndexPrefix = 10
