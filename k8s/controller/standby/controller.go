// Package standby is the controller of standby pods. It works by workload, so that a pool and a warm rollout never
// fill the same place.
package standby

import (
	"context"
	"errors"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/podstatus"
	plan "tidegate.dev/tidegate/k8s/plan/standby"
)

const (
	workers = 8
	// createsPerStep keeps the filling of a large pool from delaying a promotion.
	createsPerStep = 20
)

// generatedName matches the pod's name in a refusal. The name differs each time, and each new message would cost a
// status write.
var generatedName = regexp.MustCompile(`^pods? "[^"]*" is |[a-z0-9.-]{58}[a-z0-9]{5}|[a-z0-9.-]*-standby-[a-z0-9]{5}`)

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube     client.Client
	executor write.Executor
	trials   *trials
}

// Add runs the controller in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client) error {
	r := &reconciler{cache: mgr.GetCache(), kube: kube, executor: write.NewExecutor(kube), trials: newTrials(kube)}
	return loop.Add(mgr, "standby", workers, drivers.WatchSites, r)
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	planned, step, err := r.decide(ctx, request.NamespacedName)
	if err != nil {
		return reconcile.Result{}, err
	}
	applyErr := r.apply(ctx, step)
	r.trials.forgetParts(step)

	var refusal string
	if write.IsRefusal(applyErr) {
		refusal = describe(applyErr)
	}
	reportErr := r.report(ctx, planned, step, refusal)
	return loop.Result(step.WakeAt, errors.Join(loop.Real(applyErr), reportErr))
}

// decide works from the cache, and again from kube-apiserver if that calls for a write. A cache that is behind
// would overfill the pool, or promote a pod of the template before.
func (r *reconciler) decide(ctx context.Context, key client.ObjectKey) (*plan.Site, *plan.Step, error) {
	began := time.Now()
	from := read.Cached(r.cache)
	from.Uncached = r.kube
	cached, err := drivers.LoadSite(ctx, from, key, began)
	if err != nil {
		return nil, nil, err
	}
	knowsEveryPod := r.trials.recallParts(cached)
	step := r.trials.plan(ctx, cached, began)
	if step.Idle() && knowsEveryPod {
		return cached, step, nil
	}

	live, err := drivers.LoadSite(ctx, read.Live(r.kube), key, time.Now())
	if err != nil {
		return nil, nil, err
	}
	live.StarvedNeighbour = cached.StarvedNeighbour
	r.trials.learnParts(live)
	return live, r.trials.plan(ctx, live, began), nil
}

// apply stops at the first failure: later promotions are numbered after it, and creates count on the deletes.
func (r *reconciler) apply(ctx context.Context, step *plan.Step) error {
	for _, change := range step.Promote {
		err := r.executor.Do(ctx, write.PodPatch(change.Before, change.After)).Err
		if err != nil {
			return err
		}
	}
	for _, change := range step.Refresh {
		err := r.executor.Do(ctx, write.PodPatch(change.Before, change.After)).Err
		if write.IsRefusal(err) {
			// Where a policy forbids the change, the pod is made anew.
			step.Delete = append(step.Delete, change.Before)
		} else if err != nil {
			return err
		}
	}
	for _, pod := range step.Delete {
		// The write's precondition shows that the pod has not been promoted since.
		err := r.executor.Do(ctx, write.Delete{Object: pod}).Err
		if err != nil {
			return err
		}
	}
	for _, pod := range step.Create[:min(len(step.Create), createsPerStep)] {
		if err := r.kube.Create(ctx, pod); err != nil {
			return err
		}
	}
	for _, opening := range step.Open[:min(len(step.Open), createsPerStep)] {
		// A new pod changes often, and one that has must not keep the others waiting.
		err := r.executor.Do(ctx, write.SetConditions{Pod: opening.Pod, Conditions: opening.Conditions}).Err
		if loop.Real(err) != nil {
			return err
		}
	}
	return nil
}

// report writes the statuses that have changed: those of the site's pools, and one condition of its rollout.
func (r *reconciler) report(ctx context.Context, planned *plan.Site, step *plan.Step, refusal string) error {
	var changed []client.Object
	for i := range planned.Pools {
		pool := &planned.Pools[i]
		status := planned.Report(pool, step, refusal, podstatus.Cause)
		if !equality.Semantic.DeepEqual(&pool.Status, &status) {
			pool.Status = status
			changed = append(changed, pool)
		}
	}
	if rollout := planned.ReportRollout(step); rollout != nil {
		changed = append(changed, rollout)
	}

	var errs []error
	for _, object := range changed {
		err := r.kube.Status().Update(ctx, object)
		errs = append(errs, loop.Real(err))
	}
	return errors.Join(errs...)
}

// describe words the failure to create a pod for a status, which every viewer reads.
func describe(err error) string {
	return generatedName.ReplaceAllString(write.WithoutValues(err), "")
}
