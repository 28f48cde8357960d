package rollout

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// rollForward takes the batches as far as they can go now.
func (d *decision) rollForward() {
	status := &d.Status
	status.Freeze = nil
	isHeld := status.PausedAt != nil || status.Forbidden != ""
	if d.seen.Size == 0 && !d.seen.EmptiedByChange && (isHeld || !d.maySkipGates() || d.waitsForFreeze(0)) {
		d.awaitPods()
		return
	}
	d.wake(d.seen.NextReadyAt)
	if status.Forbidden != "" {
		status.Progress = nil
	}
	if isHeld && current(status).Gate == v1alpha1.GateBake {
		// A pause stops replacements. The pods that are baking are still judged.
		d.watchBake()
	}
	moved := true
	for moved && !isHeld && status.Failure == nil && status.Rollback == nil && status.Outcome == nil {
		moved = d.stepBatch()
	}
	if (isHeld && status.Rollback == nil) || status.Failure != nil {
		d.Action = Action{Verb: Hold, Replicas: approved(status)}
	}
}

// awaitPods stops everything while the target is scaled to 0. A bake without pods proves nothing, so it starts again.
func (d *decision) awaitPods() {
	if record := current(&d.Status); record.Gate == v1alpha1.GateBake {
		setState(record, v1alpha1.BatchRunning)
		record.BakeStartedAt = nil
		record.Checks = nil
	}
	d.Status.Progress = nil
	d.Action = Action{Verb: Withdraw}
}

// stepBatch makes one transition of the current batch, and reports whether it has, so that another may follow.
//
// A batch goes from Pending to Running. Once its pods are ready it is Waiting at each of its gates, first the bake and
// then the approval. After each gate it is Running again, so that its pods are judged once more. Then it has Succeeded.
func (d *decision) stepBatch() (moved bool) {
	record := current(&d.Status)
	switch record.State {
	case v1alpha1.BatchPending:
		if d.waitsForFreeze(record.Index) {
			d.Action = Action{Verb: Hold}
			return false
		}
		d.startBatch()
		return true
	case v1alpha1.BatchRunning:
		healthy := d.judgeAfterApproval()
		if !healthy {
			return false
		}
		return d.replacePods()
	case v1alpha1.BatchWaiting:
		return d.waitAtGate()
	case v1alpha1.BatchSucceeded:
		if d.isLastBatch() {
			d.succeed()
			return false
		}
		if d.waitsForFreeze(record.Index + 1) {
			d.Action = Action{Verb: Advance, Replicas: record.TargetReplicas, Park: true}
			return false
		}
		d.Status.CurrentBatch++
		return true
	case v1alpha1.BatchFailed:
		// Only a retry, a promotion or an abort moves it.
	}
	return false
}

// startBatch only changes the status. The controller stores that before it makes any write for the batch's pods.
func (d *decision) startBatch() {
	record := current(&d.Status)
	record.State = v1alpha1.BatchRunning
	record.StartedAt = stamp(d.now)
	record.SizeAtStart = d.seen.Size
	d.setTargets()
}

func (d *decision) setTargets() {
	if d.members != nil {
		d.members.setTargets(&d.Status)
		return
	}
	setTargets(&d.Status, d.seen)
}

// replacePods asks for the batch's new pods, and reports whether they have all arrived.
func (d *decision) replacePods() bool {
	seen := d.seen
	record := current(&d.Status)
	gate := d.nextGate()
	d.Action = Action{Verb: Advance, Replicas: record.TargetReplicas, Park: gate != ""}
	if d.hasArrived(gate) {
		d.reach(gate)
		return true
	}
	overdue := d.runDeadline(seen.Updated + seen.UpdatedReady - seen.Strays)
	if overdue {
		why := cmp.Or(d.whyNotShifted(), explainStall(seen))
		message := fmt.Sprintf("The %s batch made no progress for %s, with %d of %d new %ss ready: %s.",
			ordinal(record.Index), d.deadline(), seen.UpdatedReady, record.TargetReplicas, unit(d.spec), why)
		d.fail(v1alpha1.ReasonDeadlineExceeded, message)
	}
	return false
}

// hasArrived reports whether the target is where the current batch wants it, for the gate that follows, if any.
func (d *decision) hasArrived(gate v1alpha1.Gate) bool {
	if d.members != nil {
		return d.members.haveArrived(&d.Status, gate)
	}
	if d.seen.Traffic != nil {
		return d.hasShifted(gate)
	}
	return hasArrived(d.seen, current(&d.Status).TargetReplicas, gate, !d.isLastBatch())
}

// hasArrived reports whether a target has the new pods that a batch wants. With goesOn, the next batch moves it too.
func hasArrived(seen *Observation, wanted int32, gate v1alpha1.Gate, goesOn bool) bool {
	// Counts are believed only once Kubernetes has acted on our last write.
	newAreReady := seen.Current && !seen.Reverting && seen.UpdatedReady >= wanted
	oldAreGone := seen.Outdated <= seen.Size-wanted
	switch {
	case gate != "":
		return newAreReady && oldAreGone && seen.Parked
	case !goesOn:
		return newAreReady && oldAreGone
	}
	// The next batch's first step removes the old pods that this one has made spare.
	return newAreReady
}

