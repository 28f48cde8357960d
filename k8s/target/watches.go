package target

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/deployment/site"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/internal/sidecars"
)

// Changed is told that an object needs another look, and how long that can wait.
type Changed func(key types.NamespacedName, within time.Duration)

// Index prepares a cache for Cached and the watches.
func Index(ctx context.Context, c cache.Cache) error { return drivers.Index(ctx, c) }

// Trim drops what nothing reads from an object that enters the cache.
func Trim(item any) (any, error) { return read.Trim(item) }

// OnChange calls notify with each object of the kinds that is added, changed or deleted.
func OnChange(ctx context.Context, c cache.Cache, notify func(client.Object), kinds ...client.Object) error {
	return watch.OnChange(ctx, c, notify, kinds...)
}

// Watch reports a rollout whenever it changes, or its target does while it is live.
func Watch(ctx context.Context, c cache.Cache, changed Changed) error {
	return drivers.WatchRollouts(ctx, c, watch.Changed(changed))
}

// WatchSidecarSets reports a set whenever it changes, or something that it may reach.
func WatchSidecarSets(ctx context.Context, c cache.Cache, changed Changed) error {
	return sidecars.Watch(ctx, c, watch.Changed(changed))
}

// WatchPlacements reports a placement whenever it changes, or one of its bindings, or any cluster.
func WatchPlacements(ctx context.Context, c cache.Cache, changed Changed) error {
	return placements.Watch(ctx, c, watch.Changed(changed))
}

// WatchSites reports a Deployment's name whenever something changes that LoadSite reads for it.
func WatchSites(ctx context.Context, c cache.Cache, changed Changed) error {
	return site.Watch(ctx, c, watch.Changed(changed))
}

// WatchPools reports a pool whenever it or one of its pods changes.
func WatchPools(ctx context.Context, c cache.Cache, changed Changed) error {
	return pools.Watch(ctx, c, watch.Changed(changed))
}
