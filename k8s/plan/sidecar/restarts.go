package sidecar

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// AnnotationRestarts maps the name of each container whose image Tidegate has changed to the restarts that this caused.
// A kubelet counts those like any other, and they must not fail a rollout.
const AnnotationRestarts = "tidegate.dev/restarts"

// longestUpgrade bounds what a record that says Updating explains. One whose set is gone says so for ever.
const longestUpgrade = 10 * time.Minute

// ownRestarts is the account of one container.
type ownRestarts struct {
	// Count is the restarts that are known to be ours.
	Count int32 `json:"count,omitempty"`
	// ContainerID and RestartCount are those of the instance that the last change was to stop.
	ContainerID  string `json:"containerID,omitempty"`
	RestartCount int32  `json:"restartCount,omitempty"`
	// Changes is the changes of the image that Count does not cover yet. Each explains at most one restart.
	Changes int32 `json:"changes,omitempty"`
}

// total returns how many of a container's restarts are ours. With one change at a restartCount of 2,
// a restartCount of 5 has 1 that is ours and 4 that are not.
func (o ownRestarts) total(status *corev1.ContainerStatus) int32 {
	since := min(status.RestartCount-o.RestartCount, o.Changes)
	return max(0, min(o.Count+max(0, since), status.RestartCount))
}

// noteChange records that a container's image is being changed.
func noteChange(pod *corev1.Pod, name string) {
	status := cmp.Or(statusOf(pod, name), &corev1.ContainerStatus{})
	before := annotation[ownRestarts](pod, AnnotationRestarts)[name]
	count := before.total(status)
	unused := max(0, before.Changes-(count-before.Count))
	annotate(pod, AnnotationRestarts, name, &ownRestarts{
		Count: count, ContainerID: status.ContainerID, RestartCount: status.RestartCount, Changes: unused + 1,
	})
}

// noteSettled ends a container's upgrade. A change that restarted nothing must not excuse a later crash.
func noteSettled(pod *corev1.Pod, name string) {
	before, changed := annotation[ownRestarts](pod, AnnotationRestarts)[name]
	status := statusOf(pod, name)
	if !changed || status == nil {
		return
	}
	after := ownRestarts{Count: before.total(status)}
	if before.ContainerID != status.ContainerID {
		after.ContainerID = before.ContainerID
	}
	annotate(pod, AnnotationRestarts, name, &after)
}

// Crashes returns a pod's total of container restarts, less those that Tidegate caused by changing an image.
func Crashes(pod *corev1.Pod) int32 {
	crashes := Restarts(pod)
	if crashes == 0 {
		return 0
	}
	for name, own := range annotation[ownRestarts](pod, AnnotationRestarts) {
		if status := statusOf(pod, name); status != nil {
			crashes -= own.total(status)
		}
	}
	return crashes
}

// endedByUpgrade reports whether the last instance of a container that ended did so because Tidegate changed its image.
func endedByUpgrade(pod *corev1.Pod, status *corev1.ContainerStatus, ended *corev1.ContainerStateTerminated) bool {
	own, changed := annotation[ownRestarts](pod, AnnotationRestarts)[status.Name]
	if !changed {
		return false
	}
	if own.ContainerID != "" && own.ContainerID == ended.ContainerID {
		return true
	}
	// After two changes in a row, the instance between them may never have been seen.
	return status.State.Running != nil && own.total(status) == status.RestartCount
}

// UnreadyByUpgrade reports whether an upgrade of its sidecars explains why a pod is not ready: the pod served before,
// and stopped before the upgrade ended. That covers an application whose probe fails while its proxy is away.
func UnreadyByUpgrade(pod *corev1.Pod) bool {
	unreadySince := ConditionOf(pod, corev1.PodReady).LastTransitionTime
	for key, record := range Records(pod) {
		gate := ConditionOf(pod, gateOf(key))
		if gate.Status == corev1.ConditionFalse && gate.Reason == ReasonDraining {
			return true
		}
		end := record.UpdateTimestamp.Time
		if record.State == Updating {
			end = end.Add(longestUpgrade)
		}
		during := record.wasUpgraded(pod) && !unreadySince.After(end)
		if during && !record.WasUnready {
			return true
		}
	}
	return false
}

// wasUpgraded reports whether any of the record's containers has had its image changed.
func (r *Record) wasUpgraded(pod *corev1.Pod) bool {
	accounts := annotation[ownRestarts](pod, AnnotationRestarts)
	return r.State == Updating || r.Restarts > 0 || slices.ContainsFunc(r.SidecarList, func(name string) bool {
		_, changed := accounts[name]
		return changed
	})
}
