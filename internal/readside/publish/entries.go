package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// buildEntries makes all that the cache should hold for one object. That is nothing if the object is gone.
func (p *publisher) buildEntries(ctx context.Context, build *entry.Builder, key objectKey, add entry.Sink) error {
	object := entry.NewObject(key.collection)
	err := p.informers.Get(ctx, key.NamespacedName, object, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) && key.collection == store.SidecarSets {
		return p.recordSetState(ctx, key, "")
	}
	if apierrors.IsNotFound(err) && key.collection == store.Rollouts {
		p.members.forget(key.NamespacedName)
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	switch object := object.(type) {
	case *v1alpha1.Rollout:
		return p.buildRollout(ctx, build, object, add)
	case *v1alpha1.RolloutGroup:
		return p.buildGroup(ctx, object, build.Now, add)
	case *v1alpha1.SidecarSet:
		if err := build.SidecarSet(ctx, object, add); client.IgnoreNotFound(err) != nil {
			return err
		}
		hold := object.Annotations[v1alpha1.AnnotationHold]
		return p.recordSetState(ctx, key, fmt.Sprint(object.UID, object.Generation, object.Status.Revision, hold))
	case *v1alpha1.StandbyPool:
		return build.Pool(ctx, object, add)
	default:
		add(entry.Simple(object))
		return nil
	}
}

// buildRollout makes a rollout's own entry, and until the rollout has ended those of its target's pods.
func (p *publisher) buildRollout(ctx context.Context, build *entry.Builder, r *v1alpha1.Rollout, add entry.Sink) error {
	if r.Status.Phase.Ended() {
		p.addRollout(view.Rollout(r, nil, build.Now), add)
		return nil
	}
	snapshot, err := drivers.Load(ctx, build.Source, r, build.Now)
	if err != nil {
		return err
	}
	// No event tells when a pod has been ready for long enough to count.
	if at := snapshot.Observe().NextReadyAt; !at.IsZero() {
		key := objectKey{store.Rollouts, client.ObjectKeyFromObject(r)}
		time.AfterFunc(time.Until(at), func() { p.mark(key) })
	}
	if err := build.Pods(ctx, store.RolloutPods, r, snapshot.Pods(), add); err != nil {
		return err
	}
	p.addRollout(view.Rollout(r, snapshot, build.Now), add)
	return nil
}

func (p *publisher) addRollout(r *store.Rollout, add entry.Sink) {
	p.members.record(r)
	add(entry.Rollout(r))
}

// recordSetState marks every rollout and pool as dirty if a sidecar set's state has changed, because their pod lists
// say whether each pod's sidecars are up to date. State is empty for a set that is gone.
func (p *publisher) recordSetState(ctx context.Context, key objectKey, state string) error {
	if state == p.setStates[key] {
		return nil
	}
	if state == "" {
		delete(p.setStates, key)
	} else {
		p.setStates[key] = state
	}
	return errors.Join(p.markAll(ctx, store.Rollouts), p.markAll(ctx, store.Pools))
}
