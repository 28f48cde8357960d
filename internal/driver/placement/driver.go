// Package placement is the driver of Placements.
//
// A rollout writes only the placement's hold: the new images, and how many clusters may have them. The placement's own
// controller, k8s/controller/placement, moves the clusters.
package placement

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/cache"

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Driver drives Placements.
type Driver struct{}

// Kind implements driver.Driver.
func (Driver) Kind() v1alpha1.TargetKind { return v1alpha1.KindPlacement }

// Index implements driver.Driver.
func (Driver) Index(ctx context.Context, informers cache.Cache) error {
	return placements.Index(ctx, informers)
}

// Watch implements driver.Driver.
func (Driver) Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return placements.Watch(ctx, informers, changed)
}
