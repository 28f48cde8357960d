package rollout

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/internal/names"
)

// GroupObservation is what a decision knows of a group's members.
type GroupObservation struct {
	// Members are in the order of the group's spec.
	Members []Member
	// Rules are those of all members together, and JudgePlan holds each member's part of the plan to its own.
	Rules     rules.Set
	JudgePlan rules.PlanJudge
	// Blocked says why a member's Rollout cannot be made.
	Blocked string
	// CheckRuns and WatchedSince are as in an Observation.
	CheckRuns    []v1alpha1.CheckStatus
	WatchedSince time.Time
}

// Member is one member of a group.
type Member struct {
	// Rollout has no UID unless it is stored.
	Rollout *v1alpha1.Rollout
	// Seen is its target. It is nil once the member or the group has an outcome.
	Seen *Observation
}

// GroupStep is one decision for a group. A group writes to no target: each member reads the status, in DecideMember.
type GroupStep struct {
	// Status is written first, and only if it changed.
	Status v1alpha1.RolloutGroupStatus
	// Create has the members' Rollouts that are to be made.
	Create []*v1alpha1.Rollout
	Checks []v1alpha1.Check
	WakeAt time.Time
}

// groupDecision is a GroupStep in the making. Its decision is that of the group's stand-in, which sees all members
// as one target.
type groupDecision struct {
	decision
	create     []*v1alpha1.Rollout
	returnFrom *int32
}

// DecideGroup returns the next step of a group. Going forward, that is what Decide makes of all members together.
func DecideGroup(g *v1alpha1.RolloutGroup, seen *GroupObservation, now time.Time) GroupStep {
	if g.Status.Phase.Ended() {
		return GroupStep{Status: g.Status}
	}
	now = now.Truncate(time.Microsecond)
	standIn := group.AsRollout(g)
	members := newMembers(g, seen)
	d := groupDecision{returnFrom: g.Status.ReturnFrom, decision: decision{
		Step:       Step{Status: accept(standIn, seen.Rules, now)},
		spec:       &standIn.Spec,
		seen:       members.sum(seen, &standIn.Status),
		now:        now,
		lastFreeze: g.Status.Freeze,
		members:    members,
		planJudge:  seen.JudgePlan,
	}}
	status := &d.Status
	d.seen.Held = status.Claim != nil
	if status.Outcome == nil {
		d.countMembers()
		d.watchMembers()
	}
	if status.Outcome == nil {
		if g.Status.Rollback == nil && status.Rollback != nil {
			d.noteFailingAtAbort()
		}
		d.judgePlan(standIn)
	}
	if status.Outcome == nil && status.Claim == nil {
		d.takeMembers()
	}
	if status.Outcome == nil && status.Claim != nil && status.Rollback == nil {
		d.rollForward()
		d.findFault(&g.Status.RolloutStatus)
	}
	if status.Outcome == nil && status.Rollback != nil {
		d.returnMembers()
	}
	if status.Outcome != nil {
		d.seen.Held = slices.ContainsFunc(members, (*member).isLive)
		d.handBack()
		d.create = nil
	}
	d.seen.Reverting = status.Rollback != nil
	describe(standIn, status, d.seen, now)
	return d.result(g, standIn)
}

// NeedsConfirming reports whether a group's next status must not rest on a cache: it fails, or it goes on or ends
// without a member that the cache may only have yet to show.
func NeedsConfirming(before, after *v1alpha1.RolloutGroupStatus, seen *GroupObservation) bool {
	lacksMember := slices.ContainsFunc(seen.Members, func(m Member) bool { return m.Rollout.UID == "" })
	return TurnsBad(&before.RolloutStatus, &after.RolloutStatus) ||
		(lacksMember && (after.StartedAt != nil || after.Phase.Ended()))
}

// result has the stored status itself unless there is news.
func (d *groupDecision) result(g *v1alpha1.RolloutGroup, standIn *v1alpha1.Rollout) GroupStep {
	next := v1alpha1.RolloutGroupStatus{RolloutStatus: d.Status, Members: d.members.records(), ReturnFrom: d.returnFrom}
	next.Claim = nil
	hasNews := isMilestone(&standIn.Status, &d.Status) || !reflect.DeepEqual(next.Members, g.Status.Members) ||
		!reflect.DeepEqual(next.ReturnFrom, g.Status.ReturnFrom)
	if !hasNews {
		next = g.Status
	}
	return GroupStep{Status: next, Create: d.create, Checks: d.Checks, WakeAt: d.WakeAt}
}

func (d *groupDecision) countMembers() {
	count(&d.Status, d.seen)
	d.setTargets()
}

