package sidecar

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
)

// A kubelet reports a pod as ready while it stops a container and pulls the next image. A set with drainSeconds
// therefore gives its pods a readiness gate, and upgrades one in these steps, each of which is stored in the pod:
//
//	close the gate, wait for Ready to be false, wait drainSeconds, change the image, wait for the
//	new container, open the gate, wait for the kubelet to see that, record Normal.
//
// A gate is closed only while something needs it so. The set's plan opens every other one of its pods,
// and GatesToOpen those of new pods and of pods that no set looks after.

const (
	// reasonAlreadyUnready replaces ReasonDraining on the gate of a pod that was not serving anyway.
	reasonAlreadyUnready = "AlreadyUnready"
	// reasonPostponed is on a gate that was opened again because the budgets no longer allowed the drain.
	reasonPostponed = "UpgradePostponed"
)

// drainBackoff is how long after a postponed drain no other starts in the same workload. Without it, a pod whose probe
// comes and goes would take its neighbours in and out of service with it.
const drainBackoff = 30 * time.Second

// Gate returns the readiness gate that the set's pods have, if it asked for one when they were created.
func (s *Set) Gate() corev1.PodConditionType { return gateOf(s.Key()) }

func (s *Set) drainTime() time.Duration {
	return time.Duration(s.Spec.UpdateStrategy.DrainSeconds) * time.Second
}

// drains reports whether the pod must be out of service for an upgrade. A standby pod always is.
func (s *Set) drains(pod *corev1.Pod) bool { return s.drainTime() > 0 && !standsBy(pod) }

// Drained returns a copy of the pod with the set's gate closed.
func (f *Fleet) Drained(m *Member) *corev1.Pod {
	closed := corev1.PodCondition{
		Type:               f.Gate(),
		Status:             corev1.ConditionFalse,
		LastTransitionTime: metav1.NewTime(f.Now),
		Reason:             ReasonDraining,
		Message:            "The pod is out of service while its sidecars are upgraded.",
	}
	if m.brokenApplication() {
		closed.Reason = reasonAlreadyUnready
	}
	pod := m.DeepCopy()
	isGate := func(c corev1.PodCondition) bool { return c.Type == closed.Type }
	others := slices.DeleteFunc(pod.Status.Conditions, isGate)
	pod.Status.Conditions = append(others, closed)
	return pod
}

// ReopenedGate returns the condition that opens the gate of a pod in the step's Reopen.
func (f *Fleet) ReopenedGate(step *Step, m *Member) corev1.PodCondition {
	open := OpenGate(f.Gate(), f.Now)
	if step.postponed.Has(m) {
		open.Reason = reasonPostponed
		open.Message = "Too many other pods became unavailable, so this one serves until its upgrade starts again."
	}
	return open
}

// drainsResumeAt returns, for each workload in which a drain was postponed, when the next may start.
func (f *Fleet) drainsResumeAt() map[Workload]time.Time {
	resumeAt := map[Workload]time.Time{}
	for i := range f.Members {
		m := &f.Members[i]
		if m.gate.Reason != reasonPostponed {
			continue
		}
		workload := WorkloadOf(m.Pod)
		if at := m.gate.LastTransitionTime.Add(drainBackoff); at.After(resumeAt[workload]) {
			resumeAt[workload] = at
		}
	}
	return resumeAt
}

// drainedAt returns when a pod with a closed gate will have been out of service for long enough.
// That is not known until the kubelet has reported the pod as unready.
func (f *Fleet) drainedAt(m *Member) (at time.Time, known bool) {
	ready := podinfo.Condition(m.Pod, corev1.PodReady)
	if ready.Status == corev1.ConditionTrue {
		return at, false
	}
	since := m.gate.LastTransitionTime.Time
	// The node's clock stamps the Ready condition. One that is far ahead must not keep the pod out for as long.
	if lag := ready.LastTransitionTime.Sub(since); lag > 0 {
		since = since.Add(min(lag, overdueAfter))
	}
	// Both times are rounded down to the second.
	return since.Add(f.drainTime() + time.Second), true
}
