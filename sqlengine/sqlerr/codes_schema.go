package sqlerr

// Databases, tables and views.
var (
	DatabaseExists        = Code{1007, "HY000", "Can't create database '%s'; database exists"}
	NoDatabaseToDrop      = Code{1008, "HY000", "Can't drop database '%s'; database doesn't exist"}
	TableExists           = Code{1050, "42S01", "Table '%s' already exists"}
	NameTooLong           = Code{1059, "42000", "Identifier name '%s' is too long"}
	WrongDatabaseName     = Code{1102, "42000", "Incorrect database name '%s'"}
	WrongTableName        = Code{1103, "42000", "Incorrect table name '%s'"}
	TableNeedsColumns     = Code{1113, "42000", "A table must have at least 1 column"}
	TooManyColumns        = Code{1117, "HY000", "Too many columns"}
	RowTooLarge           = Code{1118, "42000", "Row size too large. The maximum row size for the used table type, not counting BLOBs, is 65535. This includes storage overhead, check the manual. You have to change some columns to TEXT or BLOBs"}
	WrongObject           = Code{1347, "HY000", "'%s.%s' is not %s"}
	ViewHasClause         = Code{1350, "HY000", "View's SELECT contains a '%s' clause"}
	ViewHasVariable       = Code{1351, "HY000", "View's SELECT contains a variable or parameter"}
	ViewOfTemporary       = Code{1352, "HY000", "View's SELECT refers to a temporary table '%s'"}
	ViewColumnCount       = Code{1353, "HY000", "In definition of view, derived table or common table expression, SELECT list and column names list have different column counts"}
	CheckOnFixedView      = Code{1368, "HY000", "CHECK OPTION on non-updatable view '%s.%s'"}
	TriggerChangesSchema  = Code{1435, "HY000", "Trigger in wrong schema"}
	ViewChangesSchema     = Code{1450, "HY000", "Changing schema from '%s' to '%s' is not allowed."}
	NotPartitioned        = Code{1505, "HY000", "Partition management on a not partitioned table is not possible"}
	NoBinaryLog           = Code{1381, "HY000", "You are not using binary logging"}
	TableCommentTooLong   = Code{1628, "HY000", "Comment for table '%s' is too long (max = %d)"}
	UnknownAlgorithm      = Code{1800, "HY000", "Unknown ALGORITHM '%s'"}
	UnknownLockType       = Code{1801, "HY000", "Unknown LOCK type '%s'"}
	SystemSchemaRejected  = Code{3552, "HY000", "Access to system schema '%s' is rejected."}
	TableNeedsVisible     = Code{4028, "HY000", "A table must have at least one visible column."}
	PartitioningIsIgnored = Code{1478, "HY000", "Table storage engine 'InnoDB' does not support the create option 'PARTITION BY'"}
)

