// Package podstatus says what a pod's status means for a rollout.
package podstatus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	// CauseCrash is the cause of the trouble of a pod whose container has exited.
	CauseCrash   = "CrashLoopBackOff"
	causeEvicted = "Evicted"
	// detailRunes keeps a message with several causes readable.
	detailRunes = 200
)

// Pod is a pod with the revision that its driver has found it on.
type Pod struct {
	// Pod may belong to a cache, and must not be changed.
	*corev1.Pod
	// Updated is true for a pod of the rollout's new revision.
	Updated  bool
	Revision string
}

// View is a pod as users are shown it.
type View struct {
	// Object may belong to a cache, and must not be changed.
	Object         *corev1.Pod
	Updated, Ready bool
	Revision       string
	Images         map[string]string
	Reason         string
}

// View returns what users are shown of the pod.
func (p Pod) View() View {
	_, serving := p.ReadySince()
	view := View{Object: p.Pod, Updated: p.Updated, Ready: serving, Revision: p.Revision, Images: Images(&p.Spec)}
	if !serving {
		view.Reason = cmp.Or(p.Status.Reason, p.Trouble().Cause)
	}
	return view
}

// ReadySince returns the last transition of the Ready condition, and whether the pod is ready.
func (p Pod) ReadySince() (since time.Time, serving bool) {
	ready := podinfo.Condition(p.Pod, corev1.PodReady)
	return ready.LastTransitionTime.Time, ready.Status == corev1.ConditionTrue
}

// Trouble says what is wrong with the pod. The restart and the unreadiness that come with an in-place upgrade of a
// sidecar do not count.
func (p Pod) Trouble() rollout.Trouble {
	since, serving := p.ReadySince()
	trouble := rollout.Trouble{Pod: p.Name, Updated: p.Updated, Ready: serving}
	if scheduled := podinfo.Condition(p.Pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		trouble.Cause = scheduled.Reason
		trouble.Detail = Shorten(scheduled.Message)
		return trouble
	}
	for _, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		cause, detail := restarts.Fault(p.Pod, &status)
		// A container that is ready is not why its pod is not.
		if cause == "" || (!serving && status.Ready) {
			continue
		}
		var crashedAt time.Time
		ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		if ended != nil && cause == CauseCrash {
			crashedAt = ended.FinishedAt.Time
		}
		// The latest crash counts, so that an old restart of one container cannot hide another's.
		if trouble.Cause == "" || crashedAt.After(trouble.CrashedAt) {
			trouble.Cause = cause
			trouble.Detail = Shorten(detail)
			trouble.CrashedAt = crashedAt
			trouble.Lapsed = !serving && cause == CauseCrash
		}
	}
	if trouble.Cause != "" {
		return trouble
	}
	// A pod that is still starting has been unready since before its containers ran.
	wasReady := slices.ContainsFunc(p.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil && since.After(status.State.Running.StartedAt.Time)
	})
	trouble.Lapsed = !serving && wasReady && !sidecar.UnreadyByUpgrade(p.Pod)
	return trouble
}

// Cause says what is wrong with a pod, such as ImagePullBackOff. It is empty for one that may only be starting.
func Cause(pod *corev1.Pod) string { return Pod{Pod: pod}.Trouble().Cause }

// Images returns the image of each container and init container, by the container's name.
func Images(pod *corev1.PodSpec) map[string]string {
	images := map[string]string{}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			images[containers[i].Name] = containers[i].Image
		}
	}
	return images
}

// Shorten makes one of Kubernetes' messages fit into a sentence of ours.
func Shorten(message string) string {
	if runes := []rune(message); len(runes) > detailRunes {
		return string(runes[:detailRunes]) + "…"
	}
	return strings.TrimSuffix(message, ".")
}
