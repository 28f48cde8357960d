package deployment

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/write"
	plan "tidegate.dev/tidegate/k8s/plan/deployment"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Take parks the Deployment.
func (m *mechanism) Take(hold *workload.Hold) workload.Object {
	edited := m.snapshot.Copy().(object)
	edited.steer(m.state.Taken(), hold)
	edited.keepHistory()
	if m.snapshot.HoldInPlace() == nil && !m.state.SeveralRun && m.state.Size > 0 {
		// A paused Deployment leaves its one ReplicaSet as it is.
		hold.IdleAt = edited.Generation
	}
	return edited
}

// Move either changes the Deployment's borrowed fields, or shrinks the ReplicaSet that pods are moved from.
func (m *mechanism) Move(action rollout.Action) write.Write {
	hold := m.snapshot.Hold
	tidy := m.Tidy()
	if len(tidy) > 0 && m.state.Observed && (hold.Mixed || hold.Rejected || !m.state.Reverted) {
		// An earlier rollout has left them: one that was superseded, or whose hand-back Kubernetes had yet to pass on.
		// No move may rest on pods that only seem unavailable.
		return tidy[0]
	}
	routeWrite, move := m.next(action)
	switch {
	case routeWrite != nil:
		return routeWrite
	case move.Steer != nil:
		return m.steer(*move.Steer)
	case move.ShrinkTo != nil:
		return m.shrink(*move.ShrinkTo)
	case len(tidy) > 0 && m.state.Reverted && m.state.Observed:
		return tidy[0]
	case hold.Rejected:
		return m.deleteRejected()
	}
	return nil
}

// next returns a write that the rollout's traffic needs first, or else the move of its pods.
func (m *mechanism) next(action rollout.Action) (write.Write, plan.Move) {
	if action.Traffic != nil {
		return m.nextRouted(action)
	}
	return nil, plan.Next(&m.state, action)
}

// deleteRejected deletes the empty ReplicaSet of a rejected template. A Deployment that is scaled up from 0 would fill
// it, even while Tidegate is down. A paused one makes no other.
func (m *mechanism) deleteRejected() write.Write {
	state := &m.state
	isRejected := m.arriving != nil && m.owned[m.arriving.UID].side == &state.New
	isEmpty := isRejected && state.New == (plan.Side{Blind: state.New.Blind})
	if !isEmpty || !state.Paused || state.Reverted || !state.Observed || state.Old.Want == 0 {
		return nil
	}
	return write.Delete{Object: m.arriving}
}

func (m *mechanism) steer(to plan.Steering) write.Write {
	hold := *m.snapshot.Hold
	hold.Reverted = to.Reverted
	edited := m.snapshot.Copy().(object)
	edited.steer(to, &hold)
	return m.snapshot.Steer(edited, hold)
}

// shrink takes pods from one ReplicaSet, towards the given size of all that pods are moved from.
func (m *mechanism) shrink(sideSize int32) write.Write {
	set, most := m.shrinking()
	if set == nil {
		return nil
	}
	_, leaving := m.state.Sides()
	// Only the size differs, and comparing the rest would be most of the work.
	withSize := func(size int32) *appsv1.ReplicaSet {
		identity := metav1.ObjectMeta{
			Namespace: set.Namespace, Name: set.Name, UID: set.UID, Generation: set.Generation,
		}
		return &appsv1.ReplicaSet{ObjectMeta: identity, Spec: appsv1.ReplicaSetSpec{Replicas: &size}}
	}
	size := *set.Spec.Replicas
	shrunk := size - min(most, leaving.Want-sideSize)
	return write.Patch{Before: withSize(size), After: withSize(shrunk), If: write.SameGeneration}
}

// shrinking returns the ReplicaSet that loses pods next, and how many at most. Strays go first. But the budget counts
// on pods that are not ready going before any that is, as they do within one ReplicaSet.
func (m *mechanism) shrinking() (_ *appsv1.ReplicaSet, most int32) {
	// Not every leaving ReplicaSet qualifies: if admission has rewritten the previous template, the old ReplicaSet is
	// leaving even during a rollback.
	from := &m.state.Old
	if m.state.Reverted {
		from = &m.state.New
	}
	var candidates []*ownedSet
	for _, side := range []*plan.Side{&m.state.Stray, from} {
		for _, set := range m.leaving {
			if owned := m.owned[set.UID]; owned.side == side && m.spareIn(owned) > 0 {
				candidates = append(candidates, owned)
			}
		}
	}
	if len(candidates) == 0 {
		return nil, 0
	}
	for _, set := range candidates {
		if unready := *set.Spec.Replicas - set.ready; unready > 0 && len(candidates) > 1 {
			return set.ReplicaSet, min(unready, m.spareIn(set))
		}
	}
	return candidates[0].ReplicaSet, m.spareIn(candidates[0])
}

// spareIn returns how many of a ReplicaSet's pods no route needs.
func (m *mechanism) spareIn(set *ownedSet) int32 { return *set.Spec.Replicas - m.floorOf(set) }

// Tidy gives ReplicaSets their real minReadySeconds back. Kubernetes updates that field only in the ReplicaSet whose
// template is in place. In any other, serving pods would never count as available again.
func (m *mechanism) Tidy() (writes []write.Write) {
	for _, set := range m.replicaSets() {
		stuck := *set.Spec.Replicas > 0 && set.Spec.MinReadySeconds == neverAvailable
		if stuck && !hasTemplate(set, m.snapshot.Object.Template()) {
			tidied := set.DeepCopy()
			tidied.Spec.MinReadySeconds = m.snapshot.Hold.Original.MinReadySeconds
			writes = append(writes, write.Patch{Before: set, After: tidied, If: write.Always})
		}
	}
	return writes
}
