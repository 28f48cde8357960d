// Package standby is the controller of standby pods, for pools and for warm rollouts. It works by
// Deployment, so that the two never fill the same place.
package standby

import (
	"context"
	"errors"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/driver/deployment/site"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/controller/internal/loop"
	plan "tidegate.dev/tidegate/k8s/plan/standby"
)

const (
	workers = 8
	// createsPerStep keeps the filling of a large pool from delaying a promotion.
	createsPerStep = 20
)

// refusedName is the generated name in a refusal. It differs each time, and a new message is a write.
var refusedName = regexp.MustCompile(`^pods? "[^"]*" is |[a-z0-9.-]{58}[a-z0-9]{5}|[a-z0-9.-]*-standby-[a-z0-9]{5}`)

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube   client.Client
	trials *trials
}

// Add runs the controller in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client) error {
	c := &reconciler{cache: mgr.GetCache(), kube: kube, trials: newTrials(kube)}
	return loop.Add(mgr, "standby", workers, site.Watch, c)
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	site, step, err := c.decide(ctx, request.NamespacedName)
	if err != nil {
		return reconcile.Result{}, err
	}
	failed := c.apply(ctx, step)
	c.trials.forgetParts(step)
	var refused string
	if write.IsRefusal(failed) {
		refused = describe(failed)
	}
	err = c.report(ctx, site, step, refused)
	return loop.Result(step.WakeAt, errors.Join(loop.Real(failed), err))
}

// decide works from the cache, and again from kube-apiserver if that calls for a write. A cache that is behind
// would overfill the pool, or promote a pod of the template before.
func (c *reconciler) decide(ctx context.Context, key types.NamespacedName) (*plan.Site, *plan.Step, error) {
	began := time.Now()
	cached, err := site.Load(ctx, read.Cached(c.cache), key, began)
	if err != nil {
		return nil, nil, err
	}
	knowsEveryPod := c.trials.recallParts(cached)
	step := c.trials.plan(ctx, cached, began)
	if step.Idle() && knowsEveryPod {
		return cached, step, nil
	}

	live, err := site.Load(ctx, read.Live(c.kube), key, time.Now())
	if err != nil {
		return nil, nil, err
	}
	live.StarvedNeighbour = cached.StarvedNeighbour
	c.trials.learnParts(live)
	return live, c.trials.plan(ctx, live, began), nil
}

func (c *reconciler) report(ctx context.Context, site *plan.Site, step *plan.Step, refused string) error {
	var errs []error
	for i := range site.Pools {
		pool := &site.Pools[i]
		status := site.Report(pool, step, refused, podstatus.Cause)
		if !equality.Semantic.DeepEqual(&pool.Status, &status) {
			pool.Status = status
			errs = append(errs, loop.Real(c.kube.Status().Update(ctx, pool)))
		}
	}
	if rollout := site.ReportRollout(step); rollout != nil {
		errs = append(errs, loop.Real(c.kube.Status().Update(ctx, rollout)))
	}
	return errors.Join(errs...)
}

// describe words the failure to create a pod for a status, which every viewer reads.
func describe(err error) string {
	return refusedName.ReplaceAllString(write.WithoutValues(err), "")
}

// apply stops at the first failure: later promotions are numbered after it, and creates count on the deletes.
func (c *reconciler) apply(ctx context.Context, step *plan.Step) error {
	for _, change := range step.Promote {
		if err := write.NewExecutor(c.kube).Do(ctx, write.PodPatch(change.Before, change.After)).Err; err != nil {
			return err
		}
	}
	for _, change := range step.Refresh {
		// Where a policy forbids the change, the pod is made anew.
		if err := write.NewExecutor(
			c.kube,
		).Do(
			ctx,
			write.PodPatch(change.Before, change.After),
		).Err; write.IsRefusal(
			err,
		) {
			step.Delete = append(step.Delete, change.Before)
		} else if err != nil {
			return err
		}
	}
	for _, pod := range step.Delete {
		// The version shows that the pod has not been promoted since.
		if err := c.kube.Delete(
			ctx,
			pod,
			client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion},
		); err != nil {
			return err
		}
	}
	for _, pod := range step.Create[:min(len(step.Create), createsPerStep)] {
		if err := c.kube.Create(ctx, pod); err != nil {
			return err
		}
	}
	return nil
}
