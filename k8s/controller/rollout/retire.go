package rollout

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

// retire lets a rollout or a group that has ended be deleted, and deletes it once it has been kept long enough, or an
// override asks for that. R is the object itself, or a group's stand-in.
func (c *environment) retire(
	ctx context.Context, object client.Object, r *v1alpha1.Rollout, writeStatus func(*v1alpha1.RolloutStatus) error,
) (wakeAt time.Time, err error) {
	if controllerutil.RemoveFinalizer(object, v1alpha1.RolloutFinalizer) {
		return time.Time{}, c.kube.Update(ctx, object)
	}
	if r.DeletionTimestamp != nil {
		return time.Time{}, nil
	}
	if signature := plan.Deletion(r); signature != nil {
		// The watch of the history's last entry comes before that of the deletion, so it is notified.
		status := r.Status.DeepCopy()
		if plan.RecordDeletion(status, signature) {
			return time.Time{}, writeStatus(status)
		}
		return time.Time{}, c.delete(ctx, object)
	}
	if r.Spec.Group != "" {
		return time.Time{}, c.retireMember(ctx, r)
	}
	if c.retention == 0 || r.Status.FinishedAt == nil {
		return time.Time{}, nil
	}
	if expiry := r.Status.FinishedAt.Add(c.retention); time.Now().Before(expiry) {
		return expiry, nil
	}
	return time.Time{}, c.delete(ctx, object)
}

func (c *environment) delete(ctx context.Context, object client.Object) error {
	return c.kube.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())})
}
