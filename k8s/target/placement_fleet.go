package target

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/placement"
)

// LoadPlacement reads a placement's bindings, and all the clusters.
func LoadPlacement(
	ctx context.Context,
	bindingsFrom, clustersFrom client.Reader,
	p *v1alpha1.Placement,
	now time.Time,
) (*placement.Fleet, error) {
	var bindings v1alpha1.BindingList
	var clusters v1alpha1.ClusterList
	if err := bindingsFrom.List(
		ctx,
		&bindings,
		client.InNamespace(p.Namespace),
		client.MatchingLabels{v1alpha1.LabelPlacement: p.Name},
	); err != nil {
		return nil, err
	}
	if err := clustersFrom.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	fleet := placement.NewFleet(p, now)
	fleet.Clusters = clusters.Items
	fleet.Bindings = slices.DeleteFunc(
		bindings.Items,
		func(b v1alpha1.Binding) bool { return b.Spec.Placement != p.Name },
	)
	return fleet, nil
}

// BindingsOf returns a cluster's bindings in all namespaces. They must not be changed.
func BindingsOf(ctx context.Context, source Source, cluster string) ([]v1alpha1.Binding, error) {
	var list v1alpha1.BindingList
	if source.indexed {
		err := source.dependents.List(
			ctx,
			&list,
			client.MatchingFields{clusterIndex: cluster},
			client.UnsafeDisableDeepCopy,
		)
		return list.Items, err
	}
	err := source.dependents.List(ctx, &list)
	return slices.DeleteFunc(list.Items, func(b v1alpha1.Binding) bool { return b.Spec.Cluster != cluster }), err
}

// WatchPlacements reports a placement whenever it changes, or one of its bindings, or any cluster.
func WatchPlacements(ctx context.Context, c cache.Cache, changed Changed) error {
	return OnChange(ctx, c, func(object client.Object) {
		switch object := object.(type) {
		case *v1alpha1.Placement:
			changed(client.ObjectKeyFromObject(object), 0)
		case *v1alpha1.Binding:
			changed(types.NamespacedName{Namespace: object.Namespace, Name: object.Spec.Placement}, 0)
		default:
			var all v1alpha1.PlacementList
			_ = c.List(ctx, &all, client.UnsafeDisableDeepCopy) // A cached list fails only while the cache stops.
			for i := range all.Items {
				changed(client.ObjectKeyFromObject(&all.Items[i]), burst)
			}
		}
	}, &v1alpha1.Placement{}, &v1alpha1.Binding{}, &v1alpha1.Cluster{})
}