// Columns and their types.
var (
	DuplicateColumn       = Code{1060, "42S21", "Duplicate column name '%s'"}
	WrongColumnSpecifier  = Code{1063, "42000", "Incorrect column specifier for column '%s'"}
	InvalidDefault        = Code{1067, "42000", "Invalid default value for '%s'"}
	ColumnTooLong         = Code{1074, "42000", "Column length too big for column '%s' (max = %d); use BLOB or TEXT instead"}
	DropsAllColumns       = Code{1090, "42000", "You can't delete all columns with ALTER TABLE; use DROP TABLE instead"}
	NothingToDrop         = Code{1091, "42000", "Can't DROP '%s'; check that column/key exists"}
	SetTooLarge           = Code{1097, "HY000", "Too many strings for column %s and SET"}
	BlobDefault           = Code{1101, "42000", "BLOB, TEXT, GEOMETRY or JSON column '%s' can't have a default value"}
	InvalidUseOfNull      = Code{1138, "22004", "Invalid use of NULL value"}
	WrongColumnName       = Code{1166, "42000", "Incorrect column name '%s'"}
	DuplicateMember       = Code{1291, "HY000", "Column '%s' has duplicated value '%s' in %s"}
	InvalidOnUpdate       = Code{1294, "HY000", "Invalid ON UPDATE clause for '%s' column"}
	IllegalMember         = Code{1367, "22007", "Illegal %s '%s' value found during parsing"}
	ScaleTooLarge         = Code{1425, "42000", "Too big scale %d specified for column '%s'. Maximum is %d."}
	PrecisionTooLarge     = Code{1426, "42000", "Too-big precision %d specified for '%s'. Maximum is %d."}
	ScaleAbovePrecision   = Code{1427, "42000", "For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '%s')."}
	DisplayWidthTooLarge  = Code{1439, "42000", "Display width out of range for column '%s' (max = %d)"}
	ColumnCommentTooLong  = Code{1629, "HY000", "The maximum supported character limit for the field, '%s', has been exceeded (max = %d)"}
	InvalidYearLength     = Code{1818, "HY000", "Invalid display width. Use YEAR instead."}
	InvalidColumnSize     = Code{3013, "HY000", "Invalid size for column '%s'."}
	GeneratedDisallowed   = Code{3102, "HY000", "Expression of generated column '%s' contains a disallowed function."}
	NotForGenerated       = Code{3106, "HY000", "'%s' is not supported for generated columns."}
	GeneratedOrder        = Code{3107, "HY000", "Generated column can refer only to generated columns defined prior to it."}
	GeneratedDependency   = Code{3108, "HY000", "Column '%s' has a generated column dependency."}
	GeneratedFromAuto     = Code{3109, "HY000", "Generated column '%s' cannot refer to auto-increment column."}
	UnknownSRID           = Code{3548, "SR001", "There's no spatial reference system with SRID %d."}
	GeneratedFunction     = Code{3763, "HY000", "Expression of generated column '%s' contains a disallowed function: %s."}
	DefaultOrder          = Code{3767, "HY000", "Default value expression of column '%s' cannot refer to a column defined after it if that column is a generated column or has an expression as default value."}
	DefaultFromAuto       = Code{3768, "HY000", "Default value expression of column '%s' cannot refer to an auto-increment column."}
	DefaultDisallowed     = Code{3769, "HY000", "Default value expression of column '%s' contains a disallowed function."}
	DefaultFunction       = Code{3770, "HY000", "Default value expression of column '%s' contains a disallowed function: %s."}
	DefaultDependency     = Code{3766, "HY000", "Column '%s' of table '%s' has a default value expression dependency and cannot be dropped or renamed."}
	VariableInDefinition  = Code{3772, "HY000", "Default value expression of column '%s' cannot refer user or system variables."}
	FunctionalDependency  = Code{3837, "HY000", "Column '%s' has a functional index dependency and cannot be dropped or renamed."}
	CheckColumnDependency = Code{3959, "HY000", "Check constraint '%s' uses column '%s', hence column cannot be dropped or renamed."}
)

// Indexes.
var (
	DuplicateKeyName     = Code{1061, "42000", "Duplicate key name '%s'"}
	MultiplePrimaryKeys  = Code{1068, "42000", "Multiple primary key defined"}
	TooManyKeys          = Code{1069, "42000", "Too many keys specified; max %d keys allowed"}
	TooManyKeyParts      = Code{1070, "42000", "Too many key parts specified; max %d parts allowed"}
	KeyTooLong           = Code{1071, "42000", "Specified key was too long; max key length is %d bytes"}
	KeyColumnMissing     = Code{1072, "42000", "Key column '%s' doesn't exist in table"}
	WrongAutoKey         = Code{1075, "42000", "Incorrect table definition; there can be only one auto column and it must be defined as a key"}
	WrongPrefix          = Code{1089, "HY000", "Incorrect prefix key; the used key part isn't a string, the used length is longer than the key part, or the storage engine doesn't support unique prefix keys"}
	CannotIndexColumn    = Code{1167, "42000", "The used storage engine can't index column '%s'"}
	BlobKeyNeedsLength   = Code{1170, "42000", "BLOB/TEXT column '%s' used in key specification without a key length"}
	NullInPrimaryKey     = Code{1171, "42000", "All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead"}
	IndexMissing         = Code{1176, "42000", "Key '%s' doesn't exist in table '%s'"}
	NullInSpatialKey     = Code{1252, "42000", "All parts of a SPATIAL index must be NOT NULL"}
	WrongIndexName       = Code{1280, "42000", "Incorrect index name '%s'"}
	WrongFulltextColumn  = Code{1283, "HY000", "Column '%s' cannot be part of FULLTEXT index"}
	ZeroKeyPart          = Code{1391, "HY000", "Key part '%s' length cannot be 0"}
	SpatialNeedsGeometry = Code{1687, "42000", "A SPATIAL index may only contain a geometrical type column"}
	IndexCommentTooLong  = Code{1688, "HY000", "Comment for index '%s' is too long (max = %d)"}
	JSONKey              = Code{3152, "42000", "JSON column '%s' supports indexing only via generated columns on a specified JSON path."}
	InvisiblePrimaryKey  = Code{3522, "HY000", "A primary key index cannot be invisible"}
	FunctionalOnJSON     = Code{3753, "HY000", "Cannot create a functional index on a function that returns a JSON or GEOMETRY value."}
	FunctionalFromAuto   = Code{3754, "HY000", "Functional index '%s' cannot refer to an auto-increment column."}
	FunctionalPrimaryKey = Code{3756, "HY000", "The primary key cannot be a functional index"}
	FunctionalOnBlob     = Code{3757, "HY000", "Cannot create a functional index on an expression that returns a BLOB or TEXT. Please consider using CAST."}
	FunctionalDisallowed = Code{3758, "HY000", "Expression of functional index '%s' contains a disallowed function."}
	FunctionalOnColumn   = Code{3762, "HY000", "Functional index on a column is not supported. Consider using a regular index instead."}
)

