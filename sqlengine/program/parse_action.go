package program

import (
	"strings"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

var queryStarts = []string{"SELECT", "WITH", "(", "TABLE", "VALUES"}

func (p *parser) action() (action, error) {
	switch {
	case p.Accept("RETURN"):
		if p.body.result == nil {
			return nil, sqlerr.ReturnOutsideFunction.New()
		}
		p.hasReturn = true
		value, err := p.expression()
		return returning{assignment{[]target{p.body.result}, value}}, err
	case p.At("OPEN"), p.At("FETCH"), p.At("CLOSE"):
		return p.cursorAction()
	case p.At("SIGNAL"), p.At("RESIGNAL"):
		return p.signal()
	case p.Accept("GET"):
		return p.getDiagnostics()
	case p.Accept("CALL"):
		return p.call()
	case p.Peek().IsAny(queryStarts...):
		text, returnsRows, err := p.query()
		p.body.returnsRows = p.body.returnsRows || returnsRows
		return plain{p.nested(text)}, err
	case p.Peek().IsAny("INSERT", "REPLACE", "UPDATE", "DELETE"):
		start := *p.Cursor
		verb := p.Next()
		for p.Peek().IsAny("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE") && (verb.Is("DELETE") || !p.At("QUICK")) {
			p.Next()
		}
		err := p.check(verb.Text + " " + p.Until())
		return plain{p.nested(p.Since(start))}, err
	}
	if err := p.noteEffects(); err != nil {
		return nil, err
	}
	return plain{p.nested(p.Until())}, nil
}

func (p *parser) guard(a action) statement { return guarded{scope: p.scope, action: a} }

func (p *parser) nested(text string) *session.Statement {
	statement := session.NewStatement(text, p.Mode(), p.scope)
	p.texts = append(p.texts, statement)
	return statement
}

// noteEffects records what the statement at the cursor does, and refuses what
// no stored program may hold.
func (p *parser) noteEffects() error {
	c, e := *p.Cursor, &p.body.effects
	switch verb := c.Next(); {
	case verb.IsAny("DO", "SAVEPOINT", "RELEASE", "KILL"):
	case verb.IsAny("LOCK", "UNLOCK", "USE"):
		return sqlerr.NotAllowedInProcedure.New(strings.ToUpper(verb.Text))
	case verb.Is("LOAD"):
		return sqlerr.NotAllowedInProcedure.New("LOAD DATA")
	case verb.IsAny("SHOW", "EXPLAIN", "DESCRIBE", "DESC", "ANALYZE", "CHECK", "CHECKSUM", "OPTIMIZE", "REPAIR"):
		e.returnsRows = true
	case verb.IsAny("PREPARE", "EXECUTE", "DEALLOCATE"), verb.Is("DROP") && c.At("PREPARE"):
		e.forbidden = "Dynamic SQL"
	case verb.IsAny("FLUSH", "RESET"):
		e.forbidden = strings.ToUpper(verb.Text)
	case verb.Is("ROLLBACK"):
		e.commits = e.commits || !c.At("TO") && !c.At("WORK", "TO")
	case verb.IsAny("COMMIT", "START", "TRUNCATE", "RENAME", "GRANT", "REVOKE", "XA"):
		e.commits = true
	case verb.IsAny("CREATE", "ALTER", "DROP"):
		e.commits = e.commits || !c.At("TEMPORARY")
		return checkNestedDefinition(verb, &c)
	default:
		return p.SyntaxError()
	}
	return nil
}

func checkNestedDefinition(verb syntax.Token, c *syntax.Cursor) error {
	if _, err := parseDefiner(c); err != nil {
		return err
	}
	switch object := c.Next(); {
	case verb.Is("CREATE") && object.IsAny("PROCEDURE", "FUNCTION", "TRIGGER"):
		return sqlerr.CreateInRoutine.New(strings.ToUpper(object.Text))
	case object.IsAny("PROCEDURE", "FUNCTION"):
		return sqlerr.DropInRoutine.New(strings.ToUpper(object.Text))
	case object.Is("EVENT"):
		if c.Until("DO"); c.At("DO") {
			return sqlerr.EventInEvent.New()
		}
	case verb.Is("ALTER") && object.Is("VIEW"):
		return sqlerr.NotAllowedInProcedure.New("ALTER VIEW")
	}
	return nil
}

// query reads a statement that begins as a query does. It returns no rows if it
// has an INTO clause, or is a change of rows under WITH.
func (p *parser) query() (text string, returnsRows bool, err error) {
	start, ahead := *p.Cursor, *p.Cursor
	ahead.Until("UPDATE", "DELETE", "FOR")
	returnsRows = !ahead.Peek().IsAny("UPDATE", "DELETE")
	for p.Peek().Kind != syntax.EOF && !p.At(";") {
		if !p.Next().Is("INTO") {
			continue
		}
		if returnsRows = false; !p.Peek().IsAny("OUTFILE", "DUMPFILE") {
			if _, err := p.targets(); err != nil {
				return "", false, err
			}
		}
	}
	text = p.Since(start)
	return text, returnsRows, p.check(text)
}

// check finds the syntax errors of a query or a change of rows, at CREATE.
func (p *parser) check(text string) (err error) {
	if p.strict {
		_, err = syntax.Parse(text, p.Mode())
	}
	return err
}

func (p *parser) targets() (targets []target, err error) {
	for more := true; more; more = p.Accept(",") {
		next, err := p.target()
		if err != nil {
			return nil, err
		}
		targets = append(targets, next)
	}
	return targets, nil
}

// target reads a user variable or a declared one.
func (p *parser) target() (target, error) {
	if p.Peek().Kind == syntax.UserVar {
		return userVariable(p.Next().Value(p.Mode())), nil
	}
	name, err := p.NameOrString()
	if err != nil {
		return nil, err
	}
	v, ok := lookUp[*variable](p.scope, nil, name)
	if !ok {
		return nil, sqlerr.UndeclaredVariable.New(name)
	}
	return v, nil
}

// ownTarget takes a declared variable or a column of NEW, if one comes next.
func (p *parser) ownTarget() (target, error) {
	ahead := *p.Cursor
	if !ahead.Peek().IsName() {
		return nil, nil
	}
	qualifier, name, err := ahead.QualifiedName()
	if err != nil {
		return nil, err
	}
	resolved, _ := p.scope.Resolve(qualifier, name)
	v, ok := resolved.(*variable)
	if !ok {
		return nil, nil
	}
	*p.Cursor = ahead
	if v.bank == newRow {
		p.body.assignedColumns = append(p.body.assignedColumns, v.column.Name)
	}
	return v, p.scope.rows.checkWritable(v)
}

// set splits a SET into assignments of the program's own, and those of the
// session, which the statement path makes. Each is then a statement of its own.
func (p *parser) set() (statement, error) {
	start := *p.Cursor
	p.Next()
	var list sequence
	own := false
	for more := true; more; more = p.Accept(",") {
		to, err := p.ownTarget()
		if err != nil {
			return nil, err
		}
		if to == nil {
			if err := p.noteVariable(); err != nil {
				return nil, err
			}
			list = append(list, p.guard(plain{p.nested("SET " + p.Until(","))}))
			continue
		}
		if !p.Accept("=") && !p.Accept(":=") {
			return nil, p.SyntaxError()
		}
		value, err := p.expression(",")
		if err != nil {
			return nil, err
		}
		list, own = append(list, p.guard(assignment{[]target{to}, value})), true
	}
	if !own {
		return p.guard(plain{p.nested(p.Since(start))}), nil
	}
	return list, nil
}

// noteVariable records what assigning to the name at the cursor does. A bare
// name that is neither declared nor the system's is a mistake.
func (p *parser) noteVariable() error {
	c := *p.Cursor
	_ = c.Accept("SESSION") || c.Accept("LOCAL")
	switch name := c.Next(); {
	case name.Kind == syntax.UserVar:
	case strings.HasSuffix(strings.ToLower(name.Value(p.Mode())), "autocommit"):
		p.body.setsAutocommit = true
	case name.Is("PASSWORD"):
		p.body.commits = true
	case p.strict && name.IsName() && c.Peek().IsAny("=", ":="):
		_, err := session.LookupVariable(name.Value(p.Mode()))
		return err
	}
	return nil
}

func (p *parser) cursorAction() (action, error) {
	verb := p.Next()
	if verb.Is("FETCH") {
		_ = p.Accept("NEXT", "FROM") || p.Accept("FROM")
	}
	name, err := p.Name()
	if err != nil {
		return nil, err
	}
	c, ok := lookUp[*cursor](p.scope, nil, name)
	switch {
	case !ok:
		return nil, sqlerr.UndefinedCursor.New(name)
	case verb.Is("OPEN"):
		return openCursor{c}, nil
	case verb.Is("CLOSE"):
		return closeCursor{c}, nil
	}
	if err := p.Expect("INTO"); err != nil {
		return nil, err
	}
	targets, err := p.targets()
	return fetch{c, targets}, err
}

// checkContained refuses what a function or trigger may not do.
func (e effects) checkContained(kind string) error {
	switch {
	case e.forbidden != "":
		return sqlerr.NotAllowedInFunction.New(e.forbidden)
	case e.returnsRows:
		return sqlerr.RowsFromFunction.New(kind)
	case e.commits:
		return sqlerr.CommitInFunction.New()
	case e.setsAutocommit:
		return sqlerr.AutocommitInFunction.New()
	}
	return nil
}

// parseDefiner reads DEFINER = account. It returns nil if the clause is absent
// or names CURRENT_USER.
func parseDefiner(c *syntax.Cursor) (*catalog.Account, error) {
	if !c.Accept("DEFINER", "=") {
		return nil, nil
	}
	user, host, current, err := c.Account()
	if err != nil || current {
		return nil, err
	}
	return &catalog.Account{User: user, Host: host}, nil
}
