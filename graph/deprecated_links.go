package graph

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

// Released resolvers cannot follow the links between objects, so these adapters refuse them.

var errNoLinks = &service.Error{Code: service.Invalid, Message: "this server does not serve this field"}

func (queryAdapter) Node(context.Context, string) (store.Node, error) { return nil, errNoLinks }

func (rolloutAdapter) ViewerCanApprove(context.Context, *store.Rollout) (bool, error) {
	return false, errNoLinks
}

func (rolloutAdapter) ViewerApprovalRefusal(context.Context, *store.Rollout) (*string, error) {
	return nil, errNoLinks
}

func (rolloutAdapter) UndoneBy(context.Context, *store.Rollout) (*string, error) {
	return nil, errNoLinks
}

func (rolloutAdapter) Workload(context.Context, *store.Rollout) (*store.Workload, error) {
	return nil, errNoLinks
}

func (workloadAdapter) Pods(context.Context, *store.Workload, int32, *string) (*model.PodConnection, error) {
	return nil, errNoLinks
}

func (workloadAdapter) Rollouts(context.Context, *store.Workload, int32, *string) (*model.RolloutConnection, error) {
	return nil, errNoLinks
}

func (workloadAdapter) LiveRollout(context.Context, *store.Workload) (*store.Rollout, error) {
	return nil, errNoLinks
}

func (workloadAdapter) RolloutPolicy(context.Context, *store.Workload) (*store.RolloutPolicy, error) {
	return nil, errNoLinks
}

func (workloadAdapter) Pool(context.Context, *store.Workload) (*store.StandbyPool, error) {
	return nil, errNoLinks
}

func (workloadAdapter) CanRollOut(context.Context, *store.Workload) (bool, error) {
	return false, errNoLinks
}

func (workloadAdapter) Obstacle(context.Context, *store.Workload) (*store.RolloutObstacle, error) {
	return nil, errNoLinks
}
