package cli

import (
	"errors"
	"net/http"

	"github.com/spf13/cobra"
)

func (s *session) resizeCommand(of releaseKind) *cobra.Command {
	var file, steps string
	prepare := func(cmd *cobra.Command, path string) (request, error) {
		body, err := s.resizeBody(cmd, of, path, file, steps)
		return request{method: http.MethodPut, path: path + "/batches", body: body}, err
	}
	cmd := s.writeCommand(of, "resize", "Change the batches that have not started; give the whole new list", prepare)
	cmd.Flags().StringVar(&steps, "batches", "", of.batchesUsage)
	cmd.Flags().StringVarP(&file, "file", "f", "", "YAML or JSON `file` with the field batches; - is standard input")
	return cmd
}

func (s *session) resizeBody(cmd *cobra.Command, of releaseKind, path, file, steps string) (document, error) {
	if (file == "") == (steps == "") {
		return nil, errors.New("give either --batches or -f")
	}
	if file != "" {
		body, _, err := s.readFile(cmd, file, of.kind)
		if body["target"] != nil || body["members"] != nil {
			cmd.PrintErrln("Of a whole " + of.noun + ", only the batches are used.")
			body = document{"batches": body["batches"]}
		}
		return body, err
	}
	// A slip in the flag is reported without asking the server.
	if _, err := of.parseBatches(steps); err != nil {
		return nil, err
	}
	stored, err := get[*release](cmd.Context(), s, path)
	if err != nil {
		return nil, err
	}
	if stored.group != nil {
		batches, err := resizedGroupBatches(steps, stored.group.Batches)
		return document{"batches": batches}, err
	}
	batches, err := parseBatches(steps)
	if err != nil {
		return nil, err
	}
	if err := keepMatches(batches, stored.Batches); err != nil {
		return nil, err
	}
	return document{"batches": batches}, keepChecks(batches, stored.Batches)
}
