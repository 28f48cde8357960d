package placement

import (
	"context"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Gather implements driver.Driver.
func (Driver) Gather(ctx context.Context, from read.Source, query driver.Query) (driver.Snapshot, error) {
	templates, err := driver.ClaimedTemplates(query.Rollout)
	if err != nil {
		return nil, err
	}
	s := &snapshot{Query: query, Templates: templates}

	var object v1alpha1.Placement
	s.seen.Obstacle, err = driver.GetTarget(ctx, from, query.Rollout, &object)
	if err != nil {
		return nil, err
	}
	if s.seen.Obstacle != nil || query.Rollout.Status.Phase.Ended() {
		return s, nil
	}
	s.fleet, err = placements.LoadFleet(ctx, from.Dependents, from.Dependents, &object, query.Now)
	if err != nil {
		return nil, err
	}
	undone, err := driver.GetUndone(ctx, from, query.Rollout)
	if err != nil {
		return nil, err
	}
	s.observe(undone)
	return s, nil
}
