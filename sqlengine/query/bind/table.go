package bind

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

// AsOf is the database at a past time.
type AsOf struct {
	Reader  txn.Reader
	catalog *catalog.Catalog
}

// tableName binds a name in a FROM clause.
func (b *Binder) tableName(at position, name ast.TableName, node *ast.AliasedTableExpr) (joined, error) {
	table := &namedTable{database: name.DbQualifier.String(), name: name.Name.String(), reader: b.session.Authority}
	table.alias = cmp.Or(node.As.String(), table.name)
	if cte := at.ctes.find(table.name); cte != nil && table.database == "" {
		if node.AsOf != nil {
			return joined{}, sqlerr.WrongUsage.New("AS OF", "a common table expression")
		}
		return b.commonTable(at, cte, table.alias)
	}
	if table.database = cmp.Or(table.database, b.database); table.database == "" {
		return joined{}, sqlerr.NoDatabase.New()
	}
	if len(node.Partitions) > 0 {
		return joined{}, sqlerr.NoPartitions.New()
	}
	if system, ok := b.session.Services.SystemTable(table.database, table.name); ok {
		if node.AsOf != nil {
			return joined{}, sqlerr.WrongUsage.New("AS OF", "a system table")
		}
		return b.systemTable(at, table, system)
	}
	if strings.EqualFold(table.database, "information_schema") {
		return joined{}, sqlerr.UnknownTable.New(strings.ToUpper(table.name), "information_schema")
	}
	asOf, err := b.pastTime(node.AsOf)
	if err != nil {
		return joined{}, err
	}
	if len(b.views) == 0 {
		b.Named = append(b.Named, session.TableUse{Database: table.database, Name: table.name, Alias: table.alias})
	}
	definitions := b.session.Catalog
	def, found := b.session.Table(table.database, table.name)
	switch {
	case found && def.Temporary && len(b.views) == 0:
		table.reader = nil
	case asOf != nil:
		definitions = asOf.catalog
		fallthrough
	default:
		def, found = definitions.Table(table.database, table.name)
	}
	if found {
		return b.storedTable(at, table, def, asOf, syntax.Hints(node.Hints))
	}
	if table.view, found = definitions.View(table.database, table.name); found {
		return b.view(at, table, asOf)
	}
	if err := table.admit(at); err != nil {
		return joined{}, err
	}
	if _, ok := definitions.Database(table.database); !ok && !b.session.Services.IsSystemDatabase(table.database) {
		return joined{}, sqlerr.BadDatabase.New(table.database)
	}
	return joined{}, sqlerr.NoSuchTable.New(table.database, table.name)
}

func (b *Binder) storedTable(at position, table *namedTable, def *catalog.Table, asOf *AsOf, hints syntax.IndexHints) (_ joined, err error) {
	source := &Table{Definition: def, AsOf: asOf, Forced: hints.Force, layers: []*namedTable{table}}
	r, result := b.storedRelation(at.scope, source, table, def)
	if err := table.admit(at); err != nil {
		return joined{}, err
	}
	if slices.ContainsFunc(b.targets, func(t Target) bool { return t.Table == def }) && asOf == nil {
		return joined{}, sqlerr.UpdateTableUsed.New(def.Name)
	}
	source.KeySlot = b.allocate(at.block, 1)
	r.Slots.Add(source.KeySlot)
	b.tables, b.Stored = append(b.tables, r), append(b.Stored, def)
	source.Indexes, err = usableIndexes(def, table.alias, hints)
	return result, err
}

// storedRelation gives slots and names to the columns of a stored table.
func (b *Binder) storedRelation(s *scope, source Source, table *namedTable, def *catalog.Table) (*Relation, joined) {
	columns := make([]session.Column, len(def.Columns))
	for i, c := range def.Columns {
		columns[i] = session.Column{
			Name: c.Name, OrgName: c.Name, OrgTable: def.Name, Database: def.Database,
			Type: c.Type, Nullable: c.Nullable, AutoIncrement: c.AutoIncrement,
		}
	}
	for _, part := range def.Primary.Parts {
		columns[part.Column].PrimaryKey = true
	}
	for _, index := range def.Indexes {
		first := &columns[index.Parts[0].Column]
		if index.Unique && len(index.Parts) == 1 {
			first.Unique = true
		} else {
			first.Indexed = true
		}
	}
	r, result := b.relation(s, source, table, columns)
	for i, c := range table.columns {
		c.stored, c.invisible = def.Columns[i], def.Columns[i].Invisible
	}
	table.columns = slices.DeleteFunc(table.columns, func(c *column) bool { return c.stored.Hidden })
	result.names = table.namespace()
	for _, index := range append([]*catalog.Index{def.Primary}, def.Indexes...) {
		var key Slots
		for _, part := range index.Parts {
			if !def.Columns[part.Column].Nullable {
				key.Add(r.First + part.Column)
			}
		}
		if (index.Unique || index == def.Primary) && !key.Empty() && key.Len() == len(index.Parts) {
			r.keys = append(r.keys, key)
		}
	}
	return r, result
}

