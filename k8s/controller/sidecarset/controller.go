// Package sidecarset is the controller of SidecarSets: it accepts a spec, and upgrades pods in place.
package sidecarset

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/loop"
	"tidegate.dev/tidegate/k8s/internal/admitted"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// countsEvery spares etcd a status write for each pod. The API's counts do not wait for it.
const countsEvery = 5 * time.Second

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube            client.Client
	systemNamespace string
	// register makes sure that kube-apiserver calls the webhook for every cached set.
	register func(context.Context) error

	admission  *admitted.Sidecars
	written    written
	settling   chan podWrite
	reportedAt map[types.NamespacedName]time.Time
}

// Add runs the controller in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client, systemNamespace string, register func(context.Context) error) error {
	c := &reconciler{cache: mgr.GetCache(), kube: kube, systemNamespace: systemNamespace, register: register,
		admission: admitted.NewSidecars(kube),
		written:   written{}, settling: make(chan podWrite, writesPerStep),
		reportedAt: map[types.NamespacedName]time.Time{}}
	opener := &gateOpener{cache: mgr.GetCache(), kube: kube}
	if err := loop.AddToEveryReplica(mgr, "sidecargates", gateWorkers, sidecars.WatchGates, opener); err != nil {
		return err
	}
	// There is one worker, so that two sets never both take a workload's last spare pod.
	return loop.Add(
		mgr,
		"sidecarset",
		1,
		func(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
			for range settlers {
				go c.writeSettled(ctx)
			}
			return sidecars.Watch(ctx, informers, changed)
		},
		c,
	)
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var set v1alpha1.SidecarSet
	if err := c.cache.Get(ctx, request.NamespacedName, &set); err != nil || set.DeletionTimestamp != nil {
		delete(c.reportedAt, request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return loop.Result(c.step(ctx, &set, time.Now()))
}

func (c *reconciler) step(ctx context.Context, set *v1alpha1.SidecarSet, now time.Time) (wakeAt time.Time, err error) {
	stored := *set.Status.DeepCopy()
	var unadmitted error
	if set.Status.ObservedGeneration != set.Generation {
		// New images need no admission, so a fix still arrives.
		if unadmitted = c.admit(ctx, set); unadmitted != nil {
			set.Status = *stored.DeepCopy()
		}
	} else if set.Status.Refusal == "" && set.Status.AcceptedSettings == nil {
		c.accept(ctx, set) // An earlier release accepted this spec, and recorded less of it.
	}
	c.written.expire(now)
	fleet, err := sidecars.LoadFleetToUpgrade(ctx, read.Cached(c.cache), set, now, c.written.latest)
	if err != nil {
		return wakeAt, err
	}
	fleet.Refused = c.written.refusals()
	step := fleet.Plan()
	if unadmitted != nil {
		step.Blocked = "the controller cannot take the new spec in; see its log"
	}
	unopened := c.reopen(ctx, fleet, &step)
	failed := c.upgrade(ctx, fleet, &step)
	c.settle(fleet, &step)
	if errors.Is(failed, write.ErrStale) {
		return wakeAt, unopened
	}
	reportAt, err := c.report(ctx, set, &stored, fleet.Report(&step), now)
	wakeAt = earliest(step.WakeAt, reportAt, c.written.nextExpiry())
	return wakeAt, errors.Join(unadmitted, unopened, failed, loop.Real(err))
}

// report writes a change of counts alone only every few seconds, and returns when.
func (c *reconciler) report(
	ctx context.Context,
	set *v1alpha1.SidecarSet,
	stored *v1alpha1.SidecarSetStatus,
	status v1alpha1.SidecarSetStatus,
	now time.Time,
) (at time.Time, err error) {
	if equality.Semantic.DeepEqual(stored, &status) {
		return at, nil
	}
	key, probe := client.ObjectKeyFromObject(set), status
	probe.MatchedPods, probe.UpdatedPods, probe.UpdatingPods = stored.MatchedPods, stored.UpdatedPods, stored.UpdatingPods
	probe.UnhealthyPods = stored.UnhealthyPods
	if due := c.reportedAt[key].Add(countsEvery); now.Before(due) && equality.Semantic.DeepEqual(stored, &probe) {
		return due, nil
	}
	set.Status, c.reportedAt[key] = status, now
	return at, c.kube.Status().Update(ctx, set)
}

// admit judges a new spec. The webhook is registered before the status says that the spec was seen,
// so a pod that is made after that gets its sidecars.
func (c *reconciler) admit(ctx context.Context, set *v1alpha1.SidecarSet) error {
	refusal, err := sidecars.Check(ctx, c.kube, set, c.systemNamespace)
	if err != nil {
		return err
	}
	if refusal != nil {
		set.Status.Refusal, set.Status.ObservedGeneration = refusal.Fields, set.Generation
	} else {
		c.accept(ctx, set)
	}
	return c.register(ctx)
}

func (c *reconciler) accept(ctx context.Context, set *v1alpha1.SidecarSet) {
	sidecar.Accept(set)
	earlier, err := c.keepRevision(ctx, set)
	if err != nil {
		log.FromContext(ctx).Error(err, "The revision is not kept")
	}
	set.Status.EarlierShapes = sidecar.EarlierShapes(sidecar.Stable(set), earlier, set.Status.EarlierShapes)
}

func earliest(times ...time.Time) (first time.Time) {
	for _, at := range times {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}
