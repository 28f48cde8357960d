package service

import (
	"context"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// fieldChanges lists the fields that a new rollout would change. Their values may be env values, so only an admin gets
// them.
func fieldChanges(ctx context.Context, namespace string, snapshot driver.Snapshot) []store.FieldChange {
	changes := view.ImageChanges(snapshot.Change())
	if of, isWorkload := snapshot.(*workload.Snapshot); isWorkload && of.Previous != nil && of.Next != nil {
		changes = view.TemplateChanges(of.Previous, of.Next)
	}
	if !isAdmin(ctx, namespace) {
		for i := range changes {
			changes[i].From = nil
			changes[i].To = nil
		}
	}
	return changes
}

// authorizeNewChange is authorizeChange for a new rollout. Whoever goes back to an earlier template may not know what
// else that holds, so the refusal names the fields.
func authorizeNewChange(ctx context.Context, r *v1alpha1.Rollout, snapshot driver.Snapshot) error {
	err := authorizeChange(ctx, r.Namespace, snapshot.Change())
	if err == nil || !goesBack(&r.Spec) || r.Spec.ImagesOnly {
		return err
	}
	var paths []string
	for _, change := range fieldChanges(ctx, r.Namespace, snapshot) {
		paths = append(paths, change.Path)
	}
	return refuse(Forbidden, "%v; set imagesOnly to take only the images. It changes %s", err, JoinFaults(paths))
}
