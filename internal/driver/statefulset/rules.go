package statefulset

import (
	"slices"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	plan "tidegate.dev/tidegate/k8s/plan/statefulset"
)

// Take raises the partition above every pod.
func (m *mechanism) Take(hold *workload.Hold) workload.Object {
	m.followPreviousRevision(hold)
	edited := m.snapshot.Copy().(object)
	edited.steer(plan.Claimed())
	return edited
}

// Move either changes the update strategy, or deletes a pod for Kubernetes to make again.
func (m *mechanism) Move(action rollout.Action) write.Write {
	if m.hasOutdatedCurrentRevision() {
		return m.correctCurrentRevision()
	}
	move := plan.Next(&m.state, action)
	switch {
	case move.Steer != nil:
		return m.steer(*move.Steer)
	case move.Delete != nil:
		return write.Delete{Object: m.pods[*move.Delete]}
	}
	return nil
}

func (m *mechanism) steer(to plan.Steering) write.Write {
	hold := *m.snapshot.Hold
	hold.Reverted = to.Reverted
	m.followPreviousRevision(&hold)
	edited := m.snapshot.Copy().(object)
	edited.steer(to)
	return m.snapshot.Steer(edited, hold)
}

// followPreviousRevision notes Kubernetes' name for the previous template while that is in place. It is a new one if
// admission has rewritten the template.
func (m *mechanism) followPreviousRevision(hold *workload.Hold) {
	if m.state.Reverted && m.state.Observed {
		hold.PreviousRevision = m.set().Status.UpdateRevision
	}
}

// hasOutdatedCurrentRevision is true if status.currentRevision is older than the revision that the rollout found
// every pod on. Kubernetes does not move it on while a pod is unready. It makes the pods below the partition from that
// revision, so a pod that is deleted there would come back on a template from before the previous one.
func (m *mechanism) hasOutdatedCurrentRevision() bool {
	goesForward := m.state.Observed && !m.state.Reverted && !m.state.Adopted
	return goesForward && m.set().Status.CurrentRevision != m.snapshot.Hold.PreviousRevision
}

func (m *mechanism) correctCurrentRevision() write.Write {
	corrected := m.set().DeepCopy()
	corrected.Status.CurrentRevision = m.snapshot.Hold.PreviousRevision
	return write.PatchStatus{Before: m.set(), After: corrected}
}

// Tidy takes a rejection out of the status at the hand-back. Kubernetes does that only if it has something else to
// write, which it has not for a set of size 0 whose own strategy equals ours.
func (m *mechanism) Tidy() []write.Write {
	hold := m.snapshot.Hold
	if !hold.HandedBack || !hold.Rejected || !slices.ContainsFunc(m.set().Status.Conditions, isRejection) {
		return nil
	}
	tidied := m.set().DeepCopy()
	tidied.Status.Conditions = slices.DeleteFunc(tidied.Status.Conditions, isRejection)
	return []write.Write{write.PatchStatus{Before: m.set(), After: tidied}}
}
