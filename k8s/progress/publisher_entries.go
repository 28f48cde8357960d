package progress

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

func (p *publisher) markAll(ctx context.Context, collection store.Collection) error {
	_, list := kinds[collection]()
	if err := p.informers.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		p.markObject(item.(client.Object))
		return nil
	})
}

func (p *publisher) markObject(changed client.Object) {
	collection, _ := placeOf(changed)
	p.mark(object{collection, client.ObjectKeyFromObject(changed)})
}

// entries passes all that the cache should hold for one object to keep.
func (p *publisher) entries(ctx context.Context, build *builder, key object, keep func(store.Change)) error {
	switch key.collection {
	case store.SidecarSets:
		return p.sidecarSetEntries(ctx, build, key, keep)
	case store.Rollouts:
		return p.rolloutEntries(ctx, build, key, keep)
	default:
		plain, _ := kinds[key.collection]()
		if err := p.informers.Get(ctx, key.NamespacedName, plain, client.UnsafeDisableDeepCopy); err != nil {
			return client.IgnoreNotFound(err)
		}
		if pool, ok := plain.(*v1alpha1.StandbyPool); ok {
			return build.pool(ctx, pool, keep)
		}
		keep(plainEntry(plain))
		return nil
	}
}

func (p *publisher) rolloutEntries(
	ctx context.Context,
	build *builder,
	key object,
	keep func(store.Change),
) (err error) {
	var r v1alpha1.Rollout
	if err := p.informers.Get(ctx, key.NamespacedName, &r, client.UnsafeDisableDeepCopy); err != nil {
		return client.IgnoreNotFound(err)
	}
	var snapshot driver.Snapshot
	if !r.Status.Phase.Ended() {
		if snapshot, err = drivers.Load(ctx, build.source, &r, build.now); err != nil {
			return err
		}
		if at := snapshot.Observe().NextReadyAt; !at.IsZero() {
			time.AfterFunc(time.Until(at), func() { p.mark(key) })
		}
		if err := build.pods(ctx, store.RolloutPods, &r, snapshot.Pods(), keep); err != nil {
			return err
		}
	}
	view := View(&r, snapshot, build.now)
	keep(entry(store.Rollouts, keyOf(r.Namespace, r.Name), versionOf(&r), view, string(view.Phase)))
	return nil
}

func (p *publisher) sidecarSetEntries(
	ctx context.Context,
	build *builder,
	key object,
	keep func(store.Change),
) (err error) {
	var set v1alpha1.SidecarSet
	var state string
	if err = p.informers.Get(ctx, key.NamespacedName, &set, client.UnsafeDisableDeepCopy); err == nil {
		state = fmt.Sprint(set.UID, set.Generation, set.Status.Revision, set.Annotations[v1alpha1.AnnotationHold])
		err = build.sidecarSet(ctx, &set, keep)
	}
	if err = client.IgnoreNotFound(err); err != nil || state == p.setStates[key] {
		return err
	}
	if p.setStates[key] = state; state == "" {
		delete(p.setStates, key)
	}
	// The pod lists of rollouts and pools say whether each pod's sidecars are up to date.
	return errors.Join(p.markAll(ctx, store.Rollouts), p.markAll(ctx, store.Pools))
}
