package sqlerr

// Reading the server's files.
var (
	FileNotFound   = Code{29, "HY000", "File '%s' not found (%v)"}
	NotRegularFile = Code{1085, "HY000", "The file '%s' must be a regular file"}
)
