package rollout

import (
	"fmt"
	"time"

	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// startRollback turns a rollout round, for an abort, a deletion or a failure under onFailure: Rollback. There is no way
// back from it: every later decision is rollBack's.
func startRollback(status *v1alpha1.RolloutStatus, cause *v1alpha1.Cause, now time.Time) {
	status.Rollback = cause
	stop(status, now)
}

// followTemplate starts a rollback if the stable template is what has been asked for. That needs no gates.
func (d *decision) followTemplate() {
	cause := &v1alpha1.Cause{Reason: v1alpha1.ReasonTemplateReverted}
	switch {
	case d.seen.TemplateReverted:
		cause.Message = "The stable template was applied again."
	case d.seen.BackToStable:
		cause.Message = "The rollout asks for the stable template."
	default:
		return
	}
	startRollback(&d.Status, cause, d.now)
	d.note(actionRollBack, nil, cause.Message)
}

// rollBack asks for the previous template, and ends the rollout once every pod is on it. It does not wait for more pods
// to be ready than were when the rollout began.
func (d *decision) rollBack() {
	status := &d.Status
	seen := d.seen
	d.Action = Action{Verb: Revert}
	d.Checks = nil
	d.wake(seen.NextReadyAt)
	isRestored := seen.Current && seen.Restored && seen.Ready >= seen.Size-status.Claim.Unready
	isRestored = d.mayUnpin(isRestored, traffic.Stable)
	if isRestored && seen.BackToStable && status.Rollback.Reason == v1alpha1.ReasonTemplateReverted {
		message := fmt.Sprintf("Every pod of %s runs the stable template.", d.spec.Target)
		d.succeedWithoutBatches(v1alpha1.ReasonCompleted, message)
		return
	}
	if isRestored {
		message := status.Rollback.Message + " The previous template is restored."
		if seen.Rejects {
			message = status.Rollback.Message + " The pods are stable again, and the applied template is rejected."
		}
		d.end(v1alpha1.PhaseRolledBack, status.Rollback.Reason, message)
		return
	}
	if d.awaitsGateway() {
		// To give up would have Kubernetes remove pods that the gateway may still send requests to.
		status.Progress = nil
		return
	}
	// An old pod that appears or gets ready is progress, and so is a new one that goes. A stray counts as
	// outdated, so its going must make up for that.
	oldReady := seen.Ready - seen.UpdatedReady
	overdue := d.runDeadline(seen.Outdated + oldReady - seen.Updated - 2*seen.Strays)
	if !overdue {
		return
	}
	next := "is handed back with the previous template, and goes on by its own strategy; " +
		"if that template cannot run, start a rollout to one that can"
	if seen.Rejects {
		next = "keeps its pods, and the applied template is rejected; apply one that can run"
	}
	d.end(v1alpha1.PhaseFailed, v1alpha1.ReasonRollbackStuck, fmt.Sprintf(
		"The rollback made no progress for %s: %s. %s %s.",
		d.deadline(),
		explain(seen, isUnready),
		d.spec.Target,
		next,
	))
}
