package rollout

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// decision is a Step in the making, with its inputs.
type decision struct {
	Step
	spec *v1alpha1.RolloutSpec
	seen *Observation
	now  time.Time
}

// Decide returns the next step of a rollout.
func Decide(rollout *v1alpha1.Rollout, seen *Observation, now time.Time) Step {
	if rollout.Status.Phase.Ended() {
		return Step{Status: rollout.Status}
	}
	// Status keeps microseconds. A finer time would differ from itself once stored.
	now = now.Truncate(time.Microsecond)
	d := decision{Step: Step{Status: accept(rollout, now)}, spec: &rollout.Spec, seen: seen, now: now}
	status := &d.Status

	if status.Outcome == nil {
		count(status, seen)
		if rollout.Status.Rollback == nil && status.Rollback != nil {
			d.noteFailingAtAbort()
		}
		d.claim()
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
	describe(rollout, status, seen, now)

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
	status := accept(rollout, now)
	shown := Observation{Held: true}
	if seen != nil && status.Outcome == nil {
		shown = *seen
		count(&status, seen)
	}
	// Only the controller knows of a write that was refused.
	shown.Blocked = cmp.Or(shown.Blocked, status.Blocked)
	describe(rollout, &status, &shown, now)
	return status
}

// TurnsBad reports whether a batch or the whole rollout fails between two statuses.
func TurnsBad(before, after *v1alpha1.RolloutStatus) bool {
	return (before.Failure == nil && after.Failure != nil) ||
		(before.Rollback == nil && after.Rollback != nil && after.Rollback.Reason != v1alpha1.ReasonAborted) ||
		(before.Outcome == nil && after.Outcome != nil && after.Outcome.Phase == v1alpha1.PhaseFailed)
}

func count(status *v1alpha1.RolloutStatus, seen *Observation) {
	status.Replicas, status.UpdatedReplicas, status.UpdatedReadyReplicas = seen.Size, seen.Updated, seen.UpdatedReady
	status.LeftOut = seen.LeftOut
	batch.SetTargets(status.Batches, seen.Size)
}

// isMilestone is false when pods are on the move and nothing but their counts differs.
func isMilestone(stored, next *v1alpha1.RolloutStatus) bool {
	probe := *next
	if next.Reason == v1alpha1.ReasonReplacingPods || next.Phase == v1alpha1.PhaseRollingBack {
		probe.UpdatedReplicas, probe.UpdatedReadyReplicas = stored.UpdatedReplicas, stored.UpdatedReadyReplicas
	}
	// A rollout that is about to claim its target has nothing to say yet.
	if next.Message == messageStarting && stored.ObservedGeneration == 0 {
		return false
	}
	// The semantic comparison goes through the claim's templates byte by byte.
	return !reflect.DeepEqual(stored, &probe) && !equality.Semantic.DeepEqual(stored, &probe)
}

// claim takes the target, or ends the rollout if it cannot have it.
func (d *decision) claim() {
	status, seen := &d.Status, d.seen
	switch {
	case !seen.Held && status.Claim == nil && status.Rollback != nil:
		d.end(
			v1alpha1.PhaseRolledBack,
			status.Rollback.Reason,
			status.Rollback.Message+" No "+unit(d.spec)+" was changed.",
		)
	case seen.Obstacle != nil:
		d.end(v1alpha1.PhaseFailed, seen.Obstacle.Reason, seen.Obstacle.Message)
	case status.Claim != nil:
	case seen.NoChange:
		for i := range status.Batches {
			status.Batches[i].State = v1alpha1.BatchSucceeded
		}
		status.CurrentBatch = int32(len(status.Batches) - 1)
		d.end(
			v1alpha1.PhaseSucceeded,
			v1alpha1.ReasonNoChange,
			fmt.Sprintf("%s already has this template, so no %s was changed.", d.spec.Target, unit(d.spec)),
		)
	case seen.Held:
		status.Claim, status.StartedAt, status.Progress = seen.Claim, stamp(d.now), nil
		d.note(actionStart, nil, fmt.Sprintf("Took hold of %s.", d.spec.Target))
	case seen.Blocked != "" && d.overdue(0):
		d.end(
			v1alpha1.PhaseFailed,
			v1alpha1.ReasonDeadlineExceeded,
			fmt.Sprintf("%s could not be taken within %s: %s.", d.spec.Target, d.deadline(), seen.Blocked),
		)
	default:
		d.Action = Action{Verb: Claim}
	}
}

func (d *decision) rollBack() {
	status, seen := &d.Status, d.seen
	d.Action, d.Checks = Action{Verb: Revert}, nil
	d.wake(seen.NextReadyAt)
	switch {
	case seen.Current && seen.Restored && seen.Ready >= seen.Size-status.Claim.Unready:
		d.end(
			v1alpha1.PhaseRolledBack,
			status.Rollback.Reason,
			status.Rollback.Message+" The previous template is restored.",
		)
	case d.overdue(seen.Outdated + seen.Ready - seen.UpdatedReady - seen.Updated):
		d.end(v1alpha1.PhaseFailed, v1alpha1.ReasonRollbackStuck, fmt.Sprintf(
			"The rollback made no progress for %s: %s. %s is handed back with the previous template, "+
				"and goes on by its own strategy; if that template cannot run, give it one that can with kubectl.",
			d.deadline(), explain(seen, isUnready), d.spec.Target))
	}
}

// end records the outcome. It is stored before the target is released: otherwise a crash after the
// release would look like someone else lifting the hold.
func (d *decision) end(phase v1alpha1.Phase, reason, message string) {
	status := &d.Status
	status.Outcome = &v1alpha1.Outcome{Phase: phase, Cause: v1alpha1.Cause{Reason: reason, Message: message}}
	status.Progress, status.PausedAt, status.Failure = nil, nil, nil
	status.ReadyReplicas = new(d.seen.Ready)
	closeBatch(status, d.now)
}

func (d *decision) handBack() {
	status := &d.Status
	d.Step = Step{Status: *status}
	if d.seen.Held {
		d.Action = Action{Verb: Release, Keep: status.Outcome.Phase == v1alpha1.PhaseSucceeded}
		return
	}
	status.FinishedAt = stamp(d.now)
	d.note(actionFinish, nil, fmt.Sprintf("%s: %s", status.Outcome.Phase, status.Outcome.Message))
}

func (d *decision) note(action string, index *int32, message string) {
	record(
		&d.Status,
		v1alpha1.HistoryEntry{
			At:      *stamp(d.now),
			Actor:   actorController,
			Action:  action,
			Batch:   index,
			Message: message,
		},
	)
}

func stamp(now time.Time) *metav1.Time { return &metav1.Time{Time: now.Truncate(time.Second)} }
