package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

// This file keeps the generated names that were released, for programs that bring resolvers of their own.
// When the schema changes one of the aliased interfaces, spell out its released form here and adapt it below.

// NewExecutableSchema returns the schema with the given resolvers.
//
// Deprecated: Use NewHandler.
func NewExecutableSchema(cfg Config) graphql.ExecutableSchema {
	return generated.NewExecutableSchema(generated.Config{Schema: cfg.Schema, Resolvers: rootAdapter{cfg.Resolvers}})
}

// These types are the same as in the generated code.
//
// Deprecated: Use NewHandler.
type (
	Config = graphql.Config[ResolverRoot, DirectiveRoot, ComplexityRoot]

	DirectiveRoot        = generated.DirectiveRoot
	ComplexityRoot       = generated.ComplexityRoot
	BatchResolver        = generated.BatchResolver
	CheckResolver        = generated.CheckResolver
	ClusterResolver      = generated.ClusterResolver
	HistoryEntryResolver = generated.HistoryEntryResolver
	MutationResolver     = generated.MutationResolver
	PlacementResolver    = generated.PlacementResolver
	PodResolver          = generated.PodResolver
	PodSidecarResolver   = generated.PodSidecarResolver
	RolloutResolver      = generated.RolloutResolver
	StandbyPoolResolver  = generated.StandbyPoolResolver
	SubscriptionResolver = generated.SubscriptionResolver
	WorkloadResolver     = generated.WorkloadResolver
)

// These functions read an input object during a request.
//
// Deprecated: Use NewHandler.
var (
	UnmarshalBatchInput           = generated.UnmarshalBatchInput
	UnmarshalCheckInput           = generated.UnmarshalCheckInput
	UnmarshalClusterSpecInput     = generated.UnmarshalClusterSpecInput
	UnmarshalContainerImageInput  = generated.UnmarshalContainerImageInput
	UnmarshalCreateRolloutInput   = generated.UnmarshalCreateRolloutInput
	UnmarshalHTTPCheckInput       = generated.UnmarshalHTTPCheckInput
	UnmarshalLabelInput           = generated.UnmarshalLabelInput
	UnmarshalPlanInput            = generated.UnmarshalPlanInput
	UnmarshalPrometheusCheckInput = generated.UnmarshalPrometheusCheckInput
	UnmarshalStandbyPoolInput     = generated.UnmarshalStandbyPoolInput
	UnmarshalTargetInput          = generated.UnmarshalTargetInput
)

// ResolverRoot gives the resolvers of each type.
//
// Deprecated: Use NewHandler.
type ResolverRoot interface {
	Batch() BatchResolver
	Check() CheckResolver
	Cluster() ClusterResolver
	HistoryEntry() HistoryEntryResolver
	Mutation() MutationResolver
	Placement() PlacementResolver
	Pod() PodResolver
	PodSidecar() PodSidecarResolver
	Query() QueryResolver
	Rollout() RolloutResolver
	SidecarSet() SidecarSetResolver
	StandbyPool() StandbyPoolResolver
	Subscription() SubscriptionResolver
	Workload() WorkloadResolver
}

// QueryResolver resolves the fields of Query.
//
// Deprecated: Use NewHandler.
type QueryResolver interface {
	Viewer(ctx context.Context) (*store.Viewer, error)
	Namespaces(ctx context.Context, first int32, after *string) (*model.NamespaceConnection, error)
	Workloads(ctx context.Context, namespace *string, first int32, after *string) (*model.WorkloadConnection, error)
	Workload(ctx context.Context, namespace, name string, kind store.TargetKind) (*store.Workload, error)
	Rollout(
		ctx context.Context, namespace, name string, waitFor []store.Phase, timeoutSeconds int32,
	) (*store.Rollout, error)
	Rollouts(
		ctx context.Context, namespace *string, phase *store.Phase, first int32, after *string,
	) (*model.RolloutConnection, error)
	SidecarSet(ctx context.Context, namespace, name string) (*store.SidecarSet, error)
	SidecarSets(ctx context.Context, namespace *string, first int32, after *string) (*model.SidecarSetConnection, error)
	SidecarSetPods(
		ctx context.Context, namespace, name string, state *store.SidecarState, injected *bool,
		manager *store.SidecarManager, first int32, after *string,
	) (*model.PodSidecarConnection, error)
	SidecarSetSpec(ctx context.Context, namespace, name string) (map[string]any, error)
	PodSidecars(ctx context.Context, namespace, name string) ([]store.PodSidecar, error)
	StandbyPool(ctx context.Context, namespace, name string) (*store.StandbyPool, error)
	StandbyPools(
		ctx context.Context, namespace *string, first int32, after *string,
	) (*model.StandbyPoolConnection, error)
	Cluster(ctx context.Context, name string) (*store.Cluster, error)
	Clusters(ctx context.Context, first int32, after *string) (*model.ClusterConnection, error)
	Placement(ctx context.Context, namespace, name string) (*store.Placement, error)
	Placements(ctx context.Context, namespace *string, first int32, after *string) (*model.PlacementConnection, error)
	PlacementSpec(ctx context.Context, namespace, name string) (map[string]any, error)
	Bindings(
		ctx context.Context, namespace *string, placement *string, first int32, after *string,
	) (*model.BindingConnection, error)
}

// SidecarSetResolver resolves the fields of SidecarSet.
//
// Deprecated: Use NewHandler.
type SidecarSetResolver interface {
	Scope(ctx context.Context, obj *store.SidecarSet) (*string, error)
	Rollout(ctx context.Context, obj *store.SidecarSet) (*string, error)
	Pods(
		ctx context.Context, obj *store.SidecarSet, state *store.SidecarState, injected *bool,
		first int32, after *string,
	) (*model.PodSidecarConnection, error)
}

// The adapters present released resolvers as current ones. They refuse an argument that they cannot pass on.
type (
	rootAdapter       struct{ ResolverRoot }
	queryAdapter      struct{ QueryResolver }
	sidecarSetAdapter struct{ SidecarSetResolver }
)

var errNoHealthFilter = &service.Error{Code: service.Invalid, Message: "healthy: this server cannot filter by it"}

func (a rootAdapter) Query() generated.QueryResolver { return queryAdapter{a.ResolverRoot.Query()} }

func (a rootAdapter) SidecarSet() generated.SidecarSetResolver {
	return sidecarSetAdapter{a.ResolverRoot.SidecarSet()}
}

func (a queryAdapter) SidecarSetPods(
	ctx context.Context, namespace, name string, state *store.SidecarState, injected, healthy *bool,
	manager *store.SidecarManager, first int32, after *string,
) (*model.PodSidecarConnection, error) {
	if healthy != nil {
		return nil, errNoHealthFilter
	}
	return a.QueryResolver.SidecarSetPods(ctx, namespace, name, state, injected, manager, first, after)
}

func (a sidecarSetAdapter) Pods(
	ctx context.Context, set *store.SidecarSet, state *store.SidecarState, injected, healthy *bool,
	first int32, after *string,
) (*model.PodSidecarConnection, error) {
	if healthy != nil {
		return nil, errNoHealthFilter
	}
	return a.SidecarSetResolver.Pods(ctx, set, state, injected, first, after)
}
