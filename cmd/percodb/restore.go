package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/percodb/percodb"
	"github.com/percodb/percodb/txn/backup"
)

const storeUsage = "a cluster's etcd, as etcd://HOST:PORT,...; it takes the place of --data"

// addStoreFlags adds the flags that say where a store is.
func addStoreFlags(command *cobra.Command, opts *percodb.Options, dataUsage string) {
	command.Flags().StringVar(&opts.Dir, "data", defaultDataDir, dataUsage)
	command.Flags().StringVar(&opts.Store, "store", "", storeUsage)
	command.MarkFlagsMutuallyExclusive("data", "store")
	command.PreRunE = func(*cobra.Command, []string) error {
		if opts.Store != "" {
			opts.Dir = ""
		} else if opts.Dir == "" {
			return errors.New("--data must name a directory")
		}
		return nil
	}
}

func newRestoreCommand() *cobra.Command {
	var opts percodb.Options
	command := &cobra.Command{
		Use:   "restore SOURCE",
		Short: "Make a new store from a backup",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			summary, err := restore(command.Context(), opts, args[0])
			if err == nil {
				_, err = fmt.Fprintf(command.OutOrStdout(), "restored %s\n", describeBackup(summary))
			}
			return err
		},
	}
	addStoreFlags(command, &opts, "the new data directory, which must be missing or empty")
	return command
}

// restore reads the backup twice, so that a damaged one leaves nothing behind.
func restore(ctx context.Context, opts percodb.Options, path string) (summary backup.Summary, err error) {
	file, err := os.Open(path)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if _, err := verifyBackup(ctx, file); err != nil {
		return summary, fmt.Errorf("%s: %w", path, err)
	}
	return readWithProgress(file, "restoring", func(r io.Reader) (backup.Summary, error) { return percodb.Restore(ctx, opts, r) })
}
