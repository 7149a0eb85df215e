package sqlerr

// Connections and access.
var (
	TooManyConnections      = Code{1040, "08004", "Too many connections"}
	DatabaseAccessDenied    = Code{1044, "42000", "Access denied for user '%s'@'%s' to database '%s'"}
	AccessDenied            = Code{1045, "28000", "Access denied for user '%s'@'%s' (using password: %s)"}
	UnknownCommand          = Code{1047, "08S01", "Unknown command"}
	NoSuchThread            = Code{1094, "HY000", "Unknown thread id: %d"}
	KillDenied              = Code{1095, "HY000", "You are not owner of thread %d"}
	Unknown                 = Code{1105, "HY000", "%s"}
	TableAccessDenied       = Code{1142, "42000", "%s command denied to user '%s'@'%s' for table '%s'"}
	ColumnAccessDenied      = Code{1143, "42000", "%s command denied to user '%s'@'%s' for column '%s' in table '%s'"}
	PacketTooLarge          = Code{1153, "08S01", "Got a packet bigger than 'max_allowed_packet' bytes"}
	SpecificAccessDenied    = Code{1227, "42000", "Access denied; you need (at least one of) the %s privilege(s) for this operation"}
	OptionPreventsStatement = Code{1290, "HY000", "The MySQL server is running with the %s option so it cannot execute this statement"}
	QueryInterrupted        = Code{1317, "70100", "Query execution was interrupted"}
	Internal                = Code{1815, "HY000", "Internal error: %v"}
	QueryTimeout            = Code{3024, "HY000", "Query execution was interrupted, maximum statement execution time exceeded"}
	LocalFilesDisabled      = Code{3948, "42000", "Loading local data is disabled; this must be enabled on both the client and server sides"}
)

// Statements and names.
var (
	NoDatabase               = Code{1046, "3D000", "No database selected"}
	BadDatabase              = Code{1049, "42000", "Unknown database '%s'"}
	BadTable                 = Code{1051, "42S02", "Unknown table '%s'"}
	AmbiguousColumn          = Code{1052, "23000", "Column '%s' in %s is ambiguous"}
	BadField                 = Code{1054, "42S22", "Unknown column '%s' in '%s'"}
	Parse                    = Code{1064, "42000", "You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use near '%s' at line %d"}
	EmptyQuery               = Code{1065, "42000", "Query was empty"}
	NonUniqueTable           = Code{1066, "42000", "Not unique table/alias: '%s'"}
	UnknownTable             = Code{1109, "42S02", "Unknown table '%s' in %s"}
	UnknownCharacterSet      = Code{1115, "42000", "Unknown character set: '%s'"}
	NoSuchTable              = Code{1146, "42S02", "Table '%s.%s' doesn't exist"}
	WrongArguments           = Code{1210, "HY000", "Incorrect arguments to %s"}
	WrongUsage               = Code{1221, "HY000", "Incorrect usage of %s and %s"}
	NotSupportedYet          = Code{1235, "42000", "This version of percodb doesn't yet support '%s'"}
	OperandColumns           = Code{1241, "21000", "Operand should contain %d column(s)"}
	SubqueryRows             = Code{1242, "21000", "Subquery returns more than 1 row"}
	UnknownStatementHandler  = Code{1243, "HY000", "Unknown prepared statement handler (%s) given to %s"}
	CollationCharsetMismatch = Code{1253, "42000", "COLLATION '%s' is not valid for CHARACTER SET '%s'"}
	UnknownCollation         = Code{1273, "HY000", "Unknown collation: '%s'"}
	NotPreparable            = Code{1295, "HY000", "This command is not supported in the prepared statement protocol yet"}
	DoesNotExist             = Code{1305, "42000", "%s %s does not exist"}
	TooManyPlaceholders      = Code{1390, "HY000", "Prepared statement contains too many placeholders"}
	StackOverrun             = Code{1436, "HY000", "Thread stack overrun: %s"}
	TooManyPrepared          = Code{1461, "42000", "Can't create more than max_prepared_stmt_count statements (current value: %d)"}
	WrongParameterCount      = Code{1582, "42000", "Incorrect parameter count in the call to native function '%s'"}
)

// Variables.
var (
	UnknownVariable       = Code{1193, "HY000", "Unknown system variable '%s'"}
	SessionVariable       = Code{1228, "HY000", "Variable '%s' is a SESSION variable and can't be used with SET GLOBAL"}
	GlobalVariable        = Code{1229, "HY000", "Variable '%s' is a GLOBAL variable and should be set with SET GLOBAL"}
	WrongValueForVariable = Code{1231, "42000", "Variable '%s' can't be set to the value of '%v'"}
	WrongTypeForVariable  = Code{1232, "42000", "Incorrect argument type to variable '%s'"}
	SessionReadOnly       = Code{1621, "HY000", "SESSION variable '%s' is read-only. Use SET GLOBAL to assign the value"}
	VariableScope         = Code{1238, "HY000", "Variable '%s' is a %s variable"}
	UnknownTimeZone       = Code{1298, "HY000", "Unknown or incorrect time zone: '%s'"}
)

