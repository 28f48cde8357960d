package workload

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// GatherRelease implements driver.Driver.
func (d Driver) GatherRelease(
	ctx context.Context, kube client.Reader, key client.ObjectKey, keep bool,
) (*driver.Release, error) {
	holder, err := d.gatherHolder(ctx, kube, key.Namespace, v1alpha1.Target{Kind: d.Kind(), Name: key.Name})
	if err != nil {
		return nil, err
	}
	s, err := d.GatherSnapshot(ctx, read.Live(kube), driver.Query{Rollout: holder, Now: time.Now()})
	if err != nil {
		return nil, err
	}
	return s.describeRelease(keep)
}

// gatherHolder returns a stand-in for the Rollout that holds a workload, with its claim if it still exists.
func (d Driver) gatherHolder(
	ctx context.Context, kube client.Reader, namespace string, target v1alpha1.Target,
) (*v1alpha1.Rollout, error) {
	object := d.Type.New()
	if err := kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: target.Name}, object); err != nil {
		return nil, err
	}
	holder := standIn(target.Kind, object)
	if holder.UID == "" {
		return nil, driver.ErrNotHeld
	}
	if hold := HoldOf(object); hold != nil && hold.Rejected {
		return holder, nil // Its rollout has ended, and may have had another template.
	}
	var stored v1alpha1.RolloutList
	_ = kube.List(ctx, &stored, client.InNamespace(namespace)) // The CRD itself may have been removed.
	for i := range stored.Items {
		if r := &stored.Items[i]; r.HoldID() == holder.UID && r.Spec.Target == target {
			holder.Name = r.Name
			holder.Status.Claim = r.Status.Claim
			holder.Status.Rollback = r.Status.Rollback
		}
	}
	return holder, nil
}

// standIn returns a Rollout that has only what a held workload's marks say of the real one.
func standIn(kind v1alpha1.TargetKind, workload client.Object) *v1alpha1.Rollout {
	r := &v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{Target: v1alpha1.Target{Kind: kind, Name: workload.GetName()}}}
	r.Namespace = workload.GetNamespace()
	r.Name = driver.HolderOf(workload)
	r.UID = types.UID(workload.GetLabels()[v1alpha1.LabelHold])
	return r
}

func (s *Snapshot) describeRelease(keep bool) (*driver.Release, error) {
	if s.Hold == nil {
		return nil, fmt.Errorf("its record of the previous template is lost, and so is rollout %s; "+
			"restore its spec by hand, with `kubectl replace --field-manager=%s`", s.Rollout.Name, write.FieldManager)
	}
	s.freesAll = true
	release := &driver.Release{Rollout: s.Rollout.Name, Size: s.Seen.Updated + s.Seen.Outdated, Planner: s, Keep: keep}
	if names := s.Hold.Traffic; names != nil {
		release.Traffic = &driver.ReleasedTraffic{
			Traffic:        *names,
			StableRevision: s.Hold.PreviousRevision,
			Size:           s.Seen.Size,
		}
	}
	stays := s.Object.Template()
	switch {
	case s.Hold.HandedBack:
		// Only the hold is left to lift.
	case keep && s.onlyWaitsOnPrevious():
		stays = s.Next
		release.Outdated = s.Seen.Outdated
	case keep && (s.Hold.Reverted || s.Hold.Withdrawn):
		return nil, errors.New("its previous template is back in place, so there is no new one to keep")
	case s.Hold.Reverted && driver.Equal(stays, s.Next):
		// Without the Rollout, the snapshot has taken the template in place for the new one.
		release.Outdated = s.Seen.Outdated
	case !driver.Equal(stays, s.Next) && !driver.Equal(stays, s.Previous):
		// Someone else's template stays.
		release.Outdated = release.Size
	case keep:
		release.Outdated = s.Seen.Outdated
	default:
		stays = s.Previous
		release.Outdated = s.Seen.Updated + s.Seen.Strays
	}
	release.Images = podstatus.Images(&stays.Spec)
	var kept int32
	if partitioned, is := s.mechanism.(Partitioned); is && release.Outdated > 0 {
		kept = partitioned.KeptByPartition(stays, release.Outdated)
	}
	release.Outdated -= kept
	release.Consequence = fmt.Sprintf("Kubernetes replaces %d of its %d pods by the workload's own strategy.",
		release.Outdated, release.Size)
	if kept > 0 {
		release.Consequence += fmt.Sprintf("\nIts own partition keeps %d on another template.", kept)
	}
	return release, nil
}

// onlyWaitsOnPrevious reports whether the previous template is in place although the new one is still wanted.
func (s *Snapshot) onlyWaitsOnPrevious() bool {
	_, isReverter := s.mechanism.(Reverter)
	goesBack := s.Hold.Withdrawn || s.Rollout.Status.Rollback != nil
	return isReverter && s.Hold.Reverted && !goesBack && s.hasOurTemplate() && !driver.Equal(s.Next, s.Previous)
}
