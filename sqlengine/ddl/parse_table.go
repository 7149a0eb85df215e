package ddl

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// element reads a column, key or constraint.
func (p *tableParser) element() {
	if !p.constraint() {
		column := p.column()
		p.change.columns = append(p.change.columns, column)
	}
}

func (p *tableParser) constraintName() string {
	if !p.Accept("CONSTRAINT") {
		return ""
	}
	return p.AcceptName()
}

// constraint reads a key or constraint, if one is next.
func (p *tableParser) constraint() bool {
	if !p.Peek().IsAny("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "KEY", "INDEX", "FULLTEXT", "SPATIAL") {
		return false
	}
	name := p.constraintName()
	switch {
	case p.At("CHECK"):
		p.check(name, "")
	case p.Accept("FOREIGN", "KEY"):
		indexName := p.AcceptName()
		p.references(name, indexName, p.NeedNames())
	default:
		key := keySpec{Index: catalog.Index{Name: name, Unique: true}, primary: true}
		if !p.Accept("PRIMARY", "KEY") {
			key = p.keyKind()
			if key.Name = name; p.AcceptAny("KEY", "INDEX") == "" && !key.Unique && key.Kind == catalog.Ordered {
				p.Fail()
			}
		}
		if p.Peek().IsName() {
			key.Name = p.indexName()
		}
		p.keyBody(key)
	}
	return true
}

func (p *tableParser) indexName() string {
	name := p.NeedName()
	p.Check(checkName(name, sqlerr.WrongIndexName))
	return name
}

func (p *tableParser) keyKind() (key keySpec) {
	switch p.AcceptAny("UNIQUE", "FULLTEXT", "SPATIAL") {
	case "UNIQUE":
		key.Unique = true
	case "FULLTEXT":
		key.Kind = catalog.Fulltext
	case "SPATIAL":
		key.Kind = catalog.Spatial
	}
	return key
}

// keyBody reads the parts and options of a key, and adds it.
func (p *tableParser) keyBody(key keySpec) {
	p.keyOptions(&key)
	p.Need("(")
	p.List(func() { key.parts = append(key.parts, p.keyPart()) })
	p.Need(")")
	p.keyOptions(&key)
	p.change.keys = append(p.change.keys, key)
}

func (p *tableParser) keyPart() (part partSpec) {
	if p.At("(") {
		part.expression = p.expression(p.NeedGroup())
	} else if part.column = p.NeedName(); p.Accept("(") {
		if part.prefix = int(min(p.NeedNumber(), math.MaxInt32)); part.prefix == 0 {
			p.Check(sqlerr.ZeroKeyPart.New(part.column))
		}
		p.Need(")")
	}
	part.descending = p.AcceptAny("ASC", "DESC") == "DESC"
	return part
}

func (p *tableParser) keyOptions(key *keySpec) {
	for {
		switch {
		case p.AcceptAny("USING", "TYPE") != "":
			if p.NeedAny("BTREE", "HASH", "RTREE") == "BTREE" {
				key.Using = "BTREE"
			}
		case p.Accept("COMMENT"):
			key.Comment = p.NeedString()
		case p.At("VISIBLE"), p.At("INVISIBLE"):
			key.Invisible = p.Next().Is("INVISIBLE")
		case p.Accept("WITH", "PARSER"):
			p.Check(sqlerr.Unsupported("full-text parser " + p.NeedName()))
		case p.AcceptAny("KEY_BLOCK_SIZE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE") != "":
			p.skipValue()
		default:
			return
		}
	}
}

func (p *tableParser) check(name, column string) {
	p.Need("CHECK")
	check := checkSpec{name: name, column: column, condition: p.expression(p.NeedGroup())}
	check.enforced = p.Accept("ENFORCED") || !p.Accept("NOT", "ENFORCED")
	p.change.checks = append(p.change.checks, check)
}

