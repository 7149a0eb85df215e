package ddl

import (
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// tableParser reads the clauses of CREATE TABLE, ALTER TABLE and CREATE INDEX.
// vitess's grammar lacks too many of them, and drops others unread.
type tableParser struct {
	*syntax.Reader
	change change
}

// column reads a column's definition. The keys and constraints written in it
// join the change's own lists.
func (p *tableParser) column() columnSpec {
	c := columnSpec{name: p.NeedName()}
	if p.Accept("SERIAL") {
		c.declared = catalog.TypeSpec{Name: "bigint", Unsigned: true}
		p.serial(&c)
	} else {
		var err error
		c.declared, err = catalog.ParseType(p.Cursor, c.name)
		p.Check(err)
	}
	for p.columnAttribute(&c) || p.columnConstraint(&c) {
	}
	return c
}

func (p *tableParser) serial(c *columnSpec) {
	c.notNull, c.autoIncrement = true, true
	p.columnKey(c, false)
}

func (p *tableParser) columnAttribute(c *columnSpec) bool {
	switch {
	case p.Accept("NOT", "NULL"):
		c.null, c.notNull = false, true
	case p.Accept("NULL"):
		c.null, c.notNull = true, false
	case p.Accept("DEFAULT"):
		c.initial = p.defaultValue()
	case p.Accept("ON", "UPDATE"):
		precision, ok := p.now()
		if c.onUpdate = &precision; !ok {
			p.Fail()
		}
	case p.Accept("AUTO_INCREMENT"):
		c.autoIncrement, c.notNull = true, true
	case p.Accept("SERIAL", "DEFAULT", "VALUE"):
		p.serial(c)
	case p.Accept("COMMENT"):
		c.comment = p.NeedString()
	case p.Accept("COLLATE"):
		p.Check(c.declared.ParseCollate(p.Cursor))
	case p.Accept("GENERATED", "ALWAYS", "AS"), p.Accept("AS"):
		c.generated = p.expression(p.NeedGroup())
		// PERSISTENT is MariaDB's word for STORED.
		c.stored = p.AcceptAny("STORED", "PERSISTENT") != ""
		p.Accept("VIRTUAL")
	case p.At("VISIBLE"), p.At("INVISIBLE"):
		c.invisible = p.Next().Is("INVISIBLE")
	case p.Accept("SRID"):
		p.srid(c)
	case p.AcceptAny("COLUMN_FORMAT", "STORAGE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE") != "":
		p.skipValue()
	default:
		return p.Accept("NOT", "SECONDARY")
	}
	return true
}

func (p *tableParser) srid(c *columnSpec) {
	srid := p.NeedNumber()
	if c.declared.Family() != catalog.GeometryFamily {
		p.Check(sqlerr.WrongUsage.New("SRID", "non-geometry column"))
	}
	if _, known := types.SupportedSRIDs[uint32(srid)]; srid > math.MaxUint32 || !known {
		p.Check(sqlerr.UnknownSRID.New(srid))
	}
	c.declared.SRID = new(uint32(srid))
}

func (p *tableParser) columnConstraint(c *columnSpec) bool {
	switch {
	case p.Accept("PRIMARY", "KEY"), p.Accept("KEY"):
		p.columnKey(c, true)
	case p.Accept("UNIQUE"):
		p.Accept("KEY")
		p.columnKey(c, false)
	case p.At("CONSTRAINT"), p.At("CHECK"):
		p.check(p.constraintName(), c.name)
	case p.At("REFERENCES"):
		p.references("", "", []string{c.name})
	default:
		return false
	}
	return true
}

// columnKey adds a key that a column's attributes ask for, once however often they do.
func (p *tableParser) columnKey(c *columnSpec, primary bool) {
	for _, key := range p.change.keys {
		if key.inline && key.primary == primary && key.parts[0].column == c.name {
			return
		}
	}
	key := keySpec{Index: catalog.Index{Unique: true}, primary: primary, inline: true, parts: []partSpec{{column: c.name}}}
	p.change.keys = append(p.change.keys, key)
}

// now reads CURRENT_TIMESTAMP or a synonym, if one is next.
func (p *tableParser) now() (precision int, ok bool) {
	if !p.At("NOW", "(") && !p.Peek().IsAny("CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP") {
		return 0, false
	}
	p.Next()
	if p.Accept("(") && !p.Accept(")") {
		precision = int(p.NeedNumber())
		p.Need(")")
	}
	return precision, true
}

func (p *tableParser) defaultValue() defaultSpec {
	if precision, ok := p.now(); ok {
		return defaultSpec{kind: catalog.NowDefault, precision: precision}
	}
	if p.At("(") {
		return defaultSpec{kind: catalog.ExpressionDefault, value: p.expression(p.NeedGroup())}
	}
	start := *p.Cursor
	switch word := p.Next(); {
	case word.IsAny("+", "-"):
		if kind := p.Peek().Kind; kind != syntax.Integer && kind != syntax.Decimal && kind != syntax.Float {
			p.Fail()
		}
		p.Next()
	case word.IsAny("DATE", "TIME", "TIMESTAMP") && !p.At("("):
		p.NeedString()
	case word.Kind == syntax.Word && strings.HasPrefix(word.Text, "_"):
		p.Next()
	case word.Kind == syntax.Word && p.At("("):
		// MariaDB, and so its dumps, put no parentheses around a call.
		p.NeedGroup()
		return defaultSpec{kind: catalog.ExpressionDefault, value: p.expression(p.Since(start))}
	case word.IsAny("NULL", "TRUE", "FALSE"):
	case word.Kind < syntax.String || word.Kind > syntax.Bit:
		p.Check(start.SyntaxError())
	}
	for p.Peek().Kind == syntax.String {
		p.Next()
	}
	return defaultSpec{kind: catalog.LiteralDefault, value: p.expression(p.Since(start))}
}

func (p *tableParser) expression(text string) *expression {
	e, err := parseExpression(text, p.Mode())
	p.Check(err)
	return e
}
