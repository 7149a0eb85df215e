package sqlerr

// Expressions and functions.
var (
	CorruptZlibData       = Code{1259, "HY000", "ZLIB: Input data corrupted"}
	CollationMix          = Code{1267, "HY000", "Illegal mix of collations (%s,%s) and (%s,%s) for operation '%s'"}
	ResultTooLarge        = Code{1301, "HY000", "Result of %s() was larger than max_allowed_packet (%d) - truncated"}
	WrongValueForFunction = Code{1411, "HY000", "Incorrect %s value: '%s' for function %s"}
	NotGeometry           = Code{1416, "22003", "Cannot get geometry object from data you send to the GEOMETRY field"}
	DatetimeOverflow      = Code{1441, "22008", "Datetime function: %s field overflow"}
	WrongValue            = Code{1525, "HY000", "Incorrect %s value: '%s'"}
	InvalidLogarithm      = Code{3020, "2201E", "Invalid argument for logarithm"}
	InvalidGeometry       = Code{3037, "22023", "Invalid GIS data provided to function %s."}
	BitOperandSizes       = Code{3513, "HY000", "Binary operands of bitwise operators must be of equal length"}
	WrongArgumentType     = Code{3064, "HY000", "Incorrect type for argument %d in function %s."}
	LongitudeOutOfRange   = Code{3616, "22S02", "Longitude %f is out of range in function %s. It must be within (-180.000000, 180.000000]."}
	LatitudeOutOfRange    = Code{3617, "22S03", "Latitude %f is out of range in function %s. It must be within [-90.000000, 90.000000]."}
	WrongSRIDForColumn    = Code{3643, "HY000", "The SRID of the geometry does not match the SRID of the column '%s'."}
	RegexpIndex           = Code{3686, "HY000", "Index out of bounds in regular expression search."}
	RegexpArgument        = Code{3685, "HY000", "Illegal argument to a regular expression."}
	RegexpSyntax          = Code{3688, "HY000", "Syntax error in regular expression."}
	RegexpParenthesis     = Code{3691, "HY000", "Mismatched parenthesis in regular expression."}
	RegexpInterval        = Code{3693, "HY000", "The maximum is less than the minumum in a {min,max} interval."}
	RegexpBracket         = Code{3696, "HY000", "The regular expression contains an unclosed bracket expression."}
	RegexpTimeout         = Code{3699, "HY000", "Timeout exceeded in regular expression match."}
	CannotConvertString   = Code{3854, "HY000", "Cannot convert string '%s' from %s to %s"}
	CharsetMismatch       = Code{3995, "HY000", "Character set '%s' cannot be used in conjunction with '%s' in call to %s."}
)

// JSON.
var (
	InvalidJSONText     = Code{3140, "22032", "Invalid JSON text: \"%s\" at position %d in value for column '%s'."}
	InvalidJSONArgument = Code{3141, "22032", "Invalid JSON text in argument %d to function %s: \"%s\" at position %d."}
	InvalidJSONPath     = Code{3143, "42000", "Invalid JSON path expression. The error is around character position %d."}
	InvalidJSONCharset  = Code{3144, "22032", "Cannot create a JSON value from a string with CHARACTER SET 'binary'."}
	InvalidJSONType     = Code{3146, "22032", "Invalid data type for JSON data in argument %d to function %s; a JSON string or JSON type is required."}
	JSONPathWildcard    = Code{3149, "42000", "In this situation, path expressions may not contain the * and ** tokens or an array range."}
	JSONVacuousPath     = Code{3153, "42000", "The path expression '$' is not allowed in this context."}
	JSONOneOrAll        = Code{3154, "42000", "The oneOrAll argument to %s may take these values: 'one' or 'all'."}
	InvalidJSONCast     = Code{3156, "22018", "Invalid JSON value for CAST to %s from column %s at row %d"}
	JSONTooDeep         = Code{3157, "22032", "The JSON document exceeds the maximum depth."}
	JSONNullKey         = Code{3158, "22032", "JSON documents may not contain NULL member names."}
	JSONValueMissing    = Code{3966, "22035", "No value was found by 'json_value' on the specified path."}
	JSONValuesSeveral   = Code{3967, "22034", "More than one value was found by 'json_value' on the specified path."}
	JSONPathNotCell     = Code{3165, "42000", "A path expression is not a path to a cell in an array."}
)
