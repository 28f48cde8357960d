package graph

import (
	"context"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

// Released resolvers take no reason and no override, so these adapters refuse a write that has one.

var errNoReasons = &service.Error{Code: service.Invalid, Message: "this server takes no reason and no override"}

func (a mutationAdapter) PauseRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	if reason != nil || override {
		return nil, errNoReasons
	}
	return a.MutationResolver.PauseRollout(ctx, namespace, name, dryRun, version)
}

func (a mutationAdapter) ResumeRollout(
	ctx context.Context, namespace, name string, batch *int32,
	dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	if reason != nil || override {
		return nil, errNoReasons
	}
	return a.MutationResolver.ResumeRollout(ctx, namespace, name, batch, dryRun, version)
}

func (a mutationAdapter) PromoteRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	if reason != nil || override {
		return nil, errNoReasons
	}
	return a.MutationResolver.PromoteRollout(ctx, namespace, name, dryRun, version)
}

func (a mutationAdapter) RetryRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	if reason != nil || override {
		return nil, errNoReasons
	}
	return a.MutationResolver.RetryRollout(ctx, namespace, name, dryRun, version)
}

func (a mutationAdapter) AbortRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	if reason != nil || override {
		return nil, errNoReasons
	}
	return a.MutationResolver.AbortRollout(ctx, namespace, name, dryRun, version)
}

func (a mutationAdapter) ResizeBatches(
	ctx context.Context, namespace, name string, batches []service.BatchInput,
	dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	if reason != nil || override {
		return nil, errNoReasons
	}
	return a.MutationResolver.ResizeBatches(ctx, namespace, name, batches, dryRun, version)
}

func (a mutationAdapter) DeleteRollout(
	ctx context.Context, namespace, name string, dryRun bool, version, reason *string, override bool,
) (*store.Rollout, error) {
	if reason != nil || override {
		return nil, errNoReasons
	}
	return a.MutationResolver.DeleteRollout(ctx, namespace, name, dryRun, version)
}
