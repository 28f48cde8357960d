package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/store"
)

func (s *session) revisionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revisions KIND/NAME",
		Short: "List a workload's revisions, whose numbers start --to-revision takes",
		Args:  argsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			target, err := parseTarget(args[0])
			if err != nil {
				return err
			}
			if k, _ := kind.Of(target.Kind); !k.Workload {
				return fmt.Errorf("only a %s has revisions to list", kind.Either(kind.IsWorkload))
			}
			path, err := s.path("workloads", target.Name)
			if err != nil {
				return err
			}
			return printList(s, cmd, path+"/revisions", map[string]string{"kind": string(target.Kind)}, revisionTable)
		},
	}
}

func revisionTable(w io.Writer, revisions []store.Revision) {
	row(w, "REVISION", "STATE", "READY", "IMAGES", "ROLLOUT", "AGE")
	for _, r := range revisions {
		var state string
		switch {
		case r.Stable:
			state = "stable"
		case r.Rejected:
			state = "rejected"
		}
		images := strings.Join(slices.Sorted(maps.Values(r.Images)), ",")
		row(w, r.Revision, state, fraction(r.ReadyReplicas, r.Replicas), images, r.Rollout,
			duration.HumanDuration(time.Since(r.CreatedAt)))
	}
}
