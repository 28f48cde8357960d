package watch

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Referrers knows the names of the objects that refer to something, as rollouts do to their targets. An index of the
// cache would copy those objects for each event of each pod.
//
// It can be behind the cache, but loses no event that way: a referrer is reported after it has been noted.
type Referrers[K comparable] struct {
	refersTo func(client.Object) (_ K, refers bool)
	changed  Changed

	mu    sync.Mutex
	names map[K][]types.NamespacedName
}

// NewReferrers returns Referrers that know none until Follow is called.
func NewReferrers[K comparable](refersTo func(client.Object) (_ K, refers bool), changed Changed) *Referrers[K] {
	return &Referrers[K]{refersTo: refersTo, changed: changed, names: map[K][]types.NamespacedName{}}
}

// Follow notes and reports each object of one type that is added, changed or deleted.
func (r *Referrers[K]) Follow(ctx context.Context, informers cache.Cache, of client.Object) error {
	return subscribe(ctx, informers, of, func(before, after client.Object) {
		r.changed(r.note(before, after), 0)
	})
}

func (r *Referrers[K]) note(before, after client.Object) (name types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if before != nil {
		name = client.ObjectKeyFromObject(before)
		key, _ := r.refersTo(before) // The last state of a deleted object may no longer refer to it.
		r.names[key] = slices.DeleteFunc(r.names[key], func(other types.NamespacedName) bool { return other == name })
		if len(r.names[key]) == 0 {
			delete(r.names, key)
		}
	}
	if after != nil {
		name = client.ObjectKeyFromObject(after)
		if key, refers := r.refersTo(after); refers {
			r.names[key] = append(r.names[key], name)
		}
	}
	return name
}

// Report reports the objects that refer to a key.
func (r *Referrers[K]) Report(key K, within time.Duration) {
	r.mu.Lock()
	names := slices.Clone(r.names[key])
	r.mu.Unlock()
	for _, name := range names {
		r.changed(name, within)
	}
}
