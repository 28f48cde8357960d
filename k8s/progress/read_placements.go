package progress

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Cluster returns one cluster.
func (r *Reader) Cluster(ctx context.Context, name string) (*store.Cluster, error) {
	return readPlain[store.Cluster](ctx, r, store.Clusters, "", name)
}

// Clusters returns a page of clusters, ordered by name. The query must be for all namespaces.
func (r *Reader) Clusters(ctx context.Context, q Query) (store.Page[*store.Cluster], error) {
	return listPlain[store.Cluster](ctx, r, store.Clusters, "", q, q.NamespacesToList())
}

// Placement returns one placement.
func (r *Reader) Placement(ctx context.Context, namespace, name string) (*store.Placement, error) {
	return readPlain[store.Placement](ctx, r, store.Placements, namespace, name)
}

// Placements returns a page of placements, ordered by namespace and name.
func (r *Reader) Placements(ctx context.Context, q Query) (store.Page[*store.Placement], error) {
	return listPlain[store.Placement](ctx, r, store.Placements, "", q, q.NamespacesToList())
}

// Bindings returns a page of bindings, ordered by namespace, placement and cluster. With a
// placement's name, the query must be for its one namespace.
func (r *Reader) Bindings(ctx context.Context, placement string, q Query) (store.Page[*store.Binding], error) {
	if placement == "" {
		return listPlain[store.Binding](ctx, r, store.Bindings, "", q, q.NamespacesToList())
	}
	return listPlain[store.Binding](
		ctx,
		r,
		store.Bindings,
		keyOf(q.Namespaces[0], placement, ""),
		Query{Limit: q.Limit, After: q.After},
		q.Namespaces,
		client.MatchingLabels{v1alpha1.LabelPlacement: placement},
	)
}
