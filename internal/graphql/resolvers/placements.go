package resolvers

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
	view, err := q.service.Placement(ctx, ref(namespace, name))
	return view, q.explain(ctx, err)
}

func (q queries) Placements(
	ctx context.Context, namespace *string, first int32, after *string,
) (*model.PlacementConnection, error) {
	page, err := q.service.Placements(ctx, orZero(namespace), paging(first, after))
	return (*model.PlacementConnection)(connection(page, after)), q.explain(ctx, err)
}

func (q queries) PlacementSpec(ctx context.Context, namespace, name string) (map[string]any, error) {
	spec, err := q.service.PlacementSpec(ctx, ref(namespace, name))
	return spec, q.explain(ctx, err)
}

func (q queries) Bindings(
	ctx context.Context, namespace, placement *string, first int32, after *string,
) (*model.BindingConnection, error) {
	page, err := q.service.Bindings(ctx, ref(orZero(namespace), orZero(placement)), paging(first, after))
	return (*model.BindingConnection)(connection(page, after)), q.explain(ctx, err)
}

func (m mutations) PutPlacement(
	ctx context.Context, namespace, name string, spec map[string]any, dryRun bool, version *string,
) (*store.Placement, error) {
	view, _, err := m.service.PutPlacement(ctx, ref(namespace, name), spec, writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}

func (m mutations) DeletePlacement(
	ctx context.Context, namespace, name string, dryRun bool, version *string,
) (*store.Placement, error) {
	view, err := m.service.DeletePlacement(ctx, ref(namespace, name), writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}

// Bindings returns an empty page for a placement that has been deleted, or that exists only in a dry run's reply.
func (f placementFields) Bindings(
	ctx context.Context, p *store.Placement, first int32, after *string,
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
