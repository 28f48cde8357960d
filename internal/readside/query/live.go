package query

import (
	"context"
	"iter"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/store"
)

// eachLive visits a collection's objects in Kubernetes. With a client.Limit, it holds only so many at a time.
func eachLive[Object client.Object](
	ctx context.Context,
	r *Reader,
	collection store.Collection,
	namespaces []string,
	visit func(Object),
	options ...client.ListOption,
) error {
	visitItem := func(item runtime.Object) error {
		visit(item.(Object))
		return nil
	}
	for _, namespace := range namespaces {
		wanted := (&client.ListOptions{Namespace: namespace}).ApplyOptions(options)
		for hasMore := true; hasMore; hasMore = wanted.Continue != "" {
			list := entry.NewList(collection)
			if err := r.kube.List(ctx, list, wanted); err != nil {
				return err
			}
			if err := meta.EachListItem(list, visitItem); err != nil {
				return err
			}
			wanted.Continue = list.GetContinue()
		}
	}
	return nil
}

// showOne answers a read of one object from Kubernetes, with the function that shows a page of them.
func showOne[Object client.Object, View any](
	ctx context.Context,
	r *Reader,
	key client.ObjectKey,
	into Object,
	show func(context.Context, []Object) ([]*View, error),
) (*View, error) {
	if err := r.kube.Get(ctx, key, into); err != nil {
		return nil, err
	}
	views, err := show(ctx, []Object{into})
	if err != nil {
		return nil, err
	}
	return views[0], nil
}

// pageThenShow answers a list from Kubernetes. It first pages through entries that have no views, so that only the
// targets of one page are read.
func pageThenShow[Object client.Object, View any](
	ctx context.Context,
	r *Reader,
	q Query,
	wanted viewcache.Range,
	tagsOf func(Object) []string,
	show func(context.Context, []Object) ([]*View, error),
) (page store.Page[*View], err error) {
	keys := pager{wanted: wanted}
	byKey := map[string]Object{}
	err = eachLive(ctx, r, wanted.Collection, q.NamespacesToList(), func(object Object) {
		key := entry.Key(object.GetNamespace(), object.GetName())
		byKey[key] = object
		keys.add(entry.New(wanted.Collection, key, 0, nil, tagsOf(object)...))
	})
	if err != nil {
		return page, err
	}
	found := keys.result()
	page, err = decodePage[*View](found, wanted)
	if err != nil || len(page.Items) == 0 {
		return page, err
	}
	objects := make([]Object, len(page.Items))
	for i := range objects {
		objects[i] = byKey[found.Entries[i].Key]
	}
	page.Items, err = show(ctx, objects)
	return page, err
}

// byNamespace splits objects that are sorted by namespace. It gives each namespace's with the index of the first.
func byNamespace[Object client.Object](objects []Object) iter.Seq2[int, []Object] {
	return func(yield func(int, []Object) bool) {
		for next := 0; next < len(objects); {
			first := next
			for next < len(objects) && objects[next].GetNamespace() == objects[first].GetNamespace() {
				next++
			}
			if !yield(first, objects[first:next]) {
				return
			}
		}
	}
}
