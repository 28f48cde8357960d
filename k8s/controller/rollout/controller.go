// Package rollout is the controllers of Rollouts and of RolloutGroups.
package rollout

import (
	"context"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/checks"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

type reconciler struct {
	*environment
	checks    *checks.Runner
	refusals  refusals
	ownWrites ownWrites
	backlog   *backlog
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	// Most looks change nothing, so r shares its parts with the cache. A write replaces a part, or takes a copy.
	var r v1alpha1.Rollout
	err := c.cache.Get(ctx, request.NamespacedName, &r, client.UnsafeDisableDeepCopy)
	switch {
	case apierrors.IsNotFound(err):
		c.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	case r.Status.Phase.Ended():
		c.forget(request.NamespacedName)
		c.arrivals.note(&r, false)
		ended := r.DeepCopy()
		writeStatus := func(status *v1alpha1.RolloutStatus) error { return c.writeStatus(ctx, ended, status) }
		return loop.Result(c.retire(ctx, ended, ended, writeStatus))
	case r.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(&r, v1alpha1.RolloutFinalizer):
		// The finalizer keeps a deleted rollout until it has handed its target back.
		edited := r.DeepCopy()
		controllerutil.AddFinalizer(edited, v1alpha1.RolloutFinalizer)
		return loop.Result(time.Time{}, c.kube.Update(ctx, edited))
	}
	return loop.Result(c.step(ctx, &r))
}

// step moves a live rollout on: it decides, writes the status, and then makes the target's next write.
//
// The status comes first. So a batch is on record as started before any of its pods, and of a resize and that start,
// exactly one wins.
func (c *reconciler) step(ctx context.Context, r *v1alpha1.Rollout) (wakeAt time.Time, err error) {
	key := client.ObjectKeyFromObject(r)
	if until, behind := c.ownWrites.cacheIsBehind(ctx, c.cache, key); behind {
		return until, nil
	}
	g, err := c.groupOf(ctx, r)
	if err != nil {
		return time.Time{}, err
	}
	differed, err := c.takeGroupsPlan(ctx, r, g)
	if differed {
		return time.Time{}, err
	}
	executor := c.ownWrites.startStep(key, write.NewExecutor(c.kube))

	snapshot, step, err := c.decide(ctx, r, g, time.Now())
	if err != nil {
		return time.Time{}, err
	}

	// Decide returns the stored status itself unless there is news.
	hasNews := !reflect.DeepEqual(&r.Status, &step.Status)
	if hasNews {
		if err := c.writeStatus(ctx, r, &step.Status); err != nil {
			return step.WakeAt, err
		}
		executor.remember(r)
	}
	c.checks.StartOn(c.lifetime, r, snapshot, step.Checks)

	hasWrite := snapshot.Plan(step.Action) != nil
	seen := snapshot.Observe()
	c.arrivals.note(r, hasNews || hasWrite || waitsForPods(&step, seen))
	if !hasWrite {
		c.refusals.forget(key)
		c.backlog.note(key, keepsPlace(r, seen))
		return step.WakeAt, nil
	}
	if needsPlace(r, seen, step.Action) && !c.backlog.takePlace(key) {
		return step.WakeAt, nil
	}
	// A pause or an abort that the cache has yet to see must not be overrun. A write of the status has shown that the
	// rollout is current, but a member is steered by its group.
	if g != nil {
		err = write.Confirm(ctx, c.kube, g)
	} else if !hasNews {
		err = write.Confirm(ctx, c.kube, r)
	}
	if err != nil {
		return step.WakeAt, err
	}
	err = driver.Apply(ctx, c.kube, executor, snapshot, step.Action)
	c.refusals.note(r, step.Action, err)
	c.backlog.note(key, seen.CanLag && loop.Real(err) == nil)
	return step.WakeAt, err
}

// decide works from the cache, and again from kube-apiserver if the result is a failure. A failure cannot be taken
// back, and the cache may only be behind.
func (c *reconciler) decide(
	ctx context.Context, r *v1alpha1.Rollout, g *v1alpha1.RolloutGroup, now time.Time,
) (driver.Snapshot, plan.Step, error) {
	decideOn := func(snapshot driver.Snapshot) plan.Step {
		if r.Spec.Group != "" {
			return plan.DecideMember(r, g, snapshot.Observe(), now)
		}
		return plan.Decide(r, snapshot.Observe(), now)
	}
	from := read.Cached(c.cache)
	if r.Spec.TemplateChange != "" && r.Status.Claim == nil {
		// Such a rollout may wait long for Kubernetes to act on its hold, and to go on waiting needs no fresh read.
		snapshot, err := c.observe(ctx, from, r, now)
		if err != nil {
			return nil, plan.Step{}, err
		}
		if step := decideOn(snapshot); onlyWaits(r, snapshot, &step) {
			return snapshot, step, nil
		}
	}
	if r.Status.Claim == nil || r.Status.Outcome != nil {
		// The cache may not show our own hold yet, and a rollout that seems to hold nothing can end.
		from = from.WithLiveTarget(c.kube)
	}
	snapshot, err := c.observe(ctx, from, r, now)
	if err != nil {
		return nil, plan.Step{}, err
	}
	step := decideOn(snapshot)
	if !plan.TurnsBad(&r.Status, &step.Status) {
		return snapshot, step, nil
	}
	snapshot, err = c.observe(ctx, read.Live(c.kube), r, now)
	if err != nil {
		return nil, plan.Step{}, err
	}
	return snapshot, decideOn(snapshot), nil
}

func onlyWaits(r *v1alpha1.Rollout, snapshot driver.Snapshot, step *plan.Step) bool {
	return snapshot.Observe().Held && reflect.DeepEqual(&r.Status, &step.Status) && snapshot.Plan(step.Action) == nil
}

// observe gathers the target, and adds to its observation what only the controller knows.
func (c *reconciler) observe(
	ctx context.Context, from read.Source, r *v1alpha1.Rollout, now time.Time,
) (driver.Snapshot, error) {
	snapshot, err := drivers.Load(ctx, from, r, now)
	if err != nil {
		return nil, err
	}
	terms, err := drivers.LoadTerms(ctx, c.cache, r, c.systemNamespace)
	if err != nil {
		return nil, err
	}
	drivers.NoteTerms(snapshot, terms)
	if err := drivers.NoteSuccessor(ctx, c.cache, snapshot); err != nil {
		return nil, err
	}
	conditions, err := drivers.StandbyConditions(ctx, read.Cached(c.cache), r)
	if err != nil {
		return nil, err
	}
	seen := snapshot.Observe()
	seen.Conditions = conditions
	seen.CheckRuns = c.checks.Runs(r)
	seen.WatchedSince = c.startedAt
	c.refusals.addTo(seen, r)
	return snapshot, nil
}

// writeStatus stores a status, which leaves it in r too, and then reports each milestone in it.
func (c *reconciler) writeStatus(ctx context.Context, r *v1alpha1.Rollout, status *v1alpha1.RolloutStatus) error {
	news := newsBetween(&r.Status, status)
	if r.Spec.Group != "" {
		news.milestones = nil // The group has the Events.
	}
	r.Status = *status
	if err := c.statuses.update(ctx, "rollouts", r); err != nil {
		return err
	}
	c.report(ctx, r, news)
	return nil
}

// forget drops what the controller keeps in memory about a rollout that is no longer live.
func (c *reconciler) forget(key types.NamespacedName) {
	c.checks.Forget(key)
	c.refusals.forget(key)
	c.ownWrites.forget(key)
	c.backlog.note(key, false)
}
