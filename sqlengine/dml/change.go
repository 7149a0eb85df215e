package dml

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

// changePlan is an UPDATE or a DELETE. It selects rows from the statement's
// snapshot, and a row that has changed since makes the statement start again.
type changePlan struct {
	selection      *query.Selection
	targets        []*target
	writers        []*writer
	update, ignore bool
	// joined is set if a row may be selected more than once, and unsettled
	// if the statement may have changed a row by the time that it comes to it.
	joined, unsettled bool

	ctx              *sql.Context
	visit            func(sql.Row) error
	matched, changed uint64
}

// target is one of the tables that a changePlan changes.
type target struct {
	*writer
	view        viewCheck
	assignments []assignment
	assigned    []bool
	old, row    sql.Row
	// done holds the keys of the rows that a joined UPDATE has dealt with.
	done map[string]struct{}
}

func compileChange(ctx *sql.Context, change query.Change, kind catalog.Change, ignore bool, src session.Source) (p *changePlan, err error) {
	s := session.Of(ctx)
	p = &changePlan{update: kind == catalog.Update, ignore: ignore, joined: !isOneTable(s, change.From)}
	if _, plain := change.From[0].(*ast.AliasedTableExpr); p.update && (!plain || len(change.From) > 1) {
		if change.OrderBy != nil {
			return nil, sqlerr.WrongUsage.New("UPDATE", "ORDER BY")
		} else if change.Limit != nil {
			return nil, sqlerr.WrongUsage.New("UPDATE", "LIMIT")
		}
	}
	if p.selection, err = query.CompileChange(ctx, change, src); err != nil {
		return nil, err
	}
	if s.Settings.SafeUpdates && change.Limit == nil && !namesKey(change.Where, p.selection.Stored) {
		return nil, sqlerr.UpdateWithoutKey.New()
	}
	p.unsettled, p.visit = p.joined, p.changeRows
	for _, t := range p.selection.Targets {
		w, err := newWriter(ctx, t.Table, kind)
		if err != nil {
			return nil, err
		}
		width := len(t.Table.Columns)
		p.writers = append(p.writers, w)
		p.targets = append(p.targets, &target{writer: w, view: viewCheck{Target: t}, assigned: make([]bool, width), old: make(sql.Row, width), row: make(sql.Row, width)})
		p.unsettled = p.unsettled || w.mayChangeItself()
	}
	return p, nil
}

// namesKey reports whether a WHERE clause has the first column of one of the tables' indexes.
func namesKey(where *ast.Where, tables []*catalog.Table) (found bool) {
	syntax.Visit(where, func(node any) {
		column, ok := node.(*ast.ColName)
		found = found || ok && slices.ContainsFunc(tables, func(def *catalog.Table) bool {
			return slices.ContainsFunc(append([]*catalog.Index{def.Primary}, def.Indexes...), func(index *catalog.Index) bool {
				return len(index.Parts) > 0 && index.Parts[0].Column == def.ColumnIndex(column.Name.String())
			})
		})
	})
	return found
}

func isOneTable(s *session.Session, from ast.TableExprs) bool {
	aliased, ok := from[0].(*ast.AliasedTableExpr)
	if !ok || len(from) > 1 {
		return false
	}
	name, ok := aliased.Expr.(ast.TableName)
	if ok {
		_, ok = s.Table(cmp.Or(name.DbQualifier.String(), s.Database), name.Name.String())
	}
	return ok
}

// mayChangeItself reports whether a cascade could reach the table's other rows: its own, or one that a trigger sets off.
func (w *writer) mayChangeItself() bool {
	return w.parents != nil && (w.children != nil || len(w.def.Triggers) > 0)
}

func compileDelete(ctx *sql.Context, node *ast.Delete, ignore bool, src session.Source) (session.Plan, error) {
	change := query.Change{With: node.With, From: node.TableExprs, Where: node.Where, OrderBy: node.OrderBy, Limit: node.Limit, Deleted: node.Targets}
	return compileChange(ctx, change, catalog.Delete, ignore, src)
}

