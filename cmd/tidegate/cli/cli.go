// Package cli is the command-line client of the REST API.
package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

// ExitError is an outcome that has its own exit code. Any other error's is 1.
type ExitError struct {
	Code    int
	Message string
}

func (e *ExitError) Error() string { return e.Message }

// session holds the flags that all commands share, and makes their calls to the server.
type session struct {
	credentials       credentials
	url, caFile       string
	namespace, output string
	dryRun            bool
	ifVersion         string
}

// Commands returns the commands to add to the root.
func Commands() []*cobra.Command {
	s := &session{}
	groups := []*cobra.Command{
		s.rolloutCommand(),
		s.groupCommand(),
		s.policyCommand(),
		s.sidecarsCommand(),
		s.poolCommand(),
		s.clusterCommand(),
		s.placementCommand(),
	}
	for _, group := range groups {
		// Without these, cobra answers a misspelt command with its help and exit code 0.
		group.Args = cobra.NoArgs
		group.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		s.addFlags(group)
	}
	history := s.historyCommand()
	s.addFlags(history)
	return append(groups, history)
}

func (s *session) addFlags(group *cobra.Command) {
	flags := group.PersistentFlags()
	flags.StringVar(&s.url, "url", "http://127.0.0.1:8080", "the server's `URL`")
	s.credentials.addFlags(flags)
	flags.StringVar(&s.caFile, "ca-file", "", "PEM `file` with the authority of the server's certificate")
	flags.StringVarP(&s.namespace, "namespace", "n", "", "the namespace; without it, lists cover all that you may see")
	flags.VarP(format{&s.output}, "output", "o", "text or json")

	namespaces := s.completeNames(func() string { return root + "/namespaces" })
	cobra.CheckErr(group.RegisterFlagCompletionFunc("namespace", namespaces))
	formats := cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(group.RegisterFlagCompletionFunc("output", formats))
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
