package rollout

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/condition"
	"tidegate.dev/tidegate/k8s/plan/internal/names"
)

const messageStarting = "Waiting to take hold of the target."

// describe derives phase, reason, message and conditions. Messages hold no pod counts that move,
// because a new message is a write.
func describe(rollout *v1alpha1.Rollout, status *v1alpha1.RolloutStatus, seen *Observation, now time.Time) {
	status.Phase, status.Reason, status.Message = summarise(&rollout.Spec, status)

	status.Blocked = ""
	inTheWay := explainKnown(status, seen, now)
	stillMoving := status.Failure == nil && (status.Outcome == nil || seen.isBorrowed())
	if inTheWay != "" && stillMoving {
		status.Blocked = seen.Blocked
		status.Message += " In the way: " + inTheWay + "."
	}
	if left := status.LeftOut; left != nil && status.Rollback == nil && status.Phase != v1alpha1.PhaseFailed {
		status.Message += " " + describeLeftOut(left)
	}

	conditions := condition.Writer{Into: &status.Conditions, Generation: rollout.Generation, Now: now}
	stalled := status.Failure != nil || status.Phase == v1alpha1.PhaseFailed || status.Phase == v1alpha1.PhaseRolledBack
	conditions.Summary(status.Phase == v1alpha1.PhaseSucceeded, stalled, status.Reason, status.Message)
	conditions.Set(v1alpha1.ConditionPaused, status.Phase == v1alpha1.PhasePaused, status.Reason, "")
	for _, c := range seen.Conditions {
		conditions.Set(c.Type, c.Status == metav1.ConditionTrue, c.Reason, c.Message)
	}
	if !group.IsStandIn(rollout) { // Each member reports its own.
		describeSpread(conditions, &rollout.Spec, status, seen)
	}
}

func describeLeftOut(left *v1alpha1.LeftOut) string {
	causes := strings.Join(left.Causes, "; ")
	if !left.HasNodes() {
		return fmt.Sprintf("Left out until recreated: %d (%s).", left.Replicas, causes)
	}
	var nodes names.Few
	for _, node := range left.Nodes {
		nodes = nodes.With(node.Name)
	}
	return fmt.Sprintf("Left out: %s (%s).", nodes, causes)
}

// describeSpread sets the condition UnapprovedSpread. A spread is when a scale-out has put more pods on the new
// template than the started batches allow. Its repair puts the previous template in place for a while.
func describeSpread(
	conditions condition.Writer, spec *v1alpha1.RolloutSpec, status *v1alpha1.RolloutStatus, seen *Observation,
) {
	goesForward := status.Claim != nil && status.Outcome == nil && status.Rollback == nil
	// The previous template is also in place while strays go back to it, and the new pods are then within the batch.
	isBeingRepaired := seen.Reverting && seen.Updated > approved(status) && seen.Size > 0
	isSpread := seen.Current && batch.Spread(seen.Size, seen.Updated, approved(status))
	if goesForward && (isBeingRepaired || isSpread) {
		message := fmt.Sprintf(
			"Scaling put more %ss on the new template than the %d approved. The surplus is being moved back.",
			unit(spec), approved(status))
		conditions.Set(v1alpha1.ConditionUnapprovedSpread, true, "TargetScaled", message)
		return
	}
	isOver := !goesForward || (seen.Current && !seen.Reverting)
	if isOver && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionUnapprovedSpread) {
		conditions.Set(v1alpha1.ConditionUnapprovedSpread, false, "Repaired", "")
	}
}

// summarise returns the phase, the reason and the message.
func summarise(spec *v1alpha1.RolloutSpec, status *v1alpha1.RolloutStatus) (v1alpha1.Phase, string, string) {
	phase, reason, message := summariseAlone(spec, status)
	state := current(status).State
	isIdle := state != v1alpha1.BatchRunning && state != v1alpha1.BatchWaiting
	switch {
	case spec.Group == "":
	case reason == v1alpha1.ReasonHandingBack:
		message = fmt.Sprintf("%s is handed back as RolloutGroup %s ends.", spec.Target, spec.Group)
	case phase == v1alpha1.PhasePaused:
		message += fmt.Sprintf(" Do that through RolloutGroup %s.", spec.Group)
	case phase == v1alpha1.PhaseRolling && status.Outcome == nil && isIdle:
		reason = v1alpha1.ReasonWaitingForGroup
		message = fmt.Sprintf("Waiting for the other members of RolloutGroup %s.", spec.Group)
	}
	return phase, reason, message
}

