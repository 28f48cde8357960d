// Package placement is the controller of Placements. It writes bindings' specs, and never talks to a member.
package placement

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/loop"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

const workers = 8

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube      client.Client
	events    events.EventRecorder
	revisions archive
}

// Add runs the controller in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client) error {
	return loop.Add(
		mgr,
		"placement",
		workers,
		placements.Watch,
		&reconciler{cache: mgr.GetCache(), kube: kube, events: mgr.GetEventRecorder("tidegate")},
	)
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	fleet, err := c.load(ctx, c.cache, request.NamespacedName)
	if apierrors.IsNotFound(err) {
		return loop.Result(time.Time{}, c.abandon(ctx, request.NamespacedName))
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if fleet.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(fleet, v1alpha1.PlacementFinalizer) {
		return loop.Result(time.Time{}, c.setFinalizer(ctx, fleet.Placement, controllerutil.AddFinalizer))
	}
	step := fleet.Plan()
	var failed error
	if !step.Idle() || !c.revisions.inStep(fleet) || fleet.DeletionTimestamp != nil {
		if fleet, step, failed = c.act(ctx, request.NamespacedName); fleet == nil {
			return loop.Result(time.Time{}, failed)
		}
	}
	switch {
	case fleet.DeletionTimestamp != nil && len(fleet.Bindings) == 0:
		err = c.setFinalizer(ctx, fleet.Placement, controllerutil.RemoveFinalizer)
	case !equality.Semantic.DeepEqual(&fleet.Status, &step.Status):
		fleet.Status = step.Status
		err = c.kube.Status().Update(ctx, fleet.Placement)
	}
	return loop.Result(step.WakeAt, errors.Join(failed, loop.Real(err)))
}

func (c *reconciler) load(ctx context.Context, reader client.Reader, key types.NamespacedName) (*plan.Fleet, error) {
	var p v1alpha1.Placement
	if err := reader.Get(ctx, key, &p); err != nil {
		return nil, err
	}
	return placements.LoadFleet(ctx, reader, c.cache, &p, time.Now())
}

// act plans from kube-apiserver, since a cache that is behind would spend the budget twice. After a
// write that is refused it plans again, so that one binding holds up no other.
func (c *reconciler) act(
	ctx context.Context,
	key types.NamespacedName,
) (fleet *plan.Fleet, step *plan.Step, failed error) {
	for refused, known := map[string]string{}, -1; known < len(refused); {
		var err error
		if fleet, err = c.load(ctx, c.kube, key); err == nil {
			err = c.prepare(ctx, fleet)
		}
		if err != nil {
			return nil, nil, err
		}
		fleet.Refused, known = refused, len(refused)
		step = fleet.Plan()
		note := func(b *v1alpha1.Binding, err error) {
			if write.IsRefusal(err) {
				refused[b.Spec.Cluster] = write.WithoutValues(err)
			}
			failed = errors.Join(failed, loop.Real(client.IgnoreAlreadyExists(err)))
		}
		for _, b := range step.Write {
			if b.UID == "" {
				note(b, c.kube.Create(ctx, b))
			} else {
				note(b, c.kube.Update(ctx, b))
			}
		}
		for _, b := range step.Release {
			note(b, c.release(ctx, b, fleet.Placement))
		}
	}
	return fleet, step, errors.Join(failed, c.revisions.sweep(ctx, c.kube, fleet))
}

func (c *reconciler) prepare(ctx context.Context, fleet *plan.Fleet) (err error) {
	if fleet.DeletionTimestamp == nil {
		return c.revisions.store(ctx, c.kube, fleet)
	}
	fleet.Keep, err = c.keepsObjects(ctx, fleet.Placement)
	return err
}

// release deletes a binding, and says what it leaves in its cluster. P is nil if the placement is gone.
func (c *reconciler) release(ctx context.Context, b *v1alpha1.Binding, p *v1alpha1.Placement) error {
	if err := c.setFinalizer(ctx, b, controllerutil.RemoveFinalizer); err != nil {
		return err
	}
	err := client.IgnoreNotFound(c.kube.Delete(ctx, b, client.Preconditions{UID: &b.UID}))
	left := slices.Concat(b.Status.Kept, b.Status.Objects)
	if err != nil || len(left) == 0 {
		return err
	}
	var names []string
	for _, object := range left {
		names = append(names, object.String())
	}
	log.FromContext(ctx).Info("Objects are left behind", "cluster", b.Spec.Cluster, "objects", names)
	if p != nil {
		c.events.Eventf(
			p,
			b,
			corev1.EventTypeWarning,
			"LeftBehind",
			"Release",
			"%.1000s",
			fmt.Sprintf("Cluster %s keeps %s.", b.Spec.Cluster, strings.Join(names, ", ")),
		)
	}
	return nil
}
