package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	_ "github.com/go-sql-driver/mysql" // Reaches the server.
	"github.com/spf13/cobra"

	"github.com/percodb/percodb/sqlengine/admin"
	"github.com/percodb/percodb/txn/backup"
)

func newBackupCommand() *cobra.Command {
	var dsn string
	command := &cobra.Command{
		Use:   "backup DEST",
		Short: "Copy a running server to a new file",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			summary, err := takeBackup(command.Context(), dsn, args[0])
			if err == nil {
				_, err = fmt.Fprintf(command.OutOrStdout(), "backed up %s to %s\n", describeBackup(summary), args[0])
			}
			return err
		},
	}
	command.Flags().StringVar(&dsn, "dsn", "root@tcp(127.0.0.1:3306)/", "the server, as go-sql-driver spells it; with a password, prefer the variable, which ps does not show")
	return command
}

func describeBackup(s backup.Summary) string {
	return fmt.Sprintf("%d keys as of %s", s.Rows, s.Snapshot.Time().UTC().Format(time.RFC3339))
}

// takeBackup gives the file its name only when it is whole, verified and on disk.
func takeBackup(ctx context.Context, dsn, path string) (summary backup.Summary, err error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return summary, fmt.Errorf("%s must be a new file: %w", path, errors.Join(fs.ErrExist, err))
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-*")
	if err != nil {
		return summary, err
	}
	defer func() {
		if err = errors.Join(err, draft.Close()); err != nil {
			_ = os.Remove(draft.Name()) // It may have been renamed.
		}
	}()
	if err := download(ctx, dsn, draft); err != nil {
		return summary, err
	}
	if summary, err = verifyBackup(ctx, draft); err != nil {
		return summary, err
	}
	if err := draft.Sync(); err != nil {
		return summary, err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return summary, err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return summary, err
	}
	return summary, errors.Join(dir.Sync(), dir.Close())
}

func download(ctx context.Context, dsn string, to io.Writer) (err error) {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return fmt.Errorf("--dsn: %w", err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	rows, err := db.QueryContext(ctx, admin.BackupStatement)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	bar := newProgress("copying", -1, true)
	defer bar.end()
	for rows.Next() {
		var piece sql.RawBytes
		if err := rows.Scan(&piece); err != nil {
			return err
		}
		if _, err := io.MultiWriter(to, bar).Write(piece); err != nil {
			return err
		}
	}
	return rows.Err()
}

// readWithProgress reads a whole file, from its start.
func readWithProgress(file *os.File, doing string, read func(io.Reader) (backup.Summary, error)) (backup.Summary, error) {
	info, err := file.Stat()
	if err != nil {
		return backup.Summary{}, err
	}
	if !info.Mode().IsRegular() {
		return backup.Summary{}, fmt.Errorf("%s is not a regular file", file.Name())
	}
	bar := newProgress(doing, max(info.Size(), 1), true)
	defer bar.end()
	return read(io.TeeReader(io.NewSectionReader(file, 0, info.Size()), bar))
}

func verifyBackup(ctx context.Context, file *os.File) (backup.Summary, error) {
	return readWithProgress(file, "verifying", func(r io.Reader) (backup.Summary, error) { return backup.Verify(ctx, r) })
}
