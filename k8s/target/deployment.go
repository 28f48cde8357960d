package target

import (
	"context"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/deployment"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

const (
	// desiredReplicas is the size that the Deployment controller last scaled a ReplicaSet for.
	desiredReplicas = "deployment.kubernetes.io/desired-replicas"
	// noDeadline turns the Deployment's own progress deadline off. minReadySeconds must be below it.
	noDeadline   = math.MaxInt32
	blindSeconds = noDeadline - 1
	// leastHistory is the revisionHistoryLimit that keeps the previous ReplicaSet.
	leastHistory = 1
)

type deploymentTarget struct {
	object appsv1.Deployment
	state  deployment.State
	// arriving is the ReplicaSet of the template in place, and leaving the others that ask for pods.
	arriving *appsv1.ReplicaSet
	leaving  []*appsv1.ReplicaSet
	sides    map[types.UID]*deployment.Side
}

func (d *deploymentTarget) parts() parts {
	return parts{&d.object, &d.object.ObjectMeta, &d.object.Spec.Template, d.object.Spec.Selector}
}

func (d *deploymentTarget) clone() workload { return &deploymentTarget{object: *d.object.DeepCopy()} }

func (d *deploymentTarget) unfit() string {
	switch spec := &d.object.Spec; {
	case spec.Strategy.Type != appsv1.RollingUpdateDeploymentStrategyType:
		return "has the strategy Recreate, which cannot go in batches; change it to RollingUpdate"
	case spec.Paused:
		return "is paused; run `kubectl rollout resume` first"
	case len(d.leaving) > 0:
		return "is already running two revisions; let its own update finish, or run `kubectl rollout undo`"
	}
	return ""
}

func (d *deploymentTarget) take(h *hold) {
	_, unavailable := budgetsOf(h.Original.Strategy)
	d.set(deployment.Claimed(unavailable), h)
	// Without history, Kubernetes deletes the previous ReplicaSet of a Deployment that is scaled to 0,
	// at times just after filling it again. A paused Deployment makes no other, so it would have no pods.
	if h.Original.NoHistory {
		d.object.Spec.RevisionHistoryLimit = new(int32(leastHistory))
	}
}

func (d *deploymentTarget) set(to deployment.Steering, h *hold) {
	spec := &d.object.Spec
	spec.Paused, spec.MinReadySeconds, spec.ProgressDeadlineSeconds = to.Paused, h.Original.MinReadySeconds, new(
		int32(noDeadline),
	)
	if to.Blind {
		spec.MinReadySeconds = blindSeconds
	}
	spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
		MaxSurge:       &to.MaxSurge,
		MaxUnavailable: &to.MaxUnavailable,
	}
}

func (d *deploymentTarget) move(w *heldWorkload, action rollout.Action) Write {
	move := deployment.Next(&d.state, action)
	shrinking := d.shrinking()
	if move.Steer == nil && (move.ShrinkTo == nil || shrinking == nil) {
		if d.state.Reverted && d.state.Observed {
			return d.tidy(w.hold, &d.object.Spec.Template)
		}
		return nil
	}
	return func(ctx context.Context, kube client.Client) error {
		live, err := d.confirm(ctx, kube, move.Steer != nil)
		if err != nil {
			return err
		}
		if move.Steer != nil {
			edited := &deploymentTarget{object: *live.object.DeepCopy()}
			edited.set(*move.Steer, w.hold)
			return w.steer(live, edited, move.Steer.Reverted)(ctx, kube)
		}
		_, leaving := d.state.Sides()
		shrunk := shrinking.DeepCopy()
		*shrunk.Spec.Replicas = max(0, *shrunk.Spec.Replicas-(leaving.Want-*move.ShrinkTo))
		return patchSameSpec(shrinking, shrunk)(ctx, kube)
	}
}

// shrinking returns a ReplicaSet of the side that pods are moved from, or nil. If admission has
// rewritten the previous template, an old ReplicaSet is leaving even while that is in place.
func (d *deploymentTarget) shrinking() *appsv1.ReplicaSet {
	for _, set := range d.leaving {
		if isNew := d.sides[set.UID] == &d.state.New; isNew == d.state.Reverted {
			return set
		}
	}
	return nil
}

// tidy is needed because Kubernetes updates minReadySeconds only in the ReplicaSet whose template is
// in place. In another, serving pods would never count as available again.
func (d *deploymentTarget) tidy(h *hold, inPlace *corev1.PodTemplateSpec) Write {
	for _, set := range append([]*appsv1.ReplicaSet{d.arriving}, d.leaving...) {
		if set != nil && *set.Spec.Replicas > 0 && set.Spec.MinReadySeconds == blindSeconds && !runs(set, inPlace) {
			sighted := set.DeepCopy()
			sighted.Spec.MinReadySeconds = h.Original.MinReadySeconds
			return patch(set, sighted)
		}
	}
	return nil
}

// confirm returns the Deployment from kube-apiserver, or ErrStale if a spec is not the one that a
// move was worked out from. A write's own precondition covers only the object that it changes.
func (d *deploymentTarget) confirm(ctx context.Context, kube client.Client, setsToo bool) (*deploymentTarget, error) {
	for _, set := range append([]*appsv1.ReplicaSet{d.arriving}, d.leaving...) {
		if set == nil || !setsToo {
			continue
		}
		var live appsv1.ReplicaSet
		if err := kube.Get(ctx, client.ObjectKeyFromObject(set), &live); err != nil {
			return nil, asStale(err)
		} else if live.UID != set.UID || live.Generation != set.Generation {
			return nil, ErrStale
		}
	}
	live := &deploymentTarget{}
	if err := kube.Get(ctx, client.ObjectKeyFromObject(&d.object), &live.object); err != nil {
		return nil, asStale(err)
	}
	if live.object.Annotations[v1alpha1.AnnotationHold] != d.object.Annotations[v1alpha1.AnnotationHold] ||
		live.object.Labels[v1alpha1.LabelHold] != d.object.Labels[v1alpha1.LabelHold] ||
		(live.object.Generation != d.object.Generation && !same(&live.object.Spec, &d.object.Spec)) {
		return nil, ErrStale
	}
	return live, nil
}
