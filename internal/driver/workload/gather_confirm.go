package workload

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Confirm implements driver.Confirmer. To take a workload that has one revision, or to hand one back, depends only on
// the workload, so there the precondition of the write is enough.
func (s *Snapshot) Confirm(ctx context.Context, kube client.Reader, action rollout.Action) (driver.Planner, error) {
	switch {
	case action.Traffic != nil && action.Verb != rollout.Claim:
		return s.confirmWithRoute(ctx, kube, action)
	case action.Verb == rollout.Claim && s.mayMistakeStable():
		return s.gatherAgain(ctx, kube)
	case action.Verb == rollout.Release && (s.rejects(action.Keep) || s.resumes(action.Keep)):
		return s, s.gatherRevisions(ctx, kube, s.Object)
	case action.Verb == rollout.Claim || action.Verb == rollout.Release || s.lacksGeneration():
		return s, nil
	}
	return s.mechanism.Confirm(ctx, kube, action)
}

// mayMistakeStable is false where the workload's own status has shown that it ran one revision, and the cache agrees.
func (s *Snapshot) mayMistakeStable() bool {
	if s.HoldInPlace() == nil {
		return s.stable.Mixed
	}
	wasAtRest := s.Hold != nil && s.Hold.Change != nil && s.Hold.Change.AtRest
	isWhole := s.stable.Pods > 0 && s.stable.Ready == s.stable.Pods
	return !wasAtRest || !isWhole || s.stable.Mixed || s.Traffic() != nil
}

// gatherAgain reads everything from kube-apiserver, because the pods decide which revision is the stable one.
func (s *Snapshot) gatherAgain(ctx context.Context, kube client.Reader) (*Snapshot, error) {
	live, err := Driver{s.objectType}.GatherSnapshot(ctx, read.Live(kube), s.Query)
	if err != nil {
		return nil, err
	}
	if live.Seen.Obstacle != nil || live.Seen.NoChange || !live.IsAboutToTake() {
		return nil, write.ErrStale
	}
	return live, nil
}

// GatherUnchanged gathers a held workload again, from kube-apiserver. It returns write.ErrStale unless that has the
// spec and the hold of the earlier snapshot.
func (d Driver) GatherUnchanged(ctx context.Context, kube client.Reader, earlier *Snapshot) (*Snapshot, error) {
	live, err := d.GatherSnapshot(ctx, read.Live(kube), earlier.Query)
	if err != nil {
		return nil, err
	}
	if live.Seen.Obstacle != nil || live.Object.GetGeneration() != earlier.Object.GetGeneration() {
		return nil, write.ErrStale
	}
	const hold = v1alpha1.AnnotationHold
	if live.Object.GetAnnotations()[hold] != earlier.Object.GetAnnotations()[hold] {
		return nil, write.ErrStale
	}
	return live, nil
}
