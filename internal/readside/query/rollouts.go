package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/listcache"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/store"
)

// maxParallelNamespaces bounds the namespaces whose targets one list reads from Kubernetes at once.
const maxParallelNamespaces = 8

// Rollout returns one rollout.
func (r *Reader) Rollout(ctx context.Context, namespace, name string) (*store.Rollout, error) {
	cached := cachedView[store.Rollout](ctx, r, store.Rollouts, entry.Key(namespace, name))
	if cached != nil && !r.isBehind(cached) {
		return cached, nil
	}
	return showOne(ctx, r, client.ObjectKey{Namespace: namespace, Name: name}, &v1alpha1.Rollout{}, r.showNamespace)
}

// isBehind reports whether this replica has already shown the rollout further on than the cache has it.
func (r *Reader) isBehind(cached *store.Rollout) bool { return !r.progress.Admits(cached, r.scope) }

// Show returns the view of a rollout as Kubernetes has it now, and keeps later reads from showing less. Target may be
// nil. Now is from before the target was read.
func (r *Reader) Show(object *v1alpha1.Rollout, target view.Target, now time.Time) *store.Rollout {
	current := view.Rollout(object, target, now)
	r.Stored(object)
	if r.cache != nil {
		r.progress.Record(current, now)
	}
	return current
}

// Rollouts returns a page of rollouts, ordered by namespace and name. Phase is empty for every phase.
func (r *Reader) Rollouts(ctx context.Context, q Query, phase store.Phase) (store.Page[*store.Rollout], error) {
	return r.FindRollouts(ctx, q, entry.RolloutFilter{Phase: phase})
}

// FindRollouts returns a page of the rollouts that pass a filter, ordered by namespace and name.
func (r *Reader) FindRollouts(
	ctx context.Context, q Query, filter entry.RolloutFilter,
) (store.Page[*store.Rollout], error) {
	wanted, err := q.keyRange(store.Rollouts, "", filter.Tag())
	if err != nil {
		return store.Page[*store.Rollout]{}, err
	}
	page, ok := cachedPage[*store.Rollout](ctx, r, wanted)
	if ok && !slices.ContainsFunc(page.Items, r.isBehind) {
		return page, nil
	}
	tagsOf := func(object *v1alpha1.Rollout) []string {
		phase := rollout.Preview(object, nil, time.Now()).Phase
		target := store.Target{Kind: store.TargetKind(object.Spec.Target.Kind), Name: object.Spec.Target.Name}
		return entry.RolloutFilter{Phase: store.Phase(phase), Group: object.Spec.Group, Target: target}.Tags()
	}
	return pageThenShow(ctx, r, q, wanted, tagsOf, r.showAll)
}

// showAll reads the targets of rollouts that are sorted by namespace, and returns their views in the same order.
func (r *Reader) showAll(ctx context.Context, objects []*v1alpha1.Rollout) ([]*store.Rollout, error) {
	views := make([]*store.Rollout, len(objects))
	pods := listcache.NewPodLimit()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxParallelNamespaces)
	for first, ofNamespace := range byNamespace(objects) {
		group.Go(func() error {
			part, err := r.showNamespace(listcache.NewContext(ctx, pods), ofNamespace)
			copy(views[first:], part)
			return err
		})
	}
	err := group.Wait()
	return views, err
}

// showNamespace is showAll for rollouts of one namespace. The target of one that has ended is not read.
func (r *Reader) showNamespace(ctx context.Context, objects []*v1alpha1.Rollout) ([]*store.Rollout, error) {
	now := time.Now()
	hasEnded := func(object *v1alpha1.Rollout) bool { return object.Status.Phase.Ended() }
	snapshots, err := drivers.ScanAll(ctx, r.kube, slices.DeleteFunc(slices.Clone(objects), hasEnded), now)
	if err != nil {
		return nil, err
	}
	views := make([]*store.Rollout, len(objects))
	for i, object := range objects {
		var target view.Target
		if !hasEnded(object) {
			target = snapshots[0]
			snapshots = snapshots[1:]
		}
		views[i] = r.Show(object, target, now)
	}
	return views, nil
}

// Pods returns a page of the pods of a rollout's target, ordered by namespace and name.
func (r *Reader) Pods(ctx context.Context, namespace, name string, q Query) (store.Page[store.Pod], error) {
	wanted, err := q.keyRange(store.RolloutPods, entry.Key(namespace, name, ""), "")
	if err != nil {
		return store.Page[store.Pod]{}, err
	}
	// The cache has pods only until the rollout ends. If it has none, the rollout may have ended between the two reads.
	cached := cachedView[store.Rollout](ctx, r, store.Rollouts, entry.Key(namespace, name))
	if cached != nil && !cached.Phase.Ended() {
		if page, ok := cachedPage[store.Pod](ctx, r, wanted); ok && page.Total > 0 {
			return page, nil
		}
	}
	var object v1alpha1.Rollout
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &object); err != nil {
		return store.Page[store.Pod]{}, err
	}
	return livePage[store.Pod](wanted, func(add entry.Sink) error { return r.eachPod(ctx, &object, add) })
}

// eachPod reads the pods of a rollout's target from Kubernetes, and makes the entry of each.
func (r *Reader) eachPod(ctx context.Context, object *v1alpha1.Rollout, add entry.Sink) error {
	build := r.liveBuilder()
	var buildErr error
	_, scanErr := drivers.Scan(ctx, r.kube, object, build.Now, func(pod podstatus.View) {
		if buildErr == nil {
			buildErr = build.Pod(ctx, store.RolloutPods, object, pod, add)
		}
	})
	return cmp.Or(scanErr, buildErr)
}
