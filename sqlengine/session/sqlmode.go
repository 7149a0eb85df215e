package session

import (
	"slices"
	"strings"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// SQLMode is a value of sql_mode.
type SQLMode uint32

// The modes, in the order in which MySQL lists them.
const (
	RealAsFloat SQLMode = 1 << iota
	PipesAsConcat
	AnsiQuotes
	IgnoreSpace
	OnlyFullGroupBy
	NoUnsignedSubtraction
	NoDirInCreate
	Ansi
	NoAutoValueOnZero
	NoBackslashEscapes
	StrictTransTables
	StrictAllTables
	NoZeroInDate
	NoZeroDate
	AllowInvalidDates
	ErrorForDivisionByZero
	Traditional
	HighNotPrecedence
	NoEngineSubstitution
	PadCharToFullLength
	TimeTruncateFractional
)

var modeNames = strings.Fields(`REAL_AS_FLOAT PIPES_AS_CONCAT ANSI_QUOTES IGNORE_SPACE ONLY_FULL_GROUP_BY
	NO_UNSIGNED_SUBTRACTION NO_DIR_IN_CREATE ANSI NO_AUTO_VALUE_ON_ZERO NO_BACKSLASH_ESCAPES STRICT_TRANS_TABLES
	STRICT_ALL_TABLES NO_ZERO_IN_DATE NO_ZERO_DATE ALLOW_INVALID_DATES ERROR_FOR_DIVISION_BY_ZERO TRADITIONAL
	HIGH_NOT_PRECEDENCE NO_ENGINE_SUBSTITUTION PAD_CHAR_TO_FULL_LENGTH TIME_TRUNCATE_FRACTIONAL`)

// unsupportedModes would change results in ways that are not implemented.
const unsupportedModes = HighNotPrecedence | PadCharToFullLength

// ParseSQLMode reads a list of modes, and adds those that the combination modes stand for.
func ParseSQLMode(text string) (mode SQLMode, err error) {
	for name := range strings.SplitSeq(strings.ToUpper(text), ",") {
		// MariaDB's dumps name NO_AUTO_CREATE_USER, which says what always holds here.
		if i := slices.Index(modeNames, name); i >= 0 {
			mode |= 1 << i
		} else if name != "" && name != "NO_AUTO_CREATE_USER" {
			return 0, sqlerr.WrongValueForVariable.New("sql_mode", name)
		}
	}
	if mode.Has(Ansi) {
		mode |= RealAsFloat | PipesAsConcat | AnsiQuotes | IgnoreSpace | OnlyFullGroupBy
	}
	if mode.Has(Traditional) {
		mode |= StrictTransTables | StrictAllTables | NoZeroInDate | NoZeroDate | ErrorForDivisionByZero | NoEngineSubstitution
	}
	if mode.Has(unsupportedModes) {
		return 0, sqlerr.Unsupported("sql_mode " + (mode & unsupportedModes).String())
	}
	return mode, nil
}

// Has reports whether any of the given modes is on.
func (m SQLMode) Has(modes SQLMode) bool { return m&modes != 0 }

// Strict reports whether values that do not fit their column are errors.
func (m SQLMode) Strict() bool { return m.Has(StrictTransTables | StrictAllTables) }

// Syntax returns the modes that change how text is read.
func (m SQLMode) Syntax() syntax.Mode {
	return syntax.Mode{AnsiQuotes: m.Has(AnsiQuotes), PipesAsConcat: m.Has(PipesAsConcat), NoBackslashEscapes: m.Has(NoBackslashEscapes)}
}

func (m SQLMode) String() string {
	var names []string
	for i, name := range modeNames {
		if m.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}
