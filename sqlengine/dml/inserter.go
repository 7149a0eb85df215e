package dml

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/txn"
)

// inserter adds rows, for INSERT, REPLACE and LOAD DATA. For each, its user calls
// startRow, then set for the columns that it has values for, then finishRow.
type inserter struct {
	*writer
	ignore, replace bool
	// upsert is nil without ON DUPLICATE KEY UPDATE.
	upsert *upsert
	view   viewCheck
	named  session.TableUse

	row   sql.Row
	given []bool
	// expected is the number of rows that the statement has, or 0 if that is not known.
	expected int
	tally
}

// tally is what an inserter has done in one statement.
type tally struct {
	affected, duplicates uint64
	// firstID is the first generated for a row that went in, and lastID that of the latest row.
	firstID, lastID uint64
}

func newInserter(ctx *sql.Context, into *destination, ignore, replace, upserts bool) (*inserter, error) {
	def, changes := into.def, catalog.Insert
	if replace {
		changes |= catalog.Delete
	}
	if upserts {
		changes |= catalog.Update
	}
	w, err := newWriter(ctx, def, changes)
	return &inserter{
		writer: w, ignore: ignore, replace: replace, view: into.view, named: session.TableUse{Database: into.database, Name: into.name, Alias: into.name},
		row: make(sql.Row, len(def.Columns)), given: make([]bool, len(def.Columns)),
	}, err
}

// start begins a statement with so many rows, or 0 if that is not known.
func (in *inserter) start(ctx *sql.Context, rows int) error {
	if err := session.Of(ctx).RequireLocked(in.named); err != nil {
		return err
	}
	in.expected, in.tally = rows, tally{}
	if in.counter != nil {
		in.counter.next = in.counter.end
	}
	err := beginWriting(ctx, in.ignore, in.writer)
	if err == nil && in.upsert != nil {
		in.upsert.values.Begin(ctx)
	}
	return err
}

// startRow begins a row with its constant defaults, which the statement's expressions may read.
func (in *inserter) startRow() {
	in.Row++
	for i, rule := range in.defaults {
		if in.row[i], in.given[i] = nil, false; rule != nil {
			in.row[i] = rule.constant
		}
	}
}

// set gives a column a value. Unless a trigger or the counter may yet replace it, a NULL is dealt with in its turn.
func (in *inserter) set(ctx *sql.Context, column int, convert converter, v any) error {
	def := in.def.Columns[column]
	err := in.put(ctx, column, convert, v)
	if err == nil && v == nil && !def.Nullable && !def.AutoIncrement && def.Generated == "" && in.inserting.before == nil {
		return in.refuseNull(ctx, column)
	}
	return err
}

// put gives a column a value, which may be nil whatever the column takes.
func (in *inserter) put(ctx *sql.Context, column int, convert converter, v any) (err error) {
	def := in.def.Columns[column]
	if def.Generated != "" {
		refusal, s := sqlerr.GeneratedValueGiven.New(def.Name, in.def.Name), session.Of(ctx)
		if s.Settings.SQLMode != session.NoAutoValueOnZero {
			return refusal
		}
		// A dump is being loaded, and mariadb-dump writes generated columns out. They are computed again.
		s.Warn(refusal)
		return nil
	}
	in.given[column] = true
	in.row[column], err = in.store(ctx, convert, column, v)
	return err
}

// setDefault gives a column the word DEFAULT. If it has none, that is dealt with before any trigger.
func (in *inserter) setDefault(ctx *sql.Context, column int) error {
	if def := in.def.Columns[column]; in.defaults[column] != nil || def.Nullable || def.AutoIncrement || def.Generated != "" {
		return nil
	}
	return in.fillMissing(ctx, in.row, column)
}

// finishRow completes the row and writes it. What follows it in extra is for the upsert to read.
func (in *inserter) finishRow(ctx *sql.Context, extra sql.Row) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := in.applyDefaults(ctx); err != nil {
		return err
	}
	if err := in.fireBefore(ctx); err != nil {
		return err
	}
	in.kept = session.Of(ctx).Txn.Mark()
	generated, err := in.complete(ctx)
	if err == nil {
		err = in.write(ctx, generated, extra)
	}
	if err != nil {
		if in.duplicates++; generated {
			in.counter.giveBack()
		}
		return skipRow(ctx, in.ignore, in.kept, err)
	}
	return nil
}

