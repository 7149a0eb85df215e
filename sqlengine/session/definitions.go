package session

import (
	"fmt"
	"math"
	"math/big"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // Fills sql.SystemVariables.

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// Version is the MySQL version whose behaviour clients should expect.
const Version = "8.4.0-percodb"

// VariableDefinition describes a system variable. Its values are int64 (also for a
// switch), uint64, float64, string or nil.
type VariableDefinition struct {
	Name            string
	Default         any
	Global, Session bool
	ReadOnly        bool
	// Switch variables are shown as ON and OFF.
	Switch bool
	typ    sql.Type
}

// Type is the type of the variable in an expression.
func (d *VariableDefinition) Type() sql.Type {
	if d.Default == nil {
		return value.TypeOf("")
	}
	return value.TypeOf(d.Default)
}

const (
	global   = sql.SystemVariableScope_Global
	perUser  = sql.SystemVariableScope_Session
	bothWays = sql.SystemVariableScope_Both
)

// ownVariables are those that go-mysql-server lacks, or defines otherwise than MySQL.
func ownVariables() (own []*sql.MysqlSystemVariable) {
	add := func(name string, scope sql.MysqlSVScopeType, dynamic bool, typ sql.Type, initial any) {
		own = append(own, &sql.MysqlSystemVariable{Name: name, Scope: sql.GetMysqlScope(scope), Dynamic: dynamic, Type: typ, Default: initial})
	}
	number := func(name string, scope sql.MysqlSVScopeType, least, most, initial int64) {
		add(name, scope, true, types.NewSystemIntType(name, least, most, false), initial)
	}
	onOff := func(name string, scope sql.MysqlSVScopeType, initial int64) {
		add(name, scope, true, types.NewSystemBoolType(name), initial)
	}
	fixed := func(name string, initial string) { add(name, global, false, types.NewSystemStringType(name), initial) }

	add("percodb_commit_protocol", bothWays, true, types.NewSystemEnumType("percodb_commit_protocol", "one_phase", "two_phase"), "one_phase")
	onOff("percodb_plan_cache", bothWays, 1)
	number("percodb_gc_life_time", global, 0, math.MaxInt32, 600)
	number("percodb_observer_workers", global, 0, 256, 2)
	number("percodb_observer_max_depth", global, 1, math.MaxInt32, 1000)
	number("percodb_query_memory", bothWays, 2<<20, math.MaxInt64, 256<<20)
	number("percodb_total_query_memory", global, 2<<20, math.MaxInt64, 1<<30)

	add("sql_mode", bothWays, true, types.NewSystemStringType("sql_mode"),
		(OnlyFullGroupBy | StrictTransTables | NoZeroInDate | NoZeroDate | ErrorForDivisionByZero | NoEngineSubstitution).String())
	add("sql_select_limit", bothWays, true, types.NewSystemUintType("sql_select_limit", 0, math.MaxUint64), uint64(math.MaxUint64))
	add("timestamp", perUser, true, types.NewSystemDoubleType("timestamp", 0, math.MaxInt32), float64(0))
	add("lower_case_table_names", global, false, types.NewSystemIntType("lower_case_table_names", 0, 2, false), int64(0))
	number("innodb_lock_wait_timeout", bothWays, 1, 1<<30, 50)
	number("innodb_flush_log_at_trx_commit", global, 1, 1, 1)
	number("max_execution_time", bothWays, 0, math.MaxUint32, 0)
	number("max_allowed_packet", bothWays, 1024, 1<<30, 64<<20)
	number("max_connections", global, 1, 100_000, 2000)
	number("max_prepared_stmt_count", global, 0, 1<<22, 100_000)
	number("net_read_timeout", bothWays, 1, 1<<31, 30)
	number("net_write_timeout", bothWays, 1, 1<<31, 60)
	number("information_schema_stats_expiry", bothWays, 0, 1<<31, 0)
	onOff("innodb_strict_mode", bothWays, 1)
	onOff("local_infile", global, 1)
	onOff("sql_log_bin", perUser, 1)
	for _, name := range []string{"warning_count", "error_count"} {
		add(name, perUser, false, types.NewSystemIntType(name, 0, math.MaxInt64, false), int64(0))
	}
	fixed("version", Version)
	fixed("version_comment", "percodb")
	fixed("license", "")
	fixed("version_compile_os", runtime.GOOS)
	fixed("version_compile_machine", runtime.GOARCH)

	// Tools read or set these. They tune parts of MySQL that percodb does not have.
	add("identity", perUser, true, types.NewSystemIntType("identity", 0, math.MaxInt64, false), int64(0))
	add("optimizer_switch", bothWays, true, types.NewSystemStringType("optimizer_switch"), "")
	add("terminology_use_previous", bothWays, true, types.NewSystemEnumType("terminology_use_previous", "NONE", "BEFORE_8_0_26", "BEFORE_8_2_0"), "NONE")
	add("innodb_read_only", global, false, types.NewSystemBoolType("innodb_read_only"), int64(0))
	number("innodb_page_size", global, 16<<10, 16<<10, 16<<10)
	number("innodb_ft_min_token_size", global, 3, 3, 3)
	number("innodb_ft_max_token_size", global, 84, 84, 84)
	onOff("innodb_file_per_table", global, 1)
	onOff("innodb_stats_on_metadata", global, 0)
	onOff("profiling", bothWays, 0)
	onOff("sql_generate_invisible_primary_key", bothWays, 0)
	onOff("show_gipk_in_create_table_and_information_schema", bothWays, 1)
	fixed("innodb_version", Version)
	fixed("innodb_default_row_format", "dynamic")
	fixed("have_profiling", "NO")
	fixed("have_query_cache", "NO")
	fixed("have_geometry", "YES")
	fixed("gtid_mode", "OFF")
	add("secure_file_priv", global, false, types.NewSystemStringType("secure_file_priv"), nil)
	return own
}

// Variables returns the definitions of all system variables by name. They are shared, and never change.
var Variables = sync.OnceValue(func() map[string]*VariableDefinition {
	all := map[string]*VariableDefinition{}
	for name := range sql.SystemVariables.GetAllGlobalVariables() {
		// The stock engine also has variables of Dolt and MariaDB, which would mislead clients.
		if v, initial, ok := sql.SystemVariables.GetGlobal(name); ok && !strings.HasPrefix(name, "dolt") {
			if stock, ok := v.(*sql.MysqlSystemVariable); ok {
				all[name] = define(stock, initial)
			}
		}
	}
	for _, v := range ownVariables() {
		all[v.Name] = define(v, v.Default)
	}
	for _, scope := range []string{"connection", "database", "server"} {
		all["collation_"+scope].Default = sql.Collation_utf8mb4_0900_ai_ci.Name()
	}
	return all
})

func define(v *sql.MysqlSystemVariable, initial any) *VariableDefinition {
	_, isSwitch := v.Type.(types.SystemBoolType)
	return &VariableDefinition{
		Name: v.Name, Default: widen(initial), typ: v.Type, Switch: isSwitch, ReadOnly: v.IsReadOnly(),
		Global: v.Scope.Type != perUser, Session: v.Scope.Type == perUser || v.Scope.Type == bothWays,
	}
}

func widen(v any) any {
	switch n := v.(type) {
	case uint64:
		return n
	case int:
		return int64(n)
	case float32:
		return float64(n)
	}
	if n, _, ok := value.Integer(v); ok {
		return n
	}
	return v
}

// LookupVariable finds a system variable by its name in any case.
func LookupVariable(name string) (*VariableDefinition, error) {
	lower := strings.ToLower(name)
	if rest, ok := strings.CutPrefix(lower, "tx_"); ok {
		lower = "transaction_" + rest
	}
	if d, ok := Variables()[lower]; ok {
		return d, nil
	}
	return nil, sqlerr.UnknownVariable.New(name)
}

// Check returns the variable's value for v, or the error for setting it so.
func (d *VariableDefinition) Check(v any) (any, error) {
	if b, ok := v.([]byte); ok {
		v = string(b)
	} else if id, ok := v.(int64); ok && strings.HasPrefix(d.Name, "collation_") && id > 0 && id < collationIDs {
		v = sql.CollationID(id).Name()
	}
	text, isText := v.(string)
	switch {
	case v == nil && d.Name == "character_set_results":
		return nil, nil
	case v == nil:
		return nil, sqlerr.WrongValueForVariable.New(d.Name, "NULL")
	case d.Name == "sql_mode" && (isText || v == int64(0)):
		mode, err := ParseSQLMode(text)
		return mode.String(), err
	case d.Name == "time_zone":
		_, err := ParseZone(text)
		return text, err
	case strings.HasPrefix(d.Name, "character_set_"):
		charset, err := sql.ParseCharacterSet(text)
		if err != nil || text == "" || charset.Encoder() == nil {
			return nil, sqlerr.UnknownCharacterSet.New(text)
		}
		return charset.Name(), nil
	case strings.HasPrefix(d.Name, "collation_"):
		collation, err := sql.ParseCollation("", text, false)
		if err != nil || text == "" || collation.Sorter() == nil {
			return nil, sqlerr.UnknownCollation.New(text)
		}
		return collation.Name(), nil
	}
	return d.convert(v)
}

// Nearest returns the end of a numeric variable's range, if v is an integer beyond it. percodb's own variables
// have none, since a slip in one of them could discard history or stop triggers.
func (d *VariableDefinition) Nearest(v any) (any, bool) {
	outside, isInteger := wideInteger(v)
	inside, isNumeric := wideInteger(d.Default)
	if !isInteger || !isNumeric || d.Switch || strings.HasPrefix(d.Name, "percodb_") {
		return nil, false
	}
	narrow := func(n *big.Int) any {
		if n.IsInt64() {
			return n.Int64()
		}
		return n.Uint64()
	}
	fits := func(n *big.Int) bool {
		converted, _, err := d.typ.Convert(sql.NewEmptyContext(), narrow(n))
		same, ok := wideInteger(converted)
		return err == nil && ok && same.Cmp(n) == 0
	}
	if fits(outside) || !fits(inside) {
		return nil, false
	}
	// The library keeps the bounds to itself, so they are found by halving.
	for {
		middle := new(big.Int).Add(inside, outside)
		switch middle.Rsh(middle, 1); {
		case middle.Cmp(inside) == 0 || middle.Cmp(outside) == 0:
			return narrow(inside), true
		case fits(middle):
			inside = middle
		default:
			outside = middle
		}
	}
}

func wideInteger(v any) (*big.Int, bool) {
	bits, unsigned, ok := value.Integer(v)
	if unsigned {
		return new(big.Int).SetUint64(uint64(bits)), ok
	}
	return big.NewInt(bits), ok
}

func (d *VariableDefinition) convert(v any) (any, error) {
	converted, _, err := d.typ.Convert(sql.NewEmptyContext(), v)
	if err != nil {
		_, isText := v.(string)
		if _, wantsText := d.Default.(string); isText && !wantsText && !d.Switch {
			return nil, sqlerr.WrongTypeForVariable.New(d.Name)
		}
		return nil, sqlerr.WrongValueForVariable.New(d.Name, v)
	}
	if set, ok := d.typ.(sql.SetType); ok {
		return set.BitsToString(converted.(uint64))
	}
	if converted = widen(converted); converted != d.Default && slices.Contains(onlyAtDefault, d.Name) {
		return nil, sqlerr.Unsupported(fmt.Sprint(d.Name, " = ", v))
	}
	return converted, nil
}

// collationIDs bounds the ids of collations.
const collationIDs = 324

// onlyAtDefault are the variables whose other values would change answers or
// promise protection, and are not implemented. The rest that nothing reads only tune MySQL.
var onlyAtDefault = []string{
	"completion_type", "default_collation_for_utf8mb4", "explicit_defaults_for_timestamp", "init_connect", "insert_id", "mandatory_roles",
	"offline_mode", "sql_auto_is_null", "sql_generate_invisible_primary_key", "sql_require_primary_key",
}
