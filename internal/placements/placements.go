// Package placements reads what the rules of k8s/plan/placement need from the hub cluster.
package placements

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// clusterIndex has a binding's cluster.
const clusterIndex = "cluster"

// Index prepares a cache for this package.
func Index(ctx context.Context, informers cache.Cache) error {
	if err := read.Inform(ctx, informers, &v1alpha1.Cluster{}, &v1alpha1.Placement{}); err != nil {
		return err
	}
	byCluster := func(object client.Object) []string { return []string{object.(*v1alpha1.Binding).Spec.Cluster} }
	return informers.IndexField(ctx, &v1alpha1.Binding{}, clusterIndex, byCluster)
}

// LoadFleet reads a placement's bindings, and all the clusters.
func LoadFleet(
	ctx context.Context, bindingsFrom, clustersFrom client.Reader, placement *v1alpha1.Placement, now time.Time,
) (*plan.Fleet, error) {
	var bindings v1alpha1.BindingList
	labelled := client.MatchingLabels{v1alpha1.LabelPlacement: placement.Name}
	if err := bindingsFrom.List(ctx, &bindings, client.InNamespace(placement.Namespace), labelled); err != nil {
		return nil, err
	}
	var clusters v1alpha1.ClusterList
	if err := clustersFrom.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	fleet := plan.NewFleet(placement, now)
	fleet.Clusters = clusters.Items
	fleet.Bindings = slices.DeleteFunc(bindings.Items, func(binding v1alpha1.Binding) bool {
		return binding.Spec.Placement != placement.Name
	})
	return fleet, nil
}

// BindingsOf returns a cluster's bindings in all namespaces. They must not be changed.
func BindingsOf(ctx context.Context, from read.Source, cluster string) ([]v1alpha1.Binding, error) {
	var list v1alpha1.BindingList
	if from.Indexed {
		ofCluster := client.MatchingFields{clusterIndex: cluster}
		err := from.Dependents.List(ctx, &list, ofCluster, client.UnsafeDisableDeepCopy)
		return list.Items, err
	}
	err := from.Dependents.List(ctx, &list)
	isElsewhere := func(binding v1alpha1.Binding) bool { return binding.Spec.Cluster != cluster }
	return slices.DeleteFunc(list.Items, isElsewhere), err
}

// Watch reports a placement whenever it changes, or one of its bindings, or any cluster.
func Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	report := func(object client.Object) {
		switch object := object.(type) {
		case *v1alpha1.Placement:
			changed(client.ObjectKeyFromObject(object), 0)
		case *v1alpha1.Binding:
			changed(types.NamespacedName{Namespace: object.Namespace, Name: object.Spec.Placement}, 0)
		case *v1alpha1.Cluster:
			var all v1alpha1.PlacementList
			_ = informers.List(ctx, &all, client.UnsafeDisableDeepCopy) // It fails only while the cache stops.
			for i := range all.Items {
				changed(client.ObjectKeyFromObject(&all.Items[i]), watch.Debounce)
			}
		}
	}
	return watch.OnChange(ctx, informers, report, &v1alpha1.Placement{}, &v1alpha1.Binding{}, &v1alpha1.Cluster{})
}