// watchMembers turns the group round if a member has been aborted, or cannot go on. Whatever onFailure says, there is
// then no way to release them all.
func (d *groupDecision) watchMembers() {
	status := &d.Status
	for _, m := range d.members {
		if status.Rollback != nil || status.Outcome != nil {
			return
		}
		if abort := m.abort(); abort != nil {
			abort.Reason = cmp.Or(abort.Reason, fmt.Sprintf("Asked of member %s.", m.Name))
			record(status, commandEntry(*abort, d.now))
			_, _ = apply(status, *abort, nil, d.now) // The group is still rolling, so it takes an abort.
			return
		}
		lost := m.whyLost(status.Claim != nil)
		if lost == nil {
			continue
		}
		m.AtFault = true
		message := fmt.Sprintf("Member %s cannot be released: %s", m.Name, lost.Message)
		if status.Claim == nil {
			d.end(v1alpha1.PhaseFailed, lost.Reason, message+" No pod was changed.")
			return
		}
		d.note(actionFail, new(status.CurrentBatch), message)
		startRollback(status, &v1alpha1.Cause{Reason: lost.Reason, Message: message}, d.now)
		d.note(actionRollBack, nil, "Rolling the other members back.")
	}
}

// takeMembers asks for the members' Rollouts, and starts the group once each has taken its target. To take one starts
// no pod, so until then the group can end with nothing to roll back.
func (d *groupDecision) takeMembers() {
	status := &d.Status
	if status.Rollback != nil {
		d.end(v1alpha1.PhaseRolledBack, status.Rollback.Reason, status.Rollback.Message+" No pod was changed.")
		return
	}
	isWaitedFor := func(m *member) bool { return m.rollout.Status.Claim == nil && !m.isUnchanged() }
	isChanged := func(m *member) bool { return !m.isUnchanged() }
	switch {
	case slices.ContainsFunc(d.members, isWaitedFor):
		d.askForMembers()
	case !slices.ContainsFunc(d.members, isChanged):
		d.succeedWithoutBatches(
			v1alpha1.ReasonNoChange,
			"Every member already has its template, so no pod was changed.",
		)
	default:
		status.Claim = &v1alpha1.Claim{}
		status.StartedAt = stamp(d.now)
		status.Progress = nil
		d.note(actionStart, nil, "Took hold of every member's target.")
	}
}

func (d *groupDecision) askForMembers() {
	for _, m := range d.members {
		if !m.isStored() {
			d.create = append(d.create, m.rollout)
		}
	}
	// A member that is stored has a deadline of its own.
	if len(d.create) > 0 {
		d.askForTarget()
	}
}

// findFault marks the members that a new failure of a batch is due to, and clears the marks after a retry.
func (d *groupDecision) findFault(before *v1alpha1.RolloutStatus) {
	status := &d.Status
	cause := cmp.Or(status.Failure, status.Rollback)
	if cause != nil && reflect.DeepEqual(cause, before.Failure) {
		return
	}
	for _, m := range d.members {
		switch {
		case cause == nil || m.seen == nil:
			m.AtFault = false
		case cause.Reason == v1alpha1.ReasonDeadlineExceeded:
			m.AtFault = !m.hasArrived(status, d.nextGate())
		default:
			isHarmed := func(t Trouble) bool { return t.Updated && (t.Lapsed || !t.CrashedAt.IsZero()) }
			m.AtFault = slices.ContainsFunc(m.seen.Troubles, isHarmed)
		}
	}
}

// returnMembers gives the turn to the members that started last among those that have yet to return, and ends the
// group once all have. Each member watches its own deadline, so one that is stuck holds the others up only that long.
func (d *groupDecision) returnMembers() {
	status := &d.Status
	d.Checks = nil
	isOut := func(m *member) bool { return m.isStored() && m.rollout.Status.Outcome == nil }
	var turn int32 = -1
	for _, m := range d.members {
		if isOut(m) && m.hasStarted(status) {
			turn = max(turn, m.indexes[0])
		}
	}
	// A cache that is behind must not take a turn away again.
	if turn >= 0 && (d.returnFrom == nil || turn < *d.returnFrom) {
		d.returnFrom = &turn
	}
	if slices.ContainsFunc(d.members, isOut) {
		return
	}
	var first *member
	var others names.Few
	for _, m := range d.members {
		if !m.hasNotReturned() {
			continue
		}
		m.AtFault = true
		if first == nil {
			first = m
		} else {
			others = others.With(m.Name)
		}
	}
	if first != nil {
		outcome := first.rollout.Status.Outcome
		message := fmt.Sprintf("Member %s did not return. %s", first.Name, outcome.Message)
		if list := others.String(); list != "" {
			message += " Nor did " + list + " return."
		}
		d.end(v1alpha1.PhaseFailed, outcome.Reason, message)
		return
	}
	restored := " The previous templates are restored."
	if slices.ContainsFunc(d.members, (*member).hasFailed) {
		restored = " Every member that the group still held has its previous template."
	}
	d.end(v1alpha1.PhaseRolledBack, status.Rollback.Reason, status.Rollback.Message+restored)
}