func usableIndexes(def *catalog.Table, alias string, hints syntax.IndexHints) ([]*catalog.Index, error) {
	indexes := slices.DeleteFunc(append([]*catalog.Index{def.Primary}, def.Indexes...), func(index *catalog.Index) bool {
		return index.Invisible || len(index.Parts) == 0
	})
	for _, name := range hints.Named {
		if !slices.ContainsFunc(indexes, func(index *catalog.Index) bool { return strings.EqualFold(index.Name, name) }) {
			return nil, sqlerr.IndexMissing.New(name, alias)
		}
	}
	return slices.DeleteFunc(indexes, func(index *catalog.Index) bool {
		named := func(name string) bool { return strings.EqualFold(index.Name, name) }
		return index.Kind != catalog.Ordered || slices.ContainsFunc(hints.Ignore, named) ||
			hints.Restricted && !slices.ContainsFunc(hints.Use, named)
	}), nil
}

func (b *Binder) systemTable(at position, table *namedTable, system *session.SystemTable) (joined, error) {
	table.database, table.name = system.Database, system.Name
	if system.Database == "performance_schema" {
		// These show each session only what it may see.
		table.reader = nil
	}
	columns := slices.Clone(system.Columns)
	for i := range columns {
		columns[i].OrgName, columns[i].OrgTable, columns[i].Database = columns[i].Name, system.Name, system.Database
	}
	_, result := b.relation(at.scope, &SystemTable{system}, table, columns)
	return result, table.admit(at)
}

// pastTime evaluates AS OF. The tables are bound as they were defined then.
func (b *Binder) pastTime(node *ast.AsOf) (*AsOf, error) {
	if node == nil {
		return b.asOf, nil
	}
	if node.Time == nil {
		return nil, sqlerr.Unsupported("FOR SYSTEM_TIME over a period")
	}
	b.transient()
	s, err := b.open(nil, nil)
	if err != nil {
		return nil, err
	}
	e, err := b.scalar(s.in("AS OF clause"), node.Time)
	switch {
	case err != nil:
		return nil, err
	case e.Costly:
		return nil, sqlerr.Unsupported("a subquery or stored function in AS OF")
	}
	v, err := e.Value.Eval(b.ctx, nil)
	if v != nil && err == nil {
		v, err = corrections.Assigner(e.Type, types.TimestampMaxPrecision)(b.ctx, v, corrections.Place{Column: "AS OF", Row: 1})
	}
	when, ok := v.(time.Time)
	if !ok || err != nil {
		// A statement that is being prepared has NULL for its parameters.
		b.Refusal = sqlerr.WrongArguments.New("AS OF")
		return nil, err
	}
	past := &AsOf{}
	if past.Reader, err = b.session.Txn.ViewAt(b.ctx, oracle.At(when)); err != nil {
		return nil, err
	}
	past.catalog, err = b.session.Services.Catalogs.At(b.ctx, past.Reader)
	return past, err
}

// defaultOf binds DEFAULT(column).
func (b *Binder) defaultOf(s *scope, node *ast.Default) (*Expr, error) {
	c, err := s.names.find(&ast.ColName{Name: ast.NewColIdent(node.ColName)}, s.clause)
	switch {
	case err != nil:
		return nil, err
	case node.ColName == "":
		return nil, sqlerr.Parse.New("DEFAULT", 1)
	case c == nil:
		return nil, sqlerr.BadField.New(node.ColName, s.clause)
	}
	if c = b.valueOf(c).column; c == nil || c.stored == nil {
		return nil, sqlerr.NoDefault.New(node.ColName)
	}
	var fixed any
	switch stored := c.stored; {
	case stored.DefaultKind == catalog.ExpressionDefault:
		return nil, sqlerr.DefaultOfExpression.New()
	case stored.DefaultKind == catalog.LiteralDefault:
		fixed, err = b.literalDefault(s, stored)
	case stored.AutoIncrement || stored.DefaultKind == catalog.NowDefault && !stored.Nullable:
		fixed = stored.Type.Zero()
	case !stored.Nullable:
		err = sqlerr.NoDefault.New(stored.Name)
	}
	field, row := corrections.TableField(0, c.stored), sql.Row{fixed}
	value := perRow(c.Type, "default("+c.Name+")", fixed == nil, func(ctx *sql.Context, _ sql.Row) (any, error) { return field.Eval(ctx, row) })
	return b.node(value, Other, value.String()), err
}

// literalDefault returns a column's default as it would be stored.
func (b *Binder) literalDefault(s *scope, c *catalog.Column) (any, error) {
	defer b.session.Settings.ReadAs(sql.CharacterSet_utf8mb4)()
	node, err := syntax.ParseExpr(c.Default, syntax.Mode{})
	if err != nil {
		return nil, err
	}
	e, err := b.scalar(s, node)
	if err != nil {
		return nil, err
	}
	v, err := e.Value.Eval(b.ctx, nil)
	if v == nil || err != nil {
		return nil, err
	}
	typ := c.Type
	if types.IsTimestampType(typ) {
		// The literal is in UTC already.
		typ = types.DatetimeMaxPrecision
	}
	return corrections.Assigner(e.Type, typ)(b.ctx, v, corrections.Place{Column: c.Name, Row: 1, Lenient: true})
}
