package podstatus

import (
	"time"

	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// CountEviction adds a new pod that the kubelet has evicted to the observation, as a restart. Its workload has
// replaced it, and yet it must fail a bake. Any other pod is left out.
func CountEviction(seen *rollout.Observation, pod Pod) {
	if !pod.Updated || pod.Status.Reason != causeEvicted {
		return
	}
	seen.Restarts++
	seen.Troubles = append(seen.Troubles, rollout.Trouble{
		Pod:     pod.Name,
		Updated: true,
		Ready:   true,
		Cause:   causeEvicted,
		Detail:  Shorten(pod.Status.Message),
	})
}

// Count adds a pod that is neither terminating nor finished to the observation. It reports whether the pod has been
// ready for the observation's MinReady.
func Count(seen *rollout.Observation, pod Pod, now time.Time) (ready bool) {
	since, serving := pod.ReadySince()
	readyAt := since.Add(seen.MinReady)
	ready = serving && (seen.MinReady == 0 || !now.Before(readyAt))
	if serving && !ready && (seen.NextReadyAt.IsZero() || readyAt.Before(seen.NextReadyAt)) {
		seen.NextReadyAt = readyAt
	}

	createdAt := pod.CreationTimestamp.Time
	changedAt := createdAt
	if serving {
		changedAt = since
	}
	seen.LastChangeAt = later(seen.LastChangeAt, changedAt)

	crashes := restarts.Crashes(pod.Pod)
	if pod.Updated {
		seen.Updated++
		seen.Restarts += crashes
	} else {
		seen.Outdated++
	}
	switch {
	case ready && pod.Updated:
		seen.Ready++
		seen.UpdatedReady++
		seen.NewestUpdated = later(seen.NewestUpdated, createdAt)
	case ready:
		seen.Ready++
		seen.NewestOutdated = later(seen.NewestOutdated, createdAt)
	}
	if !serving || crashes > 0 {
		seen.Troubles = append(seen.Troubles, pod.Trouble())
	}
	return ready
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
