// Package intercept is the controller of workloads whose template changes the webhook intercepts. It makes the Rollout
// for each such change, and keeps the pods stable once a template has been rejected.
package intercept

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const workers = 4

// reconciler works on the workloads of one kind.
type reconciler struct {
	driver workload.Driver
	cache  client.Reader
	// kube has no cache.
	kube client.Client
}

// Add runs a controller for each kind of workload in the manager, whose cache drivers.Index has prepared. Kube must
// have no cache.
func Add(mgr manager.Manager, kube client.Client) error {
	for name, d := range drivers.Workloads() {
		row, _ := kind.Of(name)
		c := &reconciler{driver: d, cache: mgr.GetCache(), kube: kube}
		if err := loop.Add(mgr, "intercept-"+row.Resource, workers, c.watch, c); err != nil {
			return err
		}
	}
	return nil
}

// watch reports only workloads that have the label, and for them also a Rollout that disappears.
func (c *reconciler) watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	ifIntercepted := func(key types.NamespacedName, within time.Duration) {
		if object, _ := c.get(ctx, c.cache, key); object != nil { // A cached read fails only while the cache stops.
			changed(key, within)
		}
	}
	d, err := drivers.Of(c.driver.Kind())
	if err != nil {
		return err
	}
	if err := d.Watch(ctx, informers, ifIntercepted); err != nil {
		return err
	}
	rolloutChanged := func(object client.Object) {
		if r := object.(*v1alpha1.Rollout); r.Spec.TemplateChange != "" && r.Spec.Target.Kind == c.driver.Kind() {
			ifIntercepted(types.NamespacedName{Namespace: r.Namespace, Name: r.Spec.Target.Name}, 0)
		}
	}
	return watch.OnChange(ctx, informers, rolloutChanged, &v1alpha1.Rollout{})
}

// get returns nil for a workload that is gone or not intercepted.
func (c *reconciler) get(ctx context.Context, from client.Reader, key types.NamespacedName) (client.Object, error) {
	object := c.driver.Type.New()
	err := from.Get(ctx, key, object, client.UnsafeDisableDeepCopy)
	if err != nil || object.GetLabels()[v1alpha1.LabelIntercept] == "" {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object, err := c.get(ctx, c.cache, request.NamespacedName)
	if object == nil {
		return reconcile.Result{}, err
	}
	if object.GetLabels()[v1alpha1.LabelIntercept] == v1alpha1.InterceptRejected {
		return loop.Result(c.keepStable(ctx, object))
	}
	return loop.Result(time.Time{}, c.createRollout(ctx, object))
}

// createRollout makes the Rollout that a hold calls for, unless it exists.
func (c *reconciler) createRollout(ctx context.Context, cached client.Object) error {
	r := intercept.RolloutFor(c.driver.Kind(), cached)
	if r == nil {
		return nil
	}
	err := c.cache.Get(ctx, client.ObjectKeyFromObject(r), &v1alpha1.Rollout{}, client.UnsafeDisableDeepCopy)
	if !apierrors.IsNotFound(err) {
		return err
	}
	// The cache may still show the hold of a rollout that has been superseded, or has ended and been deleted.
	live, err := c.get(ctx, c.kube, client.ObjectKeyFromObject(cached))
	if live == nil {
		return err
	}
	r = intercept.RolloutFor(c.driver.Kind(), live)
	if r == nil {
		return nil
	}
	if err := c.kube.Create(ctx, r, client.FieldOwner(write.FieldManager)); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating rollout %s for the change to %s: %w", r.Name, r.Spec.Target, err)
	}
	return nil
}

// keepStable makes the next write for a workload that has a rejected template, if it needs one.
func (c *reconciler) keepStable(ctx context.Context, object client.Object) (wakeAt time.Time, err error) {
	from := read.Cached(c.cache)
	if hold := workload.HoldOf(object); hold != nil && hold.HandedBack {
		// To lift the hold needs managedFields, which the cache drops.
		from = from.WithLiveTarget(c.kube)
	}
	snapshot, action, err := c.driver.GatherRejected(ctx, from, object, time.Now())
	if snapshot == nil {
		return time.Time{}, err
	}
	if snapshot.Plan(action) != nil {
		err = driver.Apply(ctx, c.kube, write.NewExecutor(c.kube), snapshot, action)
	}
	return snapshot.Observe().NextReadyAt, err
}
