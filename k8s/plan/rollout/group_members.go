package rollout

import (
	"cmp"
	"slices"
	"time"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/internal/wake"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// member is one member as its group's decision sees it. The status that a method takes is the group's.
type member struct {
	// MemberStatus is the group's next record of it.
	v1alpha1.MemberStatus
	rollout *v1alpha1.Rollout
	// seen is nil once it has an outcome.
	seen *Observation
	// batches are its own, and indexes says which of the group's each is.
	batches []v1alpha1.Batch
	indexes []int32
	// pods is how many new pods each of its own batches asks for.
	pods []int32
}

type members []*member

func newMembers(g *v1alpha1.RolloutGroup, seen *GroupObservation) members {
	all := make(members, len(g.Spec.Members))
	for i := range all {
		all[i] = newMember(g, i, seen.Members[i])
	}
	return all
}

func newMember(g *v1alpha1.RolloutGroup, index int, seen Member) *member {
	spec, indexes := g.Spec.MemberSpec(&g.Spec.Members[index])
	m := &member{rollout: seen.Rollout, seen: seen.Seen, batches: spec.Batches, indexes: indexes}
	if index < len(g.Status.Members) {
		g.Status.Members[index].DeepCopyInto(&m.MemberStatus)
	}
	m.Name = g.Spec.Members[index].Name
	m.Rollout = seen.Rollout.Name
	return m
}

func (m *member) isStored() bool { return m.rollout.UID != "" }
func (m *member) isLive() bool   { return m.isStored() && !m.rollout.Status.Phase.Ended() }

func (m *member) isUnchanged() bool {
	outcome := m.rollout.Status.Outcome
	return outcome != nil && outcome.Reason == v1alpha1.ReasonNoChange
}

func (m *member) hasFailed() bool {
	outcome := m.rollout.Status.Outcome
	return !m.isStored() || (outcome != nil && outcome.Phase == v1alpha1.PhaseFailed)
}

// hasNotReturned is true for a member that has ended with new pods that nothing takes back.
func (m *member) hasNotReturned() bool {
	outcome := m.rollout.Status.Outcome
	return outcome != nil &&
		(outcome.Reason == v1alpha1.ReasonRollbackStuck || outcome.Reason == v1alpha1.ReasonNewTemplateKept)
}

// started returns how many of the member's own batches the group has started.
func (m *member) started(status *v1alpha1.RolloutStatus) (n int) {
	for n < len(m.indexes) && int(m.indexes[n]) < len(status.Batches) &&
		status.Batches[m.indexes[n]].State != v1alpha1.BatchPending {
		n++
	}
	return n
}

func (m *member) hasStarted(status *v1alpha1.RolloutStatus) bool { return m.started(status) > 0 }

// movesIn reports whether one of the group's batches is one of the member's.
func (m *member) movesIn(index int32) bool { return slices.Contains(m.indexes, index) }

// abort returns the abort that someone has asked of the member's Rollout, by a command or by deleting it, or nil.
func (m *member) abort() *v1alpha1.Command {
	r := m.rollout
	if len(r.Spec.Commands) > 0 {
		given := r.Spec.Commands[0]
		return &v1alpha1.Command{Action: v1alpha1.ActionAbort, Actor: given.Actor, At: given.At, Reason: given.Reason}
	}
	if signature := Deletion(r); signature != nil {
		return &v1alpha1.Command{Action: v1alpha1.ActionAbort, Actor: signature.Actor, Reason: signature.Reason}
	}
	if r.DeletionTimestamp != nil {
		return &v1alpha1.Command{Action: v1alpha1.ActionAbort}
	}
	return nil
}

// whyLost returns what keeps the member from ever being released, or nil. For one that is stored, that is its own
// verdict, which has been confirmed with kube-apiserver.
func (m *member) whyLost(groupHasStarted bool) *v1alpha1.Cause {
	status := &m.rollout.Status
	switch {
	case !m.isStored() && groupHasStarted:
		return &v1alpha1.Cause{Reason: v1alpha1.ReasonTargetChanged, Message: "Its Rollout has been removed."}
	case !m.isStored():
		if faults := m.rollout.Spec.Validate(); len(faults) > 0 {
			return &v1alpha1.Cause{Reason: v1alpha1.ReasonInvalidChange, Message: faults[0].Error() + "."}
		}
		return m.seen.Obstacle
	case status.Outcome != nil && status.Outcome.Phase != v1alpha1.PhaseSucceeded:
		return &status.Outcome.Cause
	case status.Rollback != nil && m.seen != nil && m.seen.TemplateReverted:
		return status.Rollback
	}
	return nil
}

// observed returns the member's target, or what its status has kept of that.
func (m *member) observed() *Observation {
	status := &m.rollout.Status
	switch {
	case m.seen != nil && !m.seen.NoChange:
		return m.seen
	case m.seen != nil || m.isUnchanged():
		return &Observation{Current: true}
	}
	return &Observation{
		Current:      true,
		Size:         status.Replicas,
		Updated:      status.UpdatedReplicas,
		UpdatedReady: status.UpdatedReadyReplicas,
		Ready:        *cmp.Or(status.ReadyReplicas, new(int32)),
	}
}

// waitsForPods is true for a member without pods that holds the current batch up. As with a rollout, that is one which
// has been scaled to 0 midway, perhaps because its new pods do harm, and one whose rules protect its gates.
// Nodes that are left out count as pods that it has had.
func (m *member) waitsForPods(status *v1alpha1.RolloutStatus) bool {
	if m.seen == nil || m.seen.Size > 0 || !m.hasStarted(status) {
		return false
	}
	hadPods := m.seen.LeftOut.HasNodes() ||
		slices.ContainsFunc(m.SizesAtStart, func(size int32) bool { return size > 0 })
	return (hadPods && m.movesIn(status.CurrentBatch)) || rules.Set(m.rollout.Status.Rules).ProtectsGates()
}

// hasArrived reports whether the member is where the group's current batch wants it.
func (m *member) hasArrived(status *v1alpha1.RolloutStatus, gate v1alpha1.Gate) bool {
	started := m.started(status)
	switch {
	case m.seen == nil:
		return true // It has succeeded without batches. Any other outcome has turned the group round.
	case m.seen.Obstacle != nil || m.rollout.Status.Rollback != nil || m.seen.BackToStable || m.seen.TemplateReverted:
		return false
	case started == 0:
		return true
	case m.seen.Size == 0:
		return !m.waitsForPods(status)
	}
	return hasArrived(m.seen, m.pods[started-1], gate, m.movesIn(status.CurrentBatch+1))
}

func (all members) haveArrived(status *v1alpha1.RolloutStatus, gate v1alpha1.Gate) bool {
	return !slices.ContainsFunc(all, func(m *member) bool { return !m.hasArrived(status, gate) })
}

// setTargets gives each of the group's batches the sum of its members' pods. It also notes the members' sizes for a
// batch that has just started.
func (all members) setTargets(status *v1alpha1.RolloutStatus) {
	totals := make([]int32, len(status.Batches))
	for _, m := range all {
		m.setPods(status)
		group.AddTargets(totals, m.pods, m.indexes)
	}
	for i, total := range totals {
		status.Batches[i].TargetReplicas = total
	}
}

func (m *member) setPods(status *v1alpha1.RolloutStatus) {
	seen := m.observed()
	for len(m.SizesAtStart) < m.started(status) {
		m.SizesAtStart = append(m.SizesAtStart, seen.Size)
	}
	m.pods = group.MemberTargets(m.batches, m.SizesAtStart, seen.Size, seen.Picks)
}

func (all members) records() []v1alpha1.MemberStatus {
	records := make([]v1alpha1.MemberStatus, len(all))
	for i, m := range all {
		records[i] = m.MemberStatus
	}
	return records
}

// sum returns all members as one target.
func (all members) sum(observed *GroupObservation, status *v1alpha1.RolloutStatus) *Observation {
	whole := &Observation{
		Current:      true,
		Blocked:      observed.Blocked,
		CheckRuns:    observed.CheckRuns,
		WatchedSince: observed.WatchedSince,
	}
	for _, m := range all {
		seen := m.observed()
		addCounts(whole, seen)
		// Only the member's own step knows of a write that was refused.
		blocked := cmp.Or(seen.Blocked, m.rollout.Status.Blocked)
		if m.waitsForPods(status) && status.Rollback == nil {
			blocked = "it is scaled to 0, and the batch waits for its pods"
			if seen.LeftOut.HasNodes() {
				blocked = "all its nodes are left out"
			}
		}
		if blocked != "" && whole.Blocked == "" {
			whole.Blocked = "member " + m.Name + ": " + blocked
		}
	}
	return whole
}

func addCounts(whole, part *Observation) {
	whole.Size += part.Size
	whole.Updated += part.Updated
	whole.Outdated += part.Outdated
	whole.Strays += part.Strays
	whole.Ready += part.Ready
	whole.UpdatedReady += part.UpdatedReady
	whole.Restarts += part.Restarts
	whole.Troubles = append(whole.Troubles, part.Troubles...)
	whole.Current = whole.Current && part.Current
	whole.StableBroken = whole.StableBroken || needsStrays(part)
	whole.MinReady = max(whole.MinReady, part.MinReady)
	whole.LastChangeAt = latest(whole.LastChangeAt, part.LastChangeAt)
	whole.NewestUpdated = latest(whole.NewestUpdated, part.NewestUpdated)
	whole.NextReadyAt = wake.Earliest(whole.NextReadyAt, part.NextReadyAt)
	if part.LeftOut != nil {
		left := cmp.Or(whole.LeftOut, &v1alpha1.LeftOut{})
		left.Replicas += part.LeftOut.Replicas
		left.Causes = slices.Compact(slices.Sorted(slices.Values(append(left.Causes, part.LeftOut.Causes...))))
		whole.LeftOut = left
	}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
