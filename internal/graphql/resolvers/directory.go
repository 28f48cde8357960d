package resolvers

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/store"
)

type (
	workloadFields struct{ *resolver }
	revisionFields struct{}
)

func (r *resolver) Workload() generated.WorkloadResolver { return workloadFields{r} }
func (r *resolver) Revision() generated.RevisionResolver { return revisionFields{} }

func (q queries) Viewer(ctx context.Context) (*store.Viewer, error) {
	view, err := q.service.Viewer(ctx)
	return view, q.explain(ctx, err)
}

func (q queries) Namespaces(ctx context.Context, first int32, after *string) (*model.NamespaceConnection, error) {
	page, err := q.service.Namespaces(ctx, paging(first, after))
	return (*model.NamespaceConnection)(connection(page, after)), q.explain(ctx, err)
}

func (q queries) Workloads(
	ctx context.Context, namespace *string, first int32, after *string,
) (*model.WorkloadConnection, error) {
	page, err := q.service.Workloads(ctx, orZero(namespace), paging(first, after))
	return (*model.WorkloadConnection)(connection(page, after)), q.explain(ctx, err)
}

func (q queries) Workload(ctx context.Context, namespace, name string, kind store.TargetKind) (*store.Workload, error) {
	view, err := q.service.Workload(ctx, kind, ref(namespace, name))
	return view, q.explain(ctx, err)
}

func (workloadFields) Rollout(_ context.Context, w *store.Workload) (*string, error) {
	return orNull(w.Rollout), nil
}

func (workloadFields) StandbyPool(_ context.Context, w *store.Workload) (*string, error) {
	return orNull(w.StandbyPool), nil
}

func (workloadFields) Policy(_ context.Context, w *store.Workload) (*string, error) {
	return orNull(w.Policy), nil
}

func (workloadFields) PolicyNamespace(_ context.Context, w *store.Workload) (*string, error) {
	return orNull(w.PolicyNamespace), nil
}

func (workloadFields) RejectedBy(_ context.Context, w *store.Workload) (*string, error) {
	return orNull(w.RejectedBy), nil
}

func (f workloadFields) Revisions(
	ctx context.Context, w *store.Workload, first int32, after *string,
) (*model.RevisionConnection, error) {
	page, err := f.service.Revisions(ctx, w.Kind, ref(w.Namespace, w.Name), paging(first, after))
	return (*model.RevisionConnection)(connection(page, after)), f.explain(ctx, err)
}

func (revisionFields) Images(_ context.Context, r *store.Revision) ([]model.ContainerImage, error) {
	return imageList(r.Images)
}

func (revisionFields) Rollout(_ context.Context, r *store.Revision) (*string, error) {
	return orNull(r.Rollout), nil
}
