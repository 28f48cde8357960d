package placement

import (
	"slices"
	"strings"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// The reasons for which a binding's condition does not hold.
const (
	ReasonWaiting        = "Waiting"
	ReasonApplying       = "Applying"
	ReasonWithdrawn      = "Withdrawn"
	ReasonUnreachable    = "Unreachable"
	ReasonOverrideFailed = "OverrideFailed"
	ReasonConflict       = "Conflict"
	ReasonInvalid        = "InvalidManifest"
	ReasonApplyFailed    = "ApplyFailed"
	ReasonNotAdmitted    = "NamespaceNotAdmitted"
	// ReasonStarting is for objects that have not been ready yet. After that, it is ReasonChanging if
	// someone has changed them since, as an autoscaler does, and else ReasonLapsed.
	ReasonStarting = "Starting"
	ReasonChanging = "Changing"
	ReasonLapsed   = "Lapsed"
)

// failureReasons are those that set a binding's status.failed.
var failureReasons = []string{ReasonOverrideFailed, ReasonConflict, ReasonInvalid, ReasonApplyFailed, ReasonNotAdmitted}

// stages are a binding's conditions, in the order in which they come to hold.
var stages = []string{
	v1alpha1.ConditionRolloutStarted,
	v1alpha1.ConditionOverridden,
	v1alpha1.ConditionApplied,
	v1alpha1.ConditionAvailable,
}

// Obstacle is what keeps a binding from being available.
type Obstacle struct {
	Reason  string
	Message string
	// Cause is one word for what lies behind the reason, such as ImagePullBackOff. It may be empty.
	Cause string
}

func (o *Obstacle) Error() string { return o.Message }

// Unready returns the obstacle for objects that are applied and not ready. Generations is the sum of theirs.
func Unready(status *v1alpha1.BindingStatus, generations int64, message string) *Obstacle {
	switch {
	case status.Proven == nil:
		return &Obstacle{Reason: ReasonStarting, Message: message}
	case *status.Proven != generations:
		return &Obstacle{Reason: ReasonChanging, Message: message}
	}
	return &Obstacle{Reason: ReasonLapsed, Message: message}
}

// Report writes all four conditions for the binding's present generation, so no change of the spec
// can go without a fresh RolloutStarted. Obstacle is nil if the binding is available.
func Report(b *v1alpha1.Binding, obstacle *Obstacle, now time.Time) {
	if obstacle == nil {
		obstacle = &Obstacle{}
	}
	reason := obstacle.Reason
	status := &b.Status
	status.ObservedGeneration = b.Generation
	status.Cause = obstacle.Cause
	status.Failed = slices.Contains(failureReasons, reason)
	status.Retriable = reason == ReasonApplyFailed || reason == ReasonUnreachable

	message := obstacle.Message
	if reason == "" || reason == ReasonWithdrawn {
		message = strings.TrimSpace(message + " " + explainKept(status.Kept))
	}
	// These reasons do not say that anything is wrong with the objects, so they make a condition Unknown, not False.
	inconclusive := reason == ReasonApplying || reason == ReasonUnreachable || reason == ReasonWithdrawn

	conditions := condition.Writer{Into: &status.Conditions, Generation: b.Generation, Now: now}
	blocked := slices.Index(stages, stageOf(b, reason))
	for i, stage := range stages {
		switch {
		case blocked < 0 && stage == v1alpha1.ConditionAvailable:
			conditions.Set(stage, true, stage, message)
		case blocked < 0 || i < blocked:
			conditions.Set(stage, true, stage, "")
		case i > blocked:
			conditions.Unknown(stage, reason, "")
		case inconclusive && stage != v1alpha1.ConditionRolloutStarted:
			conditions.Unknown(stage, reason, message)
		default:
			conditions.Set(stage, false, reason, message)
		}
	}
}

// stageOf returns the first condition that does not hold, or "" if all do.
func stageOf(b *v1alpha1.Binding, reason string) string {
	switch {
	case reason == "":
		return ""
	case b.Spec.State == v1alpha1.BindingScheduled:
		return v1alpha1.ConditionRolloutStarted
	case reason == ReasonOverrideFailed:
		return v1alpha1.ConditionOverridden
	case slices.Contains([]string{ReasonStarting, ReasonChanging, ReasonLapsed, ReasonWithdrawn}, reason):
		return v1alpha1.ConditionAvailable
	}
	return v1alpha1.ConditionApplied
}

// Send puts the binding's assignment on record as one that may have reached the cluster.
func Send(b *v1alpha1.Binding) {
	if !b.Status.Sent.Equal(b.Spec.Assignment) {
		b.Status.Sent = b.Spec.Assignment
		b.Status.Proven = nil
	}
}
