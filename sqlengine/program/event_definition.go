package program

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

func (d *definition) requireEvents(db string) error {
	return d.Authority.Require(sql.PrivilegeType_Event, db, "", "")
}

func (d *definition) createEvent(r *syntax.Reader, definer *catalog.Account) error {
	ifNotExists := r.Accept("IF", "NOT", "EXISTS")
	name, err := d.name(r)
	if err != nil {
		return err
	}
	if err := d.requireEvents(name.Database); err != nil {
		return err
	}
	event := &catalog.Event{Database: name.Database, Name: name.Name, Enabled: true}
	if event.Origin, err = access.NewOrigin(d.ctx, definer); err != nil {
		return err
	}
	r.Check(d.checkName(name))
	r.Need("ON", "SCHEDULE")
	d.parseSchedule(r, event)
	parseCompletion(r, event)
	parseStatus(r, event)
	r.Need("DO")
	d.parseEventBody(r, event)
	if err := r.Finish(); err != nil {
		return err
	}
	if _, exists := d.Catalog.Event(name.Database, name.Name); exists {
		return d.tolerate(ifNotExists, sqlerr.EventExists.New(name.Name))
	}
	if d.isOver(event) && !event.Preserve {
		return d.tolerate(true, sqlerr.EventDroppedAtOnce.New())
	}
	return d.putEvent(event)
}

func (d *definition) alterEvent(r *syntax.Reader, definer *catalog.Account) error {
	name, err := d.name(r)
	if err != nil {
		return err
	}
	if err := d.requireEvents(name.Database); err != nil {
		return err
	}
	old, ok := d.Catalog.Event(name.Database, name.Name)
	if !ok {
		return sqlerr.NoSuchEvent.New(name.Name)
	}
	r.Check(access.CheckOwner(d.ctx, old.Definer))
	// Whoever alters an event becomes its definer.
	origin, err := access.NewOrigin(d.ctx, definer)
	if err != nil {
		return err
	}
	event := new(*old)
	event.Definer = origin.Definer
	if r.AtEnd() {
		r.Fail()
	}
	rescheduled := r.Accept("ON", "SCHEDULE")
	if rescheduled {
		d.parseSchedule(r, event)
	}
	parseCompletion(r, event)
	if r.Accept("RENAME", "TO") {
		r.Check(d.renameEvent(r, event))
	}
	parseStatus(r, event)
	if r.Accept("DO") {
		event.Origin, event.Created = origin, old.Created
		d.parseEventBody(r, event)
	}
	if err := r.Finish(); err != nil {
		return err
	}
	if rescheduled && d.isOver(event) && !event.Preserve {
		return sqlerr.EventNotAltered.New()
	}
	return d.putEvent(event)
}

func (d *definition) renameEvent(r *syntax.Reader, event *catalog.Event) error {
	to, err := d.name(r)
	if err != nil {
		return err
	}
	if err := d.requireEvents(to.Database); err != nil {
		return err
	}
	if err := d.checkName(to); err != nil {
		return err
	}
	if to.Database == event.Database && strings.EqualFold(to.Name, event.Name) {
		return sqlerr.EventSameName.New()
	}
	if _, exists := d.Catalog.Event(to.Database, to.Name); exists {
		return sqlerr.EventExists.New(to.Name)
	}
	if err := DeleteEvent(d.ctx, d.Txn, d.editor, event); err != nil {
		return err
	}
	event.Database, event.Name = to.Database, to.Name
	return nil
}

func (d *definition) dropEvent(r *syntax.Reader) error {
	ifExists := r.Accept("IF", "EXISTS")
	name, err := d.lastName(r)
	if err != nil {
		return err
	}
	if err := d.requireEvents(name.Database); err != nil {
		return err
	}
	event, ok := d.Catalog.Event(name.Database, name.Name)
	if !ok {
		return d.tolerate(ifExists, sqlerr.NoSuchEvent.New(name.Name))
	}
	if err := access.CheckOwner(d.ctx, event.Definer); err != nil {
		return err
	}
	return DeleteEvent(d.ctx, d.Txn, d.editor, event)
}

