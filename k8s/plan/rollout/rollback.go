package rollout

import (
	"fmt"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// startRollback turns a rollout round, for an abort, a deletion or a failure under onFailure: Rollback. There is no way
// back from it: every later decision is rollBack's.
func startRollback(status *v1alpha1.RolloutStatus, cause *v1alpha1.Cause, now time.Time) {
	status.Rollback = cause
	stop(status, now)
}

// rollBack asks for the previous template, and ends the rollout once every pod is on it. It does not wait for more pods
// to be ready than were when the rollout began.
func (d *decision) rollBack() {
	status := &d.Status
	seen := d.seen
	d.Action = Action{Verb: Revert}
	d.Checks = nil
	d.wake(seen.NextReadyAt)
	if seen.Current && seen.Restored && seen.Ready >= seen.Size-status.Claim.Unready {
		message := status.Rollback.Message + " The previous template is restored."
		d.end(v1alpha1.PhaseRolledBack, status.Rollback.Reason, message)
		return
	}
	// An old pod that appears or gets ready is progress, and so is a new one that goes.
	oldReady := seen.Ready - seen.UpdatedReady
	overdue := d.runDeadline(seen.Outdated + oldReady - seen.Updated)
	if overdue {
		d.end(v1alpha1.PhaseFailed, v1alpha1.ReasonRollbackStuck, fmt.Sprintf(
			"The rollback made no progress for %s: %s. %s is handed back with the previous template, "+
				"and goes on by its own strategy; if that template cannot run, give it one that can with kubectl.",
			d.deadline(), explain(seen, isUnready), d.spec.Target))
	}
}
