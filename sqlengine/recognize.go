package sqlengine

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/admin"
	"github.com/percodb/percodb/sqlengine/async"
	"github.com/percodb/percodb/sqlengine/ddl"
	"github.com/percodb/percodb/sqlengine/dml"
	"github.com/percodb/percodb/sqlengine/program"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/show"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// recognize returns the handler of the first package that claims a statement by its leading words.
func (e *Engine) recognize(text string, mode syntax.Mode) (session.Handler, error) {
	if err := syntax.CheckLength(text, mode); err != nil {
		return session.Handler{}, err
	}
	start := syntax.NewCursor(text, mode)
	for _, recognize := range []func(*syntax.Cursor) (session.Handler, bool){
		async.Recognize,
		query.Recognize,
		dml.Recognize,
		dml.RecognizeLoad,
		recognizeTransaction,
		recognizeLocks,
		access.Recognize,
		e.recognizeSet,
		e.recognizeConnection,
		e.recognizePrepared,
		program.Recognize,
		ddl.Recognize,
		show.Recognize,
		admin.Recognize,
	} {
		if h, ok := recognize(new(*start)); ok {
			return h, nil
		}
	}
	switch {
	case start.At("XA"), start.At("HANDLER"), start.At("CHANGE"), start.At("INSTALL"), start.At("HELP"), start.At("RESET"):
		return session.Handler{}, sqlerr.Unsupported(strings.ToUpper(start.Peek().Text))
	case !start.AtEnd():
		return session.Handler{}, start.SyntaxError()
	case strings.Trim(text, "; \t\r\n") == "":
		return session.Handler{}, sqlerr.EmptyQuery.New()
	}
	// Only comments: dumps are full of them.
	h, _ := parsed(session.TransactionControl, start, func(*syntax.Reader) action {
		return func(*sql.Context, *session.Session) error { return nil }
	})
	return h, nil
}
