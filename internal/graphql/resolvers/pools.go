package resolvers

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type poolFields struct{ *resolver }

func (r *resolver) StandbyPool() generated.StandbyPoolResolver { return poolFields{r} }

func (q queries) StandbyPool(ctx context.Context, namespace, name string) (*store.StandbyPool, error) {
	view, err := q.service.Pool(ctx, ref(namespace, name))
	return view, q.explain(ctx, err)
}

func (q queries) StandbyPools(
	ctx context.Context, namespace *string, first int32, after *string,
) (*model.StandbyPoolConnection, error) {
	page, err := q.service.Pools(ctx, orZero(namespace), paging(first, after))
	return (*model.StandbyPoolConnection)(connection(page, after)), q.explain(ctx, err)
}

func (f poolFields) Pods(
	ctx context.Context, pool *store.StandbyPool, first int32, after *string,
) (*model.PodConnection, error) {
	page, err := f.service.PoolPods(ctx, ref(pool.Namespace, pool.Name), paging(first, after))
	return (*model.PodConnection)(connection(page, after)), f.explain(ctx, err)
}

func (m mutations) PutStandbyPool(
	ctx context.Context, namespace, name string, spec service.StandbyPoolInput, dryRun bool, version *string,
) (*store.StandbyPool, error) {
	view, _, err := m.service.PutPool(ctx, ref(namespace, name), spec, writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}

func (m mutations) ResizeStandbyPool(
	ctx context.Context, namespace, name string, replicas int32, dryRun bool, version *string,
) (*store.StandbyPool, error) {
	view, err := m.service.ResizePool(ctx, ref(namespace, name), replicas, writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}

func (m mutations) DeleteStandbyPool(
	ctx context.Context, namespace, name string, dryRun bool, version *string,
) (*store.StandbyPool, error) {
	view, err := m.service.DeletePool(ctx, ref(namespace, name), writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}
