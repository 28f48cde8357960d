package rollout

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

const messageStarting = "Waiting to take hold of the target."

// describe derives phase, reason, message and conditions. Messages hold no pod counts that move,
// because a new message is a write.
func describe(rollout *v1alpha1.Rollout, status *v1alpha1.RolloutStatus, seen *Observation, now time.Time) {
	status.Phase, status.Reason, status.Message = summarise(&rollout.Spec, status)
	status.Blocked = ""
	if known := explainKnown(
		status,
		seen,
		now,
	); known != "" && status.Failure == nil &&
		(status.Outcome == nil || seen.Held) {
		status.Blocked = seen.Blocked
		status.Message += " In the way: " + known + "."
	}

	if left := status.LeftOut; left != nil && status.Rollback == nil && status.Phase != v1alpha1.PhaseFailed {
		status.Message += fmt.Sprintf(
			" Left out until recreated: %d (%s).",
			left.Replicas,
			strings.Join(left.Causes, "; "),
		)
	}

	conditions := condition.Writer{Into: &status.Conditions, Generation: rollout.Generation, Now: now}
	set := conditions.Set
	stalled := status.Failure != nil || status.Phase == v1alpha1.PhaseFailed || status.Phase == v1alpha1.PhaseRolledBack
	conditions.Summary(status.Phase == v1alpha1.PhaseSucceeded, stalled, status.Reason, status.Message)
	set(v1alpha1.ConditionPaused, status.Phase == v1alpha1.PhasePaused, status.Reason, "")
	for _, c := range seen.Conditions {
		set(c.Type, c.Status == metav1.ConditionTrue, c.Reason, c.Message)
	}

	forward := status.Claim != nil && status.Outcome == nil && status.Rollback == nil
	switch {
	case forward && ((seen.Reverting && seen.Updated > 0 && seen.Size > 0) || (seen.Current && batch.Spread(seen.Size, seen.Updated, approved(status)))):
		set(v1alpha1.ConditionUnapprovedSpread, true, "TargetScaled", fmt.Sprintf(
			"Scaling put more %ss on the new template than the %d approved. The surplus is being moved back.",
			unit(&rollout.Spec),
			approved(status),
		))
	case ((seen.Current && !seen.Reverting) || !forward) && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionUnapprovedSpread):
		set(v1alpha1.ConditionUnapprovedSpread, false, "Repaired", "")
	}
}

func summarise(spec *v1alpha1.RolloutSpec, status *v1alpha1.RolloutStatus) (v1alpha1.Phase, string, string) {
	record := current(status)
	switch outcome := status.Outcome; {
	case status.FinishedAt != nil:
		return outcome.Phase, outcome.Reason, outcome.Message
	case outcome != nil && status.Rollback != nil:
		return v1alpha1.PhaseRollingBack, v1alpha1.ReasonHandingBack, fmt.Sprintf("Handing %s back.", spec.Target)
	case outcome != nil:
		return v1alpha1.PhaseRolling, v1alpha1.ReasonHandingBack, fmt.Sprintf("Handing %s back.", spec.Target)
	case status.Rollback != nil:
		return v1alpha1.PhaseRollingBack, status.Rollback.Reason, status.Rollback.Message + " Restoring the previous template."
	case status.Failure != nil:
		return v1alpha1.PhasePaused, status.Failure.Reason, status.Failure.Message + " Retry or abort."
	case record.Gate == v1alpha1.GateApproval:
		return v1alpha1.PhasePaused, v1alpha1.ReasonAwaitingApproval, fmt.Sprintf(
			"Batch %d waits for approval. Resume to go on, or abort.",
			record.Index,
		)
	case status.PausedAt != nil:
		return v1alpha1.PhasePaused, v1alpha1.ReasonPausedByUser, fmt.Sprintf(
			"Paused at batch %d. Resume to go on, or abort.",
			record.Index,
		)
	case status.Claim == nil:
		return v1alpha1.PhasePending, v1alpha1.ReasonStarting, messageStarting
	case status.Replicas == 0:
		return v1alpha1.PhaseRolling, v1alpha1.ReasonScaledToZero, fmt.Sprintf(
			"%s has no %ss, so batch %d waits for some.",
			spec.Target,
			unit(spec),
			record.Index,
		)
	case record.Gate == v1alpha1.GateBake:
		plan := &spec.Batches[record.Index]
		message := fmt.Sprintf(
			"Batch %d bakes until %s",
			record.Index,
			record.BakeStartedAt.Add(seconds(plan.BakeSeconds)).UTC().Format(time.RFC3339),
		)
		if len(plan.Checks) > 0 {
			message += ", and its checks must pass"
		}
		return v1alpha1.PhaseRolling, v1alpha1.ReasonBaking, message + "."
	}
	return v1alpha1.PhaseRolling, v1alpha1.ReasonReplacingPods, fmt.Sprintf(
		"Batch %d is moving to %d of %d %ss.",
		record.Index,
		record.TargetReplicas,
		status.Replicas,
		unit(spec),
	)
}

// unit is what the rollout's batches count.
func unit(spec *v1alpha1.RolloutSpec) string {
	if spec.Target.Kind == v1alpha1.KindPlacement {
		return "cluster"
	}
	return "pod"
}
