package deployment

import (
	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/write"
	plan "tidegate.dev/tidegate/k8s/plan/deployment"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Take parks the Deployment.
func (m *mechanism) Take(hold *workload.Hold) workload.Object {
	edited := m.snapshot.Copy().(object)
	_, ownUnavailable := budgetsOf(hold.Original.Strategy)
	edited.steer(plan.Claimed(ownUnavailable), hold)
	// Without history, Kubernetes deletes the previous ReplicaSet of a Deployment that is scaled to 0,
	// at times just after filling it again. A paused Deployment makes no other, so it would have no pods.
	if hold.Original.NoHistory {
		edited.Spec.RevisionHistoryLimit = new(leastHistory)
	}
	return edited
}

// Move either changes the Deployment's borrowed fields, or shrinks the ReplicaSet that pods are moved from.
func (m *mechanism) Move(action rollout.Action) write.Write {
	move := plan.Next(&m.state, action)
	shrinking := m.shrinking()
	switch {
	case move.Steer != nil:
		return m.steer(*move.Steer)
	case move.ShrinkTo != nil && shrinking != nil:
		return m.shrink(shrinking, *move.ShrinkTo)
	case m.state.Reverted && m.state.Observed:
		if tidy := m.Tidy(); len(tidy) > 0 {
			return tidy[0]
		}
	}
	return nil
}

func (m *mechanism) steer(to plan.Steering) write.Write {
	hold := *m.snapshot.Hold
	hold.Reverted = to.Reverted
	edited := m.snapshot.Copy().(object)
	edited.steer(to, &hold)
	return m.snapshot.Steer(edited, hold)
}

// shrinking returns a ReplicaSet of the side that pods are moved from, or nil. Not every leaving ReplicaSet is on that
// side: if admission has rewritten the previous template, the old ReplicaSet is leaving even during a rollback.
func (m *mechanism) shrinking() *appsv1.ReplicaSet {
	for _, set := range m.leaving {
		// Going forward an old ReplicaSet shrinks, and going back the new one.
		if m.isNew[set.UID] == m.state.Reverted {
			return set
		}
	}
	return nil
}

// shrink takes as many pods from one ReplicaSet as bring its whole side down to the given size.
func (m *mechanism) shrink(set *appsv1.ReplicaSet, sideSize int32) write.Write {
	_, leaving := m.state.Sides()
	surplus := leaving.Want - sideSize
	shrunk := set.DeepCopy()
	shrunk.Spec.Replicas = new(max(0, *set.Spec.Replicas-surplus))
	return write.Patch{Before: set, After: shrunk, If: write.SameGeneration}
}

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
