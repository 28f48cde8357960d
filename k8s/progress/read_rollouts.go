package progress

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/store"
)

// liveReads bounds the namespaces that one uncached list reads at once.
const liveReads = 8

// Rollout returns one rollout.
func (r *Reader) Rollout(ctx context.Context, namespace, name string) (*store.Rollout, error) {
	if view := cachedView[store.Rollout](
		ctx,
		r,
		store.Rollouts,
		keyOf(namespace, name),
	); view != nil &&
		!r.isBehind(view) {
		return view, nil
	}
	var object v1alpha1.Rollout
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &object); err != nil {
		return nil, err
	}
	views, err := r.liveRollouts(ctx, []*v1alpha1.Rollout{&object})
	if err != nil {
		return nil, err
	}
	return views[0], nil
}

// liveRollouts is for rollouts of one namespace.
func (r *Reader) liveRollouts(ctx context.Context, objects []*v1alpha1.Rollout) (views []*store.Rollout, err error) {
	now, ended := time.Now(), func(object *v1alpha1.Rollout) bool { return object.Status.Phase.Ended() }
	snapshots, err := drivers.ScanAll(ctx, r.kube, slices.DeleteFunc(slices.Clone(objects), ended), now)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		var snapshot driver.Snapshot
		if !ended(object) {
			snapshot, snapshots = snapshots[0], snapshots[1:]
		}
		views = append(views, r.Show(object, snapshot, now))
	}
	return views, nil
}

// Show returns the view of a rollout as Kubernetes has it now, and keeps later reads from showing less.
// Now is from before the snapshot was read.
func (r *Reader) Show(object *v1alpha1.Rollout, snapshot driver.Snapshot, now time.Time) *store.Rollout {
	view := View(object, snapshot, now)
	if r.Stored(object); r.cache != nil {
		r.shown.note(view, now)
	}
	return view
}

// Rollouts returns a page of rollouts, ordered by namespace and name. Phase is empty for every phase.
func (r *Reader) Rollouts(
	ctx context.Context,
	q Query,
	phase store.Phase,
) (page store.Page[*store.Rollout], err error) {
	wanted, err := q.within(store.Rollouts, "", string(phase))
	if err != nil {
		return page, err
	}
	if page, ok := cachedPage[*store.Rollout](ctx, r, wanted); ok && !slices.ContainsFunc(page.Items, r.isBehind) {
		return page, nil
	}
	// The page is picked first, so that only its own targets are read.
	picked := picker{Range: wanted}
	objects := map[string]*v1alpha1.Rollout{}
	for _, namespace := range q.NamespacesToList() {
		var list v1alpha1.RolloutList
		if err := r.kube.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return page, err
		}
		for i := range list.Items {
			object, key := &list.Items[i], keyOf(list.Items[i].Namespace, list.Items[i].Name)
			objects[key] = object
			picked.add(entry(store.Rollouts, key, 0, nil, string(rollout.Preview(object, nil, time.Now()).Phase)))
		}
	}
	found := picked.result()
	if page, err = pageOf[*store.Rollout](found, wanted); err != nil {
		return page, err
	}
	group, ctx := errgroup.WithContext(ctx)
	pods := newPodRoom()
	group.SetLimit(liveReads)
	for next := 0; next < len(page.Items); {
		first, neighbours := next, []*v1alpha1.Rollout{objects[found.Entries[next].Key]}
		for next++; next < len(page.Items) && objects[found.Entries[next].Key].Namespace == neighbours[0].Namespace; next++ {
			neighbours = append(neighbours, objects[found.Entries[next].Key])
		}
		group.Go(func() error {
			views, err := r.liveRollouts(withBatch(ctx, pods), neighbours)
			copy(page.Items[first:], views)
			return err
		})
	}
	err = group.Wait()
	return page, err
}

// Pods returns a page of the pods of a rollout's target, ordered by namespace and name. Only a live rollout's are cached.
func (r *Reader) Pods(ctx context.Context, namespace, name string, q Query) (page store.Page[store.Pod], err error) {
	wanted, err := q.within(store.RolloutPods, keyOf(namespace, name, ""), "")
	if err != nil {
		return page, err
	}
	if view := cachedView[store.Rollout](
		ctx,
		r,
		store.Rollouts,
		keyOf(namespace, name),
	); view != nil &&
		!view.Phase.Ended() {
		if page, ok := cachedPage[store.Pod](ctx, r, wanted); ok && page.Total > 0 {
			return page, nil
		}
	}
	var object v1alpha1.Rollout
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &object); err != nil {
		return page, err
	}
	return pick[store.Pod](wanted, func(keep func(store.Change)) (failed error) {
		live := r.live()
		_, err := drivers.Scan(ctx, r.kube, &object, live.now, func(pod podstatus.View) {
			if failed == nil {
				failed = live.pod(ctx, store.RolloutPods, &object, pod, keep)
			}
		})
		return cmp.Or(err, failed)
	})
}
