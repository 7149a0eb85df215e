package sqlerr

// Queries.
var (
	TempFileFailure           = Code{1114, "HY000", "A temporary file of the query could not be written: %v"}
	CannotWriteFile           = Code{1, "HY000", "Can't create/write to file '%s' (%v)"}
	FileExists                = Code{1086, "HY000", "File '%s' already exists"}
	NoPartitions              = Code{1747, "HY000", "PARTITION () clause on non partitioned table"}
	DefaultOfExpression       = Code{3774, "HY000", "DEFAULT function cannot be used with default value expressions"}
	WrongFieldWithGroup       = Code{1055, "42000", "Expression #%d of %s is not in GROUP BY clause and contains nonaggregated column '%s' which is not functionally dependent on columns in GROUP BY clause; this is incompatible with sql_mode=only_full_group_by"}
	WrongGroupField           = Code{1056, "42000", "Can't group on '%s'"}
	NoTablesUsed              = Code{1096, "HY000", "No tables used"}
	InvalidGroupFunction      = Code{1111, "HY000", "Invalid use of group function"}
	TooManyTables             = Code{1116, "HY000", "Too many tables; percodb can only use %d tables in a join"}
	MixOfGroupAndFields       = Code{1140, "42000", "In aggregated query without GROUP BY, expression #%d of %s contains nonaggregated column '%s'; this is incompatible with sql_mode=only_full_group_by"}
	NoFulltextIndex           = Code{1191, "HY000", "Can't find FULLTEXT index matching the column list"}
	DifferentColumnCounts     = Code{1222, "21000", "The used SELECT statements have a different number of columns"}
	DerivedNeedsAlias         = Code{1248, "42000", "Every derived table must have its own alias"}
	TableNameInGlobalOrder    = Code{1250, "42000", "Table '%s' from one of the SELECTs cannot be used in global ORDER clause"}
	GroupConcatCut            = Code{1260, "HY000", "Row %d was cut by GROUP_CONCAT()"}
	ViewNotExplainable        = Code{1345, "HY000", "EXPLAIN/SHOW can not be issued; lacking privileges for underlying table"}
	ColumnNotUpdatable        = Code{1348, "HY000", "Column '%s' is not updatable"}
	ViewInvalid               = Code{1356, "HY000", "View '%s.%s' references invalid table(s) or column(s) or function(s) or definer/invoker of view lack rights to use them"}
	ViewChangesSeveralTables  = Code{1393, "HY000", "Can not modify more than one base table through a join view '%s.%s'"}
	DeleteFromJoinView        = Code{1395, "HY000", "Can not delete from join view '%s.%s'"}
	ViewRecursive             = Code{1462, "HY000", "`%s`.`%s` contains view recursion"}
	UnknownExplainFormat      = Code{1791, "HY000", "Unknown EXPLAIN format name: '%s'"}
	OrderAggregateUngrouped   = Code{3029, "HY000", "Expression #%d of ORDER BY contains aggregate function and applies to the result of a non-aggregated query"}
	OrderFieldNotSelected     = Code{3065, "HY000", "Expression #%d of ORDER BY clause is not in SELECT list, references column '%s' which is not in SELECT list; this is incompatible with DISTINCT"}
	OrderAggregateNotSelected = Code{3066, "HY000", "Expression #%d of ORDER BY clause is not in SELECT list, contains aggregate function; this is incompatible with DISTINCT"}
	TooManyTokens             = Code{3170, "HY000", "Memory capacity exceeded: the statement has more than %d tokens."}
	CapacityExceeded          = Code{3170, "HY000", "Memory capacity of %d bytes for '%s' exceeded."}
	UnresolvedLockTable       = Code{3568, "HY000", "Unresolved table name %s in locking clause."}
	GroupingArgument          = Code{3602, "HY000", "Argument #%d of GROUPING function is not in GROUP BY"}
	MissingJSONTableValue     = Code{3665, "22035", "Missing value for JSON_TABLE column '%s'"}
	WrongJSONTableValue       = Code{3666, "2203F", "Can't store an array or an object in the scalar JSON_TABLE column '%s'"}
	EmptyValuesRow            = Code{3942, "HY000", "Each row of a VALUES clause must have at least one column, unless when used as source in an INSERT statement."}
)

// Recursive common table expressions.
var (
	RecursionNeedsUnion  = Code{3573, "HY000", "Recursive Common Table Expression '%s' should contain a UNION"}
	RecursionNeedsAnchor = Code{3574, "HY000", "Recursive Common Table Expression '%s' should have one or more non-recursive query blocks followed by one or more recursive ones"}
	RecursionAggregates  = Code{3575, "HY000", "Recursive Common Table Expression '%s' can contain neither aggregation nor window functions in recursive query block"}
	RecursionJoinOrder   = Code{3576, "HY000", "In recursive query block of Recursive Common Table Expression '%s', the recursive table must neither be in the right argument of a LEFT JOIN, nor be forced to be non-first with join order hints"}
	RecursionReferences  = Code{3577, "HY000", "In recursive query block of Recursive Common Table Expression '%s', the recursive table must be referenced only once, and not in any subquery"}
	RecursionTooDeep     = Code{3636, "HY000", "Recursive query aborted after %d iterations. Try increasing @@cte_max_recursion_depth to a larger value."}
)

// Windows.
var (
	NoSuchWindow          = Code{3579, "HY000", "Window name '%s' is not defined."}
	WindowCycle           = Code{3580, "HY000", "There is a circularity in the window dependency graph."}
	WindowRepartitioned   = Code{3581, "HY000", "A window which depends on another cannot define partitioning."}
	WindowInheritsFrame   = Code{3582, "HY000", "Window '%s' has a frame definition, so cannot be referenced by another window."}
	WindowReordered       = Code{3583, "HY000", "Window '%s' cannot inherit '%s' since both contain an ORDER BY clause."}
	FrameStart            = Code{3584, "HY000", "Window '%s': frame start cannot be UNBOUNDED FOLLOWING."}
	FrameEnd              = Code{3585, "HY000", "Window '%s': frame end cannot be UNBOUNDED PRECEDING."}
	FrameIllegal          = Code{3586, "HY000", "Window '%s': frame start or end is negative, NULL or of non-integral type"}
	FrameRangeOrder       = Code{3587, "HY000", "Window '%s' with RANGE N PRECEDING/FOLLOWING frame requires exactly one ORDER BY expression, of numeric or temporal type"}
	FrameRangeTemporal    = Code{3588, "HY000", "Window '%s' with RANGE frame has ORDER BY expression of datetime type. Only INTERVAL bound value allowed."}
	FrameRangeNumeric     = Code{3589, "HY000", "Window '%s' with RANGE frame has ORDER BY expression of numeric type, INTERVAL bound value not allowed."}
	FrameBoundNotConstant = Code{3590, "HY000", "Window '%s' has a non-constant frame bound."}
	WindowDefinedTwice    = Code{3591, "HY000", "Window '%s' is defined twice."}
	WindowOrderByPosition = Code{3592, "HY000", "Window '%s': ORDER BY or PARTITION BY uses legacy position indication which is not supported, use expression."}
	WindowMisplaced       = Code{3593, "HY000", "You cannot use the window function '%s' in this context.'"}
	WindowAliasMisplaced  = Code{3594, "HY000", "You cannot use the alias '%s' of an expression containing a window function in this context.'"}
	WindowInWindowClause  = Code{3595, "HY000", "You cannot nest a window function in the specification of window '%s'."}
	FrameRowsInterval     = Code{3596, "HY000", "Window '%s': INTERVAL can only be used with RANGE frames."}
)
