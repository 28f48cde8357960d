package sidecar

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/internal/wake"
)

// patience is how long a pod may be Updating before it is named as being in the way.
const patience = time.Minute

// Step is the writes that a set's pods are due.
type Step struct {
	// Upgrade lists the pods that get other images, and Settle those that become Normal.
	Upgrade []Move
	Settle  []*Member
	// Blocked says which budget keeps pods waiting while none is on its way.
	Blocked string
	// WakeAt is zero unless time alone will change something.
	WakeAt time.Time
}

// Move is one pod and the revision that it gets.
type Move struct {
	*Member
	To *Revision
}

// Plan returns the next step of a set's upgrade.
func (f *Fleet) Plan() (step Step) {
	if f.Stable == nil {
		return step
	}
	budgets := f.budgets()
	var spent *allowance
	// move gives up to n of the pods the revision, as far as the budgets go.
	move := func(pods []*Member, to *Revision, n int) {
		slices.SortFunc(pods, sooner)
		for _, m := range pods {
			if n <= 0 {
				return
			}
			if refusal := f.Refused[m.UID]; refusal != "" {
				step.Blocked = refusal
				continue
			}
			if its := budgets.take(m); its != nil {
				spent = cmp.Or(spent, its)
				continue
			}
			step.Upgrade, n = append(step.Upgrade, Move{m, to}), n-1
		}
	}
	switch {
	case f.Spec.UpdateStrategy.Paused:
	case f.partial():
		f.planShare(move)
	default:
		move(f.where(func(m *Member) bool { return !m.Runs(f.Newest()) }), f.Newest(), len(f.Members))
	}

	moving := map[*Member]bool{}
	for _, upgrade := range step.Upgrade {
		moving[upgrade.Member] = true
	}
	inFlight := len(moving) > 0
	for i := range f.Members {
		if m := &f.Members[i]; m.Updating() && !moving[m] {
			if overdue := m.Record.UpdateTimestamp.Add(patience); f.Now.Before(overdue) && !m.Dormant {
				inFlight = true
				step.wake(overdue)
			}
			step.settle(m, f.Now)
		}
	}
	if inFlight {
		step.Blocked = ""
	} else if spent != nil {
		step.Blocked = spent.String()
	}
	return step
}

func (s *Step) settle(m *Member, now time.Time) {
	settled, at := m.Record.Settled(m.Pod, now)
	if s.wake(at); settled {
		s.Settle = append(s.Settle, m)
	}
}

func (s *Step) wake(at time.Time) { s.WakeAt = wake.Earliest(s.WakeAt, at) }

// planShare keeps the approved share on the new revision, and every other pod on the stable one.
func (f *Fleet) planShare(move func([]*Member, *Revision, int)) {
	updated := f.where(func(m *Member) bool { return m.Runs(f.Next) && f.Counted(m) })
	// After a scale-down the hold is a moment behind, and its count would be too large a share.
	size, approved := f.Size(), f.Hold.Replicas
	if size < f.Hold.Size {
		approved = int32((int64(approved)*int64(size) + int64(f.Hold.Size) - 1) / int64(f.Hold.Size))
	}
	switch surplus := len(updated) - int(approved); {
	case surplus > 0 && size == f.Hold.Size && !f.Hold.Whole && batch.Spread(size, int32(len(updated)), approved):
		move(updated, f.Stable, surplus)
	case !f.Hold.Frozen:
		// A pod whose application is broken needs no budget, but would show nothing. It waits for all others.
		waiting := f.where(func(m *Member) bool { return !m.Runs(f.Next) && f.Counted(m) })
		if telling := slices.DeleteFunc(slices.Clone(waiting), brokenApplication); len(telling) > 0 {
			waiting = telling
		}
		move(waiting, f.Next, -surplus)
	}
}

// where returns those of the pods that can change in place that pass the test.
func (f *Fleet) where(test func(*Member) bool) (pods []*Member) {
	for i := range f.Members {
		if m := &f.Members[i]; m.Fits(f.Stable) && test(m) {
			pods = append(pods, m)
		}
	}
	return pods
}

func brokenApplication(m *Member) bool { return !m.Available && m.sidecarsReady && !m.Updating() }

// sooner puts broken sidecars first, since the upgrade may be their fix, and broken applications
// last, since they would make poor canaries. Then come the youngest pods, which a restart takes last.
func sooner(a, b *Member) int {
	rank := func(m *Member) int {
		switch {
		case m.Available:
			return 1
		case brokenApplication(m):
			return 2
		}
		return 0
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
}

// Upgraded returns a copy of the pod with the new images and, in the same write, the state Updating.
func (f *Fleet) Upgraded(move Move) *corev1.Pod {
	pod, record := move.DeepCopy(), *move.Record
	if settled, _ := record.Settled(move.Pod, f.Now); settled {
		record.WasUnready = move.sidecarsReady && !isReady(pod)
	}
	record.Replace(pod, move.To.Images(), f.Now)
	record.Hash, record.ControllerRevision = move.To.Hash, f.RevisionName(move.To.Hash)
	annotate(pod, AnnotationSidecars, f.Key(), &record)
	return pod
}

// Settled returns a copy of the pod with the state Normal.
func (f *Fleet) Settled(m *Member) *corev1.Pod {
	pod, record := m.DeepCopy(), *m.Record
	record.State, record.Replacing, record.Restarts, record.UpdateTimestamp = Normal, nil, Restarts(pod), metav1.NewTime(f.Now)
	annotate(pod, AnnotationSidecars, f.Key(), &record)
	return pod
}
