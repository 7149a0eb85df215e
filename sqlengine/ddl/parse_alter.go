package ddl

import (
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// alteration reads one clause of ALTER TABLE.
func (p *tableParser) alteration() {
	c := &p.change
	switch {
	case p.atPartitionCommand():
		p.Check(sqlerr.NotPartitioned.New())
	case p.Accept("ADD"):
		p.add()
	case p.Accept("DROP"):
		p.drop()
	case p.Accept("CHANGE"):
		p.Accept("COLUMN")
		p.placedColumn(p.NeedName())
	case p.Accept("MODIFY"):
		p.Accept("COLUMN")
		p.placedColumn(p.Peek().Value(p.Mode()))
	case p.Accept("ALTER"):
		p.alter()
	case p.Accept("RENAME"):
		p.rename()
	case p.Accept("CONVERT", "TO"):
		c.convert = true
		p.options()
	case p.Accept("FORCE"):
		c.force = true
	case p.Accept("ORDER", "BY"):
		// Rows are always in primary key order.
		p.Until()
	case p.Accept("DISCARD", "TABLESPACE"), p.Accept("IMPORT", "TABLESPACE"):
		p.Check(sqlerr.Unsupported("transportable tablespaces"))
	case p.Accept("DISABLE", "KEYS"), p.Accept("ENABLE", "KEYS"), p.Accept("WITH", "VALIDATION"), p.Accept("WITHOUT", "VALIDATION"):
	case p.method():
	default:
		p.options()
	}
}

func (p *tableParser) atPartitionCommand() bool {
	ahead := *p.Cursor
	return ahead.Accept("REMOVE", "PARTITIONING") || !ahead.Next().Is("PARTITION") && ahead.At("PARTITION")
}

func (p *tableParser) options() {
	if !p.tableOption() {
		p.Fail()
	}
	for p.tableOption() {
	}
}

// method reads ALGORITHM or LOCK, if one is next. Neither changes what is done:
// the cheapest way is always taken, and readers never wait.
func (p *tableParser) method() bool {
	switch {
	case p.Accept("ALGORITHM"):
		p.Accept("=")
		if p.AcceptAny("DEFAULT", "INSTANT", "INPLACE", "COPY") == "" {
			p.Check(sqlerr.UnknownAlgorithm.New(p.NeedName()))
		}
	case p.Accept("LOCK"):
		p.Accept("=")
		if p.AcceptAny("DEFAULT", "NONE", "SHARED", "EXCLUSIVE") == "" {
			p.Check(sqlerr.UnknownLockType.New(p.NeedName()))
		}
	default:
		return false
	}
	return true
}

func (p *tableParser) add() {
	if !p.Accept("COLUMN") && p.constraint() {
		return
	}
	if !p.Accept("(") {
		p.placedColumn("")
		return
	}
	p.List(p.element)
	p.Need(")")
}

func (p *tableParser) placedColumn(replaces string) {
	column := p.column()
	column.replaces = replaces
	if column.first = p.Accept("FIRST"); !column.first && p.Accept("AFTER") {
		column.after = p.NeedName()
	}
	p.change.columns = append(p.change.columns, column)
}

func (p *tableParser) drop() {
	c := &p.change
	switch {
	case p.Accept("PRIMARY", "KEY"):
		c.dropIndexes = append(c.dropIndexes, primaryName)
	case p.AcceptAny("INDEX", "KEY") != "":
		c.dropIndexes = append(c.dropIndexes, p.NeedName())
	case p.Accept("FOREIGN", "KEY"):
		c.dropForeignKeys = append(c.dropForeignKeys, p.NeedName())
	case p.Accept("CHECK"):
		c.dropChecks = append(c.dropChecks, p.NeedName())
	case p.Accept("CONSTRAINT"):
		c.dropConstraints = append(c.dropConstraints, p.NeedName())
	default:
		p.Accept("COLUMN")
		c.dropColumns = append(c.dropColumns, p.NeedName())
		p.AcceptAny("RESTRICT", "CASCADE")
	}
}

func (p *tableParser) alter() {
	c := &p.change
	switch {
	case p.Accept("INDEX"):
		c.indexVisibility = append(c.indexVisibility, toggle{p.NeedName(), p.NeedAny("VISIBLE", "INVISIBLE") == "VISIBLE"})
	case p.AcceptAny("CHECK", "CONSTRAINT") != "":
		c.enforcement = append(c.enforcement, toggle{p.NeedName(), !p.Accept("NOT")})
		p.Need("ENFORCED")
	default:
		p.Accept("COLUMN")
		tweak := columnTweak{name: p.NeedName()}
		switch {
		case p.Accept("DROP", "DEFAULT"):
			tweak.initial = &defaultSpec{}
		case p.Accept("SET", "DEFAULT"):
			tweak.initial = new(p.defaultValue())
		default:
			p.Need("SET")
			tweak.invisible = new(p.NeedAny("VISIBLE", "INVISIBLE") == "INVISIBLE")
		}
		c.tweaks = append(c.tweaks, tweak)
	}
}

func (p *tableParser) rename() {
	c := &p.change
	switch {
	case p.Accept("COLUMN"):
		from := p.NeedName()
		p.Need("TO")
		c.tweaks = append(c.tweaks, columnTweak{name: from, renameTo: new(p.NeedName())})
	case p.AcceptAny("INDEX", "KEY") != "":
		from := p.NeedName()
		p.Need("TO")
		c.indexRenames = append(c.indexRenames, rename{from, p.indexName()})
	default:
		p.AcceptAny("TO", "AS", "=")
		c.renameTo = new(p.NeedObject())
	}
}
