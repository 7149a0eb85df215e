package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

var (
	// unsafeFunctions wait, lock or read the session's history. No definition may call them.
	unsafeFunctions = strings.Fields(`benchmark found_rows get_lock is_free_lock is_used_lock last_insert_id load_file
		release_all_locks release_lock row_count sleep values version wait_for_triggers`)
	// volatileFunctions can answer differently for the same row. Only a default may call them.
	volatileFunctions = strings.Fields(`connection_id curdate current_date current_role current_time current_timestamp
		current_user curtime database localtime localtimestamp now rand random_bytes schema session_user sysdate system_user
		unix_timestamp user utc_date utc_time utc_timestamp uuid uuid_short`)
)

// disallowedFunction returns a function that e calls and may not, or "".
func (d *draft) disallowedFunction(e *expression, allowVolatile bool) string {
	for _, name := range e.functions {
		stored := query.IsStoredFunction(d.ctx, d.def.Database, name)
		if stored || slices.Contains(unsafeFunctions, name) || !allowVolatile && slices.Contains(volatileFunctions, name) {
			return cmp.Or(functionSpellings[name], name)
		}
	}
	return ""
}

func (d *draft) addChecks() error {
	for _, spec := range d.change.checks {
		check := &catalog.Check{Name: spec.name, Expression: spec.condition.text, Enforced: spec.enforced}
		check.Name = cmp.Or(check.Name, nextName(d.def.Checks, d.def.Name+checkInfix, checkConstraintName))
		owner, taken := d.session.Catalog.CheckOwner(d.def.Database, check.Name)
		other := func(column string) bool { return !strings.EqualFold(column, spec.column) }
		switch {
		case taken && owner.ID != d.def.ID && !d.def.Temporary, named(d.def.Checks, check.Name, checkConstraintName) >= 0:
			return sqlerr.DuplicateCheck.New(check.Name)
		case spec.column != "" && slices.ContainsFunc(spec.condition.columns, other):
			return sqlerr.CheckOfOtherColumn.New(check.Name)
		case !spec.condition.isCondition:
			return sqlerr.CheckNotBoolean.New(check.Name)
		}
		// Unlike other names, a check's may end in spaces.
		if err := checkName(strings.TrimRight(check.Name, " "), sqlerr.WrongIndexName); err != nil {
			return err
		}
		d.def.Checks = append(d.def.Checks, check)
		d.addsCheck = d.addsCheck || check.Enforced
	}
	for _, t := range d.change.enforcement {
		i := named(d.def.Checks, t.name, checkConstraintName)
		if i < 0 {
			return sqlerr.CheckMissing.New(t.name)
		}
		d.def.Checks[i].Enforced = t.on
		d.addsCheck = d.addsCheck || t.on
	}
	slices.SortFunc(d.def.Checks, func(a, b *catalog.Check) int { return compareNames(a.Name, b.Name) })
	return nil
}

// checkExpressions applies MySQL's rules on what a definition's expressions may refer to.
func (d *draft) checkExpressions() error {
	for i, column := range d.def.Columns {
		text := expressionOf(column)
		if text == "" {
			continue
		}
		e, err := storedExpression(text)
		if err != nil {
			return err
		}
		switch {
		case column.Hidden:
			err = d.checkKeyExpression(i, e)
		case column.Generated != "":
			err = d.checkGenerated(i, e)
		default:
			err = d.checkDefault(i, e)
		}
		if err != nil {
			return err
		}
	}
	for _, check := range d.def.Checks {
		if err := d.checkCondition(check); err != nil {
			return err
		}
	}
	return nil
}

// usesAutoIncrement reports whether e reads the column that is numbered after expressions are evaluated.
func (d *draft) usesAutoIncrement(e *expression) bool {
	return slices.ContainsFunc(d.def.Columns, func(c *catalog.Column) bool { return c.AutoIncrement && e.uses(c.Name) })
}

// usesLater reports whether e reads a computed column that does not come before position.
func (d *draft) usesLater(e *expression, position int) bool {
	return slices.ContainsFunc(d.def.Columns[position:], func(c *catalog.Column) bool { return expressionOf(c) != "" && e.uses(c.Name) })
}

// missingColumn returns a column that e names and the table lacks, or "".
func (d *draft) missingColumn(e *expression) string {
	if i := slices.Index(positions(d.def, e.columns), -1); i >= 0 {
		return e.columns[i]
	}
	return ""
}

func (d *draft) checkKeyExpression(position int, e *expression) error {
	ix := d.def.Indexes[slices.IndexFunc(d.def.Indexes, func(ix *catalog.Index) bool { return hasColumn(ix, position) })]
	switch {
	case d.disallowedFunction(e, false) != "":
		return sqlerr.FunctionalDisallowed.New(ix.Name)
	case d.usesAutoIncrement(e):
		return sqlerr.FunctionalFromAuto.New(ix.Name)
	}
	return nil
}

func (d *draft) checkGenerated(position int, e *expression) error {
	switch name := d.def.Columns[position].Name; {
	case d.missingColumn(e) != "":
		return sqlerr.BadField.New(d.missingColumn(e), "generated column function")
	case e.variable:
		return sqlerr.VariableInDefinition.New(name)
	case e.subquery:
		return sqlerr.GeneratedDisallowed.New(name)
	case d.disallowedFunction(e, false) != "":
		return sqlerr.GeneratedFunction.New(name, d.disallowedFunction(e, false))
	case d.usesAutoIncrement(e):
		return sqlerr.GeneratedFromAuto.New(name)
	case slices.ContainsFunc(d.def.Columns[position:], func(c *catalog.Column) bool { return c.Generated != "" && e.uses(c.Name) }):
		return sqlerr.GeneratedOrder.New()
	}
	return nil
}

func (d *draft) checkDefault(position int, e *expression) error {
	switch name := d.def.Columns[position].Name; {
	case d.missingColumn(e) != "":
		return sqlerr.BadField.New(d.missingColumn(e), "default value expression")
	case e.variable:
		return sqlerr.VariableInDefinition.New(name)
	case e.subquery:
		return sqlerr.DefaultDisallowed.New(name)
	case d.disallowedFunction(e, true) != "":
		return sqlerr.DefaultFunction.New(name, d.disallowedFunction(e, true))
	case d.usesAutoIncrement(e):
		return sqlerr.DefaultFromAuto.New(name)
	case d.usesLater(e, position):
		return sqlerr.DefaultOrder.New(name)
	}
	return nil
}

func (d *draft) checkCondition(check *catalog.Check) error {
	e, err := storedExpression(check.Expression)
	switch {
	case err != nil:
		return err
	case e.subquery:
		return sqlerr.CheckDisallowed.New(check.Name)
	case e.variable:
		return sqlerr.CheckVariable.New(check.Name)
	case d.missingColumn(e) != "":
		return sqlerr.CheckColumnMissing.New(check.Name, d.missingColumn(e))
	case d.disallowedFunction(e, false) != "":
		return sqlerr.CheckFunction.New(check.Name, d.disallowedFunction(e, false))
	case d.usesAutoIncrement(e):
		return sqlerr.CheckFromAuto.New(check.Name)
	}
	for _, fk := range d.def.ForeignKeys {
		writes := fk.OnUpdate >= catalog.Cascade || fk.OnDelete > catalog.Cascade
		if i := slices.IndexFunc(fk.Columns, e.uses); writes && i >= 0 {
			return sqlerr.CheckOnActionColumn.New(fk.Columns[i], check.Name, fk.Name)
		}
	}
	return nil
}
