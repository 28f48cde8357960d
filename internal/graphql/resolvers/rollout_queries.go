package resolvers

import (
	"context"
	"time"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

func (q queries) Rollout(
	ctx context.Context, namespace, name string, waitFor []store.Phase, timeoutSeconds int32,
) (*store.Rollout, error) {
	if len(waitFor) > 0 {
		view, err := q.service.Await(ctx, ref(namespace, name), waitFor, time.Duration(timeoutSeconds)*time.Second)
		return view, q.explain(ctx, err)
	}
	view, err := q.service.Rollout(ctx, ref(namespace, name))
	return view, q.explain(ctx, err)
}

func (q queries) Rollouts(
	ctx context.Context, namespace *string, phase *store.Phase, group *string, first int32, after *string,
) (*model.RolloutConnection, error) {
	filter := service.RolloutFilter{Phase: orZero(phase), Group: orZero(group)}
	page, err := q.service.FindRollouts(ctx, orZero(namespace), filter, paging(first, after))
	return (*model.RolloutConnection)(connection(page, after)), q.explain(ctx, err)
}

func (f rolloutFields) Pods(
	ctx context.Context, r *store.Rollout, first int32, after *string,
) (*model.PodConnection, error) {
	page, err := f.service.Pods(ctx, ref(r.Namespace, r.Name), paging(first, after))
	return (*model.PodConnection)(connection(page, after)), f.explain(ctx, err)
}

func (rolloutFields) Images(_ context.Context, r *store.Rollout) ([]model.ContainerImage, error) {
	return imageList(r.Images)
}

func (rolloutFields) PreviousImages(_ context.Context, r *store.Rollout) ([]model.ContainerImage, error) {
	return imageList(r.PreviousImages)
}

func (rolloutFields) Labels(_ context.Context, r *store.Rollout) ([]model.Label, error) {
	return LabelList(r.Labels), nil
}

func (rolloutFields) UndoOf(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.UndoOf), nil
}

func (rolloutFields) RetryOf(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.RetryOf), nil
}

func (rolloutFields) Policy(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.Policy), nil
}

func (rolloutFields) PolicyNamespace(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.PolicyNamespace), nil
}

func (rolloutFields) Group(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.Group), nil
}

func (rolloutFields) SupersededBy(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.SupersededBy), nil
}

func (rolloutFields) StableRevision(_ context.Context, r *store.Rollout) (*string, error) {
	return orNull(r.StableRevision), nil
}

func (podFields) Images(_ context.Context, p *store.Pod) ([]model.ContainerImage, error) {
	return imageList(p.Images)
}

func (podFields) Reason(_ context.Context, p *store.Pod) (*string, error) {
	return orNull(p.Reason), nil
}

func (podFields) Node(_ context.Context, p *store.Pod) (*string, error) { return orNull(p.Node), nil }

func (batchFields) Gate(_ context.Context, b *store.Batch) (*store.Gate, error) {
	return orNull(b.Gate), nil
}

func (checkFields) Verdict(_ context.Context, c *store.Check) (*store.Verdict, error) {
	return orNull(c.Verdict), nil
}

func (checkFields) Message(_ context.Context, c *store.Check) (*string, error) {
	return orNull(c.Message), nil
}

func (historyFields) Message(_ context.Context, e *store.HistoryEntry) (*string, error) {
	return orNull(e.Message), nil
}
