package graph

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

// Released resolvers know no rollout groups, so these adapters refuse all that concerns one.

var errNoGroups = &service.Error{Code: service.Invalid, Message: "this server does not serve rollout groups"}

func (a queryAdapter) Rollouts(
	ctx context.Context, namespace *string, phase *store.Phase, group *string, first int32, after *string,
) (*model.RolloutConnection, error) {
	if group != nil {
		return nil, errNoGroups
	}
	return a.QueryResolver.Rollouts(ctx, namespace, phase, first, after)
}

func (rolloutAdapter) Group(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.Group), nil
}

func (queryAdapter) RolloutGroup(
	context.Context, string, string, []store.Phase, int32,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (queryAdapter) RolloutGroups(
	context.Context, *string, *store.Phase, int32, *string,
) (*model.RolloutGroupConnection, error) {
	return nil, errNoGroups
}

func (subscriptionAdapter) RolloutGroupChanged(
	context.Context, *string, *string,
) (<-chan *store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (mutationAdapter) CreateRolloutGroup(
	context.Context, model.CreateRolloutGroupInput, *string, bool,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (mutationAdapter) UndoRolloutGroup(
	context.Context, string, string, *service.GroupUndoInput, *string, bool, *string,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (mutationAdapter) ResizeGroupBatches(
	context.Context, string, string, []service.GroupBatchInput, bool, *string, *string, bool,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (mutationAdapter) ResumeRolloutGroup(
	context.Context, string, string, *int32, bool, *string, *string, bool,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (mutationAdapter) PauseRolloutGroup(
	context.Context, string, string, bool, *string, *string, bool,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (mutationAdapter) PromoteRolloutGroup(
	context.Context, string, string, bool, *string, *string, bool,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (mutationAdapter) RetryRolloutGroup(
	context.Context, string, string, bool, *string, *string, bool,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (mutationAdapter) AbortRolloutGroup(
	context.Context, string, string, bool, *string, *string, bool,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

func (mutationAdapter) DeleteRolloutGroup(
	context.Context, string, string, bool, *string, *string, bool,
) (*store.RolloutGroup, error) {
	return nil, errNoGroups
}

// RolloutGroup is never called, because no adapter returns a group.
func (rootAdapter) RolloutGroup() generated.RolloutGroupResolver { return nil }
