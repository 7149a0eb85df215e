package sqlengine

import (
	"errors"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// The plan cache's memory is bounded by these and by the plans that a statement keeps.
const (
	cachedPrograms     = 4096
	cachedStatements   = 2048
	maxCachedStatement = 8 << 10
	// A few longer statements, as programs generate, have a cache of their own.
	cachedLongStatements = 16
	maxLongStatement     = 64 << 10
)

// planCache finds the statement, and so the plans, of a text that has run before.
type planCache struct {
	statements, long *lru.Cache[statementKey, *session.Statement]
}

type statementKey struct {
	text string
	mode syntax.Mode
}

func newPlanCache() (planCache, error) {
	statements, err := lru.New[statementKey, *session.Statement](cachedStatements)
	long, longErr := lru.New[statementKey, *session.Statement](cachedLongStatements)
	return planCache{statements, long}, errors.Join(err, longErr)
}

// statement keeps no reference to text.
func (c planCache) statement(text string, mode syntax.Mode) *session.Statement {
	cache := c.statements
	if len(text) > maxCachedStatement {
		cache = c.long
	}
	if st, ok := cache.Get(statementKey{text, mode}); ok {
		return st
	}
	st := session.NewStatement(strings.Clone(text), mode, nil)
	if len(text) <= maxLongStatement {
		cache.Add(statementKey{st.Text, mode}, st)
	}
	return st
}
