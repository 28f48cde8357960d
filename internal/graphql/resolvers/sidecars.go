package resolvers

import (
	"cmp"
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type (
	sidecarSetFields struct{ *resolver }
	podSidecarFields struct{}
)

func (r *resolver) SidecarSet() generated.SidecarSetResolver { return sidecarSetFields{r} }
func (r *resolver) PodSidecar() generated.PodSidecarResolver { return podSidecarFields{} }

func (q queries) SidecarSet(ctx context.Context, namespace, name string, platformWide bool) (*store.SidecarSet, error) {
	if platformWide {
		view, err := q.service.PlatformSidecarSet(ctx, ref(namespace, name))
		return view, q.explain(ctx, err)
	}
	view, err := q.service.SidecarSet(ctx, ref(namespace, name))
	return view, q.explain(ctx, err)
}

func (q queries) SidecarSets(
	ctx context.Context, namespace *string, first int32, after *string,
) (*model.SidecarSetConnection, error) {
	page, err := q.service.SidecarSets(ctx, orZero(namespace), paging(first, after))
	return (*model.SidecarSetConnection)(connection(page, after)), q.explain(ctx, err)
}

func (q queries) SidecarSetPods(
	ctx context.Context, namespace, name string, state *store.SidecarState, injected, healthy *bool,
	reason *string, platformWide bool, manager *store.SidecarManager, first int32, after *string,
) (*model.PodSidecarConnection, error) {
	filter := service.SidecarFilter{
		State:        orZero(state),
		Injected:     injected,
		Healthy:      healthy,
		Reason:       orZero(reason),
		PlatformWide: platformWide,
		Manager:      orZero(manager),
	}
	page, err := q.service.SidecarPods(ctx, ref(namespace, name), filter, paging(first, after))
	return (*model.PodSidecarConnection)(connection(page, after)), q.explain(ctx, err)
}

func (q queries) SidecarSetSpec(ctx context.Context, namespace, name string) (map[string]any, error) {
	spec, err := q.service.SidecarSetSpec(ctx, ref(namespace, name))
	return spec, q.explain(ctx, err)
}

func (q queries) PodSidecars(ctx context.Context, namespace, name string) ([]store.PodSidecar, error) {
	views, err := q.service.PodSidecars(ctx, ref(namespace, name))
	return views, q.explain(ctx, err)
}

func (m mutations) PutSidecarSet(
	ctx context.Context, namespace, name string, spec map[string]any, dryRun bool, version *string,
) (*store.SidecarSet, error) {
	view, _, err := m.service.PutSidecarSet(ctx, ref(namespace, name), spec, writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}

func (m mutations) DeleteSidecarSet(
	ctx context.Context, namespace, name string, dryRun bool, version *string,
) (*store.SidecarSet, error) {
	view, err := m.service.DeleteSidecarSet(ctx, ref(namespace, name), writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}

func (f sidecarSetFields) Pods(
	ctx context.Context, set *store.SidecarSet, state *store.SidecarState, injected, healthy *bool,
	reason *string, first int32, after *string,
) (*model.PodSidecarConnection, error) {
	namespace := cmp.Or(set.Scope, set.Namespace)
	isShare := set.Scope != ""
	return queries(f).SidecarSetPods(
		ctx, namespace, set.Name, state, injected, healthy, reason, isShare, nil, first, after,
	)
}

func (sidecarSetFields) Scope(_ context.Context, set *store.SidecarSet) (*string, error) {
	return orNull(set.Scope), nil
}

func (sidecarSetFields) Rollout(_ context.Context, set *store.SidecarSet) (*string, error) {
	return orNull(set.Rollout), nil
}

func (podSidecarFields) Images(_ context.Context, view *store.PodSidecar) ([]model.ContainerImage, error) {
	return imageList(view.Images)
}