// summariseAlone is summarise for a rollout that is no member of a group. The first case that applies wins.
func summariseAlone(spec *v1alpha1.RolloutSpec, status *v1alpha1.RolloutStatus) (v1alpha1.Phase, string, string) {
	record := current(status)
	outcome := status.Outcome
	switch {
	case status.FinishedAt != nil:
		return outcome.Phase, outcome.Reason, outcome.Message
	case outcome != nil && status.Rollback != nil:
		return v1alpha1.PhaseRollingBack, v1alpha1.ReasonHandingBack, fmt.Sprintf("Handing %s back.", spec.Target)
	case outcome != nil:
		return v1alpha1.PhaseRolling, v1alpha1.ReasonHandingBack, fmt.Sprintf("Handing %s back.", spec.Target)
	case status.Rollback != nil:
		message := status.Rollback.Message + " Restoring the previous template."
		return v1alpha1.PhaseRollingBack, status.Rollback.Reason, message
	case status.Failure != nil:
		return v1alpha1.PhasePaused, status.Failure.Reason, status.Failure.Message + " Retry or abort."
	case status.Forbidden != "":
		return v1alpha1.PhasePaused, v1alpha1.ReasonForbidden, status.Forbidden + ". Mend the plan, or abort."
	case record.Gate == v1alpha1.GateApproval && len(record.Approvals) > 0:
		message := fmt.Sprintf("The %s batch waits for approval by %d more. Resume to approve, or abort.",
			ordinal(record.Index), rules.Set(status.Rules).Lacking(gateOf(status)))
		return v1alpha1.PhasePaused, v1alpha1.ReasonAwaitingApproval, message
	case record.Gate == v1alpha1.GateApproval:
		message := fmt.Sprintf("The %s batch waits for approval. Resume to go on, or abort.", ordinal(record.Index))
		return v1alpha1.PhasePaused, v1alpha1.ReasonAwaitingApproval, message
	case status.PausedAt != nil:
		message := fmt.Sprintf("Paused at the %s batch. Resume to go on, or abort.", ordinal(record.Index))
		return v1alpha1.PhasePaused, v1alpha1.ReasonPausedByUser, message
	case status.Freeze != nil:
		return v1alpha1.PhasePaused, v1alpha1.ReasonFrozen, freezeMessage(status.Freeze)
	case status.Claim == nil:
		return v1alpha1.PhasePending, v1alpha1.ReasonStarting, messageStarting
	case status.Replicas == 0:
		message := fmt.Sprintf("%s has no %ss, so the %s batch waits for some.",
			spec.Target, unit(spec), ordinal(record.Index))
		return v1alpha1.PhaseRolling, v1alpha1.ReasonScaledToZero, message
	case record.Gate == v1alpha1.GateBake:
		return v1alpha1.PhaseRolling, v1alpha1.ReasonBaking, bakeMessage(&spec.Batches[record.Index], record)
	}
	message := fmt.Sprintf("The %s batch is moving to %d of %d %ss.",
		ordinal(record.Index), record.TargetReplicas, status.Replicas, unit(spec))
	if weight := spec.Batches[record.Index].Weight; weight != nil {
		message = fmt.Sprintf("%s, with %d%% of the requests.", strings.TrimSuffix(message, "."), *weight)
	}
	return v1alpha1.PhaseRolling, v1alpha1.ReasonReplacingPods, message
}

func bakeMessage(plan *v1alpha1.Batch, record *v1alpha1.BatchStatus) string {
	end := record.BakeStartedAt.Add(seconds(plan.BakeSeconds))
	message := fmt.Sprintf("The %s batch bakes until %s", ordinal(record.Index), end.UTC().Format(time.RFC3339))
	if len(plan.Checks) > 0 {
		message += ", and its checks must pass"
	}
	return message + "."
}

// unit is what the rollout's batches count.
func unit(spec *v1alpha1.RolloutSpec) string {
	targetKind, _ := kind.Of(spec.Target.Kind)
	return cmp.Or(targetKind.Unit, "pod")
}
