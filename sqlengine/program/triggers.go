package program

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// triggerRows resolves NEW and OLD. Its methods accept a nil receiver, which
// stands for a program that is not a trigger.
type triggerRows struct {
	table   *catalog.Table
	trigger *catalog.Trigger
}

func rowBank(qualifier string) (bank, bool) {
	if strings.EqualFold(qualifier, "NEW") {
		return newRow, true
	}
	return oldRow, strings.EqualFold(qualifier, "OLD")
}

func (b bank) String() string { return [...]string{oldRow: "OLD", newRow: "NEW"}[b] }

func (r *triggerRows) column(qualifier, name string) *variable {
	b, ok := rowBank(qualifier)
	if r == nil || !ok {
		return nil
	}
	i := r.table.ColumnIndex(name)
	if i < 0 {
		return nil
	}
	return newVariable(b, i, r.table.Columns[i])
}

func (r *triggerRows) checkWritable(v *variable) error {
	switch {
	case v.bank == locals:
		return nil
	case v.bank == oldRow:
		return sqlerr.TriggerRowReadOnly.New(v.bank, "")
	case r.trigger.Timing == catalog.After:
		return sqlerr.TriggerRowReadOnly.New(v.bank, "after ")
	case r.trigger.Timing == catalog.Async:
		return sqlerr.TriggerRowReadOnly.New(v.bank, "ASYNC ")
	}
	return nil
}

// rowReference is NEW.name or OLD.name.
type rowReference struct {
	bank bank
	name string
}

func rowReferences(c syntax.Cursor) (references []rowReference) {
	for c.Peek().Kind != syntax.EOF {
		qualified := c.Last().Is(".")
		qualifier := c.Next()
		if b, ok := rowBank(qualifier.Value(c.Mode())); ok && qualifier.IsName() && !qualified && c.Accept(".") && c.Peek().IsName() {
			references = append(references, rowReference{b, c.Next().Value(c.Mode())})
		}
	}
	return references
}

// ColumnsUsed returns the columns of its table that a trigger names.
func ColumnsUsed(trigger *catalog.Trigger) []string {
	mode, _ := session.ParseSQLMode(trigger.SQLMode) // It was valid when it was stored.
	columns := slices.Clone(trigger.UpdateOf)
	for _, reference := range rowReferences(*syntax.NewCursor(trigger.Body, mode.Syntax())) {
		columns = append(columns, reference.name)
	}
	return columns
}

// parseTrigger reads a trigger's body, and checks its use of NEW and OLD. An
// ASYNC trigger has both rows whatever its events.
func parseTrigger(p *parser, table *catalog.Table, trigger *catalog.Trigger) (b *body, text string, err error) {
	for _, column := range trigger.UpdateOf {
		if table.ColumnIndex(column) < 0 {
			return nil, "", sqlerr.BadField.New(column, "UPDATE OF")
		}
	}
	for _, reference := range rowReferences(*p.Cursor) {
		switch {
		case trigger.Timing != catalog.Async && trigger.Events == catalog.Insert && reference.bank == oldRow:
			return nil, "", sqlerr.TriggerLacksRow.New(oldRow, "on INSERT")
		case trigger.Timing != catalog.Async && trigger.Events == catalog.Delete && reference.bank == newRow:
			return nil, "", sqlerr.TriggerLacksRow.New(newRow, "on DELETE")
		case table.ColumnIndex(reference.name) < 0:
			return nil, "", sqlerr.BadField.New(reference.name, reference.bank)
		}
		p.body.rowColumns = append(p.body.rowColumns, reference.name)
	}
	p.scope.rows = &triggerRows{table, trigger}
	if b, text, err = p.parseBody(); err != nil {
		return nil, "", err
	}
	return b, text, b.checkContained("trigger")
}

// Firing is the triggers that one kind of change to a table runs. It belongs to
// a plan: it holds for the catalog and the grants that it was made under.
type Firing struct{ triggers []callee }

// Triggers returns a table's triggers for a timing and an event, or nil if it has none.
func Triggers(ctx *sql.Context, def *catalog.Table, timing catalog.Timing, event catalog.Change) (*Firing, error) {
	var triggers []callee
	for _, trigger := range def.Triggers {
		if trigger.Timing == timing && trigger.Events&event != 0 {
			one, err := Trigger(ctx, def, trigger)
			if err != nil {
				return nil, err
			}
			triggers = append(triggers, one.triggers...)
		}
	}
	if triggers == nil {
		return nil, nil
	}
	return &Firing{triggers}, nil
}

// Trigger returns the Firing of one trigger, whose definer must still have the
// right to it.
func Trigger(ctx *sql.Context, def *catalog.Table, trigger *catalog.Trigger) (*Firing, error) {
	s := session.Of(ctx)
	p, err := load(s, triggerRows{def, trigger}, def.Database, trigger.Body, trigger.Origin,
		func(p *parser) (*body, string, error) { return parseTrigger(p, def, trigger) })
	if err != nil {
		return nil, err
	}
	definer, err := s.Services.Definer(ctx, trigger.Definer)
	if err != nil {
		return nil, err
	}
	if err := definer.Require(sql.PrivilegeType_Trigger, def.Database, def.Name, ""); err != nil {
		return nil, err
	}
	read := slices.Clone(p.rowColumns)
	for _, column := range p.assignedColumns {
		if err := definer.Require(sql.PrivilegeType_Update, def.Database, def.Name, column); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(read, func(name string) bool { return strings.EqualFold(name, column) })
		read = slices.Delete(read, i, i+1)
	}
	for _, column := range read {
		if err := definer.Require(sql.PrivilegeType_Select, def.Database, def.Name, column); err != nil {
			return nil, err
		}
	}
	return &Firing{[]callee{{p, definer}}}, nil
}

// Fire runs the triggers for one row. A BEFORE trigger may change after, and
// may leave NULL in any column.
func (f *Firing) Fire(ctx *sql.Context, before, after sql.Row) error {
	for _, trigger := range f.triggers {
		a := trigger.activate(ctx, nil)
		a.values[oldRow], a.values[newRow] = before, after
		if _, err := a.runContained(trigger.authority, nil); err != nil {
			return err
		}
	}
	return nil
}
