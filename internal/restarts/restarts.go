// Package restarts tells a container's failures from the restarts that Tidegate causes by changing its image.
package restarts

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
)

// Annotation maps the name of each container whose image Tidegate has changed to the restarts that this caused.
// A kubelet counts those like any other, and they must not fail a rollout.
const Annotation = "tidegate.dev/restarts"

// account is one container's entry in the annotation.
type account struct {
	// Count is the restarts that are known to be Tidegate's.
	Count int32 `json:"count,omitempty"`
	// ContainerID and RestartCount are those of the instance that the last change was to stop.
	ContainerID  string `json:"containerID,omitempty"`
	RestartCount int32  `json:"restartCount,omitempty"`
	// Changes is the changes of the image that Count does not cover yet. Each explains at most one restart.
	Changes int32 `json:"changes,omitempty"`
}

func accounts(pod *corev1.Pod) map[string]account { return podinfo.Entries[account](pod, Annotation) }

// caused returns how many of a container's restarts Tidegate has caused. With one change at a restartCount of 2,
// a restartCount of 5 has 1 that it caused and 4 that it did not.
func (a account) caused(status *corev1.ContainerStatus) int32 {
	sinceChange := min(status.RestartCount-a.RestartCount, a.Changes)
	return max(0, min(a.Count+max(0, sinceChange), status.RestartCount))
}

// NoteChange records in the pod that a container's image is being changed.
func NoteChange(pod *corev1.Pod, container string) {
	status := cmp.Or(podinfo.Status(pod, container), &corev1.ContainerStatus{})
	before := accounts(pod)[container]
	count := before.caused(status)
	pendingChanges := max(0, before.Changes-(count-before.Count))
	podinfo.SetEntry(pod, Annotation, container, account{
		Count:        count,
		ContainerID:  status.ContainerID,
		RestartCount: status.RestartCount,
		Changes:      pendingChanges + 1,
	})
}

// NoteSettled records that a container's upgrade has ended. A change that restarted nothing must not excuse a later
// crash.
func NoteSettled(pod *corev1.Pod, container string) {
	before, changed := accounts(pod)[container]
	status := podinfo.Status(pod, container)
	if !changed || status == nil {
		return
	}
	after := account{Count: before.caused(status)}
	if before.ContainerID != status.ContainerID {
		after.ContainerID = before.ContainerID
	}
	podinfo.SetEntry(pod, Annotation, container, after)
}

// AnyChanged reports whether Tidegate has ever changed the image of one of the containers.
func AnyChanged(pod *corev1.Pod, containers []string) bool {
	changed := accounts(pod)
	for _, name := range containers {
		if _, found := changed[name]; found {
			return true
		}
	}
	return false
}

// Total returns the restarts of all of a pod's containers, whatever their cause.
func Total(pod *corev1.Pod) (n int32) {
	for _, list := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range list {
			n += list[i].RestartCount
		}
	}
	return n
}

// Crashes returns Total, less the restarts that Tidegate has caused.
func Crashes(pod *corev1.Pod) int32 {
	crashes := Total(pod)
	if crashes == 0 {
		return 0
	}
	for name, own := range accounts(pod) {
		if status := podinfo.Status(pod, name); status != nil {
			crashes -= own.caused(status)
		}
	}
	return crashes
}

// endedByUpgrade reports whether the last instance of a container that ended did so because Tidegate changed its image.
func endedByUpgrade(pod *corev1.Pod, status *corev1.ContainerStatus, ended *corev1.ContainerStateTerminated) bool {
	own, changed := accounts(pod)[status.Name]
	if !changed {
		return false
	}
	if own.ContainerID != "" && own.ContainerID == ended.ContainerID {
		return true
	}
	// After two changes in a row, the instance between them may never have been seen.
	return status.State.Running != nil && own.caused(status) == status.RestartCount
}
