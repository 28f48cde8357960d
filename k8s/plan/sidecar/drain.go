package sidecar

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/plan/internal/wake"
)

// A kubelet reports a pod as ready while it stops a container and pulls the next image. A set with drainSeconds
// therefore gives its pods a readiness gate, and upgrades one in these steps, each of which is stored in the pod:
//
//	close the gate, wait for Ready to be false, wait drainSeconds, change the image, wait for the
//	new container, open the gate, wait for the kubelet to see that, record Normal.
//
// A gate is closed only while something needs it so. The set's plan opens every other one of its pods,
// and GatesToOpen those of new pods and of pods that no set looks after.

const gateDomain = ".sidecars.tidegate.dev/"

const (
	// reasonAlreadyUnready replaces ReasonDraining on the gate of a pod that was not serving anyway.
	reasonAlreadyUnready = "AlreadyUnready"
	// reasonPostponed is on a gate that was opened again because the budgets no longer allowed the drain.
	reasonPostponed = "UpgradePostponed"
	// reasonGatesNotReady is a kubelet's reason for the Ready condition of a pod whose containers are all ready.
	reasonGatesNotReady = "ReadinessGatesNotReady"
)

// drainBackoff is how long after a postponed drain no other starts in the same workload. Without it, a pod whose probe
// comes and goes would take its neighbours in and out of service with it.
const drainBackoff = 30 * time.Second

// gateOf returns the readiness gate of the set with the given key.
func gateOf(key string) corev1.PodConditionType {
	if _, name, platformWide := strings.Cut(key, "/"); platformWide {
		return corev1.PodConditionType(name + gateDomain + "platform-serving")
	}
	return corev1.PodConditionType(key + gateDomain + "serving")
}

// IsGate reports whether a readiness gate is that of a sidecar set. Tidegate opens those even if the set is gone.
func IsGate(gate corev1.PodConditionType) bool { return strings.Contains(string(gate), gateDomain) }

// hasClosedForeignGate reports whether someone else's readiness gate keeps the pod from being ready.
func hasClosedForeignGate(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return !IsGate(gate.ConditionType) && ConditionOf(pod, gate.ConditionType).Status != corev1.ConditionTrue
	})
}

func hasGate(pod *corev1.Pod, gate corev1.PodConditionType) bool {
	return slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
}

// UnopenedGates returns the readiness gates of sidecar sets that keep a pod from being ready.
func UnopenedGates(pod *corev1.Pod) (gates []corev1.PodConditionType) {
	for _, gate := range pod.Spec.ReadinessGates {
		if IsGate(gate.ConditionType) && ConditionOf(pod, gate.ConditionType).Status != corev1.ConditionTrue {
			gates = append(gates, gate.ConditionType)
		}
	}
	return gates
}

// UnopenedGateOf returns the readiness gate of one set, and whether it keeps an active pod from being ready.
func UnopenedGateOf(pod *corev1.Pod, setNamespace, setName string) (gate corev1.PodConditionType, unopened bool) {
	key := setName
	if pod.Namespace != setNamespace {
		key = setNamespace + "/" + setName
	}
	_, injected := Records(pod)[key]
	ofThatSet := injected || pod.Namespace == setNamespace
	return gateOf(key), ofThatSet && Active(pod) && slices.Contains(UnopenedGates(pod), gateOf(key))
}

// GatesToOpen returns the gates of a new pod, and the closed ones that none of the sets will open. Those stay
// closed until the upgrade behind them has ended; if only time is missing for that, wakeAt says when.
func GatesToOpen(pod *corev1.Pod, sets []*Set, now time.Time) (gates []corev1.PodConditionType, wakeAt time.Time) {
	for _, gate := range UnopenedGates(pod) {
		if ConditionOf(pod, gate).Status != corev1.ConditionFalse {
			gates = append(gates, gate)
			continue
		}
		looksAfterIt := func(set *Set) bool {
			return set.DeletionTimestamp == nil && set.Gate() == gate && set.Selects(pod)
		}
		if slices.ContainsFunc(sets, looksAfterIt) {
			continue
		}
		settled, at := upgradeBehind(pod, gate).Settled(pod, now)
		wakeAt = wake.Earliest(wakeAt, at)
		if settled {
			gates = append(gates, gate)
		}
	}
	return gates, wakeAt
}

// upgradeBehind returns the record of the gate's set, or an empty one.
func upgradeBehind(pod *corev1.Pod, gate corev1.PodConditionType) *Record {
	for key, record := range Records(pod) {
		if gateOf(key) == gate && record.fits(pod) {
			return &record
		}
	}
	return &Record{}
}

// OpenGate returns the condition that opens a gate.
func OpenGate(gate corev1.PodConditionType, now time.Time) corev1.PodCondition {
	return corev1.PodCondition{
		Type: gate, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now),
		Reason: "Serving", Message: "No upgrade of these sidecars keeps the pod out of service.",
	}
}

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
		Type: f.Gate(), Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(f.Now),
		Reason: ReasonDraining, Message: "The pod is out of service while its sidecars are upgraded.",
	}
	if m.brokenApplication() {
		closed.Reason = reasonAlreadyUnready
	}
	pod := m.DeepCopy()
	others := slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == closed.Type
	})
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
	ready := ConditionOf(m.Pod, corev1.PodReady)
	if ready.Status == corev1.ConditionTrue {
		return at, false
	}
	since := m.gate.LastTransitionTime.Time
	// The node's clock stamps the Ready condition. One that is far ahead must not keep the pod out for as long.
	if lag := ready.LastTransitionTime.Sub(since); lag > 0 {
		since = since.Add(min(lag, patience))
	}
	// Both times are rounded down to the second.
	return since.Add(f.drainTime() + time.Second), true
}

// awaitsKubelet reports whether a pod is unready only because the kubelet has yet to see that its gates are open.
func awaitsKubelet(pod *corev1.Pod) bool {
	closed := func(gate corev1.PodReadinessGate) bool {
		return ConditionOf(pod, gate.ConditionType).Status != corev1.ConditionTrue
	}
	return ConditionOf(pod, corev1.PodReady).Reason == reasonGatesNotReady &&
		!slices.ContainsFunc(pod.Spec.ReadinessGates, closed)
}
