package cli

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

const sidecarSets = "sidecarsets"

func (s *session) sidecarsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sidecars", Aliases: []string{"sidecar"}, Short: "See and change sidecar sets"}
	cmd.AddCommand(
		listCommand(s, sidecarSets, "List sidecar sets", sidecarSetTable),
		statusCommand(s, sidecarSets, "Show a sidecar set", oneRow(sidecarSetTable)),
		deleteCommand(s, sidecarSets, "Delete a sidecar set", oneRow(sidecarSetTable)),
		applyCommand(s, sidecarSets, "SidecarSet", oneRow(sidecarSetTable)),
		s.sidecarPodsCommand(),
	)
	return cmd
}

func (s *session) sidecarPodsCommand() *cobra.Command {
	var state string
	var unhealthy bool
	run := func(cmd *cobra.Command, path string, _ []string) error {
		filters := map[string]string{"state": state}
		if unhealthy {
			filters["healthy"] = "false"
		}
		return printList(s, cmd, path+"/pods", filters, sidecarPodTable)
	}
	cmd := s.objectCommand(sidecarSets, "pods NAME", "Show each pod's sidecars as Updating or Normal", run)
	cmd.Flags().StringVar(&state, "state", "", "only pods that are Updating, or Normal")
	cmd.Flags().BoolVar(&unhealthy, "unhealthy", false, "only pods with a sidecar that is not ready")
	return cmd
}

func sidecarSetTable(w io.Writer, sets []*store.SidecarSet) {
	row(w, "NAMESPACE", "NAME", "UP TO DATE", "UPDATING", "NOT INJECTED", "UNHEALTHY", "MESSAGE")
	for _, set := range sets {
		row(w, cmp.Or(set.Scope, set.Namespace), set.Name, fraction(set.UpdatedPods, set.MatchedPods),
			set.UpdatingPods, set.NotInjectedPods, set.UnhealthyPods, set.Message)
	}
}

func sidecarPodTable(w io.Writer, pods []store.PodSidecar) {
	row(w, "NAMESPACE", "POD", "STATE", "UP TO DATE", "IMAGES", "HEALTH", "REASON")
	for _, pod := range pods {
		images := strings.Join(slices.Sorted(maps.Values(pod.Images)), ",")
		row(w, pod.Namespace, pod.Pod, pod.State, pod.UpToDate, images, cmp.Or(pod.Cause, "Healthy"), pod.Reason)
	}
}
