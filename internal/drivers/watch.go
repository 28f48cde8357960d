package drivers

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// liveTargetIndex has the target of a rollout that has not ended.
const liveTargetIndex = "liveTarget"

// Index prepares a cache for read.Cached and for all the watches.
func Index(ctx context.Context, informers cache.Cache) error {
	for _, d := range all {
		if err := d.Index(ctx, informers); err != nil {
			return err
		}
	}
	byLiveTarget := func(object client.Object) []string {
		if r := object.(*v1alpha1.Rollout); !r.Status.Phase.Ended() {
			return []string{r.Spec.Target.String()}
		}
		return nil
	}
	return errors.Join(
		read.IndexOwners(ctx, informers),
		pools.Index(ctx, informers),
		read.Inform(ctx, informers, &v1alpha1.RolloutGroup{}, &v1alpha1.RolloutPolicy{}, &corev1.Namespace{}),
		informers.IndexField(ctx, &v1alpha1.Rollout{}, liveTargetIndex, byLiveTarget),
	)
}

// WatchRollouts reports a rollout whenever it changes, and until it has ended whenever its target does.
func WatchRollouts(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	for _, d := range all {
		targetChanged := func(key types.NamespacedName, within time.Duration) {
			target := v1alpha1.Target{Kind: d.Kind(), Name: key.Name}
			var live v1alpha1.RolloutList
			// A cached list fails only while the cache stops.
			_ = informers.List(ctx, &live, client.InNamespace(key.Namespace),
				client.MatchingFields{liveTargetIndex: target.String()}, client.UnsafeDisableDeepCopy)
			for i := range live.Items {
				changed(client.ObjectKeyFromObject(&live.Items[i]), within)
			}
		}
		if err := d.Watch(ctx, informers, targetChanged); err != nil {
			return err
		}
	}
	rolloutChanged := func(r client.Object) { changed(client.ObjectKeyFromObject(r), 0) }
	return watch.OnChange(ctx, informers, rolloutChanged, &v1alpha1.Rollout{})
}