// Foreign keys and CHECK constraints.
var (
	CannotAddForeignKey    = Code{1215, "HY000", "Cannot add foreign key constraint"}
	ForeignKeyMismatch     = Code{1239, "42000", "Incorrect foreign key definition for '%s': Key reference and table reference don't match"}
	IndexNeededByKey       = Code{1553, "HY000", "Cannot drop index '%s': needed in a foreign key constraint"}
	TruncatesParent        = Code{1701, "42000", "Cannot truncate a table referenced in a foreign key constraint (%s)"}
	ParentMissing          = Code{1824, "HY000", "Failed to open the referenced table '%s'"}
	DuplicateForeignKey    = Code{1826, "HY000", "Duplicate foreign key constraint name '%s'"}
	ChildColumnNeeded      = Code{1828, "HY000", "Cannot drop column '%s': needed in a foreign key constraint '%s'"}
	ParentColumnNeeded     = Code{1829, "HY000", "Cannot drop column '%s': needed in a foreign key constraint '%s' of table '%s'"}
	SetNullOnNotNull       = Code{1830, "HY000", "Column '%s' cannot be NOT NULL: needed in a foreign key constraint '%s' SET NULL"}
	ChildColumnChanges     = Code{1832, "HY000", "Cannot change column '%s': used in a foreign key constraint '%s'"}
	ParentColumnChanges    = Code{1833, "HY000", "Cannot change column '%s': used in a foreign key constraint '%s' of table '%s'"}
	ActionOnGenerated      = Code{3104, "HY000", "Cannot define foreign key with %s clause on a generated column."}
	DropsParent            = Code{3730, "HY000", "Cannot drop table '%s' referenced by a foreign key constraint '%s' on table '%s'."}
	ForeignKeyOnVirtual    = Code{3733, "HY000", "Foreign key '%s' uses virtual column '%s' which is not supported."}
	ParentColumnMissing    = Code{3734, "HY000", "Failed to add the foreign key constraint. Missing column '%s' for constraint '%s' in the referenced table '%s'"}
	IncompatibleColumns    = Code{3780, "HY000", "Referencing column '%s' and referenced column '%s' in foreign key constraint '%s' are incompatible."}
	CheckNotBoolean        = Code{3812, "HY000", "An expression of non-boolean type specified to a check constraint '%s'."}
	CheckOfOtherColumn     = Code{3813, "HY000", "Column check constraint '%s' references other column."}
	CheckFunction          = Code{3814, "HY000", "An expression of a check constraint '%s' contains disallowed function: %s."}
	CheckDisallowed        = Code{3815, "HY000", "An expression of a check constraint '%s' contains disallowed function."}
	CheckVariable          = Code{3816, "HY000", "An expression of a check constraint '%s' cannot refer to a user or system variable."}
	CheckFromAuto          = Code{3818, "HY000", "Check constraint '%s' cannot refer to an auto-increment column."}
	CheckColumnMissing     = Code{3820, "HY000", "Check constraint '%s' refers to non-existing column '%s'."}
	CheckMissing           = Code{3821, "HY000", "Check constraint '%s' is not found in the table."}
	DuplicateCheck         = Code{3822, "HY000", "Duplicate check constraint name '%s'."}
	CheckOnActionColumn    = Code{3823, "HY000", "Column '%s' cannot be used in a check constraint '%s': needed in a foreign key constraint '%s' referential action."}
	AmbiguousConstraint    = Code{3939, "HY000", "Table has multiple constraints with the name '%s'. Please use constraint specific '%s' clause."}
	ConstraintMissing      = Code{3940, "HY000", "Constraint '%s' does not exist."}
	ParentUniqueKeyMissing = Code{6125, "HY000", "Failed to add the foreign key constraint. Missing unique key for constraint '%s' in the referenced table '%s'"}
	ParentIndexMissing     = Code{1822, "HY000", "Failed to add the foreign key constraint. Missing index for constraint '%s' in the referenced table '%s'"}
)
