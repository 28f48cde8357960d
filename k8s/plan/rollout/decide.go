package rollout

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// decision is a Step in the making, with its inputs.
type decision struct {
	Step
	spec *v1alpha1.RolloutSpec
	seen *Observation
	now  time.Time
	// lastFreeze is the one that the stored status waits for, if any.
	lastFreeze *v1alpha1.ActiveFreeze
	// members and planJudge are set only for a group's stand-in.
	members   members
	planJudge rules.PlanJudge
}

// Decide returns the next step of a rollout. The stages below can all run in one call: a rollout may record its claim,
// start a batch, fail and begin to roll back at once.
func Decide(rollout *v1alpha1.Rollout, seen *Observation, now time.Time) Step {
	if rollout.Status.Phase.Ended() {
		return Step{Status: rollout.Status}
	}
	// Status keeps microseconds. A finer time would differ from itself once stored.
	now = now.Truncate(time.Microsecond)
	d := decision{Step: Step{Status: accept(rollout, seen.Rules, now)}, spec: &rollout.Spec, seen: seen, now: now}
	d.lastFreeze = rollout.Status.Freeze
	status := &d.Status

	d.watchRoute()
	if status.Outcome == nil {
		count(status, seen)
		if rollout.Status.Rollback == nil && status.Rollback != nil {
			d.noteFailingAtAbort()
		}
		d.judgePlan(rollout)
	}
	if status.Outcome == nil {
		d.claim()
	}
	if status.Outcome == nil && status.Claim != nil && status.Rollback == nil {
		d.followTemplate()
	}
	if status.Outcome == nil && status.Claim != nil && status.Rollback == nil {
		d.rollForward()
	}
	if status.Outcome == nil && status.Claim != nil && status.Rollback != nil {
		d.rollBack()
	}
	if status.Outcome != nil {
		d.handBack()
	}
	d.steerTraffic()
	describe(rollout, status, d.seen, now)

	if !isMilestone(&rollout.Status, status) {
		d.Status = rollout.Status
	}
	return d.Step
}

// Preview returns the status as a reader should see it: with the plan and the commands that the
// controller has yet to record, and with seen's counts. Seen may be nil.
func Preview(rollout *v1alpha1.Rollout, seen *Observation, now time.Time) v1alpha1.RolloutStatus {
	if rollout.Status.Phase.Ended() {
		return rollout.Status
	}
	status := accept(rollout, nil, now)
	observed := Observation{Held: true}
	if seen != nil && status.Outcome == nil {
		observed = *seen
		count(&status, seen)
	}
	// Only the controller knows of a write that was refused.
	observed.Blocked = cmp.Or(observed.Blocked, status.Blocked)
	describe(rollout, &status, &observed, now)
	return status
}

// TurnsBad reports whether a batch or the whole rollout fails between two statuses, or a rollback ends.
func TurnsBad(before, after *v1alpha1.RolloutStatus) bool {
	ends := before.Outcome == nil && after.Outcome != nil
	return (before.Failure == nil && after.Failure != nil) ||
		(before.Rollback == nil && after.Rollback != nil && after.Rollback.Reason != v1alpha1.ReasonAborted) ||
		(ends && (after.Outcome.Phase == v1alpha1.PhaseFailed || after.Rollback != nil))
}

func count(status *v1alpha1.RolloutStatus, seen *Observation) {
	status.Replicas = seen.Size
	status.UpdatedReplicas = seen.Updated
	status.UpdatedReadyReplicas = seen.UpdatedReady
	status.LeftOut = seen.LeftOut
	setTargets(status, seen)
}

func setTargets(status *v1alpha1.RolloutStatus, seen *Observation) {
	batch.SetTargets(status.Batches, seen.Size)
	batch.Narrow(status.Batches, seen.Picks)
}

// isMilestone reports whether a status is worth a write. It is not when pods are on the move and nothing but their
// counts differs.
func isMilestone(stored, next *v1alpha1.RolloutStatus) bool {
	probe := *next
	if next.Reason == v1alpha1.ReasonReplacingPods || next.Phase == v1alpha1.PhaseRollingBack {
		probe.UpdatedReplicas = stored.UpdatedReplicas
		probe.UpdatedReadyReplicas = stored.UpdatedReadyReplicas
	}
	// A rollout that is about to claim its target has nothing to say yet.
	if next.Message == messageStarting && stored.ObservedGeneration == 0 {
		return false
	}
	// The batches are recorded for later resizes. A status from an earlier release gets them with its next news.
	if stored.ObservedBatches == nil {
		probe.ObservedBatches = nil
	}
	// The strict comparison comes first, because the semantic one is slow on the claim's templates.
	return !reflect.DeepEqual(stored, &probe) && !equality.Semantic.DeepEqual(stored, &probe)
}

