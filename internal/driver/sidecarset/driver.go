// Package sidecarset is the driver of SidecarSets.
//
// A rollout writes only the set's hold: the new images, and how many pods may have them. The set's own controller,
// k8s/controller/sidecarset, upgrades the pods.
package sidecarset

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// slowdown is how many times longer a rollout lets pods' events wait than the set's controller does. Each look counts
// all of the set's pods, and the upgrade of the next pod does not depend on it.
const slowdown = 4

// Driver drives SidecarSets.
type Driver struct{}

// Kind implements driver.Driver.
func (Driver) Kind() v1alpha1.TargetKind { return v1alpha1.KindSidecarSet }

// Index implements driver.Driver.
func (Driver) Index(ctx context.Context, informers cache.Cache) error {
	return sidecars.Index(ctx, informers)
}

// Watch implements driver.Driver.
func (Driver) Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return sidecars.Watch(ctx, informers, func(key types.NamespacedName, within time.Duration) {
		changed(key, slowdown*within)
	})
}

// OpenGates implements driver.GateOpener.
func (Driver) OpenGates(ctx context.Context, kube client.Client, key client.ObjectKey, dryRun bool) (int, error) {
	return openGates(ctx, kube, key, dryRun)
}
