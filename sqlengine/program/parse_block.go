package program

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// declarations is the state of a block whose DECLAREs are being read.
type declarations struct {
	block *block
	// outer is the scope around the block, where the search for duplicates ends.
	outer    *scope
	handlers []*handler
}

func (p *parser) block(leave *jump) (statement, error) {
	d := &declarations{block: &block{leave: leave}, outer: p.scope}
	defer func() { p.scope = d.outer }()
	for p.Accept("DECLARE") {
		if err := p.declaration(d); err != nil {
			return nil, err
		}
		if err := p.Expect(";"); err != nil {
			return nil, err
		}
	}
	// A block's handlers cover neither its declarations nor one another.
	if d.handlers != nil {
		p.scope = p.scope.with(scope{handlers: d.handlers})
	}
	if !p.At("END") {
		statements, err := p.statements("END")
		if err != nil {
			return nil, err
		}
		d.block.statements = append(d.block.statements, statements...)
	}
	return d.block, p.Expect("END")
}

func (p *parser) declaration(d *declarations) error {
	if p.At("CONTINUE") || p.At("EXIT") {
		return p.handler(d)
	}
	name, err := p.Name()
	switch {
	case err != nil:
		return err
	case p.Accept("CURSOR", "FOR"):
		return p.cursor(d, name)
	case d.handlers != nil || d.block.cursors != nil:
		return sqlerr.VariableAfterCursor.New()
	case !p.Accept("CONDITION", "FOR"):
		return p.variables(d, name)
	}
	if _, taken := lookUp[conditionValue](p.scope, d.outer, name); taken {
		return sqlerr.DuplicateCondition.New(name)
	}
	value, err := p.conditionValue()
	p.scope = p.scope.with(scope{name: name, declared: value})
	return err
}

func (p *parser) variables(d *declarations, first string) error {
	names := []string{first}
	for p.Accept(",") {
		name, err := p.Name()
		if err != nil {
			return err
		}
		names = append(names, name)
	}
	typ, err := p.dataType(first)
	if err != nil {
		return err
	}
	var initial assignment
	if p.Accept("DEFAULT") {
		if initial.value, err = p.expression(); err != nil {
			return err
		}
	}
	for _, name := range names {
		if _, taken := lookUp[*variable](p.scope, d.outer, name); taken {
			return sqlerr.DuplicateVariable.New(name)
		}
		initial.targets = append(initial.targets, p.declare(name, typ))
	}
	d.block.statements = append(d.block.statements, p.guard(initial))
	return nil
}

func (p *parser) newVariable(name string, typ sql.Type) *variable {
	v := newVariable(locals, len(p.body.variables), &catalog.Column{Name: name, Type: typ})
	p.body.variables = append(p.body.variables, v)
	return v
}

func (p *parser) declare(name string, typ sql.Type) *variable {
	v := p.newVariable(name, typ)
	p.scope = p.scope.with(scope{name: name, declared: v})
	return v
}

func (p *parser) cursor(d *declarations, name string) error {
	if d.handlers != nil {
		return sqlerr.CursorAfterHandler.New()
	}
	if _, taken := lookUp[*cursor](p.scope, d.outer, name); taken {
		return sqlerr.DuplicateCursor.New(name)
	}
	if !p.Peek().IsAny(queryStarts...) {
		return p.SyntaxError()
	}
	text, returnsRows, err := p.query()
	if err != nil {
		return err
	}
	if !returnsRows {
		return sqlerr.CursorWithInto.New()
	}
	c := &cursor{slot: p.body.cursors, query: p.nested(text)}
	p.body.cursors++
	d.block.cursors = append(d.block.cursors, c)
	p.scope = p.scope.with(scope{name: name, declared: c})
	return nil
}

func (p *parser) handler(d *declarations) (err error) {
	h := &handler{}
	if p.Next().Is("EXIT") {
		h.exit = d.block.leave
	}
	if err := p.Expect("HANDLER", "FOR"); err != nil {
		return err
	}
	d.handlers = append(d.handlers, h)
	for more := true; more; more = p.Accept(",") {
		value, err := p.handledValue()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(d.handlers, func(other *handler) bool { return slices.Contains(other.values, value) }) {
			return sqlerr.DuplicateHandler.New()
		}
		h.values = append(h.values, value)
	}
	labels := p.labels
	p.labels = nil
	h.body, err = p.statement()
	p.labels = labels
	return err
}

func (p *parser) handledValue() (conditionValue, error) {
	switch {
	case p.Accept("SQLWARNING"):
		return conditionValue{class: warningClass}, nil
	case p.Accept("NOT", "FOUND"):
		return conditionValue{class: notFoundClass}, nil
	case p.Accept("SQLEXCEPTION"):
		return conditionValue{class: exceptionClass}, nil
	case p.Peek().IsName():
		return p.namedCondition()
	}
	return p.conditionValue()
}

func (p *parser) namedCondition() (conditionValue, error) {
	name := p.Next().Value(p.Mode())
	value, ok := lookUp[conditionValue](p.scope, nil, name)
	if !ok {
		return value, sqlerr.UndefinedCondition.New(name)
	}
	return value, nil
}

// conditionValue reads an error number or a SQLSTATE.
func (p *parser) conditionValue() (conditionValue, error) {
	if p.Peek().Kind == syntax.Integer {
		text := p.Next().Text
		number, err := strconv.Atoi(text)
		if err != nil || number == 0 {
			return conditionValue{}, sqlerr.WrongValue.New("CONDITION", text)
		}
		return conditionValue{number: number}, nil
	}
	if err := p.Expect("SQLSTATE"); err != nil {
		return conditionValue{}, err
	}
	p.Accept("VALUE")
	state, err := p.StringLiteral()
	if err != nil {
		return conditionValue{}, err
	}
	if len(state) != 5 || state[:2] == "00" || strings.Trim(state, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		return conditionValue{}, sqlerr.BadSQLState.New(state)
	}
	return conditionValue{state: state}, nil
}
