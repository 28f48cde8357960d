// Package rollout is the controller of Rollouts: observe, decide, report, apply.
package rollout

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/checks"
	"tidegate.dev/tidegate/k8s/controller/loop"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/target"
)

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube      client.Client
	events    events.EventRecorder
	checks    *checks.Runner
	refusals  refusals
	written   ownWrites
	retention time.Duration

	// lifetime ends with the controller, and startedAt is when it began to lead.
	lifetime  context.Context
	startedAt time.Time
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var r v1alpha1.Rollout
	err := c.cache.Get(ctx, request.NamespacedName, &r)
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	var wakeAt time.Time
	if err == nil && !r.Status.Phase.Ended() {
		wakeAt, err = c.step(ctx, &r)
	} else {
		c.checks.Forget(request.NamespacedName)
		c.refusals.forget(request.NamespacedName)
		c.written.forget(request.NamespacedName)
		if err == nil {
			wakeAt, err = c.retire(ctx, &r)
		}
	}
	return loop.Result(wakeAt, err)
}

// step writes the status before it touches the target. So a batch is on record as started before
// any of its pods, and of a resize and that start, exactly one wins.
func (c *reconciler) step(ctx context.Context, r *v1alpha1.Rollout) (wakeAt time.Time, err error) {
	if r.DeletionTimestamp == nil && controllerutil.AddFinalizer(r, v1alpha1.RolloutFinalizer) {
		return time.Time{}, c.kube.Update(ctx, r)
	}
	kube, until := c.written.begin(ctx, c.cache, c.kube, client.ObjectKeyFromObject(r))
	if kube == nil {
		return until, nil
	}
	snapshot, step, err := c.decide(ctx, r, time.Now())
	if err != nil {
		return time.Time{}, err
	}
	reported, err := c.report(ctx, r, &step.Status)
	if err != nil {
		return step.WakeAt, err
	}
	if reported {
		kube.note(r)
	}
	c.checks.Start(c.lifetime, r, step.Checks)

	write := snapshot.Plan(step.Action)
	if write == nil {
		c.refusals.forget(client.ObjectKeyFromObject(r))
		return step.WakeAt, nil
	}
	if !reported {
		// A pause or an abort that the cache has yet to see must not be overrun.
		if err := target.Confirm(ctx, c.kube, r); err != nil {
			return step.WakeAt, err
		}
	}
	err = write(ctx, kube)
	c.refusals.note(r, step.Action, err)
	return step.WakeAt, err
}

// decide works from the cache, and again from kube-apiserver if the result is a failure or an
// obstacle. Those cannot be taken back, and a cache may only be behind.
func (c *reconciler) decide(ctx context.Context, r *v1alpha1.Rollout, now time.Time) (target.Target, plan.Step, error) {
	source := target.Cached(c.cache)
	if r.Status.Claim == nil || r.Status.Outcome != nil {
		// The cache may not show our own hold yet, and a rollout that seems to hold nothing can end.
		source = source.WithLiveTarget(c.kube)
	}
	snapshot, step, err := c.decideFrom(ctx, source, r, now)
	if err == nil && plan.TurnsBad(&r.Status, &step.Status) {
		return c.decideFrom(ctx, target.Live(c.kube), r, now)
	}
	return snapshot, step, err
}

func (c *reconciler) decideFrom(
	ctx context.Context,
	source target.Source,
	r *v1alpha1.Rollout,
	now time.Time,
) (target.Target, plan.Step, error) {
	snapshot, err := target.Load(ctx, source, r, now)
	if err != nil {
		return nil, plan.Step{}, err
	}
	seen := snapshot.Observe()
	seen.CheckRuns, seen.WatchedSince = c.checks.Runs(r), c.startedAt
	if seen.Conditions, err = target.WarmRules(ctx, target.Cached(c.cache), r); err != nil {
		return nil, plan.Step{}, err
	}
	c.refusals.show(r, seen)
	return snapshot, plan.Decide(r, seen, now), nil
}

func (c *reconciler) report(
	ctx context.Context,
	r *v1alpha1.Rollout,
	status *v1alpha1.RolloutStatus,
) (written bool, err error) {
	if reflect.DeepEqual(&r.Status, status) { // Decide returns the stored status itself unless there is news.
		return false, nil
	}
	news := plan.Events(&r.Status, status)
	r.Status = *status
	if err := c.kube.Status().Update(ctx, r); err != nil {
		return false, fmt.Errorf("writing the status: %w", err)
	}
	for _, event := range news {
		c.emit(r, event)
	}
	return true, nil
}

// retire lets a rollout that has ended be deleted, and deletes it once it has been kept long enough.
func (c *reconciler) retire(ctx context.Context, r *v1alpha1.Rollout) (wakeAt time.Time, err error) {
	if controllerutil.RemoveFinalizer(r, v1alpha1.RolloutFinalizer) {
		return time.Time{}, c.kube.Update(ctx, r)
	}
	if c.retention == 0 || r.Status.FinishedAt == nil || r.DeletionTimestamp != nil {
		return time.Time{}, nil
	}
	if expiry := r.Status.FinishedAt.Add(c.retention); time.Now().Before(expiry) {
		return expiry, nil
	}
	return time.Time{}, c.kube.Delete(ctx, r, client.Preconditions{UID: &r.UID})
}
