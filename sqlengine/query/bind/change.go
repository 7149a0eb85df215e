package bind

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// Change is the part of an UPDATE or DELETE that selects rows.
type Change struct {
	With    *ast.With
	From    ast.TableExprs
	Where   *ast.Where
	OrderBy ast.OrderBy
	Limit   *ast.Limit
	// Assigned and Values are the two sides of UPDATE's assignments.
	Assigned []*ast.ColName
	Values   []ast.Expr
	// Deleted is DELETE's list. With neither list, From's one table is the target.
	Deleted ast.TableNames
	// Privilege, if set, replaces UPDATE or DELETE as the one that targets need.
	Privilege *sql.PrivilegeType
}

// Changes is a bound Change.
type Changes struct {
	Targets  []Target
	Assigned []ColumnRef
	// Values read the frame.
	Values []sql.Expression
}

// Target is a stored table whose rows a statement changes.
type Target struct {
	Table *catalog.Table
	// Key is the slot with the row's store key, a []byte. It holds nil on an
	// outer join's missing side.
	Key int
	// Its columns are frame[First:First+len(Table.Columns)].
	First int
	// Checks must be true of a changed row, WITH CHECK OPTION of the view that
	// Database and View name. They read the frame.
	Checks         []sql.Expression
	Database, View string
}

// ColumnRef is a column of a target.
type ColumnRef struct{ Target, Column int }

// changing is a Change in the course of binding.
type changing struct {
	Changes
	privilege sql.PrivilegeType
	verb      string
	// named are the tables and views that it changes.
	named map[*namedTable]bool
	// keep are the slots that the statement needs for each row.
	keep Slots
}

// Change binds the selection of an UPDATE or DELETE, and checks the privileges to
// change its targets. It returns the slots that must be filled for each row.
func (b *Binder) Change(node Change) (*Block, Changes, Slots, error) {
	c := &changing{privilege: sql.PrivilegeType_Delete, verb: "DELETE", named: map[*namedTable]bool{}}
	if len(node.Assigned) > 0 {
		c.privilege, c.verb = sql.PrivilegeType_Update, "UPDATE"
	}
	if node.Privilege != nil {
		c.privilege, c.verb = *node.Privilege, node.Privilege.String()
	}
	s, err := b.open(nil, node.With)
	if err == nil {
		err = b.fromClause(s, node.From, &c.privilege)
	}
	if err == nil {
		err = b.findTargets(s, node, c)
	}
	if err != nil {
		return nil, Changes{}, Slots{}, err
	}
	for _, table := range s.names.tables {
		if !c.named[table] {
			if err := table.admit(position{}); err != nil {
				return nil, Changes{}, Slots{}, err
			}
		}
	}
	b.targets = c.Targets
	if err = b.condition(s.in(whereClause), node.Where, &s.block.From.Conditions); err == nil {
		err = b.assignedValues(s.in(fieldList), node.Values, c)
	}
	if err == nil {
		err = b.orderAndLimit(s, node.OrderBy, node.Limit)
	}
	b.close(s.block)
	return s.block, c.Changes, c.keep, err
}

func (b *Binder) findTargets(s *scope, node Change, c *changing) error {
	for _, name := range node.Assigned {
		found, err := s.names.find(name, fieldList)
		if err != nil {
			return err
		}
		if found == nil {
			return sqlerr.BadField.New(spelling(name), fieldList)
		}
		if err := b.assign(c, found); err != nil {
			return err
		}
	}
	if len(node.Assigned) > 0 {
		return nil
	}
	tables := s.names.tables[:min(1, len(s.names.tables))]
	if len(node.Deleted) > 0 {
		tables = nil
	}
	for _, name := range node.Deleted {
		i := slices.IndexFunc(s.names.tables, func(t *namedTable) bool { return t.isNamed(name) })
		if i < 0 {
			return sqlerr.UnknownTable.New(name.Name.String(), "MULTI DELETE")
		}
		if slices.Contains(tables, s.names.tables[i]) {
			return sqlerr.NonUniqueTable.New(name.Name.String())
		}
		tables = append(tables, s.names.tables[i])
	}
	for _, table := range tables {
		if len(table.relations) > 1 && table.view != nil {
			return sqlerr.DeleteFromJoinView.New(table.database, table.view.Name)
		}
		if _, err := b.target(c, table, table.relations[0], nil); err != nil {
			return err
		}
	}
	return nil
}

