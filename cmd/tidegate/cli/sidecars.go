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

const (
	sidecarSets       = "sidecarsets"
	platformWideUsage = "take the platform-wide set of that name, even if the namespace has its own"
)

func (s *session) sidecarsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sidecars", Aliases: []string{"sidecar"}, Short: "See and change sidecar sets"}
	cmd.AddCommand(
		listCommand(s, sidecarSets, "List sidecar sets", sidecarSetTable),
		s.sidecarStatusCommand(),
		deleteCommand(s, sidecarSets, "Delete a sidecar set", oneRow(sidecarSetTable)),
		applyCommand(s, sidecarSets, "SidecarSet", oneRow(sidecarSetTable)),
		s.sidecarPodsCommand(),
	)
	return cmd
}

func (s *session) sidecarStatusCommand() *cobra.Command {
	var platformWide bool
	run := func(cmd *cobra.Command, path string, _ []string) error {
		if platformWide {
			path += "?platformWide=true"
		}
		return getAndPrint(s, cmd, path, oneRow(sidecarSetTable))
	}
	cmd := s.objectCommand(sidecarSets, "status NAME", "Show a sidecar set", run)
	cmd.Flags().BoolVar(&platformWide, "platform-wide", false, platformWideUsage)
	return cmd
}

func (s *session) sidecarPodsCommand() *cobra.Command {
	var state, reason string
	var unhealthy, platformWide bool
	run := func(cmd *cobra.Command, path string, _ []string) error {
		filters := map[string]string{"state": state, "reason": reason}
		if unhealthy {
			filters["healthy"] = "false"
		}
		if platformWide {
			filters["platformWide"] = "true"
		}
		return printList(s, cmd, path+"/pods", filters, sidecarPodTable)
	}
	cmd := s.objectCommand(sidecarSets, "pods NAME", "Show each pod's sidecars as Updating or Normal", run)
	cmd.Flags().StringVar(&state, "state", "", "only pods that are Updating, or Normal")
	cmd.Flags().BoolVar(&unhealthy, "unhealthy", false, "only pods with a sidecar that is not ready")
	// A flag --reason would be set by a TIDEGATE_REASON that is meant for the history.
	cmd.Flags().StringVar(&reason, "pod-reason", "", "only pods with this `reason`, such as NeedsRecreate")
	cmd.Flags().BoolVar(&platformWide, "platform-wide", false, platformWideUsage)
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