func (in *inserter) applyDefaults(ctx *sql.Context) (err error) {
	for i, rule := range in.defaults {
		if rule != nil && rule.constant == nil && !in.given[i] {
			if err := in.Generate(ctx, in.row); err != nil {
				return err
			}
			if in.row[i], err = in.eval(ctx, rule, in.row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *inserter) fireBefore(ctx *sql.Context) (err error) {
	if in.inserting.before == nil {
		return nil
	}
	// The trigger sees a value that is yet to be generated as 0.
	var zero any
	c := in.counter
	if c != nil && in.row[c.column] == nil {
		if zero, err = Zero(ctx, in.def.Columns[c.column]); err != nil {
			return err
		}
		in.row[c.column] = zero
	}
	if err := in.Generate(ctx, in.row); err != nil {
		return err
	}
	if err = in.inserting.before.Fire(ctx, nil, in.row); zero != nil && in.row[c.column] == zero {
		in.row[c.column] = nil
	}
	return err
}

// complete fills in what only the table can, and checks the row. It reports whether it generated an id.
func (in *inserter) complete(ctx *sql.Context) (generated bool, err error) {
	if c := in.counter; c != nil && c.wanted(session.Of(ctx), in.row[c.column]) {
		generated = true
		in.row[c.column], err = c.generate(ctx, in.following(), in.upsert == nil && !in.replace && !in.ignore)
	}
	if err != nil {
		return false, err
	}
	if err := in.fillNulls(ctx, false); err != nil {
		return false, err
	}
	if len(in.generated) > 0 {
		if err := in.Generate(ctx, in.row); err != nil {
			return false, err
		}
		if err := in.fillNulls(ctx, true); err != nil {
			return false, err
		}
	}
	if err := in.view.check(ctx, in.row); err != nil {
		return false, err
	}
	return generated, in.Check(ctx, in.row)
}

// following returns how many more rows to reserve ids for. If that is not known, each reservation
// doubles, as InnoDB's does, since in a cluster each is a round trip.
func (in *inserter) following() int {
	if in.expected == 0 {
		return min(in.Row, 1<<16) - 1
	}
	return max(in.expected-in.Row, 0)
}

// refuseNull deals with a NULL given to a NOT NULL column. MySQL refuses a lone row's in any mode.
func (in *inserter) refuseNull(ctx *sql.Context, column int) error {
	return in.fillNull(ctx, in.row, column, sqlerr.BadNull.New(in.def.Columns[column].Name), in.ignore || in.Lenient && in.expected != 1)
}

func (in *inserter) fillNulls(ctx *sql.Context, ofGenerated bool) (err error) {
	for i, column := range in.def.Columns {
		switch {
		case in.row[i] != nil || column.Nullable || (column.Generated != "") != ofGenerated:
		case in.given[i] || ofGenerated || in.defaults[i] != nil:
			err = in.refuseNull(ctx, i)
		default:
			err = in.fillMissing(ctx, in.row, i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *inserter) write(ctx *sql.Context, generated bool, extra sql.Row) error {
	t := session.Of(ctx).Txn
	for {
		_, err := in.editor.Insert(ctx, t, in.row)
		if err == nil {
			return in.inserted(ctx, generated)
		}
		duplicate, ok := errors.AsType[*table.Duplicate](err)
		if !ok {
			return err
		}
		if err := in.checkEarlierParents(ctx, duplicate.Index); err != nil {
			return err
		}
		if !in.replace && in.upsert == nil {
			return DuplicateError(in.def, duplicate, in.row)
		}
		key, old, err := in.existing(ctx, duplicate)
		if err != nil {
			return err
		}
		if in.upsert != nil {
			if generated {
				in.counter.giveBack()
			}
			return in.updateExisting(ctx, key, old, extra)
		}
		if in.isSame(old) && in.deleting == (triggers{}) && in.children == nil && in.isLastUnique(duplicate.Index) {
			return in.inserted(ctx, generated)
		}
		if err := in.delete(ctx, key, old); err != nil {
			return err
		}
		in.affected++
		in.duplicates++
	}
}

// checkEarlierParents checks the foreign keys of the unique indexes that InnoDB comes to before it finds a duplicate in one.
func (in *inserter) checkEarlierParents(ctx *sql.Context, index *catalog.Index) error {
	before := in.def.Indexes[:max(0, slices.Index(in.def.Indexes, index))]
	for _, r := range in.parents {
		columns := r.child.columns
		earlier := slices.ContainsFunc(before, func(other *catalog.Index) bool {
			return other.Unique && slices.EqualFunc(other.Parts[:min(len(columns), len(other.Parts))], columns, func(p catalog.Part, column int) bool { return p.Column == column })
		})
		if earlier && session.Of(ctx).Settings.ForeignKeyChecks && !r.child.hasNull(in.row) {
			if err := r.requireParent(ctx, in.row); err != nil {
				return err
			}
		}
	}
	return nil
}

// isLastUnique reports whether no unique index follows one. Only then does MySQL's REPLACE overwrite in place, and notice an equal row.
func (in *inserter) isLastUnique(index *catalog.Index) bool {
	following := in.def.Indexes[slices.Index(in.def.Indexes, index)+1:]
	return !slices.ContainsFunc(following, func(other *catalog.Index) bool { return other.Unique })
}

func (in *inserter) isSame(old sql.Row) bool {
	for i := range old {
		if in.editor.Changed(i, old, in.row) {
			return false
		}
	}
	return true
}

// existing returns the row that holds a duplicate key, locked.
func (in *inserter) existing(ctx *sql.Context, duplicate *table.Duplicate) (key []byte, row sql.Row, err error) {
	t := session.Of(ctx).Txn
	if key = duplicate.Key; duplicate.Index != in.def.Primary {
		if err := t.Lock(ctx, key, txn.Exclusive, txn.Block); err != nil {
			return nil, nil, err
		}
		entry, found, err := t.Get(ctx, key)
		if !found {
			return nil, nil, cmp.Or(err, txn.ErrStale)
		}
		key = in.editor.AppendRowKey(nil, entry)
	}
	if row, err = in.lockAndRead(ctx, key); row == nil {
		return nil, nil, cmp.Or(err, txn.ErrStale)
	}
	return key, row, err
}

func (in *inserter) inserted(ctx *sql.Context, generated bool) error {
	if err := in.checkParents(ctx, nil, in.row, nil); err != nil {
		return err
	}
	if c := in.counter; c != nil {
		if in.lastID = number(in.row[c.column]); !generated {
			if err := c.observe(ctx, in.row[c.column]); err != nil {
				return err
			}
		} else if in.firstID == 0 {
			in.firstID = in.lastID
		}
	}
	in.affected++
	return fire(ctx, in.inserting.after, nil, in.row)
}

func (in *inserter) updateExisting(ctx *sql.Context, key []byte, old, extra sql.Row) error {
	frame := slices.Concat(old, in.row, extra)
	row := frame[:len(old)]
	for _, a := range in.upsert.assignments {
		if err := a.apply(ctx, in.writer, frame, row); err != nil {
			return err
		}
		// Only a list of several rows makes MySQL lenient here.
		if err := a.settle(ctx, in.writer, row, in.ignore || in.Lenient && in.expected > 1); err != nil {
			return err
		}
	}
	if err := in.view.check(ctx, row); err != nil {
		return err
	}
	changed, err := in.update(ctx, key, old, row, in.upsert.assigned)
	switch {
	case err != nil:
	case changed:
		in.affected += 2
		if in.duplicates++; in.counter != nil {
			in.lastID = number(row[in.counter.column])
		}
	case session.Of(ctx).Client.FoundRows:
		in.affected++
	}
	return err
}

// finish ends a statement that has succeeded.
func (in *inserter) finish(ctx *sql.Context) session.Result {
	s := session.Of(ctx)
	clear(in.row)
	result := session.Result{Affected: in.affected, InsertID: in.firstID}
	if in.firstID != 0 {
		s.LastInsertID = in.firstID
	} else if !s.InsertIDSet {
		result.InsertID = in.lastID
	}
	if in.expected != 1 {
		result.Info = fmt.Sprintf("Records: %d  Duplicates: %d  Warnings: %d", in.Row, in.duplicates, s.ConditionCount)
	}
	return result
}
