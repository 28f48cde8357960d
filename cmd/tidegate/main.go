// Command tidegate is Tidegate's server and its command-line tools.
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

	"tidegate.dev/tidegate/cmd/tidegate/cli"
	"tidegate.dev/tidegate/server/rest"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal does not wait for the first.
	root := &cobra.Command{
		Use:               "tidegate",
		Short:             "The release API for Kubernetes",
		Version:           version,
		Long:              "The release API for Kubernetes.\n\nEach flag is also a variable: --jwt-secret-file is TIDEGATE_JWT_SECRET_FILE.",
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) },
	}
	root.AddCommand(serveCommand(), tokenCommand(), releaseCommand(), versionCommand())
	root.AddCommand(cli.Commands()...)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "tidegate:", describe(err))
		if outcome, ok := errors.AsType[*cli.ExitError](err); ok {
			os.Exit(outcome.Code)
		}
		os.Exit(1)
	}
}

func describe(err error) string {
	if problem, ok := errors.AsType[*rest.Problem](err); ok {
		return cli.Plain(fmt.Sprintf("%s: %s", problem.Code, problem.Detail))
	}
	return err.Error()
}

// readEnvironment sets each flag that the command line left out from its TIDEGATE_* variable.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "TIDEGATE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && err == nil && flag.Name != "version" {
			if err = flags.Set(flag.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	return err
}
