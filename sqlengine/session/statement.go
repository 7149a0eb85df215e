package session

import (
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// maxIdlePlans bounds the plans that one statement keeps.
const maxIdlePlans = 16

// Statement is a statement's text, and the plans compiled from it. It is safe to share.
type Statement struct {
	Text  string
	Mode  syntax.Mode
	Scope Scope
	// TimeLimit is that of a MAX_EXECUTION_TIME hint, or zero.
	TimeLimit time.Duration
	// Overrides are its SET_VAR hints.
	Overrides []Override

	recognize sync.Once
	handler   Handler
	unknown   error

	count        sync.Once
	placeholders int
	tokens       int

	mu   sync.Mutex  // Guards idle.
	idle []*Compiled // The most recently used comes last.
}

// NewStatement returns a statement, which is not read until it first runs.
func NewStatement(text string, mode syntax.Mode, scope Scope) *Statement {
	st := &Statement{Text: text, Mode: mode, Scope: scope}
	if hint := timeLimitHint.FindStringSubmatch(text[:min(len(text), maxHintOffset)]); hint != nil {
		milliseconds, _ := strconv.Atoi(hint[1])
		st.TimeLimit = time.Duration(milliseconds) * time.Millisecond
	}
	st.Overrides = overridesOf(text[:min(len(text), maxHintOffset)])
	return st
}

var timeLimitHint = regexp.MustCompile(`(?i)^[\s(]*SELECT\s*/\*\+[^*]*MAX_EXECUTION_TIME\s*\(\s*(\d{1,9})\s*\)`)

const maxHintOffset = 256

// WithHandler makes a new statement use h, whatever its text.
func (st *Statement) WithHandler(h Handler) *Statement {
	st.recognize.Do(func() { st.handler = h })
	return st
}

// Handler returns the handler that claims the statement.
func (st *Statement) Handler(services *Services) (*Handler, error) {
	st.recognize.Do(func() { st.handler, st.unknown = services.Recognize(st.Text, st.Mode) })
	return &st.handler, st.unknown
}

// Placeholders counts the question marks that stand for parameters.
func (st *Statement) Placeholders() int {
	st.count.Do(func() {
		lexer := syntax.NewLexer(st.Text, st.Mode)
		for token := lexer.Next(); token.Kind != syntax.EOF && token.Kind != syntax.Invalid; token = lexer.Next() {
			if st.tokens++; token.Kind == syntax.Param {
				st.placeholders++
			}
		}
	})
	return st.placeholders
}

// Footprint estimates the memory of the statement with a plan.
func (st *Statement) Footprint() int {
	const perToken = 128
	st.Placeholders()
	return len(st.Text) + perToken*st.tokens
}

// PlanKey is all that a plan may depend on, beside its text and the types of its parameters.
type PlanKey struct {
	catalog     *catalog.Catalog
	authority   Authority
	database    string
	temporaries uint64
	planning    Planning
}

// Compiled is a plan that one session has taken from its statement.
type Compiled struct {
	Plan
	key      PlanKey
	params   []sql.Type
	reusable bool
}

// Take returns a plan of st that suits the session and its parameters, compiling one if none is idle.
func (s *Session) Take(ctx *sql.Context, st *Statement, h *Handler) (*Compiled, error) {
	key := PlanKey{s.Catalog, s.Authority, s.Database, s.temporaryVersion, s.Settings.Planning}
	cacheable := (h.Kind == Query || h.Kind == Write) && s.Settings.PlanCache
	if cacheable {
		if c := st.takeIdle(&key, s.Params); c != nil {
			return c, nil
		}
	}
	c := &Compiled{key: key, params: make([]sql.Type, len(s.Params))}
	for i, v := range s.Params {
		c.params[i] = value.TypeOf(v)
	}
	outer := s.planOnce
	s.planOnce = false
	plan, err := h.Compile(ctx, Source{st.Text, st.Mode, c.params, st.Scope})
	c.Plan, c.reusable = plan, cacheable && !s.planOnce
	s.planOnce = outer
	return c, err
}

// PlanOnce keeps the plan being compiled out of the cache, because it depends on more than its PlanKey.
func (s *Session) PlanOnce() { s.planOnce = true }

func (st *Statement) takeIdle(key *PlanKey, params []any) *Compiled {
	st.mu.Lock()
	defer st.mu.Unlock()
	for i, c := range slices.Backward(st.idle) {
		if c.key == *key && slices.EqualFunc(c.params, params, hasType) {
			st.idle = slices.Delete(st.idle, i, i+1)
			return c
		}
	}
	return nil
}

func hasType(typ sql.Type, v any) bool {
	actual := value.TypeOf(v)
	return typ == actual || typ.Equals(actual)
}

// Release gives back a plan that has finished running.
func (st *Statement) Release(c *Compiled) {
	if !c.reusable {
		return
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	// Plans of another catalog version are mostly of a past one, which they would keep in memory.
	st.idle = slices.DeleteFunc(st.idle, func(old *Compiled) bool { return old.key.catalog != c.key.catalog })
	if len(st.idle) == maxIdlePlans {
		st.idle = slices.Delete(st.idle, 0, 1)
	}
	st.idle = append(st.idle, c)
}
