package cloneset

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Take parks the CloneSet.
func (m *mechanism) Take(hold *workload.Hold) workload.Object {
	if m.state.reverted && m.state.observed {
		hold.PreviousRevision = m.stable
	}
	edited := m.snapshot.Copy().(object)
	edited.park()
	if m.snapshot.Hold == nil && !hold.StableBroken && driver.Equal(m.snapshot.Previous, m.snapshot.Next) {
		// Paused, OpenKruise gives up its surge, and the partition spares the pods of other templates. At size 1 that
		// would keep a broken stray, at the cost of the only ready pod. Any pod that it makes now is stable.
		pace := edited.Pace()
		pace.Partition = new(intstr.FromInt32(0))
		edited.SetPace(pace)
	}
	return edited
}

// Move changes the pace or the template, or corrects the current revision.
func (m *mechanism) Move(action rollout.Action) write.Write {
	to := m.state.next(action)
	edited := m.snapshot.Copy().(object)
	switch to.verb {
	case wait:
		return nil
	case correctCurrent:
		edited.Status.CurrentRevision = edited.RevisionName(m.stable)
		return write.PatchStatus{Before: m.set().CloneSet, After: edited.CloneSet}
	case park:
		edited.park()
	case roll:
		edited.setStrategy(m.strategyFor(to))
	}
	if to.reverted == m.state.reverted && driver.Equal(edited.Borrowed(), m.set().Borrowed()) {
		return nil
	}
	hold := *m.snapshot.Hold
	hold.Reverted = to.reverted
	hold.PreviousRevision, hold.NextRevision = m.stable, m.next
	return m.snapshot.Steer(edited, hold)
}

// strategyFor returns the CloneSet's own strategy, with the partition, the budgets and the order of a roll.
func (m *mechanism) strategyFor(to move) strategy {
	s := strategyOf(&m.snapshot.Hold.Original)
	switch {
	case m.snapshot.Rollout.Spec.Restart && !to.reverted:
		// In place, OpenKruise would only annotate the pods.
		s.policy = kruise.ReCreate
	case s.policy == kruise.OnDelete:
		// Someone has applied that during the rollout, and it has to wait for the hand-back.
		s.policy = m.set().UpdatePolicy()
	}
	surge, unavailable := m.budgets(s)
	s.MaxSurge = &surge
	s.MaxUnavailable = new(unavailableFor(surge, unavailable, m.state.size))
	s.Partition = new(m.state.partition(to))
	s.Paused = false
	switch to.order {
	case straysFirst:
		s.Priorities = kruise.RevisionsFirst(m.strayRevisions()...)
	case updatedFirst:
		s.Priorities = kruise.RevisionsFirst(m.next)
	case ownOrder:
	}
	return s
}

func (m *mechanism) budgets(own strategy) (surge, unavailable amount) {
	asked := m.snapshot.Rollout.Spec.Plan()
	if hold := m.snapshot.Hold; hold.Rejected {
		asked = hold.Plan
	}
	ownSurge, ownUnavailable := own.budgets()
	surge, unavailable = workload.ResolveBudgets(asked.MaxSurge, asked.MaxUnavailable, ownSurge, ownUnavailable)
	if own.policy != kruise.InPlaceOnly {
		return surge, unavailable
	}
	if batch.IsZero(unavailable) {
		unavailable = intstr.FromInt32(1)
	}
	return amount{}, unavailable
}

// Tidy takes out a rejection that is left after the webhook's hand-back.
func (m *mechanism) Tidy() []write.Write {
	if clearing := m.ClearStatus(); clearing != nil && m.snapshot.Hold.HandedBack {
		return []write.Write{clearing}
	}
	return nil
}

// ClearStatus implements workload.StatusClearer.
func (m *mechanism) ClearStatus() write.Write {
	if !slices.ContainsFunc(m.set().Status.Conditions, isRejection) {
		return nil
	}
	cleared := m.set().DeepCopy()
	cleared.Status.Conditions = slices.DeleteFunc(cleared.Status.Conditions, isRejection)
	return write.PatchStatus{Before: m.set().CloneSet, After: cleared}
}
