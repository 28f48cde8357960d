package sidecar

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// OpenKruise's annotations. On a pod both map a set's name to an entry; on its own SidecarSet the first is a plain hash.
const (
	KruiseHash    = "kruise.io/sidecarset-hash"
	kruiseInPlace = "kruise.io/sidecarset-inplace-update-state"
)

// kruiseReaction is how long after an image change the kubelet is taken to have stopped the old container.
const kruiseReaction = time.Minute

type kruiseUpdate struct {
	UpdateTimestamp       time.Time                           `json:"updateTimestamp"`
	LastContainerStatuses map[string]struct{ ImageID string } `json:"lastContainerStatuses"`
}

// KruiseRecords returns the sidecars that OpenKruise has injected into a pod, by the name of their set.
func KruiseRecords(pod *corev1.Pod) map[string]Record {
	records, updates := map[string]Record{}, annotation[kruiseUpdate](pod, kruiseInPlace)
	for name, entry := range annotation[json.RawMessage](pod, KruiseHash) {
		var record Record
		// The older form is the hash alone.
		if json.Unmarshal(entry, &record.Hash) != nil && json.Unmarshal(entry, &record) != nil {
			continue
		}
		update := updates[name]
		if record.UpdateTimestamp.IsZero() {
			record.UpdateTimestamp.Time = update.UpdateTimestamp
		}
		record.dropImpossibleTime()
		if record.State != Updating && record.State != Normal {
			record.State = Normal
			for container, last := range update.LastContainerStatuses {
				if kruiseUpdating(pod, container, last.ImageID, record.UpdateTimestamp.Time) {
					record.State = Updating
				}
			}
		}
		records[name] = record
	}
	return records
}

// kruiseUpdating has to work from an entry that OpenKruise never removes. So a sidecar that fails
// long after its upgrade must not look as if it were still in it.
func kruiseUpdating(pod *corev1.Pod, container, oldImageID string, changedAt time.Time) bool {
	status := statusOf(pod, container)
	if status == nil {
		return containerOf(pod, container) != nil
	}
	var startedAt time.Time
	if running := status.State.Running; running != nil {
		startedAt = running.StartedAt.Time
	} else if last := status.LastTerminationState.Terminated; last != nil {
		startedAt = last.StartedAt.Time
	}
	switch {
	case status.ImageID == oldImageID && !startedAt.After(changedAt):
		return true
	case status.Ready:
		return false
	}
	// The upgrade itself made the pod unready, unless that came after the new container's start, or much later.
	unreadySince := ConditionOf(pod, corev1.ContainersReady).LastTransitionTime.Time
	wasReady := startedAt.After(changedAt) && unreadySince.After(startedAt)
	return !wasReady && !unreadySince.After(changedAt.Add(kruiseReaction))
}
