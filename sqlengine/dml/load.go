package dml

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/dml/loaddata"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// loadPlan inserts the lines of a file.
type loadPlan struct {
	*inserter
	file    *loadFile
	charset sql.CharacterSetID
	fields  []fieldTarget
	// assignments are the SET clause. Their cells are of defaultCell or scalarCell.
	assignments []loadAssignment
	scalars     *query.Scalars
	// zeroed are the columns that need a value and have no default. Unlike INSERT, LOAD DATA gives them zeros.
	zeroed []int
	zeros  sql.Row
}

// fieldTarget is where one field of each line goes: to a user variable if it has a name, else to a column.
type fieldTarget struct {
	variable string
	column   int
	convert  converter
	// raw targets take the file's bytes, whatever its character set.
	raw bool
}

type loadAssignment struct {
	column int
	cell
}

func compileLoad(ctx *sql.Context, file *loadFile, src session.Source) (_ session.Plan, err error) {
	p := &loadPlan{file: file}
	resolve := func(columns ...string) (*destination, error) {
		name := ast.TableName{DbQualifier: ast.NewTableIdent(file.Table.Database), Name: ast.NewTableIdent(file.Table.Name)}
		return resolveDestination(ctx, name, columns, file.Replace, src)
	}
	var named []string
	for _, target := range file.Targets {
		if !target.Variable {
			named = append(named, target.Name)
		}
	}
	if len(named) == 0 && len(file.Targets) > 0 && len(file.Set) > 0 {
		named = []string{file.Set[0].Column} // With no names at all, every column would need the privilege.
	}
	into, err := resolve(named...)
	if err != nil {
		return nil, err
	}
	// The server cannot stop a client in mid-file, so MySQL makes LOCAL imply IGNORE.
	if p.inserter, err = newInserter(ctx, into, file.Ignore || file.Local && !file.Replace, file.Replace, false); err != nil {
		return nil, err
	}
	if p.charset, err = fileCharset(session.Of(ctx), file.Format.Charset); err != nil {
		return nil, err
	}
	if err := p.compileFields(session.Of(ctx), into.columns); err != nil {
		return nil, err
	}
	p.findZeros(ctx)
	for _, set := range file.Set {
		assigned, err := resolve(set.Column)
		if err != nil {
			return nil, err
		}
		p.assignments = append(p.assignments, loadAssignment{column: assigned.columns[0]})
	}
	return p, p.compileAssignments(ctx, into.name, src)
}

func fileCharset(s *session.Session, name string) (sql.CharacterSetID, error) {
	if name == "" {
		if database, ok := s.Catalog.Database(s.Database); ok {
			return database.Collation.CharacterSet(), nil
		}
		return sql.CharacterSet_utf8mb4, nil
	}
	charset, err := sql.ParseCharacterSet(name)
	if err != nil {
		return 0, sqlerr.UnknownCharacterSet.New(name)
	}
	// In the other sets of several bytes, a separator's byte can be part of a character.
	if charset.Encoder() == nil || charset.MaxLength() > 1 && charset != sql.CharacterSet_utf8mb4 && charset != sql.CharacterSet_utf8mb3 {
		return 0, sqlerr.Unsupported("LOAD DATA in the character set " + name)
	}
	return charset, nil
}

func fieldType(raw bool) sql.Type {
	if raw {
		return types.LongBlob
	}
	return types.LongText
}

func (p *loadPlan) compileFields(s *session.Session, columns []int) error {
	targets, binary := p.file.Targets, p.charset == sql.CharacterSet_binary
	if len(targets) == 0 {
		targets = make([]loaddata.Target, len(columns))
	}
	for _, target := range targets {
		field := fieldTarget{raw: binary}
		if target.Variable {
			field.variable = target.Name
			// The SET clause is compiled for this type.
			if err := s.SetUserVariable(target.Name, nil, fieldType(binary)); err != nil {
				return err
			}
		} else {
			field.column, columns = columns[0], columns[1:]
			typ := p.def.Columns[field.column].Type
			switch class := value.ClassOf(typ); {
			case class == value.Binary || class == value.Bit || class == value.Geometry:
				field.raw = true
			case class != value.Text:
				field.raw = false
			}
			field.convert = corrections.Assigner(fieldType(field.raw), typ)
		}
		p.fields = append(p.fields, field)
	}
	return nil
}

func (p *loadPlan) findZeros(ctx *sql.Context) {
	p.zeros = make(sql.Row, len(p.def.Columns))
	for i, column := range p.def.Columns {
		if !column.Nullable && p.defaults[i] == nil && !column.AutoIncrement && column.Generated == "" {
			// A type that has no zero is refused later, if a row needs one.
			if zero, err := Zero(ctx, column); err == nil {
				p.zeroed, p.zeros[i] = append(p.zeroed, i), zero
			}
		}
	}
}

func (p *loadPlan) compileAssignments(ctx *sql.Context, table string, src session.Source) (err error) {
	var exprs []ast.Expr
	for i, set := range p.file.Set {
		if c := syntax.NewCursor(set.Expression, src.Mode); c.Accept("DEFAULT") && c.AtEnd() {
			continue
		}
		expr, err := syntax.ParseExpr(set.Expression, src.Mode)
		if err != nil {
			return err
		}
		p.assignments[i].cell, exprs = cell{kind: scalarCell, index: len(exprs)}, append(exprs, expr)
	}
	if exprs == nil {
		return nil
	}
	if p.scalars, err = query.CompileScalars(ctx, exprs, src, query.RowSource{Name: table, Table: p.def}); err != nil {
		return err
	}
	for i := range p.assignments {
		if a := &p.assignments[i]; a.kind == scalarCell {
			a.convert = corrections.Assigner(p.scalars.Type(a.index), p.def.Columns[a.column].Type)
		}
	}
	return nil
}

