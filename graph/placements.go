package graph

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type placementFields struct{ *resolver }

func (r *resolver) Placement() generated.PlacementResolver { return placementFields{r} }

func (q queries) Placement(ctx context.Context, namespace, name string) (*store.Placement, error) {
	view, err := q.service.Placement(ctx, service.Ref{Namespace: namespace, Name: name})
	return view, q.explain(ctx, err)
}

func (q queries) Placements(
	ctx context.Context,
	namespace *string,
	first int32,
	after *string,
) (*model.PlacementConnection, error) {
	page, err := q.service.Placements(ctx, orZero(namespace), paging(first, after))
	return (*model.PlacementConnection)(connection(page, after)), q.explain(ctx, err)
}

func (q queries) PlacementSpec(ctx context.Context, namespace, name string) (map[string]any, error) {
	spec, err := q.service.PlacementSpec(ctx, service.Ref{Namespace: namespace, Name: name})
	return spec, q.explain(ctx, err)
}

func (q queries) Bindings(
	ctx context.Context,
	namespace, placement *string,
	first int32,
	after *string,
) (*model.BindingConnection, error) {
	page, err := q.service.Bindings(
		ctx,
		service.Ref{Namespace: orZero(namespace), Name: orZero(placement)},
		paging(first, after),
	)
	return (*model.BindingConnection)(connection(page, after)), q.explain(ctx, err)
}

func (m mutations) PutPlacement(
	ctx context.Context,
	namespace, name string,
	spec map[string]any,
	dryRun bool,
	version *string,
) (*store.Placement, error) {
	view, _, err := m.service.PutPlacement(
		ctx,
		service.Ref{Namespace: namespace, Name: name},
		spec,
		write(dryRun, version),
	)
	return view, m.explain(ctx, err)
}

func (m mutations) DeletePlacement(
	ctx context.Context,
	namespace, name string,
	dryRun bool,
	version *string,
) (*store.Placement, error) {
	view, err := m.service.DeletePlacement(ctx, service.Ref{Namespace: namespace, Name: name}, write(dryRun, version))
	return view, m.explain(ctx, err)
}

// Bindings has none for a placement that is gone, or is only a dry run's.
func (f placementFields) Bindings(
	ctx context.Context,
	p *store.Placement,
	first int32,
	after *string,
) (*model.BindingConnection, error) {
	page, err := queries(f).Bindings(ctx, &p.Namespace, &p.Name, first, after)
	if err != nil && f.service.Explain(ctx, err).Code == service.NotFound {
		return page, nil
	}
	return page, err
}

func (placementFields) Rollout(_ context.Context, p *store.Placement) (*string, error) {
	return orNull(p.Rollout), nil
}
