// Package cli holds the commands that talk to a running server, over REST.
package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// ExitError is an outcome that has its own exit code. Any other error's is 1.
type ExitError struct {
	Code    int
	Message string
}

func (e *ExitError) Error() string { return e.Message }

// session is the flags that every command takes.
type session struct {
	url, token, tokenFile, caFile string
	namespace, output             string
	dryRun                        bool
	ifVersion                     string
}

// Commands returns the commands to add to the root.
func Commands() []*cobra.Command {
	s := &session{}
	groups := []*cobra.Command{
		s.rolloutCommand(),
		s.sidecarsCommand(),
		s.poolCommand(),
		s.clusterCommand(),
		s.placementCommand(),
	}
	for _, group := range groups {
		// Without this, cobra answers a misspelt command with its help and exit code 0.
		group.Args, group.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		flags := group.PersistentFlags()
		flags.StringVar(&s.url, "url", "http://127.0.0.1:8080", "the server's `URL`")
		flags.StringVar(
			&s.token,
			"token",
			"",
			"your token; prefer the variable TIDEGATE_TOKEN, which other users cannot see",
		)
		flags.StringVar(&s.tokenFile, "token-file", "", "`file` with your token, read for each request")
		flags.StringVar(&s.caFile, "ca-file", "", "PEM `file` with the authority of the server's certificate")
		flags.StringVarP(
			&s.namespace,
			"namespace",
			"n",
			"",
			"the namespace; without it, lists cover all that you may see",
		)
		flags.VarP(format{&s.output}, "output", "o", "text or json")
		cobra.CheckErr(
			errors.Join(
				group.RegisterFlagCompletionFunc(
					"namespace",
					s.complete(func() string { return root + "/namespaces" }),
				),
				group.RegisterFlagCompletionFunc(
					"output",
					cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp),
				),
			),
		)
	}
	return groups
}

// format refuses a bad --output before any request is made.
type format struct{ value *string }

func (f format) String() string { return *f.value }
func (format) Type() string     { return "format" }

func (f format) Set(value string) error {
	if value != "text" && value != "json" {
		return errors.New("use text or json")
	}
	*f.value = value
	return nil
}

// named returns a command that takes the name of one object, and hands run its path.
func (s *session) named(
	collection, use, short string,
	more int,
	run func(cmd *cobra.Command, path string, args []string) error,
) *cobra.Command {
	names := s.complete(func() string { return s.listPath(collection) })
	return &cobra.Command{Use: use, Short: short, Args: arguments(1+more, 1+more),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return names(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := s.path(collection, args[0])
			if err != nil {
				return err
			}
			return run(cmd, path, args[1:])
		}}
}

func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// writing adds the flags of a command that changes something.
func (s *session) writing(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "show the result, but store nothing")
	cmd.Flags().StringVar(&s.ifVersion, "if-version", "", "fail unless the object still has this `resourceVersion`")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("if-version") && s.ifVersion == "" {
			return errors.New("--if-version is empty")
		}
		return nil
	}
	return cmd
}

// complete offers the names in a list. cobra runs no hook for a completion, so it reads the variables itself.
func (s *session) complete(path func() string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if cmd.Root().PersistentPreRunE(cmd, nil) == nil {
			items, _ := list[struct{ Name string }](cmd.Context(), s, path(), nil)
			for _, item := range items {
				names = append(names, item.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
