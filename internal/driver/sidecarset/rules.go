package sidecarset

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// Plan implements driver.Planner. It reads the batch from the rollout's status, so it must be called once the step's
// status is in the rollout.
func (s *snapshot) Plan(action rollout.Action) write.Write {
	var hold sidecar.Hold
	switch action.Verb {
	case rollout.Wait:
		return nil
	case rollout.Release:
		return release(s.set, s.fleet.Hold, action.Keep)
	case rollout.Claim:
		if !s.seen.Current {
			return nil
		}
		hold = sidecar.Hold{
			Rollout: s.Rollout.UID,
			Stable:  s.fleet.Stable.Hash,
			Images:  podstatus.Images(&s.Next.Spec),
			Frozen:  true,
		}
	case rollout.Revert:
		hold = s.hold()
		hold.Reverted = true
	case rollout.Advance, rollout.Hold, rollout.Withdraw:
		hold = s.holdFor(action)
	}
	hold.MaxUnavailable = s.Rollout.Spec.MaxUnavailable
	return driver.SetHold(s.set, s.Rollout, hold)
}

// holdFor returns the hold that lets the set's controller upgrade as many pods as the action allows.
func (s *snapshot) holdFor(action rollout.Action) sidecar.Hold {
	status := &s.Rollout.Status
	batch := status.Batches[status.CurrentBatch]
	hasStarted := batch.State != v1alpha1.BatchPending && action.Verb != rollout.Withdraw

	hold := s.hold()
	hold.Frozen = action.Verb != rollout.Advance
	hold.Whole = hasStarted && batch.Replicas == intstr.FromString("100%")
	hold.Replicas = action.Replicas
	hold.Size = s.seen.Size
	if hold.Whole {
		// With these numbers in the hold, each pod that comes or goes would cost a write.
		hold.Replicas = 0
		hold.Size = 0
	}
	return hold
}

// release lifts the hold. With keep, the same write moves the new images into the spec. Until then the spec has the
// stable ones, so a hold that gets lost can only mean going back.
func release(stored *v1alpha1.SidecarSet, hold *sidecar.Hold, keep bool) write.Write {
	edited := stored.DeepCopy()
	driver.Unmark(edited)
	if keep && hold != nil {
		next := sidecar.NewRevision(&stored.Spec.SidecarTemplate).WithImages(hold.Images)
		edited.Spec.SidecarTemplate = *next.Template
	}
	return write.Patch{Before: stored, After: edited, If: write.SameVersion}
}
