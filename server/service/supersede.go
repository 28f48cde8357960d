package service

import (
	"context"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// markSuperseded records on a new rollout which live ones it takes over from, and returns their names. The caller
// needs the right to steer each.
func (s *Service) markSuperseded(ctx context.Context, r *v1alpha1.Rollout) (names []string, _ error) {
	// The whole namespace is listed, because a rollout that kubectl made lacks the label of its target.
	var rollouts v1alpha1.RolloutList
	if err := s.kube.List(ctx, &rollouts, client.InNamespace(r.Namespace)); err != nil {
		return nil, err
	}
	var ids []string
	for i := range rollouts.Items {
		live := &rollouts.Items[i]
		if live.Spec.Target != r.Spec.Target || live.Status.Phase.Ended() {
			continue
		}
		change, err := s.changeOf(ctx, live)
		if err != nil {
			return nil, err
		}
		if err := authorizeChange(ctx, r.Namespace, change); err != nil {
			return nil, refuse(Forbidden, "supersede: you may not take over from rollout %s: %v", live.Name, err)
		}
		ids = append(ids, string(live.HoldID()))
		names = append(names, live.Name)
	}
	if err := s.admitBesideGroup(ctx, r, len(ids) > 0); err != nil {
		return nil, err
	}
	if len(ids) > 0 {
		r.Annotations[v1alpha1.AnnotationSupersedes] = strings.Join(ids, ",")
	}
	return names, nil
}

// admitBesideGroup judges a rollout that supersedes, if a live group lists its target. To take over from a member
// fails the group, so the caller needs the right to abort that.
func (s *Service) admitBesideGroup(ctx context.Context, r *v1alpha1.Rollout, takesOver bool) error {
	groups, err := s.liveGroups(ctx, r.Namespace)
	g := groups[r.Spec.Target]
	switch {
	case g == nil || err != nil:
		return err
	case !takesOver && g.Status.StartedAt == nil:
		return errInGroup(r.Spec.Target, g) // The member has no Rollout to take over from yet.
	case !takesOver:
		return nil
	}
	return s.authorizeGroupStop(ctx, g)
}
