package cli

import "github.com/spf13/cobra"

const rollouts = "rollouts"

func (s *session) rolloutCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rollout", Aliases: []string{"rollouts"}, Short: "Start, follow and steer rollouts"}
	cmd.AddCommand(
		s.startCommand(),
		s.restartCommand(),
		s.watchCommand(),
		s.revisionsCommand(),
		s.listRolloutsCommand(),
		s.resumeCommand(ofRollouts),
		s.resizeCommand(ofRollouts),
		s.undoCommand(ofRollouts, "Start a rollout back to the template that a finished one replaced"),
		s.statusOfRelease(ofRollouts, "Show a rollout"),
		s.actionCommand(ofRollouts, "pause", "Start no more replacements"),
		s.actionCommand(ofRollouts, "abort", "Restore the previous template"),
		s.actionCommand(ofRollouts, "retry",
			"Run a failed batch afresh, or try the template that an ended rollout left rejected"),
		s.actionCommand(ofRollouts, "promote", "Skip the remaining gates"),
		s.deleteReleaseCommand(ofRollouts),
	)
	return cmd
}

func (s *session) listRolloutsCommand() *cobra.Command {
	var phase, group string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List rollouts",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filters := map[string]string{"phase": phase, "group": group}
			return printList(s, cmd, s.listPath(rollouts), filters, rolloutTable)
		},
	}
	cmd.Flags().StringVar(&phase, "phase", "", "only rollouts in this phase, such as Paused")
	cmd.Flags().StringVar(&group, "group", "", "only the members of the group of this `name`")
	return cmd
}
