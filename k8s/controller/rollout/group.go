package rollout

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/checks"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

// createsAtOnce bounds how many of a group's members are being made at a time.
const createsAtOnce = 8

// groupReconciler writes a group's status and makes its members' Rollouts. Those write to the targets.
type groupReconciler struct {
	*environment
	checks *checks.Runner
	// refusals has, by a group's name, the last refusal of a member's Rollout.
	refusals sync.Map
}

func (c *groupReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var g v1alpha1.RolloutGroup
	err := c.cache.Get(ctx, request.NamespacedName, &g)
	switch {
	case apierrors.IsNotFound(err):
		c.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	case g.Status.Phase.Ended():
		c.forget(request.NamespacedName)
		return loop.Result(c.retire(ctx, &g, group.AsRollout(&g), func(status *v1alpha1.RolloutStatus) error {
			next := g.Status
			next.RolloutStatus = *status
			return c.writeStatus(ctx, &g, next)
		}))
	case g.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(&g, v1alpha1.RolloutFinalizer):
		// The finalizer keeps a deleted group until its members have returned.
		controllerutil.AddFinalizer(&g, v1alpha1.RolloutFinalizer)
		return loop.Result(time.Time{}, c.kube.Update(ctx, &g))
	}
	return loop.Result(c.step(ctx, &g))
}

func (c *groupReconciler) step(ctx context.Context, g *v1alpha1.RolloutGroup) (wakeAt time.Time, err error) {
	members, step, err := c.decide(ctx, g, time.Now())
	if err != nil {
		return time.Time{}, err
	}
	if !reflect.DeepEqual(&g.Status, &step.Status) {
		err = c.writeStatus(ctx, g, step.Status)
	} else if len(step.Create) > 0 {
		err = write.Confirm(ctx, c.kube, g)
	}
	if err != nil {
		return step.WakeAt, err
	}
	c.checks.StartOnGroup(c.lifetime, g, members, step.Checks)
	return step.WakeAt, c.create(ctx, g, step.Create)
}

// decide works from the cache, and again from kube-apiserver if the result cannot be taken back.
func (c *groupReconciler) decide(
	ctx context.Context, g *v1alpha1.RolloutGroup, now time.Time,
) ([]checks.Member, plan.GroupStep, error) {
	members, seen, err := c.observe(ctx, read.Cached(c.cache), g, now)
	if err != nil {
		return nil, plan.GroupStep{}, err
	}
	step := plan.DecideGroup(g, seen, now)
	if !plan.NeedsConfirming(&g.Status, &step.Status, seen) {
		return members, step, nil
	}
	members, seen, err = c.observe(ctx, read.Live(c.kube), g, now)
	if err != nil {
		return nil, plan.GroupStep{}, err
	}
	return members, plan.DecideGroup(g, seen, now), nil
}

func (c *groupReconciler) observe(
	ctx context.Context, from read.Source, g *v1alpha1.RolloutGroup, now time.Time,
) ([]checks.Member, *plan.GroupObservation, error) {
	seen, targets, err := drivers.LoadGroup(ctx, from, g, now)
	if err != nil {
		return nil, nil, err
	}
	terms, err := drivers.LoadGroupTerms(ctx, c.cache, g, c.systemNamespace)
	if err != nil {
		return nil, nil, err
	}
	seen.Rules = terms.Rules
	seen.JudgePlan = terms.JudgePlan
	seen.CheckRuns = c.checks.Runs(group.AsRollout(g))
	seen.WatchedSince = c.startedAt
	if last, _ := c.refusals.Load(client.ObjectKeyFromObject(g)); last != nil && last.(refusedWrite).rollout == g.UID {
		seen.Blocked = last.(refusedWrite).message
	}
	members := make([]checks.Member, len(targets))
	for i := range members {
		members[i] = checks.Member{Rollout: seen.Members[i].Rollout, Target: targets[i]}
	}
	return members, seen, nil
}

// writeStatus stores a status, which leaves it in g too, and then reports each milestone in it.
func (c *groupReconciler) writeStatus(
	ctx context.Context, g *v1alpha1.RolloutGroup, status v1alpha1.RolloutGroupStatus,
) error {
	news := newsBetween(&g.Status.RolloutStatus, &status.RolloutStatus)
	g.Status = status
	g.Status.Claim = nil
	if err := c.statuses.update(ctx, "rolloutgroups", g); err != nil {
		return err
	}
	c.report(ctx, g, news)
	return nil
}

// create makes members' Rollouts. One that exists already is one that the cache has yet to show, or someone else's.
// In both cases the deadline runs until the group has it.
func (c *groupReconciler) create(ctx context.Context, g *v1alpha1.RolloutGroup, members []*v1alpha1.Rollout) error {
	var creates errgroup.Group
	creates.SetLimit(createsAtOnce)
	for _, member := range members {
		creates.Go(func() error { return c.createOne(ctx, g, member) })
	}
	err := creates.Wait()
	key := client.ObjectKeyFromObject(g)
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		message := "kube-apiserver refused a member's Rollout: " + write.WithoutValues(err)
		c.refusals.Store(key, refusedWrite{rollout: g.UID, message: message})
	} else if err == nil {
		c.refusals.Delete(key)
	}
	return err
}

func (c *groupReconciler) createOne(ctx context.Context, g *v1alpha1.RolloutGroup, member *v1alpha1.Rollout) error {
	err := c.kube.Create(ctx, member, client.FieldOwner(write.FieldManager))
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	var existing v1alpha1.Rollout
	if readErr := c.kube.Get(ctx, client.ObjectKeyFromObject(member), &existing); readErr != nil {
		return readErr
	}
	if group.IndexOf(g, &existing) < 0 {
		return err
	}
	return nil
}

func (c *groupReconciler) forget(key types.NamespacedName) {
	c.checks.Forget(key)
	c.refusals.Delete(key)
	c.arrivals.forget(key)
}
