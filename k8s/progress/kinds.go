package progress

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// kinds has the object and the list behind each collection that is streamed.
var kinds = map[store.Collection]func() (client.Object, client.ObjectList){
	store.Rollouts:    func() (client.Object, client.ObjectList) { return &v1alpha1.Rollout{}, &v1alpha1.RolloutList{} },
	store.SidecarSets: func() (client.Object, client.ObjectList) { return &v1alpha1.SidecarSet{}, &v1alpha1.SidecarSetList{} },
	store.Pools:       func() (client.Object, client.ObjectList) { return &v1alpha1.StandbyPool{}, &v1alpha1.StandbyPoolList{} },
	store.Clusters:    func() (client.Object, client.ObjectList) { return &v1alpha1.Cluster{}, &v1alpha1.ClusterList{} },
	store.Placements:  func() (client.Object, client.ObjectList) { return &v1alpha1.Placement{}, &v1alpha1.PlacementList{} },
	store.Bindings:    func() (client.Object, client.ObjectList) { return &v1alpha1.Binding{}, &v1alpha1.BindingList{} },
}

// placeOf says where the cache has an object's view. A cluster's key has an empty namespace.
func placeOf(object client.Object) (store.Collection, string) {
	key := keyOf(object.GetNamespace(), object.GetName())
	switch object := object.(type) {
	case *v1alpha1.SidecarSet:
		return store.SidecarSets, key
	case *v1alpha1.StandbyPool:
		return store.Pools, key
	case *v1alpha1.Cluster:
		return store.Clusters, key
	case *v1alpha1.Placement:
		return store.Placements, key
	case *v1alpha1.Binding:
		return store.Bindings, keyOf(object.Namespace, object.Spec.Placement, object.Spec.Cluster)
	}
	return store.Rollouts, key
}

// plainView is for the kinds whose view is made of the object alone.
func plainView(object client.Object) any {
	switch object := object.(type) {
	case *v1alpha1.StandbyPool:
		return PoolView(object)
	case *v1alpha1.Cluster:
		return ClusterView(object)
	case *v1alpha1.Placement:
		return PlacementView(object)
	}
	return BindingView(object.(*v1alpha1.Binding))
}

func plainEntry(object client.Object) store.Change {
	collection, key := placeOf(object)
	return entry(collection, key, versionOf(object), plainView(object))
}

func readPlain[T any](ctx context.Context, r *Reader, collection store.Collection, namespace, name string) (*T, error) {
	if view := cachedView[T](ctx, r, collection, keyOf(namespace, name)); view != nil {
		return view, nil
	}
	object, _ := kinds[collection]()
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		return nil, err
	}
	r.Stored(object)
	return plainView(object).(*T), nil
}

// listPlain returns a page of the keys that go on from parent with one of the query's namespaces. Scope has the namespaces to list.
func listPlain[T any](
	ctx context.Context,
	r *Reader,
	collection store.Collection,
	parent string,
	q Query,
	scope []string,
	options ...client.ListOption,
) (page store.Page[*T], err error) {
	wanted, err := q.within(collection, parent, "")
	if err != nil {
		return page, err
	}
	if page, ok := cachedPage[*T](ctx, r, wanted); ok {
		return page, nil
	}
	return pick[*T](
		wanted,
		func(keep func(store.Change)) error { return r.livePlain(ctx, collection, scope, keep, options...) },
	)
}

func (r *Reader) livePlain(
	ctx context.Context,
	collection store.Collection,
	namespaces []string,
	keep func(store.Change),
	options ...client.ListOption,
) error {
	for _, namespace := range namespaces {
		_, list := kinds[collection]()
		if err := r.kube.List(ctx, list, append(options, client.InNamespace(namespace))...); err != nil {
			return err
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error { // Each of these is a list.
			r.Stored(item.(client.Object))
			keep(plainEntry(item.(client.Object)))
			return nil
		})
	}
	return nil
}
