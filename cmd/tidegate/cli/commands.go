package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"
)

// objectRunner runs a command on the object at a path of the API. Args are the arguments after the object's name.
type objectRunner func(cmd *cobra.Command, path string, args []string) error

// objectCommand returns a command whose first argument is the name of an object of the collection.
func (s *session) objectCommand(collection, use, short string, run objectRunner) *cobra.Command {
	names := s.completeNames(func() string { return s.listPath(collection) })
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  argsBetween(1, 1),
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
		},
	}
}

// argsBetween is cobra.RangeArgs with the command's usage as its error.
func argsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// addWriteFlags adds the flags of a command that changes something.
func (s *session) addWriteFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "show the result, but store nothing")
	cmd.Flags().StringVar(&s.ifVersion, "if-version", "", "fail unless the object still has this `resourceVersion`")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("if-version") && s.ifVersion == "" {
			return errors.New("--if-version is empty")
		}
		return nil
	}
}

// completeNames offers the shell the names in the list at a path.
func (s *session) completeNames(path func() string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		// The root's hook reads the TIDEGATE_* variables, and cobra runs no hook for a completion.
		if err := cmd.Root().PersistentPreRunE(cmd, nil); err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		items, _ := list[struct{ Name string }](cmd.Context(), s, path(), nil)
		for _, item := range items {
			names = append(names, item.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func listCommand[T any](s *session, collection, short string, table func(io.Writer, []T)) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printList(s, cmd, s.listPath(collection), nil, table)
		},
	}
}

func statusCommand[T any](s *session, collection, short string, show func(io.Writer, T)) *cobra.Command {
	return s.objectCommand(collection, "status NAME", short, func(cmd *cobra.Command, path string, _ []string) error {
		return getAndPrint(s, cmd, path, show)
	})
}

func deleteCommand[T any](s *session, collection, short string, show func(io.Writer, T)) *cobra.Command {
	cmd := s.objectCommand(collection, "delete NAME", short, func(cmd *cobra.Command, path string, _ []string) error {
		return writeAndPrint(s, cmd, request{method: http.MethodDelete, path: path}, show)
	})
	s.addWriteFlags(cmd)
	return cmd
}

// applyCommand returns a command that creates or replaces an object from a file.
func applyCommand[T any](s *session, collection, kind string, show func(io.Writer, T)) *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "apply [NAME] -f FILE",
		Short: "Create or replace a " + kind,
		Args:  argsBetween(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			spec, name, err := s.readFile(cmd, file, kind)
			if err != nil {
				return err
			}
			if len(args) > 0 {
				name = cmp.Or(args[0], name)
			}
			path, err := s.path(collection, name)
			if err != nil {
				return err
			}
			return writeAndPrint(s, cmd, request{method: http.MethodPut, path: path, body: spec}, show)
		},
	}
	s.addWriteFlags(cmd)
	cmd.Flags().StringVarP(&file, "file", "f", "", fileUsage)
	cobra.CheckErr(cmd.MarkFlagRequired("file"))
	return cmd
}
