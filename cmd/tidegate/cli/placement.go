package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

const placements = "placements"

func (s *session) placementCommand() *cobra.Command {
	bindings := s.named(
		placements,
		"bindings NAME",
		"Show how a placement stands in each cluster",
		0,
		func(cmd *cobra.Command, path string, _ []string) error {
			return printer(s, cmd, bindingTable)(list[*store.Binding](cmd.Context(), s, path+"/bindings", nil))
		},
	)
	cmd := &cobra.Command{Use: "placement", Aliases: []string{placements}, Short: "See and change placements"}
	cmd.AddCommand(
		append(
			basics(s, placements, "placement", placementTable),
			bindings,
			put(s, placements, "Placement", alone(placementTable)),
		)...)
	return cmd
}

func placementTable(w io.Writer, views []*store.Placement) {
	row(w, "NAMESPACE", "NAME", "REVISION", "UP TO DATE", "AVAILABLE", "MESSAGE")
	for _, p := range views {
		row(
			w,
			p.Namespace,
			p.Name,
			p.Revision,
			fraction(p.UpdatedClusters, p.Clusters),
			fraction(p.AvailableClusters, p.Clusters),
			p.Message,
		)
	}
}

func bindingTable(w io.Writer, views []*store.Binding) {
	row(w, "CLUSTER", "STATE", "REVISION", "REASON", "FAILED", "RETRIABLE", "MESSAGE", "KEPT")
	for _, b := range views {
		var kept []string
		for _, object := range b.Kept {
			kept = append(kept, object.Kind+"/"+object.Name)
		}
		row(w, b.Cluster, b.State, b.Revision, b.Reason, b.Failed, b.Retriable, b.Message, strings.Join(kept, ","))
	}
}
