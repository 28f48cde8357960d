package resolvers

import (
	"context"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

func (rolloutFields) ViewerCanApprove(ctx context.Context, r *store.Rollout) (bool, error) {
	return service.AdviseApproval(ctx, r).Counts(), nil
}

func (rolloutFields) ViewerApprovalRefusal(ctx context.Context, r *store.Rollout) (*string, error) {
	return orNull(service.AdviseApproval(ctx, r).Refusal), nil
}

func (groupFields) ViewerCanApprove(ctx context.Context, g *store.RolloutGroup) (bool, error) {
	return service.AdviseGroupApproval(ctx, g).Counts(), nil
}

func (groupFields) ViewerApprovalRefusal(ctx context.Context, g *store.RolloutGroup) (*string, error) {
	return orNull(service.AdviseGroupApproval(ctx, g).Refusal), nil
}
