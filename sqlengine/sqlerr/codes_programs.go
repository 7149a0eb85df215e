package sqlerr

// Stored programs.
var (
	CreateInRoutine        = Code{1303, "2F003", "Can't create a %s from within another stored routine"}
	RoutineExists          = Code{1304, "42000", "%s %s already exists"}
	NoMatchingLabel        = Code{1308, "42000", "%s with no matching label: %s"}
	LabelRedefined         = Code{1309, "42000", "Redefining label %s"}
	EndLabelMismatch       = Code{1310, "42000", "End-label %s without match"}
	ProcedureReturnsRows   = Code{1312, "0A000", "PROCEDURE %s can't return a result set in the given context"}
	ReturnOutsideFunction  = Code{1313, "42000", "RETURN is only allowed in a FUNCTION"}
	NotAllowedInProcedure  = Code{1314, "0A000", "%s is not allowed in stored procedures"}
	RoutineArgumentCount   = Code{1318, "42000", "Incorrect number of arguments for %s %s; expected %d, got %d"}
	UndefinedCondition     = Code{1319, "42000", "Undefined CONDITION: %s"}
	NoReturnFound          = Code{1320, "42000", "No RETURN found in FUNCTION %s"}
	EndedWithoutReturn     = Code{1321, "2F005", "FUNCTION %s ended without RETURN"}
	CursorWithInto         = Code{1323, "42000", "Cursor SELECT must not have INTO"}
	UndefinedCursor        = Code{1324, "42000", "Undefined CURSOR: %s"}
	CursorAlreadyOpen      = Code{1325, "24000", "Cursor is already open"}
	CursorNotOpen          = Code{1326, "24000", "Cursor is not open"}
	UndeclaredVariable     = Code{1327, "42000", "Undeclared variable: %s"}
	FetchVariableCount     = Code{1328, "HY000", "Incorrect number of FETCH variables"}
	NoData                 = Code{1329, "02000", "No data - zero rows fetched, selected, or processed"}
	DuplicateParameter     = Code{1330, "42000", "Duplicate parameter: %s"}
	DuplicateVariable      = Code{1331, "42000", "Duplicate variable: %s"}
	DuplicateCondition     = Code{1332, "42000", "Duplicate condition: %s"}
	DuplicateCursor        = Code{1333, "42000", "Duplicate cursor: %s"}
	NotAllowedInFunction   = Code{1336, "0A000", "%s is not allowed in stored function or trigger"}
	VariableAfterCursor    = Code{1337, "42000", "Variable or condition declaration after cursor or handler declaration"}
	CursorAfterHandler     = Code{1338, "42000", "Cursor declaration after handler declaration"}
	CaseNotFound           = Code{1339, "20000", "Case not found for CASE statement"}
	DropInRoutine          = Code{1357, "HY000", "Can't drop or alter a %s from within another stored routine"}
	TriggerExists          = Code{1359, "HY000", "Trigger already exists"}
	NoSuchTrigger          = Code{1360, "HY000", "Trigger does not exist"}
	TriggerOnTemporary     = Code{1361, "HY000", "Trigger's '%s' is view or temporary table"}
	TriggerRowReadOnly     = Code{1362, "HY000", "Updating of %s row is not allowed in %strigger"}
	TriggerLacksRow        = Code{1363, "HY000", "There is no %s row in %s trigger"}
	BadSQLState            = Code{1407, "42000", "Bad SQLSTATE: '%s'"}
	DuplicateHandler       = Code{1413, "42000", "Duplicate handler declared in the same block"}
	OutArgumentNotVariable = Code{1414, "42000", "OUT or INOUT argument %d for routine %s is not a variable or NEW pseudo-variable in BEFORE trigger"}
	RowsFromFunction       = Code{1415, "0A000", "Not allowed to return a result set from a %s"}
	RecursiveFunction      = Code{1424, "HY000", "Recursive stored functions and triggers are not allowed."}
	AutocommitInFunction   = Code{1445, "HY000", "Not allowed to set autocommit from a stored function or trigger"}
	RecursionLimit         = Code{1456, "HY000", "Recursive limit %d (as set by the max_sp_recursion_depth variable) was exceeded for routine %s"}
	WrongRoutineName       = Code{1458, "42000", "Incorrect routine name '%s'"}
	EventExists            = Code{1537, "HY000", "Event '%s' already exists"}
	NoSuchEvent            = Code{1539, "HY000", "Unknown event '%s'"}
	EventInterval          = Code{1542, "HY000", "INTERVAL is either not positive or too big"}
	EventEndsBeforeStarts  = Code{1543, "HY000", "ENDS is either invalid or before STARTS"}
	EventInThePast         = Code{1544, "HY000", "Event execution time is in the past. Event has been disabled"}
	EventSameName          = Code{1551, "HY000", "Same old and new event name"}
	EventInEvent           = Code{1576, "HY000", "Recursion of EVENT DDL statements is forbidden when body is present"}
	EventDroppedAtOnce     = Code{1588, "HY000", "Event execution time is in the past and ON COMPLETION NOT PRESERVE is set. The event was dropped immediately after creation."}
	EventNotAltered        = Code{1589, "HY000", "Event execution time is in the past and ON COMPLETION NOT PRESERVE is set. The event was not changed. Specify a time in the future."}
	DuplicateSignalItem    = Code{1641, "42000", "Duplicate condition information item '%s'"}
	SignalWarning          = Code{1642, "01000", "Unhandled user-defined warning condition"}
	SignalNotFound         = Code{1643, "02000", "Unhandled user-defined not found condition"}
	SignalException        = Code{1644, "HY000", "Unhandled user-defined exception condition"}
	ResignalWithoutHandler = Code{1645, "0K000", "RESIGNAL when handler not active"}
	SignalNeedsSQLState    = Code{1646, "HY000", "SIGNAL/RESIGNAL can only use a CONDITION defined with SQLSTATE"}
	ConditionItemTooLong   = Code{1648, "HY000", "Data too long for condition item '%s'"}
	BadConditionNumber     = Code{1758, "35000", "Invalid condition number"}
	StackedWithoutHandler  = Code{3004, "0Z002", "GET STACKED DIAGNOSTICS when handler not active"}
	NoSuchOrderingTrigger  = Code{3011, "HY000", "Referenced trigger '%s' for the given action time and event type does not exist."}
	TriggerExistsOnTable   = Code{4099, "HY000", "Trigger '%s' already exists on the table '%s'.'%s'."}
	TooManyRows            = Code{1172, "42000", "Result consisted of more than one row"}
	DifferentColumnCount   = Code{1222, "21000", "The used SELECT statements have a different number of columns"}
)

