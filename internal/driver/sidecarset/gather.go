package sidecarset

import (
	"context"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Gather implements driver.Driver.
func (Driver) Gather(ctx context.Context, from read.Source, query driver.Query) (driver.Snapshot, error) {
	templates, err := driver.ClaimedTemplates(query.Rollout)
	if err != nil {
		return nil, err
	}
	s := &snapshot{Query: query, Templates: templates}

	var set v1alpha1.SidecarSet
	s.seen.Obstacle, err = driver.GetTarget(ctx, from, query.Rollout, &set)
	if err != nil {
		return nil, err
	}
	if s.seen.Obstacle != nil {
		return s, nil
	}
	undone, err := driver.GetUndone(ctx, from, query.Rollout)
	if err != nil {
		return nil, err
	}
	s.observeSet(&set, undone)

	pass := sidecars.Pass{CountOnly: query.CountOnly, EachMember: s.observeMember}
	if err := pass.Fill(ctx, from, s.fleet); err != nil {
		return nil, err
	}
	s.observeSize()
	s.judge()
	return s, nil
}
