package resolvers

import (
	"context"
	"errors"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

func (f workloadFields) Pods(
	ctx context.Context, w *store.Workload, first int32, after *string,
) (*model.PodConnection, error) {
	page, err := f.service.WorkloadPods(ctx, w.Kind, ref(w.Namespace, w.Name), paging(first, after))
	return (*model.PodConnection)(connection(page, after)), f.explain(ctx, err)
}

func (f workloadFields) Rollouts(
	ctx context.Context, w *store.Workload, first int32, after *string,
) (*model.RolloutConnection, error) {
	page, err := f.service.WorkloadRollouts(ctx, w.Kind, ref(w.Namespace, w.Name), paging(first, after))
	return (*model.RolloutConnection)(connection(page, after)), f.explain(ctx, err)
}

func (f workloadFields) LiveRollout(ctx context.Context, w *store.Workload) (*store.Rollout, error) {
	if w.Rollout == "" {
		return nil, nil
	}
	view, err := f.service.Rollout(ctx, ref(w.Namespace, w.Rollout))
	return view, f.explain(ctx, ignore(service.NotFound, err))
}

func (f workloadFields) RolloutPolicy(ctx context.Context, w *store.Workload) (*store.RolloutPolicy, error) {
	if w.Policy == "" {
		return nil, nil
	}
	view, err := f.service.Policy(ctx, ref(w.PolicyNamespace, w.Policy))
	return view, f.explain(ctx, ignore(service.NotFound, ignore(service.Forbidden, err)))
}

func (f workloadFields) Pool(ctx context.Context, w *store.Workload) (*store.StandbyPool, error) {
	if w.StandbyPool == "" {
		return nil, nil
	}
	view, err := f.service.Pool(ctx, ref(w.Namespace, w.StandbyPool))
	return view, f.explain(ctx, ignore(service.NotFound, err))
}

func (f rolloutFields) Workload(ctx context.Context, r *store.Rollout) (*store.Workload, error) {
	if targetKind, _ := kind.Of(r.Target.Kind); !targetKind.Workload {
		return nil, nil
	}
	view, err := f.service.Workload(ctx, r.Target.Kind, ref(r.Namespace, r.Target.Name))
	return view, f.explain(ctx, ignore(service.NotFound, err))
}

func (f rolloutFields) UndoneBy(ctx context.Context, r *store.Rollout) (*string, error) {
	name, err := f.service.UndoneBy(ctx, r)
	return orNull(name), f.explain(ctx, err)
}

func (f groupFields) UndoneBy(ctx context.Context, g *store.RolloutGroup) (*string, error) {
	name, err := f.service.GroupUndoneBy(ctx, g)
	return orNull(name), f.explain(ctx, err)
}

// ignore returns nil in place of a refusal with that code. A link that leads nowhere is null, and no error.
func ignore(code service.Code, err error) error {
	if refusal, ok := errors.AsType[*service.Error](err); ok && refusal.Code == code {
		return nil
	}
	return err
}
