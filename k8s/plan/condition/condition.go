// Package condition writes Kubernetes conditions.
package condition

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Writer sets conditions in one list, for one generation of its object.
type Writer struct {
	Into       *[]metav1.Condition
	Generation int64
	Now        time.Time
}

// Set makes a condition True or False.
func (w Writer) Set(kind string, is bool, reason, message string) {
	if is {
		w.set(kind, metav1.ConditionTrue, reason, message)
	} else {
		w.set(kind, metav1.ConditionFalse, reason, message)
	}
}

// Unknown makes a condition Unknown.
func (w Writer) Unknown(kind, reason, message string) {
	w.set(kind, metav1.ConditionUnknown, reason, message)
}

// Summary sets the three conditions that kstatus reads.
func (w Writer) Summary(ready, stalled bool, reason, message string) {
	w.Set(v1alpha1.ConditionReady, ready, reason, message)
	w.Set(v1alpha1.ConditionReconciling, !ready && !stalled, reason, "")
	if !stalled {
		message = ""
	}
	w.Set(v1alpha1.ConditionStalled, stalled, reason, message)
}

func (w Writer) set(kind string, status metav1.ConditionStatus, reason, message string) {
	// A stored time has whole seconds, and a finer one would differ from itself.
	at := metav1.NewTime(w.Now.Truncate(time.Second))
	meta.SetStatusCondition(w.Into, metav1.Condition{
		Type:               kind,
		Status:             status,
		Reason:             reason,
		Message:            message,
		ObservedGeneration: w.Generation,
		LastTransitionTime: at,
	})
}

// At returns a condition if it was written for that generation, and else the zero value.
func At(conditions []metav1.Condition, kind string, generation int64) metav1.Condition {
	if found := meta.FindStatusCondition(conditions, kind); found != nil && found.ObservedGeneration == generation {
		return *found
	}
	return metav1.Condition{}
}
