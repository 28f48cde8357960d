package packed

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// index finds the entries of all namespaces by a value that is extracted from their objects.
type index[T any] struct {
	extract client.IndexerFunc
	entries map[string][]*entry[T]
}

func (x *index[T]) add(e *entry[T], object client.Object) {
	values := x.extract(object)
	for i, value := range values {
		if !slices.Contains(values[:i], value) {
			x.entries[value] = append(x.entries[value], e)
		}
	}
}

func (x *index[T]) remove(e *entry[T], object client.Object) {
	for _, value := range x.extract(object) {
		entries := x.entries[value]
		switch i := slices.Index(entries, e); {
		case i < 0: // The object has this value twice.
		case len(entries) == 1:
			delete(x.entries, value)
		default:
			x.entries[value] = slices.Delete(entries, i, i+1)
		}
	}
}
