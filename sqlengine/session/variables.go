package session

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// VariableScope says which of a variable's values is meant.
type VariableScope uint8

// The scopes. AnyScope is the session's value if the variable has one.
const (
	AnyScope VariableScope = iota
	SessionScope
	GlobalScope
)

// variableValues holds the variables that differ from the level above.
type variableValues map[string]any

// assign sets a checked value, and that of the variable that must agree with it.
func (values variableValues) assign(settings *Settings, name string, v any) {
	values[name] = v
	settings.load(name, v)
	if scope, ok := strings.CutPrefix(name, "collation_"); ok {
		collation, _ := sql.ParseCollation("", v.(string), false)
		values["character_set_"+scope] = collation.CharacterSet().Name()
	} else if scope, ok := strings.CutPrefix(name, "character_set_"); ok && Variables()["collation_"+scope] != nil {
		charset, _ := sql.ParseCharacterSet(v.(string))
		values.assign(settings, "collation_"+scope, charset.DefaultCollation().Name())
	}
}

// Globals holds one engine's global variables. It is safe for concurrent use.
type Globals struct {
	mu       sync.Mutex // Orders changes, and guards watchers.
	watchers map[string]func(any) error
	current  atomic.Pointer[globalValues]
}

type globalValues struct {
	values   variableValues
	settings Settings
}

// NewGlobals returns the variables at their defaults.
func NewGlobals() *Globals {
	initial := &globalValues{values: variableValues{}}
	for name, d := range Variables() {
		initial.settings.load(name, d.Default)
	}
	g := &Globals{watchers: map[string]func(any) error{}}
	g.current.Store(initial)
	return g
}

// Get returns the value of a variable that exists.
func (g *Globals) Get(name string) any {
	if v, ok := g.current.Load().values[name]; ok {
		return v
	}
	return Variables()[name].Default
}

// Set checks and sets a value, also of a read-only variable.
func (g *Globals) Set(name string, v any) error {
	d, err := LookupVariable(name)
	if err != nil {
		return err
	}
	if v, err = d.Check(v); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if watcher := g.watchers[d.Name]; watcher != nil {
		if err := watcher(v); err != nil {
			return err
		}
	}
	next := *g.current.Load()
	next.values = maps.Clone(next.values)
	next.values.assign(&next.settings, d.Name, v)
	g.current.Store(&next)
	return nil
}

// Watch calls apply with a variable's value now, and before each change, which its error refuses.
func (g *Globals) Watch(name string, apply func(v any) error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.watchers[name] = apply
	return apply(g.Get(name))
}

func (g *Globals) forSession() (variableValues, Settings) {
	current := g.current.Load()
	return current.values, current.settings
}

// Variable returns the value of a system variable.
func (s *Session) Variable(name string, scope VariableScope) (any, error) {
	d, err := LookupVariable(name)
	switch {
	case err != nil:
		return nil, err
	case scope == GlobalScope && !d.Global:
		return nil, sqlerr.VariableScope.New(d.Name, "SESSION")
	case scope == SessionScope && !d.Session:
		return nil, sqlerr.VariableScope.New(d.Name, "GLOBAL")
	case scope == GlobalScope || !d.Session:
		return s.Services.Globals.Get(d.Name), nil
	}
	if v, ok := s.computedVariable(d.Name); ok {
		return v, nil
	}
	if v, ok := s.variables[d.Name]; ok {
		return v, nil
	}
	if v, ok := s.defaults[d.Name]; ok {
		return v, nil
	}
	return d.Default, nil
}

func (s *Session) computedVariable(name string) (any, bool) {
	switch name {
	case "sql_mode":
		return s.Settings.SQLMode.String(), true
	case "collation_connection":
		return s.Settings.Collation.Name(), true
	case "last_insert_id", "identity":
		return int64(s.LastInsertID), true
	case "warning_count":
		return int64(s.Previous.ConditionCount), true
	case "error_count":
		return int64(s.Previous.Errors()), true
	case "pseudo_thread_id":
		return int64(s.Client.ID), true
	case "timestamp":
		return float64(s.Now.UnixMicro()) / 1e6, true
	case "character_set_database", "collation_database":
		if db, ok := s.Catalog.Database(s.Database); ok && name == "collation_database" {
			return db.Collation.Name(), true
		} else if ok {
			return db.Collation.CharacterSet().Name(), true
		}
	}
	return nil, false
}

// SetVariable checks and sets the session's value of a system variable.
func (s *Session) SetVariable(name string, v any) error {
	d, err := LookupVariable(name)
	if err != nil {
		return err
	}
	if v, err = d.Check(v); err != nil {
		return err
	}
	if id, _, _ := value.Integer(v); d.Name == "last_insert_id" || d.Name == "identity" {
		s.LastInsertID = uint64(id)
		return nil
	}
	if s.variables == nil {
		s.variables = variableValues{}
	}
	s.variables.assign(&s.Settings, d.Name, v)
	return nil
}

type userVariable struct {
	value any
	typ   sql.Type
	size  int
}

// UserVariable returns the value and type of @name.
func (s *Session) UserVariable(name string) (any, sql.Type) {
	if v, ok := s.userVariables[strings.ToLower(name)]; ok {
		return v.value, v.typ
	}
	return nil, types.Null
}

// SetUserVariable sets @name, unless that would pass the limit of Keep.
func (s *Session) SetUserVariable(name string, v any, typ sql.Type) error {
	const entrySize = 96
	name = strings.ToLower(name)
	size := entrySize + len(name) + value.Footprint([]any{v})
	if err := s.Keep(size - s.userVariables[name].size); err != nil {
		return err
	}
	if s.userVariables == nil {
		s.userVariables = map[string]userVariable{}
	}
	s.userVariables[name] = userVariable{v, typ, size}
	return nil
}
