// Command percodb is a MySQL-compatible database server.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if newRootCommand().ExecuteContext(ctx) != nil {
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "percodb",
		Short: "A MySQL-compatible database on Percolator transactions",
		Long: "percodb is a MySQL-compatible database on Percolator transactions.\n\n" +
			"Every flag can also be set in the environment: --cache-size is PERCODB_CACHE_SIZE.",
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			command.SilenceUsage = true // The arguments were understood.
			return readEnvironment(command.Flags())
		},
	}
	root.AddCommand(
		newServeCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newCheckCommand(),
		newVersionCommand(),
	)
	return root
}

// readEnvironment gives each flag that was not passed the value of its PERCODB_ variable.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "PERCODB_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value, ok := os.LookupEnv(variable); ok && !flag.Changed {
			if setErr := flags.Set(flag.Name, value); setErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, setErr))
			}
		}
	})
	return err
}
