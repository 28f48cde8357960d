package drivers

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// NoteSuccessor keeps a rollout from taking a workload that another has taken in its place. That one's hold says so
// too, but it may have been lifted before the first had a look.
func NoteSuccessor(ctx context.Context, cache client.Reader, snapshot driver.Snapshot) error {
	s, isWorkload := snapshot.(*workload.Snapshot)
	if !isWorkload || s.Object == nil || s.Hold != nil || !s.IsAboutToTake() || s.Seen.SupersededBy != "" {
		return nil
	}
	others, err := listRollouts(ctx, cache, s.Rollout.Namespace)
	if err != nil {
		return err
	}
	for i := range others {
		if other := &others[i]; hasSuperseded(other, s.Rollout) {
			s.NoteSuperseded(other.Name)
		}
	}
	return nil
}

func hasSuperseded(other, r *v1alpha1.Rollout) bool {
	hasTakenTarget := other.Spec.Target == r.Spec.Target && other.Status.Claim != nil
	return hasTakenTarget && slices.Contains(workload.Predecessors(other), r.HoldID())
}
