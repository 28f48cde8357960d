package target

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// ErrNotHeld means that there is nothing to release.
var ErrNotHeld = errors.New("no rollout holds it")

// Release is a planned hand-back that needs no controller.
type Release struct {
	Rollout string
	// Images are those of the template that stays.
	Images map[string]string
	// Replaced of the Pods do not run that template, so they will be replaced. For a placement, both count clusters.
	Replaced, Pods int32
	Write          Write
}

// PlanRelease plans to hand a workload back with its previous template, or with keep the new one.
// The Rollout need not exist any more.
func PlanRelease(
	ctx context.Context,
	kube client.Reader,
	namespace string,
	target v1alpha1.Target,
	keep bool,
) (*Release, error) {
	if target.Kind == v1alpha1.KindSidecarSet {
		return planSidecarSetRelease(ctx, kube, client.ObjectKey{Namespace: namespace, Name: target.Name}, keep)
	}
	if target.Kind == v1alpha1.KindPlacement {
		return planPlacementRelease(ctx, kube, client.ObjectKey{Namespace: namespace, Name: target.Name}, keep)
	}
	r, err := holderOf(ctx, kube, namespace, target)
	if err != nil {
		return nil, err
	}
	kind, err := newWorkload(target.Kind)
	if err != nil {
		return nil, err
	}
	w := &heldWorkload{workload: kind, rollout: r, now: time.Now()}
	if err := w.load(ctx, Live(kube)); err != nil {
		return nil, err
	}
	if w.hold == nil {
		return nil, fmt.Errorf("its record of the previous template is lost, and so is rollout %s; "+
			"restore its spec by hand, with `kubectl replace --field-manager=%s`", r.Name, fieldManager)
	}
	release := &Release{Rollout: r.Name, Pods: w.seen.Updated + w.seen.Outdated, Write: w.release(keep)}
	stays := kind.parts().template
	switch {
	case w.hold.HandedBack:
	case keep && w.hold.Reverted:
		return nil, errors.New("its previous template is back in place, so there is no new one to keep")
	case w.hold.Reverted && r.Status.Claim == nil:
		// Without the Rollout, the template in place has passed for the new one.
		release.Replaced = w.seen.Outdated
	case !same(stays, w.next) && !same(stays, w.previous):
		release.Replaced = release.Pods
	case keep:
		release.Replaced = w.seen.Outdated
	default:
		stays, release.Replaced = w.previous, w.seen.Updated
	}
	release.Images = imagesOf(&stays.Spec)
	return release, nil
}

// holderOf returns the Rollout that holds the workload, or a stand-in for one that is gone.
func holderOf(
	ctx context.Context,
	kube client.Reader,
	namespace string,
	target v1alpha1.Target,
) (*v1alpha1.Rollout, error) {
	kind, err := newWorkload(target.Kind)
	if err != nil {
		return nil, err
	}
	live := kind.parts()
	if err := kube.Get(ctx, types.NamespacedName{Namespace: namespace, Name: target.Name}, live.object); err != nil {
		return nil, err
	}
	holder := &v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{Target: target}}
	holder.Namespace, holder.Name, holder.UID = namespace, live.meta.Annotations[v1alpha1.AnnotationHeldBy], types.UID(
		live.meta.Labels[v1alpha1.LabelHold],
	)
	if holder.UID == "" {
		return nil, ErrNotHeld
	}
	// Any failure is let pass: the CRD itself may have been removed.
	var all v1alpha1.RolloutList
	_ = kube.List(ctx, &all, client.InNamespace(namespace))
	for i := range all.Items {
		if r := &all.Items[i]; r.UID == holder.UID && r.Spec.Target == target {
			holder.Name, holder.Status.Claim = r.Name, r.Status.Claim
		}
	}
	return holder, nil
}
