package resolvers

import (
	"context"
	"maps"
	"slices"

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
	input := service.ClusterInput{Namespaces: spec.Namespaces, Kubeconfig: spec.Kubeconfig}
	if spec.Labels != nil {
		input.Labels = map[string]string{}
	}
	for _, label := range spec.Labels {
		if _, repeated := input.Labels[label.Key]; repeated {
			return nil, m.explain(ctx, &service.Error{Code: service.Invalid, Message: "labels: give each key once"})
		}
		input.Labels[label.Key] = label.Value
	}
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
	labels := make([]model.Label, 0, len(cluster.Labels))
	for _, key := range slices.Sorted(maps.Keys(cluster.Labels)) {
		labels = append(labels, model.Label{Key: key, Value: cluster.Labels[key]})
	}
	return labels, nil
}
