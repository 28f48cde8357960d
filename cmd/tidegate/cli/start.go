package cli

import (
	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

func (s *session) startCommand() *cobra.Command {
	plan := planFlags{of: ofRollouts}
	var images []string
	var revision int64
	cmd := s.createCommand(&plan, func(cmd *cobra.Command, body document, args []string) error {
		if err := setTarget(body, args); err != nil {
			return err
		}
		if cmd.Flags().Changed("to-revision") {
			body["toRevision"] = revision
		}
		return setPairs(body, "images", images, imageAdvice)
	})
	cmd.Use = "start [KIND/NAME]"
	cmd.Short = "Start a rollout"
	cmd.Example = "  tidegate rollout start deployment/web -n shop --image app=shop/web:v2 " +
		"--batches 1:pause,50%,100% --watch\n" +
		"  tidegate rollout start deployment/web -n shop --to-revision 3 --images-only --supersede\n" +
		"  tidegate rollout start -f rollout.yaml"
	cmd.Flags().StringArrayVar(&images, "image", nil,
		"`CONTAINER=IMAGE`, or for a placement also WORKLOAD/CONTAINER=IMAGE; repeatable")
	cmd.Flags().Int64Var(&revision, "to-revision", 0, "the `number` of one of the workload's revisions to move to")
	plan.addImagesOnlyFlag(cmd)
	return cmd
}

func (s *session) restartCommand() *cobra.Command {
	cmd := s.createCommand(&planFlags{of: ofRollouts}, func(_ *cobra.Command, body document, args []string) error {
		err := setTarget(body, args)
		body["restart"] = true
		return err
	})
	cmd.Use = "restart KIND/NAME"
	cmd.Short = "Start a rollout that replaces every pod of a workload, with the same images"
	cmd.Example = "  tidegate rollout restart deployment/web -n shop --supersede --batches 1,100% --watch"
	return cmd
}

// createCommand returns a command that creates a rollout or a group. SetChange adds what is to change to the request,
// given the command's arguments.
func (s *session) createCommand(
	plan *planFlags, setChange func(*cobra.Command, document, []string) error,
) *cobra.Command {
	var why reasonFlags
	watch := &watch{session: s}
	cmd := &cobra.Command{Args: argsBetween(0, 1)}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		body, err := plan.body(s, cmd)
		if err != nil {
			return err
		}
		if err := setChange(cmd, body, args); err != nil {
			return err
		}
		view, err := s.create(cmd, plan, why.addTo(cmd, body))
		if err != nil {
			return err
		}
		return watch.show(cmd, view)
	}
	plan.addFlags(cmd)
	why.addFlags(cmd)
	watch.addFlags(cmd)
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false,
		"show the result and the fields that would change, but store nothing")
	return cmd
}

func (s *session) create(cmd *cobra.Command, plan *planFlags, body document) (*release, error) {
	if s.namespace == "" {
		return nil, errNoNamespace
	}
	view, err := write[*release](cmd.Context(), s, plan.request(s.listPath(plan.of.collection), body))
	if err != nil {
		return nil, err
	}
	// A new rollout cannot have succeeded yet, so this one was made by an earlier run of the same request.
	if view.Phase == store.PhaseSucceeded {
		if err := s.checkNotReplaced(cmd, view); err != nil {
			return nil, err
		}
	}
	return view, nil
}
