package rollout

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

// retire lets a rollout that has ended be deleted, and deletes it once it has been kept long enough, or an override
// asks for that.
func (c *reconciler) retire(ctx context.Context, r *v1alpha1.Rollout) (wakeAt time.Time, err error) {
	if controllerutil.ContainsFinalizer(r, v1alpha1.RolloutFinalizer) {
		controllerutil.RemoveFinalizer(r, v1alpha1.RolloutFinalizer)
		return time.Time{}, c.kube.Update(ctx, r)
	}
	if r.DeletionTimestamp != nil {
		return time.Time{}, nil
	}
	if signature := plan.Deletion(r); signature != nil {
		// The watch of the history's last entry comes before that of the deletion, so it is notified.
		status := r.Status.DeepCopy()
		if plan.RecordDeletion(status, signature) {
			return time.Time{}, c.writeStatus(ctx, r, status)
		}
		return time.Time{}, c.delete(ctx, r)
	}
	if c.retention == 0 || r.Status.FinishedAt == nil {
		return time.Time{}, nil
	}
	if expiry := r.Status.FinishedAt.Add(c.retention); time.Now().Before(expiry) {
		return expiry, nil
	}
	return time.Time{}, c.delete(ctx, r)
}

func (c *reconciler) delete(ctx context.Context, r *v1alpha1.Rollout) error {
	return c.kube.Delete(ctx, r, client.Preconditions{UID: &r.UID})
}
