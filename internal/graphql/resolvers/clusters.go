package resolvers

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type clusterFields struct{}

func (r *resolver) Cluster() generated.ClusterResolver { return clusterFields{} }

func (q queries) Cluster(ctx context.Context, name string) (*store.Cluster, error) {
	view, err := q.service.Cluster(ctx, name)
	return view, q.explain(ctx, err)
}

func (q queries) Clusters(ctx context.Context, first int32, after *string) (*model.ClusterConnection, error) {
	page, err := q.service.Clusters(ctx, paging(first, after))
	return (*model.ClusterConnection)(connection(page, after)), q.explain(ctx, err)
}

func (m mutations) PutCluster(
	ctx context.Context, name string, spec model.ClusterSpecInput, dryRun bool, version *string,
) (*store.Cluster, error) {
	labels, err := labelMap(spec.Labels)
	if err != nil {
		return nil, m.explain(ctx, err)
	}
	input := service.ClusterInput{Labels: labels, Namespaces: spec.Namespaces, Kubeconfig: spec.Kubeconfig}
	view, _, err := m.service.PutCluster(ctx, name, input, writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}

func (m mutations) DeleteCluster(
	ctx context.Context, name string, dryRun bool, version *string,
) (*store.UnregisteredCluster, error) {
	view, err := m.service.DeleteCluster(ctx, name, writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}

func (clusterFields) Labels(_ context.Context, cluster *store.Cluster) ([]model.Label, error) {
	return LabelList(cluster.Labels), nil
}
