package sidecar

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/plan/internal/wake"
)

// patience is how long a pod may be Updating before it is named as being in the way.
const patience = time.Minute

// Step is the writes that a set's pods are due.
type Step struct {
	// Upgrade lists the pods that get other images, and Settle those that become Normal.
	Upgrade []Move
	Settle  []*Member
	// Drain lists the pods whose readiness gate is closed ahead of a move, and Reopen those whose gate is opened.
	Drain  []Move
	Reopen []*Member
	// Blocked says which budget keeps pods waiting while none is on its way.
	Blocked string
	// WakeAt is zero unless time alone will change something.
	WakeAt time.Time

	// postponed has the pods in Reopen whose drain the budgets no longer allow.
	postponed sets.Set[*Member]
}

// Move is one pod and the revision that it gets.
type Move struct {
	*Member
	To *Revision
	// Admitted holds the revision's images as a new pod would get them. Where it has none, the revision's own are used.
	// It is a pointer because Move must stay comparable.
	Admitted *AdmittedImages
}

// AdmittedImages are images as the cluster's admission webhooks rewrite them.
type AdmittedImages struct{ ByContainer map[string]string }

// Plan returns the next step of a set's upgrade.
func (f *Fleet) Plan() (step Step) {
	if f.Stable == nil {
		return step
	}
	chosen, exhausted := f.choose(&step, f.due())

	moving := map[*Member]bool{}
	inFlight := false
	for _, move := range chosen {
		moving[move.Member] = true
		underWay := f.begin(&step, move)
		inFlight = inFlight || underWay
	}
	for i := range f.Members {
		if m := &f.Members[i]; !moving[m] && (m.Updating() || m.Draining()) {
			underWay := f.finish(&step, m)
			inFlight = inFlight || underWay
		}
	}
	if inFlight {
		step.Blocked = ""
	} else if exhausted != nil {
		step.Blocked = exhausted.String()
	}
	return step
}

// begin adds the next write towards a move, and reports whether the move is under way and not overdue.
func (f *Fleet) begin(step *Step, move Move) (underWay bool) {
	if !f.drains(move.Pod) {
		step.Upgrade = append(step.Upgrade, move)
		return true
	}
	if !move.Draining() {
		step.Drain = append(step.Drain, move)
		return true
	}
	at, known := f.drainedAt(move.Member)
	switch {
	case !known:
		return step.awaits(move.gate.LastTransitionTime.Add(patience), f.Now)
	case !step.awaits(at, f.Now):
		step.Upgrade = append(step.Upgrade, move)
	}
	return true
}

// finish adds the next write for a pod that is due no move, and reports whether it is on its way back and not overdue.
// That includes a pod which was drained for a move that a pause or an abort has called off.
func (f *Fleet) finish(step *Step, m *Member) (underWay bool) {
	settled, at := cmp.Or(m.Record, &Record{}).Settled(m.Pod, f.Now)
	step.wake(at)
	switch {
	case (settled || m.stuck) && m.Draining():
		step.Reopen = append(step.Reopen, m)
		return true
	case settled && (m.gate.Type == "" || !awaitsKubelet(m.Pod)):
		step.Settle = append(step.Settle, m)
	}
	return !m.Dormant && step.awaits(m.Record.UpdateTimestamp.Add(patience), f.Now)
}

// awaits reports whether a time is still to come, and if so asks for a step then.
func (s *Step) awaits(at, now time.Time) bool {
	if !now.Before(at) {
		return false
	}
	s.wake(at)
	return true
}

func (s *Step) wake(at time.Time) { s.WakeAt = wake.Earliest(s.WakeAt, at) }

// Upgraded returns a copy of the pod with the new images and, in the same write, the state Updating.
func (f *Fleet) Upgraded(move Move) *corev1.Pod {
	pod, record := move.DeepCopy(), *move.Record
	if move.Draining() && !move.Updating() {
		record.WasUnready = move.gate.Reason == reasonAlreadyUnready
	} else if settled, _ := record.Settled(move.Pod, f.Now); settled && !move.Draining() {
		record.WasUnready = move.sidecarsReady && !isReady(pod)
	}
	record.Replace(pod, move.images(), f.Now)
	record.Hash, record.ControllerRevision = move.To.Hash, f.RevisionName(move.To.Hash)
	record.Images = move.To.Images()
	annotate(pod, AnnotationSidecars, f.Key(), &record)
	return pod
}

// Settled returns a copy of the pod with the state Normal.
func (f *Fleet) Settled(m *Member) *corev1.Pod {
	pod, record := m.DeepCopy(), *m.Record
	for _, name := range record.SidecarList {
		noteSettled(pod, name)
	}
	record.State, record.Replacing = Normal, nil
	record.Restarts, record.UpdateTimestamp = Crashes(pod), metav1.NewTime(f.Now)
	annotate(pod, AnnotationSidecars, f.Key(), &record)
	return pod
}
