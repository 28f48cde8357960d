package kubelet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// report returns the pod's status with everything that a kubelet owns brought up to date.
// Other writers' conditions and fields stay as they are.
func (r *podRun) report(pod *corev1.Pod, now time.Time) *corev1.PodStatus {
	status := pod.Status.DeepCopy()
	if r.phase != "" {
		status.Phase = r.phase
	}
	// As on a real node, this says that the spec was seen, not that the containers match it.
	status.ObservedGeneration = 0
	if r.node.reportsGeneration {
		status.ObservedGeneration = r.generation
	}
	status.StartTime = new(apiTime(r.started))
	status.HostIP, status.HostIPs = hostIP, []corev1.HostIP{{IP: hostIP}}
	status.PodIP, status.PodIPs = r.ip, []corev1.PodIP{{IP: r.ip}}

	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	waitingReason := reasonCreating
	if len(pod.Spec.InitContainers) > 0 {
		waitingReason = reasonInitPending
	}
	var incomplete, unready []string
	for i := range r.containers {
		c := &r.containers[i]
		reported := c.status(specImage(pod, i), waitingReason)
		if c.role == roleApp {
			status.ContainerStatuses = append(status.ContainerStatuses, reported)
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, reported)
		}
		if c.blocksStart() {
			incomplete = append(incomplete, c.name)
		}
		if c.role != roleInit && !c.ready {
			unready = append(unready, c.name)
		}
	}
	slices.SortFunc(status.ContainerStatuses, func(a, b corev1.ContainerStatus) int {
		return strings.Compare(a.Name, b.Name)
	})

	hasSandbox := conditionState{ok: !ended(r.phase)}
	containersReady := r.containersReady(unready)
	ready := containersReady
	if ready.ok {
		ready = r.gates
	}
	set := func(kind corev1.PodConditionType, v conditionState) {
		setCondition(status, kind, v, status.ObservedGeneration, now)
	}
	set(corev1.PodReadyToStartContainers, hasSandbox)
	set(corev1.PodInitialized, noneOf(incomplete, "ContainersNotInitialized", "incomplete"))
	set(corev1.PodReady, ready)
	set(corev1.ContainersReady, containersReady)
	set(corev1.PodScheduled, conditionState{ok: true})
	return status
}

// conditionState is a condition without its type and times.
type conditionState struct {
	ok              bool
	reason, message string
}

func noneOf(names []string, reason, adjective string) conditionState {
	if len(names) == 0 {
		return conditionState{ok: true}
	}
	return conditionState{reason: reason, message: fmt.Sprintf("containers with %s status: %v", adjective, names)}
}

func (r *podRun) containersReady(unready []string) conditionState {
	switch r.phase {
	case corev1.PodSucceeded:
		return conditionState{reason: "PodCompleted"}
	case corev1.PodFailed:
		return conditionState{reason: "PodFailed"}
	default:
		return noneOf(unready, "ContainersNotReady", "unready")
	}
}

func gatesOpen(pod *corev1.Pod) conditionState {
	var closed []string
	for _, gate := range pod.Spec.ReadinessGates {
		switch c := findCondition(&pod.Status, gate.ConditionType); {
		case c == nil:
			closed = append(closed, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.",
				gate.ConditionType))
		case c.Status != corev1.ConditionTrue:
			closed = append(closed, fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %s",
				gate.ConditionType, c.Status))
		}
	}
	if len(closed) == 0 {
		return conditionState{ok: true}
	}
	return conditionState{reason: "ReadinessGatesNotReady", message: strings.Join(closed, ", ")}
}

func findCondition(status *corev1.PodStatus, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range status.Conditions {
		if status.Conditions[i].Type == kind {
			return &status.Conditions[i]
		}
	}
	return nil
}

func setCondition(
	status *corev1.PodStatus, kind corev1.PodConditionType, v conditionState, generation int64, now time.Time,
) {
	c := findCondition(status, kind)
	if c == nil {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind})
		c = &status.Conditions[len(status.Conditions)-1]
	}
	value := corev1.ConditionFalse
	if v.ok {
		value = corev1.ConditionTrue
	}
	if c.Status != value {
		c.Status, c.LastTransitionTime = value, apiTime(now)
	}
	c.Reason, c.Message, c.ObservedGeneration = v.reason, v.message, generation
}
