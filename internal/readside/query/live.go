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
	addItem := func(item runtime.Object) error {
		object := item.(Object)
		key := entry.Key(object.GetNamespace(), object.GetName())
		byKey[key] = object
		keys.add(entry.New(wanted.Collection, key, 0, nil, tagsOf(object)...))
		return nil
	}
	for _, namespace := range q.NamespacesToList() {
		list := entry.NewList(wanted.Collection)
		if err := r.kube.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return page, err
		}
		if err := meta.EachListItem(list, addItem); err != nil {
			return page, err
		}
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
