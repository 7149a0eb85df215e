package function

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

var nameWidth = upTo(288)

// These tell of the session, or act on it.
var information = family{
	"database, schema": ofSession(system(nameWidth), func(s *session.Session) any {
		if s.Database == "" {
			return nil
		}
		return s.Database
	}),
	"user, session_user, system_user": ofSession(system(nameWidth), func(s *session.Session) any { return s.Client.User + "@" + s.Client.Host }),
	"current_user": ofSession(system(nameWidth), func(s *session.Session) any {
		account := s.Authority.Account()
		return account.User + "@" + account.Host
	}),
	"version":       ofSession(system(nameWidth), func(*session.Session) any { return session.Version }),
	"connection_id": ofSession(unsigned, func(s *session.Session) any { return s.Client.ID }),
	"row_count":     ofSession(integer, func(s *session.Session) any { return s.RowCount }),
	"found_rows":    ofSession(integer, func(s *session.Session) any { return s.FoundRows }),
	"last_insert_id": either(func(*sql.Context, sql.Expression) bool { return true },
		define("|u?", unsigned, setInsertID).lasting(eval.Volatile),
		ofSession(unsigned, func(s *session.Session) any { return s.LastInsertID }).lasting(eval.PerRow)),
	"charset":             ofTraits(system(nameWidth), func(t eval.Traits) any { return t.Collation.CharacterSet().Name() }),
	"collation":           ofTraits(system(nameWidth), func(t eval.Traits) any { return t.Collation.Name() }),
	"coercibility":        ofTraits(integer, func(t eval.Traits) any { return int64(t.Coercibility) }),
	"sleep":               define("f?", integer, sleep).lasting(eval.Volatile),
	"benchmark":           built(2, 2, benchmark).lasting(eval.Volatile),
	syntax.AssignFunction: built(2, 2, assignVariable).lasting(eval.Volatile),
}

func ofSession(typeOf result, read func(*session.Session) any) definition {
	return define("", typeOf, func(c *call) any { return read(session.Of(c.ctx)) }).lasting(eval.PerRun)
}

// ofTraits defines a function of an argument that it does not evaluate.
func ofTraits(typeOf result, read func(eval.Traits) any) definition {
	return definition{1, 1, 1, func(ctx *sql.Context, name string, args []sql.Expression) (*eval.Node, error) {
		v := read(eval.TraitsOf(ctx, args[0]))
		return define("", typeOf, func(*call) any { return v }).build(ctx, name, nil)
	}}
}

func setInsertID(c *call) any {
	s := session.Of(c.ctx)
	if s.LastInsertID, s.InsertIDSet = uint64(c.args[0].n), true; c.args[0].null {
		return nil
	}
	return s.LastInsertID
}

func sleep(c *call) any {
	const longest = 1 << 32 // Seconds that a Duration can hold.
	if c.args[0].null || c.float(0) < 0 {
		return c.fail(sqlerr.WrongArguments.New("sleep."))
	}
	select {
	case <-time.After(time.Duration(min(c.float(0), longest) * float64(time.Second))):
		return 0
	case <-c.ctx.Done():
		return c.fail(eval.Interrupted(c.ctx))
	}
}

func benchmark(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	counts := eval.Counts(ctx, args[0])
	n := eval.NewInteger(types.Int64, func(ctx *sql.Context, row sql.Row) (int64, bool, error) {
		count, ok, err := counts(ctx, row)
		for i := int64(0); i < count && err == nil; i++ {
			if _, err = args[1].Eval(ctx, row); err == nil {
				err = eval.Interrupted(ctx)
			}
		}
		return 0, ok && count >= 0 && err == nil, err
	})
	n.Nullable = true
	return n, nil
}

// assignVariable builds @name := e, from the name and e.
func assignVariable(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	names, given := eval.Strings(ctx, args[0]), args[1]
	if class := eval.ClassOf(ctx, given); class != value.Null && class != value.Decimal {
		given = eval.Coerce(ctx, given, eval.VariableType(ctx, given.Type(ctx)))
	}
	typ := given.Type(ctx)
	return eval.NewBoxed(typ, func(ctx *sql.Context, row sql.Row) (any, error) {
		name, _, err := names(ctx, row)
		if err != nil {
			return nil, err
		}
		v, err := given.Eval(ctx, row)
		if err == nil {
			err = session.Of(ctx).SetUserVariable(name, v, typ)
		}
		return v, err
	}), nil
}

// ofEngine defines a function that the layers above supply, such as GET_LOCK.
func ofEngine(f session.Function) definition {
	typeOf := always(f.Type)
	if value.ClassOf(f.Type).IsString() {
		typeOf = system(unbounded)
	}
	letters := strings.Repeat("s?", f.MinArgs) + "|" + strings.Repeat("s?", f.MaxArgs-f.MinArgs)
	return define(letters, typeOf, func(c *call) (v any) {
		texts := make([]*string, len(c.args))
		for i, a := range c.args {
			if !a.null {
				texts[i] = &a.text
			}
		}
		v, c.err = f.Call(c.ctx, texts)
		return v
	}).lasting(eval.Volatile)
}

// setting returns a system variable's value.
func (c *call) setting(name string) any {
	v, _ := session.Of(c.ctx).Variable(name, session.AnyScope) // Nil if there is none.
	return v
}

// english returns text that has names of days or months, if the session wants them in English.
func (c *call) english(text any) any {
	if locale, ok := c.setting("lc_time_names").(string); ok && locale != "" && !strings.HasPrefix(strings.ToLower(locale), "en_") {
		return c.fail(sqlerr.Unsupported("the locale " + locale))
	}
	return text
}

// weekMode returns optional argument i, which is a mode of WEEK.
func (c *call) weekMode(i int) int {
	if c.has(i) {
		return c.int(i) & 7
	}
	mode, _, _ := value.Integer(c.setting("default_week_format"))
	return int(mode) & 7
}
