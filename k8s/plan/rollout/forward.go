package rollout

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// rollForward takes the batches as far as they can go now.
func (d *decision) rollForward() {
	status := &d.Status
	if d.seen.Size == 0 && (!d.neverHadPods() || status.PausedAt != nil) {
		d.awaitPods()
		return
	}
	d.wake(d.seen.NextReadyAt)
	if status.PausedAt != nil && current(status).Gate == v1alpha1.GateBake {
		// A pause stops replacements. The pods that are baking are still judged.
		d.watchBake()
	}
	for status.PausedAt == nil && status.Failure == nil && status.Rollback == nil && status.Outcome == nil {
		if !d.stepBatch() {
			break
		}
	}
	if status.PausedAt != nil || status.Failure != nil {
		d.Action = Action{Verb: Hold, Replicas: approved(status)}
	}
}

// awaitPods stops everything while the target is scaled to 0. No pods prove nothing, so a bake starts again.
func (d *decision) awaitPods() {
	status := &d.Status
	if record := current(status); record.Gate == v1alpha1.GateBake {
		record.State, record.Gate, record.BakeStartedAt, record.Checks = v1alpha1.BatchRunning, "", nil, nil
	}
	status.Progress, d.Action = nil, Action{Verb: Withdraw}
}

// stepBatch makes one transition of the current batch, and reports whether another may follow.
func (d *decision) stepBatch() bool {
	status := &d.Status
	record := current(status)
	switch record.State {
	case v1alpha1.BatchPending:
		record.State, record.StartedAt, record.SizeAtStart = v1alpha1.BatchRunning, stamp(d.now), d.seen.Size
		batch.SetTargets(status.Batches, d.seen.Size)
		return true
	case v1alpha1.BatchRunning:
		return d.judgeAfterApproval() && d.replacePods()
	case v1alpha1.BatchWaiting:
		d.Action = Action{Verb: Advance, Replicas: record.TargetReplicas, Park: true}
		d.wakeWhenCrashesAge()
		return record.Gate == v1alpha1.GateBake && d.watchBake() && d.finishBake()
	case v1alpha1.BatchSucceeded:
		if !d.isLastBatch() {
			status.CurrentBatch++
			return true
		}
		d.succeed()
	case v1alpha1.BatchFailed:
	}
	return false
}

func (d *decision) replacePods() bool {
	status, seen := &d.Status, d.seen
	record, gate := current(status), d.nextGate()
	d.Action = Action{Verb: Advance, Replicas: record.TargetReplicas, Park: gate != ""}

	arrived := seen.Current && !seen.Reverting && seen.UpdatedReady >= record.TargetReplicas
	// With no gate ahead, the next batch's first step removes the pods that this one made spare.
	if gate != "" || d.isLastBatch() {
		arrived = arrived && seen.Outdated <= seen.Size-record.TargetReplicas
	}
	if !arrived || (gate != "" && !seen.Parked) {
		if d.overdue(seen.Updated + seen.UpdatedReady) {
			d.fail(
				v1alpha1.ReasonDeadlineExceeded,
				fmt.Sprintf(
					"Batch %d made no progress for %s, with %d of %d new %ss ready: %s.",
					record.Index,
					d.deadline(),
					seen.UpdatedReady,
					record.TargetReplicas,
					unit(d.spec),
					explainStall(seen),
				),
			)
		}
		return false
	}

	status.Progress = nil
	record.State, record.Gate, record.WaitingSince = v1alpha1.BatchWaiting, gate, nil
	switch gate {
	case v1alpha1.GateBake:
		record.BakeStartedAt, record.RestartsAtBake = &metav1.MicroTime{Time: d.now}, seen.Restarts
	case v1alpha1.GateApproval:
		record.WaitingSince = stamp(d.now)
		d.note(actionWait, new(record.Index), fmt.Sprintf("Batch %d is ready and waits for approval.", record.Index))
	default:
		record.State, record.FinishedAt = v1alpha1.BatchSucceeded, stamp(d.now)
	}
	return true
}

// nextGate returns the first gate that the current batch has yet to pass.
func (d *decision) nextGate() v1alpha1.Gate {
	record := current(&d.Status)
	plan := &d.spec.Batches[record.Index]
	switch {
	case d.Status.Promoted || d.neverHadPods():
		return ""
	case (plan.BakeSeconds > 0 || len(plan.Checks) > 0) && !record.Baked:
		return v1alpha1.GateBake
	case plan.Pause && !record.Approved:
		return v1alpha1.GateApproval
	}
	return ""
}

// neverHadPods is false for a target that is scaled to zero midway. That one keeps its gates,
// or scaling down and up again would approve a release.
func (d *decision) neverHadPods() bool {
	for i := range d.Status.Batches {
		if d.Status.Batches[i].SizeAtStart > 0 {
			return false
		}
	}
	return d.seen.Size == 0
}

func (d *decision) isLastBatch() bool { return int(d.Status.CurrentBatch) == len(d.Status.Batches)-1 }

func (d *decision) succeed() {
	if left := d.seen.LeftOut; left != nil {
		d.end(v1alpha1.PhaseSucceeded, v1alpha1.ReasonPartlyCompleted, fmt.Sprintf(
			"%d of the %d pods of %s run the new template and are ready.",
			d.seen.Size, d.seen.Size+left.Replicas, d.spec.Target))
		return
	}
	if d.neverHadPods() {
		d.end(v1alpha1.PhaseSucceeded, v1alpha1.ReasonScaledToZero, fmt.Sprintf(
			"%s has 0 replicas, so its template was changed and the gates were skipped.", d.spec.Target))
		return
	}
	d.end(
		v1alpha1.PhaseSucceeded,
		v1alpha1.ReasonCompleted,
		fmt.Sprintf("Every %s of %s runs the new template and is ready.", unit(d.spec), d.spec.Target),
	)
}

// fail ends the current batch and applies onFailure.
func (d *decision) fail(reason, message string) {
	status := &d.Status
	cause := &v1alpha1.Cause{Reason: reason, Message: message}
	d.Checks, d.WakeAt = nil, time.Time{}
	d.note(actionFail, new(status.CurrentBatch), message)
	if d.spec.OnFailure == v1alpha1.OnFailureRollback {
		startRollback(status, cause, d.now)
		d.note(actionRollBack, nil, "Rolling back, as onFailure asks.")
		return
	}
	status.Failure, status.Progress = cause, nil
	closeBatch(status, d.now)
}

func startRollback(status *v1alpha1.RolloutStatus, cause *v1alpha1.Cause, now time.Time) {
	status.Rollback = cause
	status.Progress, status.PausedAt, status.Failure = nil, nil, nil
	closeBatch(status, now)
}

// closeBatch marks a batch that will not finish as failed.
func closeBatch(status *v1alpha1.RolloutStatus, now time.Time) {
	if record := current(status); record.State == v1alpha1.BatchRunning || record.State == v1alpha1.BatchWaiting {
		record.State, record.Gate, record.FinishedAt = v1alpha1.BatchFailed, "", stamp(now)
	}
}

func current(status *v1alpha1.RolloutStatus) *v1alpha1.BatchStatus {
	return &status.Batches[status.CurrentBatch]
}

// approved returns how many new pods the started batches allow.
func approved(status *v1alpha1.RolloutStatus) int32 {
	if record := current(status); record.State != v1alpha1.BatchPending {
		return record.TargetReplicas
	}
	return 0
}
