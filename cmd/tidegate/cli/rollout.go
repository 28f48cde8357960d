package cli

import (
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

const rollouts = "rollouts"

func (s *session) rolloutCommand() *cobra.Command {
	read := func(cmd *cobra.Command, path string) (*store.Rollout, error) {
		return get[*store.Rollout](cmd.Context(), s, path)
	}
	cmd := &cobra.Command{Use: "rollout", Aliases: []string{"rollouts"}, Short: "Start, follow and steer rollouts"}
	cmd.AddCommand(
		s.startCommand(),
		s.restartCommand(),
		s.watchCommand(),
		s.revisionsCommand(),
		s.listRolloutsCommand(),
		s.resumeCommand(),
		s.resizeCommand(),
		s.undoCommand(),
		s.watchableCommand("status", "Show a rollout", read),
		s.actionCommand("pause", "Start no more replacements"),
		s.actionCommand("abort", "Restore the previous template"),
		s.actionCommand("retry", "Run a failed batch afresh, or try the template that an ended rollout left rejected"),
		s.actionCommand("promote", "Skip the remaining gates"),
		s.deleteRolloutCommand(),
	)
	return cmd
}

func (s *session) listRolloutsCommand() *cobra.Command {
	var phase string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List rollouts",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printList(s, cmd, s.listPath(rollouts), map[string]string{"phase": phase}, rolloutTable)
		},
	}
	cmd.Flags().StringVar(&phase, "phase", "", "only rollouts in this phase, such as Paused")
	return cmd
}

// watchableCommand returns a command that shows the rollout that run returns, or follows it with --watch.
func (s *session) watchableCommand(
	verb, short string, run func(cmd *cobra.Command, path string) (*store.Rollout, error),
) *cobra.Command {
	watch := &watch{session: s}
	cmd := s.objectCommand(rollouts, verb+" NAME", short, func(cmd *cobra.Command, path string, _ []string) error {
		view, err := run(cmd, path)
		if err != nil {
			return err
		}
		return watch.show(cmd, view)
	})
	watch.addFlags(cmd)
	return cmd
}

// writeCommand returns a watchable command that sends the request that prepare returns.
func (s *session) writeCommand(
	verb, short string, prepare func(cmd *cobra.Command, path string) (request, error),
) *cobra.Command {
	var why reasonFlags
	cmd := s.watchableCommand(verb, short, func(cmd *cobra.Command, path string) (*store.Rollout, error) {
		r, err := prepare(cmd, path)
		if err != nil {
			return nil, err
		}
		body, _ := r.body.(document)
		r.body = why.addTo(cmd, body)
		return write[*store.Rollout](cmd.Context(), s, r)
	})
	s.addWriteFlags(cmd)
	why.addFlags(cmd)
	return cmd
}

func (s *session) deleteRolloutCommand() *cobra.Command {
	var why reasonFlags
	run := func(cmd *cobra.Command, path string, _ []string) error {
		r := request{method: http.MethodDelete, path: path, body: why.addTo(cmd, nil)}
		return writeAndPrint(s, cmd, r, rolloutReport)
	}
	cmd := s.objectCommand(rollouts, "delete NAME", "Delete a rollout; a live one is aborted first", run)
	s.addWriteFlags(cmd)
	why.addFlags(cmd)
	return cmd
}

// actionCommand returns the command of an action that takes no arguments.
func (s *session) actionCommand(action, short string) *cobra.Command {
	return s.writeCommand(action, short, func(_ *cobra.Command, path string) (request, error) {
		return request{method: http.MethodPost, path: path + "/" + action}, nil
	})
}

func (s *session) resumeCommand() *cobra.Command {
	var batch int32
	prepare := func(cmd *cobra.Command, path string) (request, error) {
		body := document{}
		if cmd.Flags().Changed("batch") {
			body["batch"] = batch
		}
		return request{method: http.MethodPost, path: path + "/resume", body: body}, nil
	}
	cmd := s.writeCommand("resume", "Lift a pause, or approve a batch", prepare)
	cmd.Flags().Int32Var(&batch, "batch", 0,
		"approve only the batch of this `index`, so that a repeat cannot open the next gate")
	return cmd
}

func (s *session) undoCommand() *cobra.Command {
	var plan planFlags
	prepare := func(cmd *cobra.Command, path string) (request, error) {
		body, err := plan.body(s, cmd)
		return plan.request(path+"/undo", body), err
	}
	cmd := s.writeCommand("undo", "Start a rollout back to the template that a finished one replaced", prepare)
	plan.addFlags(cmd)
	plan.addImagesOnlyFlag(cmd)
	return cmd
}

func (s *session) resizeCommand() *cobra.Command {
	var file, steps string
	prepare := func(cmd *cobra.Command, path string) (request, error) {
		body, err := s.resizeBody(cmd, path, file, steps)
		return request{method: http.MethodPut, path: path + "/batches", body: body}, err
	}
	cmd := s.writeCommand("resize", "Change the batches that have not started; give the whole new list", prepare)
	cmd.Flags().StringVar(&steps, "batches", "", batchesUsage)
	cmd.Flags().StringVarP(&file, "file", "f", "", "YAML or JSON `file` with the field batches; - is standard input")
	return cmd
}

func (s *session) resizeBody(cmd *cobra.Command, path, file, steps string) (document, error) {
	if (file == "") == (steps == "") {
		return nil, errors.New("give either --batches or -f")
	}
	if file != "" {
		body, _, err := s.readFile(cmd, file, "Rollout")
		if body["target"] != nil {
			cmd.PrintErrln("Of a whole rollout, only the batches are used.")
			body = document{"batches": body["batches"]}
		}
		return body, err
	}
	batches, err := parseBatches(steps)
	if err != nil {
		return nil, err
	}
	stored, err := get[*store.Rollout](cmd.Context(), s, path)
	if err != nil {
		return nil, err
	}
	if err := keepChecks(batches, stored.Batches); err != nil {
		return nil, err
	}
	return document{"batches": batches}, nil
}
