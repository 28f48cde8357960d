package target

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	causeCrash   = "CrashLoopBackOff"
	causeEvicted = "Evicted"
	// detailRunes keeps a message with several causes readable.
	detailRunes = 200
)

// Pod is one of a target's pods.
type Pod struct {
	// Object may belong to a cache, and must not be changed.
	Object         *corev1.Pod
	Updated, Ready bool
	Revision       string
	Images         map[string]string
	Reason         string
}

// member is a pod of a workload. It may belong to a cache, and is never changed.
type member struct {
	*corev1.Pod
	updated  bool
	revision string
}

func (w *heldWorkload) Pods() []Pod {
	pods := make([]Pod, len(w.pods))
	for i, m := range w.pods {
		pods[i] = m.view()
	}
	return pods
}

func (m member) view() Pod {
	_, serving := m.readySince()
	pod := Pod{Object: m.Pod, Updated: m.updated, Ready: serving, Revision: m.revision, Images: imagesOf(&m.Spec)}
	if !serving {
		pod.Reason = cmp.Or(m.Status.Reason, m.trouble().Cause)
	}
	return pod
}

// add lists a pod. A new one that the kubelet has evicted counts as a restart: it was replaced, and
// yet must fail a bake.
func (w *heldWorkload) add(source Source, m member) {
	if !source.passing {
		w.pods = append(w.pods, m)
	} else if source.see != nil {
		source.see(m.view())
	}
	if m.updated && m.Status.Reason == causeEvicted {
		w.seen.Restarts++
		w.seen.Troubles = append(
			w.seen.Troubles,
			rollout.Trouble{
				Pod:     m.Name,
				Updated: true,
				Ready:   true,
				Cause:   causeEvicted,
				Detail:  shorten(m.Status.Message),
			},
		)
	}
}

// count adds an active pod to the observation, and reports whether it has been ready for MinReady.
func (w *heldWorkload) count(m member) (ready bool) {
	seen := &w.seen
	since, serving := m.readySince()
	readyAt := since.Add(seen.MinReady)
	ready = serving && (seen.MinReady == 0 || !w.now.Before(readyAt))
	if serving && !ready && (seen.NextReadyAt.IsZero() || readyAt.Before(seen.NextReadyAt)) {
		seen.NextReadyAt = readyAt
	}
	changedAt := m.CreationTimestamp.Time
	if serving {
		changedAt = since
	}
	if changedAt.After(seen.LastChangeAt) {
		seen.LastChangeAt = changedAt
	}

	newest := &seen.NewestOutdated
	if m.updated {
		newest = &seen.NewestUpdated
		seen.Updated++
		seen.Restarts += sidecar.Crashes(m.Pod)
	} else {
		seen.Outdated++
	}
	if ready {
		seen.Ready++
		if m.updated {
			seen.UpdatedReady++
		}
		if m.CreationTimestamp.After(*newest) {
			*newest = m.CreationTimestamp.Time
		}
	}
	if !serving || sidecar.Crashes(m.Pod) > 0 {
		seen.Troubles = append(seen.Troubles, m.trouble())
	}
	return ready
}

// readySince returns the Ready condition's last transition, and whether the pod is ready.
func (m member) readySince() (time.Time, bool) {
	ready := sidecar.ConditionOf(m.Pod, corev1.PodReady)
	return ready.LastTransitionTime.Time, ready.Status == corev1.ConditionTrue
}

func (m member) statuses() []corev1.ContainerStatus {
	return slices.Concat(m.Status.InitContainerStatuses, m.Status.ContainerStatuses)
}

// trouble says what is wrong with the pod. What an in-place upgrade does to it is no crash and no lapse.
func (m member) trouble() rollout.Trouble {
	since, serving := m.readySince()
	trouble := rollout.Trouble{Pod: m.Name, Updated: m.updated, Ready: serving}
	if scheduled := sidecar.ConditionOf(m.Pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		trouble.Cause, trouble.Detail = scheduled.Reason, shorten(scheduled.Message)
		return trouble
	}
	for _, status := range m.statuses() {
		cause, detail := sidecar.ContainerFault(m.Pod, &status)
		if cause == "" || (!serving && status.Ready) {
			continue
		}
		var crashedAt time.Time
		if ended := cmp.Or(
			status.State.Terminated,
			status.LastTerminationState.Terminated,
		); ended != nil &&
			cause == causeCrash {
			crashedAt = ended.FinishedAt.Time
		}
		// The latest crash counts, so that an old restart of one container cannot hide another's.
		if trouble.Cause == "" || crashedAt.After(trouble.CrashedAt) {
			trouble.Cause, trouble.Detail, trouble.CrashedAt = cause, shorten(detail), crashedAt
			trouble.Lapsed = !serving && cause == causeCrash
		}
	}
	if trouble.Cause != "" {
		return trouble
	}
	// A pod that is still starting has been unready since before its containers ran.
	wasReady := slices.ContainsFunc(m.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil && since.After(status.State.Running.StartedAt.Time)
	})
	trouble.Lapsed = !serving && wasReady && !sidecar.UnreadyByUpgrade(m.Pod)
	return trouble
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > detailRunes {
		return string(runes[:detailRunes]) + "…"
	}
	return strings.TrimSuffix(text, ".")
}
