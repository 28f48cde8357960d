package main

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/route"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// applyWithTraffic moves the requests before the workload's hand-back, after which Kubernetes may remove any pod. They
// go to the stable revision if that can take them all, and otherwise to every ready pod.
func (r *releaser) applyWithTraffic(ctx context.Context, release *driver.Release) error {
	found, err := route.GatherRelease(ctx, r.kube, r.namespace, r.target)
	if err != nil {
		return err
	}
	stable := release.Traffic.StableRevision
	pins := !r.keepNew && found.CanPin(stable, release.Traffic.Size)
	if pins {
		pin := func(ctx context.Context, names *v1alpha1.Traffic) (string, error) {
			return found.Pin(ctx, names, stable)
		}
		err = r.changeRoutes(ctx, found, "Sending every request of %s to the stable revision", pin)
	} else {
		err = r.restoreRoutes(ctx, found)
	}
	if err != nil {
		return err
	}
	if err := found.Unguard(ctx); err != nil {
		return err
	}
	if err := release.Apply(ctx, r.kube); err != nil {
		return err
	}
	if pins {
		if err := found.AwaitOnly(ctx, stable); err != nil {
			return err
		}
	}
	// A controller that is running may have borrowed the route again.
	left, err := route.GatherRelease(ctx, r.kube, r.namespace, r.target)
	if err != nil {
		return err
	}
	return r.undoTraffic(ctx, left)
}

// returnLeftoverTraffic is for a workload that is no longer held, or is gone. It reports whether it has found any.
func (r *releaser) returnLeftoverTraffic(ctx context.Context) (bool, error) {
	if row, _ := kind.Of(r.target.Kind); !row.ShiftsTraffic {
		return false, nil
	}
	left, err := route.GatherRelease(ctx, r.kube, r.namespace, r.target)
	if apierrors.IsForbidden(err) {
		return false, nil // A workload without traffic takes no right to routes or Services.
	}
	if err != nil || left.IsEmpty() {
		return false, err
	}
	err = r.say("A rollout of %s has left a route or Services behind. Once released, they are as before.\n", r.target)
	if err != nil || r.dryRun {
		return true, err
	}
	if !r.confirmed() {
		return true, errDeclined
	}
	return true, r.undoTraffic(ctx, left)
}

func (r *releaser) undoTraffic(ctx context.Context, left *route.Release) error {
	if err := r.restoreRoutes(ctx, left); err != nil {
		return err
	}
	return errors.Join(left.Unguard(ctx), left.DeleteServices(ctx))
}

func (r *releaser) restoreRoutes(ctx context.Context, found *route.Release) error {
	return r.changeRoutes(ctx, found, "Handing %s back", found.Restore)
}

// changeRoutes says what it is doing, with the route's name for the format's one verb.
func (r *releaser) changeRoutes(
	ctx context.Context,
	found *route.Release,
	doing string,
	change func(context.Context, *v1alpha1.Traffic) (unconfirmed string, err error),
) error {
	for i := range found.Routes {
		names := &found.Routes[i]
		err := r.say(doing+", and waiting %d s for that to drain.\n", names.RouteName(), names.DrainSeconds)
		if err != nil {
			return err
		}
		unconfirmed, err := change(ctx, names)
		if err == nil && unconfirmed != "" {
			err = r.say("%s, so requests may fail until it has been.\n", unconfirmed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
