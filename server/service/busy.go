package service

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// checkNotHeld refuses a change to an object that has a live rollout. The object need not be stored yet.
func (s *Service) checkNotHeld(ctx context.Context, object client.Object, of v1alpha1.TargetKind) error {
	target := v1alpha1.Target{Kind: of, Name: object.GetName()}
	if object.GetLabels()[v1alpha1.LabelHold] != "" {
		holder := object.GetAnnotations()[v1alpha1.AnnotationHeldBy]
		return refuse(Conflict, "%s is held by rollout %s; wait for it or abort it", target, holder)
	}
	if object.GetUID() == "" {
		return nil
	}
	return s.checkNoLiveRollout(ctx, object.GetNamespace(), target)
}

// checkNoLiveRollout also finds a rollout that was stored a moment ago, and does not hold its target yet.
func (s *Service) checkNoLiveRollout(ctx context.Context, namespace string, target v1alpha1.Target) error {
	live, err := s.liveRollout(ctx, namespace, target)
	if live == nil || err != nil {
		return err
	}
	return refuse(Conflict, "%s has the live rollout %s; %s", target, live.Name, adviceWhenBusy(target))
}

// liveRollout returns a live rollout that has the target's label, or nil.
func (s *Service) liveRollout(
	ctx context.Context,
	namespace string,
	target v1alpha1.Target,
) (*v1alpha1.Rollout, error) {
	var rollouts v1alpha1.RolloutList
	ofTarget := client.MatchingLabels{v1alpha1.LabelTarget: target.Digest()}
	if err := s.kube.List(ctx, &rollouts, client.InNamespace(namespace), ofTarget); err != nil {
		return nil, err
	}
	for i := range rollouts.Items {
		if r := &rollouts.Items[i]; !r.Status.Phase.Ended() {
			return r, nil
		}
	}
	return nil, nil
}

func adviceWhenBusy(target v1alpha1.Target) string {
	if k, _ := kind.Of(target.Kind); k.Workload {
		return "wait for it or abort it, or set supersede to take over from it"
	}
	return "wait for it or abort it"
}
