// Package admin serves an operator: the statement that streams a backup, and the check of a whole database.
package admin

import (
	"bufio"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn/backup"
)

// BackupStatement returns a backup of the whole server, as rows of one column that are to be joined.
const BackupStatement = "BACKUP INSTANCE"

// pieceSize is the most bytes in a row of a backup.
const pieceSize = 256 << 10

var backupColumns = []session.Column{{Name: "data", Type: types.LongBlob}}

// Recognize claims BackupStatement.
func Recognize(c *syntax.Cursor) (session.Handler, bool) {
	return session.Handler{Kind: session.Control, Compile: compileBackup}, c.At("BACKUP", "INSTANCE")
}

func compileBackup(_ *sql.Context, src session.Source) (session.Plan, error) {
	r := syntax.NewReader(src.Text, src.Mode)
	r.Need("BACKUP", "INSTANCE")
	return session.PlanFunc(runBackup), r.Finish()
}

func runBackup(ctx *sql.Context, out session.Sink) (session.Result, error) {
	s := session.Of(ctx)
	// A backup holds every row, and every account's password hash.
	for _, privilege := range []sql.PrivilegeType{sql.PrivilegeType_Reload, sql.PrivilegeType_Select} {
		if err := s.Authority.Require(privilege, "", "", ""); err != nil {
			return session.Result{}, err
		}
	}
	if err := out.Columns(backupColumns); err != nil {
		return session.Result{}, err
	}
	w := bufio.NewWriterSize(rowWriter{out}, pieceSize)
	if err := backup.Write(ctx, s.Services.DB, w); err != nil {
		return session.Result{}, err
	}
	return session.Result{}, w.Flush()
}

type rowWriter struct{ out session.Sink }

func (w rowWriter) Write(p []byte) (n int, err error) {
	for piece := range slices.Chunk(p, pieceSize) {
		if err := w.out.Row(sql.Row{piece}); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}
