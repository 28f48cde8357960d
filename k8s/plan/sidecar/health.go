package sidecar

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// The causes of an unhealthy container that are not a kubelet's reason as it stands.
const (
	causePull        = "ImagePullBackOff"
	causeCrash       = "CrashLoopBackOff"
	causeStartFailed = "StartFailed"
	causeNotStarted  = "NotStarted"
	causeNotReady    = "NotReady"
)

// ContainerFault says why a container does not run, or why it last ended unless an upgrade stopped it. The stages
// of one fault have one name, such as ErrImagePull and ImagePullBackOff, so that it holds still through a back-off.
func ContainerFault(pod *corev1.Pod, status *corev1.ContainerStatus) (cause, detail string) {
	waiting := cmp.Or(status.State.Waiting, &corev1.ContainerStateWaiting{})
	switch waiting.Reason {
	case "ErrImagePull", causePull:
		return causePull, waiting.Message
	case "", "ContainerCreating", "PodInitializing", causeCrash:
	default:
		return waiting.Reason, waiting.Message
	}
	ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	byUpgrade := ended != nil && endedByUpgrade(pod, status, ended)
	switch {
	case byUpgrade && status.State.Terminated != nil:
		// A kubelet gives no reason for a native sidecar that exited with 0, and whose next image cannot be pulled.
		return causeStartFailed,
			fmt.Sprintf("the new image of container %s has not started; see the pod's events", status.Name)
	case ended != nil && !byUpgrade && (ended.ExitCode != 0 || status.RestartCount > 0):
		// The termination message is left out: the application writes it, and it may hold a secret.
		reason := cmp.Or(ended.Reason, "Error")
		return causeCrash, fmt.Sprintf("container %s ended with %s, exit code %d", status.Name, reason, ended.ExitCode)
	case waiting.Reason == causeCrash:
		return causeCrash, "container " + status.Name
	}
	return "", ""
}

// fault says why one of the record's containers does not run. It is empty for those that may only be starting.
func (r *Record) fault(pod *corev1.Pod) (cause, detail string) {
	for _, name := range r.SidecarList {
		status := statusOf(pod, name)
		// A container that runs after a clean stop is starting, whoever asked for the stop.
		if status == nil || status.Ready || (status.State.Running != nil && stoppedOnRequest(status)) {
			continue
		}
		if cause, detail = ContainerFault(pod, status); cause != "" {
			return cause, detail
		}
	}
	return "", ""
}

// UnhealthyCause says in one word why not all of the record's containers are ready. It is empty if they are,
// and for a pod that has ended or is terminating.
func (r *Record) UnhealthyCause(pod *corev1.Pod) string {
	if !Active(pod) {
		return ""
	}
	if fault, _ := r.fault(pod); fault != "" {
		return fault
	}
	for _, name := range r.SidecarList {
		switch status := statusOf(pod, name); {
		case status == nil || status.ContainerID == "":
			return causeNotStarted
		case !status.Ready:
			return causeNotReady
		}
	}
	return ""
}
