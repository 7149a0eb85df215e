package program

import (
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// parser reads one body.
type parser struct {
	*syntax.Cursor
	body  *body
	scope *scope
	// labels are those that LEAVE and ITERATE can reach.
	labels []label
	depth  int
	// collation is that of a variable whose type names none.
	collation sql.CollationID
	hasReturn bool
	// strict also parses the text of plain statements, as CREATE must.
	strict bool
	// texts are the body's plain statements and expressions.
	texts []*session.Statement
}

type label struct {
	name           string
	leave, iterate *jump
}

func newParser(c *syntax.Cursor, collation sql.CollationID) *parser {
	return &parser{Cursor: c, body: &body{}, scope: &scope{}, collation: collation}
}

// parseBody reads the one statement that is the rest of the text, and returns
// that text too.
func (p *parser) parseBody() (b *body, text string, err error) {
	start := *p.Cursor
	for ahead := start; ahead.Peek().Kind != syntax.EOF; ahead.Next() {
		if ahead.Peek().Kind == syntax.Param {
			return nil, "", ahead.SyntaxError()
		}
	}
	if p.body.root, err = p.statement(); err != nil {
		return nil, "", err
	}
	return p.body, p.Since(start), p.ExpectEnd()
}

func (p *parser) statement() (statement, error) {
	if p.depth++; p.depth > syntax.MaxNesting {
		return nil, syntax.ErrNesting()
	}
	defer func() { p.depth-- }()
	name := p.Label()
	switch {
	case p.At("BEGIN"), p.At("LOOP"), p.At("WHILE"), p.At("REPEAT"):
		return p.labelled(name)
	case name != "":
		return nil, p.SyntaxError()
	case p.Accept("IF"):
		return p.choice(&choice{scope: p.scope, otherwise: sequence{}}, "ELSEIF", "IF")
	case p.Accept("CASE"):
		return p.caseStatement()
	case p.At("LEAVE"), p.At("ITERATE"):
		return p.jump()
	case p.At("SET"):
		return p.set()
	}
	reads := p.At("GET") || p.At("SHOW", "WARNINGS") || p.At("SHOW", "ERRORS") || p.At("SHOW", "COUNT")
	action, err := p.action()
	return guarded{p.scope, action, reads}, err
}

// statements reads one or more statements, up to any of the words in ends.
func (p *parser) statements(ends ...string) (sequence, error) {
	var list sequence
	for len(list) == 0 || !p.Peek().IsAny(ends...) {
		next, err := p.statement()
		if err != nil {
			return nil, err
		}
		if err := p.Expect(";"); err != nil {
			return nil, err
		}
		list = append(list, next)
	}
	return list, nil
}

func (p *parser) findLabel(name string) (label, bool) {
	for _, l := range p.labels {
		if l.name != "" && strings.EqualFold(l.name, name) {
			return l, true
		}
	}
	return label{}, false
}

func (p *parser) labelled(name string) (parsed statement, err error) {
	if _, taken := p.findLabel(name); taken {
		return nil, sqlerr.LabelRedefined.New(name)
	}
	own := label{name: name, leave: new(jump)}
	if !p.At("BEGIN") {
		own.iterate = new(jump)
	}
	p.labels = append(p.labels, own)
	if p.Accept("BEGIN") {
		parsed, err = p.block(own.leave)
	} else {
		parsed, err = p.loop(own)
	}
	p.labels = p.labels[:len(p.labels)-1]
	if err == nil && name != "" && p.Peek().IsName() {
		if end := p.Next().Value(p.Mode()); !strings.EqualFold(end, name) {
			return nil, sqlerr.EndLabelMismatch.New(end)
		}
	}
	return parsed, err
}

func (p *parser) loop(own label) (_ statement, err error) {
	l := &loop{scope: p.scope, leave: own.leave, iterate: own.iterate}
	kind := p.Next()
	if kind.Is("WHILE") {
		if l.while, err = p.expressionBefore("DO"); err != nil {
			return nil, err
		}
	}
	if l.statements, err = p.statements("END", "UNTIL"); err != nil {
		return nil, err
	}
	if kind.Is("REPEAT") {
		if err := p.Expect("UNTIL"); err != nil {
			return nil, err
		}
		if l.until, err = p.expression("END"); err != nil {
			return nil, err
		}
	}
	return l, p.Expect("END", kind.Text)
}

func (p *parser) jump() (statement, error) {
	verb := p.Next()
	name, err := p.Name()
	if err != nil {
		return nil, err
	}
	l, _ := p.findLabel(name)
	to := l.leave
	if verb.Is("ITERATE") {
		to = l.iterate
	}
	if to == nil {
		return nil, sqlerr.NoMatchingLabel.New(strings.ToUpper(verb.Text), name)
	}
	return to, nil
}

// choice reads the branches of IF or CASE, from the first condition on.
func (p *parser) choice(c *choice, separator, kind string) (_ statement, err error) {
	for more := true; more; more = p.Accept(separator) {
		var b branch
		if b.when, err = p.expressionBefore("THEN"); err != nil {
			return nil, err
		}
		if b.then, err = p.statements(separator, "ELSE", "END"); err != nil {
			return nil, err
		}
		c.branches = append(c.branches, b)
	}
	if p.Accept("ELSE") {
		if c.otherwise, err = p.statements("END"); err != nil {
			return nil, err
		}
	}
	return c, p.Expect("END", kind)
}

func (p *parser) caseStatement() (statement, error) {
	c := &choice{scope: p.scope, otherwise: p.guard(caseNotFound{})}
	if p.Accept("WHEN") {
		return p.choice(c, "WHEN", "CASE")
	}
	operand, err := p.expressionBefore("WHEN")
	if err != nil {
		return nil, err
	}
	if _, err := p.choice(c, "WHEN", "CASE"); err != nil {
		return nil, err
	}
	// One CASE expression evaluates the operand once, and picks the branch.
	var text strings.Builder
	text.WriteString("CASE " + operand.text + "\n")
	for i, b := range c.branches {
		text.WriteString(" WHEN " + b.when.text + "\n THEN " + strconv.Itoa(i))
	}
	c.selector = newExpression(text.String()+" END", p.Mode(), c.scope)
	return c, nil
}

// expression reads up to one of stops, or the end of the statement.
func (p *parser) expression(stops ...string) (*expression, error) {
	text := p.Until(stops...)
	if text == "" {
		return nil, p.SyntaxError()
	}
	if p.strict {
		if _, err := syntax.ParseExpr(text, p.Mode()); err != nil {
			return nil, err
		}
	}
	e := newExpression(text, p.Mode(), p.scope)
	p.texts = append(p.texts, e.statement)
	return e, nil
}

func (p *parser) expressionBefore(word string) (*expression, error) {
	e, err := p.expression(word)
	if err != nil {
		return nil, err
	}
	return e, p.Expect(word)
}

// dataType reads the type of the named parameter or variable.
func (p *parser) dataType(name string) (sql.Type, error) {
	spec, err := catalog.ParseType(p.Cursor, name)
	if err != nil {
		return nil, err
	}
	if spec, err = spec.Resolve(name, p.collation); err != nil {
		return nil, err
	}
	return spec.Type()
}
