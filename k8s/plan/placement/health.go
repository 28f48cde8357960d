package placement

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// Health is what a binding's status says about its present spec. If the status is for an earlier spec, the binding
// is neither available nor broken: it counts against maxUnavailable, and is given nothing outside that budget.
type Health struct {
	Available, Failed, Unreachable bool
	// Broken is true if it has failed, or its objects are known not to be ready.
	Broken bool
	// Sent is true if the assignment may have reached the cluster, and Proven if it has been available there.
	Sent, Proven bool
	// Reason and Message are those of the first condition that does not hold. If all hold, Message is Available's.
	Reason, Message string
	// Since is when the condition Available last changed.
	Since time.Time
	// Cause is one word for what lies behind the reason. It may be empty.
	Cause string
}

// HealthOf reads a binding's status.
func HealthOf(b *v1alpha1.Binding) Health {
	status := &b.Status
	available := condition.At(status.Conditions, v1alpha1.ConditionAvailable, b.Generation)
	health := Health{
		Available:   available.Status == metav1.ConditionTrue,
		Unreachable: available.Reason == ReasonUnreachable,
		Sent:        status.Sent.Equal(b.Spec.Assignment),
		Message:     available.Message,
		Since:       available.LastTransitionTime.Time,
	}
	if status.ObservedGeneration == b.Generation {
		health.Failed = status.Failed
		health.Cause = status.Cause
	}
	health.Proven = health.Sent && status.Proven != nil
	health.Broken = health.Failed || available.Status == metav1.ConditionFalse
	for _, stage := range stages {
		if c := condition.At(status.Conditions, stage, b.Generation); c.Status != metav1.ConditionTrue {
			health.Reason, health.Message = c.Reason, c.Message
			break
		}
	}
	return health
}

// Standing is Health.
//
// Deprecated: Use Health.
type Standing = Health

// StandingOf is HealthOf.
//
// Deprecated: Use HealthOf.
func StandingOf(b *v1alpha1.Binding) Health { return HealthOf(b) }
