package placement

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// Standing is what a binding's status says about its present spec. If it is for an earlier one, the
// binding is neither available nor broken: it uses the budget, and takes nothing outside it.
type Standing struct {
	Available, Failed, Unreachable bool
	// Broken is true if it has failed, or its objects are known not to be ready.
	Broken bool
	// Sent is true if the assignment may have reached the cluster, and Proven if it has been available there.
	Sent, Proven bool
	// Reason and Message are those of the first condition that does not hold, and Since is when Available last changed.
	Reason, Message string
	Since           time.Time
	// Cause is one word for what lies behind the reason. It may be empty.
	Cause string
}

// StandingOf reads a binding.
func StandingOf(b *v1alpha1.Binding) (s Standing) {
	status := &b.Status
	available := condition.At(status.Conditions, v1alpha1.ConditionAvailable, b.Generation)
	s.Sent = status.Sent.Equal(b.Spec.Assignment)
	s.Proven = s.Sent && status.Proven != nil
	s.Available = available.Status == metav1.ConditionTrue
	s.Failed = status.Failed && status.ObservedGeneration == b.Generation
	s.Unreachable = available.Reason == ReasonUnreachable
	s.Broken = s.Failed || available.Status == metav1.ConditionFalse
	if status.ObservedGeneration == b.Generation {
		s.Cause = status.Cause
	}
	s.Since = available.LastTransitionTime.Time
	s.Message = available.Message
	for _, kind := range stages {
		if c := condition.At(status.Conditions, kind, b.Generation); c.Status != metav1.ConditionTrue {
			s.Reason, s.Message = c.Reason, c.Message
			break
		}
	}
	return s
}
