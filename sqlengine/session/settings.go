package session

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value/temporal"
	"github.com/percodb/percodb/txn"
)

// Planning is the settings that a plan may be compiled for. A stored program
// swaps in its own SQLMode and Collation while it runs.
type Planning struct {
	SQLMode SQLMode
	// Collation is the connection's, and so that of literals.
	Collation         sql.CollationID
	ClientCharset     sql.CharacterSetID
	Zone              *time.Location
	DivisionScale     int
	GroupConcatMaxLen uint64
	SelectLimit       uint64
	SafeUpdates       bool
}

// ReadAs makes text be read as if a client had written it in charset, until restore is called.
// The character set decides the bytes of a literal with an introducer, as in _binary'é'.
func (p *Planning) ReadAs(charset sql.CharacterSetID) (restore func()) {
	own := p.ClientCharset
	p.ClientCharset = charset
	return func() { p.ClientCharset = own }
}

// Settings are the variables that are read on hot paths, in typed form.
type Settings struct {
	Planning
	// ResultCharset is unspecified if results are not to be converted.
	ResultCharset                                    sql.CharacterSetID
	Autocommit, ForeignKeyChecks, PlanCache          bool
	TwoPhase, ReadOnlyTransactions                   bool
	Isolation                                        txn.Isolation
	LockWaitTimeout, MaxExecutionTime, LongQueryTime time.Duration
	MetadataLockTimeout                              time.Duration
	WaitTimeout, NetReadTimeout, NetWriteTimeout     time.Duration
	AutoIncrementStep, AutoIncrementOffset           uint64
	MaxAllowedPacket, QueryMemory, MaxRecursionDepth int64
	// ReadOnlyServer and SuperReadOnly have a meaning only among the global values.
	ReadOnlyServer, SuperReadOnly bool
	// Timestamp fixes the time of statements, unless it is zero.
	Timestamp time.Time
}

// load copies a variable, whose value has been checked, if it is among the settings.
func (s *Settings) load(name string, v any) {
	text, _ := v.(string)
	number, _ := v.(int64)
	unsigned, isUnsigned := v.(uint64)
	fraction, _ := v.(float64)
	if isUnsigned {
		number = int64(unsigned)
	}
	seconds := time.Duration(number) * time.Second
	switch name {
	case "sql_mode":
		s.SQLMode, _ = ParseSQLMode(text)
	case "collation_connection":
		s.Collation, _ = sql.ParseCollation("", text, false)
	case "character_set_client":
		s.ClientCharset, _ = sql.ParseCharacterSet(text)
	case "character_set_results":
		s.ResultCharset, _ = sql.ParseCharacterSet(text)
	case "time_zone":
		s.Zone, _ = ParseZone(text)
	case "div_precision_increment":
		s.DivisionScale = int(number)
	case "group_concat_max_len":
		s.GroupConcatMaxLen = uint64(number)
	case "sql_select_limit":
		s.SelectLimit = uint64(number)
	case "sql_safe_updates":
		s.SafeUpdates = number != 0
	case "read_only":
		s.ReadOnlyServer = number != 0
	case "super_read_only":
		s.SuperReadOnly = number != 0
	case "autocommit":
		s.Autocommit = number != 0
	case "foreign_key_checks":
		s.ForeignKeyChecks = number != 0
	case "percodb_plan_cache":
		s.PlanCache = number != 0
	case "percodb_commit_protocol":
		s.TwoPhase = text == "two_phase"
	case "transaction_read_only":
		s.ReadOnlyTransactions = number != 0
	case "transaction_isolation":
		s.Isolation = IsolationLevels[text]
	case "innodb_lock_wait_timeout":
		s.LockWaitTimeout = seconds
	case "lock_wait_timeout":
		s.MetadataLockTimeout = seconds
	case "max_execution_time":
		s.MaxExecutionTime = time.Duration(number) * time.Millisecond
	case "long_query_time":
		s.LongQueryTime = time.Duration(fraction * float64(time.Second))
	case "wait_timeout":
		s.WaitTimeout = seconds
	case "net_read_timeout":
		s.NetReadTimeout = seconds
	case "net_write_timeout":
		s.NetWriteTimeout = seconds
	case "auto_increment_increment":
		s.AutoIncrementStep = uint64(number)
	case "auto_increment_offset":
		s.AutoIncrementOffset = uint64(number)
	case "max_allowed_packet":
		s.MaxAllowedPacket = number
	case "percodb_query_memory":
		s.QueryMemory = number
	case "cte_max_recursion_depth":
		s.MaxRecursionDepth = number
	case "timestamp":
		if s.Timestamp = (time.Time{}); fraction != 0 {
			s.Timestamp = time.UnixMicro(int64(fraction*1e6 + 0.5))
		}
	}
}

// IsolationLevels maps the values of transaction_isolation to the levels that serve them.
var IsolationLevels = map[string]txn.Isolation{
	"READ-UNCOMMITTED": txn.ReadCommitted,
	"READ-COMMITTED":   txn.ReadCommitted,
	"REPEATABLE-READ":  txn.RepeatableRead,
	"SERIALIZABLE":     txn.Serializable,
}

// ParseZone reads a value of time_zone: SYSTEM, an offset, or a name.
func ParseZone(name string) (*time.Location, error) {
	if zone, ok := temporal.ParseZone(name); ok {
		return zone, nil
	}
	return nil, sqlerr.UnknownTimeZone.New(name)
}
