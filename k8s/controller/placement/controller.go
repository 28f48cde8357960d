// Package placement is the controller of Placements. It writes bindings' specs, and never talks to a member.
package placement

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

const workers = 8

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube      client.Client
	events    events.EventRecorder
	revisions revisionStore
}

// Add runs the controller in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client) error {
	c := &reconciler{cache: mgr.GetCache(), kube: kube, events: mgr.GetEventRecorder("tidegate")}
	return loop.Add(mgr, "placement", workers, placements.Watch, c)
}

// Reconcile plans from the cache, which costs no request. Only if that plan calls for writes does it plan again
// from kube-apiserver, since a cache that is behind would spend the budget twice.
func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	fleet, err := c.load(ctx, c.cache, key)
	if apierrors.IsNotFound(err) {
		err = c.releaseOrphans(ctx, key)
		return loop.Result(time.Time{}, err)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	if fleet.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(fleet, v1alpha1.PlacementFinalizer) {
		err = c.setFinalizer(ctx, fleet.Placement, controllerutil.AddFinalizer)
		return loop.Result(time.Time{}, err)
	}

	step := fleet.Plan()
	if needsWrites(fleet, step, c.revisions.stored(fleet)) {
		return c.reconcileLive(ctx, key)
	}
	err = c.report(ctx, fleet, step)
	return loop.Result(step.WakeAt, err)
}

// needsWrites reports whether there may be more to write than the placement's status.
func needsWrites(fleet *plan.Fleet, step *plan.Step, storedRevisions sets.Set[string]) bool {
	return !step.Idle() || fleet.DeletionTimestamp != nil || !storedRevisions.Equal(neededRevisions(fleet))
}

// reconcileLive plans from kube-apiserver, and makes the writes. When a binding is refused it plans again without
// that one, so that its turn goes to the next cluster.
func (c *reconciler) reconcileLive(ctx context.Context, key types.NamespacedName) (reconcile.Result, error) {
	failed := &writeFailures{refused: map[string]string{}}
	for {
		fleet, err := c.loadLive(ctx, key)
		if err != nil {
			return loop.Result(time.Time{}, err)
		}
		fleet.Refused = failed.refused
		refusedBefore := len(failed.refused)

		step := fleet.Plan()

		if err := c.revisions.create(ctx, c.kube, fleet); err != nil {
			return loop.Result(time.Time{}, err)
		}
		c.writeBindings(ctx, fleet.Placement, step, failed)
		if len(failed.refused) > refusedBefore {
			continue
		}
		pruneErr := c.revisions.prune(ctx, c.kube, fleet)
		reportErr := c.report(ctx, fleet, step)
		return loop.Result(step.WakeAt, errors.Join(failed.err, pruneErr, loop.Real(reportErr)))
	}
}

// load reads the placement and its bindings through reader, and the clusters from the cache.
func (c *reconciler) load(ctx context.Context, reader client.Reader, key types.NamespacedName) (*plan.Fleet, error) {
	var p v1alpha1.Placement
	if err := reader.Get(ctx, key, &p); err != nil {
		return nil, err
	}
	return placements.LoadFleet(ctx, reader, c.cache, &p, time.Now())
}

// loadLive gathers all that a plan needs whose writes will be made.
func (c *reconciler) loadLive(ctx context.Context, key types.NamespacedName) (*plan.Fleet, error) {
	fleet, err := c.load(ctx, c.kube, key)
	if err != nil {
		return nil, err
	}
	if fleet.DeletionTimestamp != nil {
		fleet.Keep, err = c.keepsObjects(ctx, fleet.Placement)
	}
	return fleet, err
}

// report writes the placement's status if it has changed, or lets a deleted placement go once it has no bindings.
func (c *reconciler) report(ctx context.Context, fleet *plan.Fleet, step *plan.Step) error {
	if fleet.DeletionTimestamp != nil && len(fleet.Bindings) == 0 {
		return c.setFinalizer(ctx, fleet.Placement, controllerutil.RemoveFinalizer)
	}
	if equality.Semantic.DeepEqual(&fleet.Status, &step.Status) {
		return nil
	}
	fleet.Status = step.Status
	return c.kube.Status().Update(ctx, fleet.Placement)
}
