package progress

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// PoolView shows a pool. Its status has every count, because few pods stand by and they seldom change.
func PoolView(pool *v1alpha1.StandbyPool) *store.StandbyPool {
	return &store.StandbyPool{
		Namespace:       pool.Namespace,
		Name:            pool.Name,
		UID:             string(pool.UID),
		ResourceVersion: pool.ResourceVersion,
		Generation:      pool.Generation,
		Target: store.Target{
			Kind: store.TargetKind(pool.Spec.Target.Kind),
			Name: pool.Spec.Target.Name,
		},
		Replicas:   pool.Spec.Replicas,
		Standby:    pool.Status.Standby,
		Ready:      pool.Status.Ready,
		Promoted:   pool.Status.Promoted,
		ColdStarts: pool.Status.ColdStarts,
		Conditions: conditionsAt(pool.Status.Conditions, pool.Generation),
		CreatedAt:  pool.CreationTimestamp.UTC(),
	}
}

func (b *builder) pool(ctx context.Context, pool *v1alpha1.StandbyPool, keep func(store.Change)) error {
	pods, err := pools.Pods(ctx, b.source, pool)
	if err == nil {
		err = b.pods(ctx, store.PoolPods, pool, pods, keep)
	}
	keep(plainEntry(pool))
	return err
}

// Pool returns one pool.
func (r *Reader) Pool(ctx context.Context, namespace, name string) (*store.StandbyPool, error) {
	return readPlain[store.StandbyPool](ctx, r, store.Pools, namespace, name)
}

// Pools returns a page of pools, ordered by namespace and name.
func (r *Reader) Pools(ctx context.Context, q Query) (store.Page[*store.StandbyPool], error) {
	return listPlain[store.StandbyPool](ctx, r, store.Pools, "", q, q.NamespacesToList())
}

// PoolPods returns a page of a pool's standby pods, ordered by name.
func (r *Reader) PoolPods(
	ctx context.Context,
	namespace, name string,
	q Query,
) (page store.Page[store.Pod], err error) {
	wanted, err := q.within(store.PoolPods, keyOf(namespace, name, ""), "")
	if err != nil {
		return page, err
	}
	if cachedView[store.StandbyPool](ctx, r, store.Pools, keyOf(namespace, name)) != nil {
		if page, ok := cachedPage[store.Pod](ctx, r, wanted); ok {
			return page, nil
		}
	}
	var pool v1alpha1.StandbyPool
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &pool); err != nil {
		return page, err
	}
	return pick[store.Pod](wanted, func(keep func(store.Change)) error { return r.live().pool(ctx, &pool, keep) })
}
