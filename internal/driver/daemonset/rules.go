package daemonset

import (
	"cmp"
	"slices"
	"strings"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Take sets OnDelete. A rejected template stays out of the spec, since every node that joins would start it.
func (m *mechanism) Take(hold *workload.Hold) workload.Object {
	hold.Reverted = hold.Rejected || (hold.Pending && maySelectOtherNodes(&hold.Previous, hold.Wanted))
	edited := m.snapshot.Copy().(object)
	edited.steer()
	return edited
}

// Move either puts the other template in place, or deletes a pod for Kubernetes to make again from the one in place.
func (m *mechanism) Move(action rollout.Action) write.Write {
	chosen := m.choose(action)
	needsNew := m.needsNewTemplate(action, chosen)
	hasNew := !m.snapshot.Hold.Reverted
	switch {
	case hasNew && !needsNew:
		return m.putInPlace(true)
	case !m.isCurrent():
		// Until Kubernetes has seen the template in place, it makes pods from the one before.
		return nil
	case needsNew && !hasNew:
		return m.putInPlace(false)
	case needsNew:
		return deletePod(m.firstReplaceable(chosen))
	}
	return deletePod(m.nextToRestore(action, chosen))
}

func (m *mechanism) putInPlace(previous bool) write.Write {
	hold := *m.snapshot.Hold
	hold.Reverted = previous
	return m.snapshot.Steer(m.snapshot.Copy(), hold)
}

func deletePod(of *slot) write.Write {
	if of == nil {
		return nil
	}
	return write.Delete{Object: of.pod}
}

// choose returns the nodes that an Advance has yet to give a new pod. Those with a stray come first, and then the
// order of the batches' selectors. Among equals, a node whose pod is gone or serves nobody costs no budget.
func (m *mechanism) choose(action rollout.Action) []*slot {
	missing := int(action.Replicas - m.count(updated))
	if action.Verb != rollout.Advance || missing <= 0 || (m.movedNodes > 0 && !m.isCommitted()) {
		return nil
	}
	chosen := slices.DeleteFunc(slices.Clone(m.counted), func(s *slot) bool { return s.is(updated) })
	slices.SortStableFunc(chosen, func(a, b *slot) int {
		return cmp.Or(
			trueFirst(m.isUrgent(a), m.isUrgent(b)),
			trueFirst(a.is(stray), b.is(stray)),
			cmp.Compare(a.rank, b.rank),
			trueFirst(!a.hasPod, !b.hasPod),
			trueFirst(!a.serving, !b.serving),
		)
	})
	return chosen[:min(missing, len(chosen))]
}

// isUrgent is true for a node that must come before the strays that serve, since it uses up the budget that they need.
func (m *mechanism) isUrgent(s *slot) bool {
	hold := m.snapshot.Hold
	if !s.hasPod {
		// It may have had a stray that we have just deleted, whatever its labels.
		return hold.Mixed && !hold.Reverted
	}
	return !s.serving && (s.side == stray || (hold.Mixed && hold.StableBroken))
}

// needsNewTemplate reports whether the pods that Kubernetes makes now are to be new ones.
func (m *mechanism) needsNewTemplate(action rollout.Action, chosen []*slot) bool {
	hasNew := !m.snapshot.Hold.Reverted
	size := m.snapshot.Seen.Size
	isFailing := func(s *slot) bool { return s.is(updated) && s.failing }
	switch {
	case action.Verb == rollout.Revert:
		return false
	case m.isCommitted():
		return hasNew || action.Verb == rollout.Advance
	case action.Verb == rollout.Withdraw || m.movedNodes > 0:
		return false
	case slices.ContainsFunc(m.counted, isFailing):
		// The batch cannot end before that pod is ready, so no further node is put at risk.
		return false
	case action.Verb == rollout.Hold:
		return hasNew && min(action.Replicas, m.count(updated)) >= size
	case action.Replicas >= size:
		return true
	}
	isEmpty := func(s *slot) bool { return !s.hasPod }
	awaited := countFunc(chosen, isEmpty)
	switch {
	case countFunc(m.counted, isEmpty) > awaited:
		// A node outside the batch has joined, or lost its pod.
		return false
	case awaited > 0 || m.firstReplaceable(chosen) != nil:
		return true
	}
	// Between two replacements the new template stays, which spares two writes.
	return hasNew && len(chosen) > 0
}

// nextToRestore returns the node whose pod is to go back to the previous template now, or nil.
func (m *mechanism) nextToRestore(action rollout.Action, chosen []*slot) *slot {
	hold := m.snapshot.Hold
	restoresAll := action.Verb == rollout.Revert || (hold.Rejected && action.Verb == rollout.Hold)
	isSpread := batch.Spread(m.snapshot.Seen.Size, m.count(updated), action.Replicas)
	takesNew := restoresAll || (isSpread && action.Verb != rollout.Withdraw)
	// Strays wait for later batches, unless a gate comes first and the previous template can run.
	beforeGate := hold.Rejected || (action.Park && len(chosen) == 0)
	stableRuns := !hold.StableBroken || (hold.Rejected && m.areStablePodsReady())
	takesStrays := action.Verb == rollout.Revert || (beforeGate && stableRuns)

	surplus := slices.DeleteFunc(slices.Clone(m.counted), func(s *slot) bool {
		goesBack := (takesNew && s.is(updated)) || (takesStrays && s.is(stray))
		return !goesBack || s.unfit != ""
	})
	if len(surplus) == 0 && restoresAll {
		return m.nextCordoned()
	}
	slices.SortStableFunc(surplus, func(a, b *slot) int {
		return cmp.Or(trueFirst(!a.serving, !b.serving), cmp.Compare(b.rank, a.rank), b.createdAt.Compare(a.createdAt))
	})
	return m.firstReplaceable(surplus)
}

// areStablePodsReady is false if there are none.
func (m *mechanism) areStablePodsReady() bool {
	isUnready := func(s *slot) bool { return s.is(stable) && !s.ready }
	return m.count(stable) > 0 && !slices.ContainsFunc(m.counted, isUnready)
}

// firstReplaceable returns the first node whose pod serves nobody, or can go within the budget.
func (m *mechanism) firstReplaceable(candidates []*slot) *slot {
	room := m.room()
	for _, s := range candidates {
		// A pod that serves but is not ready yet has been counted as unavailable already.
		if s.hasPod && (!s.serving || room > 0 || (room == 0 && !s.ready)) {
			return s
		}
	}
	return nil
}

// room returns how many more pods may be unavailable. It is negative if too many are.
func (m *mechanism) room() int32 {
	seen := &m.snapshot.Seen
	_, own := m.set().ownBudgets()
	budget := batch.RoundUp(own, seen.Size) // As Kubernetes rounds it for a DaemonSet.
	if asked := m.snapshot.Rollout.Spec.MaxUnavailable; asked != nil {
		budget = batch.RoundDown(*asked, seen.Size)
	}
	return max(1, budget) - (seen.Size - seen.Ready)
}

// cordonedToRestore returns the nodes that were cordoned after they had got a pod that a rollback must take back.
// Kubernetes might never do that after the hand-back: a node that is down uses up its budget.
func (m *mechanism) cordonedToRestore() (slots []*slot) {
	for _, s := range m.slots {
		if s.unfit == v1alpha1.NodeCordoned && s.hasPod && s.side != stable {
			slots = append(slots, s)
		}
	}
	slices.SortFunc(slots, func(a, b *slot) int {
		return cmp.Or(trueFirst(!a.serving, !b.serving), strings.Compare(a.node.Name, b.node.Name))
	})
	return slots
}

// nextCordoned shares the budget with the cordoned nodes whose pods are on their way back.
func (m *mechanism) nextCordoned() *slot {
	left := m.cordonedToRestore()
	room := m.room()
	for _, s := range m.slots {
		if s.unfit == v1alpha1.NodeCordoned && !s.serving && !s.failing {
			room--
		}
	}
	if len(left) == 0 || (left[0].serving && room <= 0) {
		return nil
	}
	return left[0]
}

// Tidy has nothing to do. Kubernetes writes the status again at the hand-back, since the strategy changes.
func (m *mechanism) Tidy() []write.Write { return nil }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func countFunc(slots []*slot, matches func(*slot) bool) (n int) {
	for _, s := range slots {
		if matches(s) {
			n++
		}
	}
	return n
}
