package dml

import (
	"errors"
	"io"
	"math"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/dml/loaddata"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// RecognizeLoad claims LOAD DATA. A client sends its file only once, while a write may have to run again.
// So the outer statement keeps the file, and an inner one writes the rows.
func RecognizeLoad(c *syntax.Cursor) (session.Handler, bool) {
	return session.Handler{Kind: session.Control, Compile: compileLoadFile}, c.At("LOAD")
}

func compileLoadFile(_ *sql.Context, src session.Source) (session.Plan, error) {
	statement, err := loaddata.Parse(src.Text, src.Mode)
	return session.PlanFunc(func(ctx *sql.Context, _ session.Sink) (session.Result, error) {
		s, file := session.Of(ctx), &loadFile{Statement: statement}
		if err := file.allowed(s); err != nil {
			return session.Result{}, err
		}
		defer file.close()
		write := session.Handler{Kind: session.Write, Compile: func(ctx *sql.Context, src session.Source) (session.Plan, error) {
			return compileLoad(ctx, file, src)
		}}
		return s.Run(ctx, session.NewStatement(src.Text, src.Mode, nil).WithHandler(write), nil)
	}), err
}

// loadFile is the file of one LOAD DATA. It is fetched when first read, so only for a valid statement.
type loadFile struct {
	*loaddata.Statement
	content interface {
		io.ReaderAt
		io.Closer
	}
}

func (f *loadFile) allowed(s *session.Session) error {
	if !f.Local {
		if account := s.Authority.Account(); s.Authority.Require(sql.PrivilegeType_File, "", "", "") != nil {
			return sqlerr.AccessDenied.New(account.User, account.Host, "YES")
		}
		return nil
	}
	if s.Client.LocalFile == nil || s.Services.Globals.Get("local_infile") == int64(0) {
		return sqlerr.LocalFilesDisabled.New()
	}
	return nil
}

// read returns the whole file.
func (f *loadFile) read(s *session.Session) (_ io.Reader, err error) {
	switch {
	case f.content != nil:
	case f.Local:
		err = f.receive(s)
	default:
		file, err := s.OpenFile(f.File)
		if err != nil {
			return nil, err
		}
		f.content = file
	}
	return io.NewSectionReader(f.content, 0, math.MaxInt64), err
}

// receive takes all of a client's file before any row is locked, so a slow client holds up nobody.
func (f *loadFile) receive(s *session.Session) error {
	file, err := s.Services.Queries.NewTempFile()
	if err != nil {
		return err
	}
	f.content = file
	sent, err := s.Client.LocalFile(f.File)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, sent)
	return errors.Join(err, sent.Close())
}

func (f *loadFile) close() {
	if f.content != nil {
		_ = f.content.Close() // Nothing in it is wanted any more.
	}
}
