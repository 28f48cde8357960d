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
// When the schema changes one of the aliased interfaces, spell out its released form here, and adapt it in
// deprecated_adapters.go.

// NewExecutableSchema returns the schema with the given resolvers.
//
// Deprecated: Use NewHandler.
func NewExecutableSchema(cfg Config) graphql.ExecutableSchema {
	resolvers := rootAdapter{ResolverRoot: cfg.Resolvers}
	return generated.NewExecutableSchema(generated.Config{Schema: cfg.Schema, Resolvers: resolvers})
}

// These types are the same as in the generated code.
//
// Deprecated: Use NewHandler.
type (
	Config = graphql.Config[ResolverRoot, DirectiveRoot, ComplexityRoot]

	DirectiveRoot        = generated.DirectiveRoot
	ComplexityRoot       = generated.ComplexityRoot
	CheckResolver        = generated.CheckResolver
	ClusterResolver      = generated.ClusterResolver
	HistoryEntryResolver = generated.HistoryEntryResolver
	PlacementResolver    = generated.PlacementResolver
	PodResolver          = generated.PodResolver
	PodSidecarResolver   = generated.PodSidecarResolver
	StandbyPoolResolver  = generated.StandbyPoolResolver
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

// MutationResolver resolves the fields of Mutation.
//
// Deprecated: Use NewHandler.
type MutationResolver interface {
	CreateRollout(
		ctx context.Context, input model.CreateRolloutInput, idempotencyKey *string, dryRun bool,
	) (*store.Rollout, error)
	PauseRollout(
		ctx context.Context, namespace, name string, dryRun bool, resourceVersion *string,
	) (*store.Rollout, error)
	ResumeRollout(
		ctx context.Context, namespace, name string, batch *int32, dryRun bool, resourceVersion *string,
	) (*store.Rollout, error)
	PromoteRollout(
		ctx context.Context, namespace, name string, dryRun bool, resourceVersion *string,
	) (*store.Rollout, error)
	RetryRollout(
		ctx context.Context, namespace, name string, dryRun bool, resourceVersion *string,
	) (*store.Rollout, error)
	AbortRollout(
		ctx context.Context, namespace, name string, dryRun bool, resourceVersion *string,
	) (*store.Rollout, error)
	ResizeBatches(
		ctx context.Context, namespace, name string, batches []service.BatchInput, dryRun bool, resourceVersion *string,
	) (*store.Rollout, error)
	UndoRollout(
		ctx context.Context, namespace, name string, plan *service.PlanInput, idempotencyKey *string,
		dryRun bool, resourceVersion *string,
	) (*store.Rollout, error)
	DeleteRollout(
		ctx context.Context, namespace, name string, dryRun bool, resourceVersion *string,
	) (*store.Rollout, error)
	PutSidecarSet(
		ctx context.Context, namespace, name string, spec map[string]any, dryRun bool, resourceVersion *string,
	) (*store.SidecarSet, error)
	DeleteSidecarSet(
		ctx context.Context, namespace, name string, dryRun bool, resourceVersion *string,
	) (*store.SidecarSet, error)
	PutStandbyPool(
		ctx context.Context, namespace, name string, spec service.StandbyPoolInput,
		dryRun bool, resourceVersion *string,
	) (*store.StandbyPool, error)
	ResizeStandbyPool(
		ctx context.Context, namespace, name string, replicas int32, dryRun bool, resourceVersion *string,
	) (*store.StandbyPool, error)
	DeleteStandbyPool(
		ctx context.Context, namespace, name string, dryRun bool, resourceVersion *string,
	) (*store.StandbyPool, error)
	PutCluster(
		ctx context.Context, name string, spec model.ClusterSpecInput, dryRun bool, resourceVersion *string,
	) (*store.Cluster, error)
	DeleteCluster(
		ctx context.Context, name string, dryRun bool, resourceVersion *string,
	) (*store.UnregisteredCluster, error)
	PutPlacement(
		ctx context.Context, namespace, name string, spec map[string]any, dryRun bool, resourceVersion *string,
	) (*store.Placement, error)
	DeletePlacement(
		ctx context.Context, namespace, name string, dryRun bool, resourceVersion *string,
	) (*store.Placement, error)
}

// SubscriptionResolver resolves the fields of Subscription.
//
// Deprecated: Use NewHandler.
type SubscriptionResolver interface {
	RolloutChanged(ctx context.Context, namespace, name *string) (<-chan *store.Rollout, error)
	SidecarSetChanged(ctx context.Context, namespace, name *string) (<-chan *store.SidecarSet, error)
	StandbyPoolChanged(ctx context.Context, namespace, name *string) (<-chan *store.StandbyPool, error)
	ClusterChanged(ctx context.Context, name *string) (<-chan *store.Cluster, error)
	PlacementChanged(ctx context.Context, namespace, name *string) (<-chan *store.Placement, error)
	BindingChanged(ctx context.Context, namespace *string, placement *string) (<-chan *store.Binding, error)
}

// RolloutResolver resolves the fields of Rollout.
//
// Deprecated: Use NewHandler.
type RolloutResolver interface {
	Images(ctx context.Context, obj *store.Rollout) ([]model.ContainerImage, error)
	PreviousImages(ctx context.Context, obj *store.Rollout) ([]model.ContainerImage, error)

	UndoOf(ctx context.Context, obj *store.Rollout) (*string, error)

	Pods(ctx context.Context, obj *store.Rollout, first int32, after *string) (*model.PodConnection, error)
}

// WorkloadResolver resolves the fields of Workload.
//
// Deprecated: Use NewHandler.
type WorkloadResolver interface {
	Rollout(ctx context.Context, obj *store.Workload) (*string, error)
	StandbyPool(ctx context.Context, obj *store.Workload) (*string, error)
}
