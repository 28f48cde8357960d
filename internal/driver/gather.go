package driver

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/optional"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// GetTarget reads a rollout's target into the object, or returns why it is not there.
func GetTarget(
	ctx context.Context, from read.Source, r *v1alpha1.Rollout, object client.Object,
) (missing *v1alpha1.Cause, err error) {
	err = from.Targets.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Target.Name}, object)
	if absent, ok := errors.AsType[*optional.NotInstalledError](err); ok && r.Status.Claim == nil {
		return Obstacle(v1alpha1.ReasonTargetNotFound, "target.kind: there is no %s: %v.", r.Spec.Target, absent), nil
	}
	if apierrors.IsNotFound(err) {
		return Missing(r, nil), nil
	}
	if err != nil {
		return nil, err
	}
	return Missing(r, object), nil
}

// GetUndone reads the rollout that an undo takes back. It returns nil if there is no such rollout, and for an undo
// that no longer needs it, because it has a claim of its own or has ended.
func GetUndone(ctx context.Context, from read.Source, r *v1alpha1.Rollout) (*v1alpha1.Rollout, error) {
	if r.Spec.UndoOf == "" || r.Status.Claim != nil || r.Status.Phase.Ended() {
		return nil, nil
	}
	var undone v1alpha1.Rollout
	err := from.Targets.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.UndoOf}, &undone)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &undone, nil
}
