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
	var state string
	var unhealthy bool
	pods := s.named(
		sidecarSets,
		"pods NAME",
		"Show each pod's sidecars as Updating or Normal",
		0,
		func(cmd *cobra.Command, path string, _ []string) error {
			filter := map[string]string{"state": state}
			if unhealthy {
				filter["healthy"] = "false"
			}
			return printer(s, cmd, sidecarPodTable)(list[store.PodSidecar](cmd.Context(), s, path+"/pods", filter))
		},
	)
	pods.Flags().StringVar(&state, "state", "", "only pods that are Updating, or Normal")
	pods.Flags().BoolVar(&unhealthy, "unhealthy", false, "only pods with a sidecar that is not ready")
	cmd := &cobra.Command{Use: "sidecars", Aliases: []string{"sidecar"}, Short: "See and change sidecar sets"}
	cmd.AddCommand(
		append(
			basics(s, sidecarSets, "sidecar set", sidecarSetTable),
			pods,
			put(s, sidecarSets, "SidecarSet", alone(sidecarSetTable)),
		)...)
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
