// Package sidecarset is the controller that brings running pods to what their SidecarSets ask for.
package sidecarset

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/internal/wake"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/internal/admitted"
)

const (
	// workers is 1, so that two sets never both take a workload's last spare pod. The reconciler's maps rely on it too.
	workers = 1
	// countsInterval spares etcd a status write for each pod. The API's counts do not wait for it.
	countsInterval = 5 * time.Second
)

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube            client.Client
	executor        write.Executor
	admission       *admitted.Sidecars
	systemNamespace string
	// register makes sure that kube-apiserver calls the webhook for every cached set.
	register func(context.Context) error

	pending pendingWrites
	// settleQueue has the patches that mark pods as Normal.
	settleQueue chan write.Patch
	// reportedAt is when each set's status was last written.
	reportedAt map[types.NamespacedName]time.Time
}

// Add runs the controller in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client, systemNamespace string, register func(context.Context) error) error {
	executor := write.NewExecutor(kube)
	opener := &gateOpener{cache: mgr.GetCache(), executor: executor}
	if err := loop.AddToEveryReplica(mgr, "sidecargates", gateWorkers, sidecars.WatchGates, opener); err != nil {
		return err
	}
	r := &reconciler{
		cache:           mgr.GetCache(),
		kube:            kube,
		executor:        executor,
		admission:       admitted.NewSidecars(kube),
		systemNamespace: systemNamespace,
		register:        register,
		pending:         pendingWrites{},
		settleQueue:     make(chan write.Patch, writesPerStep),
		reportedAt:      map[types.NamespacedName]time.Time{},
	}
	return loop.Add(mgr, "sidecarset", workers, r.start, r)
}

// start runs once, when this replica has become the leader.
func (r *reconciler) start(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	for range settleWriters {
		go r.writeSettled(ctx)
	}
	return sidecars.Watch(ctx, informers, changed)
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var set v1alpha1.SidecarSet
	err := r.cache.Get(ctx, request.NamespacedName, &set)
	if err != nil || set.DeletionTimestamp != nil {
		delete(r.reportedAt, request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return loop.Result(r.step(ctx, &set, time.Now()))
}

// step takes in a new spec, plans, writes the pods and reports.
func (r *reconciler) step(ctx context.Context, set *v1alpha1.SidecarSet, now time.Time) (wakeAt time.Time, err error) {
	stored := set.Status.DeepCopy()
	// The step goes on after an error here. New images need no acceptance, so a fix still arrives.
	acceptErr := r.acceptSpec(ctx, set)
	if acceptErr != nil {
		set.Status = *stored.DeepCopy()
	}

	r.pending.expire(now)
	fleet, err := sidecars.LoadFleetToUpgrade(ctx, read.Cached(r.cache), set, now, r.pending.latest)
	if err != nil {
		return time.Time{}, err
	}
	fleet.Refused = r.pending.refusals()

	step := fleet.Plan()
	if acceptErr != nil {
		step.Blocked = "the controller cannot take the new spec in; see its log"
	}

	reopenErr := r.reopen(ctx, fleet, &step)
	moveErr := r.move(ctx, fleet, &step)
	r.settle(fleet, &step)
	if errors.Is(moveErr, write.ErrStale) {
		// The set has changed, so its status could not be written either.
		return time.Time{}, reopenErr
	}

	reportAt, reportErr := r.report(ctx, set, stored, fleet.Report(&step), now)
	wakeAt = wake.Earliest(step.WakeAt, reportAt, r.pending.nextExpiry())
	return wakeAt, errors.Join(acceptErr, reopenErr, moveErr, loop.Real(reportErr))
}

// report writes the status if it has changed. If only counts have, and the last write was recent, it returns when the
// write is due instead.
func (r *reconciler) report(
	ctx context.Context,
	set *v1alpha1.SidecarSet,
	stored *v1alpha1.SidecarSetStatus,
	status v1alpha1.SidecarSetStatus,
	now time.Time,
) (dueAt time.Time, err error) {
	if equality.Semantic.DeepEqual(stored, &status) {
		return time.Time{}, nil
	}
	key := client.ObjectKeyFromObject(set)
	dueAt = r.reportedAt[key].Add(countsInterval)
	if now.Before(dueAt) && equality.Semantic.DeepEqual(withoutCounts(*stored), withoutCounts(status)) {
		return dueAt, nil
	}
	r.reportedAt[key] = now
	set.Status = status
	return time.Time{}, r.kube.Status().Update(ctx, set)
}

func withoutCounts(status v1alpha1.SidecarSetStatus) v1alpha1.SidecarSetStatus {
	status.MatchedPods = 0
	status.UpdatedPods = 0
	status.UpdatingPods = 0
	status.UnhealthyPods = 0
	return status
}