func (b *Binder) assign(c *changing, assigned *column) error {
	table, e := assigned.table, b.valueOf(assigned)
	i := slices.IndexFunc(table.relations, func(r *Relation) bool { return e.Op == Slot && r.Slots.Contains(e.Slot) })
	if i < 0 {
		return sqlerr.ColumnNotUpdatable.New(assigned.Name)
	}
	relation := table.relations[i]
	for _, other := range table.relations {
		if other != relation && slices.ContainsFunc(c.Targets, func(t Target) bool { return t.First == other.First }) {
			return sqlerr.ViewChangesSeveralTables.New(table.database, table.alias)
		}
	}
	target, err := b.target(c, table, relation, &e.Slot)
	c.Assigned = append(c.Assigned, ColumnRef{target, e.Slot - relation.First})
	return err
}

// target adds a relation to the targets, once, and returns its position. The slot
// is that of an assigned column, or nil.
func (b *Binder) target(c *changing, table *namedTable, r *Relation, slot *int) (int, error) {
	source, ok := r.Source.(*Table)
	if !ok || source.AsOf != nil || !slices.Contains(source.layers, table) {
		if err := table.require(c.privilege, session.AnyColumn); err != nil {
			return 0, err
		}
		return 0, sqlerr.NotUpdatable.New(table.alias, c.verb)
	}
	c.named[table] = true
	for i := len(source.layers) - 1; i >= 0; i-- {
		if err := source.layers[i].require(c.privilege, source.layers[i].nameOf(slot)); err != nil {
			if source.layers[i] != table {
				err = hidden(err, table.view)
			}
			return 0, err
		}
	}
	if i := slices.IndexFunc(c.Targets, func(t Target) bool { return t.Key == source.KeySlot }); i >= 0 {
		return i, nil
	}
	target := Target{Table: source.Definition, Key: source.KeySlot, First: r.First}
	cascaded := false
	for _, layer := range slices.Backward(source.layers[1:]) {
		if cascaded = cascaded || layer.view.CheckOption == "CASCADED"; cascaded || layer.view.CheckOption != "" {
			target.Checks = append(target.Checks, Evaluators(layer.conditions)...)
			target.Database, target.View = table.database, table.view.Name
			c.keep.UnionWith(Reads(layer.conditions...))
		}
	}
	c.keep.UnionWith(r.Slots)
	c.Targets = append(c.Targets, target)
	return len(c.Targets) - 1, nil
}

// nameOf returns the name under which the table shows a slot, or else nothing.
func (t *namedTable) nameOf(slot *int) string {
	for _, c := range t.columns {
		if slot != nil && (c.expr == nil && c.slot == *slot || c.expr != nil && c.expr.Op == Slot && c.expr.Slot == *slot) {
			return c.Name
		}
	}
	return ""
}

func (b *Binder) assignedValues(s *scope, nodes []ast.Expr, c *changing) error {
	values, err := b.scalars(s, nodes...)
	if err == nil {
		c.Values = Evaluators(values)
		c.keep.UnionWith(Reads(values...))
	}
	return err
}

// RowSource is a table's row that expressions may read.
type RowSource struct {
	// Name qualifies its columns.
	Name  string
	Table *catalog.Table
	// QualifiedOnly hides its columns from names without a qualifier.
	QualifiedOnly bool
}

// Scalars binds expressions over rows that begin the frame, end to end.
func (b *Binder) Scalars(nodes []ast.Expr, rows []RowSource) ([]*Expr, error) {
	s, err := b.open(nil, nil)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		table := &namedTable{database: row.Table.Database, alias: row.Name, qualifiedOnly: row.QualifiedOnly}
		_, from := b.storedRelation(s, nil, table, row.Table)
		s.names = s.names.plus(from.names)
	}
	return b.scalars(s.in(fieldList), nodes...)
}
