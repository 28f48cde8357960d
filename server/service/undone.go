package service

import (
	"context"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/store"
)

// UndoneBy returns the name of a rollout's newest undo that is live or has succeeded, or "".
func (s *Service) UndoneBy(ctx context.Context, r *store.Rollout) (name string, _ error) {
	if !r.Phase.Ended() {
		return "", nil
	}
	newestFirst := func(after string) (store.Page[*store.Rollout], error) {
		return s.targetRollouts(ctx, r.Namespace, r.Target, Paging{Limit: maxPageSize, After: after})
	}
	err := query.EachItem(newestFirst, func(other *store.Rollout) {
		if name == "" && other.UndoOf == r.Name && !other.CreatedAt.Before(r.CreatedAt) && takesEffect(other.Phase) {
			name = other.Name
		}
	})
	return name, err
}

// GroupUndoneBy is UndoneBy for a group.
func (s *Service) GroupUndoneBy(ctx context.Context, g *store.RolloutGroup) (name string, _ error) {
	if !g.Phase.Ended() {
		return "", nil
	}
	newest := g.CreatedAt
	byName := func(after string) (store.Page[*store.RolloutGroup], error) {
		return s.Groups(ctx, g.Namespace, "", Paging{Limit: maxPageSize, After: after})
	}
	err := query.EachItem(byName, func(other *store.RolloutGroup) {
		if other.UndoOf == g.Name && !other.CreatedAt.Before(newest) && takesEffect(other.Phase) {
			name = other.Name
			newest = other.CreatedAt
		}
	})
	return name, err
}

// takesEffect reports whether a rollout in this phase has made its change, or is on its way to that.
func takesEffect(phase store.Phase) bool {
	return phase != store.PhaseRollingBack && phase != store.PhaseRolledBack && phase != store.PhaseFailed
}
