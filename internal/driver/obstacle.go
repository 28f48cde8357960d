package driver

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Obstacle returns a reason why a rollout cannot take its target, or cannot go on with it.
func Obstacle(reason, format string, args ...any) *v1alpha1.Cause {
	return &v1alpha1.Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Unsupported is the obstacle of a target that cannot be rolled as it is. Why completes a sentence about it.
func Unsupported(target v1alpha1.Target, why string) *v1alpha1.Cause {
	return Obstacle(v1alpha1.ReasonTargetUnsupported, "target: %s %s.", target, why)
}

// InvalidSpec is the obstacle of a target whose spec its own controller has refused.
func InvalidSpec(target v1alpha1.Target) *v1alpha1.Cause {
	return Obstacle(v1alpha1.ReasonTargetUnsupported, "target: the spec of %s is not valid; mend it first.", target)
}

// InvalidChange is the obstacle of a rollout whose change does not fit its target.
func InvalidChange(why error) *v1alpha1.Cause {
	return Obstacle(v1alpha1.ReasonInvalidChange, "%v.", why)
}

// HoldLost is the obstacle of a claimed target that no longer has the rollout's hold.
func HoldLost(target v1alpha1.Target) *v1alpha1.Cause {
	return Obstacle(v1alpha1.ReasonTargetChanged,
		"Someone else changed or released %s during the rollout, and their change stands.", target)
}

// Missing returns an obstacle if a rollout's target is gone, or has been replaced by another object of its name.
// Found is nil if there is no such object.
func Missing(r *v1alpha1.Rollout, found metav1.Object) *v1alpha1.Cause {
	claim := r.Status.Claim
	switch {
	case claim != nil && (found == nil || string(found.GetUID()) != claim.TargetUID):
		return deleted(r.Spec.Target)
	case found == nil:
		return Obstacle(v1alpha1.ReasonTargetNotFound,
			"target.name: there is no %s in namespace %s.", r.Spec.Target, r.Namespace)
	}
	return nil
}

// Occupied returns an obstacle if a target is being deleted, or if another rollout holds it before this one has
// claimed it.
func Occupied(object metav1.Object, target v1alpha1.Target, claimed bool) *v1alpha1.Cause {
	deleting := object.GetDeletionTimestamp() != nil
	switch {
	case deleting && claimed:
		return deleted(target)
	case deleting:
		return Obstacle(v1alpha1.ReasonTargetNotFound, "target.name: %s is being deleted.", target)
	case !claimed && object.GetLabels()[v1alpha1.LabelHold] != "":
		holder := HolderOf(object)
		return Obstacle(v1alpha1.ReasonTargetBusy,
			"target: %s is held by rollout %s. Wait for it or abort it; "+
				"if it is gone, run `tidegate release %s/%s/%s`.",
			target, holder, object.GetNamespace(), target.Kind, target.Name)
	}
	return nil
}

func deleted(target v1alpha1.Target) *v1alpha1.Cause {
	return Obstacle(v1alpha1.ReasonTargetDeleted, "%s was deleted during the rollout.", target)
}
