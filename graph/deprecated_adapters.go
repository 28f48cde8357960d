package graph

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/internal/graphql/resolvers"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

// The adapters present released resolvers as current ones. They refuse an argument that they cannot pass on,
// and a field that only a newer resolver could answer.
type (
	rootAdapter struct {
		ResolverRoot
		resolvers.Inputs
		resolvers.GroupFields
		resolvers.TrafficFields
	}
	queryAdapter        struct{ QueryResolver }
	mutationAdapter     struct{ MutationResolver }
	subscriptionAdapter struct{ SubscriptionResolver }
	rolloutAdapter      struct{ RolloutResolver }
	workloadAdapter     struct{ WorkloadResolver }
	sidecarSetAdapter   struct{ SidecarSetResolver }
)

var (
	errNoHealthFilter = &service.Error{Code: service.Invalid, Message: "healthy: this server cannot filter by it"}
	errNoReasonFilter = &service.Error{Code: service.Invalid, Message: "reason: this server cannot filter by it"}
	errNoPlatformWide = &service.Error{Code: service.Invalid, Message: "platformWide: this server cannot choose by it"}
	errNoPolicies     = &service.Error{Code: service.Invalid, Message: "this server does not serve rollout policies"}
)

func (a rootAdapter) Query() generated.QueryResolver { return queryAdapter{a.ResolverRoot.Query()} }

func (a rootAdapter) Mutation() generated.MutationResolver {
	return mutationAdapter{a.ResolverRoot.Mutation()}
}

func (a rootAdapter) Subscription() generated.SubscriptionResolver {
	return subscriptionAdapter{a.ResolverRoot.Subscription()}
}

func (a rootAdapter) Rollout() generated.RolloutResolver {
	return rolloutAdapter{a.ResolverRoot.Rollout()}
}

func (a rootAdapter) Workload() generated.WorkloadResolver {
	return workloadAdapter{a.ResolverRoot.Workload()}
}

func (a rootAdapter) SidecarSet() generated.SidecarSetResolver {
	return sidecarSetAdapter{a.ResolverRoot.SidecarSet()}
}

func (a queryAdapter) SidecarSet(
	ctx context.Context, namespace, name string, platformWide bool,
) (*store.SidecarSet, error) {
	if platformWide {
		return nil, errNoPlatformWide
	}
	return a.QueryResolver.SidecarSet(ctx, namespace, name)
}

func (a queryAdapter) SidecarSetPods(
	ctx context.Context, namespace, name string, state *store.SidecarState, injected, healthy *bool,
	reason *string, platformWide bool, manager *store.SidecarManager, first int32, after *string,
) (*model.PodSidecarConnection, error) {
	switch {
	case healthy != nil:
		return nil, errNoHealthFilter
	case reason != nil:
		return nil, errNoReasonFilter
	case platformWide:
		return nil, errNoPlatformWide
	}
	return a.QueryResolver.SidecarSetPods(ctx, namespace, name, state, injected, manager, first, after)
}

func (a sidecarSetAdapter) Pods(
	ctx context.Context, set *store.SidecarSet, state *store.SidecarState, injected, healthy *bool,
	reason *string, first int32, after *string,
) (*model.PodSidecarConnection, error) {
	switch {
	case healthy != nil:
		return nil, errNoHealthFilter
	case reason != nil:
		return nil, errNoReasonFilter
	}
	return a.SidecarSetResolver.Pods(ctx, set, state, injected, first, after)
}

func (queryAdapter) RolloutPolicy(context.Context, string, string) (*store.RolloutPolicy, error) {
	return nil, errNoPolicies
}

func (queryAdapter) RolloutPolicies(context.Context, *string, int32, *string) (*model.RolloutPolicyConnection, error) {
	return nil, errNoPolicies
}

func (queryAdapter) RolloutPolicySpec(context.Context, string, string) (map[string]any, error) {
	return nil, errNoPolicies
}

func (mutationAdapter) PutRolloutPolicy(
	context.Context, string, string, service.RolloutPolicyInput, bool, *string,
) (*store.RolloutPolicy, error) {
	return nil, errNoPolicies
}

func (mutationAdapter) DeleteRolloutPolicy(
	context.Context, string, string, bool, *string,
) (*store.RolloutPolicy, error) {
	return nil, errNoPolicies
}

func (subscriptionAdapter) RolloutPolicyChanged(
	context.Context, *string, *string,
) (<-chan *store.RolloutPolicy, error) {
	return nil, errNoPolicies
}

func (rolloutAdapter) Labels(_ context.Context, r *store.Rollout) ([]model.Label, error) {
	return resolvers.LabelList(r.Labels), nil
}

func (rolloutAdapter) RetryOf(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.RetryOf), nil
}

func (rolloutAdapter) Policy(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.Policy), nil
}

func (rolloutAdapter) PolicyNamespace(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.PolicyNamespace), nil
}

func (rolloutAdapter) SupersededBy(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.SupersededBy), nil
}

func (rolloutAdapter) StableRevision(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.StableRevision), nil
}

func (workloadAdapter) Policy(_ context.Context, w *store.Workload) (*string, error) {
	return orNull(w.Policy), nil
}

func (workloadAdapter) PolicyNamespace(_ context.Context, w *store.Workload) (*string, error) {
	return orNull(w.PolicyNamespace), nil
}

func (workloadAdapter) RejectedBy(_ context.Context, w *store.Workload) (*string, error) {
	return orNull(w.RejectedBy), nil
}

func (workloadAdapter) Revisions(context.Context, *store.Workload, int32, *string) (*model.RevisionConnection, error) {
	return nil, &service.Error{Code: service.Invalid, Message: "this server does not serve revisions"}
}

// Revision is never called, because no adapter returns a revision.
func (rootAdapter) Revision() generated.RevisionResolver { return nil }

func (queryAdapter) History(
	context.Context, *string, *string, *string, []string, *string, *string, *string, bool, int32, *string,
) (*model.HistoryRecordConnection, error) {
	return nil, &service.Error{Code: service.Invalid, Message: "this server does not serve the history"}
}

// HistoryRecord is never called, because no adapter returns a record.
func (rootAdapter) HistoryRecord() generated.HistoryRecordResolver { return nil }

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