// isOver reports whether the event's schedule lies wholly in the past.
func (d *definition) isOver(event *catalog.Event) bool {
	last := event.Ends
	if event.Every == "" {
		last = event.Starts
	}
	return !last.IsZero() && last.Before(d.now)
}

func (d *definition) putEvent(event *catalog.Event) error {
	if event.Altered = d.now; event.Enabled && d.isOver(event) {
		event.Enabled = false
		d.Note(sqlerr.EventInThePast.New())
	}
	return d.editor.PutEvent(d.ctx, event)
}

// scheduleEnds are the words that may follow an expression of a schedule.
var scheduleEnds = []string{"STARTS", "ENDS", "ON", "RENAME", "ENABLE", "DISABLE", "COMMENT", "DO"}

func (d *definition) parseSchedule(r *syntax.Reader, event *catalog.Event) {
	event.Every, event.Unit, event.Starts, event.Ends = "", "", d.now, time.Time{}
	zone, err := d.Variable("time_zone", session.AnyScope)
	r.Check(err)
	event.TimeZone, _ = zone.(string)
	if r.NeedAny("AT", "EVERY") != "EVERY" {
		event.Starts = d.parseTime(r, "AT")
		return
	}
	interval := r.Until(scheduleEnds...)
	unit := r.Last()
	kind, known := intervalUnits[strings.ToUpper(unit.Text)]
	if !known || interval == "" {
		r.Fail()
		return
	}
	event.Unit = strings.ToUpper(unit.Text)
	amount := strings.TrimSuffix(interval, unit.Text)
	if len(kind.weights) == 1 {
		event.Every = d.evaluate(r, "CAST(("+amount+") AS SIGNED)")
	} else {
		event.Every = syntax.QuoteString(d.evaluate(r, amount))
	}
	_, err = parsePeriod(event.Every, event.Unit)
	r.Check(err)
	if r.Accept("STARTS") {
		event.Starts = d.parseTime(r, "STARTS")
	}
	if r.Accept("ENDS") {
		if event.Ends = d.parseTime(r, "ENDS"); !event.Ends.After(event.Starts) {
			r.Check(sqlerr.EventEndsBeforeStarts.New())
		}
	}
}

func (d *definition) parseTime(r *syntax.Reader, clause string) time.Time {
	text := r.Until(scheduleEnds...)
	t, err := time.ParseInLocation(time.DateTime, d.evaluate(r, "CAST(("+text+") AS DATETIME)"), d.Settings.Zone)
	if err != nil {
		r.Check(sqlerr.WrongValue.New(clause, strings.Trim(text, "'")))
	}
	return t
}

// evaluate returns an expression's value as text, which is empty for NULL.
func (d *definition) evaluate(r *syntax.Reader, text string) string {
	if r.Err() != nil {
		return ""
	}
	value, err := newExpression(text, r.Mode(), nil).string(outside(d.ctx, nil))
	if r.Check(err); value == nil {
		return ""
	}
	return *value
}

func parseCompletion(r *syntax.Reader, event *catalog.Event) {
	if r.Accept("ON", "COMPLETION") {
		event.Preserve = !r.Accept("NOT")
		r.Need("PRESERVE")
	}
}

func parseStatus(r *syntax.Reader, event *catalog.Event) {
	if status := r.AcceptAny("ENABLE", "DISABLE"); status != "" {
		if event.Enabled = status == "ENABLE"; !event.Enabled && r.Accept("ON") {
			r.NeedAny("REPLICA", "SLAVE")
		}
	}
	if r.Accept("COMMENT") {
		event.Comment = r.NeedString()
	}
}

func (d *definition) parseEventBody(r *syntax.Reader, event *catalog.Event) {
	_, text, err := d.parser(r, event.Database).parseBody()
	event.Body = text
	r.Check(err)
}