// claim takes the target, or ends the rollout if it cannot have it. It runs at every step, since an obstacle can also
// come later.
func (d *decision) claim() {
	status := &d.Status
	seen := d.seen
	switch {
	case !seen.Held && status.Claim == nil && status.Rollback != nil && seen.SupersededBy == "":
		message := status.Rollback.Message + " No " + unit(d.spec) + " was changed."
		d.end(v1alpha1.PhaseRolledBack, status.Rollback.Reason, message)
	case seen.Obstacle != nil:
		status.SupersededBy = seen.SupersededBy
		d.end(v1alpha1.PhaseFailed, seen.Obstacle.Reason, seen.Obstacle.Message)
	case status.Claim != nil:
		// The target is ours, and that is on record.
	case seen.NoChange:
		d.succeedUnchanged()
	case seen.Held && seen.Claim != nil:
		// The last step's write has taken the target.
		status.Claim = seen.Claim
		status.StartedAt = stamp(d.now)
		status.Progress = nil
		d.note(actionStart, nil, fmt.Sprintf("Took hold of %s.", d.spec.Target))
	default:
		d.askForTarget()
	}
}

// askForTarget asks for the write that takes the target, unless something has blocked that until the deadline.
func (d *decision) askForTarget() {
	overdue := false
	if d.seen.Blocked != "" {
		overdue = d.runDeadline(0)
	}
	if overdue {
		message := fmt.Sprintf("%s could not be taken within %s: %s.", d.spec.Target, d.deadline(), d.seen.Blocked)
		d.end(v1alpha1.PhaseFailed, v1alpha1.ReasonDeadlineExceeded, message)
		return
	}
	d.Action = Action{Verb: Claim}
}

func (d *decision) succeedUnchanged() {
	message := fmt.Sprintf("%s already has this template, so no %s was changed.", d.spec.Target, unit(d.spec))
	d.succeedWithoutBatches(v1alpha1.ReasonNoChange, message)
}

func (d *decision) succeedWithoutBatches(reason, message string) {
	status := &d.Status
	for i := range status.Batches {
		status.Batches[i].State = v1alpha1.BatchSucceeded
	}
	status.CurrentBatch = int32(len(status.Batches) - 1)
	d.end(v1alpha1.PhaseSucceeded, reason, message)
}

// end records the outcome. It is stored before the target is handed back: otherwise a crash after the
// hand-back would look like someone else lifting the hold.
func (d *decision) end(phase v1alpha1.Phase, reason, message string) {
	status := &d.Status
	status.Outcome = &v1alpha1.Outcome{Phase: phase, Cause: v1alpha1.Cause{Reason: reason, Message: message}}
	status.ReadyReplicas = new(d.seen.Ready)
	stop(status, d.now)
}

// stop clears all that belongs to going forward.
func stop(status *v1alpha1.RolloutStatus, now time.Time) {
	status.Progress = nil
	status.PausedAt = nil
	status.Failure = nil
	status.Freeze = nil
	status.Forbidden = ""
	closeBatch(status, now)
}

// handBack asks for the target to be handed back. Only once it has been does the outcome become the phase.
func (d *decision) handBack() {
	status := &d.Status
	d.Step = Step{Status: *status} // Any action, check or wake-up from before the end is void.
	if d.seen.isBorrowed() {
		d.Action = Action{Verb: Release, Keep: status.Outcome.Phase == v1alpha1.PhaseSucceeded}
		return
	}
	status.FinishedAt = stamp(d.now)
	d.note(actionFinish, nil, fmt.Sprintf("%s: %s", status.Outcome.Phase, status.Outcome.Message))
}

// note adds an entry of the controller's own to the history.
func (d *decision) note(action string, batchIndex *int32, message string) {
	record(&d.Status, v1alpha1.HistoryEntry{
		At:      *stamp(d.now),
		Actor:   actorController,
		Action:  action,
		Batch:   batchIndex,
		Message: message,
	})
}

func stamp(now time.Time) *metav1.Time { return &metav1.Time{Time: now.Truncate(time.Second)} }
