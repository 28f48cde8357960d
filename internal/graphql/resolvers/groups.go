package resolvers

import (
	"context"
	"time"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

func (q queries) RolloutGroup(
	ctx context.Context, namespace, name string, waitFor []store.Phase, timeoutSeconds int32,
) (*store.RolloutGroup, error) {
	if len(waitFor) > 0 {
		view, err := q.service.AwaitGroup(ctx, ref(namespace, name), waitFor, time.Duration(timeoutSeconds)*time.Second)
		return view, q.explain(ctx, err)
	}
	view, err := q.service.Group(ctx, ref(namespace, name))
	return view, q.explain(ctx, err)
}

func (q queries) RolloutGroups(
	ctx context.Context, namespace *string, phase *store.Phase, first int32, after *string,
) (*model.RolloutGroupConnection, error) {
	page, err := q.service.Groups(ctx, orZero(namespace), orZero(phase), paging(first, after))
	return (*model.RolloutGroupConnection)(connection(page, after)), q.explain(ctx, err)
}

func (m mutations) CreateRolloutGroup(
	ctx context.Context, input model.CreateRolloutGroupInput, key *string, dryRun bool,
) (*store.RolloutGroup, error) {
	options := service.CreateOptions{Write: writeOptions(dryRun, nil), IdempotencyKey: orZero(key)}
	view, _, err := m.service.CreateGroup(ctx, input.Namespace, &input.RolloutGroupInput, options)
	return view, m.explain(ctx, err)
}

func (m mutations) UndoRolloutGroup(
	ctx context.Context, namespace, name string, plan *service.GroupUndoInput,
	key *string, dryRun bool, version *string,
) (*store.RolloutGroup, error) {
	options := service.CreateOptions{Write: writeOptions(dryRun, version), IdempotencyKey: orZero(key)}
	view, _, err := m.service.UndoGroup(ctx, ref(namespace, name), orZero(plan), options)
	return view, m.explain(ctx, err)
}

func (m mutations) ResizeGroupBatches(
	ctx context.Context, namespace, name string, batches []service.GroupBatchInput,
	dryRun bool, version, reason *string, override bool,
) (*store.RolloutGroup, error) {
	w := steerOptions(dryRun, version, reason, override)
	view, err := m.service.ResizeGroup(ctx, ref(namespace, name), batches, w)
	return view, m.explain(ctx, err)
}

func (m mutations) DeleteRolloutGroup(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.RolloutGroup, error) {
	view, err := m.service.DeleteGroup(ctx, ref(namespace, name), steerOptions(dryRun, version, reason, override))
	return view, m.explain(ctx, err)
}

func (m mutations) PauseRolloutGroup(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.RolloutGroup, error) {
	return m.groupCommand(ctx, namespace, name, service.Pause, nil, steerOptions(dryRun, version, reason, override))
}

func (m mutations) ResumeRolloutGroup(
	ctx context.Context, namespace, name string, batch *int32,
	dryRun bool, version, reason *string, override bool,
) (*store.RolloutGroup, error) {
	return m.groupCommand(ctx, namespace, name, service.Resume, batch, steerOptions(dryRun, version, reason, override))
}

func (m mutations) PromoteRolloutGroup(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.RolloutGroup, error) {
	return m.groupCommand(ctx, namespace, name, service.Promote, nil, steerOptions(dryRun, version, reason, override))
}

func (m mutations) RetryRolloutGroup(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.RolloutGroup, error) {
	return m.groupCommand(ctx, namespace, name, service.Retry, nil, steerOptions(dryRun, version, reason, override))
}

func (m mutations) AbortRolloutGroup(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.RolloutGroup, error) {
	return m.groupCommand(ctx, namespace, name, service.Abort, nil, steerOptions(dryRun, version, reason, override))
}

func (m mutations) groupCommand(
	ctx context.Context, namespace, name string, action service.Action, batch *int32, w service.Write,
) (*store.RolloutGroup, error) {
	view, err := m.service.CommandGroup(ctx, ref(namespace, name), action, batch, w)
	return view, m.explain(ctx, err)
}
