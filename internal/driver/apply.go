package driver

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Executor makes writes. It is a write.Executor, except in the simulation.
type Executor interface {
	Do(ctx context.Context, w write.Write) write.Result
}

// Apply makes the write that the planner has for an action, and those that must follow it at once. It uses the
// planner up. Kube must not read from a cache.
//
// Call it only if the planner has a write. It returns write.ErrStale if that was planned from something that has
// changed since.
func Apply(ctx context.Context, kube client.Reader, executor Executor, planner Planner, action rollout.Action) error {
	if confirmer, ok := planner.(Confirmer); ok {
		confirmed, err := confirmer.Confirm(ctx, kube, action)
		if err != nil {
			return err
		}
		planner = confirmed
	}
	next := planner.Plan(action)
	if next == nil {
		// What Confirm has read no longer calls for the write.
		return write.ErrStale
	}
	followUpper, followsUp := planner.(FollowUpper)
	if !followsUp {
		return executor.Do(ctx, next).Err
	}
	var err error
	for next != nil && err == nil {
		result := executor.Do(ctx, next)
		next, err = followUpper.FollowUp(action, result)
	}
	return err
}
