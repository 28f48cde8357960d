package service

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	waitOrAbort        = "wait for it or abort it"
	watchCachePatience = time.Second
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

// checkNoLiveRollout also finds a rollout or a group that was stored a moment ago, and does not hold the target yet.
func (s *Service) checkNoLiveRollout(ctx context.Context, namespace string, target v1alpha1.Target) error {
	groups, err := s.liveGroups(ctx, namespace)
	if err != nil {
		return err
	}
	return s.checkFree(ctx, namespace, target, groups, adviceWhenBusy(target))
}

// checkFree is checkNoLiveRollout for a caller who has the namespace's live groups.
func (s *Service) checkFree(
	ctx context.Context, namespace string, target v1alpha1.Target, groups groupsByTarget, advice string,
) error {
	if g := groups[target]; g != nil {
		return errInGroup(target, g)
	}
	live, err := s.rolloutInTheWay(ctx, namespace, target)
	if live == nil || err != nil {
		return err
	}
	return refuse(Conflict, "%s has the live rollout %s; %s", target, live.Name, advice)
}

func errInGroup(target v1alpha1.Target, g *v1alpha1.RolloutGroup) error {
	return refuse(Conflict, "%s is a member of the live rollout group %s; %s", target, g.Name, waitOrAbort)
}

// groupsByTarget has the live group that lists each target.
type groupsByTarget map[v1alpha1.Target]*v1alpha1.RolloutGroup

func (s *Service) liveGroups(ctx context.Context, namespace string) (groupsByTarget, error) {
	var list v1alpha1.RolloutGroupList
	if err := s.kube.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	groups := groupsByTarget{}
	for i := range list.Items {
		g := &list.Items[i]
		if g.Status.Phase.Ended() {
			continue
		}
		for j := range g.Spec.Members {
			groups[g.Spec.Members[j].Target] = g
		}
	}
	return groups, nil
}

// liveRollout returns a live rollout that has the target's label, or nil.
func (s *Service) liveRollout(
	ctx context.Context, namespace string, target v1alpha1.Target, options ...client.ListOption,
) (*v1alpha1.Rollout, error) {
	var rollouts v1alpha1.RolloutList
	ofTarget := client.MatchingLabels{v1alpha1.LabelTarget: target.Digest()}
	if err := s.kube.List(ctx, &rollouts, append(options, client.InNamespace(namespace), ofTarget)...); err != nil {
		return nil, err
	}
	for i := range rollouts.Items {
		if r := &rollouts.Items[i]; !r.Status.Phase.Ended() {
			return r, nil
		}
	}
	return nil, nil
}

// rolloutInTheWay is liveRollout for a target that is most likely free.
//
// It first looks in kube-apiserver's watch cache, since a consistent list may decode every rollout of the namespace. A
// new rollout is in there before it is acknowledged: see awaitListed. If another replica of kube-apiserver lacks it all
// the same, the two rollouts race for the target, and one loses having touched nothing.
func (s *Service) rolloutInTheWay(
	ctx context.Context, namespace string, target v1alpha1.Target,
) (*v1alpha1.Rollout, error) {
	fromWatchCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	cached, err := s.liveRollout(ctx, namespace, target, fromWatchCache)
	if cached == nil {
		return nil, err
	}
	return s.liveRollout(ctx, namespace, target) // That one may have ended.
}

// awaitListed returns once kube-apiserver's watch cache has a rollout that has just been stored.
func (s *Service) awaitListed(ctx context.Context, r *v1alpha1.Rollout) {
	ctx, cancel := context.WithTimeout(ctx, watchCachePatience)
	defer cancel()
	var metadata metav1.PartialObjectMetadata
	metadata.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
	notOlder := &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: r.ResourceVersion}}
	_ = s.kube.Get(ctx, client.ObjectKeyFromObject(r), &metadata, notOlder) // The rollout is stored whatever this says.
}

func adviceWhenBusy(target v1alpha1.Target) string {
	if k, _ := kind.Of(target.Kind); k.Workload {
		return waitOrAbort + ", or set supersede to take over from it"
	}
	return waitOrAbort
}
