package query

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// exportPlan is SELECT ... INTO OUTFILE or DUMPFILE. It makes a new file, and only
// inside the directory that secure_file_priv names.
type exportPlan struct {
	query *Query
	path  string
	dump  bool

	fieldEnd, enclosure, escape, lineStart, lineEnd string
	enclosesAll                                     bool
}

func compileExport(ctx *sql.Context, q *Query, into *ast.Into) (session.Plan, error) {
	if err := session.Of(ctx).Authority.Require(sql.PrivilegeType_File, "", "", ""); err != nil {
		return nil, err
	}
	if into.Dumpfile != "" {
		return &exportPlan{query: q, path: into.Dumpfile, dump: true}, nil
	}
	if into.Charset != "" && !strings.EqualFold(into.Charset, "utf8mb4") {
		return nil, sqlerr.Unsupported("INTO OUTFILE in another character set than utf8mb4")
	}
	p := &exportPlan{query: q, path: into.Outfile, fieldEnd: "\t", escape: `\`, lineEnd: "\n"}
	set := func(option *string, given *ast.SQLVal) {
		if given != nil {
			*option = string(given.Val)
		}
	}
	if fields := into.Fields; fields != nil {
		set(&p.fieldEnd, fields.TerminatedBy)
		set(&p.escape, fields.EscapedBy)
		if fields.EnclosedBy != nil {
			set(&p.enclosure, fields.EnclosedBy.Delim)
			p.enclosesAll = !bool(fields.EnclosedBy.Optionally)
		}
	}
	if into.Lines != nil {
		set(&p.lineStart, into.Lines.StartingBy)
		set(&p.lineEnd, into.Lines.TerminatedBy)
	}
	switch {
	case len(p.enclosure) > 1 || len(p.escape) > 1:
		return nil, sqlerr.WrongFieldTerminators.New()
	case p.fieldEnd == "" && p.enclosure == "":
		return nil, sqlerr.Unsupported("fixed-width fields")
	}
	return p, nil
}

func (p *exportPlan) Run(ctx *sql.Context, _ session.Sink) (result session.Result, err error) {
	root, name, err := session.Of(ctx).FileRoot(p.path)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if errors.Is(err, fs.ErrExist) {
		return result, sqlerr.FileExists.New(p.path)
	} else if err != nil {
		return result, sqlerr.CannotWriteFile.New(p.path, err)
	}
	out := bufio.NewWriter(file)
	err = p.query.Each(ctx, func(row sql.Row) error {
		if result.Affected++; p.dump && result.Affected > 1 {
			return sqlerr.TooManyRows.New()
		}
		line, err := p.appendRow(out.AvailableBuffer(), row)
		if err == nil {
			_, err = out.Write(line)
		}
		return err
	})
	if failure := errors.Join(out.Flush(), file.Close()); failure != nil {
		err = sqlerr.CannotWriteFile.New(p.path, failure)
	}
	if err != nil {
		return session.Result{}, errors.Join(err, root.Remove(name))
	}
	return result, nil
}

func (p *exportPlan) appendRow(line []byte, row sql.Row) ([]byte, error) {
	line = append(line, p.lineStart...)
	for i, v := range row {
		if i > 0 {
			line = append(line, p.fieldEnd...)
		}
		typ := p.query.columns[i].Type
		switch {
		case v != nil:
			text, err := value.String(typ, v)
			if err != nil {
				return nil, err
			}
			line = p.appendField(line, text, p.enclosesAll || !value.ClassOf(typ).IsNumber())
		case p.dump:
			line = append(line, 0)
		case p.escape == "":
			line = append(line, "NULL"...)
		default:
			line = append(line, p.escape+"N"...)
		}
	}
	return append(line, p.lineEnd...), nil
}

func (p *exportPlan) appendField(line []byte, text string, encloses bool) []byte {
	special, enclosure := "\x00"+p.escape+p.lineEnd[:min(1, len(p.lineEnd))], ""
	if encloses && p.enclosure != "" {
		special, enclosure = special+p.enclosure, p.enclosure
	} else {
		special += p.fieldEnd[:min(1, len(p.fieldEnd))]
	}
	line = append(line, enclosure...)
	for _, c := range []byte(text) {
		if p.escape != "" && strings.IndexByte(special, c) >= 0 {
			if line = append(line, p.escape...); c == 0 {
				c = '0'
			}
		}
		line = append(line, c)
	}
	return append(line, enclosure...)
}