// references reads the rest of a foreign key, and adds it with the index that
// it needs unless another serves.
func (p *tableParser) references(name, indexName string, columns []string) {
	p.Need("REFERENCES")
	parent := p.NeedObject()
	fk := catalog.ForeignKey{Name: name, Columns: columns, ParentDatabase: parent.Database, ParentTable: parent.Name}
	if p.At("(") {
		fk.ParentColumns = p.NeedNames()
	}
	if p.Accept("MATCH") {
		p.NeedAny("FULL", "PARTIAL", "SIMPLE")
	}
	for range 2 {
		if p.Accept("ON", "DELETE") {
			fk.OnDelete = p.action()
		} else if p.Accept("ON", "UPDATE") {
			fk.OnUpdate = p.action()
		}
	}
	key := keySpec{Index: catalog.Index{Name: indexName, Implicit: true}}
	if name != "" {
		key.Name = name
	}
	for _, column := range columns {
		key.parts = append(key.parts, partSpec{column: column})
	}
	p.change.foreignKeys, p.change.keys = append(p.change.foreignKeys, fk), append(p.change.keys, key)
}

func (p *tableParser) action() catalog.Action {
	switch {
	case p.Accept("RESTRICT"):
		return catalog.Restrict
	case p.Accept("CASCADE"):
		return catalog.Cascade
	case p.Accept("SET", "NULL"):
		return catalog.SetNull
	case p.Accept("SET", "DEFAULT"):
		return catalog.SetDefault
	}
	p.Need("NO", "ACTION")
	return catalog.NoAction
}

// ignoredOptions tune MySQL's or MariaDB's storage engines, and have no meaning here.
var ignoredOptions = []string{
	"ENGINE", "ROW_FORMAT", "AUTOEXTEND_SIZE", "AVG_ROW_LENGTH", "CHECKSUM", "TABLE_CHECKSUM", "COMPRESSION", "CONNECTION",
	"DELAY_KEY_WRITE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE", "SECONDARY_ENGINE_ATTRIBUTE", "INSERT_METHOD", "KEY_BLOCK_SIZE",
	"MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "PASSWORD", "STATS_AUTO_RECALC", "STATS_PERSISTENT", "STATS_SAMPLE_PAGES",
	"TABLESPACE", "STORAGE", "PAGE_CHECKSUM", "TRANSACTIONAL",
}

// skipValue passes the value of an option that is ignored.
func (p *tableParser) skipValue() {
	p.Accept("=")
	if kind := p.Peek().Kind; kind < syntax.Word || kind > syntax.Integer {
		p.Fail()
	}
	p.Next()
}

// tableOption reads one table option, if one is next.
func (p *tableParser) tableOption() bool {
	switch {
	case p.Accept("AUTO_INCREMENT"):
		p.Accept("=")
		p.change.autoIncrement = new(p.NeedNumber())
	case p.Accept("COMMENT"):
		p.Accept("=")
		p.change.comment = new(p.NeedString())
	case p.AcceptAny(ignoredOptions...) != "", p.Accept("DATA", "DIRECTORY"), p.Accept("INDEX", "DIRECTORY"):
		p.skipValue()
	case p.Accept("PARTITION", "BY"):
		p.change.partitioned = true
		p.Until("AS", "SELECT", "IGNORE", "REPLACE")
	default:
		return sharedOption(p.Reader, &p.change.collation)
	}
	return true
}

// sharedOption reads an option that both tables and databases have, if one is next.
func sharedOption(r *syntax.Reader, collation *sql.CollationID) bool {
	var err error
	hadDefault := r.Accept("DEFAULT")
	switch {
	case catalog.AcceptCharset(r.Cursor):
		r.Accept("=")
		var named sql.CollationID
		named, err = catalog.ParseCharset(r.Cursor)
		if *collation == sql.Collation_Unspecified {
			*collation = named
		} else if err == nil && collation.CharacterSet() != named.CharacterSet() {
			err = sqlerr.CollationCharsetMismatch.New(collation.Name(), named.CharacterSet().Name())
		}
	case r.Accept("COLLATE"):
		r.Accept("=")
		*collation, err = catalog.ParseCollation(r.Cursor, *collation)
	case r.Accept("ENCRYPTION"):
		r.Accept("=")
		if answer := r.NeedString(); answer != "N" && answer != "n" {
			err = sqlerr.Unsupported("ENCRYPTION")
		}
	case hadDefault:
		r.Fail()
	default:
		return false
	}
	r.Check(err)
	return true
}
