package cli

import (
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

const rollouts = "rollouts"

func (s *session) rolloutCommand() *cobra.Command {
	var phase string
	all := &cobra.Command{
		Use:   "list",
		Short: "List rollouts",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printer(
				s,
				cmd,
				rolloutTable,
			)(
				list[*store.Rollout](cmd.Context(), s, s.listPath(rollouts), map[string]string{"phase": phase}),
			)
		},
	}
	all.Flags().StringVar(&phase, "phase", "", "only rollouts in this phase, such as Paused")
	cmd := &cobra.Command{Use: "rollout", Aliases: []string{"rollouts"}, Short: "Start, follow and steer rollouts"}
	cmd.AddCommand(
		s.startCommand(),
		all,
		s.resumeCommand(),
		s.resizeCommand(),
		s.undoCommand(),
		s.onRollout("status", "Show a rollout", func(cmd *cobra.Command, path string) (*store.Rollout, error) {
			return get[*store.Rollout](cmd.Context(), s, path)
		}),
		s.steer("pause", "Start no more replacements"),
		s.steer("abort", "Restore the previous template"),
		s.steer("retry", "Run a failed batch's deadline and checks afresh"),
		s.steer("promote", "Skip the remaining gates"),
		s.writing(
			s.named(
				rollouts,
				"delete NAME",
				"Delete a rollout; a live one is aborted first",
				0,
				func(cmd *cobra.Command, path string, _ []string) error {
					return printer(
						s,
						cmd,
						rolloutReport,
					)(
						write[*store.Rollout](cmd.Context(), s, request{method: http.MethodDelete, path: path}),
					)
				},
			),
		),
	)
	return cmd
}

// onRollout returns a command that shows, or watches, the rollout that run returns.
func (s *session) onRollout(
	verb, short string,
	run func(cmd *cobra.Command, path string) (*store.Rollout, error),
) *cobra.Command {
	watch := &watch{session: s}
	return watch.addFlags(
		s.named(rollouts, verb+" NAME", short, 0, func(cmd *cobra.Command, path string, _ []string) error {
			view, err := run(cmd, path)
			return watch.show(cmd, view, err)
		}),
	)
}

func (s *session) steer(action, short string) *cobra.Command {
	return s.writing(s.onRollout(action, short, func(cmd *cobra.Command, path string) (*store.Rollout, error) {
		return write[*store.Rollout](cmd.Context(), s, request{method: http.MethodPost, path: path + "/" + action})
	}))
}

func (s *session) resumeCommand() *cobra.Command {
	var batch int32
	cmd := s.writing(
		s.onRollout(
			"resume",
			"Lift a pause, or approve a batch",
			func(cmd *cobra.Command, path string) (*store.Rollout, error) {
				body := document{}
				if cmd.Flags().Changed("batch") {
					body["batch"] = batch
				}
				return write[*store.Rollout](
					cmd.Context(),
					s,
					request{method: http.MethodPost, path: path + "/resume", body: body},
				)
			},
		),
	)
	cmd.Flags().Int32Var(
		&batch,
		"batch",
		0,
		"approve only the batch of this `index`, so that a repeat cannot open the next gate",
	)
	return cmd
}

func (s *session) resizeCommand() *cobra.Command {
	var file, steps string
	cmd := s.writing(
		s.onRollout(
			"resize",
			"Change the batches that have not started; give the whole new list",
			func(cmd *cobra.Command, path string) (*store.Rollout, error) {
				body, err := s.resizeBody(cmd, path, file, steps)
				if err != nil {
					return nil, err
				}
				return write[*store.Rollout](
					cmd.Context(),
					s,
					request{method: http.MethodPut, path: path + "/batches", body: body},
				)
			},
		),
	)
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
	return document{"batches": batches}, keepChecks(batches, stored.Batches)
}
