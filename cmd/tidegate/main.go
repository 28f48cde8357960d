// Command tidegate wires Tidegate's parts into the subcommands of one program.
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

const description = `The release API for Kubernetes.

Each flag is also a variable: --jwt-secret-file is TIDEGATE_JWT_SECRET_FILE.`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process without a clean shutdown.
	root := &cobra.Command{
		Use:               "tidegate",
		Short:             "The release API for Kubernetes",
		Version:           version,
		Long:              description,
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
func readEnvironment(flags *pflag.FlagSet) error {
	var unset []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed && flag.Name != "version" {
			unset = append(unset, flag.Name)
		}
	})
	for _, flag := range unset {
		variable := "TIDEGATE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
		value := os.Getenv(variable)
		if value == "" {
			continue
		}
		if err := flags.Set(flag, value); err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
	}
	return nil
}
