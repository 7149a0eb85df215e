package program

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// The items of a condition that are not among its Details.
const (
	messageItem = "MESSAGE_TEXT"
	numberItem  = "MYSQL_ERRNO"
	stateItem   = "RETURNED_SQLSTATE"
)

const (
	maxMessageLength = 128
	maxDetailLength  = 64
)

var signalItems = []string{
	"CLASS_ORIGIN", "SUBCLASS_ORIGIN", "CONSTRAINT_CATALOG", "CONSTRAINT_SCHEMA", "CONSTRAINT_NAME",
	"CATALOG_NAME", "SCHEMA_NAME", "TABLE_NAME", "COLUMN_NAME", "CURSOR_NAME", messageItem, numberItem,
}

// signal is SIGNAL or RESIGNAL.
type signal struct {
	again bool
	// state is empty in a RESIGNAL that keeps the condition's.
	state string
	items []signalItem
}

type signalItem struct {
	name  string
	value *expression
}

func (p *parser) signal() (_ action, err error) {
	s := signal{again: p.Next().Is("RESIGNAL")}
	if !s.again || p.At("SQLSTATE") || p.Peek().IsName() {
		if s.state, err = p.signalledState(); err != nil {
			return nil, err
		}
	}
	for more := p.Accept("SET"); more; more = p.Accept(",") {
		if !p.Peek().IsAny(signalItems...) {
			return nil, p.SyntaxError()
		}
		item := signalItem{name: strings.ToUpper(p.Next().Text)}
		if slices.ContainsFunc(s.items, func(other signalItem) bool { return other.name == item.name }) {
			return nil, sqlerr.DuplicateSignalItem.New(item.name)
		}
		if err := p.Expect("="); err != nil {
			return nil, err
		}
		if item.value, err = p.expression(","); err != nil {
			return nil, err
		}
		s.items = append(s.items, item)
	}
	return s, nil
}

func (p *parser) signalledState() (string, error) {
	read := p.conditionValue
	if p.Peek().IsName() {
		read = p.namedCondition
	} else if p.Peek().Kind == syntax.Integer {
		return "", p.SyntaxError()
	}
	value, err := read()
	if err == nil && value.state == "" {
		err = sqlerr.SignalNeedsSQLState.New()
	}
	return value.state, err
}

func (s signal) run(a *activation) error {
	var condition sqlerr.Error
	isError := true
	if s.again {
		if len(a.handling) == 0 {
			return sqlerr.ResignalWithoutHandler.New()
		}
		original := a.handling[len(a.handling)-1]
		condition, isError = *original.Error, original.Level == session.LevelError
		if s.state != "" {
			a.session.Raise(original.Level, original.Error)
		}
	}
	if s.state != "" {
		class := classOf(s.state)
		code := map[conditionClass]sqlerr.Code{
			warningClass: sqlerr.SignalWarning, notFoundClass: sqlerr.SignalNotFound, exceptionClass: sqlerr.SignalException,
		}[class]
		condition = sqlerr.Error{Number: code.Number, State: s.state, Message: cmp.Or(condition.Message, code.Format)}
		isError = class != warningClass
	}
	details := map[string]string{}
	maps.Copy(details, condition.Details)
	condition.Details = details
	for _, item := range s.items {
		if err := item.set(a, &condition); err != nil {
			return err
		}
	}
	if isError {
		return &condition
	}
	a.session.Warn(&condition)
	return nil
}

func (item signalItem) set(a *activation, condition *sqlerr.Error) error {
	text, err := item.value.string(a)
	if err != nil {
		return err
	}
	if text == nil {
		return sqlerr.WrongValueForVariable.New(item.name, "NULL")
	}
	switch length := utf8.RuneCountInString(*text); {
	case item.name == numberItem:
		number, err := strconv.ParseUint(*text, 10, 16)
		if err != nil || number == 0 {
			return sqlerr.WrongValueForVariable.New(item.name, *text)
		}
		condition.Number = uint16(number)
	case item.name == messageItem && length <= maxMessageLength:
		condition.Message = *text
	case length <= maxDetailLength:
		condition.Details[item.name] = *text
	default:
		return sqlerr.ConditionItemTooLong.New(item.name)
	}
	return nil
}

// getDiagnostics is GET DIAGNOSTICS, of the statement or of one condition.
type getDiagnostics struct {
	stacked bool
	number  *expression
	items   []diagnosticsItem
}

type diagnosticsItem struct {
	to   target
	name string
}

func (p *parser) getDiagnostics() (_ action, err error) {
	g := getDiagnostics{stacked: !p.Accept("CURRENT") && p.Accept("STACKED")}
	if err := p.Expect("DIAGNOSTICS"); err != nil {
		return nil, err
	}
	names := []string{"NUMBER", "ROW_COUNT"}
	if p.Accept("CONDITION") {
		g.number = newExpression(p.Next().Text, p.Mode(), p.scope)
		names = append([]string{stateItem}, signalItems...)
	}
	for more := true; more; more = p.Accept(",") {
		to, err := p.target()
		if err != nil {
			return nil, err
		}
		if !p.Accept("=") || !p.Peek().IsAny(names...) {
			return nil, p.SyntaxError()
		}
		g.items = append(g.items, diagnosticsItem{to, strings.ToUpper(p.Next().Text)})
	}
	return g, nil
}

func (g getDiagnostics) run(a *activation) error {
	area := a.diagnostics()
	if g.stacked {
		if len(a.handling) == 0 {
			return sqlerr.StackedWithoutHandler.New()
		}
		area = a.handling[len(a.handling)-1].area
	}
	values := map[string]any{"NUMBER": int64(len(area.conditions)), "ROW_COUNT": area.rowCount}
	if g.number != nil {
		number, err := g.number.integer(a)
		if err != nil {
			return err
		}
		if number == nil || *number < 1 || *number > int64(len(area.conditions)) {
			// As in MySQL, this is recorded but does not fail the statement.
			a.session.Raise(session.LevelError, sqlerr.BadConditionNumber.New())
			return nil
		}
		values = itemsOf(area.conditions[*number-1].Error)
	}
	for _, item := range g.items {
		if err := item.to.Assign(a.ctx, nil, values[item.name]); err != nil {
			return err
		}
	}
	return nil
}

func itemsOf(condition *sqlerr.Error) map[string]any {
	items := map[string]any{}
	for _, name := range signalItems {
		items[name] = condition.Details[name]
	}
	items[stateItem], items[messageItem], items[numberItem] = condition.State, condition.Message, int64(condition.Number)
	return items
}
