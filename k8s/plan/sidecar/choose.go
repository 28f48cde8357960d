package sidecar

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/plan/batch"
)

// dueMoves says that up to limit of the candidates should get a revision.
type dueMoves struct {
	candidates []*Member
	to         *Revision
	limit      int
}

// due returns the moves that the set asks for, whatever the budgets allow.
func (f *Fleet) due() dueMoves {
	switch {
	case f.Spec.UpdateStrategy.Paused:
		return dueMoves{}
	case f.partial():
		return f.dueForShare()
	}
	newest := f.Newest()
	behind := f.where(func(m *Member) bool { return m.Fits(newest) && !m.Runs(newest) })
	return dueMoves{candidates: behind, to: newest, limit: len(behind)}
}

// dueForShare keeps a rollout's approved share of the pods on its revision, and every other pod on the stable one.
func (f *Fleet) dueForShare() dueMoves {
	hold := f.Hold
	size := f.Size()
	approved := hold.Replicas
	if size < hold.Size {
		// After a scale-down the hold is a moment behind, and its count would be too large a share.
		// With 5 of 10 approved and 7 pods left, the share is 3.5, rounded up to 4.
		approved = int32((int64(approved)*int64(size) + int64(hold.Size) - 1) / int64(hold.Size))
	}
	updated := f.where(func(m *Member) bool { return m.Runs(f.Next) && f.Counted(m) })
	surplus := len(updated) - int(approved)
	if surplus > 0 && size == hold.Size && !hold.Whole && batch.Spread(size, int32(len(updated)), approved) {
		return dueMoves{candidates: updated, to: f.Stable, limit: surplus}
	}
	if hold.Frozen {
		return dueMoves{}
	}
	waiting := f.where(func(m *Member) bool { return !m.Runs(f.Next) && f.Counted(m) })
	// A pod whose application is broken would show nothing about the new revision, so it waits for all others.
	if canaries := slices.DeleteFunc(slices.Clone(waiting), (*Member).brokenApplication); len(canaries) > 0 {
		waiting = canaries
	}
	return dueMoves{candidates: waiting, to: f.Next, limit: -surplus}
}

// choose returns the due moves that the budgets allow, and the first budget that keeps a pod waiting. A drained pod is
// chosen anew in each step until its images are changed. If it is not, the step opens its gate.
func (f *Fleet) choose(step *Step, due dueMoves) (chosen []Move, firstExhausted *budget) {
	if len(due.candidates) == 0 {
		return nil, nil
	}
	budgets := f.budgets()
	onTrial := f.onTrial(due.to)
	drainsResumeAt := f.drainsResumeAt()
	step.postponed = sets.New[*Member]()

	slices.SortFunc(due.candidates, upgradeOrder)
	for _, m := range due.candidates {
		if len(chosen) >= due.limit {
			break
		}
		if refusal := f.Refused[m.UID]; refusal != "" {
			step.Blocked = refusal
			continue
		}
		need, recheckAt := f.needOf(m, onTrial)
		step.wake(recheckAt)
		if exhausted := budgets.exhausted(m, need); exhausted != nil {
			firstExhausted = cmp.Or(firstExhausted, exhausted)
			if m.Draining() {
				budgets.giveBack(m)
				step.postponed.Insert(m)
			}
			continue
		}
		mayServe := need == needsSparePlace || need == needsOwnPlace
		if resumeAt := drainsResumeAt[WorkloadOf(m.Pod)]; mayServe && f.Now.Before(resumeAt) {
			step.wake(resumeAt)
			continue
		}
		if need == needsNothing && !m.Dormant && !f.keptDownByUpgrade(m) {
			// A fix waits for no place, but fills one: for the rest of this step, as it will in the next.
			need = needsUpgradePlace
		}
		budgets.take(m, need)
		chosen = append(chosen, Move{Member: m, To: due.to})
	}
	return chosen, firstExhausted
}

// where returns the members that pass the test.
func (f *Fleet) where(test func(*Member) bool) (pods []*Member) {
	for i := range f.Members {
		if m := &f.Members[i]; test(m) {
			pods = append(pods, m)
		}
	}
	return pods
}

// upgradeOrder puts the pods that are being drained first. Broken sidecars follow, since the upgrade may be their fix,
// and broken applications come last, since they would make poor canaries. Among equals the youngest pods come first,
// because a restart of their workload replaces them last.
func upgradeOrder(a, b *Member) int {
	const (
		draining = iota
		brokenSidecar
		available
		brokenApplication
	)
	rank := func(m *Member) int {
		switch {
		case m.Draining():
			return draining
		case m.Available:
			return available
		case m.brokenApplication():
			return brokenApplication
		}
		return brokenSidecar
	}
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)),
		b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Namespace, b.Namespace),
	)
}
