package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// triggerHeader is a CREATE TRIGGER up to its body.
type triggerHeader struct {
	name, table           syntax.ObjectName
	ifNotExists, backfill bool
	timing                catalog.Timing
	events                catalog.Change
	updateOf              []string
	// neighbour is the trigger that this one follows or precedes.
	neighbour string
	follows   bool
}

func parseTriggerHeader(r *syntax.Reader) (h triggerHeader) {
	h.ifNotExists = r.Accept("IF", "NOT", "EXISTS")
	h.name = r.NeedObject()
	async := r.Accept("ASYNC")
	h.backfill = async && r.Accept("WITH", "BACKFILL")
	switch before := r.NeedAny("BEFORE", "AFTER") == "BEFORE"; {
	case async && before:
		r.Check(sqlerr.WrongUsage.New("ASYNC", "BEFORE"))
	case async:
		h.timing = catalog.Async
	case !before:
		h.timing = catalog.After
	}
	for more := true; more; more = async && r.Accept("OR") {
		event := triggerEvents[strings.ToUpper(r.Peek().Text)]
		if event&h.events != 0 {
			r.Fail()
		}
		r.NeedAny("INSERT", "UPDATE", "DELETE")
		if h.events |= event; async && event == catalog.Update && r.Accept("OF") {
			r.List(func() { h.updateOf = append(h.updateOf, r.NeedName()) })
		}
	}
	r.Need("ON")
	h.table = r.NeedObject()
	r.Need("FOR", "EACH", "ROW")
	if ahead := *r.Cursor; ahead.Label() == "" {
		if order := r.AcceptAny("FOLLOWS", "PRECEDES"); order != "" {
			name, err := r.NameOrString()
			r.Check(err)
			h.neighbour, h.follows = name, order == "FOLLOWS"
		}
	}
	return h
}

var triggerEvents = map[string]catalog.Change{"INSERT": catalog.Insert, "UPDATE": catalog.Update, "DELETE": catalog.Delete}

// position returns where the trigger goes among those of its table.
func (h triggerHeader) position(table *catalog.Table) (int, error) {
	if h.neighbour == "" {
		return len(table.Triggers), nil
	}
	if h.timing == catalog.Async {
		return 0, sqlerr.WrongUsage.New("ASYNC", "FOLLOWS or PRECEDES")
	}
	i := slices.IndexFunc(table.Triggers, func(t *catalog.Trigger) bool {
		return strings.EqualFold(t.Name, h.neighbour) && t.Timing == h.timing && t.Events == h.events
	})
	if i < 0 {
		return 0, sqlerr.NoSuchOrderingTrigger.New(h.neighbour)
	}
	if h.follows {
		i++
	}
	return i, nil
}

func (d *definition) createTrigger(r *syntax.Reader, definer *catalog.Account) error {
	h := parseTriggerHeader(r)
	if err := r.Err(); err != nil {
		return err
	}
	h.name.Database = cmp.Or(h.name.Database, d.Database)
	h.table.Database = cmp.Or(h.table.Database, h.name.Database)
	if err := d.checkName(h.name); err != nil {
		return err
	}
	if h.name.Database != h.table.Database {
		return sqlerr.TriggerChangesSchema.New()
	}
	table, err := d.lockTable(h.table)
	if err != nil {
		return err
	}
	if owner, _, taken := d.Catalog.Trigger(h.name.Database, h.name.Name); taken {
		if !h.ifNotExists || owner.ID != table.ID {
			return sqlerr.TriggerExists.New()
		}
		return d.tolerate(true, sqlerr.TriggerExistsOnTable.New(h.name.Name, table.Database, table.Name))
	}
	trigger := &catalog.Trigger{Name: h.name.Name, Timing: h.timing, Events: h.events, UpdateOf: h.updateOf}
	if trigger.Origin, err = access.NewOrigin(d.ctx, definer); err != nil {
		return err
	}
	p := d.parser(r, table.Database)
	if _, trigger.Body, err = parseTrigger(p, table, trigger); err == nil && trigger.Timing == catalog.Async {
		err = d.checkColumns(table.Database, p.texts)
	}
	if err != nil {
		return err
	}
	position, err := h.position(table)
	if err != nil {
		return err
	}
	if trigger.ID, err = d.editor.NewID(d.ctx); err != nil {
		return err
	}
	table.Triggers = slices.Insert(table.Triggers, position, trigger)
	if trigger.Timing == catalog.Async {
		if err := d.Services.Observers.TriggerCreated(d.ctx, table, trigger, h.backfill); err != nil {
			return err
		}
	}
	return d.editor.PutTable(d.ctx, table)
}

func (d *definition) dropTrigger(r *syntax.Reader) error {
	ifExists := r.Accept("IF", "EXISTS")
	name, err := d.lastName(r)
	if err != nil {
		return err
	}
	owner, _, found := d.Catalog.Trigger(name.Database, name.Name)
	if !found {
		return d.tolerate(ifExists, sqlerr.NoSuchTrigger.New())
	}
	table, err := d.lockTable(syntax.ObjectName{Database: owner.Database, Name: owner.Name})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(table.Triggers, func(t *catalog.Trigger) bool { return strings.EqualFold(t.Name, name.Name) })
	if i < 0 {
		return d.tolerate(ifExists, sqlerr.NoSuchTrigger.New())
	}
	trigger := table.Triggers[i]
	table.Triggers = slices.Delete(table.Triggers, i, i+1)
	if trigger.Timing == catalog.Async {
		if err := d.Services.Observers.TriggerDropped(d.ctx, table, trigger); err != nil {
			return err
		}
	}
	return d.editor.PutTable(d.ctx, table)
}

// lockTable waits for the table's writers, and returns its definition to edit.
func (d *definition) lockTable(name syntax.ObjectName) (*catalog.Table, error) {
	if err := d.Authority.Require(sql.PrivilegeType_Trigger, name.Database, name.Name, ""); err != nil {
		return nil, err
	}
	if err := d.exclude(name); err != nil {
		return nil, err
	}
	table, found := d.Table(name.Database, name.Name)
	switch {
	case found && table.Temporary:
		return nil, sqlerr.TriggerOnTemporary.New(name.Name)
	case found:
		return table.Clone(), nil
	case d.Catalog.HasRelation(name.Database, name.Name):
		return nil, sqlerr.WrongObject.New(name.Database, name.Name, "BASE TABLE")
	}
	return nil, sqlerr.NoSuchTable.New(name.Database, name.Name)
}
