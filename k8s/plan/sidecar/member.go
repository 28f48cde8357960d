package sidecar

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
)

// The reasons why a pod is not up to date.
const (
	ReasonNotInjected   = "NotInjected"
	ReasonClash         = "Clash"
	ReasonNeedsRecreate = "NeedsRecreate"
	ReasonWaiting       = "Waiting"
	ReasonDraining      = "Draining"
	ReasonRestarting    = "Restarting"
)

// Member is a pod that a set selects. The pod may belong to a cache, and is never changed.
type Member struct {
	*corev1.Pod
	// Record is nil if the pod was never injected.
	Record *Record
	// Available is true if the pod is ready and no set's upgrade is about to take it down.
	Available bool
	// Dormant is true while no sidecar has run and none is at fault, such as in a pod that is not scheduled.
	Dormant bool
	// Fault and Detail say why a sidecar does not run, such as ImagePullBackOff.
	Fault, Detail string

	// sidecarsReady is true if all of the record's containers are ready.
	sidecarsReady bool
	// replacing is true from the write that changes the set's images until the new containers are ready.
	replacing bool
	// revision is the record's, if the set still knows it.
	revision *Revision
	// gate is the condition of the set's readiness gate.
	gate corev1.PodCondition
	// lacksGate is true if the set drains its pods, and this one has no gate.
	lacksGate bool
	// oldKubelet is true if the node's kubelet leaves native sidecars running when their image changes.
	oldKubelet bool
	// stuck is true if such an image has been changed all the same, so that the upgrade can never end.
	stuck bool
}

// NewMember reads a pod's standing in the set with the given key, as far as the pod alone tells. Set.Member knows more.
func NewMember(pod *corev1.Pod, key string, now time.Time) Member {
	return newMember(pod, key, false, now)
}

// Member reads a pod's standing in the set. The version of its kubelet may be empty unless KubeletMatters.
func (s *Set) Member(pod *corev1.Pod, kubeletVersion string, now time.Time) Member {
	m := newMember(pod, s.Key(), keepsNativeSidecars(kubeletVersion), now)
	m.lacksGate = s.drains(pod) && !hasGate(pod, s.Gate())
	for _, revision := range []*Revision{s.Stable, s.Next} {
		if m.Runs(revision) {
			m.revision = revision
		}
	}
	return m
}

func newMember(pod *corev1.Pod, key string, oldKubelet bool, now time.Time) Member {
	m := Member{Pod: pod, Dormant: true, sidecarsReady: true, oldKubelet: oldKubelet}
	// A gate that has just been closed is not yet part of the Ready condition.
	m.Available = podinfo.IsReady(pod) && len(UnopenedGates(pod)) == 0
	if len(pod.Spec.ReadinessGates) > 0 {
		m.gate = podinfo.Condition(pod, gateOf(key))
	}
	for recordKey, record := range Records(pod) {
		stuck := oldKubelet && record.hasIgnoredChange(pod)
		settled, _ := record.Settled(pod, now)
		replacing := !settled && !stuck
		if replacing {
			m.Available = false
		}
		if recordKey == key && record.hasContainers(pod) {
			m.Record = &record
			m.stuck = stuck
			m.replacing = replacing
		}
	}
	if m.Record == nil {
		return m
	}
	m.Fault, m.Detail = m.Record.fault(pod)
	for _, name := range m.Record.SidecarList {
		status := cmp.Or(podinfo.Status(pod, name), &corev1.ContainerStatus{})
		m.sidecarsReady = m.sidecarsReady && status.Ready
		// An init container that has done its work says nothing about the sidecars behind it.
		completedInit := status.State.Terminated != nil && pod.Status.Phase == corev1.PodPending
		hasRun := status.ContainerID != "" && !completedInit
		if hasRun || m.Fault != "" {
			m.Dormant = false
		}
	}
	return m
}

// Runs reports whether the pod has the revision's template, or is getting it.
func (m *Member) Runs(revision *Revision) bool {
	return m.Record != nil && revision != nil && m.Record.Hash == revision.Hash
}

// Fits reports whether the pod can get the revision in place. A Job's never can: each restart of a
// sidecar would count towards its backoffLimit.
func (m *Member) Fits(revision *Revision) bool {
	return m.Record != nil && m.Record.Shape == revision.Shape &&
		!ofJob(m.Pod) && !m.lacksGate && m.frozenSidecar(revision) == ""
}

// Draining reports whether the set's readiness gate keeps the pod out of service.
func (m *Member) Draining() bool { return m.gate.Status == corev1.ConditionFalse }

// WasUpgraded reports whether the pod's sidecars have ever been changed in place.
func (m *Member) WasUpgraded() bool { return m.Record != nil && m.Record.wasUpgraded(m.Pod) }

// brokenApplication reports whether the pod is down for a reason that is not this set's sidecars.
func (m *Member) brokenApplication() bool {
	if m.Draining() {
		return m.gate.Reason == reasonAlreadyUnready && !m.Updating()
	}
	return !m.Available && m.sidecarsReady && !m.Updating()
}

// Updating reports whether the pod's record has the state Updating.
func (m *Member) Updating() bool { return m.Record != nil && m.Record.State == Updating }

// Healthy reports whether the sidecars are ready, and so is the pod unless it was not before.
func (m *Member) Healthy() bool {
	return m.Record != nil && !m.Updating() && m.sidecarsReady && (podinfo.IsReady(m.Pod) || m.Record.WasUnready)
}

// Why says what keeps the pod from running the newest revision. Both results are empty if nothing does.
func (m *Member) Why(set *Set) (reason, message string) {
	switch {
	case m.Record == nil:
		if clash := podinfo.Entries[string](m.Pod, AnnotationSkipped)[set.Key()]; clash != "" {
			return ReasonClash, "It has no sidecars because " + clash + "."
		}
		return ReasonNotInjected, "It was created before the set, or while the webhook did not answer. Recreate it."
	case m.needsRecreate(set.Newest()):
		return ReasonNeedsRecreate, "Recreate it: " + set.RecreateCause(m, set.Newest()) + "."
	case m.Fault != "":
		return m.Fault, m.Detail
	case m.Updating():
		return ReasonRestarting, ""
	case m.Draining():
		return ReasonDraining, ""
	case !m.Runs(set.Newest()):
		return ReasonWaiting, ""
	}
	return "", ""
}
