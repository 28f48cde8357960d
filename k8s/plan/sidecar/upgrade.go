package sidecar

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/internal/wake"
)

// overdueAfter is how long a pod may be Updating, or closed and still ready, before the set says that it is blocked.
const overdueAfter = time.Minute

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

	moving := sets.New[*Member]()
	anyUnderWay := false
	for _, move := range chosen {
		moving.Insert(move.Member)
		underWay := f.advance(&step, move)
		anyUnderWay = anyUnderWay || underWay
	}
	for i := range f.Members {
		if m := &f.Members[i]; !moving.Has(m) && (m.Updating() || m.Draining()) {
			underWay := f.finish(&step, m)
			anyUnderWay = anyUnderWay || underWay
		}
	}
	if anyUnderWay {
		step.Blocked = ""
	} else if exhausted != nil {
		step.Blocked = exhausted.String()
	}
	return step
}

// advance adds the next write towards a move, and reports whether the move is under way and not overdue.
func (f *Fleet) advance(step *Step, move Move) (underWay bool) {
	if !f.drains(move.Pod) {
		step.Upgrade = append(step.Upgrade, move)
		return true
	}
	if !move.Draining() {
		step.Drain = append(step.Drain, move)
		return true
	}
	drainedAt, known := f.drainedAt(move.Member)
	if !known {
		return f.waitUntil(step, move.gate.LastTransitionTime.Add(overdueAfter))
	}
	if f.Now.Before(drainedAt) {
		step.wake(drainedAt)
	} else {
		step.Upgrade = append(step.Upgrade, move)
	}
	return true
}

// finish adds the next write for a pod that is due no move, and reports whether it is on its way back and not overdue.
// That includes a pod which was drained for a move that a pause, an abort or a budget has called off.
func (f *Fleet) finish(step *Step, m *Member) (underWay bool) {
	settled, settlesAt := cmp.Or(m.Record, &Record{}).Settled(m.Pod, f.Now)
	step.wake(settlesAt)
	if m.Draining() && (settled || m.stuck) {
		step.Reopen = append(step.Reopen, m)
		return true
	}
	// A pod with a gate becomes Normal only when its kubelet has seen the gate open, so that Normal means serving.
	waitsForKubelet := m.gate.Type != "" && awaitsKubelet(m.Pod)
	if settled && !waitsForKubelet {
		step.Settle = append(step.Settle, m)
	}
	if m.Dormant {
		return false
	}
	return f.waitUntil(step, m.Record.UpdateTimestamp.Add(overdueAfter))
}

// waitUntil asks for another step at a deadline, and reports whether that is still to come.
func (f *Fleet) waitUntil(step *Step, deadline time.Time) (waiting bool) {
	if !f.Now.Before(deadline) {
		return false
	}
	step.wake(deadline)
	return true
}

func (s *Step) wake(at time.Time) { s.WakeAt = wake.Earliest(s.WakeAt, at) }

// Upgraded returns a copy of the pod with the new images and, in the same write, the state Updating.
func (f *Fleet) Upgraded(move Move) *corev1.Pod {
	pod := move.DeepCopy()
	record := *move.Record
	record.WasUnready = f.wasUnready(move.Member)
	record.Replace(pod, move.images(), f.Now)
	record.Hash = move.To.Hash
	record.ControllerRevision = f.RevisionName(move.To.Hash)
	record.Images = move.To.Images()
	podinfo.SetEntry(pod, AnnotationSidecars, f.Key(), record)
	return pod
}

// wasUnready reports whether the pod's application was unready before the upgrade that is about to change its images.
func (f *Fleet) wasUnready(m *Member) bool {
	if m.Draining() && !m.Updating() {
		return m.gate.Reason == reasonAlreadyUnready
	}
	if settled, _ := m.Record.Settled(m.Pod, f.Now); settled && !m.Draining() {
		return m.sidecarsReady && !podinfo.IsReady(m.Pod)
	}
	// An earlier upgrade still keeps the pod down, so what that one found stands.
	return m.Record.WasUnready
}

// Settled returns a copy of the pod with the state Normal.
func (f *Fleet) Settled(m *Member) *corev1.Pod {
	pod := m.DeepCopy()
	record := *m.Record
	for _, name := range record.SidecarList {
		restarts.NoteSettled(pod, name)
	}
	record.State = Normal
	record.Replacing = nil
	record.EndedReady = podinfo.IsReady(pod)
	record.Restarts = restarts.Crashes(pod)
	record.UpdateTimestamp = metav1.NewTime(f.Now)
	podinfo.SetEntry(pod, AnnotationSidecars, f.Key(), record)
	return pod
}
