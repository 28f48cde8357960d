package sidecar

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The reasons why a pod is not up to date.
const (
	ReasonNotInjected   = "NotInjected"
	ReasonClash         = "Clash"
	ReasonNeedsRecreate = "NeedsRecreate"
	ReasonWaiting       = "Waiting"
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

	sidecarsReady bool
}

// NewMember reads a pod's standing in the set with the given key.
func NewMember(pod *corev1.Pod, key string, now time.Time) Member {
	m := Member{Pod: pod, Available: isReady(pod), Dormant: true, sidecarsReady: true}
	for its, record := range Records(pod) {
		if settled, _ := record.Settled(pod, now); !settled {
			m.Available = false
		}
		if its == key && record.fits(pod) {
			m.Record = &record
		}
	}
	if m.Record == nil {
		return m
	}
	for _, name := range m.Record.SidecarList {
		status := cmp.Or(statusOf(pod, name), &corev1.ContainerStatus{})
		if waiting := status.State.Waiting; waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason) {
			m.Fault, m.Detail = strings.Replace(waiting.Reason, "ErrImagePull", "ImagePullBackOff", 1), waiting.Message
		}
		m.sidecarsReady = m.sidecarsReady && status.Ready
		// An init container that has done its work says nothing about the sidecars behind it.
		m.Dormant = m.Dormant && m.Fault == "" && (status.ContainerID == "" || (status.State.Terminated != nil && pod.Status.Phase == corev1.PodPending))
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
	owner := metav1.GetControllerOfNoCopy(m.Pod)
	return m.Record != nil && m.Record.Shape == revision.Shape && (owner == nil || owner.Kind != "Job")
}

// Updating is the recorded state.
func (m *Member) Updating() bool { return m.Record != nil && m.Record.State == Updating }

// Healthy reports whether the sidecars are ready, and so is the pod unless it was not before.
func (m *Member) Healthy() bool {
	return m.Record != nil && !m.Updating() && m.sidecarsReady && (isReady(m.Pod) || m.Record.WasUnready)
}

// Why says what keeps the pod from running the newest revision. Both results are empty if nothing does.
func (m *Member) Why(set *Set) (reason, message string) {
	switch {
	case m.Record == nil:
		if clash := annotation[string](m.Pod, AnnotationSkipped)[set.Key()]; clash != "" {
			return ReasonClash, "It has no sidecars because " + clash + "."
		}
		return ReasonNotInjected, "It was created before the set, or while the webhook did not answer. Recreate it."
	case !m.Fits(set.Newest()) && !m.Runs(set.Newest()):
		return ReasonNeedsRecreate, "More than images has changed, or it is a Job's. Recreate it."
	case m.Fault != "":
		return m.Fault, m.Detail
	case m.Updating():
		return ReasonRestarting, ""
	case !m.Runs(set.Newest()):
		return ReasonWaiting, ""
	}
	return "", ""
}

const kindDeployment = "Deployment"

// Workload names what owns a pod. The ReplicaSets of a Deployment are one workload.
type Workload struct{ Namespace, Kind, Name string }

// WorkloadOf makes a pod without an owner a workload of its own.
func WorkloadOf(pod *corev1.Pod) Workload {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return Workload{pod.Namespace, "Pod", pod.Name}
	}
	if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Kind == "ReplicaSet" {
		return Workload{pod.Namespace, kindDeployment, name}
	}
	return Workload{pod.Namespace, owner.Kind, owner.Name}
}
