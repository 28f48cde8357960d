package restarts

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// The causes that Fault gives where it does not pass a kubelet's reason on as it stands.
const (
	CausePull        = "ImagePullBackOff"
	CauseCrash       = "CrashLoopBackOff"
	CauseStartFailed = "StartFailed"
)

// Fault says why a container does not run, or why it last ended unless an upgrade stopped it. The stages of one fault,
// such as ErrImagePull and ImagePullBackOff, have one name, so that the cause stays the same through a back-off.
func Fault(pod *corev1.Pod, status *corev1.ContainerStatus) (cause, detail string) {
	waiting := cmp.Or(status.State.Waiting, &corev1.ContainerStateWaiting{})
	switch waiting.Reason {
	case "ErrImagePull", CausePull:
		return CausePull, waiting.Message
	case "", "ContainerCreating", "PodInitializing", CauseCrash:
		// These do not say what went wrong. The instance that ended last may.
	default:
		return waiting.Reason, waiting.Message
	}
	ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	byUpgrade := ended != nil && endedByUpgrade(pod, status, ended)
	switch {
	case byUpgrade && status.State.Terminated != nil:
		// A kubelet gives no reason for a native sidecar that exited with 0, and whose next image cannot be pulled.
		return CauseStartFailed,
			fmt.Sprintf("the new image of container %s has not started; see the pod's events", status.Name)
	case ended != nil && !byUpgrade && (ended.ExitCode != 0 || status.RestartCount > 0):
		// The termination message is left out: the application writes it, and it may hold a secret.
		reason := cmp.Or(ended.Reason, "Error")
		return CauseCrash, fmt.Sprintf("container %s ended with %s, exit code %d", status.Name, reason, ended.ExitCode)
	case waiting.Reason == CauseCrash:
		return CauseCrash, "container " + status.Name
	}
	return "", ""
}
