package cli

import "github.com/spf13/cobra"

// reasonFlags holds the flags that every write of a rollout takes. Each replaces its field in the file.
type reasonFlags struct {
	reason   string
	override bool
}

func (r *reasonFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.reason, "reason", "", "why, as `text` for the history")
	cmd.Flags().BoolVar(&r.override, "override", false,
		"go past a policy's rules, as an admin of its namespace; it needs --reason, and is recorded")
}

// addTo returns the body with the flags that were given. The body may be nil.
func (r *reasonFlags) addTo(cmd *cobra.Command, body document) document {
	if body == nil {
		body = document{}
	}
	if cmd.Flags().Changed("reason") {
		body["reason"] = r.reason
	}
	if cmd.Flags().Changed("override") {
		body["override"] = r.override
	}
	return body
}