// Accounts and grants.
var (
	NoMatchingUser         = Code{1133, "42000", "Can't find any matching row in the user table"}
	NoSuchGrant            = Code{1141, "42000", "There is no such grant defined for user '%s' on host '%s'"}
	IllegalGrant           = Code{1144, "42000", "Illegal GRANT/REVOKE command; please consult the manual to see which privileges can be used"}
	NoSuchTableGrant       = Code{1147, "42000", "There is no such grant defined for user '%s' on host '%s' on table '%s'"}
	UnknownPrivilege       = Code{1149, "42000", "You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use"}
	UserLimitReached       = Code{1226, "42000", "User '%s' has exceeded the '%s' resource (current value: %d)"}
	CannotRevokeAll        = Code{1269, "HY000", "Can't revoke all privileges for one or more of the requested users"}
	RoutineAccessDenied    = Code{1370, "42000", "%s command denied to user '%s'@'%s' for routine '%s'"}
	AccountOperationFailed = Code{1396, "HY000", "Operation %s failed for %s"}
	NoSuchRoutineGrant     = Code{1403, "42000", "There is no such grant defined for user '%s' on host '%s' on routine '%s'"}
	GrantToNobody          = Code{1410, "42000", "You are not allowed to create a user with GRANT"}
	NoSuchDefiner          = Code{1449, "HY000", "The user specified as a definer ('%s'@'%s') does not exist"}
	StringTooLong          = Code{1470, "HY000", "String '%s' is too long for %s (should be no longer than %d)"}
	PluginNotLoaded        = Code{1524, "HY000", "Plugin '%s' is not loaded"}
	PasswordHashFormat     = Code{1827, "HY000", "The password hash doesn't have the expected format."}
	AccountLocked          = Code{3118, "HY000", "Access denied for user '%s'@'%s'. Account is locked."}
	AccountMissing         = Code{3162, "HY000", "Authorization ID %s does not exist."}
	AccountExists          = Code{3163, "HY000", "Authorization ID %s already exists."}
	UnknownAuthorizationID = Code{3523, "HY000", "Unknown authorization ID %s"}
	RoleNotGranted         = Code{3530, "HY000", "%s is not granted to %s"}
	IllegalPrivilegeLevel  = Code{3619, "HY000", "Illegal privilege level specified for %s"}
	WrongCurrentPassword   = Code{3891, "HY000", "Incorrect current password. Specify the correct password which has to be replaced."}
	CurrentPasswordOfOther = Code{3893, "HY000", "Do not specify the current password while changing it for other users."}
	RoleLoop               = Code{4027, "HY000", "User account %s is directly or indirectly granted to the role %s. The GRANT would create a loop"}
)
