package query

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Pool returns one pool.
func (r *Reader) Pool(ctx context.Context, namespace, name string) (*store.StandbyPool, error) {
	return getSimple[store.StandbyPool](ctx, r, store.Pools, namespace, name)
}

// Pools returns a page of pools, ordered by namespace and name.
func (r *Reader) Pools(ctx context.Context, q Query) (store.Page[*store.StandbyPool], error) {
	return listSimple[store.StandbyPool](ctx, r, store.Pools, q)
}

// PoolPods returns a page of a pool's standby pods, ordered by name.
func (r *Reader) PoolPods(ctx context.Context, namespace, name string, q Query) (store.Page[store.Pod], error) {
	wanted, err := q.keyRange(store.PoolPods, entry.Key(namespace, name, ""), "")
	if err != nil {
		return store.Page[store.Pod]{}, err
	}
	// Without the pool's own entry, an empty page might only mean that the cache has yet to hear of the pool.
	if cachedView[store.StandbyPool](ctx, r, store.Pools, entry.Key(namespace, name)) != nil {
		if page, ok := cachedPage[store.Pod](ctx, r, wanted); ok {
			return page, nil
		}
	}
	var pool v1alpha1.StandbyPool
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &pool); err != nil {
		return store.Page[store.Pod]{}, err
	}
	return livePage[store.Pod](wanted, func(add entry.Sink) error { return r.liveBuilder().Pool(ctx, &pool, add) })
}
