package main

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"tidegate.dev/tidegate/internal/driver/route"
	"tidegate.dev/tidegate/internal/kind"
)

// gatherTraffic returns nil if the target has no route and no Service to undo.
func (r *releaser) gatherTraffic(ctx context.Context, mustRead bool) (*route.Release, error) {
	if row, _ := kind.Of(r.target.Kind); !row.ShiftsTraffic {
		return nil, nil
	}
	release, err := route.GatherRelease(ctx, r.kube, r.namespace, r.target)
	if apierrors.IsForbidden(err) && !mustRead {
		return nil, nil // A workload without traffic takes no right to routes or Services.
	}
	if err != nil || release.IsEmpty() {
		return nil, err
	}
	return release, nil
}

// returnTraffic comes before the workload's hand-back, after which Kubernetes may remove any pod.
func (r *releaser) returnTraffic(ctx context.Context) error {
	release, err := r.gatherTraffic(ctx, true)
	if release == nil {
		return err
	}
	return r.restoreRoutes(ctx, release)
}

// returnLeftoverTraffic is for a workload that is no longer held, or is gone.
func (r *releaser) returnLeftoverTraffic(ctx context.Context) (found bool, err error) {
	release, err := r.gatherTraffic(ctx, false)
	if release == nil {
		return false, err
	}
	err = r.say("A rollout of %s has left a route or Services behind. Once released, they are as before.\n", r.target)
	if err != nil || r.dryRun {
		return true, err
	}
	if !r.confirmed() {
		return true, errors.New("nothing was changed")
	}
	return true, r.restoreRoutes(ctx, release)
}

func (r *releaser) restoreRoutes(ctx context.Context, release *route.Release) error {
	for i := range release.Routes {
		names := &release.Routes[i]
		err := r.say("Handing %s back, and waiting %d s for requests to drain.\n", names.RouteName(), names.DrainSeconds)
		if err != nil {
			return err
		}
		unconfirmed, err := release.RestoreRoute(ctx, names)
		if err == nil && unconfirmed != "" {
			err = r.say("%s, so requests may fail until it has been.\n", unconfirmed)
		}
		if err != nil {
			return err
		}
	}
	return release.Tidy(ctx)
}
