package query

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Cluster returns one cluster.
func (r *Reader) Cluster(ctx context.Context, name string) (*store.Cluster, error) {
	return getSimple[store.Cluster](ctx, r, store.Clusters, "", name)
}

// Clusters returns a page of clusters, ordered by name. The query must be for all namespaces.
func (r *Reader) Clusters(ctx context.Context, q Query) (store.Page[*store.Cluster], error) {
	return listSimple[store.Cluster](ctx, r, store.Clusters, q)
}

// Placement returns one placement.
func (r *Reader) Placement(ctx context.Context, namespace, name string) (*store.Placement, error) {
	return getSimple[store.Placement](ctx, r, store.Placements, namespace, name)
}

// Placements returns a page of placements, ordered by namespace and name.
func (r *Reader) Placements(ctx context.Context, q Query) (store.Page[*store.Placement], error) {
	return listSimple[store.Placement](ctx, r, store.Placements, q)
}

// Bindings returns a page of bindings, ordered by namespace, placement and cluster. With a placement's name, the query
// must be for its one namespace.
func (r *Reader) Bindings(ctx context.Context, placement string, q Query) (store.Page[*store.Binding], error) {
	if placement == "" {
		return listSimple[store.Binding](ctx, r, store.Bindings, q)
	}
	// The namespace is already in the parent, and a cluster's name follows that.
	parent := entry.Key(q.Namespaces[0], placement, "")
	wanted, err := q.rangeBelow(store.Bindings, parent)
	if err != nil {
		return store.Page[*store.Binding]{}, err
	}
	return cachedOrLivePage[*store.Binding](ctx, r, wanted, func(add entry.Sink) error {
		return r.eachSimple(ctx, store.Bindings, q, add, client.MatchingLabels{v1alpha1.LabelPlacement: placement})
	})
}
