package cli

import (
	"net/http"

	"github.com/spf13/cobra"
)

func (s *session) statusOfRelease(of releaseKind, short string) *cobra.Command {
	return s.watchableCommand(of, "status", short, func(cmd *cobra.Command, path string) (*release, error) {
		return get[*release](cmd.Context(), s, path)
	})
}

// watchableCommand returns a command that shows the rollout or the group that run returns, or follows it with --watch.
func (s *session) watchableCommand(
	of releaseKind, verb, short string, run func(cmd *cobra.Command, path string) (*release, error),
) *cobra.Command {
	watch := &watch{session: s}
	show := func(cmd *cobra.Command, path string, _ []string) error {
		view, err := run(cmd, path)
		if err != nil {
			return err
		}
		return watch.show(cmd, view)
	}
	cmd := s.objectCommand(of.collection, verb+" NAME", short, show)
	watch.addFlags(cmd)
	return cmd
}

// writeCommand returns a watchable command that sends the request that prepare returns.
func (s *session) writeCommand(
	of releaseKind, verb, short string, prepare func(cmd *cobra.Command, path string) (request, error),
) *cobra.Command {
	var why reasonFlags
	cmd := s.watchableCommand(of, verb, short, func(cmd *cobra.Command, path string) (*release, error) {
		r, err := prepare(cmd, path)
		if err != nil {
			return nil, err
		}
		body, _ := r.body.(document)
		r.body = why.addTo(cmd, body)
		return write[*release](cmd.Context(), s, r)
	})
	s.addWriteFlags(cmd)
	why.addFlags(cmd)
	return cmd
}

func (s *session) deleteReleaseCommand(of releaseKind) *cobra.Command {
	var why reasonFlags
	run := func(cmd *cobra.Command, path string, _ []string) error {
		r := request{method: http.MethodDelete, path: path, body: why.addTo(cmd, nil)}
		return writeAndPrint(s, cmd, r, releaseReport)
	}
	cmd := s.objectCommand(of.collection, "delete NAME", "Delete a "+of.noun+"; a live one is aborted first", run)
	s.addWriteFlags(cmd)
	why.addFlags(cmd)
	return cmd
}

// actionCommand returns the command of an action that takes no arguments.
func (s *session) actionCommand(of releaseKind, action, short string) *cobra.Command {
	return s.writeCommand(of, action, short, func(_ *cobra.Command, path string) (request, error) {
		return request{method: http.MethodPost, path: path + "/" + action}, nil
	})
}

func (s *session) resumeCommand(of releaseKind) *cobra.Command {
	var batch int32
	prepare := func(cmd *cobra.Command, path string) (request, error) {
		body := document{}
		if cmd.Flags().Changed("batch") {
			body["batch"] = batch
		}
		return request{method: http.MethodPost, path: path + "/resume", body: body}, nil
	}
	cmd := s.writeCommand(of, "resume", "Lift a pause, or approve a batch", prepare)
	cmd.Flags().Int32Var(&batch, "batch", 0,
		"approve only the batch of this `index`, so that a repeat cannot open the next gate")
	return cmd
}

func (s *session) undoCommand(of releaseKind, short string) *cobra.Command {
	plan := planFlags{of: of}
	prepare := func(cmd *cobra.Command, path string) (request, error) {
		body, err := plan.body(s, cmd)
		return plan.request(path+"/undo", body), err
	}
	cmd := s.writeCommand(of, "undo", short, prepare)
	plan.addFlags(cmd)
	plan.addImagesOnlyFlag(cmd)
	if of.collection == rollouts {
		plan.traffic.addNoneFlag(cmd)
	}
	return cmd
}
