package service

import (
	"context"

	"tidegate.dev/tidegate/store"
)

// UndoneBy returns the name of a rollout's newest undo that is live or has succeeded, or "".
func (s *Service) UndoneBy(ctx context.Context, r *store.Rollout) (string, error) {
	if !r.Phase.Ended() {
		return "", nil
	}
	for paging := (Paging{Limit: maxPageSize}); ; {
		page, err := s.targetRollouts(ctx, r.Namespace, r.Target, paging)
		for _, other := range page.Items {
			if other.UndoOf == r.Name && !other.CreatedAt.Before(r.CreatedAt) && takesEffect(other.Phase) {
				return other.Name, nil
			}
		}
		if err != nil || page.Next == "" {
			return "", err
		}
		paging.After = page.Next
	}
}

// GroupUndoneBy is UndoneBy for a group.
func (s *Service) GroupUndoneBy(ctx context.Context, g *store.RolloutGroup) (name string, _ error) {
	if !g.Phase.Ended() {
		return "", nil
	}
	newest := g.CreatedAt
	for paging := (Paging{Limit: maxPageSize}); ; {
		page, err := s.Groups(ctx, g.Namespace, "", paging)
		for _, other := range page.Items {
			if other.UndoOf == g.Name && !other.CreatedAt.Before(newest) && takesEffect(other.Phase) {
				name = other.Name
				newest = other.CreatedAt
			}
		}
		if err != nil || page.Next == "" {
			return name, err
		}
		paging.After = page.Next
	}
}

// takesEffect reports whether a rollout in this phase has made its change, or is on its way to that.
func takesEffect(phase store.Phase) bool {
	return phase != store.PhaseRollingBack && phase != store.PhaseRolledBack && phase != store.PhaseFailed
}
