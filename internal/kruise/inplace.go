package kruise

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
)

// What a CloneSet notes on its pods.
const (
	// AnnotationUpdate describes the pod's last update in place.
	AnnotationUpdate = "apps.kruise.io/inplace-update-state"
	// AnnotationGrace is on a pod that has its next revision's label, and keeps its images until a grace period ends.
	AnnotationGrace = "apps.kruise.io/inplace-update-grace"
	// LabelState is Normal unless the pod is being prepared, updated or deleted.
	LabelState = "lifecycle.apps.kruise.io/state"
	// GateUpdateReady is the readiness gate that is closed during an update in place.
	GateUpdateReady corev1.PodConditionType = "InPlaceUpdateReady"
)

// exitOnSIGTERM is the code of a process that does not handle the signal.
const exitOnSIGTERM = 143

// Hash returns the hash at the end of a revision's name.
func Hash(revision string) string { return revision[strings.LastIndexByte(revision, '-')+1:] }

// RevisionOf returns the hash of a pod's revision. The label has the whole name, unless a feature gate shortens it.
func RevisionOf(pod *corev1.Pod) string {
	return Hash(pod.Labels[appsv1.ControllerRevisionHashLabelKey])
}

// UpdatedAt returns when a pod was last updated in place. It is zero if it never was.
func UpdatedAt(pod *corev1.Pod) time.Time {
	var update inPlaceUpdate
	_ = json.Unmarshal([]byte(pod.Annotations[AnnotationUpdate]), &update) // Most pods have no such annotation.
	return update.UpdateTimestamp
}

// SinceUpdate returns a CloneSet's pod as one that was made on its revision would look. It is not ready until its
// containers run that revision, and has neither the restart by which they came to, nor an earlier revision's crashes.
// The result shares memory with the pod.
func SinceUpdate(pod *corev1.Pod) *corev1.Pod {
	state := cmp.Or(pod.Labels[LabelState], Normal)
	isSettled := state == Normal && podinfo.Condition(pod, GateUpdateReady).Status != corev1.ConditionFalse
	var update inPlaceUpdate
	wasUpdated := json.Unmarshal([]byte(pod.Annotations[AnnotationUpdate]), &update) == nil
	if isSettled && !wasUpdated {
		return pod
	}
	seen := *pod
	if !isSettled {
		// The condition has no time then, so the pod counts as starting, and not as one that has stopped being ready.
		isReadiness := func(condition corev1.PodCondition) bool { return condition.Type == corev1.PodReady }
		seen.Status.Conditions = slices.DeleteFunc(slices.Clone(pod.Status.Conditions), isReadiness)
	}
	if wasUpdated {
		seen.Status.InitContainerStatuses = update.forget(pod.Status.InitContainerStatuses)
		seen.Status.ContainerStatuses = update.forget(pod.Status.ContainerStatuses)
	}
	return &seen
}

// forget returns the statuses without the instances from before the update.
//
// OpenKruise does not note the count of restarts. So once a container has crashed since, those of earlier revisions
// count again.
func (u *inPlaceUpdate) forget(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
	statuses = slices.Clone(statuses)
	for i := range statuses {
		status := &statuses[i]
		_, isReplaced := u.LastContainerStatuses[status.Name]
		ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		switch {
		case ended == nil:
		case isReplaced && u.hasStopped(status, ended):
			status.RestartCount = 0
			status.LastTerminationState = corev1.ContainerState{}
			status.State.Terminated = nil
			if waiting := status.State.Waiting; waiting != nil && waiting.Reason == "CrashLoopBackOff" {
				status.State.Waiting = nil
			}
		case isReplaced:
			status.RestartCount = max(0, status.RestartCount-1)
		case status.State.Running != nil && !ended.FinishedAt.After(u.UpdateTimestamp):
			status.RestartCount = 0
			status.LastTerminationState = corev1.ContainerState{}
		}
	}
	return statuses
}

// hasStopped reports whether the instance that ended last is one from before the update. Times are in whole seconds,
// and from two clocks, so they decide only where the count of restarts does not.
func (u *inPlaceUpdate) hasStopped(status *corev1.ContainerStatus, ended *corev1.ContainerStateTerminated) bool {
	isFirstInstance := status.RestartCount == 0 || (status.RestartCount == 1 && status.State.Running != nil)
	endedWhenTold := ended.ExitCode == 0 || ended.ExitCode == exitOnSIGTERM
	startedAt := ended.StartedAt.Time
	return isFirstInstance || startedAt.Before(u.UpdateTimestamp) ||
		(startedAt.Equal(u.UpdateTimestamp) && endedWhenTold)
}
