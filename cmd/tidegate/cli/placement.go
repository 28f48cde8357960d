package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

const placements = "placements"

func (s *session) placementCommand() *cobra.Command {
	listBindings := func(cmd *cobra.Command, path string, _ []string) error {
		return printList(s, cmd, path+"/bindings", nil, bindingTable)
	}
	cmd := &cobra.Command{Use: "placement", Aliases: []string{placements}, Short: "See and change placements"}
	cmd.AddCommand(
		listCommand(s, placements, "List placements", placementTable),
		statusCommand(s, placements, "Show a placement", oneRow(placementTable)),
		deleteCommand(s, placements, "Delete a placement", oneRow(placementTable)),
		applyCommand(s, placements, "Placement", oneRow(placementTable)),
		s.objectCommand(placements, "bindings NAME", "Show how a placement stands in each cluster", listBindings),
	)
	return cmd
}

func placementTable(w io.Writer, views []*store.Placement) {
	row(w, "NAMESPACE", "NAME", "REVISION", "UP TO DATE", "AVAILABLE", "MESSAGE")
	for _, p := range views {
		row(w, p.Namespace, p.Name, p.Revision, fraction(p.UpdatedClusters, p.Clusters),
			fraction(p.AvailableClusters, p.Clusters), p.Message)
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
