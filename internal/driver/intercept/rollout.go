package intercept

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// RolloutFor returns the Rollout that a workload's hold calls for, or nil unless the webhook made that hold and it is
// still live.
func RolloutFor(kind v1alpha1.TargetKind, object metav1.Object) *v1alpha1.Rollout {
	hold := workload.HoldOf(object)
	if hold == nil || hold.Change == nil || hold.Rejected || hold.HandedBack || object.GetDeletionTimestamp() != nil {
		return nil
	}
	spec := v1alpha1.RolloutSpec{
		Target:         v1alpha1.Target{Kind: kind, Name: object.GetName()},
		TemplateChange: string(hold.Rollout),
	}
	spec.TakePlan(hold.Plan)
	spec.Default()
	r := &v1alpha1.Rollout{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace:   object.GetNamespace(),
		Name:        driver.HolderOf(object),
		Finalizers:  []string{v1alpha1.RolloutFinalizer},
		Labels:      map[string]string{v1alpha1.LabelTarget: spec.Target.Digest()},
		Annotations: map[string]string{v1alpha1.AnnotationCreatedBy: hold.Change.User},
	}}
	if hold.Change.Policy != "" {
		r.Annotations[v1alpha1.AnnotationPolicy] = hold.Change.Policy
	}
	return r
}
