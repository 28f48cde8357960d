package driver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Mark puts a rollout's hold on a target: a label with the rollout's HoldID, which turns the guard on, an annotation
// with its name, and one with the driver's own record.
func Mark(target metav1.Object, by *v1alpha1.Rollout, record any) {
	target.SetLabels(labels.Merge(target.GetLabels(), labels.Set{v1alpha1.LabelHold: string(by.HoldID())}))
	target.SetAnnotations(labels.Merge(target.GetAnnotations(), labels.Set{
		v1alpha1.AnnotationHeldBy: by.Name,
		v1alpha1.AnnotationHold:   string(Encode(record).Raw),
	}))
}

// Unmark removes what Mark has added.
func Unmark(target metav1.Object) {
	delete(target.GetLabels(), v1alpha1.LabelHold)
	delete(target.GetAnnotations(), v1alpha1.AnnotationHeldBy)
	delete(target.GetAnnotations(), v1alpha1.AnnotationHold)
}

// IsHeldBy reports whether a target has the label of that rollout. A rollout that is not stored holds nothing.
func IsHeldBy(target metav1.Object, r *v1alpha1.Rollout) bool {
	return r.HoldID() != "" && target.GetLabels()[v1alpha1.LabelHold] == string(r.HoldID())
}

// HolderOf returns the rollout's name that Mark has put on a target, or "".
func HolderOf(target metav1.Object) string { return target.GetAnnotations()[v1alpha1.AnnotationHeldBy] }

// SetHold returns the write that gives a target a rollout's hold with that record, or nil if it has just that.
// It is all that a rollout writes to a target that has a controller of Tidegate's.
func SetHold(target client.Object, by *v1alpha1.Rollout, record any) write.Write {
	if IsHeldBy(target, by) && target.GetAnnotations()[v1alpha1.AnnotationHold] == string(Encode(record).Raw) {
		return nil
	}
	edited := target.DeepCopyObject().(client.Object)
	Mark(edited, by, record)
	return write.Patch{Before: target, After: edited, If: write.SameVersion}
}