// Values and rows.
var (
	BadNull                = Code{1048, "23000", "Column '%s' cannot be null"}
	DuplicateEntry         = Code{1062, "23000", "Duplicate entry '%s' for key '%s'"}
	WrongFieldTerminators  = Code{1083, "42000", "Field separator argument is not what is expected; check the manual"}
	UpdateTableUsed        = Code{1093, "HY000", "You can't specify target table '%s' for update in FROM clause"}
	FieldSpecifiedTwice    = Code{1110, "42000", "Column '%s' specified twice"}
	WrongValueCount        = Code{1136, "21S01", "Column count doesn't match value count at row %d"}
	UpdateWithoutKey       = Code{1175, "HY000", "You are using safe update mode and you tried to update a table without a WHERE that uses a KEY column."}
	TooFewFields           = Code{1261, "01000", "Row %d doesn't contain data for all columns"}
	TooManyFields          = Code{1262, "01000", "Row %d was truncated; it contained more data than there were input columns"}
	NullToNotNull          = Code{1263, "22004", "Column set to default value; NULL supplied to NOT NULL column '%s' at row %d"}
	OutOfRangeForColumn    = Code{1264, "22003", "Out of range value for column '%s' at row %d"}
	DataTruncated          = Code{1265, "01000", "Data truncated for column '%s' at row %d"}
	NotUpdatable           = Code{1288, "HY000", "The target table %s of the %s is not updatable"}
	TruncatedWrongValue    = Code{1292, "22007", "Truncated incorrect %s value: '%s'"}
	InvalidCharacterString = Code{1300, "HY000", "Invalid %s character string: '%s'"}
	NoDefault              = Code{1364, "HY000", "Field '%s' doesn't have a default value"}
	DivisionByZero         = Code{1365, "22012", "Division by 0"}
	WrongValueForColumn    = Code{1366, "HY000", "Incorrect %s value: '%s' for column '%s' at row %d"}
	ViewCheckFailed        = Code{1369, "HY000", "CHECK OPTION failed '%s.%s'"}
	DataTooLong            = Code{1406, "22001", "Data too long for column '%s' at row %d"}
	TableUsedByCaller      = Code{1442, "HY000", "Can't update table '%s' in stored function/trigger because it is already used by statement which invoked this stored function/trigger."}
	CascadeDuplicates      = Code{1761, "23000", "Foreign key constraint for table '%s' would lead to a duplicate entry in table '%s'"}
	RowIsReferenced        = Code{1451, "23000", "Cannot delete or update a parent row: a foreign key constraint fails (%s)"}
	NoReferencedRow        = Code{1452, "23000", "Cannot add or update a child row: a foreign key constraint fails (%s)"}
	AutoIncrementExhausted = Code{1467, "HY000", "Failed to read auto-increment value from storage engine"}
	NotInsertable          = Code{1471, "HY000", "The target table %s of the INSERT is not insertable-into"}
	ValueOutOfRange        = Code{1690, "22003", "%s value is out of range in '%s'"}
	CascadeTooDeep         = Code{3008, "HY000", "Foreign key cascade delete/update exceeds max depth of %d."}
	GeneratedValueGiven    = Code{3105, "HY000", "The value specified for generated column '%s' in table '%s' is not allowed."}
	CheckViolated          = Code{3819, "HY000", "Check constraint '%s' is violated."}
)

// Transactions and locks.
var (
	TableLockedForRead    = Code{1099, "HY000", "Table '%s' was locked with a READ lock and can't be updated"}
	TableNotLocked        = Code{1100, "HY000", "Table '%s' was not locked with LOCK TABLES"}
	LockedTablesInUse     = Code{1192, "HY000", "Can't execute the given command because you have active locked tables or an active transaction"}
	ConflictingReadLock   = Code{1223, "HY000", "Can't execute the query because you have a conflicting read lock"}
	LockWaitTimeout       = Code{1205, "HY000", "Lock wait timeout exceeded; try restarting transaction"}
	Deadlock              = Code{1213, "40001", "Deadlock found when trying to get lock; try restarting transaction"}
	CommitInFunction      = Code{1422, "HY000", "Explicit or implicit commit is not allowed in stored function or trigger."}
	TransactionInProgress = Code{1568, "25001", "Transaction characteristics can't be changed while a transaction is in progress"}
	ReadOnlyTransaction   = Code{1792, "25006", "Cannot execute statement in a READ ONLY transaction."}
	WrongLockName         = Code{3057, "42000", "Incorrect user-level lock name '%s'."}
	NamedLockDeadlock     = Code{3058, "HY000", "Deadlock found when trying to get user-level lock; try rolling back transaction/releasing locks and restarting lock acquisition."}
	LockNoWait            = Code{3572, "HY000", "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set."}
)
