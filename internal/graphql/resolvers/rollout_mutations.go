package resolvers

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

func (m mutations) CreateRollout(
	ctx context.Context, input model.CreateRolloutInput, key *string, dryRun bool,
) (*store.Rollout, error) {
	images, err := imageMap("images", input.Images)
	if err != nil {
		return nil, err
	}
	rollout := &service.RolloutInput{
		Target:     input.Target,
		Images:     images,
		Patch:      input.Patch,
		Restart:    input.Restart,
		ToRevision: input.ToRevision,
		PlanInput:  input.PlanInput,
	}
	options := service.CreateOptions{Write: writeOptions(dryRun, nil), IdempotencyKey: orZero(key)}
	view, _, err := m.service.Create(ctx, input.Namespace, rollout, options)
	return view, m.explain(ctx, err)
}

func (m mutations) UndoRollout(
	ctx context.Context, namespace, name string, plan *service.PlanInput, key *string, dryRun bool, version *string,
) (*store.Rollout, error) {
	options := service.CreateOptions{Write: writeOptions(dryRun, version), IdempotencyKey: orZero(key)}
	view, _, err := m.service.Undo(ctx, ref(namespace, name), orZero(plan), options)
	return view, m.explain(ctx, err)
}

func (m mutations) ResizeBatches(
	ctx context.Context, namespace, name string, batches []service.BatchInput,
	dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	view, err := m.service.Resize(ctx, ref(namespace, name), batches, steerOptions(dryRun, version, reason, override))
	return view, m.explain(ctx, err)
}

func (m mutations) DeleteRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	view, err := m.service.Delete(ctx, ref(namespace, name), steerOptions(dryRun, version, reason, override))
	return view, m.explain(ctx, err)
}

func (m mutations) PauseRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	return m.command(ctx, namespace, name, service.Pause, nil, steerOptions(dryRun, version, reason, override))
}

func (m mutations) ResumeRollout(
	ctx context.Context, namespace, name string, batch *int32,
	dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	return m.command(ctx, namespace, name, service.Resume, batch, steerOptions(dryRun, version, reason, override))
}

func (m mutations) PromoteRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	return m.command(ctx, namespace, name, service.Promote, nil, steerOptions(dryRun, version, reason, override))
}

func (m mutations) RetryRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	return m.command(ctx, namespace, name, service.Retry, nil, steerOptions(dryRun, version, reason, override))
}

func (m mutations) AbortRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	return m.command(ctx, namespace, name, service.Abort, nil, steerOptions(dryRun, version, reason, override))
}

func (m mutations) command(
	ctx context.Context, namespace, name string, action service.Action, batch *int32, w service.Write,
) (*store.Rollout, error) {
	view, err := m.service.Command(ctx, ref(namespace, name), action, batch, w)
	return view, m.explain(ctx, err)
}

func steerOptions(dryRun bool, version, reason *string, override bool) service.Write {
	w := writeOptions(dryRun, version)
	w.Reason = orZero(reason)
	w.Override = override
	return w
}

func imageMap(path string, list []model.ContainerImage) (map[string]string, error) {
	return toMap(path, "container", list, func(e model.ContainerImage) (string, string) { return e.Container, e.Image })
}
