package session

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Override gives a variable a value for one statement.
type Override struct {
	name  string
	value any
}

// overridable are the variables that MySQL lets a hint set, and that change anything here.
var overridable = []string{
	"auto_increment_increment", "auto_increment_offset", "cte_max_recursion_depth", "div_precision_increment", "foreign_key_checks",
	"group_concat_max_len", "lock_wait_timeout", "max_execution_time", "sql_mode", "sql_safe_updates", "sql_select_limit", "time_zone",
}

var (
	leadingHints = regexp.MustCompile(`(?is)^[\s(]*(?:SELECT|INSERT|REPLACE|UPDATE|DELETE)\s*/\*\+(.*?)\*/`)
	variableHint = regexp.MustCompile(`(?i)\bSET_VAR\s*\(\s*(\w+)\s*=\s*(?:(\d+)([KMG]?)|(\w+)|'([^']*)'|"([^"]*)")\s*\)`)
)

func overridesOf(text string) (overrides []Override) {
	if !strings.Contains(text, "/*+") {
		return nil
	}
	hints := leadingHints.FindStringSubmatch(text)
	if hints == nil {
		return nil
	}
	for _, hint := range variableHint.FindAllStringSubmatch(hints[1], -1) {
		name, digits, unit := strings.ToLower(hint[1]), hint[2], strings.ToUpper(hint[3])
		var v any = hint[4] + hint[5] + hint[6]
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			v = n << map[string]int{"K": 10, "M": 20, "G": 30}[unit]
		}
		if slices.Contains(overridable, name) {
			overrides = append(overrides, Override{name, v})
		}
	}
	return overrides
}

// Override sets variables until restore is called. As in MySQL, a value that cannot be set leaves its variable alone.
func (s *Session) Override(overrides []Override) (restore func()) {
	var before []Override
	for _, o := range overrides {
		if old, err := s.Variable(o.name, SessionScope); err == nil && s.SetVariable(o.name, o.value) == nil {
			before = append(before, Override{o.name, old})
		}
	}
	return func() {
		for _, o := range slices.Backward(before) {
			s.variables.assign(&s.Settings, o.name, o.value)
		}
	}
}
