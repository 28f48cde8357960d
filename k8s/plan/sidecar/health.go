package sidecar

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/restarts"
)

// The causes of an unhealthy sidecar that has no fault.
const (
	causeNotStarted = "NotStarted"
	causeNotReady   = "NotReady"
)

// longestUpgrade bounds what a record that says Updating explains. One whose set is gone says so for ever.
const longestUpgrade = 10 * time.Minute

// fault says why one of the record's containers does not run. It is empty for those that may only be starting.
func (r *Record) fault(pod *corev1.Pod) (cause, detail string) {
	for _, name := range r.SidecarList {
		status := podinfo.Status(pod, name)
		// A container that runs after a clean stop is starting, whoever asked for the stop.
		if status == nil || status.Ready || (status.State.Running != nil && stoppedOnRequest(status)) {
			continue
		}
		cause, detail = restarts.Fault(pod, status)
		if cause != "" {
			return cause, detail
		}
	}
	return "", ""
}

// UnhealthyCause says in one word why not all of the record's containers are ready. It is empty if they are,
// and for a pod that has ended or is terminating.
func (r *Record) UnhealthyCause(pod *corev1.Pod) string {
	if !podinfo.Active(pod) {
		return ""
	}
	if fault, _ := r.fault(pod); fault != "" {
		return fault
	}
	for _, name := range r.SidecarList {
		status := podinfo.Status(pod, name)
		switch {
		case status == nil || status.ContainerID == "":
			return causeNotStarted
		case !status.Ready:
			return causeNotReady
		}
	}
	return ""
}

// UnreadyByUpgrade reports whether an upgrade of its sidecars explains why a pod is not ready: the pod served before,
// and stopped before the upgrade ended. That covers an application whose probe fails while its proxy is away.
func UnreadyByUpgrade(pod *corev1.Pod) bool {
	unreadySince := podinfo.Condition(pod, corev1.PodReady).LastTransitionTime
	for key, record := range Records(pod) {
		gate := podinfo.Condition(pod, gateOf(key))
		if gate.Status == corev1.ConditionFalse && gate.Reason == ReasonDraining {
			return true
		}
		end := record.UpdateTimestamp.Time
		if record.State == Updating {
			end = end.Add(longestUpgrade)
		}
		stoppedDuringUpgrade := record.wasUpgraded(pod) && !unreadySince.After(end)
		if stoppedDuringUpgrade && !record.WasUnready {
			return true
		}
	}
	return false
}

// wasUpgraded reports whether any of the record's containers has had its image changed.
func (r *Record) wasUpgraded(pod *corev1.Pod) bool {
	return r.State == Updating || r.Restarts > 0 || restarts.AnyChanged(pod, r.SidecarList)
}
