// Package view turns Kubernetes objects into the views that the API serves.
//
// It uses no client and no clock, so Redis and the fallback on Kubernetes show the same objects in the same way.
package view

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

func conditions(stored []metav1.Condition) []store.Condition {
	views := make([]store.Condition, len(stored))
	for i, c := range stored {
		views[i] = store.Condition{
			Type:               c.Type,
			Status:             store.ConditionStatus(c.Status),
			Reason:             c.Reason,
			Message:            c.Message,
			LastTransitionTime: c.LastTransitionTime.UTC(),
		}
	}
	return views
}

// conditionsAt leaves out the conditions that were written for another generation.
func conditionsAt(stored []metav1.Condition, generation int64) []store.Condition {
	isOutdated := func(c metav1.Condition) bool { return c.ObservedGeneration != generation }
	return conditions(slices.DeleteFunc(slices.Clone(stored), isOutdated))
}

// heldBy returns the name of the rollout that holds an object, or "".
func heldBy(object metav1.Object) string {
	if object.GetLabels()[v1alpha1.LabelHold] == "" {
		return ""
	}
	return driver.HolderOf(object)
}

func targetOf(target v1alpha1.Target) store.Target {
	return store.Target{Kind: store.TargetKind(target.Kind), Name: target.Name}
}

func intOrPercent(value *intstr.IntOrString) *store.IntOrPercent {
	if value == nil {
		return nil
	}
	parsed, _ := store.ParseIntOrPercent(value.String()) // The CRD's schema has checked it.
	return &parsed
}

func utc(at *metav1.Time) *time.Time {
	if at == nil {
		return nil
	}
	return new(at.UTC())
}
