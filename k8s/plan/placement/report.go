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
	status := &b.Status
	w := condition.Writer{Into: &status.Conditions, Generation: b.Generation, Now: now}
	if obstacle == nil {
		obstacle = &Obstacle{}
	}
	reason := obstacle.Reason
	status.ObservedGeneration, status.Cause = b.Generation, obstacle.Cause
	status.Failed = slices.Contains(
		[]string{ReasonOverrideFailed, ReasonConflict, ReasonInvalid, ReasonApplyFailed, ReasonNotAdmitted},
		reason,
	)
	status.Retriable = reason == ReasonApplyFailed || reason == ReasonUnreachable

	message := obstacle.Message
	if reason == "" || reason == ReasonWithdrawn {
		message = strings.TrimSpace(message + " " + explainKept(status.Kept))
	}

	stop := slices.Index(stages, stageOf(b, reason))
	for i, stage := range stages {
		switch {
		case stop < 0 && stage == v1alpha1.ConditionAvailable:
			w.Set(stage, true, stage, message)
		case stop < 0 || i < stop:
			w.Set(stage, true, stage, "")
		case i > stop:
			w.Unknown(stage, reason, "")
		case i > 0 && slices.Contains([]string{ReasonApplying, ReasonUnreachable, ReasonWithdrawn}, reason):
			w.Unknown(stage, reason, message)
		default:
			w.Set(stage, false, reason, message)
		}
	}
}

// stageOf returns the first condition that does not hold.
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
		b.Status.Sent, b.Status.Proven = b.Spec.Assignment, nil
	}
}
