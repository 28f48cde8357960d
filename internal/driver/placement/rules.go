package placement

import (
	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/write"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Plan implements driver.Planner. It reads the batch from the rollout's status, so it must be called once the step's
// status is in the rollout.
func (s *snapshot) Plan(action rollout.Action) write.Write {
	var hold plan.Hold
	switch action.Verb {
	case rollout.Wait:
		return nil
	case rollout.Release:
		return release(s.fleet, action.Keep)
	case rollout.Claim:
		if !s.seen.Current {
			return nil
		}
		hold = plan.Hold{Rollout: s.Rollout.UID, Stable: s.fleet.Stable.Hash, Images: s.Next.Annotations, Frozen: true}
	case rollout.Advance, rollout.Hold, rollout.Withdraw, rollout.Revert:
		status := &s.Rollout.Status
		hold = s.fleet.Hold.Steer(action, &status.Batches[status.CurrentBatch], s.seen.Size)
	}
	hold.MaxUnavailable = s.Rollout.Spec.MaxUnavailable
	hold.MaxSurge = s.Rollout.Spec.MaxSurge
	return driver.SetHold(s.fleet.Placement, s.Rollout, hold)
}

// release lifts the hold. With keep, the same write moves the new images into the spec. Until then the spec has the
// stable ones, so a hold that gets lost can only mean going back.
func release(fleet *plan.Fleet, keep bool) write.Write {
	edited := fleet.DeepCopy()
	driver.Unmark(edited)
	if keep && fleet.Hold != nil {
		edited.Spec.PlacementContent = *plan.WithImages(&fleet.Spec.PlacementContent, fleet.Hold.Images)
	}
	return write.Patch{Before: fleet.Placement, After: edited, If: write.SameVersion}
}
