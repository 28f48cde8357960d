package rollout

import (
	"fmt"
	"slices"
	"time"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// linger is how long a member that is through with a batch waits for the others before it parks. To park and move on
// again costs several writes, which a short wait is not worth.
const linger = 15 * time.Second

// memberDecision is the Step of a group's member in the making.
type memberDecision struct {
	decision
	// group is nil, and so is place, if the group is gone or does not have this member.
	group     *v1alpha1.RolloutGroupStatus
	place     *member
	groupPlan []v1alpha1.GroupBatch
}

// DecideMember is Decide for a member of a group. It follows the group's status, and judges no gate, deadline or rule
// of a batch by itself. G is nil if there is no group of that name. The rollout must have the plan that g has for it.
func DecideMember(rollout *v1alpha1.Rollout, g *v1alpha1.RolloutGroup, seen *Observation, now time.Time) Step {
	if rollout.Status.Phase.Ended() {
		return Step{Status: rollout.Status}
	}
	now = now.Truncate(time.Microsecond)
	d := memberDecision{decision: decision{
		Step: Step{Status: accept(rollout, seen.Rules, now)}, spec: &rollout.Spec, seen: seen, now: now,
	}}
	if g != nil {
		if index := group.IndexOf(g, rollout); index >= 0 {
			d.group = &g.Status
			d.groupPlan = g.Spec.Batches
			d.place = newMember(g, index, Member{Rollout: rollout, Seen: seen})
		}
	}
	status := &d.Status
	if status.Outcome == nil {
		count(status, seen)
		d.followGroup()
		d.claim()
	}
	if status.Outcome == nil && status.Claim != nil && status.Rollback == nil {
		d.followTemplateOnceStarted()
	}
	if status.Outcome == nil && status.Rollback == nil && d.group.Outcome != nil {
		d.endWithGroup()
	}
	if status.Outcome == nil && status.Claim != nil && status.Rollback == nil {
		d.Action = d.nextAction()
	}
	if status.Outcome == nil && status.Claim != nil && status.Rollback != nil {
		d.rollBack()
	}
	if status.Outcome != nil {
		d.handBackWithGroup()
	}
	describe(rollout, status, seen, now)
	if !isMilestone(&rollout.Status, status) {
		d.Status = rollout.Status
	}
	return d.Step
}

// followGroup copies where the group stands, and starts the member's rollback once it is its turn.
func (d *memberDecision) followGroup() {
	status := &d.Status
	switch {
	case status.Rollback != nil:
	case d.group == nil:
		message := fmt.Sprintf("RolloutGroup %s is gone, or does not have this member.", d.spec.Group)
		startRollback(status, &v1alpha1.Cause{Reason: v1alpha1.ReasonGroupNotFound, Message: message}, d.now)
		d.note(actionRollBack, nil, message)
	case d.isItsTurnToReturn():
		d.copyBatches()
		startRollback(status, d.group.Rollback.DeepCopy(), d.now)
		d.note(actionRollBack, nil, "Rolling back with the group.")
	default:
		d.copyBatches()
		d.copyStandstill()
	}
}

// isItsTurnToReturn is false in a group that never started. That has replaced no pod, and only hands back.
func (d *memberDecision) isItsTurnToReturn() bool {
	if d.group.Rollback == nil || d.group.StartedAt == nil {
		return false
	}
	from := d.group.ReturnFrom
	return !d.place.hasStarted(&d.group.RolloutStatus) || (from != nil && d.place.indexes[0] >= *from)
}

// copyBatches gives each of the member's batches that has started the state of the group's.
func (d *memberDecision) copyBatches() {
	status := &d.Status
	started := min(d.place.started(&d.group.RolloutStatus), len(d.place.SizesAtStart), len(status.Batches))
	for i := range started {
		own := &status.Batches[i]
		groups := d.group.Batches[d.place.indexes[i]].DeepCopy()
		own.State = groups.State
		own.Gate = groups.Gate
		own.StartedAt = groups.StartedAt
		own.FinishedAt = groups.FinishedAt
		own.BakeStartedAt = groups.BakeStartedAt
		own.WaitingSince = groups.WaitingSince
		own.Approved = groups.Approved
		own.SizeAtStart = d.place.SizesAtStart[i]
		status.CurrentBatch = max(status.CurrentBatch, int32(i))
	}
	setTargets(status, d.seen)
}

// copyStandstill shows a pause or a failure only in the members of the current batch. In a long sequence each would
// otherwise cost a write for every member.
func (d *memberDecision) copyStandstill() {
	status := &d.Status
	status.PausedAt = nil
	status.Failure = nil
	if d.place.movesIn(d.group.CurrentBatch) {
		status.PausedAt = d.group.PausedAt.DeepCopy()
		status.Failure = d.group.Failure.DeepCopy()
	}
}

// followTemplateOnceStarted keeps a member that asks for the stable template from moving pods before the group has
// taken every target.
func (d *memberDecision) followTemplateOnceStarted() {
	if d.seen.TemplateReverted || d.group.StartedAt != nil {
		d.followTemplate()
	}
}

// endWithGroup takes the outcome of a group that has succeeded, or has ended before it started.
func (d *memberDecision) endWithGroup() {
	outcome := d.group.Outcome
	if outcome.Phase == v1alpha1.PhaseSucceeded && d.Status.Claim != nil {
		d.succeedWithGroup()
		return
	}
	// A Rollout that is made after its group has succeeded has released nothing.
	phase := outcome.Phase
	if phase == v1alpha1.PhaseSucceeded {
		phase = v1alpha1.PhaseFailed
	}
	d.end(phase, outcome.Reason, fmt.Sprintf("RolloutGroup %s has ended. %s", d.spec.Group, outcome.Message))
}

// succeedWithGroup does not claim that pods run the new template which came only after the group had passed the member
// over for having none.
func (d *memberDecision) succeedWithGroup() {
	hadPods := slices.ContainsFunc(d.place.SizesAtStart, func(size int32) bool { return size > 0 })
	if hadPods || d.seen.Size == 0 || d.seen.UpdatedReady > 0 {
		d.succeed()
		return
	}
	d.end(v1alpha1.PhaseSucceeded, v1alpha1.ReasonScaledToZero, fmt.Sprintf(
		"%s had 0 replicas during its batches, so its template was changed untried.", d.spec.Target))
}

// nextAction moves the target as far as the batches allow that the group has started.
func (d *memberDecision) nextAction() Action {
	g := d.group
	pods := approved(&d.Status)
	standsStill := g.PausedAt != nil || g.Failure != nil || g.Forbidden != "" || g.Rollback != nil
	d.wake(d.seen.NextReadyAt)
	switch {
	case d.seen.Size == 0:
		return Action{Verb: Withdraw}
	case d.seen.BackToStable:
		return Action{Verb: Wait}
	case standsStill || current(&d.Status).State == v1alpha1.BatchPending:
		return Action{Verb: Hold, Replicas: pods}
	case current(&d.Status).State != v1alpha1.BatchRunning || d.hasGateAhead():
		return Action{Verb: Advance, Replicas: pods, Park: true}
	}
	goesOn := d.place.movesIn(g.CurrentBatch + 1)
	if !hasArrived(d.seen, pods, "", goesOn) {
		// Short of its size, a target that does not park leaves its spare old pods to the next batch.
		return Action{Verb: Advance, Replicas: pods, Park: !goesOn && pods < d.seen.Size}
	}
	record := current(&d.Status)
	parkAt := latest(d.seen.LastChangeAt, record.StartedAt.Time).Add(linger)
	isUndisturbed := d.seen.Size == record.SizeAtStart && d.seen.Updated <= pods
	if isUndisturbed && !d.seen.Parked && d.now.Before(parkAt) {
		d.wake(parkAt)
		return Action{Verb: Wait}
	}
	return Action{Verb: Advance, Replicas: pods, Park: true}
}

// hasGateAhead reports whether the group's current batch has yet to pass a gate.
func (d *memberDecision) hasGateAhead() bool {
	record := current(&d.group.RolloutStatus)
	plan := &d.groupPlan[record.Index]
	gates := v1alpha1.Batch{Pause: plan.Pause, BakeSeconds: plan.BakeSeconds, Checks: plan.Checks}
	return !d.group.Promoted && unpassedGate(&gates, record) != ""
}

// handBackWithGroup keeps the target until the group has its outcome, unless it is no longer the member's to move.
func (d *memberDecision) handBackWithGroup() {
	d.handBack()
	if d.seen.Held && d.seen.Obstacle == nil && d.group != nil && d.group.Outcome == nil {
		d.Action = Action{Verb: Wait}
	}
}
