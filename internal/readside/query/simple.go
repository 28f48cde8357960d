package query

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/store"
)

// getSimple returns the view of an object that is shown without reading any other. See entry.SimpleView.
func getSimple[T any](ctx context.Context, r *Reader, collection store.Collection, namespace, name string) (*T, error) {
	if cached := cachedView[T](ctx, r, collection, entry.Key(namespace, name)); cached != nil {
		return cached, nil
	}
	object := entry.NewObject(collection)
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		return nil, err
	}
	r.Stored(object)
	return entry.SimpleView(object).(*T), nil
}

// listSimple returns a page of the views of such objects.
func listSimple[T any](ctx context.Context, r *Reader, collection store.Collection, q Query) (store.Page[*T], error) {
	wanted, err := q.keyRange(collection, "", "")
	if err != nil {
		return store.Page[*T]{}, err
	}
	list := func(add entry.Sink) error { return r.eachSimple(ctx, collection, q, add) }
	return cachedOrLivePage[*T](ctx, r, wanted, list)
}

// eachSimple lists such objects in the query's namespaces from Kubernetes, and makes the entry of each.
func (r *Reader) eachSimple(
	ctx context.Context, collection store.Collection, q Query, add entry.Sink, options ...client.ListOption,
) error {
	addObject := func(object client.Object) {
		r.Stored(object)
		add(entry.Simple(object))
	}
	return eachLive(ctx, r, collection, q.NamespacesToList(), addObject, options...)
}
