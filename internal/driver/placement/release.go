package placement

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// GatherRelease implements driver.Driver.
func (Driver) GatherRelease(
	ctx context.Context, kube client.Reader, key client.ObjectKey, keep bool,
) (*driver.Release, error) {
	var object v1alpha1.Placement
	if err := kube.Get(ctx, key, &object); err != nil {
		return nil, err
	}
	fleet, err := placements.LoadFleet(ctx, kube, kube, &object, time.Now())
	if err != nil {
		return nil, err
	}
	if object.Labels[v1alpha1.LabelHold] == "" {
		return nil, driver.ErrNotHeld
	}
	return describeRelease(fleet, keep), nil
}

func describeRelease(fleet *plan.Fleet, keep bool) *driver.Release {
	stays := fleet.Stable
	if keep && fleet.Hold != nil {
		stays = fleet.Next
	}
	var seen rollout.Observation
	fleet.Observe(stays.Hash, &seen)
	const consequence = "a server changes %d of its %d clusters by its own strategy, once one runs."
	return &driver.Release{
		Rollout:     driver.HolderOf(fleet),
		Images:      plan.Images(stays.Content),
		Outdated:    seen.Outdated,
		Size:        seen.Size,
		Consequence: fmt.Sprintf(consequence, seen.Outdated, seen.Size),
		Planner:     driver.OneWrite{Write: release(fleet, keep)},
		Keep:        keep,
	}
}