func (p *loadPlan) Run(ctx *sql.Context, _ session.Sink) (result session.Result, err error) {
	s := session.Of(ctx)
	content, err := p.file.read(s)
	if err == nil {
		err = p.start(ctx, 0)
	}
	if err != nil {
		return result, err
	}
	if p.scalars != nil {
		p.scalars.Begin(ctx)
	}
	lines := loaddata.NewReader(content, p.file.Format)
	for lines.Skip(p.file.IgnoreLines, len(p.fields)); err == nil; {
		var fields []loaddata.Field
		var extra bool
		if fields, extra, err = lines.Next(len(p.fields)); err == nil {
			err = p.insertLine(ctx, fields, extra)
		}
	}
	if !errors.Is(err, io.EOF) {
		return result, err
	}
	result = p.finish(ctx)
	deleted, skipped := p.duplicates, uint64(0)
	if !p.replace {
		deleted, skipped = 0, p.duplicates
	}
	result.Info = fmt.Sprintf("Records: %d  Deleted: %d  Skipped: %d  Warnings: %d", p.Row, deleted, skipped, s.ConditionCount)
	return result, nil
}

func (p *loadPlan) insertLine(ctx *sql.Context, fields []loaddata.Field, extra bool) (err error) {
	p.startRow()
	for _, i := range p.zeroed {
		p.row[i] = p.zeros[i]
	}
	for i := 0; i < len(p.fields) && err == nil; i++ {
		if i < len(fields) {
			err = p.takeField(ctx, &p.fields[i], fields[i])
		} else {
			err = p.takeMissing(ctx, &p.fields[i])
		}
	}
	if err == nil {
		err = p.assign(ctx)
	}
	if err == nil {
		err = p.finishRow(ctx, nil)
	}
	if err == nil && extra {
		err = p.complain(ctx, sqlerr.TooManyFields.New(p.Row))
	}
	return err
}

func (p *loadPlan) complain(ctx *sql.Context, problem *sqlerr.Error) error {
	if !p.Lenient {
		return problem
	}
	session.Of(ctx).Warn(problem)
	return nil
}

func (p *loadPlan) takeField(ctx *sql.Context, target *fieldTarget, field loaddata.Field) error {
	var v any
	switch {
	case field.Null:
	case target.raw:
		v = []byte(field.Text)
	case p.charset == sql.CharacterSet_utf8mb4 && target.variable == "":
		v = field.Text // The column checks it.
	default:
		text, bad := value.Decode(p.charset, field.Text)
		if bad >= 0 {
			return sqlerr.InvalidCharacterString.WithMessage(fmt.Sprintf("Invalid %s character string: '%.32s' at row %d", p.charset.Name(), text[:bad], p.Row))
		}
		v = text
	}
	if target.variable != "" {
		return session.Of(ctx).SetUserVariable(target.variable, v, fieldType(target.raw))
	}
	if p.def.Columns[target.column].Generated != "" {
		return nil // As in MySQL, a file that was exported whole can be loaded again.
	}
	if err := p.put(ctx, target.column, target.convert, v); err != nil {
		return err
	}
	return p.refuseNull(ctx, target.column, false)
}

// refuseNull deals with a NULL that the column does not take, unless something may yet replace it.
func (p *loadPlan) refuseNull(ctx *sql.Context, i int, assigned bool) error {
	column := p.def.Columns[i]
	if p.row[i] != nil || column.Nullable || column.AutoIncrement || p.inserting.before != nil ||
		!assigned && slices.ContainsFunc(p.assignments, func(a loadAssignment) bool { return a.column == i }) {
		return nil
	}
	return p.fillNull(ctx, p.row, i, sqlerr.NullToNotNull.New(column.Name, p.Row), p.Lenient)
}

// takeMissing gives a column that the line has no field for its type's zero, unless its default is NULL.
func (p *loadPlan) takeMissing(ctx *sql.Context, target *fieldTarget) (err error) {
	if target.variable != "" {
		return session.Of(ctx).SetUserVariable(target.variable, nil, fieldType(target.raw))
	}
	column := p.def.Columns[target.column]
	switch p.given[target.column] = true; {
	case p.row[target.column] == nil && (column.Nullable || column.AutoIncrement):
	case value.ClassOf(column.Type) == value.Enum:
		p.row[target.column] = uint16(0)
	default:
		p.row[target.column], err = Zero(ctx, column)
	}
	return cmp.Or(err, p.complain(ctx, sqlerr.TooFewFields.New(p.Row)))
}

func (p *loadPlan) assign(ctx *sql.Context) error {
	for _, a := range p.assignments {
		if a.kind == defaultCell {
			if p.row[a.column], p.given[a.column] = nil, false; p.defaults[a.column] != nil {
				p.row[a.column] = p.defaults[a.column].constant
			}
			continue
		}
		v, err := p.scalars.Eval(ctx, a.index, p.row)
		if err == nil {
			err = p.put(ctx, a.column, a.convert, v)
		}
		if err == nil {
			err = p.refuseNull(ctx, a.column, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
