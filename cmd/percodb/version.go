package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/percodb/percodb/sqlengine/session"
)

// release is set by the linker in release archives.
var release string

// buildName is the release, or else the tag or commit that the go command recorded.
func buildName() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of this build",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "percodb %s (%s, %s/%s), which clients see as %s\n",
				buildName(), runtime.Version(), runtime.GOOS, runtime.GOARCH, session.Version)
			return err
		},
	}
}
