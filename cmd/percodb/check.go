package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/percodb/percodb"
)

func newCheckCommand() *cobra.Command {
	var opts percodb.Options
	command := &cobra.Command{
		Use:   "check",
		Short: "Verify a store's checksums, indexes, foreign keys and leftover locks",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			bar := newProgress("checking", 1, false)
			report, err := percodb.Check(command.Context(), opts, bar.show)
			bar.end()
			lines := report.Faults
			if report.LocksSettled > 0 {
				lines = append(lines, fmt.Sprintf("resolved %d locks that interrupted commits had left; that is no fault", report.LocksSettled))
			}
			if len(report.Faults) > 0 {
				err = errors.Join(err, fmt.Errorf("faults found: %d", len(report.Faults)))
			} else if err == nil {
				lines = append(lines, "no faults found")
			}
			if len(lines) > 0 {
				_, printErr := fmt.Fprintln(command.OutOrStdout(), strings.Join(lines, "\n"))
				err = errors.Join(err, printErr)
			}
			return err
		},
	}
	addStoreFlags(command, &opts, "the data directory, which no server may be using")
	return command
}
