package sidecar

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/restarts"
)

// lastingOutage is how long a pod must have been unready before it is no longer expected back at any moment.
const lastingOutage = 30 * time.Second

// need is what the budgets must have left for one pod's upgrade to start, or to go on.
//
// Being unready does not by itself free a pod from the budgets. All of a workload's pods can fail their probes for two
// seconds, and an upgrade that took them all then would turn that into an outage.
type need int

const (
	// needsSparePlace is the need of a pod that serves: one more pod must be allowed to be unavailable.
	needsSparePlace need = iota
	// needsOwnPlace is that of an unready pod which may be back at any moment. It is judged as if it were back.
	needsOwnPlace
	// needsPlaceKept is that of a drained pod which could serve: the budgets must still allow it to be out.
	needsPlaceKept
	// needsUpgradePlace is that of a pod which has been unready for long. Only the pods that the upgrade itself keeps
	// down count against it, so that two such pods do not wait for each other for ever.
	needsUpgradePlace
	// needsNothing is that of a pod which the set's own sidecars keep down, so that a fix reaches it at once.
	needsNothing
)

// needOf returns what a pod needs of the budgets. OnTrial says that its next revision has yet to work anywhere.
// Unless recheckAt is zero, the pod will need something else from then on.
func (f *Fleet) needOf(m *Member, onTrial bool) (_ need, recheckAt time.Time) {
	switch {
	case m.Available:
		return needsSparePlace, recheckAt
	case m.replacing:
		return needsNothing, recheckAt
	case m.Draining():
		return f.needOfDrained(m)
	case !onTrial && (m.Dormant || m.brokenBySidecars()):
		return needsNothing, recheckAt
	case !unreadyByItself(m.Pod):
		return needsOwnPlace, recheckAt
	}
	lastingAt := podinfo.Condition(m.Pod, corev1.PodReady).LastTransitionTime.Add(lastingOutage)
	// An abort does not wait: the revision that it takes back may be what keeps the pod down.
	if f.Now.Before(lastingAt) && !f.aborting() {
		return needsOwnPlace, lastingAt
	}
	return needsUpgradePlace, recheckAt
}

// needOfDrained lets a drain go on where opening the gate would not make the pod serve.
func (f *Fleet) needOfDrained(m *Member) (_ need, recheckAt time.Time) {
	// A load balancer may close its own gate because of the drain, so such a gate counts only if it was closed before.
	heldByOthers := m.gate.Reason == reasonAlreadyUnready && hasClosedForeignGate(m.Pod)
	if !podinfo.IsReadyButForGates(m.Pod) || heldByOthers {
		return needsNothing, recheckAt
	}
	// A sidecar in a crash loop can be ready for a moment each time. That must not end the drain that leads to its fix.
	if recoveredAt := m.lastStartAfterCrash().Add(lastingOutage); f.Now.Before(recoveredAt) {
		return needsNothing, recoveredAt
	}
	return needsPlaceKept, recheckAt
}

// onTrial reports whether some pods have been given a revision, and its sidecars are ready in none of them. Such a
// revision goes to no further pod outside the budgets. The revision that an abort returns to has served before.
func (f *Fleet) onTrial(revision *Revision) bool {
	if f.aborting() {
		return false
	}
	tried := false
	for i := range f.Members {
		m := &f.Members[i]
		if !m.Runs(revision) || m.Dormant {
			continue
		}
		if m.sidecarsReady && !m.replacing {
			return false
		}
		tried = true
	}
	return tried
}

// keptDownByUpgrade reports whether the set's present upgrade is why an unavailable pod is so: the pod is in the middle
// of it, or has been failing since.
func (f *Fleet) keptDownByUpgrade(m *Member) bool {
	switch {
	case m.Record == nil || m.Dormant:
		return false
	case f.aborting():
		// A pod that is stuck, such as on a lost node, must not keep an abort from the others that are down.
		overdue := !f.Now.Before(m.Record.UpdateTimestamp.Add(overdueAfter))
		if m.replacing {
			return !overdue
		}
		return m.Draining()
	case m.replacing || m.Draining():
		return true
	}
	return m.Runs(f.Newest()) && m.WasUpgraded() && (m.Fault != "" || m.unreadySinceUpgrade())
}

// brokenBySidecars reports whether the set's own sidecars are why the pod is down, and it will not be back soon.
func (m *Member) brokenBySidecars() bool {
	return m.unreadySinceUpgrade() || slices.ContainsFunc(m.Record.SidecarList, m.hasLastingFault)
}

// hasLastingFault reports whether a sidecar cannot start, or has ended again after a restart. After a single crash the
// kubelet restarts it at once.
func (m *Member) hasLastingFault(container string) bool {
	status := podinfo.Status(m.Pod, container)
	if status == nil || status.State.Running != nil {
		return false
	}
	cause, _ := restarts.Fault(m.Pod, status)
	return cause != "" && (status.State.Waiting != nil || status.RestartCount > 0)
}

// unreadySinceUpgrade reports whether the pod served before the set's last upgrade of it, and has not since.
// The times alone cannot tell: they are rounded to the second, and one of them is from the node's clock.
func (m *Member) unreadySinceUpgrade() bool {
	unreadySince := podinfo.Condition(m.Pod, corev1.PodReady).LastTransitionTime
	return unreadyByItself(m.Pod) && m.WasUpgraded() && !m.Record.WasUnready && !m.Record.EndedReady &&
		!unreadySince.After(m.Record.UpdateTimestamp.Time)
}

// lastStartAfterCrash returns when a running sidecar last started because it had crashed, or the zero time.
func (m *Member) lastStartAfterCrash() (last time.Time) {
	for _, name := range m.Record.SidecarList {
		status := cmp.Or(podinfo.Status(m.Pod, name), &corev1.ContainerStatus{})
		cause, _ := restarts.Fault(m.Pod, status)
		running := status.State.Running
		if running != nil && cause == restarts.CauseCrash && running.StartedAt.After(last) {
			last = running.StartedAt.Time
		}
	}
	return last
}

// returning reports whether the pod's gate is open, and only its kubelet has yet to report it ready.
func (m *Member) returning() bool {
	return m.gate.Status == corev1.ConditionTrue && !m.replacing && awaitsKubelet(m.Pod)
}

// unreadyByItself reports whether a pod is unready for more than the readiness gates of sidecar sets.
func unreadyByItself(pod *corev1.Pod) bool {
	ready := podinfo.Condition(pod, corev1.PodReady)
	onlyOwnGates := ready.Reason == podinfo.ReasonGatesNotReady && !hasClosedForeignGate(pod)
	return ready.Status != corev1.ConditionTrue && !onlyOwnGates
}