func compileUpdate(ctx *sql.Context, node *ast.Update, ignore bool, src session.Source) (session.Plan, error) {
	change := query.Change{With: node.With, From: node.TableExprs, Where: node.Where, OrderBy: node.OrderBy, Limit: node.Limit, Values: assignedValues(node.Exprs)}
	for _, a := range node.Exprs {
		change.Assigned = append(change.Assigned, a.Name)
	}
	p, err := compileChange(ctx, change, catalog.Update, ignore, src)
	if err != nil {
		return nil, err
	}
	values := p.selection.Values
	for i, column := range p.selection.Assigned {
		t, a := p.targets[column.Target], assignment{column: column.Column}
		if !isDefault(node.Exprs[i].Expr) {
			a.value, a.convert = values[0].Eval, corrections.Assigner(values[0].Type(ctx), t.def.Columns[a.column].Type)
			values = values[1:]
		}
		if err := a.validate(t.def); err != nil {
			return nil, err
		}
		t.assignments, t.assigned[a.column] = append(t.assignments, a), true
	}
	return p, nil
}

func (p *changePlan) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	if err := beginWriting(ctx, p.ignore, p.writers...); err != nil {
		return session.Result{}, err
	}
	p.ctx, p.matched, p.changed = ctx, 0, 0
	err := p.selection.Each(ctx, p.visit)
	p.ctx = nil
	for _, t := range p.targets {
		t.done = nil
		clear(t.old)
		clear(t.row)
	}
	s, result := session.Of(ctx), session.Result{Affected: p.changed}
	if !p.update {
		return result, err
	}
	if s.FoundRows = p.matched; s.Client.FoundRows {
		result.Affected = p.matched
	}
	if result.Info = "Rows matched: 1  Changed: 1  Warnings: 0"; p.matched != 1 || p.changed != 1 || s.ConditionCount != 0 {
		result.Info = fmt.Sprintf("Rows matched: %d  Changed: %d  Warnings: %d", p.matched, p.changed, s.ConditionCount)
	}
	return result, err
}

func (p *changePlan) changeRows(frame sql.Row) error {
	transaction := session.Of(p.ctx).Txn
	for _, t := range p.targets {
		key, _ := frame[t.view.Key].([]byte)
		if key == nil || p.update && p.joined && !t.firstVisit(key) {
			continue
		}
		t.kept = transaction.Mark()
		if err := p.changeRow(p.ctx, t, key, frame); err != nil {
			// The error may come of an outdated row, and then the lock starts the statement again.
			if _, ofValue := errors.AsType[*sqlerr.Error](err); ofValue {
				err = cmp.Or(transaction.Lock(p.ctx, key, txn.Exclusive, txn.Block), err)
			}
			if err := skipRow(p.ctx, p.ignore, t.kept, err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *target) firstVisit(key []byte) bool {
	if t.done == nil {
		t.done = map[string]struct{}{}
	}
	before := len(t.done)
	t.done[string(key)] = struct{}{}
	return len(t.done) > before
}

func (p *changePlan) changeRow(ctx *sql.Context, t *target, key []byte, frame sql.Row) error {
	selected := frame[t.view.First:][:len(t.old)]
	if copy(t.old, selected); p.unsettled {
		current, err := t.lockAndRead(ctx, key)
		if current == nil || err != nil {
			return err
		}
		copy(t.old, current)
	}
	t.Row++
	p.matched++
	changed, err := true, error(nil)
	if p.update {
		changed, err = t.updateRow(ctx, key, frame, selected)
	} else {
		err = t.delete(ctx, key, t.old)
	}
	if changed && err == nil {
		p.changed++
	}
	return err
}

// updateRow assigns in the frame, so that later assignments to the table see earlier ones, and then restores it for the join.
func (t *target) updateRow(ctx *sql.Context, key []byte, frame, selected sql.Row) (changed bool, err error) {
	for i := range selected {
		t.row[i], selected[i] = selected[i], t.old[i]
	}
	for i := 0; i < len(t.assignments) && err == nil; i++ {
		if err = t.assignments[i].apply(ctx, t.writer, frame, selected); err == nil {
			err = t.assignments[i].settle(ctx, t.writer, selected, t.Lenient)
		}
	}
	if t.view.frame = frame; err == nil {
		err = t.view.check(ctx, selected)
	}
	for i := range selected {
		t.row[i], selected[i] = selected[i], t.row[i]
	}
	if err != nil {
		return false, err
	}
	return t.update(ctx, key, t.old, t.row, t.assigned)
}
