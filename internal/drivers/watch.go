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

// Index prepares a cache for read.Cached and for all the watches.
func Index(ctx context.Context, informers cache.Cache) error {
	for _, d := range all {
		if err := d.Index(ctx, informers); err != nil {
			return err
		}
	}
	return errors.Join(
		read.IndexOwners(ctx, informers),
		pools.Index(ctx, informers),
		read.Inform(ctx, informers,
			&v1alpha1.Rollout{}, &v1alpha1.RolloutGroup{}, &v1alpha1.RolloutPolicy{}, &corev1.Namespace{}),
	)
}

// namespacedTarget names a target in the cluster.
type namespacedTarget struct {
	namespace string
	v1alpha1.Target
}

func liveTargetOf(object client.Object) (_ namespacedTarget, isLive bool) {
	r := object.(*v1alpha1.Rollout)
	return namespacedTarget{r.Namespace, r.Spec.Target}, !r.Status.Phase.Ended()
}

// WatchRollouts reports a rollout whenever it changes, and until it has ended whenever its target does.
func WatchRollouts(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	live := watch.NewReferrers(liveTargetOf, changed)
	for _, d := range all {
		targetChanged := func(key types.NamespacedName, within time.Duration) {
			live.Report(namespacedTarget{key.Namespace, v1alpha1.Target{Kind: d.Kind(), Name: key.Name}}, within)
		}
		if err := d.Watch(ctx, informers, targetChanged); err != nil {
			return err
		}
	}
	return live.Follow(ctx, informers, &v1alpha1.Rollout{})
}