// reach makes the current batch wait at a gate, or with no gate left succeed.
func (d *decision) reach(gate v1alpha1.Gate) {
	record := current(&d.Status)
	d.Status.Progress = nil
	record.State = v1alpha1.BatchWaiting
	record.Gate = gate
	record.WaitingSince = nil
	switch gate {
	case v1alpha1.GateBake:
		record.BakeStartedAt = &metav1.MicroTime{Time: d.now}
		record.RestartsAtBake = d.seen.Restarts
	case v1alpha1.GateApproval:
		record.WaitingSince = stamp(d.now)
		message := fmt.Sprintf("The %s batch is ready and waits for approval.", ordinal(record.Index))
		d.note(actionWait, new(record.Index), message)
	default:
		record.State = v1alpha1.BatchSucceeded
		record.FinishedAt = stamp(d.now)
	}
}

// waitAtGate keeps the target parked, and reports whether a bake has passed. An approval is a command: see resume.
func (d *decision) waitAtGate() bool {
	record := current(&d.Status)
	d.Action = Action{Verb: Advance, Replicas: record.TargetReplicas, Park: true}
	d.wakeWhenCrashesAge()
	if record.Gate != v1alpha1.GateBake {
		return false
	}
	healthy := d.watchBake()
	if !healthy {
		return false
	}
	return d.finishBake()
}

// nextGate returns the first gate that the current batch has yet to pass.
func (d *decision) nextGate() v1alpha1.Gate {
	if d.Status.Promoted || d.neverHadPods() {
		return ""
	}
	record := current(&d.Status)
	return unpassedGate(&d.spec.Batches[record.Index], record)
}

func unpassedGate(plan *v1alpha1.Batch, record *v1alpha1.BatchStatus) v1alpha1.Gate {
	switch {
	case (plan.BakeSeconds > 0 || len(plan.Checks) > 0) && !record.Baked:
		return v1alpha1.GateBake
	case plan.Pause && !record.Approved:
		return v1alpha1.GateApproval
	}
	return ""
}

// maySkipGates is true for a target that has had no pods to gate. Under rules it must wait for some, or scaling to 0
// beforehand would be a way round every gate. So must one whose nodes are all left out.
func (d *decision) maySkipGates() bool {
	return d.neverHadPods() && !d.seen.LeftOut.HasNodes() && !rules.Set(d.Status.Rules).ProtectsGates()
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
			"%d of the %d %ss of %s run the new template and are ready.",
			d.seen.Size, d.seen.Size+left.Replicas, unit(d.spec), d.spec.Target))
		return
	}
	if d.neverHadPods() {
		d.end(v1alpha1.PhaseSucceeded, v1alpha1.ReasonScaledToZero, fmt.Sprintf(
			"%s has 0 replicas, so its template was changed and the gates were skipped.", d.spec.Target))
		return
	}
	d.end(v1alpha1.PhaseSucceeded, v1alpha1.ReasonCompleted, fmt.Sprintf(
		"Every %s of %s runs the new template and is ready.", unit(d.spec), d.spec.Target))
}

// fail ends the current batch and applies onFailure.
func (d *decision) fail(reason, message string) {
	status := &d.Status
	cause := &v1alpha1.Cause{Reason: reason, Message: message}
	d.Checks = nil
	d.WakeAt = time.Time{}
	d.note(actionFail, new(status.CurrentBatch), message)
	if d.spec.OnFailure == v1alpha1.OnFailureRollback && needsStrays(d.seen) {
		cause.Message += " It is not rolled back, since the stable revision is broken too, and other pods serve."
	} else if d.spec.OnFailure == v1alpha1.OnFailureRollback {
		startRollback(status, cause, d.now)
		d.note(actionRollBack, nil, "Rolling back, as onFailure asks.")
		return
	}
	status.Failure = cause
	status.Progress = nil
	closeBatch(status, d.now)
}

// needsStrays is true if a rollback would replace the pods that serve with those of a template that cannot run.
// A person must decide that.
func needsStrays(seen *Observation) bool {
	return seen.StableBroken && seen.Strays > 0 && seen.Ready > seen.UpdatedReady
}

// closeBatch marks a batch that will not finish as failed.
func closeBatch(status *v1alpha1.RolloutStatus, now time.Time) {
	if record := current(status); record.State == v1alpha1.BatchRunning || record.State == v1alpha1.BatchWaiting {
		setState(record, v1alpha1.BatchFailed)
		record.FinishedAt = stamp(now)
	}
}

// setState puts a batch into a state in which it waits at no gate.
func setState(record *v1alpha1.BatchStatus, state v1alpha1.BatchState) {
	record.State = state
	record.Gate = ""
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
